"""What survives of a performance: loudness, whispers and song, and speech beside noise and music.

python -m benchmarks.performance CORPUS [--voice V]
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter1d

import livevc
from benchmarks.conditions import NOISES, librispeech, streamed, with_noise
from livevc.audio.files import find_recordings, read_audio
from livevc.constants import ANALYSIS_RATE as RATE
from livevc.constants import FRAME_RATE, HOP
from livevc.training.speech import frame_power, loud_frames, read_speech
from livevc.training.world import pyworld
from tests.signals import decibels, vowel

MUTED = -60  # dB; ordinary speech comes out at -22
SPEAKERS = 6


def harvest(samples):
    return pyworld().harvest(samples.astype(float), RATE, 60.0, 1300.0, frame_period=5.0)[0]


def muted_share(speech, out):
    return np.mean(frame_power(out)[loud_frames(speech)] < 10 ** (MUTED / 10))


def steps(voice, talks):
    for dynamics in (1, 0):
        changes = []
        for talk in talks:
            same, up, down = (
                streamed(
                    voice,
                    np.r_[talk[: 20 * RATE], talk[20 * RATE : 22 * RATE] * gain],
                    dynamics=dynamics,
                )
                for gain in (1, 10**0.6, 10**-0.6)
            )
            changes.append(
                [decibels(each[20 * RATE :]) - decibels(same[20 * RATE :]) for each in (up, down)]
            )
        yield (
            f"Steps of 12 dB, at dynamics {dynamics}",
            "{:+.1f} and {:+.1f} dB".format(*np.mean(changes, axis=0)),
        )
    levels = [
        decibels(streamed(voice, talk * gain)[10 * RATE :]) for talk in talks for gain in (0.03, 2)
    ]
    yield (
        "The long-term level, at gains 36 dB apart",
        "{:.1f} and {:.1f} dB".format(*np.reshape(levels, (-1, 2)).mean(axis=0)),
    )
    shares = []
    for talk in talks:
        quiet = talk[20 * RATE : 30 * RATE] * 10**-1.5
        shares.append(
            muted_share(quiet, streamed(voice, np.r_[talk[: 20 * RATE], quiet])[20 * RATE :])
        )
    yield "Muted in the 10 s after the gain drops 30 dB", f"{np.mean(shares):.1%}"


def anger(voice, corpus):
    root, rises = corpus / "expressive/emotion", []
    for actor in sorted({path.stem[:4] for path in root.glob("angry/*")}):
        calm, angry = (
            np.concatenate([read_speech(path) for path in sorted(root.glob(f"{mood}/{actor}*"))])
            for mood in ("neutral", "angry")
        )
        out = streamed(voice, np.r_[calm, angry])
        rises.append(
            [
                decibels(angry) - decibels(calm),
                decibels(out[len(calm) :]) - decibels(out[: len(calm)]),
            ]
        )
    yield (
        "Angry after neutral",
        "{1:.1f} dB louder; the input, {0:.1f}".format(*np.mean(rises, axis=0)),
    )


def whisper(voice, corpus):
    speech = read_speech(corpus / "expressive/whisper.flac")
    converter, heard = livevc.Converter(voice, RATE), []
    converter.on_frames = heard.append
    out = converter.process(speech)
    converter.finish()
    loud = loud_frames(speech)
    voiced = (np.concatenate(heard)["output_pitch"] > 0)[2:][loud[:-2]].mean()
    periodic = (pyworld().dio(out.astype(float), RATE, frame_period=5.0)[0] > 0)[: len(loud)][
        loud
    ].mean()
    yield (
        "A whisper",
        f"{voiced:.0%} voiced, and {periodic:.0%} by DIO; "
        f"{decibels(out):.0f} dB from {decibels(speech):.0f}",
    )


def in_tune(song, out):
    """The share of sung frames within 50 cents, after one shift by whole octaves."""
    theirs, ours = harvest(song), harvest(out)
    sung = (theirs > 0) & np.append(loud_frames(song), False)
    octaves = np.log2((ours[sung] + 1) / theirs[sung])
    return np.mean(np.abs(octaves - np.round(np.median(octaves))) < 50 / 1200)


def songs(voice, corpus):
    for path in sorted(corpus.glob("expressive/sung-*")):
        song = read_speech(path)
        yield (
            f"{path.stem}, within 50 cents",
            f"{in_tune(song, streamed(voice, song, sing=True)):.1%}",
        )
    legato = read_speech(corpus / "expressive/sung-legato.flac")
    for name, song in (("legato", legato), ("legato for 30 s", np.resize(legato, 30 * RATE))):
        out = streamed(voice, song, sing=True)
        theirs, ours = (
            10 * np.log10(uniform_filter1d(frame_power(each), 10) + 1e-12) for each in (song, out)
        )
        gains = (ours - theirs)[loud_frames(song)]
        yield (
            name,
            f"the deepest dip {np.median(gains) - gains.min():.1f} dB; "
            f"{muted_share(song, out):.1%} muted",
        )
    right = []
    for hertz in (700, 800, 900, 1000, 1100):
        converter, heard = livevc.Converter(voice, RATE), []
        converter.on_frames = heard.append
        converter.adapt_to([vowel(hertz, 1.5, vibrato=0.3)])
        right.append(f"{np.median(np.concatenate(heard)['input_pitch'][-FRAME_RATE:]):.0f}")
    yield "Notes of 700 to 1,100 Hz", ", ".join(right)


def backgrounds(voice, corpus, talks):
    paths = [
        corpus / "expressive/jazz.ogg",
        *(corpus / "noise" / f"{name}.flac" for name in NOISES),
    ]
    for path in paths:
        noise, depths = read_speech(path), []
        for talk, under in zip(talks, (12, 20, 16) * 2, strict=True):
            mixed = np.pad(talk[: 15 * RATE], 10 * RATE)
            mixed += np.resize(noise, len(mixed)) * talk.std() / noise.std() * 10 ** (-under / 20)
            out = streamed(voice, mixed)
            parts = out[: 10 * RATE - 10 * HOP], out[round(25.5 * RATE) :]
            depths.append(
                [min(99, decibels(out[10 * RATE : 25 * RATE]) - decibels(each)) for each in parts]
            )
        yield (
            f"{path.stem} alone, under the speech",
            "at least {:.0f} dB before it, and {:.0f} after".format(*np.min(depths, axis=0)),
        )
    for snr in (2, 0):
        shares = [
            muted_share(talk, streamed(voice, with_noise(corpus, "city", snr)(talk)))
            for talk in talks
        ]
        yield f"Muted in city noise at {snr} dB", f"{np.mean(shares):.1%}"


def pitch_errors(voice, corpus):
    """On the frames that both Harvest, given the clean speech, and livevc call voiced."""
    rows = {"clean": [], "at 15 dB": []}
    for index, person in enumerate(librispeech(corpus)):
        speech = person.sentences[0]
        reference = pyworld().harvest(speech.astype(float), RATE, frame_period=5.0)[0]
        noisy = with_noise(corpus, NOISES[index % len(NOISES)], 15)(speech)
        for name, samples in zip(rows, (speech, noisy), strict=True):
            converter, heard = livevc.Converter(voice, RATE), []
            converter.on_frames = heard.append
            converter.adapt_to([samples, np.zeros(3 * HOP, np.float32)])
            ours = np.concatenate(heard)["input_pitch"][2:][: len(reference)]
            rows[name].append((ours / np.maximum(reference, 1))[(reference > 0) & (ours > 0)])
    for name, ratios in rows.items():
        yield (
            f"Pitch over 20% from Harvest's, {name}",
            f"{np.mean(np.abs(np.concatenate(ratios) - 1) > 0.2):.1%}",
        )


def first_words(voice, corpus):
    def onset(samples, rate):
        hop = rate // FRAME_RATE
        power = np.square(samples[: len(samples) // hop * hop]).reshape(-1, hop).mean(axis=1)
        return 1000 * np.argmax(power > power.max() / 100) / FRAME_RATE

    clips = [read_audio(path) for path in find_recordings(corpus / "digits")[::4]]
    for streaming in (False, True):
        outs = [livevc.convert(clip, rate, voice, streaming=streaming) for clip, rate in clips]
        late = np.array(
            [
                onset(out, rate) - onset(clip, rate)
                for out, (clip, rate) in zip(outs, clips, strict=True)
            ]
        )
        silent = sum(decibels(out) < MUTED for out in outs)
        name = f"{len(clips)} digits, as {'streams' if streaming else 'files'}"
        yield (
            name,
            f"{silent} silent; onsets {late.mean():.1f} ms late on average, "
            f"{np.mean(late > 25):.1%} by over 25",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--voice", default="cedar")
    arguments = parser.parse_args()
    corpus, voice = arguments.corpus, livevc.load_voice(arguments.voice)
    talks = [
        np.concatenate([*each.heard_before, *each.sentences])[: 30 * RATE]
        for each in librispeech(corpus)
    ]
    talks = talks[:SPEAKERS]
    for rows in (
        steps(voice, talks),
        anger(voice, corpus),
        whisper(voice, corpus),
        songs(voice, corpus),
        backgrounds(voice, corpus, talks),
        pitch_errors(voice, corpus),
        first_words(voice, corpus),
    ):
        for row in rows:
            print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
