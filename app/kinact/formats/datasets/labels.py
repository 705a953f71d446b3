"""Reading and editing labels.csv, which says which file shows which gesture, by whom, and when."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Final, Self

from kinact.errors import KinactError
from kinact.formats.datasets.columns import (
    EITHER_SIDE_COLUMN,
    FRAMES,
    Columns,
    TimeColumns,
    format_time,
    is_header,
    is_unambiguous_time_column,
    parse_body,
    parse_time,
)
from kinact.formats.options import TRUE_WORDS
from kinact.formats.text.tables import (
    SEPARATORS,
    Row,
    escape_formula,
    read_text,
    split_rows,
    unescape_formula,
)
from kinact.skeleton import BACKGROUND_LABEL
from kinact.utils.files import atomic_write
from kinact.utils.names import normalize_keyword, normalize_name
from kinact.utils.paths import resolve_file_reference

LABELS_FILE = "labels.csv"
DEFAULT_HEADER = "file,label,subject,start,end"
MAX_TITLE_ROWS = 50
_COMMENT_WITH_QUOTE = re.compile(r'# .*"|#[^"]*"[^"]*$')  # its quotes need not be closed
_LINE_BREAK = re.compile(r"\r\n|\r|\n")


@dataclass(frozen=True)
class LabelRow:
    """One row of labels.csv.

    Parameters
    ----------
    file
        The recording's path as written, relative to the directory of labels.csv.
    label
        The gesture. Empty for an interval that is neither a gesture nor background.
    subject
        The performer's name or number.
    start, end
        Seconds, or frame numbers if `is_in_frames`. Both None for the whole file.
    extra
        The non-empty cells of the other columns, by column name.
    body
        The performer's tracking id.
    is_in_frames
        Whether `start` and `end` are frame numbers.
    """

    file: str
    label: str
    subject: str | None = None
    start: float | None = None
    end: float | None = None
    extra: dict[str, str] = field(default_factory=dict, hash=False)
    body: int | None = None
    is_in_frames: bool = False

    @property
    def either_side(self) -> bool:
        """Whether the gesture may be performed with the left or the right side."""
        return normalize_keyword(self.extra.get(EITHER_SIDE_COLUMN, "")) in TRUE_WORDS


@dataclass(frozen=True)
class Record:
    """The text of one or more lines of labels.csv, and what it holds.

    Parameters
    ----------
    text
        As in the file, with its line ending.
    cells
        The cells as written. Empty for comments and empty lines.
    row
        None for comments and empty lines.
    """

    text: str
    cells: tuple[str, ...] = ()
    row: LabelRow | None = None


class LabelsTable:
    """The text of a labels.csv. Edits change only the cells whose values change.

    Titles, comments, empty rows, unknown or empty columns, the separator and the line ending are preserved.

    Parameters
    ----------
    path
        The file that `text` is from, and that `write` replaces.
    text
        The table. The default is a header without rows.

    Attributes
    ----------
    header : list of str
        The header's cells. It is replaced when a column is added.
    records : list of Record
        Everything below the header. Edit it with the results of `create_record`.
    """

    def __init__(self, path: Path, text: str = DEFAULT_HEADER + "\r\n") -> None:
        self.path = path
        self._newline = match[0] if (match := _LINE_BREAK.search(text)) else "\r\n"
        lines = list(io.StringIO(text if text.endswith(("\r", "\n")) else text + self._newline, newline=""))
        text = "".join("#\n" if _COMMENT_WITH_QUOTE.match(line) else line for line in lines)
        self._separator, header = _find_header(text, path)
        self.header = self._original_header = header.cells
        self._columns = Columns.parse(header.cells, str(path))
        self._decimal_mark = "."
        self._title = "".join(lines[: header.line - 1])
        position = _get_last_line(header)
        self._header_text = "".join(lines[header.line - 1 : position])
        rows = [
            row
            for row in split_rows(text, self._separator, path.name)
            if row.line > position and not is_header(row.cells) and not self._is_comment(row, lines)
        ]
        self._enable_point_column(rows)
        self.records: list[Record] = []
        for row in rows:
            self.records += map(Record, lines[position : row.line - 1])
            position = _get_last_line(row)
            label_row = self._parse_row(row.cells, f"{path}, line {row.line}")
            self.records.append(Record("".join(lines[row.line - 1 : position]), tuple(row.cells), label_row))
        self.records += map(Record, lines[position:])
        self._unify_label_spellings()

    @classmethod
    def read(cls, path: Path) -> Self:
        """Parse the file at `path`."""
        return cls(path, read_text(path, newline=""))

    @property
    def rows(self) -> list[LabelRow]:
        """The data rows, in file order."""
        return [record.row for record in self.records if record.row]

    def create_record(self, row: LabelRow, original: Record | None = None) -> Record:
        """Return the record for `row`, adding to the header any column that it needs.

        Parameters
        ----------
        row
            The values.
        original
            The record that it will replace, whose unchanged cells keep their spelling.
        """
        previous = original.row if original and original.row else LabelRow("", "")
        old_values, new_values = _get_text_values(previous), _get_text_values(row)
        changes: dict[int, str] = {}
        if (row.start, row.end, row.is_in_frames) != (previous.start, previous.end, previous.is_in_frames):
            changes |= self._format_times(row)
        for name in old_values | new_values:
            if old_values.get(name) != new_values.get(name):
                changes[self._ensure_column(name)] = escape_formula(new_values.get(name, ""))
        cells = dict(enumerate(original.cells if original else ())) | changes
        texts = tuple(cells.get(index, "") for index in range(len(self.header)))
        return Record(self._format_line(texts), texts, row)

    def write(self) -> None:
        """Replace the file atomically."""
        padding = self._separator * (len(self.header) - len(self._original_header))
        texts = [self._title, self._format_line(self.header) if padding else self._header_text]
        for record in self.records:
            missing_count = len(self.header) - len(record.cells) if record.row and padding else 0
            content = record.text.rstrip("\r\n")
            texts += content, self._separator * missing_count, record.text[len(content) :]
        with atomic_write(self.path) as file:
            file.write("".join(texts).encode("utf-8-sig", "replace"))  # Excel needs the byte-order mark

    def _is_comment(self, row: Row, lines: Sequence[str]) -> bool:
        """Return whether a row that starts with `#` is a comment: file names and labels can start so too."""
        first_cell = row.cells[0]
        if not first_cell.startswith("#"):
            return False
        if not any(map(str.strip, row.cells[1:])):
            return True
        file_index = self._columns.names.index("file")
        if file_index and lines[row.line - 1].startswith('"'):
            return False
        file = unescape_formula(row.cells[file_index]) if file_index < len(row.cells) else ""
        is_existing_file = bool(file and resolve_file_reference(self.path.parent, file))
        return not is_existing_file or (file_index > 0 and first_cell.startswith("# "))

    def _enable_point_column(self, rows: Sequence[Row]) -> None:
        """Read a lone `time` column as action points if a file has several rows, and else as a note."""
        if point := self._columns.point:
            index = self._columns.names.index("file")
            counts = Counter(normalize_name(row.cells[index]) for row in rows if index < len(row.cells))
            if max(counts.values(), default=0) > 1:
                self._columns = replace(self._columns, times=(point,))

    def _unify_label_spellings(self) -> None:
        spellings = {BACKGROUND_LABEL: BACKGROUND_LABEL}
        for index, record in enumerate(self.records):
            if (
                record.row
                and (label := get_canonical_spelling(record.row.label, spellings)) != record.row.label
            ):
                self.records[index] = replace(record, row=replace(record.row, label=label))

    def _parse_row(self, cells: Sequence[str], location: str) -> LabelRow:
        names = self._columns.names
        if any(map(str.strip, cells[len(names) :])):
            raise KinactError(
                f"{location}: {len(cells)} cells under {len(names)} column names. "
                "Put quotes around a cell that contains the separator, such as a decimal comma."
            )
        texts = [*map(unescape_formula, cells[: len(names)]), *[""] * (len(names) - len(cells))]
        start = end = None
        is_in_frames = False
        for rank, pair in enumerate(self._columns.times):
            try:
                interval = self._parse_interval(pair, texts, location)
            except KinactError:
                if rank and not is_unambiguous_time_column(names[pair.start]):
                    continue  # beside `start` and `end`, `from` and `to` can mean something else
                raise
            if interval:
                (start, end), is_in_frames = interval, pair.unit == FRAMES
                break
        time_indices = {index for pair in self._columns.times for index in (pair.start, pair.end)}
        values = {names[i]: text for i, text in enumerate(texts) if text and i not in time_indices}
        if (body := parse_body(values.get("body", ""))) is not None:
            del values["body"]
        file, label, subject = values.pop("file", ""), values.pop("label", ""), values.pop("subject", None)
        return LabelRow(file, label, subject, start, end, values, body, is_in_frames)

    def _parse_interval(
        self, pair: TimeColumns, texts: Sequence[str], location: str
    ) -> tuple[float, float] | None:
        names = self._columns.names
        start, end = (
            None if index is None else parse_time(texts[index], pair.unit, f"{location}: {names[index]}")
            for index in (pair.start, pair.end)
        )
        if start is None and (end is None or pair.is_duration):
            return None
        if start is None or end is None:
            raise KinactError(
                f"{location}: give both start and end, in one unit, or neither. "
                "Equal times mark an action point."
            )
        if pair.is_duration:
            end += start
        if end < start:
            raise KinactError(f"{location}: end ({end:g}) is before start ({start:g}). Swap or correct them.")
        if "," in texts[pair.start]:
            self._decimal_mark = ","
        return start, end

    def _format_times(self, row: LabelRow) -> dict[int, str]:
        """Return the cells that give `row`'s times, and that clear the pairs of higher precedence."""
        cells: dict[int, str] = {}
        for pair in self._columns.times:
            end_index = pair.start if pair.end is None else pair.end
            cells |= {pair.start: "", end_index: ""}
            if row.start is None or row.end is None or (pair.unit == FRAMES) != row.is_in_frames:
                continue
            if pair.end is not None and (pair.start != pair.end or row.start == row.end):
                values = {pair.start: row.start, end_index: row.end - row.start * pair.is_duration}
                return cells | {i: format_time(v, pair.unit, self._decimal_mark) for i, v in values.items()}
        if row.start is None or row.end is None:
            return cells
        keywords = set(map(normalize_keyword, self.header))
        names = ("start_frame", "end_frame") if row.is_in_frames else ("start", "end")
        self._add_columns([name for name in names if normalize_keyword(name) not in keywords])
        return self._format_times(row)

    def _ensure_column(self, name: str) -> int:
        if name not in self._columns.names:
            self._add_columns([name])
            return len(self.header) - 1
        return self._columns.names.index(name)

    def _add_columns(self, names: Sequence[str]) -> None:
        if not names:
            raise KinactError(f"{self.path} has no usable pair of time columns. Name them start and end.")
        previous = self._columns
        self.header = [*self.header, *map(escape_formula, names)]
        self._columns = Columns.parse(self.header, str(self.path))
        if previous.point not in previous.times:
            return
        if self._columns.point:
            self._columns = replace(self._columns, times=previous.times)
            return
        # Start and end columns take precedence over the column of action points, so copy its values.
        for index, record in enumerate(self.records):
            if record.row and record.row.start is not None:
                untimed = replace(record, row=replace(record.row, start=None, end=None))
                self.records[index] = self.create_record(record.row, untimed)

    def _format_line(self, cells: Sequence[str]) -> str:
        line = io.StringIO(newline="")
        needs_quotes = cells[0].startswith("#") or self._separator == " "
        quoting: Final = csv.QUOTE_ALL if needs_quotes else csv.QUOTE_MINIMAL
        csv.writer(line, delimiter=self._separator, lineterminator=self._newline, quoting=quoting).writerow(
            cells
        )
        return line.getvalue()


def get_canonical_spelling(name: str, spellings: dict[str, str]) -> str:
    """Return the first spelling seen of a name, ignoring letter case and repeated spaces.

    Parameters
    ----------
    name
        A gesture or subject name.
    spellings
        The spellings seen so far, by normalised name. It is updated.
    """
    return spellings.setdefault(normalize_name(name), name)


def read_labels(path: str | PathLike[str]) -> list[LabelRow]:
    """Return the rows of a labels.csv.

    Parameters
    ----------
    path
        The file.
    """
    return LabelsTable.read(Path(path)).rows


def write_labels(rows: Iterable[LabelRow], path: str | PathLike[str]) -> None:
    """Write a new labels.csv atomically. No cell is a formula to a spreadsheet.

    Parameters
    ----------
    rows
        The rows.
    path
        The file to create or replace.
    """
    table = LabelsTable(Path(path))
    table.records += [table.create_record(row) for row in rows]
    table.write()


def _get_text_values(row: LabelRow) -> dict[str, str]:
    values = {"file": row.file, "label": row.label, "subject": row.subject or "", **row.extra}
    if row.body is not None:
        values["body"] = str(row.body)
    return {name: text for name, text in values.items() if text}


def _get_last_line(row: Row) -> int:
    return row.line + sum(len(_LINE_BREAK.findall(cell)) for cell in row.cells)


def _find_header(text: str, path: Path) -> tuple[str, Row]:
    errors = []
    for separator in SEPARATORS + " ":
        try:
            for row in islice(split_rows(text, separator, path.name), MAX_TITLE_ROWS):
                if is_header(row.cells):
                    return separator, row
        except KinactError as error:  # quotes can look unclosed under the wrong separator
            errors.append(error)
    if errors:
        raise errors[0]
    raise KinactError(f"{path} has no header. Start it with the line: {DEFAULT_HEADER}")
