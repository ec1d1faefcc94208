"""From observations of any speaker to the target's sound. There is a module for each kind."""
