"""The main jobs, run as a user runs them, on any installed `livevc` program.

Each job starts in a folder and a home of its own, and is judged by what it puts out.
"""

import json
import os
import shutil
import stat
import subprocess
import sys
import tempfile
import time
import wave
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from tests.sound_servers import RATE, pulseaudio, running, speak_and_record  # noqa: E402

CLIP = ROOT / "assets" / "demo.ogg"  # a woman's voice
LOW, HIGH = (80, 150), (165, 300)  # the median pitch of a man and of a woman, in Hz
PATIENCE = 900  # seconds for one command; it only ends a hang
PIPES = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def expect(condition: object, complaint: str) -> None:
    if not condition:
        raise SystemExit(f"FAILED: {complaint}")


def read_wav(path: Path) -> np.ndarray:
    with wave.open(str(path)) as file:
        expect(file.getframerate() == RATE, f"{path.name} has lost the input's rate")
        return np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768


def expect_pitch(samples: np.ndarray, limits: tuple[int, int], what: str) -> None:
    """Judge by the autocorrelation of the loud 40 ms frames, which owes nothing to livevc."""
    size = RATE // 25
    shortest = RATE // 400
    longest = RATE // 60
    frames = samples[: len(samples) // size * size].reshape(-1, size)
    loud = frames[frames.std(axis=1) > 0.01]
    expect(len(loud) >= 25, f"{what} has under a second of sound")
    correlation = np.fft.irfft(abs(np.fft.rfft(loud, 2 * size)) ** 2)
    pitch = RATE / np.median(shortest + correlation[:, shortest:longest].argmax(axis=1))
    expect(limits[0] < pitch < limits[1], f"{what} is at {pitch:.0f} Hz, outside {limits}")


def _as_ordinary_user() -> list[str]:
    """What to put before a command so that it obeys permissions, as root does not."""
    if sys.platform == "linux" and os.geteuid() == 0:
        return ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    return []


@contextmanager
def read_only(installation: Path) -> Iterator[None]:
    """Take away the right to write. Windows ignores that on folders, so changes are sought too."""

    def contents() -> dict[Path, os.stat_result]:
        paths = [installation, *installation.rglob("*")]
        return {path: path.stat() for path in paths if not path.is_symlink()}

    before = contents()
    for path, status in before.items():
        path.chmod(stat.S_IMODE(status.st_mode) & ~0o222)
    try:
        if os.name == "posix":
            probe = [*_as_ordinary_user(), "touch", str(installation / "probe")]
            expect(subprocess.run(probe, capture_output=True).returncode, "it is not read-only")
        yield
        changed = [
            path
            for path, status in contents().items()
            if path not in before or status.st_mtime_ns != before[path].st_mtime_ns
        ]
        expect(not changed, f"livevc wrote in its installation: {changed[:3]}")
    finally:
        for path, status in before.items():
            path.chmod(stat.S_IMODE(status.st_mode))


class Trial:
    """`convert` comes first: the other jobs use the speech that it makes."""

    def __init__(
        self,
        command: Sequence[str | Path],
        workspace: Path,
        is_windows: bool = os.name == "nt",
        **variables: str,
    ) -> None:
        self.command = [*_as_ordinary_user(), *map(str, command)]
        self.is_windows = is_windows
        self.workspace = workspace
        (workspace / "home").mkdir(parents=True, exist_ok=True)
        self.variables = {
            "HOME": str(workspace / "home"),
            "XDG_CACHE_HOME": str(workspace / "home" / "cache"),
            "LIVEVC_HOME": tempfile.mkdtemp(dir=workspace),
            "NUMBA_CACHE_DIR": os.environ.get("NUMBA_CACHE_DIR", str(workspace / "kernels")),
            "PYTHONPATH": "",
            **variables,
        }
        if self.command[0] == "setpriv":
            self.command[0] = shutil.which("setpriv") or "setpriv"  # the job may have no PATH

    def run(self, *arguments: str | Path) -> str:
        """Run a command to its end, and return all that it printed."""
        result = subprocess.run(
            [*self.command, *map(str, arguments)],
            cwd=self.workspace,
            env=os.environ | self.variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=PATIENCE,
        )
        clean = result.returncode == 0 and "Traceback" not in result.stdout
        expect(clean, f"`livevc {arguments[0]}` exited {result.returncode}:\n{result.stdout}")
        return result.stdout

    def first_start(self) -> None:
        """Of a bundle, which carries its kernels."""
        started = time.monotonic()
        printed = self.run("convert", CLIP, "first.wav", "--overwrite")
        expect("Compiling" not in printed, "the bundle compiled its kernels")
        print(f"  first start: {time.monotonic() - started:.1f} s", flush=True)

    def convert(self) -> None:
        self.run("convert", CLIP, "woman.wav", "--voice", "willow", "--overwrite")
        printed = self.run("convert", "woman.wav", "man.wav", "--voice", "cedar", "--overwrite")
        expect("Compiling" not in printed, "the second start compiled the kernels again")
        woman = read_wav(self.workspace / "woman.wav")
        man = read_wav(self.workspace / "man.wav")
        expect(len(man) == len(woman), "the output is not as long as the input")
        expect_pitch(woman, HIGH, "willow")
        expect_pitch(man, LOW, "cedar")

    def workers(self) -> None:
        source = Path(tempfile.mkdtemp(dir=self.workspace))
        result = self.workspace / "batch"
        for name in ("a.wav", "b.wav"):
            shutil.copy(self.workspace / "woman.wav", source / name)
        self.run("convert", source, result, "--voice", "cedar", "--jobs", "2", "--overwrite")
        for name in ("a.wav", "b.wav"):
            same = np.array_equal(read_wav(result / name), read_wav(self.workspace / "man.wav"))
            expect(same, "a worker process gave another result than the main one")

    def names(self) -> None:
        self.run("voices", "invent", "--seed", "1", "-o", "Łucja.voice", "--overwrite")
        expect("Łucja" in self.run("voices", "install", "Łucja.voice"), "a name was garbled")

    def train(self) -> None:
        target = Path(tempfile.mkdtemp(dir=self.workspace))
        shutil.copy(CLIP, target)
        self.run("train", "--target", target, "-o", "new.voice", "--overwrite")
        self.run("convert", "man.wav", "new.wav", "--voice", "new.voice", "--overwrite")
        expect_pitch(read_wav(self.workspace / "new.wav"), HIGH, "the new voice")

    def live(self) -> None:
        """Only on Linux does it make its own devices, and speak into them."""
        words = ["live", "--json", "--voice", "cedar", "--seconds", "12"]
        if sys.platform != "linux":
            words += ["--input", os.environ["TRIAL_INPUT"], "--output", os.environ["TRIAL_OUTPUT"]]
            reports = [each for each in self.run(*words).splitlines() if each.startswith("{")]
            expect(json.loads(reports[-1])["seconds"] > 10, "`livevc live` converted nothing")
            return
        with (
            pulseaudio() as env,
            running([*self.command, *words], env | self.variables, **PIPES) as live,
        ):
            first = live.stdout.readline()
            expect(first, f"`livevc live` ended before it began: {first or live.stderr.read()}")
            _, output = speak_and_record(env, read_wav(self.workspace / "woman.wav")[: 8 * RATE])
            reports = [first, *live.communicate(timeout=PATIENCE)[0].splitlines()]
        expect(live.returncode == 0, f"`livevc live` exited {live.returncode}")
        last = json.loads(reports[-1])
        expect(last["updates"], "`livevc live` never adapted")
        print(f"  live: {last['dropouts']} dropouts, {last['delay_ms']:.0f} ms stated", flush=True)
        expect_pitch(output, LOW, "the live output")

    def doctor(self) -> None:
        """Its exit status is not judged, since there may be no microphone."""
        command = [*self.command, "doctor", "--json"]
        env = os.environ | self.variables
        printed = subprocess.run(command, env=env, stdout=subprocess.PIPE, timeout=PATIENCE).stdout
        found = {each["check"]: each for each in json.loads(printed)}
        for check in ("libraries", "voices", "window", "PortAudio"):
            expect(found[check]["status"] == "ok", f"the doctor says: {found[check]['message']}")

    def window(self) -> None:
        """The window makes the first profile once it is drawn and has loaded the engine."""
        profiles = Path(self.variables["LIVEVC_HOME"], "profiles")
        env = {"QT_QPA_PLATFORM": "offscreen"} | os.environ | self.variables
        deadline = time.monotonic() + PATIENCE
        with running(self.command, env, cwd=self.workspace, text=True, **PIPES) as window:
            while not any(profiles.glob("Me.*")) and window.poll() is None:
                expect(time.monotonic() < deadline, "the window never finished loading")
                time.sleep(0.05)
            opened = window.poll() is None
            window.terminate()
            errors = window.communicate(timeout=PATIENCE)[1]
        # On Windows, `terminate` kills.
        clean = opened and "Traceback" not in errors and (self.is_windows or not window.returncode)
        expect(clean, f"the window exited {window.returncode}:\n{errors}")

    def do(self, *jobs: str) -> None:
        for job in jobs:
            getattr(self, job)()
            print(f"  {job}: passed", flush=True)
