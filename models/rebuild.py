"""Rebuild the shipped voices from a corpus folder. See README.md beside this file."""

import argparse
import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
from vocoder_speakers import MANIFEST, public_recordings, vocoder_speakers

from livevc.audio.files import AudioFile
from livevc.cli.terminal import progress_bar
from livevc.native.network import layer_tensors
from livevc.progress import Progress
from livevc.storage import cache_folder
from livevc.training.encoder.recipe import Recipe
from livevc.training.encoder.train import train_learned_voices
from livevc.training.high_band import band_levels, fit_high_band
from livevc.training.manifest import read_manifest
from livevc.training.solo import train_from_speech
from livevc.training.vocoder.train import VocoderRecipe, VocoderTraining
from livevc.vocoders.high_band import HighBand
from livevc.voice.catalogue import load_voice, shipped_voices
from livevc.voice.shared_networks import TRUNK, VOCODER, write_network
from livevc.voice.voice import SUFFIX, About, Voice

HIGH_BAND_FILES, HIGH_BAND_FRAMES = 40, 5_000  # for each speaker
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


def train_encoder(arguments: argparse.Namespace, progress: Progress) -> list[Voice]:
    """The VOICES, still with the plain vocoder."""
    speakers, set_aside, strangers = split_speakers(arguments.corpus)
    targets = {
        arguments.corpus / "vcc" / "train" / speaker: About(name)
        for name, (speaker, _) in VOICES.items()
    }
    recipe = Recipe(seed=arguments.seed)
    return train_learned_voices(
        speakers,
        set_aside,
        targets,
        strangers,
        arguments.work,
        recipe,
        jobs=arguments.jobs,
        progress=progress,
    )


def described(bases: list[Voice], laurel: Voice) -> dict[str, Voice]:
    """Every shipped voice with its description and credits, by its speaker."""
    others = "; ".join(dict.fromkeys(source.credit for source in read_manifest(MANIFEST)))
    training = f"{TRAINING_CREDITS} Its vocoder was also trained on {others}."
    voices = {}
    for voice in bases:
        speaker, description = VOICES[voice.name]
        credits = f"The voice of VCC 2016 speaker {speaker}. {training}"
        voices[speaker] = replace(voice, about=About(voice.name, description, credits, LICENCE))
    about = replace(LAUREL, credits=f"{LAUREL.credits} {training}", base=laurel.about.base)
    return voices | {"kathleen": replace(laurel, about=about)}


def high_bands(clones: Path) -> tuple[HighBand, HighBand]:
    """For any voice, and for Kathleen's. Each speaker who has the band counts alike."""
    levels = {}
    for name, files in public_recordings(clones).items():
        sample = map(AudioFile, files[:: 1 + len(files) // HIGH_BAND_FILES])
        levels[name] = band_levels((file.blocks(), file.sample_rate) for file in sample)
    usual = fit_high_band(np.vstack([each[:HIGH_BAND_FRAMES] for each in levels.values()]))
    return usual, fit_high_band(levels["kathleen"], usual)


def rebuild(arguments: argparse.Namespace, progress: Progress) -> None:
    if arguments.keep_encoder:
        bases = [load_voice(shipped_voices()[name]) for name in VOICES]
    else:
        bases = train_encoder(arguments, progress)
    kathleen = public_recordings(arguments.clones)["kathleen"][::16]
    voices = described(bases, train_from_speech(kathleen, LAUREL, bases=bases).voice)
    speakers, set_aside = vocoder_speakers(arguments.corpus, arguments.clones, voices)
    recipe = VocoderRecipe(seed=arguments.seed)
    training = VocoderTraining(
        bases, speakers, set_aside, arguments.work, recipe, jobs=arguments.jobs, progress=progress
    )
    usual_band, kathleens_band = high_bands(arguments.clones)
    for_new_voices = training.for_new_voices(usual_band)
    for speaker in speakers:
        if speaker.voice:
            band = kathleens_band if speaker.name == "kathleen" else usual_band
            voices[speaker.name] = replace(speaker.voice, vocoder=training.tuned_for(speaker, band))
    trunk = layer_tensors(bases[0].encoder.layers[:-1])
    write_network(arguments.out / TRUNK, trunk)
    write_network(arguments.out / VOCODER, for_new_voices.tensors())
    for voice in voices.values():
        voice.save_without(trunk, arguments.out / f"{voice.name}{SUFFIX}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("clones", type=Path, help="holds the repositories of corpus.toml")
    parser.add_argument("--keep-encoder", action="store_true", help="train only the vocoders")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent)
    parser.add_argument("--work", type=Path, default=cache_folder() / "training")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("livevc").setLevel(logging.INFO)
    with progress_bar(log_stages=True) as progress:
        rebuild(arguments, progress)


if __name__ == "__main__":
    main()
