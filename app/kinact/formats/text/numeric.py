"""Files that are published as rows of numbers only."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from kinact.errors import KinactError
from kinact.formats.limits import MAX_CELLS, MAX_FRAMES, MAX_LINES, check_limit
from kinact.formats.text.delimited import parse_table
from kinact.formats.text.tables import open_binary, read_text
from kinact.utils.arrays import FloatArray

_BLOCK_BYTES = 2**20
_MIN_LINE_BYTES = 5  # three digits and two separators
_MIN_COUNTED_BYTES = 2**24  # a smaller file is within every line limit


def count_lines_if_large(path: Path) -> int:
    """Count the lines that can hold a row, in constant memory, and check them against `MAX_LINES`.

    Parameters
    ----------
    path
        A text file. For one too small to exceed any limit, the result is 0.
    """
    line_count = 0
    with open_binary(path) as file:
        if path.stat().st_size < _MIN_COUNTED_BYTES:
            return 0
        line_end = b"\n" if b"\n" in file.read(_BLOCK_BYTES) else b"\r"
        file.seek(0)
        last_end = -1
        while block := file.read(_BLOCK_BYTES):
            ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord(line_end))
            line_count += int((np.diff(ends, prepend=last_end) > _MIN_LINE_BYTES).sum())
            last_end = int(ends.max(initial=last_end)) - len(block)
            check_limit(path.name, line_count, MAX_LINES, "lines or more")
    return line_count + (last_end < -_MIN_LINE_BYTES)


def read_numbers(path: Path, column_count: int, rows_per_frame: int = 1) -> FloatArray:
    """Return the numbers, shape (row_count, column_count), as published or as a spreadsheet saved them.

    Parameters
    ----------
    path
        The file.
    column_count
        The expected numbers per row.
    rows_per_frame
        For the check against `MAX_FRAMES`.
    """
    line_count = count_lines_if_large(path)
    check_limit(path.name, line_count // rows_per_frame, MAX_FRAMES, "frames")
    check_limit(path.name, line_count * column_count, MAX_CELLS, "cells")
    return parse_numbers(read_text(path), path.name, column_count)


def parse_numbers(text: str, name: str, column_count: int) -> FloatArray:
    """Return the numbers of a text, shape (row_count, column_count).

    Parameters
    ----------
    text
        Rows of numbers.
    name
        The file name.
    column_count
        The expected numbers per row.
    """
    check_limit(name, text.count("\n"), MAX_LINES, "lines")
    if text.strip():
        lines = (line for line in text.split("\n"))  # a generator lets other threads run during the call
        with suppress(ValueError):
            rows = np.loadtxt(lines, comments=None, ndmin=2)
            if rows.shape[1] == column_count:
                return rows
    grid = parse_table(text, name)
    if grid.notes or len(grid.header) < column_count or np.isfinite(grid.numbers[:, column_count:]).any():
        cause = "a line is incomplete" if grid.notes else f"its rows have {len(grid.header)} cells"
        raise KinactError(
            f"{name} should have {column_count} numbers per row, but {cause}. "
            "Was it cut short? If it is a table of your own, rename it."
        )
    grid.require_numbers(range(column_count))
    return grid.numbers[:, :column_count]
