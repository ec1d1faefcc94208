"""What the window shows and changes, without any widget."""
