import csv
import json
import shutil
from unittest.mock import Mock

import numpy as np
import pytest

from livevc import LivevcError
from livevc.cli.main import main
from livevc.evaluation.many_to_one import experiment, report
from livevc.progress import quiet


def rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_the_experiment_ranks_methods_and_reports_only_what_ran(tiny_vcc, tmp_path, monkeypatch):
    """The new speaker has six sentences."""
    monkeypatch.setattr(experiment, "MIXTURES", 8)
    plot = Mock(wraps=report.write_results)
    monkeypatch.setattr(report, "write_results", plot)
    places = ["--corpus", str(tiny_vcc), "--out", str(tmp_path)]
    assert main(["evaluate", "many-to-one", *places, "--jobs", "1"]) == 0
    values = {
        (row["method"], row["condition"]): float(row["value"])
        for row in rows(tmp_path / "results.csv")
    }
    assert len({method for method, _ in values}) == 13
    # With so few mixtures, moving the means gains 0.01 to 0.25 dB, by the seed.
    assert values["maplr+sat", "supervised-6"] < values["si", "unsupervised-6"]
    assert values["cmaplr+sat", "supervised-6"] < values["si", "unsupervised-6"] - 0.5
    assert values["sd", "supervised-6"] < values["sd", "supervised-1"] - 0.1
    assert ("cmllr+sat", "unsupervised-6-occupancy-500") in values
    for name in ("results.csv", "speakers.csv"):
        assert {row["condition"].split("-")[1] for row in rows(tmp_path / name)} == set("1246")
    for axes in plot.call_args.args[2].axes[:2]:
        assert {tuple(line.get_xdata()) for line in axes.lines} == {(1, 2, 4, 6)}
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    findings = {row["finding"]: row for row in rows(tmp_path / "findings.csv")}
    only_one_pair = findings["gain over si at 6 sentences, maplr+sat"]
    assert only_one_pair["low"] == only_one_pair["high"] == ""


@pytest.mark.parametrize(
    ("sentences", "counts"), [(1, [1]), (8, [1, 2, 4, 8]), (31, [1, 2, 4, 8, 16, 31])]
)
def test_a_curve_ends_at_the_last_sentence(sentences, counts):
    assert experiment.counts_up_to(sentences) == counts


def test_a_new_speaker_is_never_trained_on(tiny_vcc, tmp_path):
    shutil.copytree(tiny_vcc, corpus := tmp_path / "vcc", symlinks=True)
    (corpus / "train/low").rename(corpus / "train/new")
    with pytest.raises(LivevcError, match="three speakers in train/ who are not in adapt/"):
        experiment.run(corpus, tmp_path, 1, quiet)


def test_the_bootstrap_interval_is_the_normal_one_for_normal_speakers():
    means = np.random.default_rng(0).normal(1, 1, 100)
    mean, low, high = report.bootstrap([np.full(5, each) for each in means])
    assert (low, mean, high) == pytest.approx(
        means.mean() + np.array([-1.96, 0, 1.96]) * means.std() / 10, abs=0.02
    )


def test_mcd_agrees_with_the_independent_yardstick(corpus, capsys):
    assert (
        main(
            [
                "evaluate",
                "mcd",
                str(corpus / "vcc/test/SF3"),
                str(corpus / "vcc/test/TM1"),
                "--json",
            ]
        )
        == 0
    )
    report = json.loads(capsys.readouterr().out)
    assert report["files"] == len(report["each"]) == 21
    assert report["mcd"] == pytest.approx(8.936, abs=0.02)
    assert np.mean([each["mcd"] for each in report["each"]]) == pytest.approx(8.936, abs=0.02)
