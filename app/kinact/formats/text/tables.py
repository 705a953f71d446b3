"""Text decoding, and the rows of small tables such as `labels.csv` and key maps."""

import csv
import io
import re
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple, TextIO

from kinact.errors import KinactError
from kinact.formats.limits import MAX_BYTES, check_limit

SEPARATORS = ",;\t|"
_FORMULA_PREFIXES = tuple("=+-@'\uff1d\uff0b\uff0d\uff20")
_NOT_UTF8 = 'is not UTF-8 text. If it is a table, save it as "CSV UTF-8".'
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')


class Row(NamedTuple):
    """The cells of one record, and the number of its first line, counted from 1."""

    line: int
    cells: list[str]


@contextmanager
def open_binary(path: Path) -> Iterator[BinaryIO]:
    """Open a file for reading, and convert an `OSError` to a `KinactError`.

    Parameters
    ----------
    path
        A regular file of at most `MAX_BYTES`.
    """
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise KinactError(f"{path} is not a file. Specify a file, not a directory or a device.")
        check_limit(path.name, status.st_size, MAX_BYTES, "bytes")
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise KinactError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from error


@contextmanager
def open_text(path: Path, newline: str | None = None) -> Iterator[TextIO]:
    """Open a file as UTF-8, with or without a byte-order mark. An invalid byte decodes to U+FFFD.

    Parameters
    ----------
    path
        As for `open_binary`.
    newline
        As for `open`.
    """
    with open_binary(path) as file, io.TextIOWrapper(file, "utf-8-sig", "replace", newline) as text_file:
        yield text_file


def read_text(path: Path, *, size: int = -1, newline: str | None = None) -> str:
    """Return the text of a file, as `open_text` decodes it.

    Parameters
    ----------
    path
        The file.
    size
        The maximum number of characters, or -1 for all.
    newline
        As for `open`.
    """
    with open_text(path, newline) as file:
        text = file.read(size)
    if "\0" in text:
        raise KinactError(f"{path.name} {_NOT_UTF8}")
    return text


def split_rows(text: str, separator: str, name: str) -> Iterator[Row]:
    """Yield the non-empty rows of a table, with their cells as written.

    An unclosed quote and a character that was not valid UTF-8 raise a `KinactError` that names the line.

    Parameters
    ----------
    text
        The table, read with `newline=""`.
    separator
        The character between cells.
    name
        The file name, for error messages.
    """
    # The extra line makes a quote that is unclosed on the last line span two lines, as any other does.
    lines = [*io.StringIO(text, newline=""), "\n"]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 0
    try:
        for cells in reader:
            record = "".join(lines[start : reader.line_num])
            if reader.line_num > start + 1 and _has_unclosed_quote(record, cells, separator):
                raise _create_quote_error(name, start + 1)
            if "\ufffd" in record:
                raise KinactError(f"{name}, line {start + 1}, {_NOT_UTF8}")
            if any(map(str.strip, cells)):
                yield Row(start + 1, cells)
            start = reader.line_num
    except csv.Error as error:
        raise _create_quote_error(name, start + 1) from error


def _has_unclosed_quote(record: str, cells: Sequence[str], separator: str) -> bool:
    """Return whether a multi-line record is a stray quote, and not a cell with a line break."""
    for quoted in _QUOTED_CELL.finditer(record):
        remainder = record[quoted.end() :].lstrip(" ")
        if remainder and remainder[0] not in separator + "\r\n":
            return True
    # Two stray quotes in one column are valid CSV, but enclose a whole row's separators.
    min_separator_count = max(len(cells) - 1, 1)
    return record.count('"') % 2 == 1 or any(
        re.search(r"[\r\n]", cell) and cell.count(separator) >= min_separator_count for cell in cells
    )


def _create_quote_error(name: str, line_number: int) -> KinactError:
    return KinactError(f'{name}, line {line_number}: a quote (") is not closed. Close it, or delete it.')


def read_rows(path: Path, separators: str = SEPARATORS, comment: str | None = None) -> list[Row]:
    """Return the rows of a small table, with whitespace stripped from the cells.

    Parameters
    ----------
    path
        The file.
    separators
        The candidate separators. The one that occurs on most lines is used.
    comment
        A regular expression. Lines that start with a match are ignored.
    """
    text = read_text(path, newline="")
    if comment:
        text = "".join("\n" if re.match(comment, line) else line for line in io.StringIO(text, newline=""))
    lines = re.sub(r'"[^"]*"', "", text).splitlines()
    # A comma loses a tie: together with another separator, it is a decimal comma or part of a name.
    separator = max(separators, key=lambda mark: (sum(mark in line for line in lines), mark != ","))
    rows = split_rows(text, separator, path.name)
    return [Row(line, [cell.strip() for cell in cells]) for line, cells in rows]


def escape_formula(text: str) -> str:
    """Return a cell that no spreadsheet evaluates as a formula.

    Parameters
    ----------
    text
        Any text. `unescape_formula` restores it exactly.
    """
    return "'" + text if text.startswith(_FORMULA_PREFIXES) or text != text.strip() else text


def unescape_formula(cell: str) -> str:
    """Invert `escape_formula`.

    Parameters
    ----------
    cell
        A cell as it was read. One that is not escaped has its whitespace stripped.
    """
    return cell[1:] if escape_formula(cell[1:]) == cell else cell.strip()


def format_rows(rows: Iterable[Sequence[str]]) -> str:
    """Return comma-separated lines that end in CRLF.

    Parameters
    ----------
    rows
        The cells of each line. `escape_formula` is applied to each.
    """
    text = io.StringIO(newline="")
    csv.writer(text).writerows([escape_formula(cell) for cell in row] for row in rows)
    return text.getvalue()
