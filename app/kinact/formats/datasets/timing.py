"""Conversion of the times in labels.csv to seconds from each recording's first frame.

A file's own clock need not start at 0, and labels may be on that clock, on elapsed time or in frames.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kinact.errors import KinactError
from kinact.formats.datasets.columns import CLOCK_COLUMN
from kinact.formats.datasets.labels import LABELS_FILE, LabelRow
from kinact.formats.registry import detect_format, find_format_by_filename
from kinact.formats.text.tables import open_binary
from kinact.skeleton import BACKGROUND_LABEL, Recording, Span
from kinact.utils.arrays import FloatArray
from kinact.utils.names import normalize_keyword
lazy from kinact.skeleton.activity import (
    BEFORE_POINT_SECONDS,
    SAMPLE_COUNT,
    PoseSeries,
    compute_movement_range,
)
lazy from kinact.skeleton.identity import extract_track, group_rows_by_person

ELAPSED_CLOCK, FILE_CLOCK = "elapsed", "file"  # the values of the clock column
TOLERANCE_SECONDS = 0.25  # a smaller clock origin, or overshoot of the recording, is negligible
ROUNDING_STEPS_SECONDS = (0.05, 0.01, 0.001, 0.0001)  # of times that are copied from the file
MAX_COINCIDENCE_PROBABILITY = 0.002  # that arbitrary times are all times of frames
MIN_ACTIVITY_RATIO = 20.0  # between the least active label on one clock and that on the other
NOISE_METRES = 0.05
_KINACT_CSV_FROM_ZERO = re.compile(rb"(?:\xef\xbb\xbf)?time,body,[^\n]*\n0(?:\.0*)?,")


@dataclass(frozen=True, eq=False)
class FileTiming:
    """The rows of one file, before its clock is chosen.

    Parameters
    ----------
    spans
        A span per row. Those of `undecided` rows still have the row's own times.
    undecided
        The indices of the rows that may be on either clock.
    origin
        The seconds on the file's clock at its first frame.
    clock
        `ELAPSED_CLOCK` or `FILE_CLOCK` if the file shows which one the `undecided` rows are on.
    """

    spans: tuple[Span, ...]
    undecided: frozenset[int] = frozenset()
    origin: float = 0.0
    clock: str | None = None

    def resolve_spans(self, default_clock: str | None) -> tuple[Span, ...]:
        """Return the spans in seconds from the first frame.

        Parameters
        ----------
        default_clock
            The clock of the dataset's other files, if they agree. It applies if `clock` is None.
        """
        clock = self.clock or default_clock
        if self.undecided and clock is None:
            raise KinactError(
                f"its time column starts at {self.origin:.10g} s, and its labels fit both that clock and the "
                f"time since its first row; add a column {CLOCK_COLUMN} to {LABELS_FILE}, with "
                f"{FILE_CLOCK} or {ELAPSED_CLOCK}"
            )
        offset = self.origin if clock == FILE_CLOCK else 0.0
        return tuple(
            _shift_span(span, offset) if index in self.undecided else span
            for index, span in enumerate(self.spans)
        )


def needs_recording(path: Path, rows: Sequence[LabelRow]) -> bool:
    """Return whether the rows' times cannot be interpreted without loading the recording.

    Parameters
    ----------
    path
        The recording's file.
    rows
        The rows that name it.
    """
    timed_rows = [row for row in rows if row.start is not None]
    if any(row.is_in_frames for row in timed_rows):
        return True
    if all(_get_clock(row) == ELAPSED_CLOCK for row in timed_rows):
        return False
    if (known := find_format_by_filename(path.name)) and known.is_binary:
        return False
    with open_binary(path) as file:
        if _KINACT_CSV_FROM_ZERO.match(file.read(8192)):
            return False
    return not detect_format(path).kind  # published datasets are timed from their first frame


def analyze_timing(path: Path, rows: Sequence[LabelRow], load: Callable[[], Recording]) -> FileTiming:
    """Convert frame numbers to seconds, and infer the clock of the other rows.

    Parameters
    ----------
    path
        The recording's file.
    rows
        The rows that name it.
    load
        Reads the recording. It is called only if `needs_recording`.
    """
    spans = [Span(row.label, row.start, row.end, row.body) for row in rows]
    if not needs_recording(path, rows):
        return FileTiming(tuple(spans))
    recording = load()
    origin = recording.clock_origin
    frame_numbers = _select_frame_numbers(recording, [row for row in rows if row.is_in_frames])
    undecided = []
    for index, row in enumerate(rows):
        if row.start is None or row.end is None:
            continue
        if row.is_in_frames:
            start, end = (_convert_frame(frame, frame_numbers, recording) for frame in (row.start, row.end))
            spans[index] = Span(row.label, start, end, row.body)
        elif _get_clock(row) == FILE_CLOCK:
            spans[index] = _shift_span(spans[index], origin)
        elif _get_clock(row) is None and abs(origin) > TOLERANCE_SECONDS:
            undecided.append(index)
    clock = _infer_clock(recording, [spans[index] for index in undecided]) if undecided else None
    return FileTiming(tuple(spans), frozenset(undecided), origin, clock)


def _get_clock(row: LabelRow) -> str | None:
    clock = normalize_keyword(row.extra.get(CLOCK_COLUMN, ""))
    return clock if clock in (ELAPSED_CLOCK, FILE_CLOCK) else None


def _shift_span(span: Span, offset: float) -> Span:
    if span.start is None or span.end is None:
        return span
    return Span(span.label, round(span.start - offset, 6), round(span.end - offset, 6), span.body)


def _select_frame_numbers(recording: Recording, rows: Sequence[LabelRow]) -> FloatArray:
    """Return the file's own frame counter, unless more rows fit a count from 0."""
    indices = np.arange(len(recording), dtype=float)
    if recording.frame_numbers is None or (np.diff(recording.frame_numbers) < 0).any():
        return indices
    return max(
        (recording.frame_numbers.astype(float), indices),
        key=lambda numbers: sum(
            numbers[0] - 1 <= (row.start or 0) and (row.end or 0) <= numbers[-1] + 1 for row in rows
        ),
    )


def _convert_frame(frame: float, frame_numbers: FloatArray, recording: Recording) -> float:
    """Return a frame's time, extrapolated outside the recording so that it is reported as out of range."""
    first, last = frame_numbers[0], frame_numbers[-1]
    excess = frame - min(max(frame, first), last)
    seconds = np.interp(frame, frame_numbers, recording.times)
    return round(float(seconds + excess * recording.duration / max(last - first, 1)), 6)


def _infer_clock(recording: Recording, spans: Sequence[Span]) -> str | None:
    """Return the clock on which `spans` fit the recording, or None if both are plausible."""
    times = np.array([(span.start, span.end) for span in spans], float)
    by_clock = {ELAPSED_CLOCK: times, FILE_CLOCK: times - recording.clock_origin}
    limit = recording.duration + TOLERANCE_SECONDS
    fit_counts = {
        clock: int(((shifted[:, 0] >= -TOLERANCE_SECONDS) & (shifted[:, 1] <= limit)).sum())
        for clock, shifted in by_clock.items()
    }
    worse, better = sorted(by_clock, key=fit_counts.__getitem__)
    if not fit_counts[better]:  # they are reported as out of range, or clipped
        return min(by_clock, key=lambda clock: abs(by_clock[clock][:, 0].min()))
    if 2 * fit_counts[worse] < fit_counts[better]:
        return better
    is_gesture = [span.label != BACKGROUND_LABEL for span in spans]
    step = _find_rounding_step(times)
    if len(copied := [clock for clock in by_clock if _are_timestamps(by_clock[clock], recording, step)]) == 1:
        return copied[0]
    if clock_by_movement := _compare_movement(recording, {c: t[is_gesture] for c, t in by_clock.items()}):
        return clock_by_movement
    return better if fit_counts[worse] < fit_counts[better] == len(spans) else None


def _are_timestamps(times: FloatArray, recording: Recording, step: float) -> bool:
    """Return whether all `times` are frame times rounded to `step` seconds, and not by coincidence."""
    values, frame_times, tolerance = np.unique(times), np.sort(recording.times), step / 2 + 1e-6
    following = frame_times.searchsorted(values - tolerance).clip(max=len(frame_times) - 1)
    probability = min(step * len(frame_times) / max(recording.duration, step), 1.0) ** len(values)
    is_frame_time = np.abs(frame_times[following] - values) <= tolerance
    return probability <= MAX_COINCIDENCE_PROBABILITY and bool(is_frame_time.all())


def _find_rounding_step(times: FloatArray) -> float:
    """Return the largest of `ROUNDING_STEPS_SECONDS` that divides every one of `times`, or else the last."""
    steps = (s for s in ROUNDING_STEPS_SECONDS if np.abs(times - s * np.round(times / s)).max() < 1e-6)
    return next(steps, ROUNDING_STEPS_SECONDS[-1])


def _compare_movement(recording: Recording, by_clock: dict[str, FloatArray]) -> str | None:
    """Return the clock on which the labels contain far more movement, if there is one."""
    people, times = group_rows_by_person(recording), by_clock[ELAPSED_CLOCK]
    if len(people) != 1 or not len(times):
        return None
    series = PoseSeries(extract_track(recording, people[0]))
    is_point = times[:, 0] == times[:, 1]
    min_activities, totals = {}, {}
    for clock, intervals in by_clock.items():
        starts, ends = intervals[:, 0] - is_point * BEFORE_POINT_SECONDS, intervals[:, 1]
        poses = np.array(list(map(series.sample_poses, starts, ends, strict=True)))
        ranges = np.array(list(map(compute_movement_range, poses)))
        offsets = np.linalg.norm(poses + series.median_pose, axis=(2, 3))
        distances = np.where(is_point, offsets[:, SAMPLE_COUNT // 2 :].mean(axis=1), offsets.mean(axis=1))
        # Repetitions are nearly periodic, so on the wrong clock only the first or last label may mark rest.
        min_activities[clock] = (ranges.min() + NOISE_METRES) * (distances.min() + NOISE_METRES) ** 2
        totals[clock] = np.array([ranges.sum(), distances.sum()])
    worse, better = sorted(by_clock, key=min_activities.__getitem__)
    if min_activities[better] >= MIN_ACTIVITY_RATIO * min_activities[worse]:
        return better
    # A held pose has little movement but is far from the rest pose, so both totals must agree.
    min_ratios = 1 + 2 / np.sqrt(len(times)), 1  # fewer labels need a larger difference
    is_clear = (totals[better] > totals[worse] * min_ratios).all()
    return better if is_clear and not is_point.any() else None
