"""Tables with a whole skeleton in each row."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kinact.errors import KinactError
from kinact.formats.calibration.proportions import MAX_PROPORTION_ERROR
from kinact.formats.calibration.units import create_image_coordinates_error
from kinact.formats.joint_names import parse_joint_name, translate_joint_names
from kinact.formats.logs.mapping import (
    ColumnMapping,
    JointOrder,
    list_joint_orders,
    list_strided_mappings,
    select_mapping,
)
from kinact.formats.logs.roles import IMAGE_WORDS, is_non_position, parse_axis
from kinact.formats.options import ReadOptions
from kinact.formats.text.grid import Grid, sample_evenly
from kinact.skeleton import Layout
from kinact.skeleton.standard import BONES
from kinact.utils.arrays import FloatArray

type _ColumnsByJoint = dict[str, dict[str, list[int]]]  # by joint, then by axis


def map_named_columns(grid: Grid, sample: FloatArray) -> ColumnMapping | None:
    """Return the joints that the header names with an x, y and z each, or None.

    Parameters
    ----------
    grid
        The table.
    sample
        Some of its rows.
    """
    families: dict[tuple[str, ...], _ColumnsByJoint] = {}  # by the title's other words, such as "smoothed"
    rejected_words: set[str] = set()
    for column, title in enumerate(grid.header):
        joint, words = parse_joint_name(title)
        if joint and (axis := parse_axis(title)):
            if is_non_position(title):
                rejected_words.update(words)
                continue
            family = tuple(word for word in words if word != axis and not word.isdecimal())
            families.setdefault(family, {}).setdefault(joint, {}).setdefault(axis, []).append(column)
    mappings = [mapping for family in families.values() if (mapping := _map_family(grid, sample, family))]
    if not mappings and (families or rejected_words & IMAGE_WORDS):
        raise create_image_coordinates_error(grid.name)
    if not mappings and rejected_words:
        raise KinactError(
            f"{grid.name} holds only rotations or speeds. Log each joint's x, y and z position."
        )
    if not mappings:
        return None
    max_joint_count = max(len(mapping.layout) for mapping in mappings)
    mappings = [mapping for mapping in mappings if len(mapping.layout) == max_joint_count]
    if len(mappings) > 1:  # such as raw and smoothed, or two units
        mappings.sort(key=lambda mapping: mapping.measure_body(sample).error > MAX_PROPORTION_ERROR)
    return replace(mappings[0], ignored_names=_find_ignored_names(grid, mappings[0]))


def _find_ignored_names(grid: Grid, mapping: ColumnMapping) -> tuple[str, ...]:
    used_columns = set(mapping.columns.ravel().tolist())
    titles = (title for column, title in enumerate(grid.header) if column not in used_columns)
    return tuple(title for title in titles if parse_axis(title) == "x" and not is_non_position(title))


def _map_family(grid: Grid, sample: FloatArray, family: _ColumnsByJoint) -> ColumnMapping | None:
    complete = {joint: axes for joint, axes in family.items() if len(axes) == 3}
    if not complete:
        return None
    for joint in sorted(family.keys() - complete.keys()):
        axis = min({"x", "y", "z"} - family[joint].keys())
        raise KinactError(
            f"{grid.name} has no {axis} column for {joint}. Add it, or delete the joint's columns."
        )
    body_count = min(len(columns) for axes in complete.values() for columns in axes.values())
    columns = np.array([[axes[axis][:body_count] for axis in "xyz"] for axes in complete.values()])
    names = translate_joint_names(list(complete))
    indices = [index for index, name in enumerate(names) if name]
    layout = Layout(tuple(filter(None, names)))
    mapping = ColumnMapping(layout, columns.transpose(2, 0, 1)[:, indices], "named by the header")
    # A second x, y and z under one name is another person, or a quantity such as a rotation.
    candidates = range(body_count) if body_count > 1 else ()
    bodies = [body for body in candidates if mapping.measure_body(sample, body).error < MAX_PROPORTION_ERROR]
    return replace(mapping, columns=mapping.columns[bodies or [0]])


def map_numbered_columns(grid: Grid, sample: FloatArray, options: ReadOptions) -> ColumnMapping | None:
    """Return the joints that the header numbers, as in `x3` or `joint_3_x`, or None.

    Parameters
    ----------
    grid
        The table.
    sample
        Some of its rows.
    options
        `joints` names the numbers.
    """
    columns_by_number: dict[int, dict[str, int]] = {}
    for column, title in enumerate(grid.header):
        if (axis := parse_axis(title)) and not is_non_position(title):
            numbers = [word for word in parse_joint_name(title)[1] if word.isdecimal()]
            if len(numbers) == 1:
                columns_by_number.setdefault(int(numbers[0]), {}).setdefault(axis, column)
    joint_numbers = sorted(number for number, axes in columns_by_number.items() if len(axes) == 3)
    if not joint_numbers:
        if len(columns_by_number) > 10:
            raise create_image_coordinates_error(grid.name)
        return None
    columns = np.array([[columns_by_number[number][axis] for axis in "xyz"] for number in joint_numbers])
    named_order = None if options.joints else _find_names_in_rows(grid)
    if named_order and len(named_order.joints) == len(columns):
        return ColumnMapping.from_order(named_order, columns)
    batches = (
        [ColumnMapping.from_order(order, columns) for order in orders]
        for orders in list_numbered_orders(joint_numbers, options)
    )
    return select_mapping(grid.name, sample, batches, names_given=options.joints is not None)


def list_numbered_orders(numbers: Sequence[int], options: ReadOptions) -> list[list[JointOrder]]:
    """Return what numbered joints may be: whole orders, and then subsets of a sensor's order.

    Parameters
    ----------
    numbers
        The joint numbers in the file, increasing.
    options
        If `joints` is set, it is the only order.
    """
    groups = list_joint_orders(options)
    batches = [[order for order in orders if len(order.joints) == len(numbers)] for orders in groups]
    subsets = [
        JointOrder(tuple(joints[number - base] for number in numbers), source)
        for joints, source, _ in (*groups[0][:3], *(orders[0] for orders in groups[1:]))
        for base in (0, 1)
        if base <= numbers[0] and numbers[-1] - base < len(joints) != len(numbers)
    ]
    return [*batches, subsets]


def map_strided_columns(grid: Grid, sample: FloatArray, options: ReadOptions) -> ColumnMapping | None:
    """Return evenly spaced joints, identified by the user, by text in or above the rows, or by proportions.

    Parameters
    ----------
    grid
        The table.
    sample
        Some of its rows.
    options
        `joints` and `columns` restrict the candidates.
    """
    named_order = None if options.joints else _find_names_in_rows(grid) or _find_names_in_preamble(grid)
    groups = [[named_order]] if named_order else list_joint_orders(options)
    names_given = bool(options.joints or named_order)
    best, best_bone_count = None, 0
    for group in groups:
        try:
            batches = list_strided_mappings(sample, grid.text_columns, group, options.columns)
            mapping = select_mapping(grid.name, sample, batches, names_given=names_given)
        except KinactError:
            if best is None:
                raise
            break
        if mapping is not None:
            bone_count = mapping.measure_body(sample, 0).bone_count
            if best is None or bone_count > best_bone_count:
                best, best_bone_count = mapping, bone_count
        # With joints that are always zero, a wrong order can fit the few bones that remain.
        if best_bone_count == len(BONES):
            break
    return best


def _find_names_in_rows(grid: Grid) -> JointOrder | None:
    rows = sample_evenly(range(len(grid)))
    names = []
    for column in sorted(grid.text_columns):
        cells = set(grid.get_cells(column, rows)) - {""}
        if len(cells) == 1 and parse_joint_name(name := cells.pop())[0]:
            names.append(name)
    return JointOrder(tuple(translate_joint_names(names)), "named in each row") if len(names) > 1 else None


def _find_names_in_preamble(grid: Grid) -> JointOrder | None:
    candidates = []
    for line in grid.preamble:
        for separators in (r"[,;|\t]", r"[,;|\s]"):
            joints = (parse_joint_name(cell)[0] for cell in re.split(separators, line))
            candidates.append(list(dict.fromkeys(filter(None, joints))))
    names = max(candidates, key=len, default=[])
    return JointOrder(tuple(translate_joint_names(names)), "named above the rows") if len(names) > 1 else None
