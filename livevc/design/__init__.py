"""Voices that are made from other voices, with no recordings."""
