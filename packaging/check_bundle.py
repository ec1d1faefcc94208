# /// script
# requires-python = ">=3.11"
# dependencies = ["numpy>=2"]
# ///
"""Run the main jobs from the desktop bundle, read-only and with nothing on the PATH.

    uv run packaging/check_bundle.py [BUNDLE]

On Linux it needs PulseAudio, and a screen such as `xvfb-run` gives. Elsewhere, TRIAL_INPUT and
TRIAL_OUTPUT name the sound devices.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from trial import ROOT, Trial, read_only

BUNDLE, PROGRAM, SCREEN = {
    "linux": ("livevc", "livevc", "xcb"),
    "win32": ("livevc", "livevc.exe", "windows"),
    "darwin": ("livevc.app", "Contents/MacOS/livevc", "cocoa"),
}[sys.platform]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("bundle", nargs="?", type=Path, default=ROOT / "dist" / BUNDLE)
    bundle = parser.parse_args().bundle.resolve()
    with tempfile.TemporaryDirectory() as folder, read_only(bundle):
        variables = {"PATH": folder, "QT_QPA_PLATFORM": SCREEN}
        trial = Trial([bundle / PROGRAM], Path(folder), **variables)
        trial.do("first_start", "convert", "workers", "train", "live", "doctor", "window")
        if sys.platform == "win32":
            Trial([bundle / "livevc-window.exe"], Path(folder), **variables).do("window")


if __name__ == "__main__":
    main()
