"""The messages that the window's banner shows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from PyQt6.QtCore import QObject, pyqtSignal


@dataclass(frozen=True)
class Notice:
    text: str
    tone: Literal["error", "warning", "info"] = "error"
    action: tuple[str, Callable[[], Any]] | None = None  # a button's words, and what it does
    second_action: tuple[str, Callable[[], Any]] | None = None
    urgent: bool = False  # newer messages do not cover it


class Notices(QObject):
    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.by_topic: dict[str, Notice] = {}  # the newest last

    def show(self, topic: str, notice: Notice | None) -> None:
        """Show a message in place of the last on its topic. None withdraws that one."""
        withdrawn = self.by_topic.pop(topic, None)
        if notice:
            self.by_topic[topic] = notice
        if withdrawn or notice:
            self.changed.emit()
