"""The parts of the desktop bundle that can be tried without building it."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

BUNDLE = Path(__file__).parents[2] / "packaging" / "bundle"
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these parts are Linux's")


@pytest.mark.parametrize("users", [None, "/opt/mine"])
def test_child_programs_get_the_users_library_path(monkeypatch, users):
    frozen = {"LD_LIBRARY_PATH": "/bundle", "QT_PLUGIN_PATH": "/bundle/plugins"}
    monkeypatch.setattr(os, "environ", frozen | ({"LD_LIBRARY_PATH_ORIG": users} if users else {}))
    monkeypatch.syspath_prepend(BUNDLE)
    runpy.run_path(str(BUNDLE / "entry.py"))["restore_environment"]()
    assert os.environ.get("LD_LIBRARY_PATH") == users
    assert not any("/bundle" in value for value in os.environ.values())


@pytest.fixture
def add_to_menu(tmp_path):
    """Runs the script from a bundle in a folder with a space, for a user whose home is new."""
    bundle = shutil.copytree(BUNDLE, tmp_path / "My programs")
    (bundle / "livevc.svg").write_text("<svg/>")
    (bundle / "livevc").write_text("the program")
    env = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    return lambda *options: subprocess.call([bundle / "add-to-menu", *options], env=env)


def test_the_menu_entry_names_the_program_and_leaves_nothing_behind(add_to_menu, tmp_path):
    assert add_to_menu() == 0
    entry = (tmp_path / ".local/share/applications/livevc.desktop").read_text().splitlines()
    [command] = [line.removeprefix("Exec=") for line in entry if line.startswith("Exec=")]
    assert Path(command.strip('"')).read_text() == "the program"
    assert add_to_menu("--remove") == 0
    assert all(path.is_dir() for path in (tmp_path / ".local").rglob("*"))


def test_the_menu_entry_spares_a_livevc_that_pip_installed(add_to_menu, tmp_path):
    other = tmp_path / ".local/bin/livevc"
    other.parent.mkdir(parents=True)
    other.write_text("from pip")
    assert add_to_menu() == 2
    assert add_to_menu("--remove") == 0
    assert other.read_text() == "from pip"
