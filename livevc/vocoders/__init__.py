"""From the target's sound, frame by frame, to samples. There is a module for each kind."""
