"""A simulated corpus for inversion: VocalTractLab speaks nonsense, and we track seven points.

The points are where MOCHA-TIMIT has its coils, in the plane between left and right.
"""

import importlib.metadata
import tempfile
from pathlib import Path
from types import ModuleType

import numpy as np

from livevc.audio.writing import write_audio
from livevc.constants import ANALYSIS_RATE
from livevc.dsp.resample import resample
from livevc.errors import missing_extra
from livevc.progress import Progress, in_parallel
from livevc.storage import atomic_write, cache_folder
from livevc.training.phones import PAUSE

SENTENCES, SYLLABLES = 150, 10
RECIPE = 1  # raise it whenever a change here would give other files
VOWELS = ("a", "e", "i", "o", "u", "E", "I", "O", "U", "y", "2", "@")  # SAMPA
ONSETS = ("p", "b", "t", "d", "k", "g", "f", "v", "s", "z", "S", "j", "R", "h", "m", "n", "l")
CODAS = ("t", "k", "f", "s", "C", "x", "m", "n", "N", "l")
# Each point is a vertex of one of VocalTractLab's outlines.
POINTS = {
    "tongue tip": ("tongue", 31),
    "tongue body": ("tongue", 25),
    "tongue dorsum": ("tongue", 19),
    "lower lip": ("lower", 25),
    "upper lip": ("upper", 31),
    "lower incisor": ("lower", 23),
    "velum": ("upper", 10),
}
CHANNELS = tuple(f"{point} {axis}" for point in POINTS for axis in "xy")
STRIDE = 4  # of VocalTractLab's 400 states a second; the shape of each takes milliseconds
GAIN, MICROPHONE_NOISE = 3.0, 2e-4


def _vocal_tract_lab() -> ModuleType:
    try:
        import vocaltractlab_cython
    except ImportError as error:
        raise missing_extra(
            "VocalTractLab to simulate a corpus, or --corpus", "simulation"
        ) from error
    return vocaltractlab_cython


def _nonsense(random: np.random.Generator, syllables: int) -> list[tuple[str, float]]:
    """Phones and their seconds. A pause has no name."""
    phones = [("", 0.12)]
    for _ in range(syllables):
        phones.append((random.choice(ONSETS), random.uniform(0.06, 0.11)))
        phones.append((random.choice(VOWELS), random.uniform(0.07, 0.17)))
        if random.random() < 0.3:
            phones.append((random.choice(CODAS), random.uniform(0.05, 0.1)))
    return [*phones, ("", 0.12)]


def _states(phones: list[tuple[str, float]]) -> tuple[np.ndarray, np.ndarray]:
    """The parameters of the vocal tract and of the glottis, each (states, parameters)."""
    lab = _vocal_tract_lab()
    with tempfile.TemporaryDirectory() as folder:
        segments, gestures, motor = (Path(folder, name) for name in ("a.seg", "a.ges", "a.txt"))
        segments.write_text(
            "".join(f"name = {name}; duration_s = {seconds};\n" for name, seconds in phones)
        )
        lab.phoneme_file_to_gesture_file(str(segments), str(gestures))
        lab.gesture_file_to_motor_file(str(gestures), str(motor))
        lines = [line for line in motor.read_text().splitlines() if not line.startswith("#")]
    return np.loadtxt(lines[3 :: 2 * STRIDE]), np.loadtxt(lines[2 :: 2 * STRIDE])


def _speak(job: tuple[Path, int, int]) -> None:
    recording, seed, syllables = job
    lab = _vocal_tract_lab()
    constants = lab.get_constants()
    random = np.random.default_rng(seed)
    phones = _nonsense(random, syllables)
    tract, glottis = _states(phones)
    samples = lab.synth_block(tract, glottis, STRIDE * constants["n_samples_per_state"])
    samples = GAIN * resample(samples, constants["sr_audio"], ANALYSIS_RATE)
    samples += MICROPHONE_NOISE * random.standard_normal(len(samples))
    centimetres = [
        np.concatenate([outlines[outline][vertex] for outline, vertex in POINTS.values()])
        for outlines in map(lab.get_outlines, tract)
    ]
    with atomic_write(recording.with_suffix(".npy")) as partial:
        np.save(partial, 10 * np.array(centimetres))
    ends = np.cumsum([seconds for _, seconds in phones])
    lines = [f"{end:.4f} 125 {name or PAUSE}" for end, (name, _) in zip(ends, phones, strict=True)]
    with atomic_write(recording.with_suffix(".lab")) as partial:
        partial.write_text("\n".join(["#", *lines, ""]))
    write_audio(recording, [samples], ANALYSIS_RATE)  # last, so it marks the sentence as whole


def simulate(jobs: int, progress: Progress) -> list[Path]:
    """The recordings, each with its .npy and .lab. They are kept in the cache for the next run."""
    _vocal_tract_lab()
    version = importlib.metadata.version("vocaltractlab-cython")
    folder = cache_folder() / f"vocal-tract-{version}-{RECIPE}-{SYLLABLES}"
    work = [(folder / f"{seed:03}.wav", seed, SYLLABLES) for seed in range(SENTENCES)]
    missing = [job for job in work if not job[0].exists()]
    in_parallel(_speak, missing, jobs, progress, "Simulating speech with VocalTractLab")
    return [recording for recording, _, _ in work]
