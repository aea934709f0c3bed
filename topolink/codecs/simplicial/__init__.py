"""The codec for simplicial complexes: the structure as bits, and a row of symbols for each value."""
