"""Build the desktop bundle for this system, and an archive of it, in `dist/`.

    python3 packaging/bundle/build.py

It works in an environment of its own, so that nothing else that is installed gets in.
"""

import os
import platform
import shutil
import subprocess
import sys
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = ROOT / "build"
DIST = ROOT / "dist"
PYTHON = BUILD / "environment" / ("Scripts" if os.name == "nt" else "bin") / "python"


def python(*arguments: str | Path) -> None:
    # Not in the checkout, where `import livevc` would find the source instead of the wheel.
    subprocess.run([PYTHON, *arguments], cwd=BUILD, check=True)


def pack(name: Path) -> str:
    """Add what lies beside the program, and return the archive's path."""
    if sys.platform == "darwin":
        # Only ditto keeps an app's links and signatures in a zip file.
        archive = f"{name}.zip"
        subprocess.run(["ditto", "-ck", "--keepParent", DIST / "livevc.app", archive], check=True)
        return archive
    bundle = DIST / "livevc"
    shutil.copytree(BUILD / "livevc" / "licences", bundle / "licences")
    if sys.platform == "linux":
        shutil.copy(HERE / "livevc.desktop", bundle)
        shutil.copy(HERE / "add-to-menu", bundle)
        shutil.copy(ROOT / "assets" / "icon.svg", bundle / "livevc.svg")
        # tar's gzip takes a third of the time of Python's, for nearly the same size.
        archive = f"{name}.tar.gz"
        subprocess.run(["tar", "-czf", archive, "-C", DIST, "livevc"], check=True)
        return archive
    return shutil.make_archive(str(name), "zip", DIST, "livevc")


def main() -> None:
    venv.create(BUILD / "environment", clear=True, with_pip=True, symlinks=os.name != "nt")
    python("-m", "pip", "install", "--quiet", "--no-compile", f"{ROOT}[bundle]")
    places = ["--workpath", BUILD, "--distpath", DIST]
    python("-m", "PyInstaller", "--noconfirm", "--log-level=WARN", *places, HERE / "livevc.spec")
    print(pack(DIST / f"livevc-{platform.system()}-{platform.machine()}".lower()))


if __name__ == "__main__":
    main()
