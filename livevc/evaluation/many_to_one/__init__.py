"""The experiments of Hayashida et al., on many-to-one conversion."""
