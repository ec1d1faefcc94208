"""The papers' voices, from recordings of several people reading the same sentences."""
