"""The launcher, when a Python that is too old starts it."""

import runpy
import sys
from pathlib import Path

import pytest

LAUNCHER = Path(__file__).parents[2] / "packaging" / "launch.py"
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it makes links, on a bare PATH")


@pytest.mark.parametrize("has_newer", [True, False])
def test_it_finds_a_newer_one_or_says_what_to_install(monkeypatch, tmp_path, capsys, has_newer):
    main, started = runpy.run_path(str(LAUNCHER))["main"], []
    monkeypatch.setitem(main.__globals__, "hand_over", started.append)
    monkeypatch.setitem(main.__globals__, "set_up", pytest.fail)
    (tmp_path / "python3.11").symlink_to("/bin/false")  # as pyenv's, for a version that is not on
    if has_newer:
        (tmp_path / "python3.12").symlink_to(sys.executable)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path))
        patch.setattr(sys, "version_info", (3, 9, 6))
        status = main(["voices"])
    if has_newer:
        assert started == [[str(tmp_path / "python3.12"), str(LAUNCHER), "voices"]]
    else:
        assert status == 2 and "3.11 or later" in capsys.readouterr().err
