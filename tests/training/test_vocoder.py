"""The vocoder's training, at a tiny size, and its twin in the kernel."""

import json

import numpy as np
import pytest

from livevc.audio.files import find_recordings
from livevc.constants import HOP
from livevc.progress import quiet
from livevc.stream.converter import BaseConverter
from livevc.training.corpus import Speaker, read_corpus
from livevc.training.revoicing import trusted_pitch
from livevc.training.scenes import Sources, Speech
from livevc.training.speech import frame_power
from livevc.training.vocoder.examples import examples_of, make_piece
from livevc.training.vocoder.speakers import VocoderSpeaker
from livevc.training.world import pitch_floor, track_pitch
from tests.signals import loudness_delay
from tests.synthesis import synthesise

torch = pytest.importorskip("torch")

from livevc.training.listener import Listener  # noqa: E402
from livevc.training.vocoder.fitting import Schedule  # noqa: E402
from livevc.training.vocoder.generator import Generator  # noqa: E402
from livevc.training.vocoder.train import VocoderRecipe, VocoderTraining  # noqa: E402

RATE = 16_000


@pytest.mark.parametrize(("units", "delay"), [(192, "default"), (20, "best"), (40, "lowest")])
def test_the_kernel_matches_its_twin(cedar, demo, units, delay):
    torch.manual_seed(0)
    hidden_units = cedar.encoder.hidden_units
    generator = Generator(hidden_units, units, 2).requires_grad_(False)
    generator.codes.weight[1:].normal_(0, 2)
    generator.twin.layers[-1].weight *= 30
    frames = BaseConverter(cedar, RATE, delay=delay).analyse(demo[: 2 * RATE])[1:-1]
    frames["whisper"] = 0
    # The lead with no lag is added outside the network, and is not trained.
    frames["relative_energy"] = -1 if delay == "lowest" else frames["relative_energy"]
    found = synthesise(generator.export(2, cedar.vocoder.high_band), frames, RATE)
    examples = examples_of(frames, hidden_units)[None]
    fields = {
        name: torch.tensor(examples[name].astype(np.float32)) for name in examples.dtype.names
    }
    expected, other = (
        generator(fields, torch.tensor([code]), delay == "lowest")[0, -len(found) :].numpy()
        for code in (2, 1)
    )
    assert np.std(found - expected) < 0.04 * expected.std() < np.std(other - expected) / 2


@pytest.mark.parametrize(("seed", "delay"), [(0, "lowest"), (1, "default"), (2, "best")])
def test_an_examples_speech_lines_up_with_its_frames(cedar, demo, seed, delay):
    pitch = trusted_pitch(track_pitch(demo, pitch_floor(demo))[:-1])
    speech = Speech(demo[: len(pitch) * HOP], np.arange(len(pitch)), pitch)
    random = np.random.default_rng(seed)
    examples = make_piece(
        random, cedar, speech, random.normal(size=len(speech.samples)), True, delay
    )
    samples = examples["samples"].ravel().astype(np.float32)
    loudness = np.repeat(np.exp(examples["energy"].astype(float) / 2), HOP)
    # The vocoder's filter is what brings a frame this much later.
    assert loudness_delay(loudness, samples, RATE) == pytest.approx(0.0025, abs=0.004)
    assert frame_power(samples).mean() == pytest.approx(np.mean(loudness**2), rel=0.2)


def test_a_tiny_training_learns_and_resumes_to_the_same_vocoder(cedar, parallel, tmp_path):
    own, unheard = (
        Speaker(name, tuple(find_recordings(parallel / name))[:3]) for name in ("target", "new")
    )
    strangers = Sources.of(read_corpus([unheard], tmp_path, 1, quiet), [unheard], range(1), [])
    listener = Listener(8).requires_grad_(False)
    first = Schedule(3, 0.002, 2, spectral_steps=3, steps_between_checkpoints=1)
    recipe = VocoderRecipe(8, 4, (first, Schedule(1, 1e-3, 1, 1)), Schedule(1, 1e-3, 1), 2, 1, 1)

    def tuned(progress=quiet):
        speakers, set_aside = (
            [VocoderSpeaker(own, voice=cedar)],
            [VocoderSpeaker(unheard, speed=1.1)],
        )
        training = VocoderTraining(
            speakers, set_aside, strangers, listener, tmp_path, recipe, jobs=1, progress=progress
        )
        return training.vocoders(["target"], cedar.vocoder.high_band)[1].tensors()

    def interrupt(stage, done):
        if stage == "Training the vocoder 1" and done > 0.5:
            raise KeyboardInterrupt

    whole = tuned()
    logs = sorted(tmp_path.rglob("vocoder ?.jsonl"))
    start, *_, end = map(json.loads, "".join(each.read_text() for each in logs).splitlines())
    assert end["training"].keys() == {"spectral", "adversarial", "features", "listener", "critics"}
    assert end["validation"]["spectral"] < start["validation"]["spectral"]
    for checkpoint in tmp_path.rglob("*.pt"):
        checkpoint.unlink()
    with pytest.raises(KeyboardInterrupt):
        tuned(interrupt)
    for name, tensor in tuned().items():
        np.testing.assert_array_equal(tensor, whole[name])
