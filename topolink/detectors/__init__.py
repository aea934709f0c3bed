"""Side information for judging a picture, and the verdict. `base` is the interface."""
