"""The placement of a camera picture, and of the skeleton on it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kinact.skeleton import Layout
from kinact.utils.arrays import FloatArray


@dataclass(frozen=True)
class PicturePlacement:
    """The rectangle of the stage in which a mirrored picture is drawn.

    Parameters
    ----------
    left, top, width, height
        In pixels of the stage.
    scale
        Stage pixels per picture pixel.
    """

    left: float
    top: float
    width: float
    height: float
    scale: float

    @classmethod
    def fit(cls, image_size: tuple[int, int], stage_size: tuple[float, float], right: float = 0.0) -> Self:
        """Return the largest placement that shows the whole picture.

        Parameters
        ----------
        image_size, stage_size
            Each (width, height), in pixels.
        right
            The width of a margin that the picture leaves free, if it can without shrinking.
        """
        scale = min(stage_size[0] / image_size[0], stage_size[1] / image_size[1])
        width, height = scale * image_size[0], scale * image_size[1]
        left = max(min((stage_size[0] - width) / 2, stage_size[0] - right - width), 0.0)
        return cls(left, (stage_size[1] - height) / 2, width, height, scale)

    def project(self, layout: Layout, points: FloatArray, positions: FloatArray) -> FloatArray:
        """Return one body's joints as `Projection.project` does, but at their places in the picture.

        Parameters
        ----------
        layout
            The joints.
        points
            Their (column, row) in the unmirrored picture, shape (joints, 2).
        positions
            The same joints in metres, NaN where unknown, shape (joints, 3). They give the limbs'
            thickness and depth order.
        """
        pixels = points * (-self.scale, self.scale) + (self.left + self.width, self.top)
        parents, children = np.reshape(layout.bones, (-1, 2)).astype(int).T
        pixel_lengths = np.linalg.norm(pixels[parents] - pixels[children], axis=-1)
        metre_lengths = np.linalg.norm(positions[parents, :2] - positions[children, :2], axis=-1)
        is_measured = np.isfinite(pixel_lengths + metre_lengths)
        pixels_per_metre = pixel_lengths[is_measured].sum() / max(metre_lengths[is_measured].sum(), 1e-3)
        is_valid = np.isfinite(pixels).all(axis=-1) & np.isfinite(positions[:, 2])
        depths = positions[:, 2] - (positions[is_valid, 2].mean() if is_valid.any() else 0.0)
        scales = pixels_per_metre * (1 - 0.2 * depths.clip(-1, 1))
        return np.where(is_valid[:, None], np.column_stack([pixels, scales]), np.nan)
