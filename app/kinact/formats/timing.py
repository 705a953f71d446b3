"""Repair of timestamps, and construction of a recording in time order, for every format with a clock."""

from collections.abc import Collection, Sequence

import numpy as np

from kinact.formats.notes import format_warning
from kinact.formats.options import SECONDS_PER_UNIT
from kinact.skeleton import Layout, Recording
from kinact.utils.arrays import BoolArray, FloatArray, IntArray

DEFAULT_RATE_HZ = 30.0
MAX_GAP_SECONDS = 7 * 86_400  # a longer gap means that the clock was set
_POSSIBLE_RATES_HZ, _COMMON_RATES_HZ = (0.9, 260.0), (8.0, 65.0)
_MIN_JUMP_SECONDS = 0.5
_MAX_OUTLIER_ROWS = 30
_REORDER_WINDOW_ROWS = 16
_MIN_EPOCH_SECONDS = 3600  # a clock that is 0 and then above this was not set at first


def find_time_units(step: float, typical_value: float, stated_units: Collection[str] = ()) -> list[str]:
    """Return the keys of `SECONDS_PER_UNIT` that fit a clock best. Several mean that it is ambiguous.

    Parameters
    ----------
    step
        The clock's typical increase per frame.
    typical_value
        One of its values, which may be a Unix time.
    stated_units
        The units that its name mentions.
    """

    def filter_units(rates: tuple[float, float], units: Collection[str]) -> list[str]:
        return [unit for unit in units if rates[0] * step <= 1 / SECONDS_PER_UNIT[unit] <= rates[1] * step]

    possible = filter_units(_POSSIBLE_RATES_HZ, SECONDS_PER_UNIT) or ["s"] * (1e-3 <= step < 4)
    stated = [unit for unit in possible if unit in stated_units]
    unix = [unit for unit in possible if 1.2e9 < typical_value * SECONDS_PER_UNIT[unit] < 3e9]
    return stated or unix or filter_units(_COMMON_RATES_HZ, possible) or possible


def compute_body_steps(values: FloatArray, bodies: IntArray) -> FloatArray:
    """Return each value minus the previous one of the same body, or NaN for a body's first row.

    Parameters
    ----------
    values, bodies
        Shape (row_count,), in file order.
    """
    order = np.argsort(bodies, kind="stable")
    steps = np.full(len(values), np.nan)
    steps[order[1:]] = np.where(np.diff(bodies[order]) == 0, np.diff(values[order]), np.nan)
    return steps


def estimate_frame_step(values: FloatArray, bodies: IntArray) -> float:
    """Return the clock's typical increase per frame, or 0 if it never changes.

    Parameters
    ----------
    values, bodies
        Shape (row_count,), in file order, which may be reversed or shuffled.
    """
    steps = compute_body_steps(values, bodies)
    if 4 * (steps < 0).sum() > (steps > 0).sum():
        order = np.argsort(values, kind="stable")
        steps = compute_body_steps(values[order], bodies[order])
    return float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.0


def repair_times(seconds: FloatArray, bodies: IntArray) -> tuple[FloatArray, list[str]]:
    """Return the timestamps with outliers interpolated and clock changes removed, and warnings.

    Parameters
    ----------
    seconds, bodies
        Finite timestamps and tracking ids, shape (row_count,), in file order.
    """
    steps = np.diff(seconds)
    if steps.min(initial=0) >= 0 and steps.max(initial=0) < _MIN_EPOCH_SECONDS:
        return seconds, []
    warnings = []
    is_invalid = _find_unset_times(seconds)
    step = estimate_frame_step(seconds[~is_invalid], bodies[~is_invalid]) or 1 / DEFAULT_RATE_HZ
    step = min(step, 10.0)
    body_steps = compute_body_steps(seconds[~is_invalid], bodies[~is_invalid])
    is_sequential = (body_steps < 0).sum() <= max((body_steps > 0).sum() / 3, 1)
    if is_sequential:
        is_invalid[~is_invalid] = _find_outliers(seconds[~is_invalid], step)
    if is_invalid.any():
        rows, valid_rows = np.arange(len(seconds)), np.flatnonzero(~is_invalid)
        extrapolation = step * (rows - rows.clip(valid_rows[0], valid_rows[-1]))
        seconds = np.interp(rows, valid_rows, seconds[valid_rows]) + extrapolation
        warnings.append(f"{is_invalid.sum()} of {len(rows)} timestamps were invalid and are interpolated.")
    if is_sequential and len(changes := _find_clock_changes(seconds, bodies, step)):
        jumps = np.zeros(len(seconds))
        jumps[changes] = seconds[changes] - seconds[changes - 1] - step
        seconds = seconds - np.cumsum(jumps)
        warnings.append(
            f"the clock jumps by {jumps[changes[0]]:+.6g} s at {seconds[changes[0]] - seconds[0]:.1f} s"
            + f", and {len(changes) - 1} more times" * (len(changes) > 1)
            + "; the later frames are joined to the earlier ones."
        )
    if (compute_body_steps(seconds, bodies) < 0).any():
        warnings.append("the rows are not in time order, and are sorted.")
    return seconds, list(map(format_warning, warnings))


def _find_unset_times(seconds: FloatArray) -> BoolArray:
    """Flag the 0 or -1 that a logger writes when it has no timestamp."""
    is_unset = (seconds == 0) | np.isin(seconds, [-unit for unit in SECONDS_PER_UNIT.values()])
    if is_unset.all() or seconds[~is_unset].min() < _MIN_EPOCH_SECONDS:
        return np.zeros(len(seconds), bool)
    return np.asarray(is_unset)


def _find_outliers(seconds: FloatArray, step: float) -> BoolArray:
    """Flag each run that the clock jumps to and then returns from."""
    is_outlier = np.zeros(len(seconds), bool)
    jump_rows = (np.flatnonzero(np.abs(np.diff(seconds)) > max(_MIN_JUMP_SECONDS, 10 * step)) + 1).tolist()
    for index, start in enumerate(jump_rows):
        for end in () if is_outlier[start - 1] else jump_rows[index + 1 : index + 4]:
            before, run, after = seconds[start - 1], seconds[start:end], seconds[end]
            if (
                0 <= after - before <= 2 * step * (len(run) + 1) + _MIN_JUMP_SECONDS
                and (len(run) <= _MAX_OUTLIER_ROWS or np.ptp(run) == 0)
                and ((run < before) | (run > after)).all()
            ):
                is_outlier[start:end] = True
                break
    return is_outlier


def _find_clock_changes(seconds: FloatArray, bodies: IntArray, step: float) -> IntArray:
    """Return the rows at which the clock was set back, or forward by more than `MAX_GAP_SECONDS`."""
    steps = np.diff(seconds, prepend=seconds[0])
    body_steps = compute_body_steps(seconds, bodies)
    # A file may list one body after the other, so a new body may start at an earlier time.
    is_change = (steps < -1.5 * step) & ((body_steps < 0) | (seconds < seconds[0] - _MIN_EPOCH_SECONDS))
    for row in np.flatnonzero(is_change).tolist():
        # Rows that are only out of order have a forward jump near the backward one.
        nearby = steps[max(row - _REORDER_WINDOW_ROWS, 0) : row + _REORDER_WINDOW_ROWS]
        is_reordering = (
            -steps[row] < 2 * _REORDER_WINDOW_ROWS * step and nearby.max() > step / 2 - steps[row] / 2
        )
        is_change[row] = not is_reordering
    return np.flatnonzero(is_change | (steps > MAX_GAP_SECONDS))


def build_recording(
    name: str,
    layout: Layout,
    seconds: FloatArray,
    positions: FloatArray,
    *,
    bodies: IntArray | None = None,
    states: FloatArray | IntArray | None = None,
    hand_states: IntArray | None = None,
    frame_numbers: FloatArray | None = None,
    notes: Sequence[str] = (),
    merge_bodies: bool = False,
) -> Recording:
    """Return a recording whose times are repaired and in order.

    Parameters
    ----------
    name, layout, positions, bodies, states, hand_states, frame_numbers, notes
        As for `Recording.from_rows`.
    seconds
        The timestamp of each row. A row whose timestamp is not finite is dropped.
    merge_bodies
        Whether different bodies less than a quarter of a frame apart share a frame, for loggers that read
        the clock once per body.
    """
    ids = np.zeros(len(seconds), np.uint64) if bodies is None else bodies
    is_timed = np.abs(seconds) < 1e15
    timed_rows = np.flatnonzero(is_timed)
    times, warnings = repair_times(seconds[timed_rows], ids[timed_rows])
    order = np.argsort(times, kind="stable")
    times, indices = times[order], timed_rows[order]
    untimed_positions = positions[~is_timed]
    if dropped_count := int((np.abs(untimed_positions) > 0).any(axis=(1, 2)).sum()):
        warnings.append(format_warning(f"{dropped_count} rows without a valid timestamp were dropped."))
    if merge_bodies and len(times) and (ids != ids[0]).any():
        step = estimate_frame_step(times, ids[indices]) or 1 / DEFAULT_RATE_HZ
        is_frame_start = np.append(True, (np.diff(times) > step / 4) | (np.diff(ids[indices]) == 0))
        times = times[is_frame_start][np.cumsum(is_frame_start) - 1]
    rows = (
        slice(None) if np.array_equal(indices, np.arange(len(seconds))) else indices
    )  # a slice avoids a copy
    return Recording.from_rows(
        layout,
        times,
        positions[rows],
        ids[rows],
        None if states is None else states[rows],
        name,
        [*notes, *warnings],
        None if hand_states is None else hand_states[rows],
        None if frame_numbers is None or not (np.abs(frame_numbers) < 2**53).all() else frame_numbers[rows],
    )
