"""Selection of a table's clock column, and inference of its unit."""

from collections.abc import Collection, Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from kinact.errors import KinactError
from kinact.formats.joint_names import split_words
from kinact.formats.logs.roles import FRAME, TIME, find_columns
from kinact.formats.logs.timestamps import decode_clock, decode_split_clock, match_time_of_day
from kinact.formats.options import SECONDS_PER_UNIT, ReadOptions
from kinact.formats.text.grid import Grid, sample_evenly
from kinact.formats.timing import DEFAULT_RATE_HZ, compute_body_steps, estimate_frame_step, find_time_units
from kinact.utils.arrays import BoolArray, FloatArray, IntArray

_UNIT_NAMES = {
    **{"s": "seconds", "ms": "milliseconds", "us": "microseconds"},
    **{"ticks": "ticks of 100 ns", "ns": "nanoseconds"},
}
_UNIT_WORDS = {
    "s": ("s", "sec", "secs", "seconds"),
    "ms": ("ms", "msec", "millis", "millisecond", "milliseconds"),
    "us": ("us", "\u00b5s", "usec", "micros", "microseconds"),
    "ticks": ("ticks",),
    "ns": ("ns", "nsec", "nanos", "nanoseconds"),
}


class _Quality(IntEnum):
    """The kinds of clock, best first."""

    FINE = 0
    COARSE = 1  # several frames share a timestamp
    COUNTER = 2  # frame numbers, without a rate


class _Clock(NamedTuple):
    quality: _Quality
    seconds: FloatArray
    note: str


def read_times(
    grid: Grid,
    rows: IntArray,
    bodies: IntArray,
    has_body: BoolArray,
    unused_columns: Collection[int],
    options: ReadOptions,
) -> tuple[FloatArray, str]:
    """Return the seconds of each skeleton, and a note. A row with neither a time nor a body gives NaN.

    Parameters
    ----------
    grid
        The table.
    rows, bodies, has_body
        For each skeleton: its row index, its tracking id, and whether any joint has a position.
    unused_columns
        The columns that may be a clock without being named as one.
    options
        `rate` and `time_unit` replace the inference.
    """
    named_columns, counter_columns = find_columns(grid, TIME), find_columns(grid, FRAME)
    columns = [*named_columns, *counter_columns, *_find_increasing_columns(grid, rows, unused_columns)]
    columns = list(dict.fromkeys(columns))
    split_clock = None if options.rate else decode_split_clock(grid, columns, rows)
    if split_clock and np.isfinite(split_clock[0][has_body]).all():
        seconds, whole, fraction = split_clock
        return seconds, f"Time: {grid.describe_column(whole)} plus {grid.describe_column(fraction)}."
    clocks, errors = [], []
    for column in columns:
        try:
            values = _read_values(grid, column, rows, has_body, is_named=column in named_columns)
            if values is not None:
                roles = column in named_columns, column in counter_columns
                clocks += _interpret_clock(grid, column, values, bodies, *roles, options)
        except KinactError as error:
            errors.append(error)
    best = min(clocks, key=lambda clock: clock.quality, default=None)
    if options.rate:
        best = next((clock for clock in clocks if clock.quality == _Quality.COUNTER), None)
    elif errors and (best is None or best.quality == _Quality.COUNTER):
        raise errors[0]
    if best is not None:
        return best.seconds, best.note
    rate = options.rate or DEFAULT_RATE_HZ
    reason = "as specified" if options.rate else "since the file has no clock (--rate)"
    return _count_frames(bodies) / rate, f"Time: {rate:g} frames per second, {reason}."


def _find_increasing_columns(grid: Grid, rows: IntArray, candidates: Collection[int]) -> Iterator[int]:
    for column in sorted(candidates):
        if column in grid.text_columns:
            if any(map(match_time_of_day, grid.get_cells(column, sample_evenly(rows[:2000].tolist(), 3)))):
                yield column
        else:
            steps = np.diff(grid.numbers[rows[:2000], column])
            if (steps > 0).sum() > max(len(steps) / 8, 10 * (steps < 0).sum()):
                yield column


def _read_values(
    grid: Grid, column: int, rows: IntArray, has_body: BoolArray, *, is_named: bool
) -> FloatArray | None:
    """Return a decoded column, or None if it is no clock. A named one needs a value for every body."""
    values = decode_clock(grid, column, rows)
    is_missing = np.isnan(values) & has_body
    if is_named and is_missing.any() and (np.isfinite(values).any() or column in grid.text_columns):
        raise grid.create_cell_error(int(rows[is_missing.argmax()]), column, "a time")
    return None if is_missing.any() or np.isnan(values).all() else values


def _interpret_clock(
    grid: Grid,
    column: int,
    values: FloatArray,
    bodies: IntArray,
    is_named: bool,
    is_counter: bool,
    options: ReadOptions,
) -> list[_Clock]:
    """Return the clock that a column is, or an empty list."""
    title, is_timed = grid.describe_column(column), np.isfinite(values)
    typical_value = float(np.median(values[is_timed]))
    steps = compute_body_steps(values[is_timed], bodies[is_timed])
    steps = steps[np.isfinite(steps)]
    if not (step := estimate_frame_step(values[is_timed], bodies[is_timed])):
        if is_named and len(steps) > (3 * DEFAULT_RATE_HZ if abs(typical_value) < 1e10 else 1):
            raise KinactError(
                f"{grid.name}: the time in {title} never changes. Has a spreadsheet rounded it?\n"
                "Specify the frames per second: --rate HZ"
            )
        return []
    is_coarse = (steps == 0).mean() > 0.6
    unit = "s" if column in grid.text_columns else None if is_counter else options.time_unit
    has_small_integer_steps = step < 8 and not (steps % 1).any()
    if unit is None and has_small_integer_steps:
        unit = "s" if is_coarse and is_named else "frames"
    if unit == "frames":
        rate = options.rate or DEFAULT_RATE_HZ
        note = f"Time: {title} counts frames, at {rate:g} per second (--rate)."
        return [] if is_coarse else [_Clock(_Quality.COUNTER, (values - values[is_timed][0]) / rate, note)]
    if not (unit := unit or _infer_unit(grid, column, step, typical_value, is_named=is_named)):
        return []
    seconds = values * SECONDS_PER_UNIT[unit]
    note = f"Time: {title}, {'a time of day' if column in grid.text_columns else 'in ' + _UNIT_NAMES[unit]}"
    if is_coarse:
        seconds = _interpolate_ticks(seconds, _count_frames(bodies))
        return [_Clock(_Quality.COARSE, seconds, f"{note}; frames are interpolated between its ticks.")]
    return [_Clock(_Quality.FINE, seconds, note + ".")]


def _infer_unit(grid: Grid, column: int, step: float, typical_value: float, *, is_named: bool) -> str | None:
    words = set(split_words(grid.header[column]))
    stated_units = [unit for unit, synonyms in _UNIT_WORDS.items() if words.intersection(synonyms)]
    units = find_time_units(step, typical_value, stated_units)
    if len(units) == 1 or not (units or is_named):
        return units[0] if units else None
    candidates = " or ".join(_UNIT_NAMES[unit] for unit in units) or "no common unit"
    raise KinactError(
        f"{grid.name}: the time in {grid.describe_column(column)} steps by {step:.6g}, which fits "
        f"{candidates}.\nSpecify --time-unit {'|'.join(units) or 'UNIT'}, or the frames per second: --rate HZ"
    )


def _count_frames(bodies: IntArray) -> FloatArray:
    """Return each row's frame index. A frame ends before the first body that repeats."""
    if (bodies == bodies[0]).all():
        return np.arange(len(bodies), dtype=float)
    frames, frame, seen_bodies = np.empty(len(bodies)), 0, set[int]()
    for row, body in enumerate(bodies.tolist()):
        if body in seen_bodies:
            frame, seen_bodies = frame + 1, set()
        seen_bodies.add(body)
        frames[row] = frame
    return frames


def _interpolate_ticks(seconds: FloatArray, frames: FloatArray) -> FloatArray:
    """Give each frame its own time, from a clock that ticks once in several frames."""
    steps = np.nan_to_num(np.diff(seconds))
    tick_rows = np.flatnonzero(steps) + 1
    if (steps > 0).sum() < 2:
        return frames / DEFAULT_RATE_HZ
    tick = np.median(steps[steps > 0])
    frame_step = float(np.median(tick / np.maximum(np.diff(frames[tick_rows]), 1)))
    # A frame is timed from the tick before it, so that a gap or a clock change stays at its own row.
    indices = np.searchsorted(tick_rows, np.arange(len(seconds)), "right")
    starts = np.append(frames[tick_rows[0]] - max(tick / frame_step, frames[tick_rows[0]]), frames[tick_rows])
    lengths = np.maximum(np.diff(starts, append=max(frames[-1] + 1, starts[-1] + tick / frame_step)), 1)
    return np.asarray(seconds + tick * (frames - starts[indices]) / lengths[indices])
