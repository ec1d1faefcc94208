"""Put each LibriSpeech speaker in a room with noise at 15 dB, for `livevc evaluate quality`.

python -m benchmarks.noisy_speech CORPUS OUT

The speech goes to OUT/adapt/SPEAKER and OUT/test/SPEAKER.
"""

import argparse
from itertools import cycle
from pathlib import Path

import numpy as np

from benchmarks.quality import NOISES, in_room, with_noise
from livevc.audio.files import find_recordings, write_audio
from livevc.constants import ANALYSIS_RATE
from livevc.training.speech import read_speech

ROOMS = ("booth", "lecture", "meeting", "office")
SNR = 15


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    clean = arguments.corpus / "librispeech"
    speakers = sorted(folder.name for folder in (clean / "adapt").glob("*/"))
    for speaker, room, noise in zip(speakers, cycle(ROOMS), cycle(NOISES)):
        reverberate = in_room(arguments.corpus, room)
        add_noise = with_noise(arguments.corpus, noise, SNR)
        for part in ("adapt", "test"):
            for path in find_recordings(clean / part / speaker):
                samples = add_noise(reverberate(read_speech(path)))
                samples = (samples / max(1, np.abs(samples).max())).astype(np.float32)
                output = arguments.out / path.relative_to(clean).with_suffix(".wav")
                write_audio(output, [samples], ANALYSIS_RATE)


if __name__ == "__main__":
    main()
