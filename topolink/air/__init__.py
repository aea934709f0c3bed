"""One way through a real radio: a picture <-> a recording, with no feedback and nothing beside the samples."""
