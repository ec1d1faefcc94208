"""The three experiments of Zen, Nankaku and Tokuda, on trajectory models."""
