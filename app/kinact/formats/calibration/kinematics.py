"""Forward kinematics shared by the motion-capture formats.

An orientation is stored as a basis of shape (3, 3, frame_count), whose `basis[i]` is the i-th local axis in
world coordinates. With frames last, a rotation is a few contiguous vector operations.
"""

import numpy as np

from kinact.utils.arrays import FloatArray

# The origin of motion capture, on the floor under the performer, in the axes of a sensor that views it.
CAPTURE_ORIGIN_METRES = np.array([0.0, -1.0, 3.0])
_HALF_TURN = np.array([-1.0, 1.0, -1.0])


def create_identity_basis(frame_count: int) -> FloatArray:
    """Return the world's basis.

    Parameters
    ----------
    frame_count
        The length of the last axis.
    """
    return np.repeat(np.eye(3)[..., None], frame_count, axis=2)


def rotate_basis(basis: FloatArray, axis: int, radians: FloatArray | float) -> None:
    """Rotate a basis in place about one of its own axes.

    Parameters
    ----------
    basis
        Shape (3, 3, frame_count).
    axis
        0, 1 or 2 for x, y or z.
    radians
        The right-handed angle, shape (frame_count,) or scalar.
    """
    first, second = basis[(axis + 1) % 3], basis[(axis + 2) % 3]
    cosine, sine = np.cos(radians), np.sin(radians)
    first_term = first * sine
    first *= cosine
    first += second * sine
    second *= cosine
    second -= first_term


def transform_vectors(vectors: FloatArray, basis: FloatArray) -> FloatArray:
    """Return constant local vectors in world coordinates, shape (..., 3, frame_count).

    Parameters
    ----------
    vectors
        Shape (..., 3).
    basis
        Shape (3, 3, frame_count).
    """
    return (vectors @ basis.reshape(3, -1)).reshape(*vectors.shape, -1)


def convert_capture_positions(positions: FloatArray) -> FloatArray:
    """Return y-up capture positions in sensor axes, so that a performer who faced +z faces the sensor.

    Parameters
    ----------
    positions
        Metres, shape (joint_count, 3, frame_count). The result has shape (frame_count, joint_count, 3).
    """
    placed = positions * _HALF_TURN[:, None]
    placed += CAPTURE_ORIGIN_METRES[:, None]
    return np.ascontiguousarray(placed.transpose(2, 0, 1))
