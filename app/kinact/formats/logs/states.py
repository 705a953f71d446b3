"""The tracking state of each joint, and the hand states, where a table has them."""

from collections.abc import Sequence

import numpy as np

from kinact.formats.joint_names import parse_joint_name
from kinact.formats.kinact_csv import HAND_STATE_COLUMNS
from kinact.formats.logs.roles import STATE
from kinact.formats.text.grid import Grid, sample_evenly
from kinact.skeleton import HAND_STATES, INFERRED, NOT_TRACKED, TRACKED
from kinact.utils.arrays import FloatArray, IntArray
from kinact.utils.names import normalize_keyword

_STATES_BY_WORD = {
    **dict.fromkeys(("nottracked", "untracked", "none"), NOT_TRACKED),
    **dict.fromkeys(("inferred", "low", "false"), INFERRED),
    **dict.fromkeys(("tracked", "medium", "high", "true"), TRACKED),
}
_HAND_STATES_BY_WORD = {
    normalize_keyword(word): code for code, name in enumerate(HAND_STATES) for word in (name, str(code))
} | {"": 0}
_STATE_OFFSETS = (3, -1, -2, *range(4, 12))  # from a joint's x column


def find_state_columns(grid: Grid, position_columns: IntArray, *, is_long_form: bool) -> IntArray | None:
    """Return the column of each joint's state, shape (joint_count,), or None.

    Parameters
    ----------
    grid
        The table.
    position_columns
        Shape (joint_count, 3).
    is_long_form
        Whether a row is one joint.
    """
    is_position = np.zeros(len(grid.header), bool)
    is_position[position_columns] = True
    families: dict[tuple[str, ...], dict[str | None, int]] = {}
    for column in np.flatnonzero(~is_position).tolist():
        joint, words = parse_joint_name(grid.header[column])
        if STATE.fullmatch(" ".join(words)) and "hand" not in words and not _is_hand_state(grid, column):
            family = tuple(word for word in words if not word.isdecimal())
            families.setdefault(family, {}).setdefault(joint, column)
    for columns in families.values():
        joints = [parse_joint_name(grid.header[x])[0] for x in position_columns[:, 0]]
        if columns.keys() >= set(joints) and (is_long_form or all(joints)):
            return np.array([columns[joint] for joint in joints])
    if (~is_position).sum() < len(position_columns):
        return None
    rows = sample_evenly(range(len(grid)), 48)
    for offset in _STATE_OFFSETS:
        candidates = position_columns[:, 0] + offset
        if (
            candidates.min() >= 0
            and candidates.max() < len(grid.header)
            and not is_position[candidates].any()
        ):
            values = np.array([_sample_values(grid, column, rows) for column in candidates.tolist()])
            values = values[np.isfinite(values)]
            if np.isin(values, (0, 1, 2)).all() and (values == TRACKED).sum() > (values > 0).sum() / 2.5:
                return candidates
    return None


def _is_hand_state(grid: Grid, column: int) -> bool:
    return grid.header[column].lower() in HAND_STATE_COLUMNS and grid.header[0].lower() == "time"


def _sample_values(grid: Grid, column: int, rows: Sequence[int]) -> FloatArray:
    if column in grid.text_columns:
        return _parse_words(grid.get_cells(column, rows))
    return grid.numbers[rows, column]


def _parse_words(words: Sequence[str]) -> FloatArray:
    return np.array([_STATES_BY_WORD.get(normalize_keyword(word), np.nan) for word in words], np.float32)


def read_states(grid: Grid, columns: Sequence[int], *, is_native: bool) -> IntArray:
    """Return tracking states, shape (row_count, len(columns)).

    Parameters
    ----------
    grid
        The table.
    columns
        Columns of state codes, state words, or confidences. A confidence of 0.5 or more is `TRACKED`.
    is_native
        Whether they are known to be codes.
    """
    if has_words := not grid.text_columns.isdisjoint(columns):
        codes, words = grid.encode_columns(columns)
        values = _parse_words(words)[codes]
    else:
        values = grid.numbers[:, columns]
    if is_native or has_words or (values > 1).any():
        return np.clip(np.nan_to_num(values, nan=TRACKED), NOT_TRACKED, TRACKED).astype(np.uint8)
    is_inferred = values >= 0.5 if "inferred" in grid.header[columns[0]].lower() else values < 0.5
    return np.where(is_inferred & (values > 0).any(), np.uint8(INFERRED), np.uint8(TRACKED))


def read_hand_states(grid: Grid) -> IntArray | None:
    """Return the hand states of Kinact's CSV, shape (row_count, 2), or None if it has none.

    Parameters
    ----------
    grid
        The table. A cell is an index into `HAND_STATES` or one of its names.
    """
    titles = [title.lower() for title in grid.header]
    if not all(title in titles for title in HAND_STATE_COLUMNS):
        return None
    columns = [titles.index(title) for title in HAND_STATE_COLUMNS]
    if np.isin(values := grid.numbers[:, columns], range(len(HAND_STATES))).all():
        return values.astype(np.uint8)
    codes, words = grid.encode_columns(columns)
    keywords = ("?" if word.startswith("-") else normalize_keyword(word.removesuffix(".0")) for word in words)
    states = np.array([_HAND_STATES_BY_WORD.get(keyword, -1) for keyword in keywords])[codes]
    for row, side in np.argwhere(states < 0)[:1].tolist():
        raise grid.create_cell_error(row, columns[side], f"a hand state from 0 to {len(HAND_STATES) - 1}")
    return np.asarray(states, np.uint8)
