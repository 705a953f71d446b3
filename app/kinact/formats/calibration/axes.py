"""Conversion of positions to metres and Kinect's axes, inferred from the body itself."""

from enum import Enum, auto

import numpy as np

from kinact.errors import KinactError
from kinact.formats.calibration.kinematics import CAPTURE_ORIGIN_METRES
from kinact.formats.calibration.landmarks import BodyDirections
from kinact.formats.calibration.proportions import (
    MAX_PROPORTION_ERROR,
    compute_nanmedian,
    mask_missing_joints,
    measure_proportions,
    sample_rows,
)
from kinact.formats.calibration.units import infer_unit, reject_image_coordinates
from kinact.formats.options import ReadOptions
from kinact.skeleton import Layout
from kinact.utils.arrays import FloatArray, iter_chunks

_MIN_FORWARD_METRES = 0.05  # a smaller `forward_offset` does not show the handedness
_MIN_SENSOR_DISTANCE_METRES = 0.6
_MAX_BODY_EXTENT_METRES = 5
_IDENTITY = np.eye(3)
_X, _Y, _Z = _IDENTITY


class Convention(Enum):
    """What a format specifies about its axes."""

    UNKNOWN = auto()
    FRONTAL = auto()  # the tracker names left and right as if everybody faced the sensor
    LABORATORY = auto()  # the origin is a point in the room, and not a sensor


def has_kinect_axes(layout: Layout, positions: FloatArray, *, has_body_column: bool) -> bool:
    """Return whether a table with Kinact's header is in Kinact's units and axes, as its header declares.

    The posture is not evidence: a person may lie down or turn away. Other programs also use `time` and
    Kinect's joint names as a header, so it is False for values that cannot be metres, and, without a `body`
    column, for a body that is upside down throughout, or neither upright nor in front of the sensor.

    Parameters
    ----------
    layout
        The joints.
    positions
        Shape (row_count, joint_count, 3).
    has_body_column
        Whether the header is the one that `write_csv` writes.
    """
    sample = mask_missing_joints(sample_rows(positions))
    if np.isnan(sample).all():
        return True
    spread = compute_nanmedian(np.fmax.reduce(sample, axis=1) - np.fmin.reduce(sample, axis=1)).max()
    if spread > _MAX_BODY_EXTENT_METRES or (not spread > 0 and np.nanmax(np.abs(sample)) > 100):
        return False
    if has_body_column:
        return True
    directions = BodyDirections(layout, sample)
    up = directions.up
    return up is None or directions.is_upright or (directions.is_in_view and bool(up[1] > -0.75))


def convert_to_sensor_axes(
    name: str,
    layout: Layout,
    positions: FloatArray,
    options: ReadOptions,
    convention: Convention = Convention.UNKNOWN,
) -> list[str]:
    """Convert positions in place to metres and Kinect's axes, and return notes on what was inferred.

    Parameters
    ----------
    name
        The file name.
    layout
        The joints.
    positions
        Shape (row_count, joint_count, 3), with zeros or NaN for missing joints.
    options
        `units` and `up` replace the inference.
    convention
        What the format specifies.
    """
    sample = mask_missing_joints(sample_rows(positions))
    if np.isnan(sample).all():
        return []
    if (origin_joint := _find_origin_joint(layout, positions, sample)) is not None:
        positions[(np.abs(positions) > 0).any(axis=(1, 2)), origin_joint] = 1e-12  # zero means missing
        sample = mask_missing_joints(sample_rows(positions))
    size, error, bone_count, _ = measure_proportions(layout, sample)
    if options.units is None:
        reject_image_coordinates(name, layout, sample)
    if bone_count >= 6 and error > 4 * MAX_PROPORTION_ERROR and (options.units is None or options.up is None):
        raise KinactError(
            f"{name}: the joints do not make a human body. Check that each name is above its own column, "
            "and that the values are 3-D positions."
        )
    if options.units is None:
        metres, unit_note = infer_unit(name, sample, size)
    else:
        metres, unit_note = options.units, f"Units: {options.units:g} m each, as specified."
    rotation, translation, notes = _infer_axes(name, layout, sample * metres, options.up, convention)
    if metres != 1 or (rotation != _IDENTITY).any() or translation.any():
        for rows in iter_chunks(len(positions)):
            positions[rows] = mask_missing_joints(positions[rows]) @ (metres * rotation.T) + translation
    return [unit_note, *notes]


def _find_origin_joint(layout: Layout, positions: FloatArray, sample: FloatArray) -> int | None:
    """Return the spine joint that is always zero because the others are relative to it, or None."""
    is_missing = np.isnan(sample[..., 0]).all(axis=0)
    joints = [j for j in layout.parts["spine"] if is_missing[j] and not np.nan_to_num(positions[:, j]).any()]
    if len(joints) != 1 or not (positions[:, joints[0]] == 0).any():
        return None
    distances = np.linalg.norm(sample, axis=-1)
    return (
        joints[0] if np.nanmedian(np.fmin.reduce(distances, axis=1)) < np.nanmedian(distances) / 1.5 else None
    )


def _format_axis(axis: FloatArray) -> str:
    return "-" * int(axis.sum() < 0) + "xyz"[int(np.abs(axis).argmax())]


def _round_to_axis(vector: FloatArray) -> FloatArray:
    axis: FloatArray = _IDENTITY[np.abs(vector).argmax()]
    return axis * np.sign(vector @ axis)


def _infer_up_axis(name: str, directions: BodyDirections, convention: Convention) -> FloatArray:
    up = directions.up
    if directions.is_upright or (
        up is None and (directions.is_in_view or convention == Convention.LABORATORY)
    ):
        return _Y
    if up is None:
        raise KinactError(f"{name} has too few joints to show which axis points up.\nSpecify it: --up AXIS")
    is_sensor_view = directions.is_in_view and convention != Convention.LABORATORY
    if np.abs(up).max() > 0.75 and (up[1] < -0.75 or not is_sensor_view):
        return _round_to_axis(up)
    axis = _format_axis(_round_to_axis(up))
    raise KinactError(
        f"{name} has a body along {axis}, which is ambiguous.\n"
        f"If the person is lying down, use --up y; if upright, use --up {axis}"
    )


def _infer_axes(
    name: str, layout: Layout, sample: FloatArray, up_option: str | None, convention: Convention
) -> tuple[FloatArray, FloatArray, list[str]]:
    """Return the matrix whose rows are the sensor's axes in the file's, the translation, and notes."""
    directions = BodyDirections(layout, sample)
    if up_option:
        up = _IDENTITY["xyz".index(up_option[-1])] * (-1 if up_option[0] == "-" else 1)
    else:
        up = _infer_up_axis(name, directions, convention)
    centre = compute_nanmedian(sample.reshape(-1, 3))
    horizontal = centre - up * (centre @ up)
    # A sensor is the origin of its own data. In body-centred and laboratory data, it has no position.
    has_sensor = bool(np.abs(horizontal).max() > _MIN_SENSOR_DISTANCE_METRES)
    has_sensor &= convention != Convention.LABORATORY
    depth_axis = -up[2] * _Y if up[2] else _Z
    if has_sensor and horizontal[2] <= 0.5:
        depth_axis = _round_to_axis(horizontal)
    elif convention == Convention.LABORATORY and (right := directions.right * (up == 0)).any():
        depth_axis = np.cross(_round_to_axis(right), up)
    rotation = np.array(
        [up[[1, 2, 0]] * depth_axis[[2, 0, 1]] - up[[2, 0, 1]] * depth_axis[[1, 2, 0]], up, depth_axis]
    )
    facing = float(directions.right @ rotation[0])  # 1 towards the sensor, -1 away from it
    is_mirrored = _is_mirrored(directions, facing, has_sensor, (rotation == _IDENTITY).all(), convention)
    if is_mirrored:
        rotation[0] *= -1
    if not has_sensor and facing * (-1 if is_mirrored else 1) < 0:
        rotation *= np.array([[-1], [1], [-1]])
    notes = [f"Up: {_format_axis(up)}, {'as specified' if up_option else 'from the body'}."]
    if (rotation != _IDENTITY).any():
        axes = ", ".join(map(_format_axis, rotation))
        notes.append(f"Axes: Kinect's x, y, z are the file's {axes}{', a mirror image' * is_mirrored}.")
    if has_sensor or (horizontal[2] > 0.5 and convention != Convention.LABORATORY):
        return rotation, np.zeros(3), notes
    distance = CAPTURE_ORIGIN_METRES[2]
    notes.append(f"Origin: the file has no sensor position, so the body is placed {distance:g} m from one.")
    return rotation, distance * _Z - rotation @ centre, notes


def _is_mirrored(
    directions: BodyDirections,
    facing: float,
    has_sensor: bool,
    is_kinect_like: np.bool_,
    convention: Convention,
) -> bool:
    if convention == Convention.FRONTAL and abs(facing) > 0.5:
        return facing < 0
    if has_sensor and facing > 0.5 and is_kinect_like:
        return False  # Kinect names left and right as if everybody faced it
    if abs(directions.forward_offset) > _MIN_FORWARD_METRES:
        return directions.forward_offset < 0
    return has_sensor and facing < -0.5
