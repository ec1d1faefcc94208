import json
from dataclasses import replace

import pytest

from livevc.voice.controls import Controls
from livevc.voice.settings import Settings, load_settings, save_changes, settings_path

CHOSEN = Settings(profile="Zoë", input="Micro (Gerät), MME", controls={"oak": Controls(pitch=2)})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_survive_a_windows_editor(encoding):
    CHOSEN.save()
    text = settings_path().read_text("utf-8")
    settings_path().write_text(text, encoding, newline="\r\n")
    assert load_settings() == (CHOSEN, None)


def test_the_file_is_ascii_so_that_any_code_page_keeps_it():
    CHOSEN.save()
    assert settings_path().read_bytes().isascii()


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        '{"version": 99}',
    ],
)
def test_what_cannot_be_read_is_kept_each_time(text, home):
    home.mkdir()
    for _ in range(2):
        settings_path().write_text(text)
        settings, problem = load_settings()
        assert settings == Settings() and "damaged-" in problem
    assert [path.read_text() for path in home.iterdir()] == [text, text]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("voice", 3),
        ("theme", "pink"),
        ("block", 7),
        ("profile", "../me"),
        ("controls", []),
        ("version", "one"),
        ("gate", 99),
        ("delay", []),
        ("monitor_level", "loud"),
        ("width", 0),
        ("favourites", "oak"),
        ("keys", {"mute": 3}),
    ],
)
def test_one_bad_setting_resets_only_itself(name, value, home):
    CHOSEN.save()
    text = json.dumps(json.loads(settings_path().read_bytes()) | {name: value})
    settings_path().write_text(text)
    default = {} if name == "version" else {name: getattr(Settings(), name)}
    settings, problem = load_settings()
    assert settings == replace(CHOSEN, **default) and name in problem
    assert (home / "settings.json.damaged-1").read_text() == text
    assert load_settings() == (settings, None)


@pytest.mark.parametrize("bad", ['"pitch": 30', '"pitch": NaN', '"pitch": "2"', '"bypass": true'])
def test_one_bad_control_resets_only_itself(bad, home):
    home.mkdir()
    settings_path().write_text(
        f'{{"virtual_mic": true, "controls": {{"oak": {{{bad}, "level": 9}}}}}}'
    )
    settings, problem = load_settings()
    assert settings == Settings(virtual_mic=True, controls={"oak": Controls(level=9)})
    assert "oak " + bad.replace('"', "", 2) in problem


def test_a_whole_number_may_have_a_point(home):
    home.mkdir()
    settings_path().write_text('{"block": 256.0}')
    assert load_settings() == (Settings(block=256), None)


def test_two_copies_keep_each_others_changes():
    CHOSEN.save()
    save_changes(CHOSEN, replace(CHOSEN, theme="dark", controls={"oak": Controls(pitch=5)}))
    added = {"hazel": Controls(level=-3)}
    save_changes(CHOSEN, replace(CHOSEN, voice="hazel", controls=CHOSEN.controls | added))
    both = added | {"oak": Controls(pitch=5)}
    assert load_settings()[0] == replace(CHOSEN, theme="dark", voice="hazel", controls=both)
