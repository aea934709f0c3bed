"""Simplicial complexes, and the tables that they are built from."""
