"""The papers' experiments, by their names on the command line."""

from importlib import import_module
from types import ModuleType

_MODULES = {
    "many-to-one": "many_to_one.experiment",
    "speaker": "trajectory.speaker_conversion",
    "inversion": "trajectory.inversion",
    "noise": "trajectory.noise_compensation",
}


def load_experiment(name: str) -> ModuleType:
    """The module with its `run`. Each needs extras of its own, so only this one is imported."""
    return import_module(f"livevc.evaluation.{_MODULES[name]}")
