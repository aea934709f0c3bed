"""Training for complexes: the default receiver, and the networks of the paper."""
