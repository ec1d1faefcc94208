"""A stream's first word, which the networks may take for noise, having heard nothing else."""

from livevc.constants import NEPERS_PER_DECIBEL
from livevc.dsp.analyser import SURELY_NOT_NOISE
from livevc.dsp.noise import CEILING_FRAMES
from livevc.native import Structure, kernel
from livevc.stream.loudness import ramp

LEVEL_KNOWN_FRAMES = 60
RAISING_FRAMES = (45, 120)  # of speech; hum is found out before the first
FIRST_OVER_NOISE = 15 * NEPERS_PER_DECIBEL


@kernel
def is_first_word(analyser: Structure, moment: int) -> bool:
    """`moment` is the frame that is being played."""
    is_first_sound = moment < CEILING_FRAMES and analyser.over_noise > FIRST_OVER_NOISE
    is_first_vowel = analyser.speaker.level_frames < LEVEL_KNOWN_FRAMES and analyser.is_speech
    is_plain = analyser.over_noise > SURELY_NOT_NOISE
    return moment > 0 and (is_first_sound or (is_first_vowel and is_plain))


@kernel
def cautious_level(level: float, prosody: Structure, speaker: Structure) -> float:
    """What is forced through may be hum, so with no profile it starts at the input's own level."""
    if prosody.frames == 1:
        prosody.is_level_known = speaker.level_frames > 0
    known = 1.0 if prosody.is_level_known else ramp(speaker.level_frames, *RAISING_FRAMES)
    return min(level, speaker.level + known * (level - speaker.level))
