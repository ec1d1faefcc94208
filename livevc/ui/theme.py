"""The window's colours, in light and dark."""

from dataclasses import asdict, dataclass
from string import Template

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QColor, QPalette
from PyQt6.QtWidgets import QApplication

from livevc.storage import shipped_folder


@dataclass(frozen=True)
class Colours:
    window: str = "#f2f4f5"
    card: str = "#ffffff"
    line: str = "#e0e4e7"
    edge: str = "#c6cdd3"
    text: str = "#1c2329"
    muted: str = "#5b6670"
    faint: str = "#9aa4ad"
    accent: str = "#0f766e"
    on_accent: str = "#ffffff"
    tint: str = "#e0f2ef"
    warning: str = "#b45309"
    warning_tint: str = "#fdf3e1"
    danger: str = "#c22b2b"
    danger_tint: str = "#fdecec"
    pitch: str = "#e8590c"
    star: str = "#d99a06"
    mute: str = "#f7b731"
    on_mute: str = "#241a00"


LIGHT = Colours()
DARK = Colours(
    window="#14181c",
    card="#1e242a",
    line="#2c343c",
    edge="#434e58",
    text="#e6eaed",
    muted="#9ba7b2",
    faint="#606c77",
    accent="#3cc9b7",
    on_accent="#0b1a18",
    tint="#1b3a39",
    warning="#f0b04a",
    warning_tint="#362c1a",
    danger="#ff7b72",
    danger_tint="#3b2224",
    pitch="#ff922b",
    star="#f5c542",
)


def colours() -> Colours:
    """Those in use, for widgets that paint themselves."""
    return DARK if QApplication.palette().window().color().lightness() < 128 else LIGHT


def apply_theme(choice: str) -> None:
    application = QApplication.instance()
    hints = QApplication.styleHints()
    assert isinstance(application, QApplication) and hints
    dark = choice == "dark" or (choice == "system" and hints.colorScheme() == Qt.ColorScheme.Dark)
    chosen = DARK if dark else LIGHT
    role = QPalette.ColorRole
    palette = QPalette(QColor(chosen.card), QColor(chosen.window))
    for roles, colour in (
        ((role.WindowText, role.Text, role.ButtonText), chosen.text),
        ((role.Base,), chosen.card),
        ((role.Highlight, role.Link), chosen.accent),
        ((role.HighlightedText,), chosen.on_accent),
        ((role.PlaceholderText,), chosen.faint),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(chosen.faint))
    assets = shipped_folder("assets")
    sheet = Template((assets / "window.qss").read_text(encoding="utf-8"))
    application.setPalette(palette)
    application.setStyleSheet(
        sheet.substitute(asdict(chosen), chevron=(assets / "chevron.svg").as_posix())
    )
