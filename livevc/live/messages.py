"""What the window and the commands tell the user about a live session."""

DEAF = (
    "The microphone gives only silence. Check that it is not muted and that the system's "
    "privacy settings let livevc use it, or choose another."
)
FEEDBACK = (
    "The microphone hears the new voice, so livevc holds back what may be its own echo. "
    "Use headphones, or turn the loudspeakers down."
)


def estimate_name(base: str) -> str:
    """A voice that was made on a base has only that one's calibration."""
    return f"{base}'s MCD estimate" if base else "MCD estimate"
