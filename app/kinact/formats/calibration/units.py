"""Inference of a file's length unit, and rejection of image coordinates."""

import math

import numpy as np

from kinact.errors import KinactError
from kinact.formats.calibration.landmarks import BodyDirections
from kinact.formats.calibration.proportions import (
    MAX_PROPORTION_ERROR,
    STANDARD_HEIGHT_METRES,
    compute_nanmedian,
    mask_missing_joints,
    measure_proportions,
)
from kinact.formats.options import METRES_PER_UNIT
from kinact.skeleton import Layout
from kinact.utils.arrays import FloatArray

_UNIT_NAMES = {"m": "metres", "cm": "centimetres", "mm": "millimetres", "in": "inches"}
_MIN_SIZE, _MAX_SIZE = 0.52, 1.6  # of people, as multiples of the standard body


def find_unit(size: float) -> str | None:
    """Return the key of `METRES_PER_UNIT` in which a skeleton has a human size, or None.

    Parameters
    ----------
    size
        `Proportions.size`.
    """
    return next((u for u, metres in METRES_PER_UNIT.items() if _MIN_SIZE < size * metres < _MAX_SIZE), None)


def infer_unit(name: str, sample: FloatArray, size: float) -> tuple[float, str]:
    """Return the metres per unit, and a note.

    Parameters
    ----------
    name
        The file name.
    sample
        Positions with NaN for missing joints, shape (frame_count, joint_count, 3).
    size
        `Proportions.size`. If it is NaN, the distance from the sensor is used.
    """
    if math.isfinite(size):
        unit, evidence = find_unit(size), "the bone lengths"
        measurement = f"the person is {STANDARD_HEIGHT_METRES * size:.3g} units tall"
        power_of_ten = 10.0 ** -round(math.log10(size))
        suggestion = f"{power_of_ten if _MIN_SIZE < size * power_of_ten < _MAX_SIZE else 1 / size:.3g}"
    else:
        distance = float(compute_nanmedian(np.linalg.norm(sample, axis=-1).ravel()))
        unit = next((u for u in ("m", "mm", "cm") if 0.6 < distance * METRES_PER_UNIT[u] < 6), None)
        evidence, suggestion = "the distance from the sensor", "UNIT"
        measurement = f"the joints are {distance:.3g} units from the sensor"
    if unit is None:
        raise KinactError(
            f"{name}: {measurement}, which fits no common unit.\n"
            f"Specify the metres per unit: --units {suggestion}"
        )
    return METRES_PER_UNIT[unit], f"Units: {_UNIT_NAMES[unit]}, from {evidence}."


def create_image_coordinates_error(name: str) -> KinactError:
    """Return the error for a file of 2-D or pixel positions.

    Parameters
    ----------
    name
        The file name.
    """
    return KinactError(
        f"{name} holds screen coordinates (2-D positions in pixels or image fractions, with no z or "
        "a relative one), which have no metric scale.\nLog 3-D positions, such as Kinect's camera space, "
        "MediaPipe's world landmarks or MSR-Action3D's *_skeleton3D.txt, or give Kinact the video itself."
    )


def reject_image_coordinates(name: str, layout: Layout, sample: FloatArray) -> None:
    """Raise a `KinactError` if the positions are flat, or are image coordinates with a depth.

    Parameters
    ----------
    name
        The file name.
    layout
        The joints.
    sample
        Positions, shape (frame_count, joint_count, 3).
    """
    sample = mask_missing_joints(sample)
    points = sample[np.isfinite(sample[..., 0])]
    # An image's origin is a corner, so nearly all of its x and y are positive.
    if not len(points) or (np.ptp(points[:, 2]) > 0 and (points[:, :2] >= 0).mean() < 0.9):
        return
    projection = sample * (1, 1, 0)
    up, planar = BodyDirections(layout, projection).up, measure_proportions(layout, projection)
    if up is None:
        return
    size, error, bone_count, _ = measure_proportions(layout, sample)
    is_human, unit = error < MAX_PROPORTION_ERROR, find_unit(size)
    is_in_view = is_human and unit in ("m", "mm") and BodyDirections(layout, sample).is_in_view
    # MediaPipe's metric landmarks are centred on the hips, so positive ones are its image landmarks.
    is_mediapipe = "Nose" in layout and "ThumbLeft" in layout and "Neck" not in layout
    has_unrelated_depth = bone_count >= 6 and not is_human and planar.error < error
    if is_mediapipe and not is_in_view:
        raise create_image_coordinates_error(name)
    if planar.error <= 2 * MAX_PROPORTION_ERROR and (
        np.ptp(points[:, 2]) < 0.03 * size or (up[1] < -0.7 and not is_in_view) or has_unrelated_depth
    ):
        raise create_image_coordinates_error(name)
