"""One way through a real radio: a picture <-> a recording, with nothing beside the samples."""
