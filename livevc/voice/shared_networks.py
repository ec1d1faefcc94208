"""The networks that the shipped voices have in common, which are stored once, beside them.

A voice that a user makes or exports never refers to these: it holds all that it needs.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from livevc.storage import shipped_folder
from livevc.voice.container import checksum, read_container, write_container

KIND, VERSION = "network", 1
TRUNK = "encoder.network"  # all of the encoder but each voice's head
VOCODER = "vocoder.network"  # for new voices


def write_network(path: Path, tensors: Mapping[str, np.ndarray]) -> None:
    write_container(path, KIND, VERSION, {}, tensors)


def read_network(path: Path) -> dict[str, np.ndarray]:
    with read_container(path, KIND, VERSION) as (_, tensors):
        return tensors


def read_trunk(voice_file: Path, wanted_checksum: str) -> dict[str, np.ndarray]:
    """From beside a shipped voice's file or, if that was copied elsewhere, from livevc's own."""
    for folder in (voice_file.parent, shipped_folder("models")):
        if (folder / TRUNK).is_file():
            tensors = read_network(folder / TRUNK)
            if checksum(tensors) == wanted_checksum:
                return tensors
    raise ValueError("it is a shipped voice, and the encoder that it came with is not there")
