"""The wheel, away from the checkout that every other test runs from."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
from hatchling.builders.wheel import WheelBuilder

from livevc.audio.files import read_audio
from livevc.cli.main import main

ROOT = Path(__file__).parents[2]
RUN = "import sys, livevc.cli.main as cli; print(cli.__file__); sys.exit(cli.main())"


def test_the_wheel_is_whole_and_converts_as_the_checkout_does(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    site = tmp_path / "site"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    for path in [
        *ROOT.glob("models/*.voice"),
        *ROOT.glob("models/*.network"),
        *ROOT.glob("assets/*.*"),
    ]:
        assert (site / "livevc" / path.relative_to(ROOT)).exists() == (path.suffix != ".py")

    assert (site / "livevc" / "py.typed").exists() and Path(wheel).stat().st_size < 40e6

    clip = str(site / "livevc" / "assets" / "demo.ogg")
    env = os.environ | {"PYTHONPATH": str(site), "NUMBA_CACHE_DIR": str(tmp_path / "kernels")}
    command = [sys.executable, "-c", RUN, "convert", clip, "wheel.wav"]
    printed = subprocess.check_output(command, cwd=tmp_path, env=env, text=True)
    assert Path(printed.splitlines()[0]).is_relative_to(site)

    assert main(["convert", clip, str(tmp_path / "checkout.wav")]) == 0
    ours, wheels = (read_audio(tmp_path / name)[0] for name in ("checkout.wav", "wheel.wav"))
    assert wheels.std() > 0.01
    np.testing.assert_array_equal(wheels, ours)
