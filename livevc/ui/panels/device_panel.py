"""The microphone and the outputs, with their meters."""

from functools import partial

from livevc.audio.devices import VIRTUAL_SINK, Device
from livevc.audio.server import Direction
from livevc.ui.sliders import Slider, SliderSpec
from livevc.ui.state.app_state import AppState
from livevc.ui.widgets import (
    STRETCH,
    Card,
    Meter,
    button,
    chooser,
    column,
    holder,
    label,
    offer,
    row,
    switch,
    tooltip,
)
from livevc.voice.controls import MONITOR_LEVELS

ROLES: dict[str, tuple[str, Direction, str]] = {
    "input": ("Microphone", "input", "Where your voice comes from."),
    "output": ("Output", "output", "Where the new voice goes."),
    "monitor": ("Hear yourself on", "output", "A second output. Previews play here if it is set."),
}
VOLUME = SliderSpec("Its volume", 1, "{:.0f} dB", "Of what you hear. What goes out stays as it is.")
FEEDBACK = "Use headphones, or it may echo."
VIRTUAL = "Speak into a microphone that Discord, OBS, Zoom or a game can choose."


class DevicePanel(Card):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._settings = state.settings
        self._sessions = state.sessions
        self.rescan = button("Look again", partial(self._sessions.list_devices, True), "link")
        self.meters = {"input": Meter("Microphone level"), "output": Meter("Output level")}
        self.choosers = {}
        groups = []
        for role, (title, _, tip) in ROLES.items():
            self.choosers[role] = box = chooser(title, partial(self._choose, role))
            box.setToolTip(tooltip(tip))
            meters = [self.meters[role]] if role in self.meters else []
            groups.append(column(label(title, "muted"), box, *meters, gap=3))
        self.virtual = switch(
            "Virtual microphone, for calls", state.virtual_mic.switch, tip=VIRTUAL
        )
        groups.insert(2, column(self.virtual))
        self.volume = Slider(VOLUME, MONITOR_LEVELS, self._turn_volume)
        self._volume_row = holder(self.volume.group)
        self.advice = label(FEEDBACK, "muted", wrap=True)
        heading = row(label("Devices", "heading"), STRETCH, self.rescan)
        self.fill(column(heading, *groups, self._volume_row, self.advice, gap=5), "Devices")
        self._sessions.devices_listed.connect(self._refresh)
        self._sessions.changed.connect(lambda: self.rescan.setEnabled(not self._sessions.wanted))

    def _choose(self, role: str, device: str) -> None:
        if device != getattr(self._settings.current, role):
            self._sessions.change_devices(**{role: device})

    def _turn_volume(self, decibels: float) -> None:
        self._sessions.set_monitor_level(decibels)
        self.volume.show_value(decibels)

    def _refresh(self) -> None:
        playing: list[Device] = []
        for role, (_, direction, _) in ROLES.items():
            devices = self._sessions.devices[direction]
            chosen = getattr(self._settings.current, role)
            several = len({device.host_api for device in devices}) > 1
            choices = {"": "Nothing else" if role == "monitor" else _default(devices)}
            for each in devices:
                if role != "monitor" or each.route != VIRTUAL_SINK or each.label == chosen:
                    choices[each.label] = each.label if several else each.name
            is_there = any(each.is_labelled(chosen) for each in devices)
            choices.setdefault(chosen, chosen if is_there else f"Not connected: {chosen}")
            if role == "output" and self._settings.current.virtual_mic:
                choices = {chosen: "The virtual microphone"}
            offer(self.choosers[role], choices, chosen)
            is_playing = not self._settings.current.virtual_mic if role == "output" else chosen
            if direction == "output" and is_playing:
                playing += [each for each in devices if chosen in ("", each.label)][:1]
        self.volume.show_value(self._settings.current.monitor_level)
        self._volume_row.setVisible(bool(self._settings.current.monitor))
        self.virtual.setChecked(self._settings.current.virtual_mic)
        self.choosers["output"].setEnabled(not self._settings.current.virtual_mic)
        self.advice.setVisible(any(device.may_feed_back for device in playing))


def _default(devices: list[Device]) -> str:
    if not devices:
        return "None found"
    return "System default" if devices[0].name == "default" else f"Default: {devices[0].name}"
