"""Detection of a numeric table's punctuation, and normalisation to tabs and decimal points."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import mode
from typing import Self

NUMBER = re.compile(r" *[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)? *")
_QUOTED = re.compile(r'"[^"]*"')
_WHOLE_LINE_QUOTED = re.compile(r'"([^"]*)"[,;\t]*')
# A single number in parentheses may be negative, so its parentheses are retained and it is rejected.
_BRACKETS = re.compile(r"(\(\d+(?:[.,]\d+)?\))|[][(){}<>]")
_AXIS_LABEL = re.compile(r"\b[XYZxyz] ?[=:] *(?=[-.\d])")
# In metres the integer part has one digit, so a longer run of digits after it is the fraction.
_SPLIT_DECIMAL = re.compile(r"(?<![^,])( ?-?\d),(\d{2,}(?:[eE]-\d+)?)(?![^,])")


@dataclass(frozen=True)
class Dialect:
    """The punctuation of a table.

    Parameters
    ----------
    separator
        The character between cells. A space matches any run of spaces and tabs.
    has_brackets, has_axis_labels, has_decimal_comma
        Whether cells are written like `(1, 2, 3)`, `X=1` and `1,5`.
    split_decimal_start
        With unquoted decimal commas between comma separators, the index of the first such cell.
    """

    separator: str
    has_brackets: bool = False
    has_axis_labels: bool = False
    has_decimal_comma: bool = False
    split_decimal_start: int | None = None

    @classmethod
    def detect(cls, sample: Sequence[str]) -> Self:
        """Detect the dialect of a table.

        Parameters
        ----------
        sample
            Some of its numeric rows.
        """
        lines = [_unwrap_line(line) for line in sample]
        text = "\n".join(lines)
        has_axis_labels = ("=" in text or ":" in text) and bool(_AXIS_LABEL.search(text))
        dialect = cls(
            _detect_separator(lines), any(character in text for character in "([{<"), has_axis_labels
        )
        point_count = text.count(".")
        if dialect.separator == "," and '"' not in text:
            return replace(dialect, split_decimal_start=_find_first_split_decimal(lines, point_count))
        cells = "\n".join(map(dialect.normalize_line, lines))
        comma_count, chain_count = (
            len(re.findall(pattern, cells)) for pattern in (r"\d,\d", r"\d,-?\d+,-?\d")
        )
        return replace(dialect, has_decimal_comma=comma_count > point_count + 2 * chain_count)

    def normalize_line(self, line: str) -> str:
        """Return a line with tab separators and decimal points.

        Parameters
        ----------
        line
            A line in this dialect.
        """
        if self.has_brackets:
            line = _BRACKETS.sub(r"\1 ", line)
        if self.has_axis_labels:
            line = _AXIS_LABEL.sub("", line)
        if self.split_decimal_start is not None:
            *first, rest = line.split(",", self.split_decimal_start)
            line = ",".join((*first, _SPLIT_DECIMAL.sub(r"\1.\2", rest)))
        if '"' in line and '"' in (line := _unwrap_line(line)):
            cells = next(csv.reader([line], delimiter=self.separator, skipinitialspace=True))
            line = "\t".join(cell.replace("\t", " ") for cell in cells)
        elif self.separator == " ":
            line = "\t".join(line.split())
        elif self.separator != "\t":
            line = line.replace("\t", " ").replace(self.separator, "\t")
        return line.replace(", ", " ").replace(",", ".") if self.has_decimal_comma else line


def are_all_numbers(cells: Sequence[str]) -> bool:
    """Return whether `float` parses every cell, which is faster than a regular expression per cell.

    Parameters
    ----------
    cells
        The cells of one row.
    """
    try:
        sum(map(float, cells))
    except ValueError:
        return False
    return "_" not in "".join(cells)  # `float` accepts 10_15_03


def _unwrap_line(line: str) -> str:
    """Remove the quotes that a spreadsheet adds when it imports each line as one cell."""
    match = _WHOLE_LINE_QUOTED.fullmatch(line)
    return match[1] if match else line


def _detect_separator(lines: Sequence[str]) -> str:
    unquoted_lines = [_QUOTED.sub("_", line).rstrip(",;|\t ") for line in lines]
    for character in "\t;|,":
        matching_lines = [line for line in unquoted_lines if line.count(character) >= 2]
        if 2 * len(matching_lines) > len(unquoted_lines) and not (
            character == "," and all(map(_has_spaced_decimals, matching_lines))
        ):
            return character
    return " "


def _has_spaced_decimals(line: str) -> bool:
    return all(word.count(",") < 2 and word[-1] != "," and word.count(".") != 1 for word in line.split())


def _find_first_split_decimal(lines: Sequence[str], point_count: int) -> int | None:
    if point_count > 2 * len(lines):  # more than timestamps account for
        return None
    text = ",".join(lines)
    integer_count = len(re.findall(r"(?<![^,]) ?-?\d+(?![^,])", text))
    if len(_SPLIT_DECIMAL.findall(text)) <= 0.27 * integer_count or not re.search(r"-0,\d|,0\d", text):
        return None
    return mode(line.count(",", 0, pair.start()) for line in lines if (pair := _SPLIT_DECIMAL.search(line)))
