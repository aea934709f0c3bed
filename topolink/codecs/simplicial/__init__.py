"""The codec for simplicial complexes: a whole table as bits, or its structure and a row for each value."""
