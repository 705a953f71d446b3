"""Estimates, from the movement alone, when a gesture began and how long its pose is held."""

import math
from dataclasses import dataclass, field

import numpy as np

from kinact.skeleton.resampling import TICKS_PER_SECOND
from kinact.skeleton.standard import BONE_METRES, BONES, REST_DIRECTIONS
from kinact.utils.arrays import FloatArray

MIN_HOLD_SECONDS = 0.5  # a shorter pause is the turning point of a movement
_PEAK_SPEED_TICKS = TICKS_PER_SECOND  # how far back the movement's fastest tick is searched for
_ONSET_SPEED_FRACTION = 0.3
_APEX_SECONDS = 0.6  # how long after its event a movement may still extend
_MIN_DISPLACEMENT_METRES = 0.2  # of a held limb, from both its initial and its rest position
_RELEASE_FRACTION = 0.45  # of the displacement
_STILL_FRACTION = 0.2

# Sums a pose's bones into one vector for the trunk, and one for each limb.
_LIMB_MATRIX = np.append(BONE_METRES, 0) * np.array(
    [
        [row in limb for row in (*BONES, "step")]
        for limb in (
            ("torso", "head"),
            *((f"{side} upper arm", f"{side} forearm") for side in ("left", "right")),
            *((f"{side} thigh", f"{side} shin") for side in ("left", "right")),
        )
    ]
)
_REST_LIMBS = (_LIMB_MATRIX[:, :-1] @ REST_DIRECTIONS).tolist()

type _Limbs = list[list[float]]  # (5, 3); lists are faster than arrays of this size


@dataclass(slots=True)
class OpenSpan:
    """A gesture that has started.

    Parameters
    ----------
    start
        Estimated time at which the movement began, in seconds.
    initial_limbs
        The trunk and limb vectors at that time.
    """

    start: float
    initial_limbs: _Limbs
    event_time: float = math.inf
    displacement: float = -1.0  # of the limb that moved farthest, in metres
    apex_limbs: dict[int, list[float]] = field(default_factory=dict)  # the limbs that moved, at that moment
    hold_seconds: float = 0.0
    is_released: bool = False

    def update_hold(self, time: float, pose: FloatArray) -> bool:
        """Return whether the limbs that made the gesture have stayed at its apex since the event.

        Parameters
        ----------
        time
            The tick's time in seconds, at or after `event_time`.
        pose
            Shape (bones + 1, 3).
        """
        if self.is_released:
            return False
        limbs = _LIMB_MATRIX.dot(pose).tolist()
        if time - self.event_time <= _APEX_SECONDS:
            displacements = [
                min(math.dist(limb, initial), math.dist(limb, rest))
                for limb, initial, rest in zip(limbs, self.initial_limbs, _REST_LIMBS, strict=True)
            ]
            if (displacement := max(displacements)) > self.displacement:
                self.displacement = displacement
                self.apex_limbs = {
                    i: limbs[i] for i, own in enumerate(displacements) if own >= displacement / 2
                }
        displacement = self.displacement
        drift = max([math.dist(limbs[index], apex) for index, apex in self.apex_limbs.items()])
        self.is_released = drift > _RELEASE_FRACTION * displacement or (
            displacement < _MIN_DISPLACEMENT_METRES and time - self.event_time >= _APEX_SECONDS
        )
        is_still = displacement >= _MIN_DISPLACEMENT_METRES and drift <= _STILL_FRACTION * displacement
        if is_still and time - self.event_time >= MIN_HOLD_SECONDS:
            self.hold_seconds = time - self.event_time
        return not self.is_released


def open_span(time: float, poses: FloatArray, earliest_start: float) -> OpenSpan:
    """Start a span at the last slow tick before the movement's fastest one.

    Parameters
    ----------
    time
        Time of the last of `poses`, in seconds.
    poses
        The body's recent poses, shape (ticks, bones + 1, 3).
    earliest_start
        The end of the body's previous gesture, in seconds.
    """
    limbs = _LIMB_MATRIX @ poses
    steps = limbs[2:] - limbs[:-2]  # over two ticks, which halves the jitter
    squared_speeds = (steps * steps).sum(axis=2).max(axis=1).tolist()
    peak = max(squared_speeds[-_PEAK_SPEED_TICKS:])
    onset = len(squared_speeds) - _PEAK_SPEED_TICKS + squared_speeds[-_PEAK_SPEED_TICKS:].index(peak)
    while onset > 0 and squared_speeds[onset] > _ONSET_SPEED_FRACTION**2 * peak:
        onset -= 1
    start = time - (len(limbs) - 2 - onset) / TICKS_PER_SECOND
    return OpenSpan(max(start, earliest_start), limbs[onset].tolist())
