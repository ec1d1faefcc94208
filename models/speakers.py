"""Who the shipped networks are trained on, and who is set aside."""

from collections.abc import Collection
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from livevc.audio.files import find_recordings
from livevc.training.corpus import Speaker
from livevc.training.manifest import read_manifest
from livevc.training.speech import read_speech, signal_to_noise
from livevc.training.vocoder.speakers import VocoderSpeaker

MANIFEST = Path(__file__).with_name("corpus.toml")
PARALLEL_WEIGHT = 0.4  # of VCC and ARCTIC, whose speakers all read the same sentences
SET_ASIDE_EVERY = 100  # of the manifest's speakers with few recordings
FEW_RECORDINGS = 60
# The encoder has a head for each. Those that are not shipped are the bases of the vocoder's voices.
TARGETS = ("TM1", "TF1", "TM2", "SF1", "kathleen", "SF2", "SM1", "TM3", "bdl", "slt")
CLEAN_DECIBELS = 36  # LibriSpeech is recorded at home, and only the cleaner half is used
SPEEDS = (0.88, 1.13)


def in_folders(parent: Path) -> dict[str, tuple[Path, ...]]:
    folders = sorted(path for path in parent.iterdir() if path.is_dir())
    return {folder.name: tuple(find_recordings(folder)) for folder in folders}


def public_recordings(clones: Path, use: str) -> dict[str, tuple[Path, ...]]:
    sources = [source for source in read_manifest(MANIFEST) if source.use == use]
    return {name: files for each in sources for name, files in each.speakers(clones).items()}


def encoder_speakers(corpus: Path, clones: Path) -> tuple[list[Speaker], list[Speaker]]:
    """Those to train on, and those to validate on."""
    parallel = in_folders(corpus / "vcc" / "train") | in_folders(corpus / "arctic" / "train")
    libri = in_folders(corpus / "librispeech" / "train")
    speakers = {name: Speaker(name, each, PARALLEL_WEIGHT, True) for name, each in parallel.items()}
    speakers |= {name: Speaker(name, files) for name, files in libri.items()}
    set_aside = {*list(libri)[::16], *(name for name in parallel if name.startswith("VCC2"))}
    for source in read_manifest(MANIFEST):
        found = source.speakers(clones) if source.use != "noise" else {}
        for name, files in found.items():
            speaker = Speaker(name, files, source.weight, source.few_sentences)
            if name in speakers:
                speaker = replace(speaker, recordings=speakers[name].recordings + files)
            speakers[name] = speaker
        minor = [name for name, files in found.items() if len(files) < FEW_RECORDINGS]
        set_aside.update(minor[1::SET_ASIDE_EVERY])
    return (
        [speaker for name, speaker in speakers.items() if name not in set_aside],
        [speaker for name, speaker in speakers.items() if name in set_aside],
    )


def noises(clones: Path) -> list[list[Path]]:
    sources = [source for source in read_manifest(MANIFEST) if source.use == "noise"]
    return [list(chain(*source.speakers(clones).values())) for source in sources]


def _some(files: tuple[Path, ...], most: int) -> tuple[Path, ...]:
    return files[:: -(-len(files) // most)]


def _is_clean(files: tuple[Path, ...]) -> bool:
    return bool(
        np.median([signal_to_noise(read_speech(path)) for path in _some(files, 5)])
        >= CLEAN_DECIBELS
    )


def vocoder_speakers(
    corpus: Path, clones: Path, shipped: Collection[str]
) -> tuple[list[VocoderSpeaker], list[VocoderSpeaker]]:
    """Those to train on, and those to validate on. They have no voices yet."""
    training, set_aside = [], []
    vcc = in_folders(corpus / "vcc" / "train")
    others = in_folders(corpus / "arctic" / "train") | public_recordings(clones, "clean speech")
    unheard = list(in_folders(corpus / "librispeech" / "train"))[::16]
    for name, files in (vcc | others).items():
        if name.startswith("VCC2"):
            set_aside.append(VocoderSpeaker(Speaker(name, files)))
        elif not name.isdecimal():
            weight = 8 if name in shipped else 4 if name in TARGETS else 2
            speaker = Speaker(name, _some(files, 300 if name in TARGETS else 100))
            training.append(VocoderSpeaker(speaker, weight))
            training += [VocoderSpeaker(speaker, 1, speed) for speed in SPEEDS]
        elif name not in unheard and _is_clean(files):
            training.append(VocoderSpeaker(Speaker(name, _some(files, 20)), 1))
    return training, set_aside
