"""Who is talking: the profile's speaker, or someone else, who is followed apart as a guest.

Each step of speech adds evidence to a bounded sum, and its sign decides. The evidence is the log
likelihood ratio of the speaker's adapted model to the unadapted, less a margin, and less any
lead that the guest's model has.
"""

import numpy as np

from livevc.constants import FRAME_RATE, NEPERS_PER_DECIBEL, SUMMARY
from livevc.dsp.running_means import SPEAKER
from livevc.encoders.speaker_model import (
    ENOUGH_TO_TELL,
    MIXTURES,
    REFINED,
    UNADAPTED,
    describe_speaker,
    log_likelihood,
)
from livevc.native import Structure, floats, kernel, structure
from livevc.stream.loudness import ramp

OWNER, GUEST, UNSURE = 0, 1, -1
LARGEST_RATIO = 4.0
# The margin grows as the speaker is better known, since their own ratio does.
MARGIN, MARGIN_KNOWN = 0.7, (0.45, 0.85)
SURELY_OWNER, SURELY_GUEST = 70.0, -16.0  # the sum's bounds
SURE_SHARE = 0.6  # of a bound; only speech beyond it teaches anything
# A pause may be a change of turn, so the sum then falls to this share of its bound.
PAUSE_FRAMES, AFTER_A_PAUSE = FRAME_RATE, 0.7
# A shout is unlike the speaker's usual voice, so it is weak evidence of another's.
SHOUT, SHOUT_WEIGHT = 7 * NEPERS_PER_DECIBEL, 0.25
# The model knows speech alone, so a held note is no evidence, and nor is the song around it.
LEVEL_FRAMES, NOTE_FRAMES, SONG_FRAMES = 14, 60, FRAME_RATE
BACKGROUND = 12 * NEPERS_PER_DECIBEL  # a guest this far under the speaker is across the room
BACKGROUND_MARGIN = 0.5  # a voice so quiet must be that much more like the speaker's
TAKEOVER_FRAMES = 6 * FRAME_RATE  # of speech, which is about ten seconds of talking
PRESENT_FRAMES = FRAME_RATE  # of speech, after which the speaker's level holds for this microphone
GUEST_PRIOR_FRAMES = 20.0

TALKERS = structure(
    speakers=(SPEAKER, (2,)),  # the analyser works on a copy of the current one
    posteriors=floats(MIXTURES),
    evidence=np.float64,
    current=np.int64,
    sure=np.int64,  # the current one, or UNSURE
    silent_frames=np.int64,
    song_frames=np.int64,  # that are left
    owner_frames=np.int64,  # of speech in this stream
    guest_frames=np.int64,  # of speech in the foreground since the owner's last
    has_guest=np.bool_,
)


@kernel
def restart_talkers(talkers: Structure, speaker: Structure) -> None:
    talkers.speakers[OWNER] = speaker
    talkers.evidence = SURELY_OWNER
    talkers.current = talkers.sure = OWNER
    talkers.owner_frames = talkers.guest_frames = 0
    talkers.has_guest = False


@kernel
def is_in_background(talkers: Structure) -> bool:
    """Whether the guest is."""
    owner, guest = talkers.speakers[OWNER], talkers.speakers[GUEST]
    return talkers.owner_frames > PRESENT_FRAMES and guest.loudness < owner.loudness - BACKGROUND


@kernel
def sets_the_level(talkers: Structure, controls: Structure) -> int:
    """Whose long-term loudness the output is measured against."""
    has_taken_over = talkers.guest_frames > TAKEOVER_FRAMES
    is_alone = talkers.owner_frames <= PRESENT_FRAMES
    return talkers.current if controls.levels_everyone or has_taken_over or is_alone else OWNER


@kernel
def _evidence(models: np.ndarray, observation: np.ndarray, posteriors: np.ndarray) -> float:
    own = log_likelihood(models[OWNER], REFINED, observation, posteriors)
    evidence = own - log_likelihood(models[OWNER], UNADAPTED, observation, posteriors)
    evidence -= MARGIN * ramp(models[OWNER].summary[SUMMARY], *MARGIN_KNOWN)
    if models[GUEST].is_adapted:
        evidence -= max(0.0, log_likelihood(models[GUEST], REFINED, observation, posteriors) - own)
    return min(max(evidence, -LARGEST_RATIO), LARGEST_RATIO)


@kernel
def _weigh(talkers: Structure, evidence: float, loudness: float, share: float) -> None:
    over = loudness - talkers.speakers[OWNER].loudness
    if evidence < 0 and talkers.current == OWNER and over > SHOUT:
        evidence *= SHOUT_WEIGHT
    elif over < -BACKGROUND and talkers.owner_frames > PRESENT_FRAMES:
        evidence -= BACKGROUND_MARGIN
    talkers.evidence = min(max(talkers.evidence + share * evidence, SURELY_GUEST), SURELY_OWNER)


@kernel
def _turn_to(talkers: Structure, analyser: Structure, talker: int) -> None:
    guest = talkers.speakers[GUEST]
    if not talkers.has_guest:
        talkers.has_guest = True
        talkers.speakers[GUEST] = talkers.speakers[OWNER]
        guest.frames = guest.level_frames = guest.pitch_frames = GUEST_PRIOR_FRAMES
        guest.loudness_frames = 0.0
    talkers.current = talker
    analyser.speaker = talkers.speakers[talker]


@kernel
def follow_talkers(engine: Structure, models: np.ndarray, is_due: bool) -> None:
    """After a frame's analysis. If an encoder's step `is_due`, it sets the speaker cues too."""
    talkers, analyser, controls = engine.talkers, engine.analyser, engine.controls
    talkers.speakers[talkers.current] = analyser.speaker
    can_tell = models[OWNER].summary[SUMMARY] >= ENOUGH_TO_TELL and not controls.has_one_talker
    if is_due:
        describe_speaker(models[talkers.current], talkers.posteriors, analyser.observation)
    held = min(analyser.pitch.note.frames, analyser.voiced_run)
    talkers.song_frames = SONG_FRAMES if held > NOTE_FRAMES else max(0, talkers.song_frames - 1)
    if not can_tell:
        talkers.evidence = SURELY_OWNER
    elif is_due and analyser.is_speech and held < LEVEL_FRAMES and not talkers.song_frames:
        is_every_frame = controls.lag == 0 or engine.voice.step == 1
        evidence = _evidence(models, analyser.observation, talkers.posteriors)
        _weigh(talkers, evidence, engine.prosody.loudness.now, 0.5 if is_every_frame else 1.0)
    talkers.silent_frames = 0 if analyser.is_speech else talkers.silent_frames + 1
    if talkers.silent_frames == PAUSE_FRAMES:
        least, most = AFTER_A_PAUSE * SURELY_GUEST, AFTER_A_PAUSE * SURELY_OWNER
        talkers.evidence = min(max(talkers.evidence, least), most)
    talker = GUEST if talkers.evidence < 0 else OWNER
    if talker != talkers.current:
        _turn_to(talkers, analyser, talker)
    bound = SURELY_GUEST if talker == GUEST else SURELY_OWNER
    talkers.sure = talker if talkers.evidence / bound > SURE_SHARE else UNSURE
    # A guest is learned from the first, as nothing of theirs is kept.
    analyser.is_unsure = talkers.sure == UNSURE and talker == OWNER
    if analyser.is_speech and talkers.sure == OWNER:
        talkers.owner_frames += 1
        talkers.guest_frames = 0
    elif analyser.is_speech and talker == GUEST:
        talkers.guest_frames += not (controls.only_me or is_in_background(talkers))
