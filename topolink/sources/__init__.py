"""What is sent, how it is scored, and its files. `base` is the interface."""
