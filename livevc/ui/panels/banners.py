"""The strips under the header: the newest message, and the file that is being converted."""

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtWidgets import QFrame, QLayout

from livevc.ui.state.file_jobs import FileJobs
from livevc.ui.state.notices import Notices
from livevc.ui.widgets import STRETCH, button, column, label, progress_bar, restyle, row

PROGRESS_MS = 100


class Banner(QFrame):
    def fill(self, layout: QLayout, name: str) -> None:
        self.setObjectName("notice")
        self.setAccessibleName(name)
        layout.setContentsMargins(14, 7, 8, 7)
        self.setLayout(layout)
        self.hide()


class NoticeBanner(Banner):
    """Dismissing a message uncovers the one before it."""

    def __init__(self, notices: Notices, stacked: bool = False) -> None:
        super().__init__()
        self._notices = notices
        self._topic = ""
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.action = button("", lambda: self._act(0))
        self.second_action = button("", lambda: self._act(1))
        self.dismiss = button("", lambda: notices.show(self._topic, None))
        buttons = row(STRETCH, self.action, self.second_action, self.dismiss)
        self.fill((column if stacked else row)(self.text, buttons, grow=self.text), "Message")
        notices.changed.connect(self.refresh)

    def _act(self, which: int) -> None:
        notice = self._notices.by_topic[self._topic]
        if action := (notice.action, notice.second_action)[which]:
            action[1]()

    def refresh(self) -> None:
        notices = self._notices.by_topic
        self.setVisible(bool(notices))
        if notices:
            self._topic = max(reversed(notices), key=lambda topic: notices[topic].urgent)
            notice = notices[self._topic]
            restyle(self, "tone", notice.tone)
            self.text.setText(notice.text)
            self.setAccessibleDescription(notice.text)
            for each, action in (
                (self.action, notice.action),
                (self.second_action, notice.second_action),
            ):
                each.setVisible(bool(action))
                each.setText(action[0] if action else "")
            more = len(notices) - 1
            self.dismiss.setText(f"Next message ({more})" if more else "Dismiss")


class ConversionBanner(Banner):
    def __init__(self, files: FileJobs) -> None:
        super().__init__()
        self._files = files
        self.text = label(wrap=True)
        self.bar = progress_bar("Conversion progress")
        self.cancel = button("Cancel", files.cancel)
        progress = column(self.text, self.bar, gap=4)
        self.fill(row(progress, self.cancel, gap=14, grow=progress), "File conversion")
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._refresh)
        files.changed.connect(self._refresh)

    def _refresh(self) -> None:
        job = self._files.conversion
        self.setVisible(bool(job))
        if job:
            self.text.setText(f"Converting {self._files.source.name}")
            self.bar.setValue(round(100 * job.done))
            self._timer.start(PROGRESS_MS)
        else:
            self._timer.stop()
