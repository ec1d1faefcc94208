"""The analysis that needs no compiler, against WORLD's, and the check for several speakers."""

import subprocess
import sys

import numpy as np
import pytest

from livevc.constants import APERIODICITY, ENERGY, MAPPED
from livevc.mapping.dtw import DECIBELS_PER_DISTANCE
from livevc.training import world
from livevc.training.analysis import analyse
from livevc.training.solo import SEVERAL_SPEAKERS, train_from_speech
from livevc.voice.voice import About


def test_it_agrees_with_world(demo):
    ours, theirs = analyse(demo[:80_000]), world.analyse(demo[:80_000])
    voiced = (ours.pitch > 0) & (theirs.pitch > 0) & theirs.loud
    assert voiced.sum() > 0.85 * (theirs.loud & (theirs.pitch > 0)).sum()
    assert np.median(np.abs(np.log(ours.pitch[voiced] / theirs.pitch[voiced]))) < 0.01
    first, second = ours.sounds[voiced], theirs.sounds[voiced]
    distances = np.linalg.norm((first - second)[:, :MAPPED], axis=1)
    assert DECIBELS_PER_DISTANCE * np.median(distances) < 0.1
    assert np.median(np.abs(first - second)[:, ENERGY]) < 0.02
    assert np.corrcoef(first[:, APERIODICITY], second[:, APERIODICITY])[0, 1] > 0.8


@pytest.mark.parametrize("length", [0, 1, 79, 80, 4_001])
def test_silence_of_any_length_has_finite_sounds(length):
    analysis = analyse(np.zeros(length, np.float32))
    assert len(analysis.pitch) == length // 80 + 1 and np.isfinite(analysis.sounds).all()


def test_a_voice_is_made_without_any_extra(parallel, tmp_path):
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['pyworld', 'matplotlib'])); "
        "import livevc.training.parallel.train, livevc.training.parallel.supervision; "
        "from livevc.cli.main import main; sys.exit(main(sys.argv[1:]))"
    )
    words = ["train", "--target", parallel / "mid", "-o", tmp_path / "a.voice", "--jobs", "1"]
    subprocess.run([sys.executable, "-c", program, *words], check=True)
    assert (tmp_path / "a.voice").exists()


def test_recordings_of_two_people_get_a_warning(corpus):
    files = [sorted((corpus / "vcc/adapt" / name).iterdir())[:8] for name in ("SF3", "TF2")]
    assert SEVERAL_SPEAKERS in train_from_speech([*files[0], *files[1]], About("both")).findings
