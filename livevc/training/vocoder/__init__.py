"""Training of the learned vocoder, on waveforms and against critics."""
