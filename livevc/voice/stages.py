"""The kinds of encoder and vocoder that a voice may name.

A kind's module loads numba, so it is imported only when a voice needs it.
"""

from importlib import import_module
from typing import Any

KINDS = {
    "encoder": {
        "linear": "livevc.encoders.linear.LinearEncoder",
        "learned": "livevc.encoders.learned.LearnedEncoder",
        "adaptive": "livevc.encoders.adaptive.AdaptiveEncoder",
    },
    "vocoder": {
        "plain": "livevc.vocoders.plain.PlainVocoder",
        "learned": "livevc.vocoders.learned.LearnedVocoder",
    },
}


def stage_class(role: str, kind: str) -> Any:
    if kind not in KINDS[role]:
        raise ValueError(f"there is no {role} of the kind {kind!r}")
    module, _, name = KINDS[role][kind].rpartition(".")
    return getattr(import_module(module), name)
