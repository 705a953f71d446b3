"""The large view of everybody in front of the sensor."""

import math
from collections.abc import Iterable

from PyQt5.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, Qt, pyqtSignal
from PyQt5.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPixmap, QResizeEvent, QWheelEvent
from PyQt5.QtWidgets import QApplication, QPushButton, QWidget

from kinact.events import Control, Event, GestureUpdate
from kinact.gui.drawing import theme
from kinact.gui.drawing.badges import BADGE_HEIGHT_EMS, Badge
from kinact.gui.drawing.captions import Banner, draw_captions, draw_prompt
from kinact.gui.drawing.dial import Dial
from kinact.gui.drawing.floor import draw_gradient, draw_grid, draw_zone
from kinact.gui.drawing.picture import create_mirrored_image, draw_picture
from kinact.gui.drawing.scene import Emphasis, Scene
from kinact.gui.viewmodel.bodies import BodyRegistry
from kinact.gui.viewmodel.camera import Camera
from kinact.gui.viewmodel.counter import CounterState
from kinact.gui.viewmodel.picture import PicturePlacement
from kinact.gui.viewmodel.projection import DEFAULT_PITCH_RADIANS, Projection
from kinact.gui.viewmodel.texts import CaptionLine, Prompt, is_control_exclusive
from kinact.skeleton import Frame
from kinact.sources.preview import Preview

_RADIANS_PER_PIXEL = 0.008
_MARGIN_PIXELS = 8
_LABEL_FONT_RATIO = 1 / 13  # of the stage's height


class Stage(QWidget):
    """Displays frames mirrored. A drag rotates the view, the wheel zooms, and a double click resets it."""

    body_clicked = pyqtSignal(object)  # a tracking id, or None for a click on the background

    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(280, 220)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.setAccessibleName("Stage")
        self.camera = Camera()
        self.highlighted_body: int | None = None
        self.banner: Banner | None = None
        self.captions: tuple[tuple[CaptionLine, ...], tuple[CaptionLine, ...]] = ((), ())
        self.prompt = Prompt()
        self.counter: CounterState | None = None
        self.dial: Dial | None = None  # None while the counter is hidden
        self.reset_button = QPushButton("Reset", self)
        self.reset_button.setToolTip("Set the counter and the hold timer to zero (Backspace)")
        self.reset_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.reset_button.setCursor(Qt.CursorShape.PointingHandCursor)
        self.reset_button.hide()
        self._registry = BodyRegistry()
        self._highlight_tag = ""
        self._frame: Frame | None = None
        self._control: Control | None = None
        self._preview: Preview | None = None
        self._picture: QImage | None = None
        self._scene: Scene | None = None
        self._scene_rect = QRect()
        self._gradient: QPixmap | None = None
        self._background: QPixmap | None = None
        self._press_position: QPoint | None = None
        self._is_dragging = False

    @property
    def body_numbers(self) -> dict[int, int]:
        """The display number of each visible body, by tracking id."""
        return self._registry.numbers

    @property
    def body_boxes(self) -> dict[int, QRectF]:
        """The bounds of each visible body in pixels, by tracking id."""
        return {figure.body: figure.box for figure in self._scene.figures} if self._scene else {}

    @property
    def badges(self) -> list[Badge]:
        """The gesture labels and tags on display."""
        return self._scene.badges if self._scene else []

    def show_frame(
        self,
        frame: Frame | None,
        events: Iterable[Event] = (),
        *,
        is_discontinuity: bool = False,
        open_gestures: Iterable[GestureUpdate] = (),
        control: Control | None = None,
        preview: Preview | None = None,
    ) -> None:
        """Display a frame.

        Parameters
        ----------
        frame
            The skeletons; None empties the stage.
        events
            The events since the last call.
        is_discontinuity
            Whether to discard the earlier labels and framing.
        open_gestures, control
            As in `Snapshot`. Without a `control`, all bodies are drawn alike.
        preview
            The camera picture on which to draw the skeletons, if any.
        """
        if is_discontinuity:
            self._registry.clear_events()
            self.camera.reset()
        self._frame, self._control = frame, control
        if (zone := control.zone if control else None) != self.camera.zone:
            self.camera.set_zone(zone)
            self._invalidate_background()
        has_moved = frame is not None and self.camera.follow(frame)
        if (has_moved and preview is None) or (preview is None) != (self._preview is None):
            self._invalidate_background()
        if preview is not self._preview:
            self._preview, self._picture = preview, None
            self.update()
        self._registry.update(frame.bodies if frame else (), self.camera.anchors, events, open_gestures)
        self._update_scene()

    def highlight_body(self, body: int | None, tag: str = "") -> None:
        """Ring `body`, write `tag` at its feet and dim the others, whoever has control. None undoes that."""
        if (body, tag) != (self.highlighted_body, self._highlight_tag):
            self.highlighted_body, self._highlight_tag = body, tag
            self._update_scene()

    def show_banner(
        self, title: str, detail: str = "", progress: float | None = None, colour: QColor = theme.TEXT
    ) -> None:
        """Display a `Banner` of `title`, `detail`, `progress` and `colour`, in place of the counter."""
        self._set_banner(Banner(title, detail, progress, colour))

    def clear_banner(self) -> None:
        """Remove the banner."""
        self._set_banner(None)

    def set_texts(self, left: Iterable[CaptionLine], right: Iterable[CaptionLine], prompt: Prompt) -> None:
        """Set the captions of the `left` and `right` bottom corners, and the `prompt`."""
        captions = (tuple(left), tuple(right))
        if (captions, prompt) != (self.captions, self.prompt):
            self.captions, self.prompt = captions, prompt
            self._update_layout()

    def set_counter(self, state: CounterState | None) -> None:
        """Display the counter's `state`; None hides the counter."""
        previous, self.counter = self.counter, state
        if state == previous:
            return
        if state is None or previous is None or state.label != previous.label:
            self._update_layout()
        elif self.dial is not None:
            self.update(self.dial.box.toAlignedRect())

    def reset_view(self) -> None:
        """Look from the front again, without zoom."""
        self._set_view(0.0, DEFAULT_PITCH_RADIANS, 1.0)

    def find_body_at(self, point: QPoint) -> int | None:
        """Return the body under `point`; of several, the one whose centre is nearest."""
        boxes = {body: box for body, box in self.body_boxes.items() if box.contains(QPointF(point))}
        return min(boxes, key=lambda body: abs(boxes[body].center().x() - point.x()), default=None)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        """Paint the cached background, then what moves."""
        if self._background is None or self._background.devicePixelRatio() != self.devicePixelRatioF():
            self._background = self._render_background()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._background)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self._preview is not None:
                self._draw_preview(painter, self._preview)
            if (
                self.dial
                and self.counter
                and (event is None or event.region().intersects(self.dial.box.toRect()))
            ):
                self.dial.draw_values(painter, self.counter)
            if self.banner is not None:
                self.banner.draw(painter, QRectF(self.rect()))
            if self._scene is not None:
                if self._preview is not None:  # joints outside the picture are guesses
                    painter.setClipRect(self._get_picture_box(self._preview))
                self._scene.draw_figures(painter)
                painter.setClipping(False)
            for badge in self.badges:
                badge.draw(painter)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        """Lay everything out again."""
        self._gradient = None
        self._update_layout()

    def changeEvent(self, event: QEvent | None) -> None:
        """Resize the reset button when the window's scale changes."""
        if event is not None and event.type() == QEvent.Type.FontChange:
            self._update_layout()

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        """Start a click or a drag."""
        if event is not None and event.button() == Qt.MouseButton.LeftButton:
            self._press_position, self._is_dragging = event.pos(), False

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        """Rotate the view during a drag."""
        if event is None or self._press_position is None:
            return
        offset, camera = event.pos() - self._press_position, self.camera
        if self._is_dragging or offset.manhattanLength() >= QApplication.startDragDistance():
            self._press_position, self._is_dragging = event.pos(), True
            yaw = camera.yaw + offset.x() * _RADIANS_PER_PIXEL
            self._set_view(yaw, camera.pitch + offset.y() * _RADIANS_PER_PIXEL / 2, camera.zoom)

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        """Emit `body_clicked`, unless the mouse was dragged."""
        if self._press_position is not None and not self._is_dragging:
            self.body_clicked.emit(self.find_body_at(self._press_position))
        self._press_position = None

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        """Reset the view."""
        self.reset_view()

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        """Zoom."""
        if event is not None:
            zoom = self.camera.zoom * 1.001 ** event.angleDelta().y()
            self._set_view(self.camera.yaw, self.camera.pitch, zoom)

    def _set_view(self, yaw: float, pitch: float, zoom: float) -> None:
        if self._preview is None:  # a picture has one viewpoint
            self.camera.set_view(yaw, pitch, zoom)
            self._invalidate_background()
            self._update_scene()

    def _set_banner(self, banner: Banner | None) -> None:
        previous, self.banner = self.banner, banner
        if (banner is None) != (previous is None):
            self._update_layout()
        elif banner != previous:
            self.update(Banner.get_box(QRectF(self.rect())).toAlignedRect())

    def _invalidate_background(self) -> None:
        self._background = None
        self.update()

    def _update_layout(self) -> None:
        self.dial = None
        # On an empty stage the prompt has priority, unless there is a count to read.
        if self.counter and self.banner is None and (self.counter.count or not self._is_prompt_central()):
            self.dial = Dial(QRectF(self.rect()), self.counter.label)
            self.reset_button.adjustSize()
            ring, button = self.dial.ring_box, self.reset_button
            button.move(
                round(ring.center().x() - button.width() / 2), round(ring.top() - 1.4 * button.height())
            )
        self.reset_button.setVisible(self.dial is not None and bool(self.dial.label))
        self._invalidate_background()
        self._update_scene()

    def _is_prompt_central(self) -> bool:
        return bool(self.prompt.title) and not self.body_numbers

    def _get_dial_width(self) -> float:
        return self.dial.column_width if self.dial else 0.0

    def _get_label_pixels(self) -> float:
        return max(min(_LABEL_FONT_RATIO * self.height(), self.width() / 10), 16)

    def _create_projection(self) -> Projection:
        """Return the view, with the figures below the labels' band and left of the counter."""
        top = BADGE_HEIGHT_EMS * self._get_label_pixels() + 2 * _MARGIN_PIXELS
        if self.banner is not None:
            top = Banner.get_box(QRectF(self.rect())).height() + top / 2
        return self.camera.create_projection(self.width(), self.height(), top, self._get_dial_width())

    def _fit_picture(self, preview: Preview) -> PicturePlacement:
        height, width, _ = preview.image.shape
        return PicturePlacement.fit((width, height), (self.width(), self.height()), self._get_dial_width())

    def _get_picture_box(self, preview: Preview) -> QRectF:
        placement = self._fit_picture(preview)
        return QRectF(placement.left, placement.top, placement.width, placement.height)

    def _get_emphasis(self) -> Emphasis:
        control = self._control
        if self.highlighted_body is not None and self.highlighted_body in self.body_numbers:
            return Emphasis(frozenset({self.highlighted_body}), self.highlighted_body, self._highlight_tag)
        if control is not None and is_control_exclusive(control):
            return Emphasis(None if control.user is None else control.bodies, control.user, "In control")
        if control is None:
            return Emphasis()
        is_counting_crowd = self.dial is not None and len(self.body_numbers) > 1
        return Emphasis(control.bodies if control.zone else None, control.user if is_counting_crowd else None)

    def _update_scene(self) -> None:
        """Lay the figures and badges out, and repaint only where they are and were."""
        self._scene, rect = None, QRect()
        if self._frame is not None:
            scene = self._scene = Scene(self._frame, self._registry, self._get_emphasis())
            if self._preview is None:
                scene.project_figures(self._create_projection(), self.camera.anchors)
            else:
                scene.overlay_figures(self._fit_picture(self._preview), self._preview.points)
            self._arrange_badges(scene)
            if scene.figures:  # one rectangle paints much faster than a complex region
                rect = (scene.compute_bounds().adjusted(-6, -6, 6, 6) & QRectF(self.rect())).toAlignedRect()
        self.update(rect | self._scene_rect)
        self._scene_rect = rect

    def _arrange_badges(self, scene: Scene) -> None:
        margin, figure_count = _MARGIN_PIXELS, len(scene.figures)
        bounds = QRectF(self.rect()).adjusted(margin, margin, -margin, -margin)
        if self.banner is not None:
            bounds.setTop(Banner.get_box(QRectF(self.rect())).bottom() + margin)
        label_pixels = self._get_label_pixels()
        if figure_count > 1:
            label_pixels = max(min(0.75 * label_pixels, self.width() / (7 + 3 * figure_count)), 16)
        reserved = self.dial.box | QRectF(self.reset_button.geometry()) if self.dial else QRectF()
        scene.arrange_badges(bounds, label_pixels, max(self.height() / 32, 13), reserved)

    def _draw_preview(self, painter: QPainter, preview: Preview) -> None:
        if self._picture is None:
            self._picture = create_mirrored_image(preview)
        draw_picture(painter, self._picture, self._get_picture_box(preview))
        if self.dial is not None and self.counter is not None:
            self.dial.draw_backing(painter, self.counter.hold_seconds > 0)
        self._draw_texts(painter)

    def _draw_texts(self, painter: QPainter) -> None:
        stage = QRectF(self.rect())
        left, right = self.captions
        if self.dial is not None and not right:  # the counter shifts the figure's feet to the left
            left, right = right, left
        draw_captions(painter, left, right, stage)
        if self.dial is not None:
            self.dial.draw_static_parts(painter)
        if self._is_prompt_central():
            top = stage.height() * (0.22 if self.prompt.error_message else 0.3)
            box = stage.adjusted(0, top, -self._get_dial_width(), 0)
            draw_prompt(painter, self.prompt, box, self._get_label_pixels())
        elif self.prompt.title and self.banner is None:
            pixels = self._get_label_pixels() * (0.75 if self.prompt.detail else 0.9)
            draw_prompt(painter, self.prompt, stage.adjusted(0, _MARGIN_PIXELS, 0, 0), pixels)

    def _render_background(self) -> QPixmap:
        ratio = self.devicePixelRatioF()
        if self._gradient is None or self._gradient.devicePixelRatio() != ratio:
            self._gradient = QPixmap(self.size() * ratio)
            self._gradient.setDevicePixelRatio(ratio)
            self._gradient.fill(theme.BACKGROUND)
            with QPainter(self._gradient) as painter:
                draw_gradient(painter, QRectF(self.rect()))
        if self._preview is not None:
            return self._gradient
        background, projection, camera = self._gradient.copy(), self._create_projection(), self.camera
        with QPainter(background) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            # Powers of two keep the grid still, and its cells visible for data in the wrong unit.
            draw_grid(painter, projection, camera.floor_height, 2.0 ** int(math.log2(camera.body_scale)))
            if camera.zone is not None:
                draw_zone(painter, projection, camera.zone, camera.floor_height)
            self._draw_texts(painter)
        return background
