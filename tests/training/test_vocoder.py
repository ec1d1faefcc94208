"""The vocoder's training, at a tiny size, and its twin in the kernel."""

import json

import numpy as np
import pytest

from livevc.audio.files import find_recordings
from livevc.constants import HOP
from livevc.errors import LivevcError
from livevc.stream.converter import BaseConverter
from livevc.training.manifest import Source
from livevc.training.speech import frame_power
from livevc.training.vocoder.examples import examples_of, make_examples
from livevc.training.vocoder.speakers import VocoderSpeaker
from livevc.training.world import pitch_floor, track_pitch
from livevc.vocoders.learned import FRAME_OUTPUTS
from tests.signals import loudness_delay
from tests.synthesis import synthesise

torch = pytest.importorskip("torch")

from livevc.training.vocoder.fitting import Schedule  # noqa: E402
from livevc.training.vocoder.generator import Generator  # noqa: E402
from livevc.training.vocoder.train import VocoderRecipe, VocoderTraining  # noqa: E402

RATE = 16_000


@pytest.mark.parametrize(("units", "delay"), [(192, "default"), (20, "best")])
def test_the_kernel_matches_its_twin(cedar, demo, units, delay):
    torch.manual_seed(0)
    hidden_units = cedar.encoder.hidden_units
    generator = Generator(hidden_units, units, 2).requires_grad_(False)
    generator.codes.weight[1:].normal_(0, 2)
    generator.twin.layers[-1].weight *= 30
    frames = BaseConverter(cedar, RATE, delay=delay).analyse(demo[: 2 * RATE])[1:-1]
    examples = examples_of(frames, hidden_units)[None]
    found = synthesise(generator.export(2, cedar.vocoder.high_band), frames, RATE)
    expected, other = (
        generator(examples, torch.tensor([code]))[0, -len(found) :].numpy() for code in (2, 1)
    )
    assert np.std(found - expected) < 0.04 * expected.std() < np.std(other - expected) / 2


def test_with_no_lag_every_frame_takes_the_first_outputs_of_a_step(cedar, demo):
    generator = Generator(cedar.encoder.hidden_units, 8, 0)
    frames = BaseConverter(cedar, RATE, delay="lowest").analyse(demo[:RATE])

    def with_outputs_lowered(rows):
        with torch.no_grad():
            generator.twin.layers[-1].bias[rows] -= 0.1
        return synthesise(generator.export(0, cedar.vocoder.high_band), frames, RATE)

    before = with_outputs_lowered(slice(0))
    np.testing.assert_array_equal(with_outputs_lowered(slice(FRAME_OUTPUTS, None)), before)
    assert np.std(with_outputs_lowered(slice(FRAME_OUTPUTS)) - before) > before.std() / 10


@pytest.mark.parametrize("seed", range(3))
def test_an_examples_speech_lines_up_with_its_frames(cedar, demo, seed):
    examples = make_examples(cedar, demo, track_pitch(demo, pitch_floor(demo)), 1, [seed])
    samples = examples["samples"].ravel().astype(np.float32)
    loudness = np.repeat(np.exp(examples["energy"].ravel() / 2), HOP)
    # The vocoder's filter is what brings a frame this much later.
    assert loudness_delay(loudness, samples, RATE) == pytest.approx(0.0025, abs=0.004)
    assert frame_power(samples).mean() == pytest.approx(np.mean(loudness**2), rel=0.2)


def test_a_tiny_training_learns_and_resumes_to_the_same_vocoder(cedar, parallel, tmp_path):
    own, unheard = (
        VocoderSpeaker(name, tuple(find_recordings(parallel / name)), 8, voice=voice)
        for name, voice in (("target", cedar), ("new", None))
    )
    shared = Schedule(40, 0.01, spectral_steps=36, lanes=2, steps_between_checkpoints=10)
    recipe = VocoderRecipe(8, 4, shared, Schedule(2, 1e-3, lanes=2))

    def tuned(progress=lambda *_: None):
        training = VocoderTraining(
            [cedar], [own], [unheard], tmp_path, recipe, jobs=1, progress=progress
        )
        return training.tuned_for(own, cedar.vocoder.high_band).tensors()

    def interrupt(stage, done):
        if stage == "Training the vocoder" and done > 0.8:
            raise KeyboardInterrupt

    whole = tuned()
    first, *_, last = map(
        json.loads, next(tmp_path.rglob("vocoder.jsonl")).read_text().splitlines()
    )
    assert last["training"].keys() == {"spectral", "adversarial", "features", "critics"}
    assert last["validation"]["spectral"] < first["validation"]["spectral"]
    for checkpoint in tmp_path.rglob("*.pt"):
        checkpoint.unlink()
    with pytest.raises(KeyboardInterrupt):
        tuned(interrupt)
    for name, tensor in tuned().items():
        np.testing.assert_array_equal(tensor, whole[name])


def test_a_manifest_finds_speakers_and_leaves_out_what_is_kept_for_measuring(tmp_path):
    source = Source("owner/speech", "abc", "*/*.wav", r"speech/(\d+)/", "CC0", without="test")
    with pytest.raises(LivevcError, match="clone owner/speech"):
        source.speakers(tmp_path)
    for name in ("1/a.wav", "1/test.wav", "22/a.wav", "22/b.wav"):
        (tmp_path / "speech" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "speech" / name).touch()
    assert {name: len(files) for name, files in source.speakers(tmp_path).items()} == {
        "1": 1,
        "22": 2,
    }
