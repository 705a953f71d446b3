"""The stage's virtual camera, which keeps every body in view."""

import math
from collections import deque
from dataclasses import dataclass, field, replace
from functools import lru_cache
from statistics import median

import numpy as np

from kinact.gui.viewmodel.projection import DEFAULT_PITCH_RADIANS, Projection
from kinact.skeleton import Frame, Layout
from kinact.skeleton.recording import has_valid_position
from kinact.skeleton.standard import BONE_METRES, get_bone_matrix
from kinact.skeleton.zone import Zone
from kinact.utils.arrays import BoolArray, FloatArray

# Dimensions of the standard body, which are multiplied by each body's scale.
_REACH_METRES = 0.85
_CROWD_REACH_METRES = 0.6
_RAISED_HAND_HEIGHT_METRES = 2.15
_HEAD_HEIGHT_METRES = 1.6
_SOLE_METRES = 0.04
_ZONE_MARGIN_METRES = 0.9  # the zone is framed up to this far from the bodies

_MEDIAN_WINDOW_FRAMES = 45
_EASING_SECONDS = 0.45
_ABSENCE_TIMEOUT_SECONDS = 1.0
# Thresholds on the framing error, as fractions of the view's half height.
_STOP_ERROR, _START_ERROR, _MAX_LAG_ERROR, _JUMP_ERROR = 0.015, 0.12, 0.15, 1.2
# Weights of the framing's components: a wrong floor height is obvious, and the eye distance is not.
_ERROR_WEIGHTS = (1, 1, 0.5, 0.5, 1, 0, 2, 0)


def compute_body_scales(layout: Layout, positions: FloatArray) -> FloatArray:
    """Return each body's size relative to the standard body, independent of its pose, shape (bodies,).

    Parameters
    ----------
    layout
        The joints of `positions`.
    positions
        In metres, shape (bodies, joints, 3).
    """
    matrix = get_bone_matrix(layout)
    is_valid = has_valid_position(positions)
    lengths = np.linalg.norm(matrix @ np.where(is_valid[..., None], positions, 0.0), axis=-1)
    is_measured = (~is_valid @ (matrix != 0).T == 0) & (lengths > 0)
    expected = is_measured @ BONE_METRES
    scales: FloatArray = np.where(
        expected > 0, (lengths * is_measured).sum(axis=-1) / np.maximum(expected, 1e-9), 1.0
    )
    return np.maximum(scales, 0.05)


def compute_zone_corners(zone: Zone, floor_height: float) -> FloatArray:
    """Return the corners of a zone in order around it, in metres, shape (4, 3).

    Parameters
    ----------
    zone
        The floor area.
    floor_height
        The y of the floor, in metres.
    """
    min_x, max_x, min_z, max_z = zone
    corners = ((min_x, min_z), (max_x, min_z), (max_x, max_z), (min_x, max_z))
    return np.array([(x, floor_height, z) for x, z in corners])


@dataclass
class BodyAnchor:
    """A body's floor position and scale, filtered against jitter and outlier frames.

    Parameters
    ----------
    position
        The point of the floor under the body, in metres, shape (3,).
    scale
        The body's size relative to the standard body.
    last_seen
        Time of the latest frame with the body, in seconds.
    """

    position: FloatArray
    scale: float
    last_seen: float
    _floor_heights: deque[float] = field(default_factory=lambda: deque(maxlen=_MEDIAN_WINDOW_FRAMES))
    _scales: deque[float] = field(default_factory=lambda: deque(maxlen=_MEDIAN_WINDOW_FRAMES))

    @property
    def top(self) -> FloatArray:
        """The point just above the body's hands if it raised them, shape (3,)."""
        point: FloatArray = self.position + np.array([0.0, _RAISED_HAND_HEIGHT_METRES * self.scale, 0.0])
        return point

    def update(self, position: FloatArray, scale: float, time: float) -> None:
        """Filter in the floor `position` and the `scale` that were measured at `time`."""
        self._floor_heights.append(float(position[1]))
        self._scales.append(scale)
        self.position = self.position + 0.35 * (position - self.position)
        self.position[1], self.scale, self.last_seen = median(self._floor_heights), median(self._scales), time


class Camera:
    """Is still while bodies move on the spot, eases after them when they walk, and jumps to a new scene."""

    def __init__(self) -> None:
        self.yaw, self.pitch, self.zoom = 0.0, DEFAULT_PITCH_RADIANS, 1.0
        self.anchors: dict[int, BodyAnchor] = {}
        self.zone: Zone | None = None
        # Target x, y, z; half width, half height; eye distance; floor height; body scale.
        self._framing = np.array([0.0, 0.1, 2.5, 0.9, 1.3, 5.0, -1.0, 1.0])
        self._is_easing = False
        self._needs_jump = True
        self._time = 0.0

    @property
    def floor_height(self) -> float:
        """The y of the floor, in metres."""
        return float(self._framing[6])

    @property
    def body_scale(self) -> float:
        """The scale of the largest body."""
        return float(self._framing[7])

    def create_projection(
        self, width: float, height: float, top: float = 0.0, right: float = 0.0
    ) -> Projection:
        """Return the projection for a viewport. It is off centre only as far as the margins require.

        Parameters
        ----------
        width, height
            The size of the viewport, in pixels.
        top, right
            The margins that the bodies must not enter, in pixels.
        """
        half_size = self._framing[3:5] / self.zoom
        projection = Projection(self._framing[:3], float(self._framing[5]), self.yaw, self.pitch)
        projection = projection.fit_viewport(half_size, width - right, height - top)
        centre_x = min(width / 2, width - right - float(half_size[0]) * projection.pixels_per_metre)
        return replace(projection, centre=(centre_x, (height + top) / 2))

    def reset(self) -> None:
        """Forget the bodies, so that the next ones are framed without easing."""
        self.anchors, self._needs_jump = {}, True

    def set_zone(self, zone: Zone | None) -> None:
        """Keep the part of `zone` near the bodies in view, or its centre while there are none."""
        self.zone = zone
        if zone is not None and not self.anchors:
            centre = compute_zone_corners(zone, self.floor_height).mean(axis=0)
            self._framing = self._compute_framing([BodyAnchor(centre, 1.0, self._time)])

    def set_view(self, yaw: float, pitch: float, zoom: float) -> None:
        """Set the orientation and magnification, limited to their useful ranges.

        Parameters
        ----------
        yaw, pitch
            As in `Projection`.
        zoom
            1 fits the bodies to the viewport.
        """
        self.yaw, self.pitch, self.zoom = yaw, min(max(pitch, -0.1), 1.3), min(max(zoom, 0.4), 3.0)
        if self.anchors:
            self._framing = self._compute_framing(list(self.anchors.values()))

    def follow(self, frame: Frame) -> bool:
        """Update the framing for the bodies in `frame`, and return whether it changed."""
        step_seconds, self._time = frame.time - self._time, frame.time
        step_seconds = min(step_seconds, 0.2) if step_seconds > 0 else 1 / 30
        self._update_anchors(frame)
        if not self.anchors:
            return False
        target_framing = self._compute_framing(list(self.anchors.values()))
        difference = target_framing - self._framing
        error = float(np.abs(difference * _ERROR_WEIGHTS).max() / target_framing[4])
        self._is_easing = error > (_STOP_ERROR if self._is_easing else _START_ERROR)
        if self._needs_jump or error > _JUMP_ERROR:
            self._framing, self._needs_jump = target_framing, False
            return True
        if self._is_easing:
            fraction = max(1 - math.exp(-step_seconds / _EASING_SECONDS), 1 - _MAX_LAG_ERROR / error)
            self._framing = self._framing + difference * fraction
        return self._is_easing

    def _update_anchors(self, frame: Frame) -> None:
        anchors = {
            body: anchor
            for body, anchor in self.anchors.items()
            if abs(frame.time - anchor.last_seen) < _ABSENCE_TIMEOUT_SECONDS
        }
        scales = compute_body_scales(frame.layout, frame.positions).tolist()
        is_trunk, is_foot = _get_joint_masks(frame.layout)
        for body, joints, is_valid, scale in zip(
            frame.bodies, frame.positions, has_valid_position(frame.positions), scales, strict=True
        ):
            if not is_valid.any():
                continue
            trunk = joints[is_valid & is_trunk if (is_valid & is_trunk).any() else is_valid]
            position = trunk.mean(axis=0)
            position[1] = joints[is_valid, 1].min() - _SOLE_METRES * scale
            if not (is_valid & is_foot).any():
                position[1] = min(position[1], trunk[:, 1].max() - _HEAD_HEIGHT_METRES * scale)
            anchor = self.anchors.get(body)
            if anchor is None or np.abs(position - anchor.position)[::2].max() > anchor.scale:
                anchor = BodyAnchor(position, scale, frame.time)
            anchor.update(position, scale, frame.time)
            anchors[body] = anchor
        self.anchors = anchors

    def _compute_framing(self, anchors: list[BodyAnchor]) -> FloatArray:
        bottoms = np.array([anchor.position for anchor in anchors])
        body_scales = np.array([anchor.scale for anchor in anchors])
        max_scale, floor_height = float(body_scales.max()), float(bottoms[:, 1].mean())
        ends = np.stack([bottoms, [anchor.top for anchor in anchors]])
        low, high = ends.min(axis=(0, 1)), ends.max(axis=(0, 1))
        distance = 4.5 * max_scale + float(np.hypot(*(high - low)[::2]))
        projection = Projection((low + high) / 2, distance, self.yaw, self.pitch)
        x, y, scales = np.moveaxis(projection.project(ends), -1, 0)
        scales = scales * body_scales
        reach = _REACH_METRES if len(anchors) == 1 else _CROWD_REACH_METRES
        left, right = (x - reach * scales).min(), (x + reach * scales).max()
        # Seen from above, outstretched limbs extend further up and down the view.
        spread = 0.7 * math.sin(abs(self.pitch))
        top, bottom = (y - max(spread - 0.13, 0.0) * scales).min(), (y + (0.14 + spread) * scales).max()
        if self.zone is not None:
            corners = compute_zone_corners(self.zone, floor_height)
            margin = _ZONE_MARGIN_METRES * max_scale
            x, y, _ = projection.project(corners.clip(low - margin, high + margin)).T
            left, right, bottom = (
                min(left, x.min() - 0.1),
                max(right, x.max() + 0.1),
                max(bottom, y.max() + 0.4),
            )
        target = projection.target + projection.axes[:, :2] @ ((left + right) / 2, (top + bottom) / 2)
        return np.array([*target, (right - left) / 2, (bottom - top) / 2, distance, floor_height, max_scale])


@lru_cache(maxsize=32)
def _get_joint_masks(layout: Layout) -> tuple[BoolArray, BoolArray]:
    """Return the masks of the trunk's joints and of the feet's, each of shape (joints,)."""
    trunk_indices = [*layout.parts["spine"], *layout.parts["left leg"][:1], *layout.parts["right leg"][:1]]
    is_foot = np.array([joint.startswith(("Ankle", "Foot")) for joint in layout.joints])
    return np.isin(np.arange(len(layout)), trunk_indices), is_foot
