"""The window's colours, fonts and style sheet, and labels that show users' text as plain text."""

import html
import math
import re
from functools import lru_cache

from PyQt5.QtCore import Qt
from PyQt5.QtGui import QColor, QFont, QPalette, QPen
from PyQt5.QtWidgets import QApplication, QLabel, QWidget

from kinact.gui.viewmodel.texts import Tone

BACKGROUND = QColor("#0b0f16")
PANEL = QColor("#121823")
RAISED = QColor("#1c2534")
LINE = QColor("#2b374b")
TEXT = QColor("#eef2f8")
MUTED = QColor("#93a1b7")
ACCENT = QColor("#5cc8ff")
GOOD = QColor("#5fe0a8")
WARNING = QColor("#ffc861")
DANGER = QColor("#ff7a85")
# In the order of `PARTS`: cool on the left side, warm on the right.
PART_COLOURS = tuple(map(QColor, ("#e6ecf7", "#4cc3ff", "#ffb347", "#a490ff", "#ff7d9c")))
TONE_COLOURS = {
    Tone.NEUTRAL: TEXT,
    Tone.MUTED: MUTED,
    Tone.GOOD: GOOD,
    Tone.WARNING: WARNING,
    Tone.DANGER: DANGER,
}

BODY_FONT_PIXELS = 14
MAX_SCALE = 3.0
_REFERENCE_SIZE = (1280, 760)  # of a window at scale 1
_FONT_FAMILIES = ["Segoe UI", "Helvetica Neue", "Inter", "Noto Sans", "Ubuntu", "Liberation Sans"]
_STYLE_SHEET = f"""
QWidget {{ font-size: {BODY_FONT_PIXELS}px; }}
QMenuBar, QStatusBar {{ background: {PANEL.name()}; color: {MUTED.name()}; }}
QMenuBar::item {{ padding: 5px 10px; background: transparent; }}
QMenuBar::item:selected, QMenu::item:selected {{ background: {LINE.name()}; color: {TEXT.name()}; }}
QMenu {{ background: {RAISED.name()}; border: 1px solid {LINE.name()}; padding: 4px; }}
QMenu::item {{ padding: 6px 24px; }}
QMenuBar::item:disabled, QMenu::item:disabled {{ color: {MUTED.darker(150).name()}; }}
QMenu::indicator {{ width: 8px; height: 8px; left: 8px; border-radius: 4px; }}
QMenu::indicator:checked {{ background: {ACCENT.name()}; }}
QMenu::separator {{ height: 1px; background: {LINE.name()}; margin: 4px 8px; }}
QStatusBar::item {{ border: none; }}
QToolTip {{ background: {RAISED.name()}; color: {TEXT.name()}; border: 1px solid {LINE.name()}; }}
QSplitter::handle {{ background: {PANEL.name()}; }}
QTabWidget::pane {{ border: none; }}
QTabBar::tab {{ color: {MUTED.name()}; padding: 10px 2px 7px 2px; margin-left: 14px;
    border-bottom: 2px solid transparent; }}
QTabBar::tab:hover {{ color: {TEXT.name()}; }}
QTabBar::tab:selected {{ color: {TEXT.name()}; border-bottom-color: {ACCENT.name()}; }}
QLabel[role="heading"] {{ font-size: 17px; font-weight: 600; }}
QLabel[role="small"], QHeaderView, QTableView {{ font-size: 13px; }}
QLabel[role="hint"] {{ font-size: 13px; color: {MUTED.name()}; border-left: 2px solid {ACCENT.name()};
    padding: 1px 0 1px 6px; }}
QLabel[role="notice"] {{ font-size: 17px; color: {BACKGROUND.name()}; padding: 10px 24px; }}
QLabel[role="muted"], QLabel[role="small"] {{ color: {MUTED.name()}; }}
QPushButton, QToolButton {{ background: {RAISED.name()}; border: 1px solid transparent;
    border-radius: 6px; padding: 6px 12px; }}
QToolButton {{ background: transparent; padding: 4px 6px; }}
QPushButton:hover, QToolButton:hover, QPushButton:checked {{ background: {LINE.name()}; }}
QToolButton:checked {{ background: {RAISED.name()}; color: {ACCENT.name()}; }}
QPushButton[role="primary"] {{ background: {ACCENT.name()}; color: {BACKGROUND.name()}; font-weight: 600; }}
QPushButton[role="danger"] {{ background: {DANGER.name()}; color: {BACKGROUND.name()}; font-weight: 600; }}
QPushButton:disabled {{ background: {RAISED.name()}; color: {MUTED.darker(150).name()}; }}
QLineEdit {{ background: {BACKGROUND.name()}; border: 1px solid {LINE.name()};
    border-radius: 6px; padding: 6px 8px; }}
QLineEdit:focus, QPushButton:focus {{ border-color: {ACCENT.name()}; }}
QComboBox {{ background: {RAISED.name()}; border: none; border-radius: 6px; padding: 6px 4px 6px 10px;
    combobox-popup: 0; }}
QComboBox::drop-down {{ border: none; width: 20px; }}
QComboBox::down-arrow {{ width: 0; height: 0; border: 4px solid {RAISED.name()};
    border-top: 5px solid {MUTED.name()}; border-bottom: none; }}
QAbstractItemView {{ background: {BACKGROUND.name()}; border: none; outline: none; }}
QCheckBox::indicator, QAbstractItemView::indicator {{ width: 13px; height: 13px; border-radius: 4px;
    border: 2px solid {MUTED.name()}; background: transparent; }}
QCheckBox::indicator:checked, QAbstractItemView::indicator:checked {{ background: {ACCENT.name()};
    border-color: {ACCENT.name()}; }}
QHeaderView::section {{ background: {PANEL.name()}; color: {MUTED.name()}; border: none; padding: 4px 0; }}
QScrollArea {{ border: none; }}
QScrollBar {{ background: transparent; }}
QScrollBar:vertical {{ width: 10px; }}
QScrollBar:horizontal {{ height: 10px; }}
QScrollBar::handle {{ background: {LINE.name()}; border-radius: 3px; margin: 2px;
    min-height: 28px; min-width: 6px; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: transparent; }}
QSlider:horizontal {{ min-height: 20px; }}
QSlider::groove:horizontal {{ height: 4px; background: {LINE.name()}; border-radius: 2px; }}
QSlider::sub-page:horizontal {{ background: {ACCENT.name()}; border-radius: 2px; }}
QSlider::handle:horizontal {{ background: {TEXT.name()}; width: 14px; margin: -5px 0; border-radius: 6px; }}
QProgressBar {{ background: {LINE.name()}; border: none; max-height: 6px; }}
QProgressBar::chunk {{ background: {GOOD.name()}; }}
"""


def apply_theme(application: QApplication) -> None:
    """Set the style, font, palette and style sheet of `application`."""
    application.setStyle("Fusion")
    application.setFont(get_font(BODY_FONT_PIXELS))
    palette = QPalette(RAISED, PANEL)
    for role, colour in (
        (QPalette.ColorRole.WindowText, TEXT),
        (QPalette.ColorRole.Text, TEXT),
        (QPalette.ColorRole.ButtonText, TEXT),
        (QPalette.ColorRole.PlaceholderText, MUTED),
        (QPalette.ColorRole.Base, BACKGROUND),
        (QPalette.ColorRole.AlternateBase, PANEL),
        (QPalette.ColorRole.Highlight, mix_colours(PANEL, ACCENT, 0.35)),
        (QPalette.ColorRole.HighlightedText, TEXT),
    ):
        palette.setColor(role, colour)
        palette.setColor(QPalette.ColorGroup.Disabled, role, mix_colours(PANEL, colour, 0.45))
    application.setPalette(palette)
    application.setStyleSheet(_STYLE_SHEET)


def compute_scale(width: int, height: int) -> float:
    """Return the factor for type and controls in a window of `width` x `height` pixels, in steps of 0.1."""
    ratio = min(width / _REFERENCE_SIZE[0], height / _REFERENCE_SIZE[1])
    return min(max(math.floor(10 * ratio) / 10, 1.0), MAX_SCALE)


def apply_scale(window: QWidget, scale: float) -> None:
    """Multiply every length in the style sheet by `scale`, for `window` and its children."""
    scaled = re.sub(r"(\d+)px", lambda length: f"{round(scale * int(length[1]))}px", _STYLE_SHEET)
    window.setStyleSheet("" if scale == 1 else scaled)


def get_scale(widget: QWidget) -> float:
    """Return the factor that `apply_scale` gave the window of `widget`. A FontChange event announces it."""
    return max(widget.font().pixelSize() / BODY_FONT_PIXELS, 1.0)


def get_font(pixels: float, bold: bool = False) -> QFont:
    """Return the theme's font with an em size of `pixels`, in semi-bold if `bold`."""
    return QFont(_create_font(max(1, round(pixels)), bold))


@lru_cache(maxsize=128)
def _create_font(pixels: int, bold: bool) -> QFont:
    font = QFont()
    font.setFamilies(_FONT_FAMILIES)
    font.setPixelSize(pixels)
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return font


def fade_colour(colour: QColor, opacity: float) -> QColor:
    """Return `colour` with an `opacity`, which is clipped to the range 0 to 1."""
    return QColor(colour.red(), colour.green(), colour.blue(), round(255 * min(max(opacity, 0.0), 1.0)))


def mix_colours(first: QColor, second: QColor, fraction: float) -> QColor:
    """Return the opaque colour that lies `fraction` of the way from `first` to `second`."""
    return QColor(
        round(first.red() + (second.red() - first.red()) * fraction),
        round(first.green() + (second.green() - first.green()) * fraction),
        round(first.blue() + (second.blue() - first.blue()) * fraction),
    )


def create_round_pen(colour: QColor, width: float) -> QPen:
    """Return a pen of `colour`, `width` pixels wide, with round caps and joins."""
    return QPen(colour, width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)


def create_plain_label(text: str = "", role: str = "") -> QLabel:
    """Return a label that never interprets its text as markup.

    Parameters
    ----------
    text
        The initial text.
    role
        The style: "heading", "muted", "small", "hint" or empty.
    """
    label = QLabel()
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setProperty("role", role)
    label.setText(text)
    return label


def escape_tooltip(text: str) -> str:
    """Return markup that displays `text` literally, because tooltips have no plain-text mode."""
    return f'<p style="white-space: pre-wrap">{html.escape(text)}</p>'
