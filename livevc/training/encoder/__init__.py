"""Training of the learned encoder, and of the voices on it."""
