"""The learned encoder's training, at a tiny size, and its twin in the kernel."""

import json
from dataclasses import replace

import numpy as np
import pytest

import livevc
from livevc.audio.files import find_recordings
from livevc.constants import (
    FIRST_SPEAKER_CEPSTRUM,
    LOWEST_PITCH_BIN,
    MAPPED,
    OUTLINE,
    PITCH_BIN,
    PITCHES,
)
from livevc.dsp.analyser import new_analyser, observe_recording
from livevc.encoders.adaptive import AdaptiveEncoder
from livevc.encoders.encoder import ENCODER_PORTS, HISTORY
from livevc.encoders.excitation import SPEAKING, WHISPER
from livevc.native import address, allocate
from livevc.native.network import SETTINGS
from livevc.native.stage import STAGE, run_stage
from livevc.speaker.input_model import adapt_along, speaker_model_of
from livevc.training.corpus import Speaker
from livevc.training.world import analyse
from tests.signals import decibels

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from livevc.training.encoder import neighbours  # noqa: E402
from livevc.training.encoder import train as pipeline  # noqa: E402
from livevc.training.encoder.networks import ExcitationNetwork, SoundNetwork  # noqa: E402
from livevc.training.encoder.recipe import Recipe  # noqa: E402
from livevc.training.listener import Envelopes  # noqa: E402


def observed(voice, demo, setting):
    """Observations with the speaker model's cues, and the twins' inputs for them."""
    observations, is_speech = observe_recording(new_analyser(), demo[:48_000])
    adapt_along(speaker_model_of(voice).unadapted, observations, is_speech, 200)
    flags = np.tile(np.eye(len(SETTINGS))[setting], (300, 1))
    parts = flags, observations[0::2, :OUTLINE], observations[1::2, :FIRST_SPEAKER_CEPSTRUM]
    return observations, torch.tensor(np.hstack(parts)).float()[:, None]


@pytest.mark.parametrize("setting", [0, 1])
def test_the_excitation_kernel_matches_its_twin(cedar, demo, setting):
    torch.manual_seed(0)
    twin = ExcitationNetwork(40).requires_grad_(False)
    twin.layers[-1].weight *= 300
    observations, inputs = observed(cedar, demo, setting)
    expected = twin(inputs)[0][:, 0].numpy()
    network = twin.export()
    stage, state, ports = map(allocate, (STAGE, network.STATE, ENCODER_PORTS))
    network.link(stage, state)
    ports["lag"], heard = SETTINGS[setting], []
    for frame, observation in enumerate(observations):
        ports["observations"][frame % HISTORY], ports["frames"] = observation, frame + 1
        run_stage(stage, address(ports))
        heard.append(ports["excitation"].copy())
    # With a lag, a step reaches its goal in the frame after it.
    found = np.array(heard)[2::2] if setting else np.array(heard)[1:-1:2]
    for name, column in (("whisper", WHISPER), ("speech", SPEAKING)):
        assert np.std(found[name] - expected[:-1, column]) < 0.05 * expected[:, column].std()
    bins = (found["log_pitch"] - np.log(LOWEST_PITCH_BIN)) / PITCH_BIN
    assert np.mean(np.abs(bins - expected[:-1, :PITCHES].argmax(axis=1)) < 1) > 0.9


def test_the_quick_search_finds_the_nearest_frames(monkeypatch):
    for name, value in {"CLUSTER_FRAMES": 500, "VOTERS": 100, "CANDIDATES": 100}.items():
        monkeypatch.setattr(neighbours, name, value)
    torch.manual_seed(0)
    frames, target = torch.randn(8000, 4), torch.nn.functional.normalize(torch.randn(2000, 4))
    found = neighbours.nearest(frames, neighbours.clusters_of(frames), target)
    cosines = torch.nn.functional.normalize(frames) @ target.T
    best = cosines.reshape(8000, -1, neighbours.GROUP).amax(dim=2).topk(neighbours.NEIGHBOURS)
    assert (best.values - cosines.gather(1, torch.tensor(found).long())).mean() < 0.02


@pytest.mark.parametrize(("units", "setting"), [(256, 1), (20, 0), (50, 2)])
def test_the_kernel_matches_its_training_time_twin(cedar, demo, units, setting):
    torch.manual_seed(0)
    sound = SoundNetwork(2, units + 7, units).eval().requires_grad_(False)
    for values in (sound.heads.weight, sound.centres, sound.scales):
        values.normal_()
    observations, inputs = observed(cedar, demo, setting)
    expected = sound(inputs.expand(-1, 2, -1))[0][:, 1, 0].numpy()

    encoder = AdaptiveEncoder(sound.export(1), speaker_model_of(cedar))
    encoded = encoder.encode(observations, SETTINGS[setting])

    statics, deltas = np.hsplit(encoded["features"], 2)
    found = np.column_stack([statics, encoded["sound"][:, MAPPED:], encoded["predicted_error"]])
    assert np.std(found - expected) < 0.03 * np.std(expected - expected.mean(axis=0))
    if SETTINGS[setting]:
        np.testing.assert_allclose(deltas[1:], np.diff(statics, axis=0), atol=1e-5)
    assert not encoded["sound"][:, :MAPPED].any()


def test_the_listener_hears_the_envelope_that_world_finds(demo):
    world = analyse(demo[:48_000], False)
    samples, pitch = (
        torch.tensor(each)[None] for each in (demo[:48_000] / demo.std(), world.pitch[:-1])
    )
    cepstra = Envelopes()(samples, pitch)[0][:, 0].numpy()
    loud = world.loud[:-1:2]
    wanted = world.sounds[:-1:2, :MAPPED][loud]
    assert np.sqrt(np.mean((cepstra[loud] - wanted) ** 2)) < 0.3 * np.sqrt(
        wanted.var(axis=0).mean()
    )


def test_a_tiny_training_resumes_to_the_same_voice(parallel, demo, tmp_path, monkeypatch):
    torch.manual_seed(0)
    sizes = {
        "d_model": 256,
        "encoder_layers": 1,
        "decoder_layers": 1,
        "encoder_ffn_dim": 16,
        "decoder_ffn_dim": 16,
    }
    config = transformers.WhisperConfig(
        encoder_attention_heads=2, decoder_attention_heads=2, **sizes
    )
    for part in (transformers.WhisperModel(config), transformers.WhisperFeatureExtractor()):
        part.save_pretrained(tmp_path / "teacher")
    sizes = {"entry_units": 16, "units": 16, "excitation_units": 8, "listener_units": 16}
    runs = {"listener_runs": 1, "excitation_runs": 1, "runs": 10, "runs_between_checkpoints": 5}
    pool = {"chunk_frames": 8000, "slots": 2, "first_chunks": 2, "chunks_for_each_run": 0.3}
    teacher = {"teacher": str(tmp_path / "teacher"), "teacher_layer": 1}
    recipe = Recipe(
        **sizes,
        **runs,
        **pool,
        **teacher,
        lanes=4,
        shards=1,
        rate=0.005,
        mixtures=4,
        speaker_scenes=12,
    )
    monkeypatch.setattr(pipeline, "PRESTORED_SPEAKERS", 4)
    monkeypatch.setattr(pipeline, "SCENES_IN_A_JOB", 12)
    target, high, low = (
        Speaker(name, tuple(find_recordings(parallel / name))) for name in ("target", "high", "low")
    )
    speakers, noises = [target, replace(high, few_sentences=True)], [target.recordings[:2]]

    def train(progress=lambda *_: None):
        return pipeline.EncoderTraining(
            speakers,
            [low],
            ["target"],
            noises,
            tmp_path / "work",
            recipe,
            jobs=1,
            progress=progress,
        )

    def interrupt(stage, done):
        if "encoder" in stage and done > 0.5:
            raise KeyboardInterrupt

    whole = train().voice("target")
    assert train().excitation.layers[0].biases.shape == (8,)
    log = next((tmp_path / "work").rglob("encoder.jsonl")).read_text().splitlines()
    first, last = map(json.loads, log)
    assert (first["step"], last["step"]) == (5, 10)
    assert first["training"].keys() == first["validation"].keys()
    assert first["training"] != first["validation"]
    assert sum(last["validation"].values()) < sum(first["validation"].values())
    next((tmp_path / "work").rglob("encoder.pt")).unlink()
    with pytest.raises(KeyboardInterrupt):
        train(interrupt).voice("target")
    for name, tensor in train().encoders["target"].tensors().items():
        np.testing.assert_array_equal(tensor, whole.encoder.tensors()[name])
    speech, pause = np.split(livevc.convert(np.r_[demo, 0 * demo], 16_000, whole), 2)
    assert decibels(speech) > -40 > decibels(pause)
