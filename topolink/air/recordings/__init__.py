"""The one way in and out for samples: audio files, SigMF, raw files and streams."""
