from types import SimpleNamespace

from livevc.live import reconnecting
from tests.sound_servers import wait_until


def test_a_preempted_callback_does_not_show_as_load(monkeypatch):
    readings = [0.01, 0.01, 0.01, 0.42]
    shown = []

    class Stream:
        sides = ("output",)
        has_begun = True
        delay = dropouts = 0

        def __init__(self, *_arguments, **_options):
            self.check_running = self.silence = self.close = lambda: True

        @property
        def load(self):
            shown.append(connection.load)
            return readings.pop(0) if readings else 0.01

    monkeypatch.setattr(reconnecting, "Stream", Stream)
    monkeypatch.setattr(reconnecting, "list_devices", list)
    connection = reconnecting.Connection(
        None, {"output": SimpleNamespace(route="", is_bridged=False)}
    )
    wait_until(lambda: len(shown) > 5)
    connection.close()
    assert max(shown) == 0.01
