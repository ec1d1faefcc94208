"""Judging converted speech: word errors, similarity to the target, naturalness and MCD."""
