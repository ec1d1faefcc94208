"""Feature MCD and its estimate, noise and pitch, on speakers, noises and rooms new to the voice.

python -m benchmarks.quality CORPUS [--voice V --target SPEAKER]
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.signal import oaconvolve

import livevc
from livevc.audio.files import find_recordings
from livevc.constants import ANALYSIS_RATE, HOP, PERIODICITY
from livevc.dsp.analyser import VOICED_PERIODICITY
from livevc.training.calibration import Pair, adaptation_trials, feature_mcd, through
from livevc.training.speech import loud_frames, read_speech
from livevc.training.world import analyse, pyworld
from tests.signals import decibels

COUNTS = (1, 2, 4, 31)
NOISES = ("cafe", "city", "keyboard", "rain", "wind")


def with_noise(corpus, name, snr):
    noise = read_speech(corpus / "noise" / f"{name}.flac")
    return lambda speech: (
        speech + np.resize(noise, len(speech)) * speech.std() / noise.std() * 10 ** (-snr / 20)
    )


def in_room(corpus, name):
    response = read_speech(corpus / "rooms" / f"{name}.flac")
    response = response[max(0, np.abs(response).argmax() - 8) :]
    return lambda speech: oaconvolve(speech, response / np.linalg.norm(response))[: len(speech)]


def speakers(corpus, target):
    """Each new speaker's sentences to adapt on, and test pairs."""
    references = [
        analyse(read_speech(path), False).loud_cepstra
        for path in find_recordings(corpus / "vcc/test" / target)
    ]
    for folder in sorted((corpus / "vcc/adapt").iterdir()):
        tests = [read_speech(path) for path in find_recordings(corpus / "vcc/test" / folder.name)]
        recordings = [read_speech(path) for path in find_recordings(folder)[-COUNTS[-1] :]]
        yield recordings, list(map(Pair, tests, map(loud_frames, tests), references))


def adaptation(voice, corpus, people):
    conditions = {
        "clean": lambda speech: speech,
        "cafe at 10 dB": with_noise(corpus, "cafe", 10),
        "office": in_room(corpus, "office"),
    }
    everything = []
    print(f"Feature MCD after 0 and {COUNTS} sentences, then without the MAPLR statistics:")
    for name, change in conditions.items():
        trials, without = [], []
        for recordings, tests in people:
            recordings, tests = list(map(change, recordings)), through(tests, change)
            trials.append(adaptation_trials(voice, recordings, tests, COUNTS))
            converter = livevc.Converter(voice, ANALYSIS_RATE)
            converter.adapt_to(recordings)
            without.append(feature_mcd(voice, livevc.Profile(converter.profile.speaker), tests))
        print(f"  {name}: {np.mean(trials, axis=0)[:, -1].round(3)}, {np.mean(without):.3f}")
        everything += trials
    rows = np.vstack(everything)
    estimates = np.array([voice.calibration.estimate(row[:-1]) for row in rows])
    errors, correlation = estimates - rows[:, -1], np.corrcoef(estimates, rows[:, -1])[0, 1]
    print(
        f"The estimate: mean error {np.abs(errors).mean():.3f} dB, bias {errors.mean():+.3f}, "
        f"r = {correlation:.2f}"
    )


def change_of_speaker(voice, people):
    rows = []
    for (before, _), (recordings, tests) in zip(
        np.roll(np.array(people, object), 1, 0), people, strict=True
    ):
        changed, own = (livevc.Converter(voice, ANALYSIS_RATE) for _ in range(2))
        changed.adapt_to(before)
        stale = feature_mcd(voice, changed.profile, tests)
        changed.adapt_to([np.concatenate(recordings)[: 20 * ANALYSIS_RATE]])
        own.adapt_to(recordings)
        rows.append(
            [
                stale,
                feature_mcd(voice, changed.profile, tests),
                feature_mcd(voice, own.profile, tests),
            ]
        )
    print(
        "A change of speaker, at once, after 20 s, and fully adapted: "
        f"{np.mean(rows, axis=0).round(3)}"
    )


def noise_alone(voice, corpus, speech):
    for name in NOISES:
        noise, results = read_speech(corpus / "noise" / f"{name}.flac"), []
        noise *= speech.std() / noise.std() * 10 ** (-15 / 20)
        for heard in (speech[:0], speech):
            converter = livevc.Converter(voice, ANALYSIS_RATE)
            converter.adapt_to([heard])
            before, out = converter.status.speech_seconds, converter.process(noise)
            converter.finish()
            drop = decibels(noise[3 * ANALYSIS_RATE :]) - decibels(out[3 * ANALYSIS_RATE :])
            results.append(
                f"{min(drop, 99):.0f} dB quieter, "
                f"{converter.status.speech_seconds - before:.1f} s learned"
            )
        print(
            f"{name} alone for {len(noise) / ANALYSIS_RATE:.0f} s: {results[0]}; "
            f"after speech: {results[1]}"
        )


def pitch_errors(voice, corpus, recordings):
    """On the frames that both Harvest, given the clean speech, and livevc call voiced."""
    rows = {"clean": [], "at 15 dB": []}
    for index, speech in enumerate(recordings):
        reference = pyworld().harvest(speech.astype(np.float64), ANALYSIS_RATE, frame_period=5.0)[0]
        noisy = with_noise(corpus, NOISES[index % 5], 15)(speech)
        for name, samples in zip(rows, (speech, noisy), strict=True):
            converter, heard = livevc.Converter(voice, ANALYSIS_RATE), []
            converter.on_frames = heard.append
            converter.adapt_to([samples, np.zeros(3 * HOP, np.float32)])
            frames = np.concatenate(heard)[2:][: len(reference)]
            columns = frames["input_pitch"], reference, frames["observation"][:, PERIODICITY]
            rows[name].append(np.column_stack(columns)[reference > 0])
    for name, parts in rows.items():
        ours, theirs, periodicity = np.vstack(parts).T
        gross = np.abs(ours / theirs - 1) > 0.2
        chosen = {"voiced": ours > 0, "periodic": (ours > 0) & (periodicity > VOICED_PERIODICITY)}
        for kind, frames in chosen.items():
            share = f"{frames.mean():.0%} of Harvest's"
            print(
                f"Gross pitch errors, {name}: {gross[frames].mean():.1%} of {kind} frames ({share})"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--voice", default="cedar")
    parser.add_argument("--target", default="TM1")
    arguments = parser.parse_args()
    corpus, voice = arguments.corpus, livevc.load_voice(arguments.voice)
    people = list(speakers(corpus, arguments.target))
    adaptation(voice, corpus, people)
    change_of_speaker(voice, people)
    noise_alone(voice, corpus, np.concatenate(people[0][0][:6]))
    strangers = [
        read_speech(find_recordings(folder)[0])
        for folder in sorted((corpus / "librispeech/test").glob("*/"))
    ]
    pitch_errors(
        voice,
        corpus,
        [
            *strangers,
            *(np.concatenate([pair.samples for pair in tests[:4]]) for _, tests in people),
        ],
    )


if __name__ == "__main__":
    main()
