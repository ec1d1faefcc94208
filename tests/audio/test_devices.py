"""Devices that this machine lacks, through a stand-in for PortAudio."""

from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from livevc import LivevcError
from livevc.audio import devices
from livevc.audio.virtual import find_cable

WASAPI = "Windows WASAPI"


class RefusedError(Exception):
    pass


@pytest.fixture
def connect(monkeypatch):
    """Takes devices as (name, host API). They claim 44.1 kHz, and take only 16."""

    def check(*_, samplerate):
        if samplerate != 16_000:
            raise RefusedError

    def connect(*listed):
        apis = sorted({api for _, api in listed})
        firsts = [[api for _, api in listed].index(api) for api in apis]
        sizes = {"max_input_channels": 2, "max_output_channels": 2, "default_samplerate": 44_100.0}
        library = SimpleNamespace(
            query_hostapis=lambda: [
                {"name": api, "default_input_device": first, "default_output_device": first}
                for api, first in zip(apis, firsts, strict=True)
            ],
            query_devices=lambda: [
                {"index": index, "name": name, "hostapi": apis.index(api), **sizes}
                for index, (name, api) in enumerate(listed)
            ],
            default=SimpleNamespace(device=(0, 0)),
            check_input_settings=check,
            PortAudioError=RefusedError,
        )
        monkeypatch.setattr(devices, "portaudio", lambda _spare: nullcontext(library))

    return connect


def test_a_refused_rate_gives_way_to_one_that_works(connect):
    connect(("Headset", "ALSA"))
    assert devices.accepted_rate(devices.find_device(None, "input"), "input") == 16_000


def test_windows_gets_wasapi_and_its_cable(connect):
    names = ("Speakers", "CABLE Input (VB-Audio Virtual Cable)")
    connect(*((name, api) for api in ("MME", "Windows WASAPI") for name in names))
    for wanted in (None, "speakers"):
        assert devices.find_device(wanted, "output").label == "Speakers, Windows WASAPI"
    cable = find_cable("win32")
    assert cable.output.index == 3 and cable.name == "CABLE Output (VB-Audio Virtual Cable)"


def test_a_mac_gets_blackhole_or_is_told_where_to_find_it(connect):
    connect(("Speakers", "Core Audio"), ("BlackHole 2ch", "Core Audio"))
    assert find_cable("darwin").name == "BlackHole 2ch"
    connect(("Speakers", "Core Audio"))
    with pytest.raises(LivevcError, match="install BlackHole"):
        find_cable("darwin")


def test_a_microphone_is_known_in_another_socket_and_its_twin_is_not_taken_for_it(connect):
    ours, twin, moved = ((f"USB: Audio (hw:{card},0)", "ALSA") for card in (1, 2, 3))
    connect(ours, twin)
    device = devices.find_device(0, "input")
    others = {each.label for each in devices.list_devices()}
    connect(twin)
    with pytest.raises(LivevcError, match="is gone"):
        devices.find_again(device, "input", others)
    connect(twin, moved)
    assert devices.find_again(device, "input", others).port == 1


def test_a_windows_microphone_is_known_in_another_usb_port(connect):
    connect(("Microphone (Yeti)", WASAPI))
    device = devices.find_device(None, "input")
    connect(("Line In", WASAPI), ("Microphone (2- Yeti)", WASAPI))
    assert devices.find_again(device, "input", {device.label}).port == 1
    assert devices.find_device(device.label, "input").port == 1


def test_a_name_that_mme_has_cut_is_no_second_device(connect):
    name = "Microphone (Yeti Stereo Microphone)"
    connect((name[:31], "MME"), (name, "Windows DirectSound"), (name, WASAPI))
    device = devices.find_device("yeti", "input")
    assert (device.port, device.block(0), device.block(256)) == (2, 0, 256)


@pytest.mark.parametrize(
    ("far_end", "near_end", "api"),
    [
        ("CABLE Output (VB-Audio Virtual Cable)", "CABLE Input (VB-Audio Virtual Cable)", WASAPI),
        ("BlackHole 2ch", "BlackHole 2ch", "Core Audio"),
    ],
)
def test_livevc_does_not_listen_to_its_own_cable(connect, far_end, near_end, api):
    connect((far_end, api), (near_end, api), ("Yeti", api))
    cable, output, real = devices.list_devices()
    assert devices.find_device(None, "input") == real
    devices.refuse_loop(cable, real)
    with pytest.raises(LivevcError, match="own output"):
        devices.refuse_loop(cable, output)
    connect((far_end, api), ("Webcam", api), ("Yeti", api))
    with pytest.raises(LivevcError, match="choose your real one"):
        devices.find_device(None, "input")
