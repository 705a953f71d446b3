"""Playback of one take, beside a plot of its speed with a draggable trim."""

from PyQt5.QtCore import QSignalBlocker, Qt, pyqtSignal
from PyQt5.QtWidgets import QGridLayout, QSizePolicy, QWidget

# isort: split
import pyqtgraph  # after PyQt5, or it would select Qt 6 where both are installed

from kinact.gui.drawing import theme
from kinact.gui.widgets.looping import LoopingFigure
from kinact.skeleton import BACKGROUND_LABEL, Recording
from kinact.skeleton.activity import get_span_interval
from kinact_recorder.capture.motion import MotionProfile
from kinact_recorder.library.loading import LoadedTake

_TRIM_HINT = "Drag the blue edges to trim."
_BACKGROUND_HINT = "Nothing in this take should fire."
_MIN_AXIS_METRES_PER_SECOND = 0.5
_FIGURE_PIXELS = (72, 98)  # at scale 1
_CONTEXT_SECONDS = 5.0  # plotted around a take in a longer file


class TakeEditor(QWidget):
    """Loops a take, and emits the new interval when the user drags its trim."""

    trimmed = pyqtSignal(float, float)  # the start and the end, in seconds

    def __init__(self) -> None:
        super().__init__()
        self._track: Recording | None = None
        self._is_dragging = False
        self._hint = _TRIM_HINT
        self.figure = LoopingFigure()
        self.note = theme.create_plain_label(role="small")
        self.note.setWordWrap(True)
        self.plot = pyqtgraph.PlotWidget(background=theme.BACKGROUND, enableMenu=False)
        self.plot.setAccessibleName("Speed over time, with the trim")
        self.plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.plot.setMinimumHeight(40)
        self.plot.setMouseEnabled(False, False)
        self.plot.setViewportUpdateMode(self.plot.ViewportUpdateMode.FullViewportUpdate)
        self.plot.hideButtons()
        self.plot.hideAxis("left")
        self.plot.hideAxis("bottom")
        self._curve = self.plot.plot(
            pen=theme.MUTED, fillLevel=0, brush=theme.fade_colour(theme.MUTED, 0.35), antialias=True
        )
        self.region = pyqtgraph.LinearRegionItem(
            brush=theme.fade_colour(theme.ACCENT, 0.18),
            hoverBrush=theme.fade_colour(theme.ACCENT, 0.26),
            pen=pyqtgraph.mkPen(theme.ACCENT, width=4),
            hoverPen=pyqtgraph.mkPen(theme.TEXT, width=4),
            swapMode="block",
        )
        self.plot.addItem(self.region)
        for edge in self.region.lines:
            edge.addMarker("o", size=12)  # a handle, which also widens the hit area
            edge.setCursor(Qt.CursorShape.SizeHorCursor)
            edge.sigDragged.connect(lambda edge: self._show_frame(edge.value()))
        self.region.sigRegionChangeFinished.connect(self._finish_drag)
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addWidget(self.figure, 0, 0, 2, 1)
        layout.addWidget(self.plot, 0, 1)
        layout.addWidget(self.note, 1, 1)
        layout.setRowStretch(0, 1)
        layout.setColumnStretch(1, 1)
        self.set_scale(1.0)

    def set_scale(self, scale: float) -> None:
        """Resize the figure for the window's `scale`."""
        self.figure.setFixedSize(*(round(scale * pixels) for pixels in _FIGURE_PIXELS))

    def show_take(self, take: LoadedTake | None) -> None:
        """Loop the interval of `take`. None clears the editor, for a take that cannot be loaded."""
        self._track = take.track if take else None
        is_background = take is not None and take.span.label == BACKGROUND_LABEL
        self._hint = _BACKGROUND_HINT if is_background else _TRIM_HINT
        self.region.setVisible(take is not None and not is_background)
        if take is None:
            self._curve.setData([], [])
            self.figure.set_recording(None)
            return
        start, end = get_span_interval(take.span, take.track.duration)
        first, last = max(start - _CONTEXT_SECONDS, 0), min(end + _CONTEXT_SECONDS, take.track.duration)
        profile = MotionProfile.from_track(take.track.between(first, last))
        self._curve.setData(*((first + profile.times, profile.speed) if profile else ([], [])))
        max_speed = max(profile.speed.max() if profile else 0, _MIN_AXIS_METRES_PER_SECOND)
        self.plot.setRange(xRange=(first, last), yRange=(0, max_speed), padding=0.05)
        with QSignalBlocker(self.region):
            self.region.setBounds((first, last))
            self.region.setRegion((first, last))  # so that neither edge blocks the other's next move
            self.region.setRegion((start, end))
        self._play_region()

    def show_warning(self, warning: str | None) -> None:
        """Show `warning` below the plot, or with None the usual hint."""
        self.note.setText(warning or self._hint)
        self.note.setStyleSheet(f"color: {theme.WARNING.name()}" if warning else "")

    def _play_region(self) -> None:
        start, end = self.region.getRegion()
        if self._track is not None:
            self.figure.set_recording(self._track.between(start, end) if end > start else self._track)
        self._is_dragging = False

    def _show_frame(self, seconds: float) -> None:
        if not self._is_dragging:
            self._is_dragging = True
            self.figure.set_recording(self._track)
        self.figure.freeze_at(seconds)

    def _finish_drag(self) -> None:
        self._play_region()
        self.trimmed.emit(*self.region.getRegion())
