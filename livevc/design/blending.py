"""A voice between two others."""

from dataclasses import replace

import numpy as np

from livevc.design.heads import check_mixable, mixed, with_head
from livevc.native.network import Layer
from livevc.vocoders.high_band import HighBand
from livevc.vocoders.learned import LearnedVocoder
from livevc.vocoders.vocoder import Vocoder
from livevc.voice.controls import RANGES, ROOM, check_range
from livevc.voice.voice import About, Voice

# Networks that were tuned from one parent are far more alike than this; others are not at all.
RELATED = 0.9


def _between(first: np.ndarray, second: np.ndarray, share: float) -> np.ndarray:
    return (first + share * (second - first)).astype(np.float32)


def _vocoder(near: Vocoder, far: Vocoder, share: float) -> Vocoder:
    """The mean of two networks works only if they are related; otherwise the nearer is kept."""
    if not (isinstance(near, LearnedVocoder) and isinstance(far, LearnedVocoder)):
        return far if isinstance(far, LearnedVocoder) else near
    entries = [each.layers[0].matrix.ravel() for each in (near, far)]
    if near.shape != far.shape or not np.corrcoef(entries)[0, 1] > RELATED:
        return near
    layers = tuple(
        Layer.quantised(_between(a.matrix, b.matrix, share), _between(a.biases, b.biases, share))
        for a, b in zip(near.layers, far.layers, strict=True)
    )
    bands = zip(vars(near.high_band).values(), vars(far.high_band).values(), strict=True)
    high_band = HighBand(*(_between(a, b, share) for a, b in bands))
    return LearnedVocoder(layers, _between(near.code, far.code, share), high_band)


def blend(first: Voice, second: Voice, share: float = 0.5, name: str = "blend") -> Voice:
    """`share` is the second voice's, from 0 to 1."""
    check_range("The share", share, (0, 1))
    check_mixable([first, second])
    near, far = (first, second) if share <= 0.5 else (second, first)
    far_share = min(share, 1 - share)
    voice = with_head(near, mixed([near, far], np.array([1 - far_share, far_share])))
    tuning = {
        control: round(
            (1 - share) * getattr(first.tuning, control) + share * getattr(second.tuning, control),
            3,
        )
        for control in RANGES.keys() - ROOM
    }
    parents = first.about, second.about
    about = About(
        name,
        f"{1 - share:.0%} {first.name} and {share:.0%} {second.name}.",
        " ".join(f"From {each.name}: {each.credits}" for each in parents if each.credits),
        " and ".join(dict.fromkeys(each.licence or "none given" for each in parents)),
        base=near.about.base or near.name,
    )
    return replace(
        voice,
        about=about,
        vocoder=_vocoder(near.vocoder, far.vocoder, far_share),
        tuning=replace(near.tuning, **tuning),
    )
