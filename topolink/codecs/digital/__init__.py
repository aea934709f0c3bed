"""The digital baselines: an image format over the modem."""
