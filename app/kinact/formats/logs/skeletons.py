"""Extraction of joint positions and states from a table, in the file's own units and axes."""

from dataclasses import dataclass, replace

import numpy as np

from kinact.errors import KinactError
from kinact.formats.calibration.proportions import sample_rows
from kinact.formats.joint_names import describe_ignored_names
from kinact.formats.kinact_csv import NativeHeader
from kinact.formats.limits import check_size
from kinact.formats.logs import long_form, wide_form
from kinact.formats.logs.mapping import ColumnMapping
from kinact.formats.logs.states import find_state_columns, read_states
from kinact.formats.options import ReadOptions
from kinact.formats.text.grid import Grid
from kinact.skeleton import FIFTEEN_JOINTS, KINECT_V1, KINECT_V2, Layout
from kinact.utils.arrays import FloatArray, IntArray, iter_chunks

_SENSOR_LAYOUTS = {frozenset(layout.joints): layout for layout in (KINECT_V2, KINECT_V1, FIFTEEN_JOINTS)}


@dataclass(frozen=True)
class Skeletons:
    """The skeletons of a table.

    Parameters
    ----------
    layout
        The joints.
    positions
        Shape (skeleton_count, joint_count, 3).
    states
        Shape (skeleton_count, joint_count), or None.
    rows
        The table row that holds each skeleton's time and id.
    slots
        If a row holds several bodies, the index of each skeleton in its row.
    unused_columns
        The columns that belong to no joint.
    notes
        Notes for the recording.
    """

    layout: Layout
    positions: FloatArray
    states: IntArray | None
    rows: IntArray
    slots: IntArray | None
    unused_columns: set[int]
    notes: list[str]


def create_untracked_error(name: str) -> KinactError:
    """Return the error for a file without any body.

    Parameters
    ----------
    name
        The file name.
    """
    return KinactError(f"Nobody is tracked in {name}: every position is empty or zero.")


def extract_native_skeletons(grid: Grid, header: NativeHeader) -> Skeletons:
    """Return the skeletons of Kinact's CSV.

    Parameters
    ----------
    grid
        The table.
    header
        Its parsed header.
    """
    joint_count = len(header.layout)
    columns = 1 + header.has_body_column + np.arange(3 * joint_count).reshape(1, -1, 3)
    state_columns = columns.max() + 1 + np.arange(joint_count) if header.has_state_columns else None
    return _extract_wide_form(
        grid, ColumnMapping(header.layout, columns, "named by the header"), state_columns
    )


def extract_skeletons(grid: Grid, options: ReadOptions) -> Skeletons:
    """Find and return the skeletons of any table.

    Parameters
    ----------
    grid
        The table.
    options
        `joints` and `columns` replace the inference.
    """
    sample = sample_rows(grid.numbers)
    has_options = options.joints is not None or options.columns is not None
    mapping = None if has_options else wide_form.map_named_columns(grid, sample)
    if mapping is None and options.columns is None:
        mapping = wide_form.map_numbered_columns(grid, sample, options)
    if mapping is None and long_form.find_name_column(grid) is None:
        mapping = wide_form.map_strided_columns(grid, sample, options)
    if mapping is not None:
        return _extract_wide_form(grid, _sort_joints(mapping))
    if groups := long_form.group_rows(grid, options):
        return _extract_long_form(grid, groups)
    if not np.nan_to_num(sample[:, 4:]).any() and len(grid.header) > 8:
        raise create_untracked_error(grid.name)
    if has_options:
        cause = "the specified joints and columns do not select one body"
    else:
        cause = "no header names the joints, and no known joint order gives a human body"
    raise KinactError(
        f"{grid.name} has {len(grid.header)} columns, but {cause}. Are they x, y, z positions? "
        "2-D and pixel coordinates cannot be used.\n"
        "Specify the joints, the first x column and the columns per joint: "
        "--joints NAMES --columns FIRST:EACH"
    )


def _sort_joints(mapping: ColumnMapping) -> ColumnMapping:
    """Put the joints of a known sensor in that sensor's order."""
    layout = _SENSOR_LAYOUTS.get(frozenset(mapping.layout.joints), mapping.layout)
    indices = list(map(mapping.layout.joints.index, layout.joints))
    return replace(mapping, layout=layout, columns=mapping.columns[:, indices])


def _extract_wide_form(
    grid: Grid, mapping: ColumnMapping, native_states: IntArray | None = None
) -> Skeletons:
    columns = mapping.columns
    body_count, joint_count, _ = columns.shape
    check_size(grid.name, len(grid) * body_count, joint_count)
    grid.require_numbers(columns.ravel().tolist())
    states, state_columns = None, native_states
    if state_columns is None:
        state_columns = find_state_columns(grid, columns[0], is_long_form=False)
    if state_columns is not None:
        all_columns = (state_columns + columns[:, :, 0] - columns[0, :, 0]).ravel().tolist()
        if min(all_columns) >= 0 and max(all_columns) < len(grid.header):
            states = read_states(grid, all_columns, is_native=native_states is not None)
    return Skeletons(
        mapping.layout,
        grid.numbers.take(columns.ravel(), axis=1).reshape(-1, joint_count, 3),
        None if states is None else states.reshape(-1, joint_count),
        np.repeat(np.arange(len(grid)), body_count),
        np.tile(np.arange(body_count), len(grid)) if body_count > 1 else None,
        set(range(len(grid.header))) - set(range(columns.min(), columns.max() + 1)),
        [
            _describe_joints(mapping, f"one skeleton per row, from column {columns.min() + 1}", states),
            *describe_ignored_names(mapping.ignored_names, mapping.layout),
        ],
    )


def _extract_long_form(grid: Grid, groups: long_form.RowGroups) -> Skeletons:
    mapping, width = _sort_joints(groups.mapping), len(grid.header)
    source_rows, xyz = groups.source_rows[:, mapping.columns[0, :, 0] // width], mapping.columns[0, 0] % width
    check_size(grid.name, *source_rows.shape)
    grid.require_numbers(xyz.tolist())
    states = None
    if (state_columns := find_state_columns(grid, xyz[None], is_long_form=True)) is not None:
        states = read_states(grid, state_columns.tolist(), is_native=False)[source_rows, 0]
    positions = np.empty((*source_rows.shape, 3))
    for chunk in iter_chunks(len(positions)):
        positions[chunk] = grid.numbers[source_rows[chunk, :, None], xyz]
    positions[source_rows < 0] = np.nan
    return Skeletons(
        mapping.layout,
        positions,
        states,
        np.where(groups.source_rows < 0, len(grid), groups.source_rows).min(axis=1),
        None,
        set(range(width)) - set(xyz.tolist()),
        [_describe_joints(mapping, f"one joint per row, from column {xyz.min() + 1}", states), *groups.notes],
    )


def _describe_joints(mapping: ColumnMapping, arrangement: str, states: IntArray | None) -> str:
    suffix = "" if states is None else ", with tracking states"
    return f"Joints: {len(mapping.layout)}, {mapping.source}; {arrangement}{suffix}."
