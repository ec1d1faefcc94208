"""Wayland's hotkeys, against a stand-in for the portal on a private bus."""

import queue
import shutil
import subprocess
from contextlib import closing

import pytest
from jeepney import (
    DBusAddress,
    HeaderFields,
    MessageType,
    message_bus,
    new_method_return,
    new_signal,
)
from jeepney.io.blocking import open_dbus_connection

from livevc.hotkeys.listening import Listener
from livevc.hotkeys.portal import PORTAL
from tests.conftest import need
from tests.sound_servers import running

SESSION = "/org/freedesktop/portal/desktop/session/1/livevc"
BUS = """<busconfig><listen>unix:tmpdir=/tmp</listen><policy context="default">
<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>"""


@pytest.fixture
def heard(monkeypatch, tmp_path):
    need(shutil.which("dbus-daemon"), "D-Bus")
    (tmp_path / "bus.conf").write_text(BUS)
    command = ["dbus-daemon", f"--config-file={tmp_path / 'bus.conf'}", "--print-address"]
    with running(command, None, stdout=subprocess.PIPE, text=True) as bus:
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", bus.stdout.readline().strip())
        monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-0")
        yield queue.SimpleQueue()


def listening(heard):
    return closing(Listener({"talk": "Ctrl+Alt+,"}, lambda *event: heard.put(event), heard.put))


def answer(portal, code, results):
    while (call := portal.receive(timeout=60)).header.message_type != MessageType.method_call:
        pass
    request = DBusAddress(f"{PORTAL.object_path}/request/1", None, "org.freedesktop.portal.Request")
    portal.send(new_method_return(call, "o", (request.object_path,)))
    portal.send(new_signal(request, "Response", "ua{sv}", (code, results)))
    return call.header.fields[HeaderFields.member], call.body


@pytest.mark.parametrize("is_allowed", [True, False])
def test_keys_are_bound_and_heard_until_the_portal_goes(heard, is_allowed):
    portal = open_dbus_connection()
    portal.send_and_get_reply(message_bus.RequestName(PORTAL.bus_name))
    with listening(heard), portal:
        assert answer(portal, 0, {"session_handle": ("s", SESSION)})[0] == "CreateSession"
        method, (session, [(action, details)], *_) = answer(portal, int(not is_allowed), {})
        assert (method, session, action) == ("BindShortcuts", SESSION, "talk")
        assert details["preferred_trigger"] == ("s", "CTRL+ALT+comma")
        if not is_allowed:
            assert "did not allow" in heard.get(timeout=60)
            return
        for name, own in (
            ("Activated", "/other"),
            ("Activated", SESSION),
            ("Deactivated", SESSION),
        ):
            portal.send(new_signal(PORTAL, name, "osta{sv}", (own, "talk", 0, {})))
        assert [heard.get(timeout=60) for _ in range(2)] == [("talk", True), ("talk", False)]
        portal.close()
        assert "ended" in heard.get(timeout=60)


def test_a_desktop_without_the_portal_is_said_to_have_none(heard):
    with listening(heard):
        assert "no portal" in heard.get(timeout=60)
