"""Training and calibrating the decision networks."""
