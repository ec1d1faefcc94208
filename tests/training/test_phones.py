import sys

import numpy as np
import pytest

from livevc import LivevcError
from livevc.training import phones
from livevc.training.phones import (
    Phone,
    align_phones,
    find_labels,
    frame_labels,
    read_labels,
    read_prompts,
    recognise_phones,
)
from livevc.training.speech import read_speech

ARCTIC = "separator ;\nnfields 1\n#\n0.010000 125 pau\n0.030000 125 ao\n0.045000 125 th\n"
EXPECTED = [Phone("pau", 0.01), Phone("ao", 0.03), Phone("th", 0.045)]


@pytest.mark.parametrize(
    "text",
    [ARCTIC, "\ufeff" + ARCTIC.replace("\n", " \r\n\r\n"), "0.01\t0.03\tao\n0.03\t0.045\tth"],
)
def test_labels_are_read_in_both_layouts(text, tmp_path):
    (tmp_path / "a.lab").write_bytes(text.encode())
    assert read_labels(tmp_path / "a.lab") == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_text_is_read_as_windows_editors_save_it(tmp_path, encoding):
    for name, text in (("a.LAB", ARCTIC), ("prompts.txt", '( a "Café." )\n')):
        (tmp_path / name).write_text("\ufeff" + text, encoding, newline="\r\n")
    assert read_labels(find_labels(tmp_path / "a.WAV")) == EXPECTED
    assert read_prompts(tmp_path / "prompts.txt") == {"a": "Café."}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#\n0.2 125 a\n0.1 125 b", "Line 3"),
        ("#\n0,2 125 a", "Line 2"),
        ("#\nnan 125 a", "Line 2"),
        ("0 2000000 a", "in seconds"),
        ("0 0.2", "START END PHONE"),
        ("#\n", "no phones"),
    ],
)
def test_bad_labels_are_refused(text, message, tmp_path):
    (tmp_path / "a.lab").write_text(text)
    with pytest.raises(LivevcError, match=message):
        read_labels(tmp_path / "a.lab", seconds=3)


def test_each_frame_gets_the_phone_at_its_moment():
    assert list(frame_labels(EXPECTED, 11)) == ["pau"] * 2 + ["ao"] * 4 + ["th"] * 5


def test_labels_are_found_where_arctic_keeps_them(tmp_path):
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab" / "a.lab").touch()
    assert find_labels(tmp_path / "wav" / "a.wav") == tmp_path / "lab" / "a.lab"
    assert find_labels(tmp_path / "wav" / "b.wav") is None


def test_forced_alignment_follows_the_text_and_repeats(corpus, demo):
    samples = read_speech(corpus / "arctic/train/bdl/arctic_a0001.flac")
    text = read_prompts(corpus / "arctic/prompts.txt")["arctic_a0001"]
    aligned = align_phones(samples, text)
    assert [each.name for each in aligned if each.name != "pau"][:3] == ["ao", "th", "er"]
    assert aligned[-1].end == pytest.approx(len(samples) / 16_000, abs=0.05)
    recognise_phones(demo[:16_000])
    assert align_phones(samples, text) == aligned


def test_phones_are_recognised_when_the_text_is_no_use(demo):
    heard = recognise_phones(demo[:32_000])
    assert len({each.name for each in heard}) > 5
    assert align_phones(demo[:32_000], "zzxqy") == heard
    assert [each.name for each in align_phones(np.zeros(0), "hello")] == ["pau"]


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pocketsphinx", None)
    with pytest.raises(LivevcError, match=r"\.\[phones\]"):
        phones.sphinx.__wrapped__()
