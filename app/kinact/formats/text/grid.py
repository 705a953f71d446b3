"""A table of mostly numeric cells, independent of the file format."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from kinact.errors import KinactError
from kinact.formats.limits import MAX_CELLS, MAX_COLUMNS, check_limit
from kinact.formats.text.dialect import NUMBER, are_all_numbers
from kinact.utils.arrays import FloatArray, IntArray

_CHUNK_ROWS = 1024
# The spellings of a missing value in loggers and spreadsheets.
_MISSING = re.compile(
    r"(?i)\s*(?:[-+]?(?:nan(?:\(ind\))?|inf(?:inity)?|\u221e|1\.#[a-z]+0*)|#?n/?a|null|none|[-?])?\s*"
)


def sample_evenly[T](items: Sequence[T], count: int = 16) -> list[T]:
    """Return items from the whole sequence, in order, at golden-ratio steps that no row pattern aliases.

    Parameters
    ----------
    items
        The sequence.
    count
        The maximum number of items.
    """
    if len(items) <= count:
        return list(items)
    indices = sorted({int(step * 0.618034 % 1 * len(items)) for step in range(1, count + 1)})
    return [items[index] for index in indices]


def is_text(cell: str) -> bool:
    """Return whether a cell is neither a number nor a missing value.

    Parameters
    ----------
    cell
        The text of the cell.
    """
    return not NUMBER.fullmatch(cell) and not _MISSING.fullmatch(cell)


@dataclass(eq=False, kw_only=True)
class Grid(ABC):
    """A table.

    Parameters
    ----------
    name
        The file name.
    header
        A title, possibly empty, for each column.
    numbers
        Shape (row_count, column_count), with NaN for each cell that is not a finite number.
    line_numbers
        The position of each row in the file, counted from 1.
    text_columns
        The columns that hold mostly text.
    invalid_rows
        For each other column that holds some text, the first such row.
    preamble
        The lines above the first row.
    notes
        The parser's notes for the recording.
    row_noun
        What error messages call a row.
    """

    name: str
    header: list[str]
    numbers: FloatArray
    line_numbers: Sequence[int]
    text_columns: frozenset[int] = frozenset()
    invalid_rows: dict[int, int] = field(default_factory=dict)
    preamble: Sequence[str] = ()
    notes: list[str] = field(default_factory=list)
    row_noun: str = "line"

    def __len__(self) -> int:
        return len(self.numbers)

    @abstractmethod
    def get_cells(self, column: int, rows: Iterable[int] | None = None) -> list[str]:
        """Return the text of cells.

        Parameters
        ----------
        column
            The column index.
        rows
            The row indices, or None for all.
        """

    def encode_columns(self, columns: Sequence[int]) -> tuple[IntArray, list[str]]:
        """Return codes, shape (row_count, len(columns)), and the texts that they index.

        Parameters
        ----------
        columns
            The column indices.
        """
        codes: dict[str, int] = {}
        encoded = [[codes.setdefault(cell, len(codes)) for cell in self.get_cells(c)] for c in columns]
        return np.array(encoded).T, list(codes)

    def describe_column(self, column: int) -> str:
        """Return a column's name in messages, such as `column 2 (Head_x)`.

        Parameters
        ----------
        column
            The column index.
        """
        return f"column {column + 1}" + (f" ({self.header[column][:40]})" if self.header[column] else "")

    def create_cell_error(self, row: int, column: int, expected: str) -> KinactError:
        """Return the error for an invalid cell.

        Parameters
        ----------
        row, column
            The cell's indices.
        expected
            What the cell should be, such as "a number".
        """
        cell = self.get_cells(column, [row])[0][:40]
        return KinactError(
            f"{self.name}, {self.row_noun} {self.line_numbers[row]}, {self.describe_column(column)}: "
            f"{cell!r} is not {expected}. Correct it, or delete the {self.row_noun}."
        )

    def require_numbers(self, columns: Iterable[int]) -> None:
        """Raise a `KinactError` for the first cell that is neither a number nor a missing value.

        Parameters
        ----------
        columns
            The column indices to check.
        """
        for column in columns:
            if column in self.text_columns:
                rows = (row for row, cell in enumerate(self.get_cells(column)) if is_text(cell))
                raise self.create_cell_error(next(rows, 0), column, "a number")
            if column in self.invalid_rows:
                raise self.create_cell_error(self.invalid_rows[column], column, "a number")


@dataclass(eq=False, kw_only=True)
class TextGrid(Grid):
    """A grid that retains its lines.

    Parameters
    ----------
    rows
        The text of each row, with one cell per column.
    separator
        The character between cells.
    """

    rows: list[str]
    separator: str = "\t"

    def get_cells(self, column: int, rows: Iterable[int] | None = None) -> list[str]:
        """See `Grid.get_cells`."""
        lines = self.rows if rows is None else map(self.rows.__getitem__, rows)
        return [line.split(self.separator, column + 1)[column].strip() for line in lines]

    def encode_columns(self, columns: Sequence[int]) -> tuple[IntArray, list[str]]:
        """See `Grid.encode_columns`. Each line is split once."""
        codes: dict[str, int] = {}
        split_rows = (row.split(self.separator) for row in self.rows)
        encoded = [[codes.setdefault(cells[c], len(codes)) for c in columns] for cells in split_rows]
        return np.array(encoded), [cell.strip() for cell in codes]


def parse_rows(name: str, header: list[str], rows: list[str], line_numbers: Sequence[int]) -> TextGrid:
    """Parse the numbers of tab-separated rows.

    Parameters
    ----------
    name, header, rows, line_numbers
        As for `TextGrid`.
    """
    if not rows:
        raise KinactError(f"{name} has no complete row of numbers. Was the file cut short?")
    check_limit(name, len(header), MAX_COLUMNS, "columns")
    check_limit(name, len(header) * len(rows), MAX_CELLS, "cells")
    grid = TextGrid(
        name=name,
        header=header,
        numbers=np.full((len(rows), len(header)), np.nan),
        line_numbers=line_numbers,
        text_columns=_find_text_columns(sample_evenly(rows)),
        rows=rows,
    )
    columns = [column for column in range(len(header)) if column not in grid.text_columns]
    for start in range(0, len(rows) if columns else 0, _CHUNK_ROWS):
        grid.numbers[start : start + _CHUNK_ROWS, columns] = _parse_chunk(grid, start, columns)
    grid.numbers[np.isinf(grid.numbers)] = np.nan
    return grid


def _parse_chunk(grid: TextGrid, start: int, columns: list[int]) -> FloatArray:
    rows = grid.rows[start : start + _CHUNK_ROWS]
    filled_rows = (f"\t{row}\t".replace("\t\t", "\tnan\t").replace("\t\t", "\tnan\t")[1:-1] for row in rows)
    for lines in (rows, filled_rows) if all(map(str.strip, rows)) else (filled_rows,):
        try:
            return np.loadtxt(lines, delimiter="\t", usecols=columns, comments=None, ndmin=2)
        except ValueError:
            continue
    split_rows = enumerate((row.split("\t") for row in rows), start)
    return np.array([[_parse_cell(grid, cells[c], row, c) for c in columns] for row, cells in split_rows])


def _parse_cell(grid: Grid, cell: str, row: int, column: int) -> float:
    try:
        return float(cell.replace("_", "?"))  # `float` accepts 10_15_03
    except ValueError:
        if not _MISSING.fullmatch(cell):
            grid.invalid_rows.setdefault(column, row)
        return np.nan


def _find_text_columns(sample: Sequence[str]) -> frozenset[int]:
    votes: Counter[int] = Counter()
    rows = [row.split("\t") for row in sample]
    for cells in [] if all(map(are_all_numbers, rows)) else rows:
        for column, cell in enumerate(map(str.strip, cells)):
            votes[column] += -1 if NUMBER.fullmatch(cell) else is_text(cell)
    return frozenset(+votes)
