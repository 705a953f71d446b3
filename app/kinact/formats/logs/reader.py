"""The readers of tables and JSON logs: joints first, then axes, bodies and time."""

import re
from pathlib import Path

import numpy as np

from kinact.errors import KinactError
from kinact.formats.calibration.axes import (
    Convention,
    convert_to_sensor_axes,
    has_kinect_axes,
)
from kinact.formats.format import Format
from kinact.formats.kinact_csv import parse_native_header
from kinact.formats.limits import MAX_CELLS, MAX_FRAMES, MAX_LINES, check_limit, check_size
from kinact.formats.logs.bodies import read_body_ids
from kinact.formats.logs.clock import read_times
from kinact.formats.logs.roles import FRAME, find_columns
from kinact.formats.logs.skeletons import create_untracked_error, extract_native_skeletons, extract_skeletons
from kinact.formats.logs.states import read_hand_states
from kinact.formats.options import ReadOptions
from kinact.formats.text.delimited import parse_table
from kinact.formats.text.grid import Grid
from kinact.formats.text.json_stream import count_records_if_many
from kinact.formats.text.numeric import count_lines_if_large
from kinact.formats.text.tables import read_text
from kinact.formats.timing import build_recording
from kinact.skeleton import Recording
from kinact.skeleton.recording import has_valid_position
from kinact.utils.arrays import iter_chunks
lazy from kinact.formats.logs.json_records import read_json_grid

LOG_OPTIONS = frozenset(("units", "up", "joints", "columns", "time_unit"))
_PREVIEW_LENGTH = 2**18  # characters


def read_table(path: Path, options: ReadOptions, convention: Convention = Convention.UNKNOWN) -> Recording:
    """Read a delimited table, which may be Kinact's CSV.

    Parameters
    ----------
    path
        The file.
    options
        The reading options.
    convention
        What the format specifies about its axes.
    """
    if line_count := count_lines_if_large(path):
        _check_projected_size(path, line_count, options)
    return _read_grid(parse_table(read_text(path), path.name), path.stem, options, convention)


def _check_projected_size(path: Path, line_count: int, options: ReadOptions) -> None:
    """Reject an oversized table from its first lines and its line count, before it is loaded."""
    preview = read_text(path, size=_PREVIEW_LENGTH).rpartition("\n")[0]
    try:
        grid = parse_table(preview, path.name)
    except KinactError:
        return
    row_count = line_count - sum(len(line) >= 5 for line in preview.split("\n")) + len(grid)
    _check_row_count(grid, row_count, options)


def _check_row_count(preview: Grid, row_count: int, options: ReadOptions) -> None:
    """Check the limits for a file of `row_count` rows that starts with `preview`."""
    try:
        skeletons = extract_skeletons(preview, options)
    except KinactError:
        check_limit(preview.name, row_count, MAX_FRAMES, "rows")
    else:
        # With one joint per row, the last skeleton of `preview` may be incomplete.
        skeleton_count = len(skeletons.rows) - (len(skeletons.rows) < len(preview))
        check_size(preview.name, row_count * skeleton_count // len(preview), len(skeletons.layout))
    check_limit(preview.name, row_count * len(preview.header), MAX_CELLS, "cells")


def _read_json(path: Path, options: ReadOptions) -> Recording:
    if (record_count := count_records_if_many(path)) > MAX_FRAMES:
        check_limit(path.name, record_count, MAX_LINES, "records")
        try:
            preview = read_json_grid(path, max_chunk_count=1)
        except KinactError:
            check_size(path.name, record_count, 0)
        else:
            _check_row_count(preview, record_count, options)
    return _read_grid(read_json_grid(path), path.stem, options, Convention.UNKNOWN)


def _read_grid(grid: Grid, stem: str, options: ReadOptions, convention: Convention) -> Recording:
    header = None if options.joints or options.columns else parse_native_header(tuple(grid.header))
    skeletons = extract_native_skeletons(grid, header) if header else extract_skeletons(grid, options)
    layout, positions, rows = skeletons.layout, skeletons.positions, skeletons.rows
    has_body_column = bool(header and header.has_body_column)
    is_native = bool(header) and has_kinect_axes(layout, positions, has_body_column=has_body_column)
    if is_native and options.up in (None, "y"):
        positions *= options.units or 1
        notes = [
            *skeletons.notes,
            f"Units: {options.units:g} m each." if options.units else "Units: metres.",
            "Up: y.",
        ]
    else:
        notes = [*skeletons.notes, *convert_to_sensor_axes(grid.name, layout, positions, options, convention)]
    has_body = np.concatenate([has_valid_position(positions[c]).any(axis=1) for c in iter_chunks(len(rows))])
    if not has_body_column and not has_body.any():
        raise create_untracked_error(grid.name)
    if skeletons.slots is None:
        bodies, id_column, body_notes = read_body_ids(
            grid, rows, positions, has_native_column=has_body_column
        )
    else:
        bodies, id_column, body_notes = skeletons.slots, None, ["Bodies: side by side in each row."]
    if has_native_clock := bool(header) and _is_in_seconds(grid, options):
        seconds, time_note = grid.numbers[:, 0], "Time: column 1 (time), in seconds."
    else:
        unused_columns = skeletons.unused_columns - {id_column}
        seconds, time_note = read_times(grid, rows, bodies, has_body, unused_columns, options)
    counters = (grid.numbers[rows, column] for column in find_columns(grid, FRAME))
    frame_numbers = next((counter for counter in counters if (counter % 1 == 0).all()), None)
    hand_states = read_hand_states(grid) if header else None
    notes += [*body_notes, time_note, *grid.notes]
    del grid  # the table is as large as the recording, and is freed before that is built
    return build_recording(
        stem,
        layout,
        seconds,
        positions,
        bodies=bodies,
        states=skeletons.states,
        hand_states=hand_states,
        frame_numbers=frame_numbers,
        notes=notes,
        merge_bodies=not (has_native_clock and has_body_column),
    )


def _is_in_seconds(grid: Grid, options: ReadOptions) -> bool:
    """Return whether the `time` column is in seconds, as Kinact's CSV declares."""
    times = grid.numbers[:, 0]
    if options.rate or options.time_unit or not np.isfinite(times).all():
        return False
    steps = np.diff(times)
    step = np.median(steps[steps != 0]) if steps.any() else 0
    if re.fullmatch(r"-?\d+\.\d{6}", grid.get_cells(0, [-1])[0]) and (steps < 0).sum() <= 0.02 * len(steps):
        return bool(len(steps) <= 8 or step <= 4)
    return bool(0 < step < 0.9 and (steps > 0).all())


TABLE = Format("table", read_table, names=r".*\.(?:csv|tsv|txt|dat|log)", options=LOG_OPTIONS)
KINACT_CSV = Format(
    "Kinact CSV", read_table, signature=r"\Atime,(?:body,\w+|[A-Z]\w+)_x,", options=LOG_OPTIONS
)
JSON_LOG = Format(
    "JSON log",
    _read_json,
    names=r".*\.(?:json|jsonl|ndjson)",
    signature=r'\A\s*(?:[\[\s]*\{\s*"|\[\s*\[)',
    options=LOG_OPTIONS,
)
