"""The learned encoder's training, at a tiny size, and its twin in the kernel."""

import json
from dataclasses import replace

import numpy as np
import pytest

import livevc
from livevc.constants import LAGS, MAPPED
from livevc.dsp.analyser import new_analyser, observe_recording
from livevc.voice.voice import About
from tests.signals import decibels

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from livevc.training.encoder import train as pipeline  # noqa: E402
from livevc.training.encoder.networks import EncoderNetwork  # noqa: E402
from livevc.training.encoder.recipe import Recipe  # noqa: E402


@pytest.mark.parametrize(
    ("units", "layers", "delay"), [(224, 2, "default"), (20, 1, "lowest"), (50, 3, "best")]
)
def test_the_kernel_matches_its_training_time_twin(demo, units, layers, delay):
    torch.manual_seed(0)
    network = EncoderNetwork(2, units, layers, dropout=0.1).eval().requires_grad_(False)
    for values in (network.heads.weight, network.centres, network.scales):
        values.normal_()
    observations = observe_recording(new_analyser(), demo[:48_000])[0]
    flags = np.tile(np.eye(3)[list(LAGS).index(delay)], (300, 1))
    inputs = torch.tensor(np.hstack([observations.reshape(300, -1), flags])).float()[:, None]
    expected = network(inputs)[0][:, 0, 1].numpy()

    encoded = network.export(1).encode(observations, LAGS[delay])

    statics, deltas = np.hsplit(encoded["features"], 2)
    found = np.column_stack([statics, encoded["sound"][:, MAPPED:], encoded["predicted_error"]])
    assert np.std(found - expected) < 0.02 * np.std(expected - expected.mean(axis=0))
    np.testing.assert_allclose(deltas[1:], np.diff(statics, axis=0), atol=1e-5)
    assert not encoded["sound"][:, :MAPPED].any()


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
    recipe = Recipe(
        units=16, lstms=1, passes=1, listener_units=16, listener_runs=2, runs=10, rate=0.02
    )
    recipe = replace(recipe, teacher=str(tmp_path / "teacher"), teacher_layer=1, mixtures=4)
    recipe = replace(recipe, runs_between_checkpoints=5)
    monkeypatch.setattr(pipeline, "CALIBRATION_ROOMS", 1)
    speakers, targets = (
        [parallel / name for name in ("target", "high")],
        {parallel / "target": About("tiny")},
    )

    def train(progress=lambda *_: None):
        return pipeline.train_learned_voices(
            speakers,
            [parallel / "low"],
            targets,
            [parallel / "new"],
            tmp_path / "work",
            recipe,
            jobs=1,
            progress=progress,
        )[0]

    def interrupt(stage, done):
        if "encoder" in stage and done > 0.5:
            raise KeyboardInterrupt

    whole = train()
    log = next((tmp_path / "work").rglob("encoder.jsonl")).read_text().splitlines()
    first, last = map(json.loads, log)
    assert (first["step"], last["step"]) == (5, 10)
    assert first["training"].keys() == first["validation"].keys()
    assert first["training"] != first["validation"]
    assert sum(last["validation"].values()) < sum(first["validation"].values())
    next((tmp_path / "work").rglob("encoder.pt")).unlink()
    with pytest.raises(KeyboardInterrupt):
        train(interrupt)
    assert train().fingerprint == whole.fingerprint
    speech, pause = np.split(livevc.convert(np.r_[demo, 0 * demo], 16_000, whole), 2)
    assert decibels(speech) > -40 > decibels(pause)
