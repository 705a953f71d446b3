"""Tables with one joint in each row."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kinact.errors import KinactError
from kinact.formats.calibration.proportions import sample_rows
from kinact.formats.calibration.units import create_image_coordinates_error
from kinact.formats.joint_names import join_names, parse_joint_name, translate_joint_names
from kinact.formats.limits import MAX_CELLS, MAX_JOINTS, check_limit
from kinact.formats.logs.mapping import (
    ColumnMapping,
    JointOrder,
    find_coordinate_columns,
    list_joint_orders,
    select_mapping,
)
from kinact.formats.logs.roles import BODY, FRAME, JOINT, TIME, find_columns, is_non_position, parse_axis
from kinact.formats.logs.wide_form import list_numbered_orders
from kinact.formats.notes import format_warning
from kinact.formats.options import ReadOptions
from kinact.formats.text.grid import Grid, sample_evenly
from kinact.utils.arrays import FloatArray, IntArray

_MAX_NUMERIC_COLUMNS = 44  # one more could be a row of fifteen joints


class RowGroups(NamedTuple):
    """The rows of each skeleton.

    Parameters
    ----------
    source_rows
        Row indices, or -1 for a missing joint, shape (skeleton_count, joint_count).
    mapping
        Its columns index a skeleton's rows laid end to end.
    notes
        Notes for the recording.
    """

    source_rows: IntArray
    mapping: ColumnMapping
    notes: Sequence[str] = ()


def group_rows(grid: Grid, options: ReadOptions) -> RowGroups | None:
    """Group the rows of a long-form table into skeletons. Return None for any other table.

    Parameters
    ----------
    grid
        The table.
    options
        `joints` names numbered joints, and `columns` selects the coordinates.
    """
    if len(grid.header) - len(grid.text_columns) > _MAX_NUMERIC_COLUMNS:
        return None
    if (column := find_name_column(grid)) is not None:
        joint_codes, joints, notes = _encode_joint_names(grid, column)
        order = JointOrder(tuple(joints), f"named in {grid.describe_column(column)}")
        groups = _map_groups(
            grid, _group_by_skeleton(grid, joint_codes), [[order]], options, names_given=True
        )
        return groups and groups._replace(notes=notes)
    names_given = options.joints is not None
    for column in find_columns(grid, JOINT) or _find_cyclic_columns(grid):
        if np.isfinite(values := grid.numbers[:, column]).all():
            numbers, joint_codes = np.unique(values, return_inverse=True)
            if len(numbers) <= MAX_JOINTS:
                batches = list_numbered_orders(list(map(int, numbers)), options)
                source_rows = _group_by_skeleton(grid, joint_codes)
                if groups := _map_groups(grid, source_rows, batches, options, names_given=names_given):
                    return groups
    return _group_by_row_count(grid, options)


def _group_by_row_count(grid: Grid, options: ReadOptions) -> RowGroups | None:
    """Group rows that neither name nor number their joints."""
    names_given = options.joints is not None
    for orders in list_joint_orders(options):
        for joint_count in dict.fromkeys(len(order.joints) for order in orders):
            if len(grid) % joint_count == 0:
                batches = [[order for order in orders if len(order.joints) == joint_count]]
                source_rows = np.arange(len(grid)).reshape(-1, joint_count)
                if groups := _map_groups(grid, source_rows, batches, options, names_given=names_given):
                    return groups
    return None


def find_name_column(grid: Grid) -> int | None:
    """Return the column that names the joint of each row, or None.

    Parameters
    ----------
    grid
        The table.
    """
    is_narrow = len(grid.header) - len(grid.text_columns) <= _MAX_NUMERIC_COLUMNS
    for column in sorted(grid.text_columns) if is_narrow else ():
        cells = grid.get_cells(column, sample_evenly(range(len(grid)), 48))
        joints = [parse_joint_name(cell)[0] for cell in cells]
        if (len(set(joints)) > 1 or len(grid.header) < 9) and 2 * sum(map(bool, joints)) > len(joints):
            return column
    return None


def _encode_joint_names(grid: Grid, column: int) -> tuple[IntArray, list[str | None], list[str]]:
    """Return each row's joint code, the joint of each code, and a warning for unknown names."""
    cell_codes, cells = grid.encode_columns([column])
    row_counts = np.bincount(cell_codes[:, 0], minlength=len(cells)).tolist()
    used_codes = np.flatnonzero(row_counts).tolist()
    check_limit(grid.name, len(used_codes), MAX_JOINTS, "joints")
    parsed = {code: parse_joint_name(cells[code]) for code in used_codes}
    affixes = {code: tuple(w for w in words if not w.isdecimal()) for code, (_, words) in parsed.items()}
    affix_counts: Counter[tuple[str, ...]] = Counter()
    for code, (joint, _) in parsed.items():
        affix_counts[affixes[code]] += row_counts[code] * bool(joint)
    # A word that the other names lack is a misspelling: HipLetf must not be read as Hip, the pelvis.
    valid_affixes = {(), affix_counts.most_common(1)[0][0]}
    keys = {code: joint if affixes[code] in valid_affixes else None for code, (joint, _) in parsed.items()}
    names = list(dict.fromkeys(key or f"?{code}" for code, key in keys.items()))
    joints = translate_joint_names(names)
    joint_codes = np.zeros(len(cells), np.int16)
    joint_codes[used_codes] = [names.index(key or f"?{code}") for code, key in keys.items()]
    dropped = [f"{cells[c][:40]!r} ({row_counts[c]})" for c in used_codes if not joints[joint_codes[c]]]
    notes = (
        [format_warning(f"rows with unknown joints were dropped: {join_names(dropped)}.")] if dropped else []
    )
    return joint_codes[cell_codes[:, 0]], joints, notes


def _find_cyclic_columns(grid: Grid) -> list[int]:
    head = grid.numbers[:256]
    is_small_integer = ((head % 1 == 0) & (head >= 0) & (head <= 64)).all(axis=0)
    is_increasing = (np.diff(head, axis=0) > 0).sum(axis=0) > 0.7 * len(head)
    return np.flatnonzero(is_small_integer & is_increasing).tolist()


def _group_by_skeleton(grid: Grid, joint_codes: IntArray) -> IntArray:
    """Return `source_rows`. A skeleton is one time and body, or else a run in which no joint repeats."""
    joint_count = int(joint_codes.max()) + 1
    body_codes = [_encode_values(grid, column) for column in find_columns(grid, BODY)[:1]]
    for column in [*find_columns(grid, FRAME), *find_columns(grid, TIME), 0][:4]:
        skeletons = _encode_values(grid, column)
        if body_codes:
            skeletons = _rank_by_first_occurrence(skeletons * len(grid) + body_codes[0])
        if 2 * len(grid) >= joint_count * (skeletons.max() + 1):
            source_rows = _scatter_rows(skeletons, joint_codes)
            if (source_rows >= 0).sum() == len(grid):
                return source_rows
    skeletons = _split_into_runs(
        joint_codes.tolist(), body_codes[0].tolist() if body_codes else [0] * len(grid)
    )
    slot_count = (int(skeletons.max()) + 1) * joint_count
    if len(grid) < 0.2 * slot_count:
        raise KinactError(f"{grid.name} has one joint per row, but they form no frames. Add a frame column.")
    check_limit(grid.name, 3 * slot_count, MAX_CELLS, "cells")
    return _scatter_rows(skeletons, joint_codes)


def _scatter_rows(skeletons: IntArray, joint_codes: IntArray) -> IntArray:
    source_rows = np.full((int(skeletons.max()) + 1, int(joint_codes.max()) + 1), -1, np.int32)
    source_rows[skeletons, joint_codes] = np.arange(len(skeletons), dtype=np.int32)
    return source_rows


def _encode_values(grid: Grid, column: int) -> IntArray:
    values = grid.numbers[:, column]
    is_exact = np.abs(values).max() < 2**53
    return _rank_by_first_occurrence(values if is_exact else grid.encode_columns([column])[0][:, 0])


def _rank_by_first_occurrence(values: FloatArray | IntArray) -> IntArray:
    """Return each value's rank among the distinct values, in order of appearance."""
    run_starts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    _, first_indices, codes = np.unique(values[run_starts], return_index=True, return_inverse=True)
    return np.repeat(np.argsort(np.argsort(first_indices))[codes], np.diff(run_starts, append=len(values)))


def _split_into_runs(joint_codes: Sequence[int], bodies: Sequence[int]) -> IntArray:
    open_runs: dict[int, tuple[int, set[int]]] = {}
    skeletons, run_count = [], 0
    for joint, body in zip(joint_codes, bodies, strict=True):
        if body not in open_runs or joint in open_runs[body][1]:
            open_runs[body] = run_count, set()
            run_count += 1
        open_runs[body][1].add(joint)
        skeletons.append(open_runs[body][0])
    return np.array(skeletons)


def _map_groups(
    grid: Grid,
    source_rows: IntArray,
    batches: Sequence[Sequence[JointOrder]],
    options: ReadOptions,
    *,
    names_given: bool,
) -> RowGroups | None:
    row_starts = len(grid.header) * np.arange(source_rows.shape[1])[:, None]
    triplets = _list_coordinate_triplets(grid, options)
    mappings = (
        [ColumnMapping.from_order(order, row_starts + xyz) for order in batch for xyz in triplets]
        for batch in batches
    )
    rows = source_rows[sample_evenly(range(len(source_rows)), 256)]
    sample = sample_rows(np.where(rows[..., None] < 0, np.nan, grid.numbers[rows]).reshape(len(rows), -1))
    mapping = select_mapping(grid.name, sample, mappings, names_given=names_given)
    return None if mapping is None else RowGroups(source_rows, mapping)


def _list_coordinate_triplets(grid: Grid, options: ReadOptions) -> list[IntArray]:
    """Return the sets of columns that may be x, y and z."""
    width = len(grid.header)
    if options.columns:
        return [options.columns[0] + np.arange(3)] if options.columns[0] + 3 <= width else []
    axes = [None if is_non_position(title) else parse_axis(title) for title in grid.header]
    named_columns = [[column for column in range(width) if axes[column] == axis] for axis in "xyz"]
    if all(named_columns):
        return [np.array(xyz) for xyz in zip(*named_columns, strict=False)]
    if all(named_columns[:2]):
        raise create_image_coordinates_error(grid.name)
    is_usable = find_coordinate_columns(sample_rows(grid.numbers))
    is_usable[[column for role in (TIME, FRAME, BODY, JOINT) for column in find_columns(grid, role)]] = False
    return [first + np.arange(3) for first in range(width - 2) if is_usable[first : first + 3].all()]
