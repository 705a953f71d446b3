"""Perspective projection, without OpenGL."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from kinact.utils.arrays import FloatArray

DEFAULT_PITCH_RADIANS = math.radians(11)
NEAR_PLANE_METRES = 0.3


@dataclass(frozen=True)
class Projection:
    """A view along +z with x to the right, which shows a person who faces the sensor as a mirror does.

    Parameters
    ----------
    target
        The point at the centre of the view, in metres, shape (3,).
    distance
        From the eye to `target`, in metres.
    yaw, pitch
        Rotation about `target`, in radians. A positive `pitch` looks down.
    pixels_per_metre
        The scale at `target`.
    centre
        The pixel (x, y) of `target`.
    """

    target: FloatArray
    distance: float
    yaw: float = 0.0
    pitch: float = DEFAULT_PITCH_RADIANS
    pixels_per_metre: float = 1.0
    centre: tuple[float, float] = (0.0, 0.0)

    @cached_property
    def axes(self) -> FloatArray:
        """The right, down and forward unit vectors as columns, shape (3, 3)."""
        cos_yaw, sin_yaw = math.cos(self.yaw), math.sin(self.yaw)
        cos_pitch, sin_pitch = math.cos(self.pitch), math.sin(self.pitch)
        return np.array(
            [
                [cos_yaw, -sin_yaw * sin_pitch, sin_yaw * cos_pitch],
                [0.0, -cos_pitch, -sin_pitch],
                [-sin_yaw, -cos_yaw * sin_pitch, cos_yaw * cos_pitch],
            ]
        )

    def compute_depths(self, points: FloatArray) -> FloatArray:
        """Return each point's depth in metres, negative behind the eye, shape (...).

        Parameters
        ----------
        points
            In metres, shape (..., 3).
        """
        return (points - self.target) @ self.axes[:, 2] + self.distance

    def project(self, points: FloatArray) -> FloatArray:
        """Return each point's pixel x, pixel y and pixels per metre, shape (..., 3).

        Parameters
        ----------
        points
            In metres, shape (..., 3).
        """
        projected: FloatArray = (points - self.target) @ self.axes
        depths = np.maximum(projected[..., 2] + self.distance, NEAR_PLANE_METRES)
        scales = self.pixels_per_metre * self.distance / depths
        projected[..., :2] = projected[..., :2] * scales[..., None] + self.centre
        projected[..., 2] = scales
        return projected

    def project_polygon(self, vertices: FloatArray) -> FloatArray:
        """Return the pixels of a polygon after clipping it at the near plane, shape (vertices, 2).

        Parameters
        ----------
        vertices
            In metres, shape (vertices, 3).
        """
        margins = self.compute_depths(vertices) - NEAR_PLANE_METRES
        clipped = []
        for index, (vertex, margin) in enumerate(zip(vertices, margins, strict=True)):
            previous, previous_margin = vertices[index - 1], margins[index - 1]
            if (margin >= 0) != (previous_margin >= 0):
                clipped.append(vertex + (previous - vertex) * margin / (margin - previous_margin))
            if margin >= 0:
                clipped.append(vertex)
        return self.project(np.reshape(clipped, (-1, 3)))[:, :2]

    def fit_viewport(self, half_size: FloatArray, width: float, height: float) -> Self:
        """Return a copy that is scaled and centred to fill a viewport.

        Parameters
        ----------
        half_size
            The half width and half height around `target` that must be visible, in metres.
        width, height
            The size of the viewport, in pixels.
        """
        scale = min(width / half_size[0], height / half_size[1]) / 2
        return replace(self, pixels_per_metre=float(scale), centre=(width / 2, height / 2))
