"""How natural and how distinct the shipped and the invented voices are. It needs `quality`.

python -m benchmarks.voices CORPUS [shipped] [invented]

A sentence by each LibriSpeech test speaker is streamed after adaptation. The similarity of one
voice to another is the mean cosine of its sentences to the mean of the other's.
"""

import argparse
from pathlib import Path

import numpy as np

import livevc
from benchmarks.conditions import librispeech
from livevc.audio.files import find_recordings
from livevc.constants import ANALYSIS_RATE
from livevc.evaluation.quality.judges import OpinionPredictor, SpeakerEncoder
from livevc.stream.converter import BaseConverter
from livevc.training.speech import read_speech
from livevc.voice.catalogue import PAPERS_VOICE, shipped_voices

SEEDS = range(20)


def judge(voices, speakers, encoder):
    """Each voice's naturalness, and the embeddings of its sentences."""
    predictor, profiles = OpinionPredictor(), []
    for speaker in speakers:
        listener = BaseConverter("cedar", ANALYSIS_RATE)
        listener.adapt_to(speaker.heard_before)
        profiles.append(listener.profile)
    for voice in voices:
        spoken = [
            livevc.convert(each.sentences[0], ANALYSIS_RATE, voice, streaming=True, profile=profile)
            for each, profile in zip(speakers, profiles, strict=True)
        ]
        yield predictor.predict(spoken), [encoder.embed([each]) for each in spoken]


def similarities(embeddings):
    """(voices, voices), with NaN for a voice against itself."""
    means = embeddings.mean(axis=1)
    table = means @ (means / np.linalg.norm(means, axis=1, keepdims=True)).T
    np.fill_diagonal(table, np.nan)
    return table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("sets", nargs="*", default=["shipped", "invented"])
    arguments = parser.parse_args()
    speakers, encoder = list(librispeech(arguments.corpus)), SpeakerEncoder()
    if "shipped" in arguments.sets:
        names = [name for name in shipped_voices() if name != PAPERS_VOICE]
        scores, embeddings = map(np.array, zip(*judge(names, speakers, encoder), strict=True))
        for name, score, row in zip(names, scores, similarities(embeddings), strict=True):
            print(
                f"| `{name}` | {score:.2f} | `{names[np.nanargmax(row)]}`, {np.nanmax(row):.3f} |"
            )
    if "invented" in arguments.sets:
        judged = judge(map(livevc.invent, SEEDS), speakers, encoder)
        scores, embeddings = map(np.array, zip(*judged, strict=True))
        folders = filter(Path.is_dir, arguments.corpus.glob("*/train/*"))
        trained = [encoder.embed(map(read_speech, find_recordings(each)[:4])) for each in folders]
        nearest = (embeddings.mean(axis=1) @ np.transpose(trained)).max(axis=1)
        print(f"naturalness: mean {scores.mean():.2f}, least {scores.min():.2f}")
        print(f"similarity to each other: mean {np.nanmean(similarities(embeddings)):.3f}")
        print(f"to the nearest of {len(trained)} training speakers: mean {nearest.mean():.3f}")


if __name__ == "__main__":
    main()
