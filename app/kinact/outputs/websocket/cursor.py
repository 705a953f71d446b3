"""A screen cursor that follows one hand of one body."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

# The hand's working area, in shoulder widths from its shoulder, so that it fits children and adults.
AREA_WIDTH, AREA_HEIGHT = 1.8, 1.5
AREA_OUTWARD_OFFSET, AREA_DOWNWARD_OFFSET = 0.2, 0.1
ACTIVE_MARGIN = 0.1  # a hand is active down to this fraction of the area's height below the area
MIN_SHOULDER_METRES = 0.15
SCALE_TIME_CONSTANT_SECONDS = 1.0
# The 1 Euro filter (Casiez, Roussel and Vogel, 2012): its cutoff rises with speed, in area sizes per second.
MIN_CUTOFF_HZ, CUTOFF_PER_SPEED, SPEED_CUTOFF_HZ = 0.8, 4.0, 1.0

type Joints = Mapping[str, Sequence[float]]


class Cursor(NamedTuple):
    """A cursor position.

    Parameters
    ----------
    x, y
        From 0 to 1. x rises towards the user's right, as in a mirror, and y downwards.
    hand
        `left` or `right`.
    active
        Whether the hand is raised into its working area.
    """

    x: float
    y: float
    hand: str
    active: bool


class CursorTracker:
    """Maps one body's raised hand to a smoothed cursor. It changes hands only when that hand is lowered."""

    def __init__(self) -> None:
        self._side = "Right"
        self._time = -math.inf
        self._scale = 0.0
        self._position: complex | None = None  # x + iy
        self._velocity = 0j

    def update(self, time: float, joints: Joints) -> Cursor | None:
        """Return the cursor of the next frame, or None if the shoulders or both hands have no position.

        Parameters
        ----------
        time
            The frame's time, in seconds.
        joints
            The positions in metres of the joints that have one, by name.
        """
        if "ShoulderLeft" not in joints or "ShoulderRight" not in joints:
            return None
        interval, self._time = time - self._time, time
        if interval < 0:
            interval = math.inf
        width = max(math.dist(joints["ShoulderLeft"], joints["ShoulderRight"]), MIN_SHOULDER_METRES)
        self._scale += (width - self._scale) * -math.expm1(-interval / SCALE_TIME_CONSTANT_SECONDS)
        targets = {
            side: target
            for side in ("Right", "Left")
            if (target := self._compute_target(joints, side)) is not None
        }
        if not targets:
            return None
        candidates = [side for side, target in targets.items() if _is_active(target)] or list(targets)
        if self._side not in candidates:
            self._side, self._position = candidates[0], None
        position = self._smooth_position(targets[self._side], interval)
        x, y = (round(min(max(value, 0.0), 1.0), 4) for value in (position.real, position.imag))
        return Cursor(x, y, self._side.lower(), _is_active(position))

    def _compute_target(self, joints: Joints, side: str) -> complex | None:
        if not (hand := joints.get(f"Hand{side}") or joints.get(f"Wrist{side}")):
            return None
        shoulder = joints[f"Shoulder{side}"]
        x = (hand[0] - shoulder[0]) / self._scale - AREA_OUTWARD_OFFSET * (1 if side == "Right" else -1)
        y = (shoulder[1] - hand[1]) / self._scale - AREA_DOWNWARD_OFFSET
        return complex(0.5 + x / AREA_WIDTH, 0.5 + y / AREA_HEIGHT)

    def _smooth_position(self, target: complex, interval: float) -> complex:
        if self._position is None or math.isinf(interval):
            self._position, self._velocity = target, 0j
        elif interval > 0:
            velocity = (target - self._position) / interval
            self._velocity += (velocity - self._velocity) * _compute_gain(SPEED_CUTOFF_HZ, interval)
            cutoff = MIN_CUTOFF_HZ + CUTOFF_PER_SPEED * abs(self._velocity)
            self._position += (target - self._position) * _compute_gain(cutoff, interval)
        return self._position


def _is_active(position: complex) -> bool:
    return position.imag < 1 + ACTIVE_MARGIN


def _compute_gain(cutoff_hz: float, interval: float) -> float:
    return interval / (interval + 1 / (math.tau * cutoff_hz))
