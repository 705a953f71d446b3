"""The replay controls: play, pause, step, seek, speed and loop."""

from PyQt5.QtCore import QEvent, QPointF, QSize, Qt, pyqtSignal
from PyQt5.QtGui import QIcon, QMouseEvent, QPainter, QPixmap, QPolygonF
from PyQt5.QtWidgets import QComboBox, QHBoxLayout, QSlider, QToolButton, QWidget

from kinact.gui.drawing import theme
from kinact.gui.viewmodel.marks import format_clock
from kinact.sources.seekable import Seekable

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
_SLIDER_STEPS = 2000
_ICON_PIXELS = 20

# Polygons on a 20 x 20 grid. Fonts differ too much for symbols, and many turn them into emoji.
type _Shape = tuple[tuple[tuple[float, float], ...], ...]
_PLAY: _Shape = (((5, 3), (17, 10), (5, 17)),)
_PAUSE: _Shape = (((5, 3), (8, 3), (8, 17), (5, 17)), ((12, 3), (15, 3), (15, 17), (12, 17)))
_FORWARD: _Shape = (((5, 5), (6.5, 5), (6.5, 15), (5, 15)), ((9.5, 5), (16, 10), (9.5, 15)))
_BACK: _Shape = tuple(tuple((20 - x, y) for x, y in polygon) for polygon in _FORWARD)


def _create_icon(shape: _Shape) -> QIcon:
    pixmap = QPixmap(4 * _ICON_PIXELS, 4 * _ICON_PIXELS)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(4, 4)
        painter.setPen(theme.create_round_pen(theme.TEXT, 1))
        painter.setBrush(theme.TEXT)
        for polygon in shape:
            painter.drawPolygon(QPolygonF([QPointF(*corner) for corner in polygon]))
    return QIcon(pixmap)


class _SeekBar(QSlider):
    """Jumps to the pressed position, unlike QSlider."""

    fraction_selected = pyqtSignal(float)  # from 0 to 1

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event is not None and event.buttons() & Qt.MouseButton.LeftButton:
            self.fraction_selected.emit(min(max((event.x() - 7) / (self.width() - 14), 0.0), 1.0))


class Transport(QWidget):
    """Controls a replay, and is hidden while the source is not one."""

    changed = pyqtSignal()  # after each of the user's commands

    def __init__(self) -> None:
        super().__init__()
        self.replay: Seekable | None = None
        self._is_playing: bool | None = None
        self._icons = {False: _create_icon(_PLAY), True: _create_icon(_PAUSE)}
        self.back_button = self._create_button("One frame back (,)", _create_icon(_BACK))
        self.play_button = self._create_button("Play or pause (Space)", self._icons[True])
        self.step_button = self._create_button("One frame forward (.)", _create_icon(_FORWARD))
        self.loop_button = self._create_button("Restart at the end (L)", QIcon())
        self.loop_button.setText("Loop")
        self.loop_button.setCheckable(True)
        self.seek_bar = _SeekBar(Qt.Orientation.Horizontal)
        self.seek_bar.setRange(0, _SLIDER_STEPS)
        self.seek_bar.setAccessibleName("Position")
        self.clock_label = theme.create_plain_label(role="muted")
        self.clock_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.speed_box = QComboBox()
        self.speed_box.addItems(f"{speed:g}\N{MULTIPLICATION SIGN}" for speed in SPEEDS)
        self.speed_box.setToolTip("Speed (- and +)")

        row = QHBoxLayout(self)
        row.setContentsMargins(8, 0, 16, 4)
        row.setSpacing(0)
        for widget, spacing in (
            (self.back_button, 0),
            (self.play_button, 0),
            (self.step_button, 4),
            (self.seek_bar, 12),
            (self.clock_label, 12),
            (self.speed_box, 8),
            (self.loop_button, 0),
        ):
            widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            row.addWidget(widget, int(widget is self.seek_bar))
            row.addSpacing(spacing)

        self.back_button.setAutoRepeat(True)
        self.step_button.setAutoRepeat(True)
        self.back_button.clicked.connect(lambda: self.step_frames(-1))
        self.step_button.clicked.connect(lambda: self.step_frames(1))
        self.play_button.clicked.connect(self.toggle_playing)
        self.loop_button.clicked.connect(self.toggle_loop)
        self.seek_bar.fraction_selected.connect(self._seek_to_fraction)
        self.speed_box.activated.connect(lambda index: self.set_speed(SPEEDS[index]))

    def set_replay(self, replay: Seekable | None) -> None:
        """Control `replay`; None hides the controls."""
        self.replay = replay
        self.setVisible(replay is not None)
        self.refresh()

    def refresh(self) -> None:
        """Display the replay's current position and settings."""
        if self.replay is None:
            return
        playback = self.replay.playback
        if playback.playing != self._is_playing:
            self._is_playing = playback.playing
            self.play_button.setIcon(self._icons[playback.playing])
        self.loop_button.setChecked(playback.loop)
        self.speed_box.setCurrentIndex(min(range(len(SPEEDS)), key=lambda i: abs(SPEEDS[i] - playback.speed)))
        # Rounded to whole pixels, so that most frames cause no repaint.
        pixels = max(self.seek_bar.width(), 1)
        fraction = (
            round(pixels * playback.position / playback.duration) / pixels if playback.duration else 0.0
        )
        self.seek_bar.setValue(round(_SLIDER_STEPS * fraction))
        total = format_clock(playback.duration)
        self.clock_label.setFixedWidth(
            self.clock_label.fontMetrics().horizontalAdvance(f" {total} / {total} ")
        )
        self.clock_label.setText(f"{format_clock(playback.position)} / {total}")

    def toggle_playing(self) -> None:
        """Pause or resume."""
        if self.replay is not None:
            self.replay.pause() if self.replay.playback.playing else self.replay.play()
            self.changed.emit()

    def toggle_loop(self) -> None:
        """Switch looping on or off."""
        if self.replay is not None:
            self.replay.set_loop(not self.replay.playback.loop)
            self.changed.emit()

    def step_frames(self, frame_count: int) -> None:
        """Pause, and move by `frame_count` frames."""
        if self.replay is not None:
            self.replay.step(frame_count)
            self.changed.emit()

    def seek(self, seconds: float) -> None:
        """Move to `seconds` in the current recording."""
        if self.replay is not None:
            self.replay.seek(seconds)
            self.changed.emit()

    def skip_seconds(self, seconds: float) -> None:
        """Move by `seconds`; a negative value moves back."""
        if self.replay is not None:
            self.seek(self.replay.playback.position + seconds)

    def set_speed(self, speed: float) -> None:
        """Play at `speed` times real time."""
        if self.replay is not None:
            self.replay.set_speed(speed)
            self.changed.emit()

    def change_speed(self, step_count: int) -> None:
        """Select the speed that is `step_count` entries further in `SPEEDS`."""
        self.set_speed(SPEEDS[min(max(self.speed_box.currentIndex() + step_count, 0), len(SPEEDS) - 1)])

    def changeEvent(self, event: QEvent | None) -> None:
        """Scale the icons with the window."""
        if event is not None and event.type() == QEvent.Type.FontChange:
            pixels = round(theme.get_scale(self) * _ICON_PIXELS)
            for button in (self.back_button, self.play_button, self.step_button):
                button.setIconSize(QSize(pixels, pixels))

    def _seek_to_fraction(self, fraction: float) -> None:
        if self.replay is not None:
            self.seek(fraction * self.replay.playback.duration)

    def _create_button(self, tooltip: str, icon: QIcon) -> QToolButton:
        button = QToolButton()
        button.setIcon(icon)
        button.setIconSize(QSize(_ICON_PIXELS, _ICON_PIXELS))
        button.setToolTip(tooltip)
        button.setAccessibleName(tooltip)
        return button
