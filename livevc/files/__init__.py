"""Recordings to recordings: one file, folders and clusters."""
