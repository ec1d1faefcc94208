"""The settings of the encoder's training."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """A run is RUN batches, about six minutes of speech."""

    seed: int = 0
    units: int = 224
    lstms: int = 2
    dropout: float = 0.05
    passes: int = 16
    teacher: str = "openai/whisper-small"
    teacher_layer: int = 7
    mixtures: int = 128
    listener_units: int = 192
    listener_runs: int = 300
    runs: int = 1600
    runs_between_checkpoints: int = 50
    rate: float = 0.005
    weight_decay: float = 0.03
    content_weight: float = 1.0
    listener_weight: float = 1.5
    covariance_weight: float = 0.2
