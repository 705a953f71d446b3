"""A recording prepared for drawing as a small looping figure."""

import math

import numpy as np
from PyQt5.QtCore import QRectF
from PyQt5.QtGui import QPainter

from kinact.gui.drawing import theme
from kinact.gui.drawing.figure import HEAD_RADIUS_METRES, draw_figure
from kinact.gui.drawing.floor import create_polygon
from kinact.gui.viewmodel.camera import compute_body_scales
from kinact.gui.viewmodel.projection import Projection
from kinact.skeleton import PARTS, Recording
from kinact.skeleton.recording import has_valid_position
from kinact.utils.arrays import FloatArray

FRAME_MILLISECONDS = 66
OBLIQUE_YAW_RADIANS = math.radians(-28)  # makes a kick or a bow towards the viewer visible
_PAUSE_SECONDS = 0.4
_LIMB_WIDTH_RATIO = 1.3
# Each limb's trail follows the first of these joints that the layout has.
_TRAIL_JOINTS = {
    "left arm": ("HandLeft", "WristLeft"),
    "right arm": ("HandRight", "WristRight"),
    "left leg": ("FootLeft", "AnkleLeft"),
    "right leg": ("FootRight", "AnkleRight"),
}
_MIN_TRAIL_METRES = 0.3
_TRAIL_WIDTH_METRES = 0.025


class Animation:
    """The main body of a recording, projected once so that any pose is cheap to draw.

    Parameters
    ----------
    recording
        The movement. If it has no body, nothing is drawn.
    """

    def __init__(self, recording: Recording) -> None:
        track = recording.main_body()
        self._layout, self._states = track.layout, track.states
        self._times = np.maximum.accumulate(track.row_times)
        self.duration = track.duration + _PAUSE_SECONDS
        self.key_time = 0.0  # of the pose that differs most from the first
        self._trails: dict[str, FloatArray] = {}
        if not len(self._times):
            return
        is_valid = has_valid_position(track.positions)
        self._body_scale = float(np.median(compute_body_scales(track.layout, track.positions)))
        low, high = track.positions[is_valid].min(axis=0), track.positions[is_valid].max(axis=0)
        distance = 5 * self._body_scale + float((high - low).max())
        projection = Projection((low + high) / 2, distance, OBLIQUE_YAW_RADIANS)
        self._points = np.where(is_valid[..., None], projection.project(track.positions), np.nan)
        low, high = self._points[is_valid].min(axis=0), self._points[is_valid].max(axis=0)
        # A common baseline and a minimum height give all figures of the Guide the same size.
        margin = 1.5 * HEAD_RADIUS_METRES * self._body_scale
        self._points -= ((low[0] + high[0]) / 2, high[1] + margin / 2, 0)
        self._width = high[0] - low[0] + 2 * margin
        self._height = max(high[1] - low[1] + 1.5 * margin, 1.95 * self._body_scale)
        offsets = np.nan_to_num(np.linalg.norm(track.positions - track.positions[0], axis=-1) * is_valid)
        self.key_time = float(self._times[offsets.sum(axis=1).argmax()])
        for part, names in _TRAIL_JOINTS.items():
            joint = next((self._layout.index(name) for name in names if name in self._layout), None)
            if joint is not None and offsets[:, joint].max() > _MIN_TRAIL_METRES * self._body_scale:
                self._trails[part] = self._points[is_valid[:, joint], joint]

    def compute_bounds(self, box: QRectF) -> QRectF:
        """Return the part of `box` that any pose covers."""
        if not len(self._times):
            return QRectF()
        scale = self._compute_scale(box)
        bounds = QRectF(0, 0, scale * self._width, scale * self._height)
        bounds.moveCenter(box.center())
        return bounds

    def draw_pose(self, painter: QPainter, box: QRectF, seconds: float) -> None:
        """Draw the pose at `seconds`, modulo `duration`, into `box` with `painter`."""
        if not len(self._times):
            return
        row = min(int(np.searchsorted(self._times, seconds % self.duration)), len(self._times) - 1)
        points = self._fit_points(box, self._points[row])
        draw_figure(painter, self._layout, points, self._states[row], self._body_scale * _LIMB_WIDTH_RATIO)

    def draw_trails(self, painter: QPainter, box: QRectF) -> None:
        """Draw the paths of the hands and feet that move far into `box` with `painter`."""
        for part, points in self._trails.items():
            colour = theme.fade_colour(theme.PART_COLOURS[PARTS.index(part)], 0.55)
            width = _TRAIL_WIDTH_METRES * self._body_scale * self._compute_scale(box)
            painter.setPen(theme.create_round_pen(colour, width))
            painter.drawPolyline(create_polygon(self._fit_points(box, points)))

    def _compute_scale(self, box: QRectF) -> float:
        return float(min(box.width() / self._width, box.height() / self._height))

    def _fit_points(self, box: QRectF, points: FloatArray) -> FloatArray:
        scale = self._compute_scale(box)
        origin = (box.center().x(), box.center().y() + scale * self._height / 2, 0.0)
        fitted: FloatArray = points * scale + origin
        return fitted
