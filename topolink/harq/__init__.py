"""The two ends of a transfer, and the policies that answer feedback. `base` is the policies' interface."""
