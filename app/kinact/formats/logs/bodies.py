"""The tracking id of each skeleton in a table."""

from itertools import count

import numpy as np

from kinact.errors import KinactError
from kinact.formats.calibration.proportions import compute_nanmedian, mask_missing_joints
from kinact.formats.logs.roles import BODY, find_columns
from kinact.formats.text.grid import Grid
from kinact.skeleton.tracking import BodyTracker
from kinact.utils.arrays import FloatArray, IntArray

_KINECT_ID_RANGE = (2**56, 2**56 + 2**40)
_MAX_STEP_METRES = 0.35  # more than a body moves between two frames


def read_body_ids(
    grid: Grid, rows: IntArray, positions: FloatArray, *, has_native_column: bool
) -> tuple[IntArray, int | None, list[str]]:
    """Return an id for each skeleton, the column that holds the ids if any, and notes.

    Parameters
    ----------
    grid
        The table.
    rows
        The row index of each skeleton.
    positions
        Metres, shape (skeleton_count, joint_count, 3).
    has_native_column
        Whether column 1 is the `body` column of Kinact's CSV.
    """
    ids: IntArray = np.zeros(len(rows), np.uint64)
    id_column, notes = None, []
    maxima = np.fmax.reduce(grid.numbers[rows[:64]])
    kinect_columns = np.flatnonzero((maxima >= _KINECT_ID_RANGE[0]) & (maxima < _KINECT_ID_RANGE[1])).tolist()
    for column in [1] if has_native_column else dict.fromkeys(kinect_columns + find_columns(grid, BODY)):
        values = grid.numbers[rows, column]
        if ((values >= 0) & (values < 2**53) & (values == np.rint(values))).all():
            candidate_ids: IntArray = values.astype(np.uint64)
        else:
            candidate_ids = _parse_ids(grid.get_cells(column, rows.tolist()))
        if has_native_column or len(np.unique(candidate_ids)) <= max(len(rows) / 2, 1):  # not a row counter
            ids, id_column, notes = candidate_ids, column, [f"Bodies: {grid.describe_column(column)}."]
            break
    if has_native_column and grid.numbers[rows, 1].max() < 2**53:  # a spreadsheet rounds larger ids
        return ids, id_column, notes
    # Few recordings have a jump, so one joint is tested before the centres are computed.
    has_jump = (
        not (np.abs(np.diff(positions[:, 0], axis=0)) < _MAX_STEP_METRES / 4).all()
        or not positions[0, 0].any()
    )
    if has_jump and _has_interleaved_bodies(centres := compute_centres(positions), ids):
        ids = track_bodies(centres)
        if len(np.unique(ids)) > len(ids) / 4:
            raise KinactError(
                f"{grid.name}: the body's position jumps from row to row. Sort the rows by time, "
                "and add a column named body if there are several people."
            )
        notes = ["Bodies: several, distinguished by position."]
    return ids, id_column, notes


def compute_centres(positions: FloatArray) -> FloatArray:
    """Return the median position of each skeleton, shape (skeleton_count, 3), or NaN for an empty one.

    Parameters
    ----------
    positions
        Shape (skeleton_count, joint_count, 3).
    """
    return compute_nanmedian(
        mask_missing_joints(positions[:, :: max(positions.shape[1] // 5, 1)]).swapaxes(0, 1)
    )


def track_bodies(centres: FloatArray) -> IntArray:
    """Return a tracking id for each skeleton, from its position on the floor. An empty one gets 0.

    Parameters
    ----------
    centres
        The result of `compute_centres`, in metres and sensor axes.
    """
    tracker, ids = BodyTracker(_MAX_STEP_METRES), np.zeros(len(centres), np.uint64)
    has_body = np.isfinite(centres[:, 0])
    ids[has_body] = [tracker.update([point])[0] for point in centres[has_body, ::2].tolist()]
    return ids


def _parse_ids(cells: list[str]) -> IntArray:
    """Return integers unchanged, and an unused integer for each other distinct cell."""
    digits = {cell: cell.removesuffix(".0") or "0" for cell in dict.fromkeys(cells)}
    ids = {cell: int(text) for cell, text in digits.items() if text.isdecimal() and len(text) <= 20}
    ids = {cell: number for cell, number in ids.items() if number < 2**64}
    used_ids = set(ids.values())
    unused_ids = (number for number in count(1) if number not in used_ids)
    ids |= {cell: next(unused_ids) for cell in digits if cell not in ids}
    return np.array([ids[cell] for cell in cells], np.uint64)


def _has_interleaved_bodies(centres: FloatArray, ids: IntArray) -> bool:
    """Return whether one id often jumps and returns, as when the rows of two people alternate."""
    order = np.argsort(ids, kind="stable")
    order = order[np.isfinite(centres[order, 0])]
    steps = np.diff(centres[order], axis=0)
    is_jump = ((steps**2).sum(axis=1) > _MAX_STEP_METRES**2) & (np.diff(ids[order]) == 0)
    is_return = is_jump[1:] & is_jump[:-1] & ((steps[1:] * steps[:-1]).sum(axis=1) < 0)
    return bool(is_return.sum() >= max(8, 0.02 * len(order)))
