"""Follows a recognised gesture from its event to its end: through a hold, and back to rest."""

import math

import numpy as np

from kinact.features.posture import HIP_HEIGHT_GAIN, NEUTRAL_POSTURE, POINT_MATRIX
from kinact.recognition.matching.templates import Template
from kinact.skeleton.resampling import TICKS_PER_SECOND
from kinact.skeleton.standard import REST_DIRECTIONS
from kinact.utils.arrays import BoolArray, FloatArray

# Extensions, as fractions of the displacement from the starting posture to the apex.
_HELD_EXTENSION, _RELEASED_EXTENSION, _RETURNED_EXTENSION = 0.86, 0.55, 0.12
_APEX_TOLERANCE = 0.1  # movement sideways from the apex counts as a retraction only beyond this
_MIN_RETRACTION = 0.02  # per tick
_MIN_DISPLACEMENT_METRES = 0.15  # of a held pose, from both the starting and the neutral posture
_MIN_HOLD_TICKS = 22  # for a gesture taught without a hold, a shorter pause is its turning point
_STILL_METRES = 0.09
_GRACE_TICKS = 8
_SWAY_FRACTION = 0.2  # of the displacement: limbs that stay within it are holding their pose
_MIN_HELD_FRACTION = 0.3  # of the taught pose's distance from the neutral posture
_UNTRACKED_TIMEOUT_TICKS = 2 * TICKS_PER_SECOND  # an untracked bone keeps its direction, which is no hold


def count_held_ticks(template: Template, poses: FloatArray, waited_ticks: int) -> int:
    """Return for how many ticks the limbs have kept their posture, or 0 if it is not the matched pose.

    Parameters
    ----------
    template
        A hold's.
    poses
        Shape (ticks, POSE_ROWS, 3), ending at the current tick.
    waited_ticks
        The ticks since the commit point; fewer than `len(poses)`.
    """
    is_moving = template.moving_points
    matrix, neutral = POINT_MATRIX[is_moving], NEUTRAL_POSTURE[is_moving]
    points = matrix @ poses[::-1, :-1]
    distances, displacement = _measure(points - points[0]), float(_measure(template.reach[1]))
    has_left = distances[waited_ticks] > max((1 - _RELEASED_EXTENSION) * displacement, 2 * _STILL_METRES)
    is_joint = matrix.any(axis=1)  # the hips' height is a point that `points` lacks
    taught_offsets = (template.reach.sum(axis=0)[is_moving] - neutral)[is_joint]
    if has_left or _measure(points[0] - neutral) < _MIN_HELD_FRACTION * _measure(taught_offsets):
        return 0
    return int(np.append(distances > max(_SWAY_FRACTION * displacement, _STILL_METRES), True).argmax())


class Completion:
    """The remainder of one gesture, judged by how far its moving limbs are still extended.

    Parameters
    ----------
    template
        The matched template.
    poses
        Shape (ticks, POSE_ROWS, 3), from the start of the match to the current tick.
    tick
        Number of the current tick.

    Attributes
    ----------
    start_tick
        When the gesture began. For a hold, when its pose was reached.
    end_tick
        The best estimate so far of when it ends. For a hold, when its pose was left.
    hold_ticks
        How long its pose has been held.
    is_held, is_cyclic
        Whether the pose is being held, and whether further cycles belong to this performance.
    progress
        From 0 to 1.
    """

    def __init__(self, template: Template, poses: FloatArray, tick: int) -> None:
        self._template, self._event_tick = template, tick
        self._matrix, self._neutral = (
            POINT_MATRIX[template.moving_points],
            NEUTRAL_POSTURE[template.moving_points],
        )
        self._height_gain = HIP_HEIGHT_GAIN * bool(template.moving_points[-1])
        points = self._matrix @ poses[:, :-1]
        heights = self._height_gain * poses[:, -1, 1].cumsum()
        points[:, -1, 1] += heights
        self._height = float(heights[-1])
        origin = points[0]
        if template.is_hold and _measure(points[-1] - origin) < 2 * _MIN_DISPLACEMENT_METRES:
            origin = self._neutral  # the match began within the pose
        distances = _measure(points - origin)
        apex_index = len(points) - 1 if template.is_hold else int(distances.argmax())
        # The starting posture, the apex, the neutral posture, and where the limbs last came to a stop.
        self._landmarks = np.array((origin, points[apex_index], self._neutral, points[-1]))
        self._displacement = max(float(distances[apex_index]), 0.05)
        self._can_hold = self._is_holdable(
            self._displacement, float(_measure(points[apex_index] - self._neutral))
        )
        is_away = _measure(points - points[apex_index]) > (1 - _HELD_EXTENSION) * self._displacement
        self._reached_tick = tick + 1 - int(np.append(is_away[::-1], True).argmax())
        self._min_distance = float(distances[-1])
        self._active_tick = tick  # the last at which the pose was held, or a cycle matched
        self.start_tick = min(self._reached_tick, tick) if template.is_hold else tick - len(poses) + 1
        self.end_tick = tick
        self.hold_ticks = tick - self.start_tick if template.is_hold else 0
        self.progress = self._commit_progress = float(template.progress[-1])
        self.is_held, self.is_cyclic = template.is_hold, template.is_cyclic

    def advance(
        self, pose: FloatArray, tick: int, is_matching: bool, usable: BoolArray | None = None
    ) -> bool:
        """Process one tick, and return whether the gesture continues.

        Parameters
        ----------
        pose
            Shape (POSE_ROWS, 3).
        tick
            Its number.
        is_matching
            Whether a cyclic movement still resembles the gesture.
        usable
            Which rows of `pose` were tracked; None if all were.
        """
        template = self._template
        if self.is_cyclic:
            self._active_tick = tick if is_matching else self._active_tick
            self.end_tick = min(tick, self._active_tick + round(template.return_ticks))
            return tick - self._active_tick <= _GRACE_TICKS
        if template.return_ticks < 1 and not template.is_hold:
            return False
        if usable is not None and self.is_held and not self._is_pose_tracked(pose, usable):
            return tick - self._active_tick <= _UNTRACKED_TIMEOUT_TICKS
        distance, extension = self._measure_extension(pose, tick)
        if extension >= _HELD_EXTENSION:
            self._reached_tick, self._active_tick = min(self._reached_tick, tick), tick
        elif not self.is_held:
            self._reached_tick = tick + 1
        is_extended = self._can_hold and extension > _RELEASED_EXTENSION
        self.is_held = is_extended and (self.is_held or tick - self._reached_tick >= _MIN_HOLD_TICKS)
        if self.is_held:
            self._active_tick = max(self._active_tick, tick - _GRACE_TICKS)  # a tired arm sinks
            self.hold_ticks = self._active_tick - self._reached_tick
        if template.is_hold:
            self.end_tick = self._active_tick
            return self.is_held
        returned = 1 - distance / self._displacement
        self.progress = max(self.progress, self._commit_progress + (1 - self._commit_progress) * returned)
        if is_extended or distance < self._min_distance - _MIN_RETRACTION * self._displacement:
            self._min_distance, self.end_tick = distance, tick
        has_stopped = tick - self.end_tick >= (2 if returned > 0.5 else _GRACE_TICKS)
        is_overdue = not self.is_held and tick - self._active_tick > 2 * template.return_ticks + _GRACE_TICKS
        is_overdue |= (
            not self._can_hold and tick - self._event_tick > 2 * template.return_ticks + _GRACE_TICKS
        )
        return returned < 1 - _RETURNED_EXTENSION and not has_stopped and not is_overdue

    def _is_pose_tracked(self, pose: FloatArray, usable: BoolArray) -> bool:
        """Return whether any of the bones that are farthest from rest in `pose` is among the `usable`."""
        offsets = np.linalg.norm(pose[:-1] - REST_DIRECTIONS, axis=1) * self._matrix.any(axis=0)
        return bool(usable[:-1][offsets >= 0.5 * offsets.max()].any())

    def _measure_extension(self, pose: FloatArray, tick: int) -> tuple[float, float]:
        """Return the distance from the starting posture in metres, and the extension."""
        points = self._matrix.dot(pose[:-1])
        if self._height_gain:
            self._height += self._height_gain * pose.item(-1, 1)
            points[-1, 1] = self._height
        offsets = self._landmarks - points
        distance, from_apex, from_neutral, drift = map(
            math.sqrt, np.vecdot(offsets, offsets).max(axis=1).tolist()
        )
        if drift > _STILL_METRES and not self.is_held:
            self._landmarks[3], self._reached_tick = points, tick
        if distance > self._displacement and tick - self._event_tick <= _GRACE_TICKS:
            self._landmarks[1], self._displacement, from_apex = points, distance, 0.0
            self._can_hold = self._is_holdable(distance, from_neutral)
        return distance, min(
            distance / self._displacement, 1 + _APEX_TOLERANCE - from_apex / self._displacement
        )

    def _is_holdable(self, displacement: float, distance_from_neutral: float) -> bool:
        return min(displacement, distance_from_neutral) >= _MIN_DISPLACEMENT_METRES * (
            1 + (not self._template.is_hold)
        )


def _measure(offsets: FloatArray) -> FloatArray:
    """Return the length of the longest offset: (..., points, 3) -> (...)."""
    lengths: FloatArray = np.sqrt(np.vecdot(offsets, offsets).max(axis=-1))
    return lengths
