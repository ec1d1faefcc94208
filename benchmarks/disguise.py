"""How often a speaker model still picks the source of converted speech. It needs `quality`.

python -m benchmarks.disguise CORPUS [VOICE...]

Resemblyzer hears each LibriSpeech speaker's `adapt` sentences, as they are or converted, and then
picks one speaker for each converted `test` sentence. Each sentence is converted as a file.
"""

import argparse
from pathlib import Path

import numpy as np

import livevc
from benchmarks.conditions import librispeech
from livevc.constants import ANALYSIS_RATE
from livevc.evaluation.quality.judges import SpeakerEncoder


def embedded(encoder, speakers, change):
    """The speakers' embeddings, and those of their test sentences."""
    heard = [encoder.embed(map(change, speaker.heard_before)) for speaker in speakers]
    tested = [encoder.embed([change(each)]) for speaker in speakers for each in speaker.sentences]
    return np.array(heard), np.array(tested)


def picked_rightly(heard, tested, truth):
    """What a voice adds to everyone is taken away first, as an attacker would."""
    heard, tested = heard - heard.mean(axis=0), tested - tested.mean(axis=0)
    cosines = tested @ heard.T / np.linalg.norm(heard, axis=1)
    return f"{np.mean(cosines.argmax(axis=1) == truth):.0%}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("voices", nargs="*", default=["cedar", "willow"])
    arguments = parser.parse_args()
    speakers, encoder = list(librispeech(arguments.corpus)), SpeakerEncoder()
    truth = np.repeat(np.arange(len(speakers)), [len(each.sentences) for each in speakers])
    real, tested = embedded(encoder, speakers, np.asarray)
    print(f"{len(truth)} sentences; unconverted: {picked_rightly(real, tested, truth)}")
    for voice in map(livevc.load_voice, arguments.voices):
        heard, tested = embedded(
            encoder, speakers, lambda each, voice=voice: livevc.convert(each, ANALYSIS_RATE, voice)
        )
        print(
            f"{voice.name}: {picked_rightly(real, tested, truth)} from their real voices, "
            f"{picked_rightly(heard, tested, truth)} having heard them converted",
            flush=True,
        )


if __name__ == "__main__":
    main()
