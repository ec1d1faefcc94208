import os
import stat
import sys
from contextlib import nullcontext
from itertools import count

import pytest

from livevc import LivevcError
from livevc.storage import atomic_write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs links and permissions")


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_a_replaced_file_keeps_its_permissions_and_its_link(tmp_path, mode):
    real, link = tmp_path / "elsewhere" / "real", tmp_path / "link.wav"
    real.parent.mkdir()
    real.write_text("old")
    real.chmod(mode)
    link.symlink_to("elsewhere/real")
    with atomic_write(link) as draft:
        draft.write_text("new")
        assert draft.suffix == ".wav"
        assert not draft.stat().st_mode & 0o077 & ~mode
    assert link.is_symlink()
    assert real.read_text() == "new"
    assert stat.S_IMODE(real.stat().st_mode) == mode


def test_a_link_to_a_pipe_does_not_get_the_pipe_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "link").symlink_to("pipe")
    with pytest.raises(LivevcError, match="pipe"), atomic_write(tmp_path / "link") as draft:
        draft.write_text("new")
    assert (tmp_path / "pipe").is_fifo()


@pytest.mark.parametrize("refusals", [3, 1000])
def test_a_file_that_another_program_holds_costs_no_work(tmp_path, monkeypatch, refusals):
    path, tries, replace = tmp_path / "talk.wav", count(1), os.replace

    def as_on_windows(draft, target):
        if target == path and next(tries) <= refusals:
            raise PermissionError(13, "Access is denied")
        replace(draft, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    monkeypatch.setattr("livevc.storage.BUSY_SECONDS", 0)
    path.write_text("old")
    (tmp_path / "talk (2).wav").write_text("the user's")
    expected = {"talk.wav": "newer", "talk (2).wav": "the user's"}
    is_held = refusals > 100
    for text in ("new", "newer"):
        refusal = pytest.raises(LivevcError, match=r"kept as talk \(3\).wav")
        with refusal if is_held else nullcontext(), atomic_write(path) as draft:
            draft.write_text(text)
    if is_held:
        expected |= {"talk.wav": "old", "talk (3).wav": "newer"}
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == expected
