"""Correction of the sensor's tilt from the floor plane that it detects."""

import numpy as np

from kinact.utils.arrays import FloatArray

SMOOTHING_PER_FRAME = 1 / 30


def compute_upright_rotation(up: FloatArray) -> FloatArray:
    """Return the smallest rotation, shape (3, 3), for which `up @ rotation` is the y axis.

    The closed form avoids importing SciPy at start-up.

    Parameters
    ----------
    up
        A unit vector with y above -1, shape (3,).
    """
    x, y, z = up.tolist()
    scale = 1 / (1 + y)
    return np.array(
        [[1 - scale * x * x, x, -scale * x * z], [-x, y, -z], [-scale * x * z, z, 1 - scale * z * z]]
    )


class Leveller:
    """Rotates frames about the sensor so that y is up, using the last valid floor normal."""

    def __init__(self) -> None:
        self._floor_normal = self._up = np.array([0.0, 1.0, 0.0])
        self._has_bodies = False

    def level_positions(self, positions: FloatArray, floor_normal: FloatArray) -> FloatArray:
        """Return `positions` rotated upright.

        Parameters
        ----------
        positions
            Metres in the sensor's axes, shape (bodies, joints, 3).
        floor_normal
            Shape (3,); zero or NaN while the floor is not detected.
        """
        length = np.linalg.norm(floor_normal)
        if np.isfinite(length) and floor_normal[1] > 0:
            self._floor_normal = floor_normal / length
        # A step in the rotation would look like movement, so it is smoothed while a body is tracked.
        up = self._up + (self._floor_normal - self._up) * (SMOOTHING_PER_FRAME if self._has_bodies else 1)
        self._up, self._has_bodies = up / np.linalg.norm(up), len(positions) > 0
        return positions @ compute_upright_rotation(self._up)
