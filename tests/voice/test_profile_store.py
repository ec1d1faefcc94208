import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from livevc import LivevcError, Profile, load_profile
from livevc.adaptation.statistics import Statistics
from livevc.constants import FEATURES, SPEAKER_CEPSTRA, SPEAKER_MIXTURES
from livevc.voice import profile_store as store
from livevc.voice.container import write_container
from livevc.voice.profile import Adaptation, Likeness
from livevc.voice.voice import CUES


def having(**seconds):
    """A profile that has heard so much speech with each voice."""
    heard = Statistics(np.zeros((1, 1 + FEATURES, 1)))
    cues = np.zeros((2, len(CUES)))
    return Profile({}, {v: Adaptation(heard, cues, s) for v, s in seconds.items()})


def stored(name):
    return {voice: each.seconds for voice, each in load_profile(name).adaptations.items()}


def save(name, level):
    profile = replace(having(cedar=level), speaker={"level": np.array(level)})
    store.ProfileFile(store.profile_path(name), Profile()).save(profile)


def test_a_damaged_profile_is_kept_and_the_save_before_takes_its_place():
    for level in (1.0, 2.0, 3.0):
        save("Ana", level)
    path = store.profile_path("Ana")
    half = path.read_bytes()[:-3]
    path.write_bytes(half)
    profile, problem = store.open_profile("Ana")
    assert profile.speaker["level"] == load_profile("Ana").speaker["level"] == 2.0
    assert "save before" in problem
    assert path.with_name("Ana.profile.damaged-1").read_bytes() == half


def test_a_profile_from_a_newer_release_is_left_where_it_is():
    path = store.profile_path("Ana")
    write_container(path, "profile", 99, {}, {})
    with pytest.raises(LivevcError, match="newer"):
        store.open_profile("Ana")
    assert list(path.parent.iterdir()) == [path]


def test_the_save_before_follows_a_rename_and_goes_with_a_deletion():
    for name, level in (("Ana", 1.0), ("Ana", 2.0), ("bo", 3.0)):
        save(name, level)
    with pytest.raises(LivevcError, match="already"):
        store.rename_profile("Ana", "BO")
    store.rename_profile("Ana", "Cy")
    assert store.profile_names() == ["bo", "Cy"]
    store.profile_path("Cy").write_text("")
    assert store.open_profile("Cy")[0].speaker["level"] == 1.0
    store.delete_profile("Cy")
    assert store.open_profile("Cy") == (Profile(), None)


def test_two_copies_keep_what_the_other_learned():
    path = store.profile_path("Ana")
    opened = having(cedar=10.0)
    opened.save(path)
    first, second = (store.ProfileFile(path, opened) for _ in range(2))
    first.save(having(cedar=90.0, oak=5.0))
    second.save(opened)
    assert stored("Ana") == {"cedar": 90, "oak": 5}
    for seconds in (12.0, 14.0):
        second.save(having(cedar=seconds, willow=seconds))
        assert stored("Ana") == {"cedar": 90, "oak": 5, "willow": seconds}


def test_a_reset_is_saved():
    path = store.profile_path("Ana")
    opened = having(cedar=10.0)
    opened.save(path)
    store.ProfileFile(path, opened).save(Profile())
    assert stored("Ana") == {}


HALF_A_SAVE = """
import os, pathlib, resource, signal, sys
import livevc
from livevc.voice import profile_store as store
from tests.voice.test_profile_store import having
file = store.ProfileFile(store.profile_path("Ana"), livevc.load_profile("Ana"))
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[1]))
resource.setrlimit(resource.RLIMIT_FSIZE, (file.path.stat().st_size + 100,) * 2)
file.save(having(cedar=20.0, oak=1.0))
"""


@pytest.mark.skipif(os.name == "nt", reason="needs file size limits")
@pytest.mark.parametrize("at_the_limit", ["SIG_DFL", "SIG_IGN"], ids=["killed", "disk full"])
def test_a_save_that_ends_midway_leaves_the_old_profile_whole(at_the_limit, request):
    save("Ana", 10.0)
    command = [sys.executable, "-B", "-c", HALF_A_SAVE, at_the_limit]
    result = subprocess.run(command, capture_output=True, cwd=request.config.rootpath)
    assert result.returncode < 0 if at_the_limit == "SIG_DFL" else b"Cannot write" in result.stderr
    assert stored("Ana") == {"cedar": 10} and store.profile_names() == ["Ana"]
    save("Ana", 30.0)
    assert stored("Ana") == {"cedar": 30}


def test_a_reset_also_forgets_what_the_speaker_model_knew():
    heard = Statistics(np.ones((SPEAKER_MIXTURES, 1 + SPEAKER_CEPSTRA, 1)))
    known = replace(having(cedar=9.0), likenesses={"model": Likeness(heard, np.ones(2))})
    file = store.ProfileFile(store.profile_path("Ana"), Profile())
    file.save(known)
    assert list(load_profile("Ana").likenesses) == ["model"]
    file.save(Profile())
    assert not load_profile("Ana").likenesses
