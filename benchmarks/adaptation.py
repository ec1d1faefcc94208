"""What adaptation gains in MCD on the audio, and whether the gain that is shown is that one.

python -m benchmarks.adaptation CORPUS [VOICE:TARGET ...]
"""

import argparse
from pathlib import Path

import numpy as np

import livevc
from benchmarks.conditions import Person, adapted, in_room, streamed, with_noise
from livevc.audio.files import find_recordings
from livevc.mapping.dtw import distortion
from livevc.training.augmentation import telephone
from livevc.training.speech import read_speech
from livevc.training.world import analyse

SENTENCES = 31
CLEAR_GAIN = 0.05  # dB


def cepstra(samples):
    return analyse(samples, False).loud_cepstra


def people(corpus):
    for folder in sorted((corpus / "vcc/adapt").iterdir()):
        before = [read_speech(path) for path in find_recordings(folder)[-SENTENCES:]]
        tests = [read_speech(path) for path in find_recordings(corpus / "vcc/test" / folder.name)]
        yield Person(folder.name, before, tests, [])


def gains(voice, person, references):
    """Over `--no-adapt`, after a sentence and after all; MAPLR's share; and the gain shown."""

    def mcd(profile, adapt):
        outs = (streamed(voice, each, profile=profile, adapt=adapt) for each in person.sentences)
        return np.mean(list(map(distortion, map(cepstra, outs), references)))

    unadapted = mcd(adapted(voice, person.heard_before, adapt=False).profile, False)
    first, whole = (adapted(voice, person.heard_before[:count]) for count in (1, SENTENCES))
    best = mcd(whole.profile, True)
    without_maplr = mcd(livevc.Profile(whole.profile.speaker), False)
    shown = whole.status.mcd_unadapted - whole.status.mcd_estimate
    return (
        unadapted,
        unadapted - mcd(first.profile, True),
        unadapted - best,
        without_maplr - best,
        shown,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("voices", nargs="*", default=["classic:TM1", "cedar:TM1", "willow:TF1"])
    arguments = parser.parse_args()
    corpus, everything = arguments.corpus, []
    conditions = {
        "clean": np.copy,
        "café at 10 dB": with_noise(corpus, "cafe", 10),
        "office": in_room(corpus, "office"),
        "telephone band": telephone,
    }
    print("| Voice | Speech | Unadapted | Gain after 1 | After 31 | MAPLR's share | Shown |")
    for name, target in (each.rsplit(":", 1) for each in arguments.voices):
        voice = livevc.load_voice(name)
        references = [
            cepstra(read_speech(path)) for path in find_recordings(corpus / "vcc/test" / target)
        ]
        for condition, change in conditions.items():
            rows = [gains(voice, each.through(change), references) for each in people(corpus)]
            everything += rows
            means = " | ".join(f"{each:.2f}" for each in np.mean(rows, axis=0))
            print(f"| `{voice.name}` | {condition} | {means} |", flush=True)
    _, first, measured, _, shown = np.transpose(everything)
    clear = measured > CLEAR_GAIN
    print(f"The least gain of any speaker: {min(first.min(), measured.min()):.2f} dB")
    print(f"The shown gain's mean error: {np.abs(shown - measured).mean():.3f} dB")
    correlation = np.corrcoef(shown[clear], measured[clear])[0, 1]
    print(f"Its correlation, where gains are clear: {correlation:.2f}")


if __name__ == "__main__":
    main()
