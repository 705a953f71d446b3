"""The stage's background: a gradient, a floor grid in perspective, and the zone."""

import numpy as np
from PyQt5.QtCore import QLineF, QPointF, QRectF
from PyQt5.QtGui import QColor, QPainter, QPen, QPolygonF, QRadialGradient

from kinact.gui.drawing import theme
from kinact.gui.viewmodel.camera import compute_zone_corners
from kinact.gui.viewmodel.projection import NEAR_PLANE_METRES, Projection
from kinact.skeleton.zone import Zone
from kinact.utils.arrays import FloatArray

ZONE_COLOUR = QColor("#ffd98c")
_GRADIENT_COLOUR = QColor("#1a2740")
_GRID_COLOUR = QColor("#6f93c9")
_CELL_METRES = 0.5
_GRID_RADIUS_CELLS = 9  # where the grid has faded out
_OPACITY_STEPS = 8
_MAX_ZONE_METRES = 30.0  # beyond the horizon of the grid; Qt's rasteriser is slow on huge polygons

_STEPS = np.arange(-_GRID_RADIUS_CELLS, _GRID_RADIUS_CELLS + 1.0)
_X_EDGES = np.array([[(x, 0, z), (x + 1, 0, z)] for x in _STEPS[:-1] for z in _STEPS])
_EDGES = np.concatenate([_X_EDGES, _X_EDGES[..., ::-1]])  # in cells, shape (edges, 2, 3)
_ANGLES = np.linspace(0, 2 * np.pi, 36, endpoint=False)
_UNIT_CIRCLE = np.stack([np.cos(_ANGLES), 0 * _ANGLES, np.sin(_ANGLES)], axis=-1)


def draw_gradient(painter: QPainter, box: QRectF) -> None:
    """Fill `box` with a radial gradient, using `painter`."""
    centre = QPointF(box.center().x(), 0.62 * box.height())
    gradient = QRadialGradient(centre, 0.75 * max(box.width(), box.height()))
    gradient.setColorAt(0, _GRADIENT_COLOUR)
    gradient.setColorAt(1, theme.BACKGROUND)
    painter.fillRect(box, gradient)


def draw_grid(painter: QPainter, projection: Projection, floor_height: float, cell_scale: float) -> None:
    """Draw a grid that is fixed to the world, and fades with the distance from the view's target.

    Parameters
    ----------
    painter
        An active painter.
    projection
        The view.
    floor_height
        The y of the floor, in metres.
    cell_scale
        Multiplies the cell size of 0.5 m.
    """
    cell_metres = _CELL_METRES * cell_scale
    centre = np.array([projection.target[0], floor_height, projection.target[2]])
    origin = np.round(centre / cell_metres) * cell_metres
    origin[1] = floor_height
    edges = origin + cell_metres * _EDGES
    edges = edges[(projection.compute_depths(edges) > NEAR_PLANE_METRES).all(axis=1)]
    proximity = 1 - np.linalg.norm(edges.mean(axis=1) - centre, axis=-1) / (cell_metres * _GRID_RADIUS_CELLS)
    levels = np.ceil(proximity * _OPACITY_STEPS)
    lines = projection.project(edges)[..., :2].reshape(-1, 4)
    for level in range(1, _OPACITY_STEPS + 1):
        # A pen of width 0 takes Qt's fast path.
        painter.setPen(QPen(theme.fade_colour(_GRID_COLOUR, 0.5 * (level / _OPACITY_STEPS) ** 1.6), 0))
        painter.drawLines([QLineF(*line) for line in lines[levels == level].tolist()])  # type: ignore[call-overload]


def draw_zone(painter: QPainter, projection: Projection, zone: Zone, floor_height: float) -> None:
    """Draw the area in which people can take control.

    Parameters
    ----------
    painter
        An active painter.
    projection
        The view.
    zone
        The area.
    floor_height
        The y of the floor, in metres.
    """
    corners = compute_zone_corners(zone, floor_height)
    corners[:, ::2] = corners[:, ::2].clip(-_MAX_ZONE_METRES, _MAX_ZONE_METRES)
    painter.setPen(theme.create_round_pen(ZONE_COLOUR, max(0.012 * projection.pixels_per_metre, 2)))
    painter.setBrush(theme.fade_colour(ZONE_COLOUR, 0.1))
    painter.drawPolygon(create_polygon(projection.project_polygon(corners)))


def project_circle(projection: Projection, centre: FloatArray, radius: float) -> QPolygonF:
    """Return the outline of a horizontal circle.

    Parameters
    ----------
    projection
        The view.
    centre
        In metres, shape (3,).
    radius
        In metres.
    """
    return create_polygon(projection.project(centre + radius * _UNIT_CIRCLE))


def create_polygon(points: FloatArray) -> QPolygonF:
    """Return the polygon through `points`, whose first two columns are pixels, shape (points, 2 or 3)."""
    return QPolygonF([QPointF(x, y) for x, y in points[:, :2].tolist()])
