"""A copied or pickled converter carries on with the same samples."""

import copy
import gc
import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

import livevc
from tests.containers import small_voice

RATE, MIDDLE = 16_000, 40_123


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))]
)
@pytest.mark.parametrize("kind", ["cedar", "mllr"])
def test_a_copy_outlives_its_original(demo, duplicate, kind):
    voice = livevc.load_voice(kind) if kind == "cedar" else small_voice(kind)
    original = livevc.Converter(voice, RATE, pitch=2)
    original.process(demo[:MIDDLE])
    copied = duplicate(original)
    expected = original.process(demo[MIDDLE:])
    updates = original.status.updates
    del original, voice
    gc.collect()
    assert expected.any()
    np.testing.assert_array_equal(copied.process(demo[MIDDLE:]), expected)
    assert copied.status.updates == updates


def test_a_process_pool_carries_on(cedar, demo):
    converter = livevc.Converter(cedar, RATE)
    converter.process(demo[:MIDDLE])
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        theirs = pool.submit(converter.process, demo[MIDDLE:]).result()
    np.testing.assert_array_equal(theirs, converter.process(demo[MIDDLE:]))
