"""The manual's examples, as they are printed, among the files and variables that they speak of."""

import os
import pickle
import re
import runpy
import shlex
import subprocess
import sys
from argparse import SUPPRESS, _SubParsersAction
from pathlib import Path

import numpy as np
import pytest

from livevc.audio.writing import write_audio
from livevc.cli.arguments import build_parser
from livevc.cli.main import main
from livevc.evaluation.many_to_one import experiment as many_to_one
from livevc.mapping import BACKWARD_DELTA, with_dynamics
from tests.media import encode
from tests.sound_servers import running

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "models" / "README.md"]
FOLDERS = {
    "target": ["recordings", "theirs", "corpus/anna", "TM1"],
    "high": ["corpus/ben", "SF1"],
    "mid": ["corpus/cleo", "SF2", "mine"],
    "low": ["corpus/dev", "SM1"],
}


def examples(language, marker=""):
    return [
        pytest.param(code, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, code in enumerate(re.findall(f"```{language}\n(.*?)```", text(page), re.S))
        if re.search(marker, code)
    ]


def text(page):
    return page.read_text(encoding="utf-8")


@pytest.fixture
def workspace(tmp_path, monkeypatch, parallel, tiny_vcc, demo):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(many_to_one, "MIXTURES", 2)
    (tmp_path / "corpus").mkdir()
    (tmp_path / "vcc").symlink_to(tiny_vcc)
    for speaker, names in FOLDERS.items():
        for name in names:
            (tmp_path / name).symlink_to(parallel / speaker)
    for name in ("talk.m4a", "talk.wav"):
        write_audio(tmp_path / name, [demo], 16_000)
    encode(tmp_path / "talk.mp4", [{0: demo[:48_000]}], "aac", picture=True)
    encode(tmp_path / "interview.wav", [{0: demo[:32_000]}], "pcm_s16le", layout="stereo")
    return tmp_path


@pytest.mark.parametrize("script", examples("sh", r"(?m)(^|\| )livevc "))
def test_the_commands_run(script, workspace, request):
    files, has_spoken = set(workspace.iterdir()), False
    for line in script.splitlines():
        program, *words = shlex.split(line, comments=True)
        if program != "livevc":
            env = os.environ | {"PYTHON": sys.executable, "PYTHONPATH": str(ROOT)}
            shell = f'set -o pipefail; livevc() {{ "$PYTHON" -m livevc "$@"; }}; {line}'
            subprocess.run(["bash", "-c", shell], env=env, check=True)
        elif words[0] == "live":
            command = [sys.executable, "-m", "livevc", *words]
            env = request.getfixturevalue("pulse") | {"PYTHONPATH": str(ROOT)}
            with running(command, env, stdout=subprocess.PIPE) as live:
                has_spoken = b"MCD estimate" in live.stdout.readline()
            assert has_spoken and live.returncode == 0
        else:
            one_process = ["--jobs", "1"] * (words[0] in ("train", "evaluate"))
            assert main([*words, *one_process]) == 0
    assert has_spoken or set(workspace.iterdir()) > files


def variables(demo):
    random = np.random.default_rng(0)
    sources = list(random.normal(size=(4, 300, 3)).cumsum(axis=1) / 10)
    targets = [2 * each + random.normal(0, 0.1, each.shape) for each in sources]
    speakers = [
        np.hstack([with_dynamics(side, BACKWARD_DELTA) for side in pair])
        for pair in zip(sources, targets, strict=True)
    ]
    return {
        "samples": demo,
        "sample_rate": 16_000,
        "block": demo[:480],
        "sources": sources,
        "targets": targets,
        "new_sources": sources[:1],
        "sentences": targets,
        "speakers": speakers,
        "x": speakers[0][:, :6],
        "statics": targets[0],
        "precisions": np.ones((300, 9)),
    }


@pytest.mark.parametrize("program", examples("python"))
def test_the_programs_run(program, workspace, tmp_path, demo, request):
    """Each in a process of its own, since PortAudio reads its environment once."""
    (tmp_path / "variables").write_bytes(pickle.dumps(variables(demo)))
    before = "import pickle, pathlib\n"
    before += "globals().update(pickle.loads(pathlib.Path('variables').read_bytes()))\n"
    env = request.getfixturevalue("pulse") if "LiveSession" in program else os.environ
    result = subprocess.run(
        [sys.executable, "-W", "error::RuntimeWarning", "-c", before + program],
        cwd=tmp_path,
        env=env | {"PYTHONPATH": str(ROOT)},
        input="\n",
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text(page)):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", text(target).lower())
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_the_reference_page_follows_the_docstrings():
    reference = runpy.run_path(str(ROOT / "packaging" / "reference.py"))
    assert reference["page"]() == text(reference["PAGE"]), "run packaging/reference.py"


def options(parser):
    for action in parser._actions:
        if isinstance(action, _SubParsersAction):
            for name, command in action.choices.items():
                yield [name]
                yield from options(command)
        elif action.option_strings and action.default != SUPPRESS:
            yield action.option_strings


def test_every_command_and_option_is_in_the_manual():
    words = set(re.findall(r"[\w-]+", " ".join(map(text, PAGES))))
    assert [names for names in options(build_parser()) if words.isdisjoint(names)] == []
