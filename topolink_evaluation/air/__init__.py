"""The study `air`: one-way pictures by sound, ours and analog SSTV, through the same channels."""
