"""The real-time kernel takes the mixture regression's sums itself, since it may not allocate."""

import numpy as np
import pytest

from livevc.native import allocate
from livevc.stream.gmm_mapping import MAPPING, MAPPING_STATE, load_mapping, map_frame
from tests.containers import small_voice
from tests.models import sample


@pytest.mark.parametrize("kind", ["cedar", "cmaplr"])
def test_the_kernel_predicts_as_the_library_does(kind, cedar):
    model = (cedar if kind == "cedar" else small_voice(kind)).model
    frames = (1.1 * sample(np.random.default_rng(0), model.source, 100)).astype(np.float32)
    adapted = model.adapt(frames, iterations=1)
    mapping, state = allocate(MAPPING), allocate(MAPPING_STATE)
    load_mapping(mapping, adapted)
    for frame, means, precisions in zip(frames, *adapted.predict(frames), strict=True):
        map_frame(mapping, state, frame)
        np.testing.assert_allclose(state["means"], means, atol=1e-3)
        np.testing.assert_allclose(state["precisions"], precisions, rtol=5e-3)
