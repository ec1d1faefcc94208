"""The sound devices: listing them, and finding one by name, now and after it has been away."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from livevc.audio.portaudio import portaudio
from livevc.audio.server import Direction, Endpoint, list_endpoints
from livevc.constants import HIGHEST_RATE, MOST_INPUTS
from livevc.errors import LivevcError

SERVER = "sound server"
VIRTUAL_SINK = "livevc_output"
VIRTUAL_SOURCE = "livevc_microphone"
FALLBACK_SINK = "livevc_fallback"
# ALSA's ways into a sound server. The first two can be told which of its devices to use.
BRIDGES = ("pulse", "pipewire", "default")
USUAL_RATES = (48_000, 44_100, 32_000, 16_000, 96_000, 88_200, 24_000, 22_050, 8_000)
# Outputs that no microphone hears: those worn on the head, and virtual cables.
PRIVATE_OUTPUT = re.compile(
    "headphone|headset|earphone|buds|airpods|cable|virtual|blackhole|voicemeeter|loopback|null|livevc",
    re.IGNORECASE,
)
CABLE = re.compile(r"\bCABLE\b|BlackHole")
CABLE_NAME = re.compile(r"CABLE(-\w)?|BlackHole \w+")  # that both of its ends start with
# Where a device is plugged in: ALSA gives its card's number, and Windows counts its USB ports.
SOCKET = re.compile(r" \(hw:\d+,|(?<=\()\d+- |^\d+- ")
# Of the entries that one device has, these have the least delay, and its whole name.
BEST_HOST_APIS = (SERVER, "Windows WASAPI")
BLOCK, BRIDGE_BLOCK = 128, 512  # samples; ALSA's bridge keeps up only with longer ones


@dataclass(frozen=True)
class Device:
    index: int  # holds only until the devices change
    name: str
    host_api: str
    inputs: int
    outputs: int
    sample_rate: int
    default_input: bool
    default_output: bool
    port: int  # PortAudio's number for it, or for the bridge that leads to it
    route: str = ""  # the sound server's name for it
    is_spare: bool = False  # its port is that of the spare PortAudio

    @property
    def label(self) -> str:
        """Names the device to `find_device` from one run to the next."""
        return f"{self.name}, {self.host_api}"

    def is_labelled(self, label: str) -> bool:
        """Whether that is its label, though perhaps from when it was in another socket."""
        return SOCKET.sub("", label).casefold() == SOCKET.sub("", self.label).casefold()

    @property
    def may_feed_back(self) -> bool:
        """Whether this output could be a loudspeaker. Only its name tells."""
        return not PRIVATE_OUTPUT.search(self.name)

    @property
    def leads_to_a_call(self) -> bool:
        """Whether this output is the way into a virtual microphone."""
        return self.route == VIRTUAL_SINK or bool(CABLE.search(self.name))

    @property
    def is_bridged(self) -> bool:
        return self.host_api == SERVER or (self.host_api == "ALSA" and self.name in BRIDGES)

    @property
    def is_jack(self) -> bool:
        return "JACK" in self.host_api

    def block(self, wanted: int) -> int:
        """The samples to ask PortAudio for, where 0 leaves them to the device.

        JACK and WASAPI keep their own period, and cutting that anew would only add delay.
        """
        if self.is_jack or (not wanted and "WASAPI" in self.host_api):
            return 0
        return wanted or (BRIDGE_BLOCK if self.is_bridged else BLOCK)

    def channels(self, direction: Direction) -> int:
        """Every input, since the microphone may be on any. Mono goes to both ears."""
        if direction == "output":
            return min(2, self.outputs)
        # A bridge claims dozens of channels, whatever is behind it.
        return min(self.inputs, 2 if self.is_bridged and not self.route else MOST_INPUTS)

    def shares_clock_with(self, other: "Device") -> bool:
        """A bridge hides two devices, and PortAudio's duplex stream on it dies of an underrun."""
        both_jack = self.is_jack and other.is_jack
        return not self.is_bridged and (self.index == other.index or both_jack)


def _portaudio_devices(spare: bool) -> list[Device]:
    with portaudio(spare) as library:
        apis = library.query_hostapis()
        defaults = list(library.default.device)
        listed = library.query_devices()
    # Windows defaults to MME, which adds about 90 ms each way.
    for api in apis:
        if "WASAPI" in api["name"]:
            defaults = [api["default_input_device"], api["default_output_device"]]
    return [
        Device(
            index=found["index"],
            name=found["name"],
            host_api=apis[found["hostapi"]]["name"],
            inputs=found["max_input_channels"],
            outputs=found["max_output_channels"],
            sample_rate=round(found["default_samplerate"]),
            default_input=found["index"] == defaults[0],
            default_output=found["index"] == defaults[1],
            port=found["index"],
            is_spare=spare,
        )
        for found in listed
    ]


def _behind(bridge: Device, endpoint: Endpoint) -> Device:
    is_input = endpoint.direction == "input"
    return replace(
        bridge,
        inputs=endpoint.channels if is_input else 0,
        outputs=0 if is_input else endpoint.channels,
        sample_rate=USUAL_RATES[0],  # livevc's, as the bridge's says nothing of this device
        route=endpoint.route,
    )


def list_devices(spare: bool = False) -> list[Device]:
    """PortAudio's devices, and then the sound server's."""
    devices = _portaudio_devices(spare)
    bridges = [each for name in BRIDGES[:2] for each in devices if each.label == f"{name}, ALSA"]
    if not bridges:
        return devices
    endpoints = [each for each in list_endpoints() if not each.is_monitor]
    endpoints = [each for each in endpoints if each.route != FALLBACK_SINK]
    namesakes = Counter((each.description, each.direction) for each in endpoints)
    for each in endpoints:
        is_unique = namesakes[each.description, each.direction] == 1
        name = each.description if is_unique else f"{each.description} ({each.route})"
        listed = replace(bridges[0], index=len(devices), name=name, host_api=SERVER)
        devices.append(replace(_behind(listed, each), default_input=False, default_output=False))
    return devices


def devices_for(direction: Direction, spare: bool = False) -> list[Device]:
    """Those that can record or play, the default first. livevc does not listen to itself."""
    usable = [
        device
        for device in list_devices(spare)
        if getattr(device, f"{direction}s") and device.route != VIRTUAL_SOURCE
    ]
    return sorted(usable, key=lambda device: not getattr(device, f"default_{direction}"))


def _match(wanted: str | int, usable: list[Device], kind: str) -> Device:
    text = str(wanted).casefold()
    found = [
        each
        for each in usable
        if text in (str(each.index), each.label.casefold(), each.name.casefold())
        or (each.route and text == each.route.casefold())
    ]
    found = found or [each for each in usable if each.is_labelled(text)]
    if not found and not text.isdecimal():
        found = [each for each in usable if text in each.label.casefold()]
        found = [each for each in found if each.host_api in BEST_HOST_APIS] or found
    if not found:
        raise LivevcError(f"No {kind} matches {str(wanted)!r}; `livevc devices` lists them.")
    if len({each.name for each in found}) > 1:
        names = "; ".join(f"{each.index}: {each.name}" for each in found)
        raise LivevcError(f"Several devices match {str(wanted)!r} ({names}); give a number.")
    return next((each for each in found if each.host_api == usable[0].host_api), found[0])


def _pin_microphone(bridge: Device) -> Device:
    """The bridge, fixed on the server's default microphone as it is now."""
    sources = [each for each in list_endpoints() if each.direction == "input"]
    chosen = [each for each in sources if each.is_default]
    own = (VIRTUAL_SOURCE, f"{VIRTUAL_SINK}.monitor", f"{FALLBACK_SINK}.monitor")
    if chosen and chosen[0].route in own:
        chosen = [each for each in sources if not each.is_monitor and each.route != VIRTUAL_SOURCE]
        if len(chosen) != 1:
            raise LivevcError(
                "The system's default microphone is livevc's own; choose your real one by name."
            )
    return _behind(bridge, chosen[0]) if chosen else bridge


def _real_microphone(usable: list[Device]) -> Device:
    """The default, unless that is a cable, as it is set for programs that cannot choose."""
    if not CABLE.search(usable[0].name):
        return usable[0]
    others = [each for each in usable if each.host_api == usable[0].host_api]
    others = [each for each in others if not CABLE.search(each.name)]
    if len(others) != 1:
        raise LivevcError(
            f"The system's default microphone is the cable {usable[0].name}; "
            "choose your real one by name."
        )
    return others[0]


def refuse_loop(microphone: Device | None, output: Device) -> None:
    """Raise if the microphone is the far end of the cable that the output goes into."""
    ends = [CABLE_NAME.match(each.name) for each in (microphone, output) if each]
    if microphone and ends[0] and ends[1] and ends[0][0] == ends[1][0]:
        raise LivevcError(
            f"{microphone.name} carries livevc's own output; choose your real microphone."
        )


def find_device(wanted: str | int | None, direction: Direction) -> Device:
    """A device by its number, label, name or a part of its name. None is the default."""
    usable = devices_for(direction)
    kind = "microphone" if direction == "input" else "output device"
    if wanted is None and not usable:
        raise LivevcError(f"No {kind} was found; connect one and try again.")
    if wanted is not None:
        device = _match(wanted, usable, kind)
    else:
        device = _real_microphone(usable) if direction == "input" else usable[0]
    unpinned = direction == "input" and device.is_bridged and not device.route
    return _pin_microphone(device) if unpinned else device


def find_again(
    device: Device, direction: Direction, others: frozenset[str], spare: bool = False
) -> Device:
    """The same device, after it was lost. `others` are the labels that were there beside it."""
    if device.route and all(each.route != device.route for each in list_endpoints()):
        raise LivevcError(f"{device.route if device.host_api != SERVER else device.name} is gone.")
    usable = devices_for(direction, spare)
    if device.host_api == SERVER:
        found = [each for each in usable if each.route == device.route]
    else:
        found = [
            each
            for each in usable
            if each.label == device.label
            or (each.label not in others and each.is_labelled(device.label))
        ]
    if not found:
        raise LivevcError(f"{device.name} is gone.")
    return replace(device, index=found[0].index, port=found[0].port, is_spare=spare)


def accepted_rate(device: Device, direction: Direction) -> int:
    """The device's own rate, or the best that it takes instead."""
    if device.is_bridged:
        # A sound server takes any, and mostly runs at this one.
        return USUAL_RATES[0]
    with portaudio(device.is_spare) as library:
        check = getattr(library, f"check_{direction}_settings")
        for rate in (device.sample_rate, *USUAL_RATES):
            try:
                check(device.port, device.channels(direction), "float32", samplerate=rate)
            except library.PortAudioError:
                continue
            if rate <= HIGHEST_RATE:
                return rate
    return device.sample_rate
