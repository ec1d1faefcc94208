"""`livevc train --sources`, and what `adapt`, `convert` and `live` then do with the voice."""

import filecmp
import shutil

import numpy as np
import pytest

import livevc
from livevc.cli.main import main
from livevc.constants import FEATURES, LAGS, METHODS
from livevc.dsp.analyser import new_analyser, observe_recording
from livevc.encoders.linear import splice
from livevc.evaluation.mcd import score_recordings
from livevc.files.enrolment import adapt_to_files
from livevc.progress import quiet
from livevc.speaker.maplr import Adapter
from livevc.training.calibration import Pair, feature_mcd
from livevc.training.parallel.supervision import adapt_with_pairs
from livevc.training.speech import loud_frames, read_speech
from livevc.training.world import analyse
from tests.signals import loudness_delay


def train(parallel, out, *options, sources=("high", "low")):
    folders = [str(parallel / name) for name in sources]
    command = ["train", "--target", str(parallel / "target"), "--sources", *folders, "-o", str(out)]
    return main([*command, "--mixtures", "16", "--jobs", "1", *options])


def mcd(path, parallel):
    return score_recordings(path, parallel / "target" / "4.flac")[path]


def assert_converts(parallel, voice, *options):
    source, out = parallel / "new" / "4.flac", voice.with_suffix(".wav")
    assert (
        main(["convert", str(source), str(out), "--voice", str(voice), "--overwrite", *options])
        == 0
    )
    assert mcd(out, parallel) < mcd(source, parallel) - 3
    assert abs(loudness_delay(read_speech(source), read_speech(out), 16_000)) < 0.005


@pytest.fixture(scope="module")
def trained(parallel, tmp_path_factory):
    path = tmp_path_factory.mktemp("voice") / "made.voice"
    assert train(parallel, path) == 0
    return path


def test_a_seed_makes_training_repeat_on_any_number_of_cores(parallel, trained, tmp_path):
    assert train(parallel, tmp_path / "made.voice", "--jobs", "2") == 0
    assert filecmp.cmp(tmp_path / "made.voice", trained, shallow=False)
    assert train(parallel, tmp_path / "other.voice", "--seed", "1") == 0
    assert (
        livevc.load_voice(tmp_path / "other.voice").fingerprint
        != livevc.load_voice(trained).fingerprint
    )


def test_the_kernels_projection_is_the_one_that_was_trained(trained, demo):
    encoder = livevc.load_voice(trained).encoder
    observations = observe_recording(new_analyser(), demo)[0]
    found, expected = encoder.encode(observations, 0), encoder.project(splice(observations))
    for name in expected.dtype.names:
        np.testing.assert_allclose(found[name], expected[name], atol=1e-3)


@pytest.mark.parametrize(
    "options",
    [
        *(["--adaptation", name] for name in METHODS),
        ["--model", "trajectory-gmm"],
        ["--no-sat", "--shape", "band", "--min-occupancy", "200", "--min-mixtures", "4"],
    ],
    ids=" ".join,
)
def test_each_method_runs_in_the_live_kernel_as_it_does_on_arrays(parallel, tmp_path, options):
    path, profile = tmp_path / "made.voice", tmp_path / "me.profile"
    assert train(parallel, path, *options) == 0
    assert main(["adapt", str(parallel / "new"), "--voice", str(path), "-o", str(profile)]) == 0
    assert_converts(parallel, path, "--streaming", "--profile", str(profile))
    voice, frames = livevc.load_voice(path), []
    converter = livevc.Converter(voice, 16_000, profile=profile, adapt=False, delay="best")
    converter.on_frames = frames.append
    converter.adapt_to([read_speech(parallel / "new" / "4.flac")])
    frames, adapted = (
        np.concatenate(frames),
        Adapter(voice, converter.profile.adaptations[voice.fingerprint]).adapted,
    )

    for end in range(100, len(frames), 100):
        expected = adapted.convert(frames["features"][: end + 1, :FEATURES])[end - LAGS["best"]]
        np.testing.assert_allclose(frames["cepstrum"][end], expected, atol=0.01)
    assert (converter.status.likelihood_gain > 0) == (options[1] != "none")


@pytest.mark.parametrize(
    "options",
    [
        ["--covariance", "full"],
        ["--adaptation", "cmaplr", "--min-occupancy", "200", "--min-mixtures", "4"],
        ["--model", "hmm"],
        ["--model", "trajectory-hmm"],
    ],
    ids=" ".join,
)
def test_a_model_that_does_not_fit_the_kernel_converts_files_only(
    parallel, tmp_path, capsys, options
):
    corpus, path = shutil.copytree(parallel, tmp_path / "corpus"), tmp_path / "made.voice"
    for recording in (corpus / "target").iterdir():
        # Any labels that follow the sound will do: here, forty even parts of each sentence.
        ends = np.linspace(0, len(read_speech(recording)) / 16_000, 41)[1:]
        lines = [
            f"{end:.3f} 125 s{int(recording.stem) % 3}p{index}" for index, end in enumerate(ends)
        ]
        recording.with_suffix(".lab").write_text("\n".join(["#", *lines]))
    assert train(corpus, path, *options, sources=["high"]) == 0
    assert_converts(parallel, path)
    capsys.readouterr()
    assert main(["live", "--voice", str(path)]) == 2
    assert "converts files only" in capsys.readouterr().err
    with pytest.raises(livevc.LivevcError, match="files only"):
        livevc.Converter(path)


@pytest.mark.parametrize(
    ("options", "sources", "named"),
    [
        ([], ["missing"], "missing"),
        ([], ["target"], "only the target"),
        (["--adaptation", "eigenvoice"], ["high"], "two"),
        (["--adaptation", "none", "--sat"], ["high"], "adaptive training"),
        (["--model", "hmm", "--adaptation", "mllr"], ["high"], "HMM"),
        (["--mixtures", "999"], ["high"], "999"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing(parallel, tmp_path, capsys, options, sources, named):
    assert train(parallel, tmp_path / "out" / "made.voice", *options, sources=sources) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert named in line
    assert not (tmp_path / "out").exists()


def test_a_corpus_with_no_matching_names_is_refused(parallel, tmp_path, capsys):
    (tmp_path / "other").mkdir()
    shutil.copy(parallel / "mid" / "0.flac", tmp_path / "other" / "unrelated.flac")
    assert train(parallel, tmp_path / "made.voice", sources=[tmp_path / "other"]) == 2
    assert "same file name" in capsys.readouterr().err


def test_pairs_supervise_and_a_wrong_pair_is_left_out(parallel, trained, tmp_path, capsys):
    own, profile = shutil.copytree(parallel / "new", tmp_path / "own"), tmp_path / "me.profile"
    shutil.copy(own / "0.flac", own / "8.flac")
    assert (
        main(
            [
                "adapt",
                str(own),
                "--pairs",
                str(parallel / "target"),
                "--voice",
                str(trained),
                "-o",
                str(profile),
            ]
        )
        == 0
    )
    out, err = capsys.readouterr()
    (line,) = err.splitlines()
    assert "8.flac" in line
    assert "not the same sentence" in line
    supervised, unsupervised = (
        float(each) for each in out.partition("pairs: ")[2].replace("(", "").split()[0:3:2]
    )
    assert supervised < unsupervised - 0.1

    voice, converter = (
        livevc.load_voice(trained),
        livevc.Converter(trained, 16_000, profile=profile),
    )
    before = converter.profile.adaptations[voice.fingerprint].paired.sums
    converter.adapt_to([read_speech(own / "1.flac")] * 5)
    np.testing.assert_array_equal(
        converter.profile.adaptations[voice.fingerprint].paired.sums, before
    )


def test_pairs_do_not_make_a_learned_voice_worse(corpus, cedar):
    own, target = sorted((corpus / "vcc/train/VCC2SM3").iterdir()), corpus / "vcc/train/TM1"
    others = [
        (read_speech(path), analyse(read_speech(target / path.name), False)) for path in own[12:]
    ]
    others = [
        Pair(samples, loud_frames(samples), reference.loud_cepstra) for samples, reference in others
    ]
    supervised = adapt_with_pairs(own[:12], target, cedar, livevc.Profile(), quiet).profile
    unsupervised = adapt_to_files(own[:12], cedar, livevc.Profile())
    assert feature_mcd(cedar, supervised, others) < feature_mcd(cedar, unsupervised, others) + 0.02
