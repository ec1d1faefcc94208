"""Fuzzes the readers of voices and profiles, and converts speech with whatever they accept.

    pip install atheris
    python -m tests.fuzz_loaders bytes|structure [-max_total_time=300]

`bytes` alters a file as a failing disk would. `structure` alters its header and arrays, and then
writes a true checksum. A finding is any exception but a refusal, output that is not finite, or a
breach of the caps on time and memory. Kernels are compiled with their bounds checked, in a cache
of their own.
"""

import json
import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["NUMBA_CACHE_DIR"] = str(Path(tempfile.gettempdir()) / "livevc-fuzz-kernels")

import atheris
import numpy as np

import livevc.mapping.estimates  # before the rest, as numba cannot compile instrumented kernels
import livevc.mapping.hmm
import livevc.mapping.pairing

with atheris.instrument_imports(include=["livevc"], enable_loader_override=False):
    import livevc.mapping.models
    import livevc.voice.profile

import livevc
from livevc.constants import METHODS
from livevc.files.offline import converter_for
from livevc.storage import shipped_folder
from livevc.training.speech import read_speech
from tests.containers import contents, forge, small_voice

CAPS = ["-timeout=10", "-rss_limit_mb=1500", "-max_len=256", "-len_control=0"]
KINDS = ("maplr", "cmaplr", "cmllr", "eigenvoice", "selection", "full", "hmm")
TYPES = ("f2", "f4", "f8", "i1", "u1", "i4", "i8", "?")
NUMBERS = (0, 1, -1, 2, 3, 0.5, 1e-30, 1e-9, 1e-4, 99, -99, 9e3, -9e3, 1e9, 1e14, np.nan, np.inf)
VALUES = (
    *(*NUMBERS, 10**400, None, True, "", "\ud800\x1b", [], {}, [[1]], [[1], [9] * 5, [1e-9]]),
    *(*METHODS, "band", "full", "mmse", "viterbi", "gmm-static", "trajectory-hmm"),
)
SPEECH = read_speech(shipped_folder("assets") / "demo.ogg")[:12_000]


def alter_bytes(choose, data):
    data = bytearray(data)
    header = 8 + int.from_bytes(data[:8], "little")
    while choose.remaining_bytes():
        start = choose.ConsumeIntInRange(0, choose.PickValueInList([header] * 7 + [len(data)]))
        new = choose.ConsumeBytes(choose.ConsumeIntInRange(0, 4))
        data[start : start + choose.PickValueInList([len(new)] * 9 + [0, 1, len(data)])] = new
    return data


def alter_json(choose, value):
    if isinstance(value, dict | list) and value and choose.ConsumeIntInRange(0, 9):
        value = value.copy()
        key = choose.PickValueInList(list(value if isinstance(value, dict) else range(len(value))))
        value[key] = alter_json(choose, value[key])
        return value
    return choose.PickValueInList(list(VALUES))


def alter_array(choose, array):
    number, array = choose.PickValueInList(list(NUMBERS)), array.copy()
    match choose.ConsumeIntInRange(0, 7):
        case 0:
            return array.astype(choose.PickValueInList(list(TYPES)))
        case 1:
            sizes = [choose.PickValueInList([size] * 3 + [0, 1, size + 1]) for size in array.shape]
            return np.resize(array, choose.PickValueInList([sizes, sizes[1:], [*sizes, 1]]))
        case 2 | 3:
            return (array * np.float64(number)).astype(array.dtype)
        case 4:
            return np.full(array.shape, np.float64(number)).astype(array.dtype)
    if array.size:
        array.flat[choose.ConsumeIntInRange(0, array.size - 1)] = np.float64(number).astype(
            array.dtype
        )
    return array


def alter_structure(choose, header, tensors):
    tensors = dict(tensors)
    for _ in range(choose.ConsumeIntInRange(1, 4)):
        name = choose.PickValueInList([*tensors, None, None, None])
        if name is None:
            key = choose.PickValueInList(list(header))
            header = header | {key: alter_json(choose, header[key])}
        elif name == "hmm.header":
            text = json.dumps(alter_json(choose, json.loads(tensors[name].tobytes())))
            tensors[name] = np.frombuffer(text.encode(), np.uint8)
        elif choose.ConsumeIntInRange(0, 20) == 20:
            del tensors[name]
        else:
            with np.errstate(all="ignore"):
                tensors[name] = alter_array(choose, tensors[name])
    return header, tensors


def use(voice, profile, saved):
    converter = converter_for(voice, 16_000, profile=profile)
    with np.errstate(all="ignore"):
        out = np.concatenate(list(converter.aligned(np.split(SPEECH, [9_000]))))
        converter.finish()
    assert np.abs(out).max() <= 1
    assert converter.status.speech_seconds >= 0
    converter.profile.save(saved)
    return livevc.load_profile(saved)


def main(mode, folder):
    seeds, path, saved = [], folder / "altered", folder / "saved.profile"
    for kind in KINDS:
        small_voice(kind).save(folder / kind)
        voice = livevc.load_voice(folder / kind)
        assert use(voice, None, folder / f"{kind}.profile").adaptations
        seeds += [(folder / kind, None), (folder / f"{kind}.profile", voice)]

    def one_input(data):
        choose, loaded = atheris.FuzzedDataProvider(data), None
        seed, voice = choose.PickValueInList(seeds)
        if mode == "bytes":
            path.write_bytes(alter_bytes(choose, seed.read_bytes()))
        else:
            forge(path, *alter_structure(choose, *contents(seed)))
        with suppress(livevc.LivevcError):
            loaded = (
                (voice, livevc.load_profile(path)) if voice else (livevc.load_voice(path), None)
            )
        if loaded:
            use(*loaded, saved)

    atheris.Setup([sys.argv[0], *CAPS, *sys.argv[2:]], atheris.instrument_func(one_input))
    atheris.Fuzz()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], Path(temporary))
