"""The settings of the encoder's training."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """A batch is `lanes` stretches of 1.6 s, and a run is eight batches that follow on."""

    seed: int = 0
    entry_units: int = 384
    units: int = 256
    excitation_units: int = 128
    teacher: str = "openai/whisper-small"
    teacher_layer: int = 7
    speaker_scenes: int = 1200  # that the speaker model is fitted to
    mixtures: int = 32
    lanes: int = 60  # a multiple of the number of voices
    shards: int = 2  # of the encoder's batches, which share the voices evenly
    # The pool of augmented speech: a chunk is ten minutes, and takes 62 MB.
    chunk_frames: int = 120_000
    slots: int = 100
    first_chunks: int = 20
    chunks_for_each_run: float = 0.4
    listener_units: int = 320
    listener_runs: int = 400
    excitation_runs: int = 700
    runs: int = 1800
    runs_between_checkpoints: int = 50
    rate: float = 0.003
    encoder_rate: float = 0.002  # in so long a run, more makes units die
    weight_decay: float = 0.05
    content_weight: float = 1.0
    listener_joins: float = 0.2  # of the way through; it makes a run a third longer
    listener_weight: float = 2.0
    covariance_weight: float = 0.2

    @property
    def descent(self) -> tuple[float, ...]:
        """The settings that every network's training depends on."""
        return self.seed, self.lanes, self.rate, self.weight_decay

    def chunks_by(self, run: int) -> int:
        """How many the pool has taken in by then."""
        return self.first_chunks + int(run * self.chunks_for_each_run)
