"""PyInstaller's recipe for Linux, Windows and macOS. `build.py` runs it."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.building.osx import BUNDLE
from PyInstaller.config import CONF

import livevc

HERE = Path(CONF["specpath"])
WORK = Path(CONF["workpath"])
PACKAGE = Path(livevc.__file__).parent
sys.path.insert(0, str(HERE))

from icon import draw_icon  # noqa: E402
from licences import gather_licences  # noqa: E402

# livevc uses no network, no terminal editing and no other toolkit.
UNUSED_MODULES = ["_hashlib", "_ssl", "curses", "readline", "setuptools", "sqlite3", "tkinter"]
# sounddevice loads its ASIO builds of PortAudio only when asked, and they have their own licence.
UNUSED_FILES = re.compile(r"Qt6?Pdf|qpdf|Qt6.translations|opengl32sw|qgtk3|eglfs|EglFS|-asio\.dll")
# Of the build machine's own libraries, only those that a Linux desktop may lack are taken. An old
# copy of any other (ALSA, GLib, D-Bus, libstdc++) would break the system's plugins that use it.
NOT_ON_EVERY_DESKTOP = re.compile(
    r"lib(python|portaudio|jack|db-|ffi|bz2|mpdec|xcb-(cursor|icccm|image|keysyms|render-util|util))"
)


def own_modules() -> list[str]:
    """All of them, since many are imported by name."""
    paths = (path.relative_to(PACKAGE.parent).with_suffix("") for path in PACKAGE.rglob("*.py"))
    return [".".join(path.parts).removesuffix(".__init__") for path in paths]


def wanted(name: str, source: str, kind: str) -> bool:
    if UNUSED_FILES.search(name):
        return False
    if sys.platform == "linux" and kind == "BINARY" and not source.startswith(sys.prefix):
        return bool(NOT_ON_EVERY_DESKTOP.match(name))
    return True


def compiled_kernels() -> Path:
    folder = WORK / "kernels"
    shutil.rmtree(folder, ignore_errors=True)
    variables = os.environ | {"NUMBA_CACHE_DIR": str(folder)}
    subprocess.run([sys.executable, HERE / "bundled_kernels.py"], env=variables, check=True)
    return folder


data = PACKAGE / "assets", PACKAGE / "models", compiled_kernels()
analysis = Analysis(
    [str(HERE / "entry.py")],
    datas=[(str(folder), f"livevc/{folder.name}") for folder in data],
    hiddenimports=[*own_modules(), "pyworld.pyworld"],
    excludes=UNUSED_MODULES,
    hooksconfig={"matplotlib": {"backends": ["Agg"]}},
    # The kernels' folder is named after their source files.
    module_collection_mode={"livevc": "py"},
)
files = [
    (f"spare/{name}" if name == "libjack.so.0" else name, source, kind)
    for name, source, kind in analysis.binaries + analysis.datas
    if wanted(name, source, kind)
]
if sys.platform == "linux" and "libportaudio.so.2" not in (name for name, _, _ in files):
    raise SystemExit("The bundle needs PortAudio; install libportaudio2.")
licences = gather_licences(
    [source for _, source, kind in files + analysis.pure if kind != "SYMLINK"], WORK / "licences"
)
icon = str(draw_icon(PACKAGE / "assets" / "icon.svg", WORK / "livevc.png"))
archive = PYZ(analysis.pure)


def program(name: str, console: bool) -> EXE:
    return EXE(
        archive,
        analysis.scripts,
        exclude_binaries=True,
        name=name,
        console=console,
        icon=None if sys.platform == "linux" else icon,
        upx=False,
        codesign_identity=os.environ.get("CODESIGN_IDENTITY"),
        entitlements_file=str(HERE / "entitlements.plist"),
    )


if sys.platform == "darwin":
    # An app has nothing beside it, so the licences go inside.
    files += [
        (str(path.relative_to(WORK)), str(path), "DATA")
        for path in licences.rglob("*")
        if path.is_file()
    ]
    BUNDLE(
        COLLECT(program("livevc", console=False), files, name="livevc"),
        name="livevc.app",
        icon=icon,
        bundle_identifier="org.livevc.livevc",
        version=livevc.__version__,
        info_plist={
            "NSMicrophoneUsageDescription": "livevc converts your voice as you speak. "
            "The sound stays on this computer.",
            "LSApplicationCategoryType": "public.app-category.music",
        },
    )
else:
    # Windows decides by the executable whether to open a console, so there it takes two.
    windowed = [program("livevc-window", console=False)] if sys.platform == "win32" else []
    COLLECT(program("livevc", console=True), *windowed, files, name="livevc")
