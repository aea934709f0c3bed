"""SC-TDA-HARQ and its baselines: their networks, their training in five stages, and their export."""
