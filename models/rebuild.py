"""Rebuild the shipped voices and every network in them. See README.md beside this file."""

import argparse
import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from credits import CLASSIC, VOICES, about
from derived import save_derived
from speakers import (
    TARGETS,
    encoder_speakers,
    in_folders,
    noises,
    public_recordings,
    vocoder_speakers,
)

from livevc.audio.files import AudioFile, read_audio
from livevc.cli.terminal import progress_bar
from livevc.constants import FIRST_SPEAKER_CEPSTRUM, ORDER
from livevc.design.inventing import fit_colours
from livevc.dsp.analyser import new_analyser, observe_recording
from livevc.files.offline import convert
from livevc.progress import Progress
from livevc.speaker.input_model import speaker_model_of
from livevc.storage import cache_folder
from livevc.tensors import prefixed
from livevc.training.analysis import analyse
from livevc.training.calibration import calibrate_voice
from livevc.training.corpus import Corpus, samples_of
from livevc.training.encoder.recipe import Recipe
from livevc.training.encoder.train import EncoderTraining
from livevc.training.high_band import band_levels, fit_high_band, matched_high_band
from livevc.training.parallel.options import Options
from livevc.training.parallel.train import train_from_pairs
from livevc.training.several_speakers import fit_axes
from livevc.training.speech import read_speech
from livevc.training.timbre import measure_timbre
from livevc.training.vocoder.speakers import VocoderSpeaker
from livevc.training.vocoder.train import VocoderRecipe, VocoderTraining
from livevc.vocoders.high_band import HighBand
from livevc.vocoders.learned import LearnedVocoder
from livevc.voice.catalogue import load_voice
from livevc.voice.shared_networks import (
    COLOURS,
    EXCITATION,
    SPEAKER_AXES,
    TRUNK,
    VOCODER,
    write_network,
)
from livevc.voice.voice import SUFFIX, Voice

HIGH_BAND_FILES, HIGH_BAND_FRAMES = 40, 5_000  # for each speaker
COLOUR_FILES = 6
AXES_FRAMES = (2400, 9000)  # the least and the most of a speaker
# Nobody read Kathleen's sentences to calibrate her voice, so it keeps this speaker's calibration.
KATHLEENS_BASE = "SF1"


def high_bands(clones: Path) -> tuple[HighBand, HighBand]:
    """For any voice, and for Kathleen's. Each speaker who has the band counts alike."""
    levels = {}
    for name, files in public_recordings(clones, "clean speech").items():
        sample = map(AudioFile, files[:: 1 + len(files) // HIGH_BAND_FILES])
        levels[name] = band_levels((file.blocks(), file.sample_rate) for file in sample)
    usual = fit_high_band(np.vstack([each[:HIGH_BAND_FRAMES] for each in levels.values()]))
    return usual, fit_high_band(levels["kathleen"], usual)


def with_matched_band(voice: Voice, clones: Path) -> Voice:
    """For Kathleen's, the only shipped speaker whose recordings have the band."""
    files = public_recordings(clones, "clean speech")["kathleen"]
    recordings = [read_audio(path) for path in files[:: 1 + len(files) // HIGH_BAND_FILES]]
    own, rate = np.concatenate([samples for samples, _ in recordings]), recordings[0][1]
    band = matched_high_band(voice.vocoder.high_band, own, convert(own, rate, voice), rate)
    return replace(voice, vocoder=replace(voice.vocoder, high_band=band))


def speaker_cepstra(corpus: Corpus) -> Iterator[np.ndarray]:
    """Of the first speech of each speaker who has enough."""
    for speaker in np.flatnonzero(np.diff(corpus.starts) > AXES_FRAMES[0]):
        samples = samples_of(corpus.of(speaker)[: AXES_FRAMES[1]])
        observations, is_speech = observe_recording(new_analyser(), samples)
        yield observations[is_speech, FIRST_SPEAKER_CEPSTRUM:]


def colours(speakers: list[VocoderSpeaker]) -> dict[str, np.ndarray]:
    timbres = []
    for each in speakers:
        if each.speed == 1:
            heard = [analyse(read_speech(path)) for path in each.speaker.recordings[:COLOUR_FILES]]
            timbres.append(measure_timbre(heard, heard[0].sounds[:, :ORDER]))
    return fit_colours(timbres)


def calibrated(
    voices: dict[str, Voice], arguments: argparse.Namespace, progress: Progress
) -> dict[str, Voice]:
    """The shipped ones among the voices, by their speakers, with their credits."""
    vcc = arguments.corpus / "vcc" / "train"
    strangers = sorted(vcc.glob("VCC2*"))
    shipped = {}
    for speaker in VOICES:
        voice = replace(voices[speaker], about=about(speaker))
        if speaker == "kathleen":
            base = shipped[KATHLEENS_BASE]
            voice = replace(voice, about=replace(voice.about, base=base.name))
            calibration = base.calibration
        else:
            options = arguments.seed, arguments.jobs, progress
            calibration = calibrate_voice(voice, vcc / speaker, strangers, *options)
        shipped[speaker] = replace(voice, calibration=calibration)
    return shipped


def classic(arguments: argparse.Namespace, progress: Progress) -> Voice:
    vcc = arguments.corpus / "vcc" / "train"
    sources = [vcc / name for name in in_folders(vcc)]
    options = Options(seed=arguments.seed)
    return train_from_pairs(
        vcc / "TM1", sources, CLASSIC, options, jobs=arguments.jobs, progress=progress
    )


def save(shipped: dict[str, Voice], for_new_voices: LearnedVocoder, out: Path) -> None:
    heads = [voice.encoder.tensors() for voice in shipped.values()]
    trunk = {
        name: tensor
        for name, tensor in heads[0].items()
        if all(np.array_equal(tensor, each[name]) for each in heads)
    }
    trunk |= prefixed("speaker_model", speaker_model_of(shipped["TM1"]).tensors())
    write_network(out / TRUNK, trunk)
    write_network(out / VOCODER, for_new_voices.tensors())
    for voice in shipped.values():
        voice.save_without(out / f"{voice.name}{SUFFIX}")


def rebuild(arguments: argparse.Namespace, progress: Progress) -> None:
    corpus, clones, work = arguments.corpus, arguments.clones, arguments.work
    encoders = EncoderTraining(
        *encoder_speakers(corpus, clones),
        TARGETS,
        noises(clones),
        work,
        Recipe(seed=arguments.seed),
        jobs=arguments.jobs,
        progress=progress,
    )
    write_network(arguments.out / EXCITATION, encoders.excitation.tensors())
    if arguments.keep_encoder:
        voices = {speaker: load_voice(name) for speaker, (name, _) in VOICES.items()}
    else:
        voices = {speaker: encoders.voice(speaker) for speaker in TARGETS}
    speakers, set_aside = vocoder_speakers(corpus, clones, VOICES)
    vocoders = VocoderTraining(
        [each.with_voice(voices) for each in speakers],
        set_aside,
        encoders.sources,
        encoders.listener,
        work,
        VocoderRecipe(seed=arguments.seed),
        jobs=arguments.jobs,
        progress=progress,
    )
    usual_band, kathleens_band = high_bands(clones)
    for_new_voices, *tuned = vocoders.vocoders(list(VOICES), usual_band)
    shipped = calibrated(voices, arguments, progress)
    for speaker, vocoder in zip(VOICES, tuned, strict=True):
        band = kathleens_band if speaker == "kathleen" else usual_band
        shipped[speaker] = replace(shipped[speaker], vocoder=replace(vocoder, high_band=band))
    shipped["kathleen"] = with_matched_band(shipped["kathleen"], clones)
    save(shipped, for_new_voices, arguments.out)
    axes = fit_axes(speaker_cepstra(encoders.corpus))
    write_network(arguments.out / SPEAKER_AXES, {"axes": axes})
    write_network(arguments.out / COLOURS, colours(speakers))
    recordings = {each.speaker.name: each.speaker.recordings for each in speakers}
    save_derived(list(shipped.values()), recordings, arguments.out)
    classic(arguments, progress).save(arguments.out / f"{CLASSIC.name}{SUFFIX}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("clones", type=Path, help="holds the repositories of corpus.toml")
    parser.add_argument("--keep-encoder", action="store_true", help="train all else")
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
