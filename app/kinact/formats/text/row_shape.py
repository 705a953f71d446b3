"""The shape of a table's typical row, and the detection of its header."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from statistics import median_high, mode

from kinact.formats.joint_names import split_words
from kinact.formats.limits import MAX_COLUMNS, check_limit
from kinact.formats.text.dialect import NUMBER, are_all_numbers

MIN_ROW_NUMBERS = 3  # one joint
MAX_LONG_FORM_COLUMNS = 18  # a table with more numbers per row has whole skeletons in its rows
_INNER_SEPARATORS = re.compile(r"[\s,;|=]+|(?<=[A-Za-z]):")
_THOUSANDS = re.compile(r" *-?\d{1,3}(?:[, ]\d{3})+(?:\.\d+)? *")
_LABELLED = re.compile(r"[A-Za-z ]+[=:]")  # as in Time=0.25
_NUMBERED = re.compile(r"[A-Za-z ]+\d+")  # as in Joint 3
_DIGIT, _LETTER = re.compile(r"\d"), re.compile(r"[^\W\d]")


@dataclass(frozen=True)
class RowShape:
    """The shape of the typical row.

    Parameters
    ----------
    cell_count
        The number of cells.
    filled_count
        The number of cells up to the last non-empty one.
    number_count
        The number of numbers.
    packed_columns
        For each column whose cells hold several values, the number of values.
    """

    cell_count: int
    filled_count: int
    number_count: int
    packed_columns: dict[int, int]


def split_cell(cell: str) -> list[str]:
    """Return the values in a cell.

    Parameters
    ----------
    cell
        Text such as `1 2 3` or `X=1`.
    """
    return [piece for piece in _INNER_SEPARATORS.split(cell) if piece]


def _count_numbers(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if NUMBER.fullmatch(cell))


def count_cell_numbers(cell: str) -> int:
    """Return how many numbers a cell holds.

    Parameters
    ----------
    cell
        The text of the cell.
    """
    return 1 if NUMBER.fullmatch(cell) or _THOUSANDS.fullmatch(cell) else _count_numbers(split_cell(cell))


def count_filled_cells(line: str) -> int:
    """Return the number of cells up to the last non-empty one.

    Parameters
    ----------
    line
        A tab-separated line.
    """
    return line.rstrip("\t ").count("\t") + 1


def measure_row_shape(sample: Sequence[str], name: str) -> RowShape:
    """Return the shape of the typical row.

    Parameters
    ----------
    sample
        Some tab-separated numeric rows.
    name
        The file name.
    """
    rows = [line.split("\t") for line in sample]
    check_limit(name, max(map(len, rows)), MAX_COLUMNS, "columns")
    if len(set(map(len, rows))) == 1 and all(map(are_all_numbers, rows)):
        return RowShape(len(rows[0]), len(rows[0]), len(rows[0]), {})
    counts = [list(map(count_cell_numbers, row)) for row in rows]
    max_count = max(map(sum, counts))
    typical_rows = [index for index, count in enumerate(counts) if 2 * sum(count) >= max_count]
    cells = mode(len(rows[index]) for index in typical_rows)
    typical_rows = [index for index in typical_rows if len(rows[index]) == cells]
    packed = {}
    for column in range(cells):
        numeric_rows = [index for index in typical_rows if counts[index][column]]
        piece_counts = [
            len(split_cell(rows[index][column]))
            for index in numeric_rows
            if counts[index][column] > 1 or _LABELLED.match(rows[index][column])
        ]
        if 2 * len(piece_counts) > len(numeric_rows):
            packed[column] = mode(piece_counts)
    filled = max(count_filled_cells(sample[index]) for index in typical_rows)
    return RowShape(cells, filled, median_high(sum(counts[index]) for index in typical_rows), packed)


def _is_index_header(line: str) -> bool:
    """Return whether a line is a header of column indices: 0, 1, 2 and so on."""
    cells = line.split()
    return len(cells) > MAX_LONG_FORM_COLUMNS and cells in (
        [str(first + n) for n in range(len(cells))] for first in (0, 1)
    )


def is_data_row(line: str, shape: RowShape) -> bool:
    """Return whether a line is a data row, and not a title or a header with digits in its names.

    Parameters
    ----------
    line
        A tab-separated line near the start of the table.
    shape
        The typical row.
    """
    if not _DIGIT.search(line) or _is_index_header(line):
        return False
    cells = line.split("\t")
    numbers = sum(
        count_cell_numbers(cell)
        if column in shape.packed_columns and not _NUMBERED.fullmatch(cell)
        else _count_numbers([cell])
        for column, cell in enumerate(cells)
    )
    has_expected_width = count_filled_cells(line) <= shape.cell_count and len(cells) >= shape.filled_count
    min_number_count = max(min(MIN_ROW_NUMBERS, shape.number_count), shape.number_count / 4)
    return numbers >= min_number_count and (has_expected_width or shape.number_count > MAX_LONG_FORM_COLUMNS)


def find_header(preamble: Sequence[str], shape: RowShape) -> tuple[list[str], int]:
    """Return the column titles, which may span two lines, and the index of the line after them.

    Parameters
    ----------
    preamble
        The tab-separated lines above the first data row.
    shape
        The typical row.
    """
    candidates = {}
    for index, line in enumerate(preamble):
        if _is_index_header(line):
            return [], index + 1
        cells = [cell.strip(" '") for cell in line.lstrip("#%/").rstrip("\t ").split("\t")]
        if (
            len(cells) > 2
            and sum(1 for cell in cells if _LETTER.search(cell) and not are_all_numbers([cell])) > 1
        ):
            candidates[index] = cells
    if not candidates:
        return [], 0
    for index, cells in candidates.items():
        if 2 * len(candidates.get(index - 1, ())) > len(cells) and _has_repeated_axes(cells):
            joints = list(accumulate(candidates[index - 1], _fill_merged_cell))
            joints += joints[-1:] * len(cells)
            return [f"{joint} {cell}".strip() for joint, cell in zip(joints, cells, strict=False)], index + 1
    best = max(
        candidates,
        key=lambda i: (
            shape.filled_count <= len(candidates[i]) <= shape.cell_count,
            len(set(candidates[i])),
            i,
        ),
    )
    return candidates[best], best + 1


def _fill_merged_cell(last: str, cell: str) -> str:
    """Repeat a merged cell's text, which a spreadsheet saves in the first of its columns only."""
    return cell or last


def _has_repeated_axes(cells: Sequence[str]) -> bool:
    """Return whether cells are the axis row of a header whose first row names the joints."""
    return any(count > 1 and "x" in split_words(cell) for cell, count in Counter(cells).items())
