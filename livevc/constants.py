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
OBSERVATION = 2 * BANDS + 4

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
