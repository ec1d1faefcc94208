"""Who the shipped vocoder is trained on, and who is set aside."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from livevc.audio.files import find_recordings
from livevc.training.manifest import read_manifest
from livevc.training.vocoder.speakers import VocoderSpeaker, signal_to_noise
from livevc.voice.voice import Voice

MANIFEST = Path(__file__).with_name("corpus.toml")
CLEAN_DECIBELS = 37  # LibriSpeech is recorded at home, and only the cleaner half is used
SPEEDS = (0.88, 1.13)


def _in_folders(parent: Path) -> dict[str, tuple[Path, ...]]:
    folders = sorted(path for path in parent.iterdir() if path.is_dir())
    return {folder.name: tuple(find_recordings(folder)) for folder in folders}


def public_recordings(clones: Path) -> dict[str, tuple[Path, ...]]:
    sources = read_manifest(MANIFEST)
    return {name: files for each in sources for name, files in each.speakers(clones).items()}


def vocoder_speakers(
    corpus: Path, clones: Path, voices: Mapping[str, Voice]
) -> tuple[list[VocoderSpeaker], list[VocoderSpeaker]]:
    """Those to train on, and those to validate on. `voices` are the shipped ones, by speaker."""
    training, set_aside = [], []
    others = _in_folders(corpus / "arctic" / "train") | public_recordings(clones)
    studio = _in_folders(corpus / "vcc" / "train") | {"kathleen": others.pop("kathleen")}
    for name, files in studio.items():
        if name.startswith("VCC2"):
            set_aside.append(VocoderSpeaker(name, files, 60))
            continue
        speaker = VocoderSpeaker(name, files, 120, weight=1.5)
        training += [replace(speaker, speed=speed) for speed in SPEEDS]
        voice = voices.get(name)
        passes = 3 if voice else 1
        training.append(
            replace(speaker, seconds=600, passes=passes, weight=2 * passes, voice=voice)
        )
    for name, files in others.items():
        if not name.isdecimal():
            training.append(VocoderSpeaker(name, files, 300, weight=2))
        elif signal_to_noise(VocoderSpeaker(name, files, 25).speech()) >= CLEAN_DECIBELS:
            training.append(VocoderSpeaker(name, files, 120))
    return training, set_aside
