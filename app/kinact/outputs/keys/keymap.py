"""The key map file, which binds gestures to keys."""

import logging
import re
from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from kinact.errors import KinactError
from kinact.formats.text.tables import Row, read_rows, unescape_formula
from kinact.utils.names import normalize_keyword, normalize_name

type Chord = tuple[
    str, ...
]  # keys that are down together; each is one character, or a name in pynput's `Key`

_GESTURE_HEADERS = ("gesture", "gestures", "label")
_KEY_HEADERS = ("key", "keys")
_HOLD_HEADERS = ("hold", "mode")
_HOLD_VALUES = dict.fromkeys(("hold", "yes", "true", "x", "1"), True) | dict.fromkeys(
    ("", "press", "tap", "no", "false", "0"), False
)
_MODIFIER = re.compile(r"(ctrl|alt|shift|cmd)(_l|_r|_gr)?")
_KEY_ALIASES = {
    "control": "ctrl",
    "option": "alt",
    "command": "cmd",
    "win": "cmd",
    "windows": "cmd",
    "super": "cmd",
    "escape": "esc",
    "return": "enter",
    "spacebar": "space",
    "del": "delete",
    "pgup": "page_up",
    "pgdn": "page_down",
    "plus": "+",
    "minus": "-",
    "equals": "=",
    "comma": ",",
    "semicolon": ";",
    "colon": ":",
}
_ARROW_KEYS = {"←": "left", "→": "right", "↑": "up", "↓": "down"}
_COMMENT_PATTERN = r'\s*"?#(\s|$)'  # a spreadsheet may have quoted the line
_FORMAT_HINT = "Below a line `gesture,key`, write lines such as `push-right,right`."
_SEPARATOR_HINT = "Join keys with +, as in ctrl+right, and write comma, semicolon, colon and equals as words."
_logger = logging.getLogger(__name__)


class KeyBinding(NamedTuple):
    """One line of a key map.

    Parameters
    ----------
    gesture
        The gesture's name as it was typed.
    chord
        The keys, in the order in which they are pressed.
    is_hold
        Whether the keys stay down until the gesture ends.
    location
        The file and line, for messages.
    """

    gesture: str
    chord: Chord
    is_hold: bool
    location: str


class _Columns(NamedTuple):
    gesture: int
    key: int
    hold: int | None = None
    headers: Sequence[str] = ()  # empty if the file has no header


def read_keymap(path: Path, key_names: Collection[str]) -> list[KeyBinding]:
    """Return the bindings of a key map. Below a header, a line with an empty key is skipped with a warning.

    Parameters
    ----------
    path
        The file.
    key_names
        The valid names of keys that are not characters.
    """
    columns, rows = _find_columns(read_rows(path, ",;\t=:", comment=_COMMENT_PATTERN))
    names_by_keyword = {normalize_keyword(name): name for name in key_names} | _KEY_ALIASES
    bindings = []
    for line, cells in rows:
        if binding := _parse_row(cells, columns, names_by_keyword, f"{path.name}, line {line}"):
            bindings.append(binding)
    if not bindings:
        raise KinactError(f"{path.name} maps no gesture to a key. {_FORMAT_HINT}")
    return bindings


def resolve_bindings(bindings: Sequence[KeyBinding], labels: Sequence[str]) -> dict[str, KeyBinding]:
    """Return the binding of each label that has one, and warn of bindings that match no label.

    Parameters
    ----------
    bindings
        The lines of a key map. Two that name one label must agree.
    labels
        The model's labels.
    """
    resolved: dict[str, KeyBinding] = {}
    for binding in bindings:
        if (label := find_label(binding.gesture, labels)) is None:
            message = "%s: the model has no gesture %r. It has %s."
            _logger.warning(message, binding.location, binding.gesture, ", ".join(labels))
            continue
        first = resolved.setdefault(label, binding)
        if (first.chord, first.is_hold) != (binding.chord, binding.is_hold):
            raise KinactError(
                f"{binding.location}: {binding.gesture!r} already has another key ({first.location}). "
                "Keep one of the two lines."
            )
    return resolved


def find_label(name: str, labels: Sequence[str]) -> str | None:
    """Return the label that `name` denotes, or None if there is none or several.

    Parameters
    ----------
    name
        Compared exactly, then ignoring letter case, and then also ignoring spaces and punctuation.
    labels
        The model's labels.
    """
    for normalize in (str, normalize_name, normalize_keyword):
        matches = [label for label in labels if normalize(label) == normalize(name) != ""]
        if len(matches) == 1:
            return matches[0]
    return None


def _find_columns(rows: list[Row]) -> tuple[_Columns, list[Row]]:
    """Return the column indices, and the rows below the header if there is one."""
    for row_index, row in enumerate(rows):
        headers = [normalize_keyword(cell) for cell in row.cells]
        gesture, key, hold = (
            next((index for index, header in enumerate(headers) if header in names), None)
            for names in (_GESTURE_HEADERS, _KEY_HEADERS, _HOLD_HEADERS)
        )
        if gesture is not None and key is not None:
            return _Columns(gesture, key, hold, row.cells), rows[row_index + 1 :]
    used_indices = sorted({index for row in rows for index, cell in enumerate(row.cells) if cell})
    gesture, key = used_indices[:2] if len(used_indices) > 1 else (0, 1)
    return _Columns(gesture, key), rows


def _get_cell(cells: Sequence[str], index: int | None) -> str:
    return unescape_formula(cells[index]) if index is not None and index < len(cells) else ""


def _parse_row(
    cells: list[str], columns: _Columns, key_names: Mapping[str, str], location: str
) -> KeyBinding | None:
    gesture, key_text, hold_text = (_get_cell(cells, index) for index in columns[:3])
    extra_cells = [
        cell
        for index, cell in enumerate(cells)
        if cell and index > columns.key and index != columns.gesture and not _get_cell(columns.headers, index)
    ]
    if columns.hold is None and [normalize_keyword(cell) for cell in extra_cells] == ["hold"]:
        hold_text = extra_cells.pop()
    if extra_cells or (not key_text and len(cells) > max(len(columns.headers), columns.key + 1)):
        raise KinactError(f"{location}: there are too many cells. {_SEPARATOR_HINT}")
    if gesture and not key_text and columns.headers and len(cells) > columns.key:
        _logger.warning("%s: %r has no key, so it presses nothing.", location, gesture)
        return None
    if not gesture or not key_text:
        text = next(cell for cell in (gesture, key_text, *cells) if cell)
        raise KinactError(f"{location}: expected a gesture and a key; found only {text!r}. {_FORMAT_HINT}")
    key_text, prefix_count = re.subn(r"(?i)^hold\s+", "", key_text)
    chord = _parse_chord(key_text, key_names, location)
    next_cell = _get_cell(cells, columns.key + 1) if columns.key + 1 not in columns[:3] else ""
    if all(map(_MODIFIER.fullmatch, chord)) and _find_key(next_cell.split("+")[0], key_names):
        raise KinactError(f"{location}: {key_text!r} and {next_cell!r} are in two cells. {_SEPARATOR_HINT}")
    if (is_hold := _HOLD_VALUES.get(normalize_keyword(hold_text))) is None:
        raise KinactError(f"{location}: the mode is {hold_text!r}; expected hold or press. {_SEPARATOR_HINT}")
    return KeyBinding(gesture, chord, is_hold or prefix_count > 0, location)


def _parse_chord(text: str, key_names: Mapping[str, str], location: str) -> Chord:
    chord = []
    for key_text in re.split(r"(?<=[^+\s])\s*\+\s*", text):  # a + that follows no key is the key itself
        if (key := _find_key(key_text, key_names)) is None:
            matches = get_close_matches(normalize_keyword(key_text), key_names, n=1)
            advice = f"Did you mean {key_names[matches[0]]}?" if matches else "Try right, f5, b or ctrl+z."
            raise KinactError(f"{location}: {key_text or text!r} is not a key. {advice}")
        chord.append(key)
    return tuple(chord)


def _find_key(text: str, key_names: Mapping[str, str]) -> str | None:
    keyword = _ARROW_KEYS.get(text) or normalize_keyword(text).replace("arrow", "")
    if keyword in key_names:
        return key_names[keyword]
    return text.lower()[0] if len(text) == 1 and text.isprintable() else None
