"""One frame's figures and badges, laid out for the stage."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from PyQt5.QtCore import QPointF, QRectF, Qt
from PyQt5.QtGui import QPainter, QPolygonF

from kinact.gui.drawing import theme
from kinact.gui.drawing.badges import Badge
from kinact.gui.drawing.figure import HEAD_RADIUS_METRES, draw_figure
from kinact.gui.drawing.floor import project_circle
from kinact.gui.viewmodel.bodies import BodyRegistry
from kinact.gui.viewmodel.camera import BodyAnchor
from kinact.gui.viewmodel.picture import PicturePlacement
from kinact.gui.viewmodel.projection import Projection
from kinact.skeleton import Frame, Layout
from kinact.skeleton.recording import has_valid_position
from kinact.utils.arrays import FloatArray, IntArray

_FADE_SECONDS = 0.4
_RIPPLE_SECONDS = 0.6
_DISC_RADIUS_METRES = 0.42
_HAND_RADIUS_METRES = 0.07
_BYSTANDER_BRIGHTNESS = 0.4
_PICTURE_LIMB_WIDTH_RATIO = 0.4  # thin limbs leave the person visible


@dataclass(frozen=True)
class Emphasis:
    """Which bodies stand out.

    Parameters
    ----------
    active_bodies
        The bodies at full brightness; None for all.
    ringed_body
        The body with a ring at its feet, or None.
    tag
        The text under that body; if empty, its display number.
    """

    active_bodies: frozenset[int] | None = None
    ringed_body: int | None = None
    tag: str = ""


@dataclass
class Figure:
    """One body in pixels.

    Parameters
    ----------
    body
        The tracking id.
    projected, states, limb_scale
        As in `draw_figure`.
    box
        The bounds of the skeleton.
    label_anchor, tag_anchor
        The points on which its gesture label and its tag are centred horizontally.
    disc, ripple
        The circle under its feet and the ring that spreads from it after an event, if they are drawn.
    glow
        1 at an event, decaying to 0.
    """

    body: int
    projected: FloatArray
    states: IntArray
    limb_scale: float
    box: QRectF
    label_anchor: QPointF
    tag_anchor: QPointF
    disc: QPolygonF | None = None
    ripple: QPolygonF | None = None
    glow: float = 0.0


@dataclass
class Scene:
    """The moving contents of the stage.

    Parameters
    ----------
    frame
        The skeletons.
    registry
        Their display numbers and latest gestures.
    emphasis
        Which of them stand out.
    """

    frame: Frame
    registry: BodyRegistry
    emphasis: Emphasis
    figures: list[Figure] = field(default_factory=list, init=False)  # from back to front
    badges: list[Badge] = field(default_factory=list, init=False)

    def project_figures(self, projection: Projection, anchors: Mapping[int, BodyAnchor]) -> None:
        """Lay the figures out on the floor at their `anchors`, as seen through `projection`."""
        frame = self.frame
        for body, joints, states in zip(frame.bodies, frame.positions, frame.states, strict=True):
            anchor, is_valid = anchors.get(body), has_valid_position(joints)
            if anchor is None or not is_valid.any():
                continue
            projected = projection.project(np.where(is_valid[:, None], joints, np.nan))
            glow = max(1 - self.registry.compute_event_age(body, frame.time) / _RIPPLE_SECONDS, 0.0)
            radius = _DISC_RADIUS_METRES * anchor.scale
            disc = project_circle(projection, anchor.position, radius)
            ripple = (
                project_circle(projection, anchor.position, radius * (1.5 - glow**2 / 2)) if glow else None
            )
            box = _compute_bounds(projected, HEAD_RADIUS_METRES * anchor.scale)
            label_anchor, disc_box = QPointF(*projection.project(anchor.top)[:2]), disc.boundingRect()
            tag_anchor = QPointF(disc_box.center().x(), disc_box.bottom())
            self.figures.append(
                Figure(
                    body, projected, states, anchor.scale, box, label_anchor, tag_anchor, disc, ripple, glow
                )
            )
        self.figures.sort(key=lambda figure: -projection.compute_depths(anchors[figure.body].position))

    def overlay_figures(self, placement: PicturePlacement, points: FloatArray) -> None:
        """Lay the figures out on a picture at `placement`, from the `points` of its `Preview`."""
        frame = self.frame
        # The picture may be a frame newer than the snapshot, and have another number of bodies.
        for body, joints, states, body_points in zip(
            frame.bodies, frame.positions, frame.states, points, strict=False
        ):
            positions = np.where(has_valid_position(joints)[:, None], joints, np.nan)
            projected = placement.project(frame.layout, body_points, positions)
            if not (box := _compute_bounds(projected, HEAD_RADIUS_METRES)).isNull():
                x = placement.left + placement.width / 2 if len(points) == 1 else box.center().x()
                anchors = QPointF(x, 0), QPointF(box.center().x(), box.bottom())
                self.figures.append(Figure(body, projected, states, _PICTURE_LIMB_WIDTH_RATIO, box, *anchors))

    def arrange_badges(
        self, bounds: QRectF, label_pixels: float, tag_pixels: float, reserved: QRectF
    ) -> None:
        """Add each figure's tag and gesture label, clear of every hand and head and of each other.

        Parameters
        ----------
        bounds
            The rectangle that badges stay in.
        label_pixels, tag_pixels
            The font sizes.
        reserved
            A further rectangle to keep clear; may be empty.
        """
        numbers, is_crowd = self.registry.numbers, len(self.figures) > 1
        figures = sorted(self.figures, key=lambda figure: numbers[figure.body])
        anchored_badges = []
        for figure in figures:
            is_ringed = figure.body == self.emphasis.ringed_body
            if (tag := self.emphasis.tag if is_ringed else "") or is_crowd:
                colours = (theme.ACCENT, theme.BACKGROUND) if is_ringed else (theme.LINE, theme.TEXT)
                badge = Badge.create(
                    tag or str(numbers[figure.body]), tag_pixels, bounds.width() / 2, *colours
                )
                anchored_badges.append((badge, figure.tag_anchor + QPointF(0, badge.box.height() / 2)))
            opacity = self.registry.compute_label_lifetime(figure.body, self.frame.time) / _FADE_SECONDS
            if opacity > 0:
                badge = Badge.create(
                    self.registry.latest_events[figure.body].label,
                    label_pixels,
                    bounds.width() / (1 + is_crowd),
                    theme.fade_colour(theme.mix_colours(theme.GOOD, theme.TEXT, figure.glow / 2), opacity),
                    theme.fade_colour(theme.BACKGROUND, opacity),
                )
                if is_crowd:
                    badge.pointer_target = QPointF(figure.label_anchor.x(), figure.box.top() - 6)
                anchored_badges.append((badge, figure.label_anchor))
        hands, heads = self._compute_obstacles() if anchored_badges else ([], [])
        for badge, anchor in anchored_badges:
            others = [reserved, *(other.box for other in self.badges)]
            # Without room for everything, the hands have priority.
            if any(
                badge.move_near(anchor, each, bounds)
                for each in (hands + heads + others, hands + others, hands)
            ):
                self.badges.append(badge)

    def compute_bounds(self) -> QRectF:
        """Return the rectangle around the figures and badges."""
        bounds = QRectF()
        for figure in self.figures:
            bounds |= figure.box
            if (circle := figure.ripple or figure.disc) is not None:
                bounds |= circle.boundingRect()
        for badge in self.badges:
            bounds |= badge.box
        return bounds

    def draw_figures(self, painter: QPainter) -> None:
        """Draw the discs, the badges' pointers and the figures with `painter`."""
        for figure in self.figures:
            self._draw_disc(painter, figure)
        for badge in self.badges:
            badge.draw_pointer(painter)
        active_bodies = self.emphasis.active_bodies
        for figure in self.figures:
            brightness = (
                1.0 if active_bodies is None or figure.body in active_bodies else _BYSTANDER_BRIGHTNESS
            )
            draw_figure(
                painter,
                self.frame.layout,
                figure.projected,
                figure.states,
                figure.limb_scale,
                brightness,
                has_head=figure.disc is not None,
            )

    def _compute_obstacles(self) -> tuple[list[QRectF], list[QRectF]]:
        """Return the boxes of the hands, and those of the heads."""
        left, right, head = _get_obstacle_indices(self.frame.layout)
        hands, heads = [], []
        for figure in self.figures:
            scale = 1.0 if figure.disc is None else figure.limb_scale
            hands += [
                _compute_bounds(figure.projected[side], _HAND_RADIUS_METRES * scale) for side in (left, right)
            ]
            heads.append(_compute_bounds(figure.projected[head], HEAD_RADIUS_METRES * scale))
        return hands, heads

    def _draw_disc(self, painter: QPainter, figure: Figure) -> None:
        if figure.disc is None:
            return
        if figure.body == self.emphasis.ringed_body:
            painter.setPen(theme.create_round_pen(theme.ACCENT, 3))
        else:
            painter.setPen(theme.create_round_pen(theme.fade_colour(theme.ACCENT, 0.3), 1))
        colour = theme.mix_colours(theme.ACCENT, theme.GOOD, figure.glow)
        painter.setBrush(theme.fade_colour(colour, 0.09 + 0.3 * figure.glow))
        painter.drawPolygon(figure.disc)
        if figure.ripple is not None:
            painter.setPen(theme.create_round_pen(theme.fade_colour(theme.GOOD, figure.glow), 3))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawPolygon(figure.ripple)


@lru_cache(maxsize=32)
def _get_obstacle_indices(layout: Layout) -> tuple[list[int], ...]:
    """Return the joint indices of the left hand, the right hand and the head."""
    hands = ([joint + side for joint in ("Wrist", "Hand", "HandTip", "Thumb")] for side in ("Left", "Right"))
    return tuple([layout.index(name) for name in names if name in layout] for names in (*hands, ["Head"]))


def _compute_bounds(projected: FloatArray, margin_metres: float) -> QRectF:
    """Return the box around the joints of `projected` that are present; a null box if none is."""
    rows = [row for row in projected.tolist() if row[2] > 0]
    if not rows:
        return QRectF()
    x, y, scales = zip(*rows, strict=True)
    margin = margin_metres * max(scales)
    return QRectF(QPointF(min(x) - margin, min(y) - margin), QPointF(max(x) + margin, max(y) + margin))
