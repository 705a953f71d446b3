"""The picture that a camera or video source offers to the window."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kinact.utils.arrays import FloatArray


@dataclass(frozen=True, slots=True, eq=False)
class Preview:
    """The picture from which the latest frame was estimated. It is only displayed, never stored or sent.

    Parameters
    ----------
    image
        Upright, unmirrored RGB pixels, shape (height, width, 3).
    points
        The joints' (column, row) in `image`, shape (bodies, joints, 2), in the order of the frame.
    """

    image: NDArray[np.uint8]
    points: FloatArray
