"""Codecs map a source to bits and analog symbols, and back. `base` is the interface."""
