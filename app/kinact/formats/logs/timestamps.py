"""Decoding of one clock from its cells: times of day, unpadded fractions, wrap-around and split fields."""

import re
from collections.abc import Sequence

import numpy as np

from kinact.formats.logs.roles import find_columns
from kinact.formats.text.grid import Grid
from kinact.utils.arrays import FloatArray, IntArray

# The date is ignored: its order of day and month is ambiguous, and midnight is detectable without it.
_TIME_OF_DAY = re.compile(r"(?<![\d:])(?:(\d{1,3}):)?(\d{1,2}):(\d{1,3})(?:[.,:](\d{1,12}))?")
_JOINED_TIME_OF_DAY = re.compile(r"(?<!\d)(\d\d?)[-_.](\d\d?)[-_.](\d\d?)[-_.,](\d{1,9})$")
_DECIMAL = re.compile(r"(\d{1,18})(?:\.(\d{1,12}))?")
# The periods of common wrapping clocks, in their own unit.
_PERIODS = (1, 60, 1e3, 3600, 6e4, 2**16, 86_400, 1e6, 3.6e6, 1e7, 8.64e7, 1e9, 2**31, 2**32)
_FRACTION_FIELDS = {
    1e3: re.compile(r"(?:.* )?(?:ms|msecs?|millis|milli ?sec(?:ond)?s?)"),
    1e6: re.compile(r"(?:.* )?(?:us|usecs?|micros|micro ?sec(?:ond)?s?)"),
    1e9: re.compile(r"(?:.* )?(?:ns|nsecs?|nanos|nano ?sec(?:ond)?s?)"),
}
_SECOND_FIELD = re.compile(r"(?!.*(?:milli|micro|nano|per) )(?:.* )?sec(?:ond)?s?")
_MINUTE_FIELD, _HOUR_FIELD = re.compile(r"(?:.* )?min(?:ute)?s?"), re.compile(r"(?:.* )?hours?")


def match_time_of_day(cell: str) -> re.Match[str] | None:
    """Find a time of day, whose groups are the hours, minutes, seconds and fraction.

    Parameters
    ----------
    cell
        Text such as `2024-02-01 10:15:03.250` or `15:03.25`.
    """
    return _TIME_OF_DAY.search(cell[:80]) or _JOINED_TIME_OF_DAY.search(cell[:80])


def decode_clock(grid: Grid, column: int, rows: IntArray) -> FloatArray:
    """Return a clock without wrap-around: in seconds for a text column, and otherwise in its own unit.

    Parameters
    ----------
    grid
        The table.
    column
        The index of the clock's column.
    rows
        The row indices. A cell that is not a time gives NaN.
    """
    if column in grid.text_columns:
        return _decode_times_of_day(grid.get_cells(column, rows.tolist()))
    values: FloatArray = grid.numbers[rows, column]
    if (seconds := _unpack_time_of_day(values)) is not None:
        return seconds
    if not _count_reversals(values):
        return values
    if (values % 1 > 0).any():
        matches = [_DECIMAL.fullmatch(cell) for cell in grid.get_cells(column, rows.tolist())]
        repaired = _add_fractions(np.floor(values), [(match and match[2]) or "" for match in matches])
        values = repaired if 2 * _count_reversals(repaired) < _count_reversals(values) else values
    return _unwrap_counter(values)


def _unpack_time_of_day(values: FloatArray) -> FloatArray | None:
    """Decode HHMMSS.fff or HHMMSSfff, which skips from 59 to 100 at each minute, to s or to ms."""
    if not (steps := np.diff(values)).size or not (step := float(np.median(steps))) > 0:
        return None
    scale = 1000 if step >= 1 else 1
    minutes, seconds = np.divmod(values / scale, 100)
    is_new_minute = np.diff(minutes) > 0
    if not is_new_minute.any() or not ((seconds < 60) & (minutes % 100 < 60) & (minutes < 2400)).all():
        return None
    unpacked: FloatArray = scale * (minutes // 100 * 3600 + minutes % 100 * 60 + seconds)
    return unpacked if np.diff(unpacked)[is_new_minute].max() < min(3 * step, scale) else None


def _count_reversals(values: FloatArray) -> int:
    return int((np.diff(values[np.isfinite(values)]) < 0).sum())


def _add_fractions(seconds: FloatArray, fractions: Sequence[str]) -> FloatArray:
    """Add the digits after the point, which a logger may have written as an integer without leading zeros."""
    decimal: FloatArray = seconds + np.array([float(f"0.{digits}") for digits in fractions])
    width = max(map(len, fractions))
    if any(digits.startswith("0") and digits != "0" for digits in fractions):
        return decimal
    unpadded: FloatArray = seconds + np.array([int(digits or 0) for digits in fractions]) / 10 ** (
        width + -width % 3
    )
    return unpadded if _count_reversals(unpadded) < _count_reversals(decimal) else decimal


def _decode_times_of_day(cells: Sequence[str]) -> FloatArray:
    matches = list(map(match_time_of_day, cells))
    fields = [match.groups("") if match else ("", "nan", "nan", "") for match in matches]
    hours, minutes, seconds = np.array([[float(part or 0) for part in row[:3]] for row in fields]).T
    fractions, has_hours = [row[3] for row in fields], any(row[0] for row in fields)
    if has_hours and not any(fractions) and (seconds > 60).mean() > 0.1:  # minutes:seconds:milliseconds
        values, has_hours = 60 * hours + minutes + seconds / 1000, False
    else:
        values = _add_fractions(3600 * hours + 60 * minutes + seconds, fractions)
    period = 43_200 if has_hours else 3600  # a twelve-hour clock's; a 24-hour clock wraps by two periods
    is_timed = np.isfinite(values)
    steps = np.diff(values[is_timed], prepend=np.nan)
    # A large step forward undoes a wrap, so that one invalid timestamp does not shift the rest.
    wrap_counts = np.where(np.abs(steps) > period / 2, -np.round(steps / period), 0)
    wrap_counts[(steps > 0) & (np.append(0, wrap_counts[:-1]) <= 0)] = 0
    values[is_timed] += np.cumsum(wrap_counts) * period
    return np.asarray(values)


def _unwrap_counter(values: FloatArray) -> FloatArray:
    """Undo the wrap-around of a counter such as the milliseconds of the second."""
    is_timed = np.isfinite(values)
    steps = np.diff(values[is_timed], prepend=np.nan)
    if not (steps > 0).any() or np.nanmin(values) < 0:
        return values
    step = np.median(steps[steps > 0])
    period = next((period for period in _PERIODS if np.nanmax(values) < period), None)
    is_wrap = steps < -1.5 * step
    if period is None or not is_wrap.any() or np.median(period + steps[is_wrap]) > 3 * step:
        return values
    unwrapped = values.copy()
    unwrapped[is_timed] += np.cumsum(is_wrap) * period
    return unwrapped


def decode_split_clock(
    grid: Grid, columns: Sequence[int], rows: IntArray
) -> tuple[FloatArray, int, int] | None:
    """Join whole seconds and their fraction from two columns, such as ROS's `sec` and `nsec`.

    Returns the seconds and the two column indices, or None if the clock is not split.

    Parameters
    ----------
    grid
        The table.
    columns
        The columns that may hold the whole seconds.
    rows
        The row indices.
    """
    for period, field in _FRACTION_FIELDS.items() if len(columns) > 1 else ():
        for fraction_column in find_columns(grid, field):
            fractions = grid.numbers[rows, fraction_column] / period
            # ROS writes 0 in both fields of a stamp that the publisher did not set.
            if not ((fractions > 0) & (fractions < 1)).any() or (fractions >= 1).any():
                continue
            for column in columns:
                whole = decode_clock(grid, column, rows)
                if column == fraction_column or not np.isfinite(whole).any() or (whole % 1 > 0).any():
                    continue
                if column in find_columns(grid, _SECOND_FIELD) or _is_carry_of(whole, fractions):
                    return (
                        _add_minutes_and_hours(grid, column, rows, whole) + fractions,
                        column,
                        fraction_column,
                    )
    return None


def _is_carry_of(whole: FloatArray, fractions: FloatArray) -> bool:
    """Return whether `whole` advances when `fractions` wraps, and rarely otherwise."""
    advances = np.diff(whole) != 0
    mismatch_count = (advances != (np.diff(fractions) < 0)).sum()
    return bool(mismatch_count <= 0.5 * _count_reversals(fractions) + 1 and not advances.all())


def _add_minutes_and_hours(grid: Grid, column: int, rows: IntArray, unwrapped: FloatArray) -> FloatArray:
    """Return whole seconds, from the minute and hour columns too if there are any."""
    seconds = grid.numbers[rows, column]
    minute_columns, hour_columns = find_columns(grid, _MINUTE_FIELD), find_columns(grid, _HOUR_FIELD)
    if not minute_columns or not (seconds <= 60).all():
        return unwrapped
    hours = grid.numbers[rows, hour_columns[0]] if hour_columns else 0
    return _unwrap_counter(3600 * hours + 60 * grid.numbers[rows, minute_columns[0]] + seconds)
