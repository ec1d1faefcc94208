"""The networks that the shipped voices have in common, which are stored once, beside them.

A voice that a user makes or exports never refers to these: it holds all that it needs.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from livevc.storage import shipped_folder
from livevc.tensors import prefixed
from livevc.voice.container import checksum, read_container, write_container

KIND, VERSION = "network", 1
TRUNK = "encoder.network"  # all of the encoder but each voice's head
VOCODER = "vocoder.network"  # for new voices
EXCITATION = "excitation.network"  # part of the analysis, for every voice
COLOURS = "colours.network"  # for invented voices
SPEAKER_AXES = "speaker-axes.network"  # to tell that recordings hold several people
REFERENCES = {"trunk": TRUNK, "shared_vocoder": VOCODER}  # by their keys in a voice's header


def write_network(path: Path, tensors: Mapping[str, np.ndarray]) -> None:
    write_container(path, KIND, VERSION, {}, tensors)


def read_network(path: Path) -> dict[str, np.ndarray]:
    with read_container(path, KIND, VERSION) as (_, tensors):
        return tensors


def _find(voice_file: Path, name: str, wanted_checksum: str) -> dict[str, np.ndarray]:
    """From beside a shipped voice's file or, if that was copied elsewhere, from livevc's own."""
    for folder in (voice_file.parent, shipped_folder("models")):
        if (folder / name).is_file():
            with read_container(folder / name, KIND, VERSION) as (header, tensors):
                if header["checksum"] == wanted_checksum:
                    return tensors
    raise ValueError("it is a shipped voice, and the networks that it came with are not there")


def _as_in_a_voice(name: str, tensors: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return prefixed("vocoder", tensors) if name == VOCODER else tensors


def read_shared(voice_file: Path, header: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """The tensors of the networks that a voice's header refers to."""
    tensors: dict[str, np.ndarray] = {}
    for key, name in REFERENCES.items():
        if key in header:
            tensors |= _as_in_a_voice(name, _find(voice_file, name, header[key]))
    return tensors


def without_shared(
    folder: Path, tensors: Mapping[str, np.ndarray]
) -> tuple[dict[str, str], dict[str, np.ndarray]]:
    """The header's references to the networks in a folder, and the tensors that those lack."""
    references: dict[str, str] = {}
    own = dict(tensors)
    for key, name in REFERENCES.items():
        shared = read_network(folder / name)
        for tensor_name, tensor in _as_in_a_voice(name, shared).items():
            if tensor_name in own and np.array_equal(own[tensor_name], tensor):
                del own[tensor_name]
                references[key] = references.get(key) or checksum(shared)
    return references, own
