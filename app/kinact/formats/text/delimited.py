"""Parsing of delimited text: titles, header, empty rows, frame markers and cells of several numbers."""

import csv
import re
from collections.abc import Sequence

import numpy as np

from kinact.errors import KinactError
from kinact.formats.joint_names import join_names, parse_joint_name
from kinact.formats.limits import MAX_CELLS, MAX_COLUMNS, MAX_LINE_LENGTH, MAX_LINES, check_limit
from kinact.formats.notes import format_warning
from kinact.formats.text.dialect import NUMBER, Dialect
from kinact.formats.text.grid import TextGrid, parse_rows, sample_evenly
from kinact.formats.text.row_shape import (
    MAX_LONG_FORM_COLUMNS,
    MIN_ROW_NUMBERS,
    RowShape,
    count_cell_numbers,
    count_filled_cells,
    find_header,
    is_data_row,
    measure_row_shape,
    split_cell,
)

_ASCII_REPLACEMENTS = {"\u2212": "-", "\u00a0": " ", "\u202f": " ", "\ufeff": ""}
_THREE_NUMBERS = re.compile(r"(?:\D*+\d[\d.]*+){3}")
_TIME = re.compile(r" *\d[\d.:]*\s*")
_MARKER = re.compile(r"(\D*)(\d.*)")
_PLAIN_HEADER = re.compile(r"[A-Za-z][\w.]*(?:,[A-Za-z][\w.]*)+")
_MAX_PREAMBLE_LINES = 200
_SPLIT_DECIMALS_ERROR = (
    "has decimal commas between commas, and its numbers are ambiguous. "
    "Save it again with decimal points, or with semicolons between the cells."
)

type Line = tuple[int, str]  # the line number, and the tab-separated cells


def parse_table(text: str, name: str) -> TextGrid:
    """Parse a table of numbers in any common dialect.

    Parameters
    ----------
    text
        The table, with LF line ends.
    name
        The file name.
    """
    check_limit(name, text.count("\n"), MAX_LINES, "lines")
    if (plain_grid := _parse_plain_csv(text, name)) is not None:
        return plain_grid
    lines = _split_lines(text, name)
    try:
        sample = _sample_rows([line for _, line in lines], name)
        dialect = Dialect.detect(sample)
        preamble = [line for _, line in lines[:_MAX_PREAMBLE_LINES]]
        shape = measure_row_shape([dialect.normalize_line(line) for line in sample], name)
        for index, (number, line) in enumerate(lines):
            lines[index] = number, dialect.normalize_line(line)
    except csv.Error as error:
        raise KinactError(f"{name} is not a table: {error}. Is a quote left open?") from error

    first = next((i for i, (_, line) in enumerate(lines) if is_data_row(line, shape)), 0)
    header, start = find_header([line for _, line in lines[: min(first, _MAX_PREAMBLE_LINES)]], shape)
    has_split_decimals = dialect.split_decimal_start is not None
    is_aligned = shape.filled_count <= len(header) <= shape.cell_count
    if (
        dialect.separator == ","
        and header
        and not is_aligned
        and _has_split_decimals(len(header), sample, shape, has_split_decimals)
    ):
        raise KinactError(f"{name} {_SPLIT_DECIMALS_ERROR}")
    header = header if is_aligned else [""] * shape.filled_count

    parser = _RowParser(name, shape, len(header), has_split_decimals)
    parser.parse(lines, start, first)
    rows = (
        [_unpack_row(row, shape.packed_columns) for row in parser.rows]
        if shape.packed_columns
        else parser.rows
    )
    header = [
        piece
        for column, title in enumerate(header)
        for piece in _expand_title(title, shape.packed_columns.get(column))
    ]
    for title, cells in parser.build_marker_columns().items():
        header.append(title)
        rows = [f"{row}\t{cell}" for row, cell in zip(rows, cells, strict=True)]
    grid = parse_rows(name, header, rows, parser.line_numbers)
    grid.preamble, grid.notes = preamble[:first], parser.notes
    return grid


def _parse_plain_csv(text: str, name: str) -> TextGrid | None:
    """Return None unless the text is an optional header and then only comma-separated decimal numbers."""
    first_line = text[: text.find("\n")]
    has_header = bool(_PLAIN_HEADER.fullmatch(first_line)) and "nan" not in first_line.lower()
    column_count = first_line.count(",") + 1
    rows = text.rstrip("\n").split("\n")[has_header:]
    if not rows or not 3 <= column_count <= min(2 * rows[0].count("."), MAX_COLUMNS):
        return None
    check_limit(name, column_count * len(rows), MAX_CELLS, "cells")
    try:
        # A generator, unlike a list, lets other threads run during the call.
        numbers = np.loadtxt((row for row in rows), delimiter=",", comments=None, ndmin=2)
    except ValueError:
        return None
    if numbers.shape != (len(rows), column_count):
        return None
    numbers[np.isinf(numbers)] = np.nan
    return TextGrid(
        name=name,
        header=first_line.split(",") if has_header else [""] * column_count,
        numbers=numbers,
        line_numbers=range(1 + has_header, 1 + has_header + len(rows)),
        preamble=[first_line] * has_header,
        rows=rows,
        separator=",",
    )


def _split_lines(text: str, name: str) -> list[Line]:
    if not text.isascii():
        for typographic, plain in _ASCII_REPLACEMENTS.items():
            text = text.replace(typographic, plain)
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip(',;|\t "\x1a')]
    check_limit(
        name, max((len(line) for _, line in lines), default=0), MAX_LINE_LENGTH, "characters in a line"
    )
    return lines


def _sample_rows(lines: Sequence[str], name: str) -> list[str]:
    """Return some numeric rows, excluding titles, markers and rows without a body."""
    numeric_lines = [line for line in sample_evenly(lines, 48) if _THREE_NUMBERS.match(line)]
    if len(numeric_lines) < 8:
        numeric_lines = sample_evenly([line for line in lines if _THREE_NUMBERS.match(line)], 48)
    if not numeric_lines:
        cause = "has no rows of numbers" if lines else "is empty"
        raise KinactError(f"{name} {cause}. Kinact reads tables of joint positions.")
    # A header such as x1,y1,z1 has as many digits as a row.
    rows = [line for line in numeric_lines if len(re.findall(r"[A-Za-z_]\d", line[:80])) < 3] or numeric_lines
    typical_length = len(sorted(rows, key=len)[(len(rows) * 9) // 10])
    return sample_evenly([line for line in rows if 5 * len(line) >= typical_length], 11)


def _has_split_decimals(
    title_count: int, sample: Sequence[str], shape: RowShape, has_split_decimals: bool
) -> bool:
    has_few_points = all(line.count(".") < 3 for line in sample)
    return (
        has_split_decimals or (has_few_points and shape.filled_count > 1.3 * title_count)
    ) and shape.filled_count < 2.2 * title_count


def _expand_title(title: str, pieces: int | None) -> list[str]:
    if pieces is None:
        return [title]
    return [f"{title} {axis}" for axis in "xyz"] if title and pieces == 3 else [title] * pieces


def _unpack_row(row: str, packed: dict[int, int]) -> str:
    cells = row.split("\t")
    for column, count in packed.items():
        pieces = split_cell(cells[column])
        # A cell with the wrong count is not split, and is rejected if its column is used.
        cells[column] = "\t".join(pieces if len(pieces) == count else [cells[column]] * count)
    return "\t".join(cells)


class _RowParser:
    """Classifies the lines under the header as rows, markers such as "Frame 12", or comments."""

    def __init__(self, name: str, shape: RowShape, width: int, has_split_decimals: bool) -> None:
        self._name, self._shape, self._width = name, shape, width
        self._has_split_decimals = has_split_decimals
        self._truncated_lines: list[str] = []
        self.rows: list[str] = []
        self.line_numbers: list[int] = []
        self.notes: list[str] = []
        self._markers: dict[str, list[tuple[int, str]]] = {}

    def parse(self, lines: Sequence[Line], start: int, first: int) -> None:
        preamble = {line for _, line in lines[:first] if not line.lstrip()[:1].isdecimal()}
        preamble |= {line for _, line in lines[:start]}
        tab_count, last = self._width - 1, len(lines) - 1
        short_indices = [
            i for i in range(start, len(lines)) if lines[i][1].count("\t") < self._shape.filled_count - 1
        ]
        # Short lines that alternate with rows are markers. Otherwise a lone timestamp is an empty frame.
        has_markers = self._shape.number_count < MAX_LONG_FORM_COLUMNS or (
            2 * len(short_indices) > last - first
            and bool((np.diff(short_indices[-(last - first) // 2 :]) > 1).all())
        )
        for index in range(start, len(lines)):
            number, line = lines[index]
            if line.count("\t") == tab_count and line not in preamble:
                row: str | None = line
            elif (
                line in preamble and count_filled_cells(line) > 2 and not (has_markers and index == first - 1)
            ):
                continue
            else:
                is_preamble = index < first and not (_TIME.fullmatch(line) and (start or first > 2))
                row = self._parse_irregular_line(number, line, has_markers, is_preamble, index == last)
            if row is not None:
                self.rows.append(row)
                self.line_numbers.append(number)
        if self._truncated_lines:
            line_numbers = join_names(self._truncated_lines)
            self.notes.append(format_warning(f"incomplete lines were dropped: {line_numbers}."))

    def _parse_irregular_line(
        self, number: int, line: str, has_markers: bool, is_preamble: bool, is_last: bool
    ) -> str | None:
        cells = line.split("\t")
        filled, numbers = count_filled_cells(line), sum(map(count_cell_numbers, cells))
        padded = "\t".join(cells[: self._width] + [""] * (self._width - len(cells)))
        if len(cells) >= self._shape.filled_count and filled <= self._width:
            return padded if numbers else None
        is_short = numbers < MIN_ROW_NUMBERS or (not has_markers and numbers < 6 and "." not in line)
        names_joint = any(parse_joint_name(cell)[0] for cell in cells[1:])
        starts_like_row = names_joint if has_markers or is_preamble else filled > 1
        if (is_last and numbers and 1 < filled < self._width and self.rows) or (
            is_short and starts_like_row and NUMBER.fullmatch(cells[0])
        ):
            self._truncated_lines.append(str(number))
            return None
        if is_short:
            if not has_markers:
                return padded if _TIME.fullmatch(cells[0]) and not (is_preamble or is_last) else None
            if marker := _MARKER.fullmatch(" ".join(cells).strip()):
                self._markers.setdefault(marker[1].strip(" :=#-"), []).append((len(self.rows), marker[2]))
            return None
        if is_preamble or (line.startswith(("#", "//")) and 2 * numbers < self._shape.number_count):
            return None
        if self._has_split_decimals:
            raise KinactError(f"{self._name}, line {number}, {_SPLIT_DECIMALS_ERROR}")
        hint = "Was the file cut short?" if filled < self._width else "Does a cell contain the separator?"
        raise KinactError(
            f"{self._name}, line {number}: {filled} cells where {self._width} were expected. {hint}"
        )

    def build_marker_columns(self) -> dict[str, list[str]]:
        """Return, for each kind of marker, its most recent value at each row."""
        columns = {}
        for title, markers in sorted(self._markers.items(), key=lambda kind: -len(kind[1]))[:4]:
            if len(markers) > 1:
                indices = np.searchsorted([row for row, _ in markers], np.arange(len(self.rows)), "right")
                columns[title] = [markers[max(index - 1, 0)][1] for index in indices.tolist()]
        return columns
