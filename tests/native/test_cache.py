import os
import shutil
import subprocess
import sys

import pytest

from livevc.native.cache import PACKAGE, source_digest


@pytest.mark.parametrize(
    ("module", "is_compiled_in"),
    [
        ("voice/controls.py", True),
        ("constants.py", True),
        ("dsp/cepstrum.py", True),
        ("stream/layout.py", True),
        ("native/structures.py", True),
        ("vocoders/plain.py", True),
        ("cli/arguments.py", False),
    ],
)
def test_the_cache_is_named_after_all_that_kernels_are_made_from(tmp_path, module, is_compiled_in):
    package = shutil.copytree(PACKAGE, tmp_path / "livevc", ignore=shutil.ignore_patterns("*.pyc"))
    with (package / module).open("a") as source:
        source.write("CHANGED = 1\n")
    assert (source_digest(package) != source_digest(PACKAGE)) == is_compiled_in


PROGRAM = """
import numpy as np
from livevc.native import on_compile
from livevc.native.vectors import dot

with on_compile(lambda: print("compiled")):
    print(dot(np.ones(20, np.float32), np.full(20, 2, np.float32)))
"""


def printed_by(installation, cache):
    env = os.environ | {"NUMBA_CACHE_DIR": str(cache), "PYTHONPATH": str(installation)}
    command = [sys.executable, "-P", "-c", PROGRAM]
    return subprocess.check_output(command, env=env, text=True).split()


def test_kernels_serve_a_moved_installation_that_can_keep_none_of_its_own(tmp_path):
    assert printed_by(PACKAGE.parent, tmp_path / "kernels") == ["compiled", "40.0"]
    moved, unwritable = tmp_path / "moved", tmp_path / "a file"
    shutil.copytree(PACKAGE, moved / "livevc", copy_function=shutil.copyfile)
    unwritable.touch()
    assert printed_by(moved, unwritable) == ["compiled", "40.0"]
    (tmp_path / "kernels").rename(moved / "livevc" / "kernels")
    assert printed_by(moved, unwritable) == ["40.0"]
