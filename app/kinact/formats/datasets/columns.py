"""The columns of labels.csv: their accepted names, and the syntax of their cells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Self

from kinact.errors import KinactError
from kinact.formats.text.tables import unescape_formula
from kinact.utils.names import normalize_keyword

EITHER_SIDE_COLUMN = "either_side"
CLOCK_COLUMN = "clock"
DELETED_COLUMN = "deleted"
FRAMES = "frames"
SECONDS_PER_UNIT = {"s": 1.0, "ms": 1e-3, "us": 1e-6}

# The accepted names of each column, after `normalize_keyword`, in order of precedence.
COLUMN_ALIASES = {
    "file": ("file", "filename", "filepath", "path", "recording", "clip", "take", "video"),
    "label": ("label", "gesture", "action", "class", "activity"),
    "subject": ("subject", "subjectid", "person", "actor", "participant", "performer"),
    "body": ("body", "bodyid", "trackingid", "skeletonid"),
    EITHER_SIDE_COLUMN: ("eitherside",),
    CLOCK_COLUMN: (CLOCK_COLUMN,),
    DELETED_COLUMN: (DELETED_COLUMN,),
}
_BOUNDARY_WORDS = {
    "start": ("start", "begin", "beginning", "onset", "from", "first", "t0", "tmin"),
    "end": ("end", "stop", "finish", "offset", "to", "until", "last", "t1", "tmax"),
    "duration": ("duration", "length"),
    "point": ("actionpoint", "timestamp", "time", "t", "frame"),
}
_UNIT_PATTERNS = {
    "s": "s|secs?|seconds?",
    "ms": "ms|msecs?|millis|milliseconds?",
    "us": "us|μs|usecs?|microseconds?",
    FRAMES: "frames?|index|idx",
}
_QUALIFIERS = "timestamps?|times?|ts|t|at|in|of|no|num|number|id|gesture|action|label"
_UNITS = "|".join(f"(?P<{unit}>{pattern})" for unit, pattern in _UNIT_PATTERNS.items())
_AFFIXES = re.compile(rf"(?:{_UNITS}|{_QUALIFIERS}){{0,3}}")
_TIME = re.compile(
    r"(?:(?:(\d{1,4}):)?(\d{1,4}):)?\+?((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(?:(ms|us|s)(?:ecs?)?)?"
)
_EMPTY_CELLS = ("", "-", "na", "n/a", "nan", "null", "none")
_BODY_PREFIX = re.compile(r"^(?:body|id|['#:_ ])+")
_BODY = re.compile(r"\d{1,20}(?:\.\d{1,20})?(?:e\+?\d{1,2})?")


@dataclass(frozen=True)
class TimeColumns:
    """The indices of two columns that give an interval in one unit.

    Parameters
    ----------
    unit
        A key of `SECONDS_PER_UNIT`, or `FRAMES`.
    start, end
        Column indices. They are equal for a single column of action points. `end` is None if the
        table has no column to go with `start`.
    is_duration
        Whether the `end` column holds the interval's length.
    """

    unit: str
    start: int
    end: int | None
    is_duration: bool = False


@dataclass(frozen=True)
class Columns:
    """The meaning of a header's columns.

    Parameters
    ----------
    names
        A name per column: a key of `COLUMN_ALIASES`, or else the header's own text.
    times
        The pairs of time columns, in order of precedence.
    point
        A column such as `time`, which may hold action points, if the table has no pair.
    """

    names: tuple[str, ...]
    times: tuple[TimeColumns, ...]
    point: TimeColumns | None

    @classmethod
    def parse(cls, header: Sequence[str], source: str) -> Self:
        """Identify the columns.

        Parameters
        ----------
        header
            The header's cells, as written.
        source
            The file's name, for error messages.
        """
        names = [unescape_formula(cell) or f"column {number}" for number, cell in enumerate(header, 1)]
        keywords = [normalize_keyword(cell) for cell in header]
        indices = []
        for column, aliases in COLUMN_ALIASES.items():
            if alias := next((alias for alias in aliases if alias in keywords), None):
                indices.append(keywords.index(alias))
                names[indices[-1]] = column
        times, point = _find_time_columns(keywords)
        indices += [index for pair in times[:1] for index in (pair.start, pair.end) if index is not None]
        if duplicate := next((keywords[i] for i in indices if keywords.count(keywords[i]) > 1), None):
            raise KinactError(f"{source} has two columns named {duplicate}. Rename one of them.")
        return cls(tuple(names), times, point)


def is_header(cells: Sequence[str]) -> bool:
    """Return whether a row names a file column and a label column.

    Parameters
    ----------
    cells
        The row, as written.
    """
    keywords = set(map(normalize_keyword, cells))
    return all(keywords.intersection(COLUMN_ALIASES[column]) for column in ("file", "label"))


def is_unambiguous_time_column(name: str) -> bool:
    """Return whether a start or end column can only hold times, unlike `from`, `to` or `offset`.

    Parameters
    ----------
    name
        The column's header.
    """
    return bool(re.search("start|begin|onset|end|stop", name.lower()))


def parse_time(cell: str, unit: str, location: str) -> float | None:
    """Return a cell's time in seconds, or its frame number. None if it is empty.

    Parameters
    ----------
    cell
        A number with an optional unit, or `[hours:]minutes:seconds`. A decimal comma is accepted.
    unit
        The column's unit.
    location
        The file, line and column, for error messages.
    """
    text = cell.strip().lower()
    if text in _EMPTY_CELLS:
        return None
    if unit != "s" and re.fullmatch(
        r"[1-9]\d{0,2}[,.]\d{3}" if unit == FRAMES else r"[1-9]\d{0,2},\d{3}", text
    ):
        raise KinactError(
            f"{location} is {cell!r}, which may have a thousands separator. Write it without one."
        )
    if match := _TIME.fullmatch(text.replace(",", ".")):
        hours, minutes, number, suffix = match.groups()
        value = 3600 * int(hours or 0) + 60 * int(minutes or 0) + float(number)
        if value < 1e18 and unit != FRAMES:
            return round(value * SECONDS_PER_UNIT[suffix or ("s" if minutes else unit)], 9)
        if value < 1e18 and not (minutes or suffix):
            return value
    expected = {"s": "seconds, such as 1.5", FRAMES: "a frame number"}.get(unit, f"a number of {unit}")
    raise KinactError(f"{location} is {cell[:40]!r}. Give {expected}.")


def format_time(value: float, unit: str, decimal_mark: str) -> str:
    """Invert `parse_time`.

    Parameters
    ----------
    value
        Seconds, or a frame number if `unit` is `FRAMES`.
    unit
        The column's unit.
    decimal_mark
        A point or a comma.
    """
    text = repr(round(float(value) / SECONDS_PER_UNIT.get(unit, 1.0), 6))
    return (text if unit == "s" else text.removesuffix(".0")).replace(".", decimal_mark)


def parse_body(cell: str) -> int | None:
    """Return a cell's tracking id, or None if it is not a non-negative 64-bit integer.

    Parameters
    ----------
    cell
        An integer, possibly as typed or as a spreadsheet saves it: `#2`, `2.0` or `7,20576E+16`.
    """
    text = _BODY_PREFIX.sub("", cell.strip().lower()).replace(",", ".")
    if not _BODY.fullmatch(text):
        return None
    number = Decimal(text)
    return int(number) if number < 2**64 and number == int(number) else None


def _classify_time_column(keyword: str) -> tuple[str, str, int] | None:
    """Return the role, the unit and the precedence of a column such as `startms` or `tend`."""
    keyword = keyword.replace("ssmsec", "sec")  # ELAN's title for decimal seconds is "ss.msec"
    for role, words in _BOUNDARY_WORDS.items():
        for rank, word in enumerate(words):
            for occurrence in re.finditer(word, keyword[:40]):
                prefix, suffix = keyword[: occurrence.start()], keyword[occurrence.end() :]
                if prefix != "s" and (match := _AFFIXES.fullmatch(prefix + suffix)):
                    units = [unit for unit in _UNIT_PATTERNS if match[unit]]
                    unit = FRAMES if word == "frame" else units[-1] if units else "s"
                    return role, unit, 2 * rank + (word != keyword)
    return None


def _find_time_columns(keywords: Sequence[str]) -> tuple[tuple[TimeColumns, ...], TimeColumns | None]:
    classified = [(found, i) for i, word in enumerate(keywords) if (found := _classify_time_column(word))]
    indices: dict[tuple[str, str], list[int]] = {}
    for (role, unit, _), index in sorted(classified):
        indices.setdefault((role, unit), []).append(index)
    pairs = []
    for unit in _UNIT_PATTERNS:
        starts, ends = indices.get(("start", unit), []), indices.get(("end", unit), [])
        pairs += [TimeColumns(unit, start, end) for start, end in zip(starts, ends, strict=False)]
        if starts and not ends and (durations := indices.get(("duration", unit))):
            pairs.append(TimeColumns(unit, starts[0], durations[0], is_duration=True))
    if pairs:
        return tuple(pairs), None
    # A start without an end is an error in any row that fills it, unless the name has other uses.
    for (role, unit, _), index in classified:
        if role in ("start", "end") and is_unambiguous_time_column(keywords[index]):
            return (TimeColumns(unit, index, None),), None
    points = (TimeColumns(unit, i, i) for (role, unit, _), i in sorted(classified) if role == "point")
    return (), next(points, None)
