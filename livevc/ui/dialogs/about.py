"""The About box, with the licences of the program, its libraries and its voices."""

from PyQt6.QtWidgets import QDialog, QLabel, QWidget

from livevc import __version__
from livevc.ui.widgets import STRETCH, button, column, font, label, page, row
from livevc.voice.voice import Voice

LICENCES = """\
livevc's own code is under the MIT licence. This window uses PyQt6, so a bundle that contains \
it is distributed under the GNU GPL, version 3. It comes with no warranty.

PyQt6: GPL 3.0
Qt: LGPL 3.0
pyqtgraph, sounddevice, PortAudio, platformdirs, rich: MIT
NumPy, SciPy, PyAV, joblib: BSD 3-Clause
Numba, llvmlite: BSD 2-Clause
LLVM: Apache 2.0 with LLVM exceptions
FFmpeg: LGPL or GPL, as built for PyAV
safetensors: Apache 2.0
python-xlib, pynput: LGPL
Jeepney: MIT
pyworld, where it is installed: MIT, and WORLD: BSD 3-Clause

The demo clip is synthetic, from a Piper voice trained on the public-domain LJ Speech."""


class AboutBox(QDialog):
    def __init__(self, parent: QWidget, voices: dict[str, Voice]) -> None:
        super().__init__(parent)
        self.setWindowTitle("About livevc")
        icon = QLabel()
        name = label(f"livevc {__version__}")
        icon.setPixmap(parent.windowIcon().pixmap(56))
        name.setFont(font(1.5, bold=True))
        credits = [
            f"The voice {name} ({voice.about.licence or 'no licence given'}): {voice.about.credits}"
            for name, voice in voices.items()
        ]
        self.licences = page("Licences", "\n\n".join([LICENCES, *credits]))
        summary = label("Real-time voice conversion. Your audio stays on this computer.", "muted")
        top = row(icon, column(STRETCH, name, summary, STRETCH, gap=2), STRETCH, gap=14)
        close = row(STRETCH, button("Close", self.accept))
        layout = column(top, self.licences, close, gap=14, grow=self.licences)
        layout.setContentsMargins(20, 20, 20, 16)
        self.setLayout(layout)
        self.resize(560, 480)
