"""Rebuild the shipped voices from a corpus folder. See README.md beside this file."""

import argparse
import logging
from pathlib import Path

from livevc.cli.terminal import progress_bar
from livevc.storage import cache_folder
from livevc.training.encoder.recipe import Recipe
from livevc.training.encoder.train import train_learned_voices
from livevc.training.solo import train_from_speech
from livevc.voice.voice import SUFFIX, About

LICENCE = "CC BY 4.0"
TRAINING_CREDITS = (
    "Trained on the Voice Conversion Challenge 2016 and 2018 corpora (Toda, Chen, Saito, "
    "Villavicencio, Wester, Wu, Yamagishi, Lorenzo-Trueba, Kinnunen, Ling; cut from Mysore's DAPS "
    "recordings; CC BY 4.0), LibriSpeech (Panayotov, Chen, Povey, Khudanpur; CC BY 4.0) and CMU "
    "ARCTIC (Kominek, Black; copyright Carnegie Mellon University), "
    "with labels from OpenAI's Whisper."
)
VOICES = {
    "cedar": ("TM1", "A man with a mid-range voice, about 120 Hz."),
    "willow": ("TF1", "A woman with a high voice, about 220 Hz."),
    "oak": ("TM2", "A man with a deep voice, about 95 Hz."),
    "hazel": ("SF1", "A woman with a wide pitch range, about 210 Hz."),
}
LAUREL = About(
    "laurel",
    "A woman with a low voice, about 160 Hz.",
    "The voice of Kathleen, from rhasspy/dataset-voice-kathleen (CC0).",
    LICENCE,
)


def split_speakers(corpus: Path) -> tuple[list[Path], list[Path], list[Path]]:
    """The speakers to train on, those that are set aside, and the parallel ones among those."""
    vcc, arctic, libri = (
        sorted(path for path in (corpus / name / "train").iterdir() if path.is_dir())
        for name in ("vcc", "arctic", "librispeech")
    )
    strangers = [folder for folder in vcc if folder.name.startswith("VCC2")]
    set_aside = strangers + libri[::16]
    return [each for each in vcc + arctic + libri if each not in set_aside], set_aside, strangers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent)
    parser.add_argument("--work", type=Path, default=cache_folder() / "training")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("livevc").setLevel(logging.INFO)
    speakers, set_aside, strangers = split_speakers(arguments.corpus)
    targets = {
        arguments.corpus / "vcc" / "train" / speaker: About(
            name,
            description,
            f"The voice of VCC 2016 speaker {speaker}. {TRAINING_CREDITS}",
            LICENCE,
        )
        for name, (speaker, description) in VOICES.items()
    }
    recipe = Recipe(seed=arguments.seed)
    with progress_bar(log_stages=True) as progress:
        voices = train_learned_voices(
            speakers,
            set_aside,
            targets,
            strangers,
            arguments.work,
            recipe,
            jobs=arguments.jobs,
            progress=progress,
        )
    for voice in voices:
        voice.save(arguments.out / f"{voice.name}{SUFFIX}")
    laurel = train_from_speech([arguments.corpus / "kathleen"], LAUREL, bases=voices).voice
    laurel.save(arguments.out / f"{laurel.name}{SUFFIX}")


if __name__ == "__main__":
    main()
