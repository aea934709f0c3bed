"""The grid of the simplicial autoencoder's paper, for the default, the paper's networks and simple rules."""
