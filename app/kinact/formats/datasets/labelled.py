"""Datasets that are described by a labels.csv."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from kinact.errors import KinactError
from kinact.formats.datasets.columns import DELETED_COLUMN, parse_time
from kinact.formats.datasets.item import LABELLED, Dataset, Item, Skipped, normalize_subject
from kinact.formats.datasets.labels import LABELS_FILE, LabelRow, get_canonical_spelling, read_labels
from kinact.formats.datasets.settings import LIBRARY_FILE, TRASH_DIRECTORY, read_settings
from kinact.formats.datasets.timing import FILE_CLOCK, FileTiming, analyze_timing
from kinact.formats.options import OPTIONS, ReadOptions
from kinact.formats.registry import read
from kinact.skeleton import BACKGROUND_LABEL, Span
from kinact.utils.names import normalize_keyword
from kinact.utils.paths import find_entry, resolve_file_reference

_OPTION_COLUMNS = {normalize_keyword(f"read_{option}"): option for option in OPTIONS}
_MIN_CLOCK_AGREEMENT = 0.8  # the fraction of files


class LabelsIndex:
    """The rows of a labels.csv, grouped by file. A recording is loaded only if its times require it.

    Parameters
    ----------
    path
        The labels.csv.
    options
        Keyword arguments for `read`. They override the `read_` columns.
    """

    def __init__(self, path: Path, options: Mapping[str, Any] = frozendict()) -> None:
        self._path, self._options = path, dict(options)
        self._skipped: list[Skipped] = []
        self._timings: dict[Path, FileTiming] = {}
        self._paths: dict[str, Path | None] = {}
        self.rows_by_file: dict[Path, list[LabelRow]] = defaultdict(list)
        self._subjects: dict[str, str] = {}
        for row in read_labels(path):
            self._add_row(row)
        for row in self._read_trash():
            if row.start is not None and (file := self.resolve_file(row.file)) and file in self.rows_by_file:
                self.rows_by_file[file].append(replace(row, label=""))

    def resolve_file(self, reference: str) -> Path | None:
        """Return the existing file that a cell of the file column names, or None."""
        if reference not in self._paths:
            file = resolve_file_reference(self._path.parent, reference)
            self._paths[reference] = file and Path(os.path.normpath(file))
        return self._paths[reference]

    def get_options(self, file: Path) -> dict[str, Any]:
        """Return the keyword arguments for reading `file`, a key of `rows_by_file`."""
        cells = _get_extra_cells(self.rows_by_file[file])
        options = {option: cells[column] for column, option in _OPTION_COLUMNS.items() if column in cells}
        ReadOptions.parse(options)
        return options | self._options

    def resolve_spans(self, file: Path) -> tuple[Span, ...]:
        """Return a span for each row of `rows_by_file[file]`, in seconds from the file's first frame."""
        timing = self._get_timing(file)
        return timing.resolve_spans(self._common_clock if timing.undecided and not timing.clock else None)

    def build_item(self, file: Path) -> Item:
        """Return `file`, a key of `rows_by_file`, with the labels of all its subjects."""
        rows, all_spans = self.rows_by_file[file], self.resolve_spans(file)
        spans = tuple(dict.fromkeys(span for span in all_spans if span.label))
        for span in spans:
            if span.start is None and span.label != BACKGROUND_LABEL and _has_conflict(span, spans):
                raise KinactError("it has several labels, and one has no times; give each a start and an end")
        subjects = {self._get_subject(row) for row in rows if row.label} - {None}
        return Item(
            rows[0].file,
            file,
            subjects.pop() if len(subjects) == 1 else None,
            spans,
            normalize_subject(_get_extra_cells(rows).get("camera")),
            self.get_options(file),
            tuple(span for span in all_spans if not span.label),
        )

    def build_dataset(self) -> Dataset:
        """Return every file that has a label, and a reason for each row or file that is skipped."""
        items, skipped, notes = [], list(self._skipped), []
        for file, rows in self.rows_by_file.items():
            if not any(row.label for row in rows):
                continue
            self._check_untimed_rows(rows)
            try:
                items += self._split_by_subject(self.build_item(file))
            except KinactError as error:
                skipped.append((rows[0].file, str(error).rstrip(".")))
                continue
            if (timing := self._timings[file]).undecided:
                clock = timing.clock or self._common_clock
                meaning = "on that clock" if clock == FILE_CLOCK else "as seconds from its first row"
                notes.append(
                    f"{rows[0].file}: its clock starts at {timing.origin:.10g} s. "
                    f"Its labels are read {meaning}."
                )
        rows = [row for rows in self.rows_by_file.values() for row in rows]
        if cell := next((row.extra["body"] for row in rows if "body" in row.extra), None):
            notes.append(
                f"{self._path.name}: body is {cell[:40]!r}, which is no tracking id, and is ignored."
            )
        either_side = frozenset(row.label for row in rows if row.either_side) - {BACKGROUND_LABEL, ""}
        try:
            settings = read_settings(self._path.parent)
        except KinactError as error:
            settings = None
            notes.append(f"The library's settings are ignored. {error}")
        return Dataset(
            LABELLED,
            self._path.parent,
            tuple(items),
            tuple(dict.fromkeys(skipped)),
            either_side,
            settings.label_order if settings else (),
            tuple(notes),
            settings.sensitivity if settings else None,
        )

    def _add_row(self, row: LabelRow) -> None:
        is_deleted = not row.label and DELETED_COLUMN in row.extra
        name = row.file or f"a row labelled {row.label!r}"
        row_name = name if row.start is None else f"{name}, {row.start:g} to {row.end:g}"
        file = self.resolve_file(row.file) if row.file else None
        if file is not None and (row.label or row.start is not None):
            self.rows_by_file[file].append(row)
        if is_deleted:
            return
        if not row.file:
            self._skipped.append((row_name, "it names no file"))
        elif not row.label:
            self._skipped.append((row_name, "its row has no label"))
        elif file is None:
            self._skipped.append((name, f"{self._path.name} names it, but there is no such file"))

    def _read_trash(self) -> list[LabelRow]:
        """Return a library's deleted rows. Library format 1 records deleted takes only there."""
        directory = self._path.parent
        labels = find_entry(directory / TRASH_DIRECTORY, LABELS_FILE)
        return read_labels(labels) if labels and (directory / LIBRARY_FILE).exists() else []

    def _get_subject(self, row: LabelRow) -> str | None:
        return get_canonical_spelling(normalize_subject(row.subject) or "", self._subjects) or None

    def _get_timing(self, file: Path) -> FileTiming:
        if file not in self._timings:
            rows = self.rows_by_file[file]
            self._timings[file] = analyze_timing(file, rows, lambda: read(file, **self.get_options(file)))
        return self._timings[file]

    @cached_property
    def _common_clock(self) -> str | None:
        """The clock of the files that show theirs, if `_MIN_CLOCK_AGREEMENT` of them agree."""
        counts: Counter[str] = Counter()
        for file in self.rows_by_file:
            with suppress(KinactError):  # `build_dataset` reports it
                if clock := self._get_timing(file).clock:
                    counts[clock] += 1
        return next(
            (c for c, count in counts.items() if count >= _MIN_CLOCK_AGREEMENT * counts.total()), None
        )

    def _split_by_subject(self, item: Item) -> list[Item]:
        """Return an item per subject, so that an evaluation can hold out each of them."""
        rows = [row for row in self.rows_by_file[item.path] if row.label]
        subjects = sorted(set(filter(None, map(self._get_subject, rows))))
        if len(subjects) < 2:
            return [item]
        bodies = {(self._get_subject(row), row.body) for row in rows}
        subject_by_body = {body: subject for subject, body in bodies if subject and body is not None}
        if len(subject_by_body) < len(bodies):
            raise KinactError(
                f"its rows name different subjects ({', '.join(subjects)}); "
                "give each row the subject's tracking id in a body column"
            )
        return [
            replace(
                item,
                name=f"{item.name} (body {body})",
                subject=subject,
                spans=tuple(span for span in item.spans if span.body == body),
                body=body,
            )
            for body, subject in sorted(subject_by_body.items())
        ]

    def _check_untimed_rows(self, rows: Sequence[LabelRow]) -> None:
        """Refuse rows that differ only in unknown numeric columns, which are then probably their times."""
        untimed = [row for row in rows if row.start is None and row.label]
        if len({(row.label, row.body) for row in untimed}) == len(untimed):
            return
        columns = [
            name
            for name in untimed[0].extra
            if len({row.extra.get(name) for row in untimed}) > 1
            and all(_is_time(row.extra.get(name, "")) for row in untimed)
        ]
        if columns:
            raise KinactError(
                f"{self._path}: {len(untimed)} rows name {rows[0].file} without times, and differ in the "
                f"columns {', '.join(columns)}. Name the time columns start and end (seconds), "
                "start_ms and end_ms, or start_frame and end_frame."
            )


def _get_extra_cells(rows: Sequence[LabelRow]) -> dict[str, str]:
    return {normalize_keyword(name): cell for row in rows for name, cell in row.extra.items()}


def _has_conflict(untimed: Span, spans: Sequence[Span]) -> bool:
    """Return whether another span may describe the person whose whole recording `untimed` labels."""
    return any(
        other is not untimed and (None in (other.body, untimed.body) or other.body == untimed.body)
        for other in spans
    )


def _is_time(cell: str) -> bool:
    try:
        return parse_time(cell, "s", "") is not None
    except KinactError:
        return False
