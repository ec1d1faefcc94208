"""Telling the speaker from others: the background, `only_me`, turns and a change of speaker.

python -m benchmarks.talkers FOLDER ... [--voice V]

Each folder has a folder for each speaker. The first half minute of their speech is their profile.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

import livevc
from benchmarks.conditions import adapted, streamed
from livevc.audio.files import find_recordings
from livevc.constants import ANALYSIS_RATE as RATE
from livevc.constants import HOP
from livevc.errors import LivevcError
from livevc.training.revoicing import repitched, trusted_pitch, unbroken, whispered
from livevc.training.speech import frame_power, loud_frames, read_speech
from livevc.training.world import pitch_floor, track_pitch
from tests.signals import decibels

TURN, KNOWN = 5 * RATE, 30 * RATE
SILENCED = 1e-2  # of the power that the same frame has without `only_me`


def speakers(folders):
    speech = {}
    for folder in folders:
        for own in sorted(folder.glob("*/")):
            speech.setdefault(own.name, []).extend(map(read_speech, find_recordings(own)))
    for name, parts in speech.items():
        samples = np.concatenate([0.03 * each / each.std() for each in parts])
        if len(samples) > KNOWN + 2 * TURN:
            yield name, samples[:KNOWN], samples[KNOWN:]


def silenced(voice, profile, speech):
    """For each loud frame's number, whether `only_me` takes it away."""
    only, everyone = (
        frame_power(streamed(voice, speech, profile=profile, only_me=on)) for on in (True, False)
    )
    frames = np.flatnonzero(loud_frames(speech) & (everyone > 1e-6))
    return frames, only[frames] < SILENCED * everyone[frames]


def lost_after(voice, profile, own, speech):
    """In per cent, of speech that follows a turn in the speaker's usual voice."""
    frames, gone = silenced(voice, profile, np.r_[own[:TURN], speech])
    return 100 * gone[frames * HOP > TURN].mean()


def shout(speech):
    """A fifth higher, brighter, and 12 dB louder."""
    pitch = trusted_pitch(track_pitch(speech, pitch_floor(speech))[:-1])
    higher = repitched(speech, pitch, np.arange(len(pitch)), 1.5 * np.exp(unbroken(pitch)))
    brighter = lfilter([1, -0.8], [1, -0.3], higher)
    return 4 * brighter * speech.std() / brighter.std()


def in_turns(own, other):
    return np.concatenate([own[:TURN], other[:TURN], own[TURN : 2 * TURN], other[TURN : 2 * TURN]])


def pitch_in_turns(voice, profile, speech):
    """The other's median pitch over the speaker's, in semitones."""
    converter, heard = livevc.Converter(voice, RATE, profile=profile), []
    converter.on_frames = lambda frames: heard.append(frames["output_pitch"])
    converter.listen_to([speech])
    turns = np.concatenate(heard).reshape(2, 2, -1)
    own, other = (np.median(each[each > 0]) for each in turns.swapaxes(0, 1))
    return abs(12 * np.log2(other / own))


def change_of_speaker(voice, profile, own, other):
    """Seconds until the bar has fallen by a third, and until the other has taken over."""
    converter = livevc.Converter(voice, RATE, profile=profile)
    converter.process(own[:TURN])
    before, statuses = converter.status.progress, []
    for block in np.split(np.resize(other, 20 * RATE), 80):
        converter.process(block)
        statuses.append(converter.status)
    fallen = [each.progress < before * 2 / 3 for each in statuses]
    taken_over = [each.someone_else for each in statuses]
    return [(1 + np.argmax([*each, True])) / 4 for each in (fallen, taken_over)]


def measures(voice, profile, own, other):
    frames, gone = silenced(voice, profile, in_turns(own, other))
    is_other, since = frames * HOP // TURN % 2 == 1, frames * HOP % TURN
    whisper = whispered(np.random.default_rng(0), own[TURN : 2 * TURN]) / 4
    out = streamed(
        voice, np.r_[own[:TURN], np.resize(other, 60 * RATE) * 10 ** (-25 / 20)], profile=profile
    )
    falls, takes_over = change_of_speaker(voice, profile, own, other)
    return {
        "Others silenced after their first second, %": 100 * gone[is_other & (since > RATE)].mean(),
        "The speaker lost in those turns, %": 100 * gone[~is_other].mean(),
        "The speaker lost when alone, %": 100 * silenced(voice, profile, own[:KNOWN])[1].mean(),
        "Their made-up whisper lost, %": lost_after(voice, profile, own, whisper),
        "Their made-up shout lost, %": lost_after(voice, profile, own, shout(own[TURN : 2 * TURN])),
        "A talker 25 dB down, in the last 30 s of a minute, dB": decibels(out[-KNOWN:])
        - decibels(out[:TURN]),
        "Semitones between two who take turns": pitch_in_turns(
            voice, profile, in_turns(own, other)
        ),
        "Seconds until the bar falls": falls,
        "Seconds until the other has taken over": takes_over,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--voice", default="cedar")
    arguments = parser.parse_args()
    voice, people, rows = livevc.load_voice(arguments.voice), list(speakers(arguments.folders)), []
    for (name, known, own), (_, _, other) in zip(people, people[1:] + people[:1], strict=True):
        try:
            rows.append(measures(voice, adapted(voice, [known]).profile, own, other))
        except LivevcError as error:
            print(f"{name} is left out: {error}")
    print(f"The mean, median and range over {len(rows)} pairs:")
    for name in rows[0]:
        values = [row[name] for row in rows]
        print(
            f"{name}: {np.mean(values):.1f}, {np.median(values):.1f}, "
            f"{min(values):.1f} to {max(values):.1f}"
        )


if __name__ == "__main__":
    main()
