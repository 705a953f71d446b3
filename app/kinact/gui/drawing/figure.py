"""Drawing of one projected skeleton, with a colour for each of the five body parts."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from PyQt5.QtCore import QLineF, QPointF, Qt
from PyQt5.QtGui import QColor, QPainter, QPolygonF

from kinact.gui.drawing import theme
from kinact.skeleton import PARTS, TRACKED, Layout
from kinact.utils.arrays import FloatArray, IntArray

HEAD_RADIUS_METRES = 0.1
_LIMB_WIDTH_METRES = 0.058
_THIN_JOINTS = ("HandTip", "Thumb")
_TORSO_JOINTS = ("ShoulderLeft", "ShoulderRight", "HipRight", "HipLeft")
_UNTRACKED_BRIGHTNESS = 0.3


class _Stroke(NamedTuple):
    """A bone, or a dot if both joint indices are equal."""

    parent: int
    child: int
    part: int
    width_metres: float


@dataclass(frozen=True)
class _FigureShape:
    strokes: tuple[_Stroke, ...]
    torso_indices: tuple[int, ...]
    head_index: int | None


@lru_cache(maxsize=32)
def _get_figure_shape(layout: Layout) -> _FigureShape:
    part_by_joint = {joint: part for part, name in enumerate(PARTS) for joint in layout.parts[name]}
    strokes = []
    for parent, child in layout.bones:
        is_thin = layout.joints[child].startswith(_THIN_JOINTS)
        strokes.append(_Stroke(parent, child, part_by_joint[child], _LIMB_WIDTH_METRES / (1 + is_thin)))
    has_torso = all(joint in layout for joint in _TORSO_JOINTS)
    return _FigureShape(
        tuple(strokes or (_Stroke(joint, joint, 0, _LIMB_WIDTH_METRES) for joint in range(len(layout)))),
        tuple(map(layout.index, _TORSO_JOINTS)) if has_torso else (),
        layout.index("Head") if "Head" in layout else None,
    )


@lru_cache(maxsize=64)
def _get_part_colour(part: int, brightness: float) -> QColor:
    # Opaque, so that bones that overlap at a joint leave no brighter patch.
    return theme.mix_colours(theme.PANEL, theme.PART_COLOURS[part], brightness)


def draw_figure(
    painter: QPainter,
    layout: Layout,
    projected: FloatArray,
    states: IntArray,
    body_scale: float = 1.0,
    brightness: float = 1.0,
    has_head: bool = True,
) -> None:
    """Draw a skeleton from back to front.

    Parameters
    ----------
    painter
        An active painter.
    layout
        The joints.
    projected
        The result of `Projection.project`, NaN for missing joints, shape (joints, 3).
    states
        Tracking states, shape (joints,). Joints that are not `TRACKED` are dimmed.
    body_scale
        Multiplies the thickness of the limbs.
    brightness
        From 0 to 1.
    has_head
        With False the head is not drawn, which leaves the face in a camera picture visible.
    """
    shape = _get_figure_shape(layout)
    rows = projected.tolist()
    points = {joint: QPointF(x, y) for joint, (x, y, scale) in enumerate(rows) if scale > 0}
    scales = [scale * body_scale for _, _, scale in rows]
    levels = [brightness * (1 if state == TRACKED else _UNTRACKED_BRIGHTNESS) for state in states.tolist()]

    painter.setPen(Qt.PenStyle.NoPen)
    if shape.torso_indices and all(joint in points for joint in shape.torso_indices):
        painter.setBrush(theme.fade_colour(theme.TEXT, 0.09 * brightness))
        painter.drawPolygon(QPolygonF([points[joint] for joint in shape.torso_indices]))

    strokes = list(shape.strokes)
    if shape.head_index is not None and has_head:
        strokes.append(_Stroke(shape.head_index, shape.head_index, 0, 2 * HEAD_RADIUS_METRES))
    else:
        strokes = [stroke for stroke in strokes if shape.head_index not in stroke[:2]]
    strokes = [stroke for stroke in strokes if stroke.parent in points and stroke.child in points]
    # At equal depth, limbs are drawn over the trunk.
    strokes.sort(key=lambda each: (scales[each.parent] + scales[each.child]) * (1.02 if each.part else 1))
    for parent, child, part, width_metres in strokes:
        colour = _get_part_colour(part, min(levels[parent], levels[child]))
        width = max(width_metres * (scales[parent] + scales[child]) / 2, 1.5)
        if parent == child:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour)
            painter.drawEllipse(points[child], width / 2, width / 2)
        else:
            painter.setPen(theme.create_round_pen(colour, width))
            painter.drawLine(QLineF(points[parent], points[child]))
