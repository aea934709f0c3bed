"""Simplicial complexes as a second payload of the link. See docs/complexes.md."""
