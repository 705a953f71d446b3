"""Detection of the rest before a gesture, and of the gesture's interval in a raw take.

People are never completely still, so speed alone merges consecutive gestures. The distance from the rest
pose locates a gesture. Speed only refines its boundaries and detects a held pose.
"""

from dataclasses import dataclass

import numpy as np

from kinact.utils.arrays import BoolArray, FloatArray
from kinact_recorder.capture.motion import RATE_HZ, SPEED_RADIUS_SAMPLES, MotionProfile

MIN_STILL_THRESHOLD_METRES_PER_SECOND = 0.12
STILL_FRACTION_OF_PEAK_SPEED = 0.12
STILL_MULTIPLE_OF_NOISE = 2.0
MIN_MOVEMENT_METRES = 0.08
REST_FRACTION_OF_PEAK = 0.33  # of the largest distance from the rest pose
STILL_REST_FRACTION_OF_PEAK = 0.5  # for hands that stop somewhere other than where they started
MIN_PAUSE_SECONDS = 0.45  # a shorter return to rest is part of the gesture
MIN_HOLD_SECONDS = 2.0  # a shorter stop away from rest is a pause within a movement
STILL_FILTER_SAMPLES = 7  # the width of a majority filter, against joints that jump briefly

MAX_READY_METRES_PER_SECOND = 0.35
EARLY_START_SECONDS = 0.4  # people start slightly before the cue
MIN_READY_POSE_SECONDS = 2.0
REST_TOLERANCE_METRES = 0.03
REST_TOLERANCE_FRACTION = 0.12  # of the range of `MotionProfile.rest_deviation`


@dataclass(frozen=True)
class Trim:
    """A gesture's interval.

    Parameters
    ----------
    start, end
        Seconds in the recording.
    is_hold
        Whether it ends in a held pose, and not at rest.
    is_complete
        False if the recording ends before the gesture can be seen to end.
    """

    start: float
    end: float
    is_hold: bool
    is_complete: bool


def find_rest_time(profile: MotionProfile) -> float | None:
    """Return a time shortly before the end at which the body is ready for a gesture, or None.

    The body is ready if it is slow, and either in its most relaxed pose or in one that it has held for
    `MIN_READY_POSE_SECONDS`.

    Parameters
    ----------
    profile
        The movement up to now.
    """
    speed, deviation = profile.speed[:-SPEED_RADIUS_SAMPLES], profile.rest_deviation[:-SPEED_RADIUS_SAMPLES]
    if len(speed) < EARLY_START_SECONDS * RATE_HZ:
        return None
    is_ready = speed < max(MAX_READY_METRES_PER_SECOND, 2 * _compute_still_threshold(speed))
    if not is_ready[-round(MIN_READY_POSE_SECONDS * RATE_HZ) :].all():
        tolerance = max(REST_TOLERANCE_METRES, REST_TOLERANCE_FRACTION * float(np.ptp(deviation)))
        is_ready &= deviation < deviation.min() + tolerance
    is_ready[: -round(EARLY_START_SECONDS * RATE_HZ)] = False
    return float(profile.times[np.where(is_ready, speed, np.inf).argmin()]) if is_ready.any() else None


def find_trim(
    profile: MotionProfile, rest_time: float = 0.0, min_hold_seconds: float = MIN_HOLD_SECONDS
) -> Trim | None:
    """Return the first large movement after `rest_time`, or None if the body stays still.

    A movement lasts from leaving rest until returning to it. A held pose lasts until the end of the hold.

    Parameters
    ----------
    profile
        The raw take.
    rest_time
        A time in seconds at which the body is at rest.
    min_hold_seconds
        The shortest stop away from rest that is a held pose.
    """
    origin = min(int(profile.times.searchsorted(rest_time)), len(profile.times) - 1)
    distances, speed = profile.compute_pose_distances(origin)[origin:], profile.speed[origin:]
    if distances.max() < MIN_MOVEMENT_METRES:
        return None
    fractions = distances / distances.max()
    is_slow = np.pad(speed < _compute_still_threshold(speed), STILL_FILTER_SAMPLES // 2, "edge")
    is_still = np.convolve(is_slow, np.ones(STILL_FILTER_SAMPLES), "valid") > STILL_FILTER_SAMPLES / 2
    is_at_rest = (fractions < REST_FRACTION_OF_PEAK) | (is_still & (fractions < STILL_REST_FRACTION_OF_PEAK))
    peak = int((fractions > (1 + STILL_REST_FRACTION_OF_PEAK) / 2).argmax())
    pauses = _find_runs(is_at_rest, MIN_PAUSE_SECONDS)
    departure = max([stop for _, stop in pauses if stop <= peak], default=int(is_at_rest.argmin()))
    arrival = min([start for start, _ in pauses if start > peak], default=None)
    times = profile.times[origin:].tolist()
    first = departure - _count_approach_samples(distances[departure::-1], is_still[departure::-1])
    holds = _find_runs((is_still & ~is_at_rest)[:arrival], min_hold_seconds)
    if hold_stops := [stop for _, stop in holds if stop > peak]:
        return Trim(times[first], times[hold_stops[0] - 1], is_hold=True, is_complete=True)
    last = int(np.flatnonzero(~is_at_rest)[-1]) if arrival is None else arrival
    last += _count_approach_samples(distances[last:], is_still[last:])
    return Trim(times[first], times[last], is_hold=False, is_complete=arrival is not None)


def _compute_still_threshold(speed: FloatArray) -> float:
    noise = min(STILL_MULTIPLE_OF_NOISE * float(np.quantile(speed, 0.15)), float(speed.max()) / 4)
    return max(
        MIN_STILL_THRESHOLD_METRES_PER_SECOND, STILL_FRACTION_OF_PEAK_SPEED * float(speed.max()), noise
    )


def _count_approach_samples(distances: FloatArray, is_still: BoolArray) -> int:
    """Return for how many samples the pose continues to move towards rest."""
    later_distances = np.pad(distances, (0, SPEED_RADIUS_SAMPLES), "edge")[SPEED_RADIUS_SAMPLES:]
    return int((is_still | (later_distances >= distances)).argmax())


def _find_runs(mask: BoolArray, min_seconds: float) -> list[tuple[int, int]]:
    """Return the start and the exclusive stop of each run of True that lasts at least `min_seconds`."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    runs = zip(edges[::2], edges[1::2], strict=True)
    return [(start, stop) for start, stop in runs if stop - start >= min_seconds * RATE_HZ]
