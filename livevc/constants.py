"""The sizes that the analysis, the voice files and the kernels agree on."""

import math

# Powers are kept as natural logarithms.
NEPERS_PER_DECIBEL = math.log(10) / 10

ANALYSIS_RATE = 16_000
FRAME_RATE = 200
HOP = ANALYSIS_RATE // FRAME_RATE
LOWEST_RATE, HIGHEST_RATE = 8_000, 192_000
MOST_INPUTS = 32  # of a sound device

# An observation: what the causal analysis says of one frame of input.
BANDS = 40
BANDS_OVER_NOISE = BANDS
PERIODICITY, RELATIVE_PITCH, RELATIVE_ENERGY, SPEAKER_PITCH = range(2 * BANDS, 2 * BANDS + 4)
OUTLINE = 2 * BANDS + 4  # so far; the rest is detail that only the adaptive encoder reads
# The lowest bins of the spectrum against their neighbours, and the correlation at each pitch.
HARMONICS, PITCHES = 48, 64
FIRST_HARMONIC, FIRST_CORRELATION = OUTLINE, OUTLINE + HARMONICS
LOWEST_PITCH_BIN, HIGHEST_PITCH_BIN = 52.0, 1200.0  # Hz
PITCH_BIN = math.log(HIGHEST_PITCH_BIN / LOWEST_PITCH_BIN) / (PITCHES - 1)
# What the speaker model says: a summary of its transform, how much it has heard, and how far the
# speaker's mean lies from the usual for this sound. All are zero until it has adapted.
SUMMARY, SPEAKER_CEPSTRA, SPEAKER_MIXTURES = 32, 24, 64
FIRST_SPEAKER_CUE, SPEAKER_CUES = FIRST_CORRELATION + PITCHES, SUMMARY + 1 + SPEAKER_CEPSTRA
# Last comes what the speaker model reads: the cepstrum of the bands, with the speaker left in.
FIRST_SPEAKER_CEPSTRUM = FIRST_SPEAKER_CUE + SPEAKER_CUES
OBSERVATION = FIRST_SPEAKER_CEPSTRUM + SPEAKER_CEPSTRA

# A sound: what the vocoder needs for one frame, less the pitch. It starts with c1 to c40.
ORDER = 40
WARPING = 0.42
ENERGY, APERIODICITY, VOICING, SPEECH = range(ORDER, ORDER + 4)
SOUND = ORDER + 4

# The GMM maps c1 to c24 and their deltas, as in the papers.
MAPPED = 24
FEATURES = 2 * MAPPED
MOST_MIXTURES = 256

# Frames that each delay setting may wait, beyond the 7.5 ms that all of them need.
LAGS = {"lowest": 0, "default": 2, "best": 6}
# A frame's sound is that of the moment this many analysis samples before its newest one.
LOOK_AHEAD = 24
HIGH_BAND_HERTZ = (8_000, 10_000, 12_000, 14_000, 16_000, 18_000, 20_000)

METHODS = ("maplr", "mllr", "cmaplr", "cmllr", "eigenvoice", "map-eigenvoice", "selection", "none")
TRANSFORM_SHAPES = ("block", "full", "band")
MODEL_KINDS = ("gmm", "trajectory-gmm", "hmm", "trajectory-hmm")
