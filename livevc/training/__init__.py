"""From recordings to a voice. Only `encoder`, `vocoder` and what they share need torch."""
