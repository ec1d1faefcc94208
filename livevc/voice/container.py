"""The file that voices and profiles share: safetensors, with one JSON header and a checksum."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from livevc.errors import LivevcError
from livevc.storage import atomic_write
from livevc.tensors import require_range, require_type

LARGEST_FILE = 64 << 20
LARGEST_HEADER = 256 << 10
LARGEST_VALUE = 1e15


def checksum(tensors: Mapping[str, np.ndarray]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(f"{name}{tensors[name].shape}".encode() + tensors[name].tobytes())
    return digest.hexdigest()


def _check_sizes(file_bytes: int, start: bytes) -> None:
    """`start` is the file's first bytes, which give the size of its header."""
    if file_bytes > LARGEST_FILE:
        raise ValueError(f"it is over {LARGEST_FILE >> 20} MB")
    if LARGEST_HEADER < int.from_bytes(start[:8], "little") < file_bytes:
        raise ValueError(f"its header is over {LARGEST_HEADER >> 10} kB")


def write_container(
    path: Path,
    kind: str,
    version: int,
    header: Mapping[str, Any],
    tensors: Mapping[str, np.ndarray],
) -> None:
    tensors = {name: np.array(tensor, order="C") for name, tensor in tensors.items()}
    header = {**header, "kind": kind, "version": version, "checksum": checksum(tensors)}
    data = safetensors.numpy.save(tensors, {"livevc": json.dumps(header)})
    try:
        _check_sizes(len(data), data)
    except ValueError as error:
        raise LivevcError(f"Cannot save {path}, as {error}; make a smaller {kind}.") from error
    with atomic_write(path) as partial:
        partial.write_bytes(data)


class _NewerError(Exception):
    pass


def _read(path: Path, kind: str, version: int) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    with path.open("rb") as raw:
        _check_sizes(path.stat().st_size, raw.read(8))
    with safetensors.safe_open(path, "np") as file:
        header = json.loads((file.metadata() or {}).get("livevc", "{}"))
        if header.get("kind") != kind:
            raise ValueError("it holds something else")
        if type(header["version"]) is not int or header["version"] < 1:
            raise ValueError("it has no version")
        if header["version"] > version:
            raise _NewerError
        tensors = {name: file.get_tensor(name) for name in file.offset_keys()}
    if checksum(tensors) != header["checksum"]:
        raise ValueError("its checksum does not match")
    for name, tensor in tensors.items():
        require_type(name, tensor, np.float32, np.float64, np.int8, np.uint8)
        require_range(name, tensor, -LARGEST_VALUE, LARGEST_VALUE)
    return header, tensors


@contextmanager
def read_container(
    path: Path, kind: str, version: int
) -> Iterator[tuple[dict[str, Any], dict[str, np.ndarray]]]:
    """Yield the header and tensors. Whatever the block finds missing or wrong is a damaged file."""
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises in a folder that is locked)
        raise LivevcError(f"There is no {kind} file at {path}; check the path.")
    try:
        # Absurd numbers may overflow on their way to the check that refuses them.
        with np.errstate(all="ignore"):
            yield _read(path, kind, version)
    except _NewerError:
        raise LivevcError(f"{path} is from a newer livevc; upgrade livevc to open it.") from None
    except OSError as error:
        raise LivevcError(f"Cannot read {path} ({error}); check its permissions.") from error
    except (
        safetensors.SafetensorError,
        ArithmeticError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
    ) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        if isinstance(error, LivevcError):
            reason = reason.rpartition(";")[0]  # its advice is for someone who is training
        # The reason may quote the file, which must not get to flood or steer the terminal.
        reason = "".join(filter(str.isprintable, reason[:200]))
        raise LivevcError(
            f"{path} is not a livevc {kind}, or is damaged ({reason}); use another file."
        ) from error
