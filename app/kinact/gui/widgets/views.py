"""The window's central widget: every view of a snapshot, and their layout."""

import numpy as np
from PyQt5.QtCore import Qt, pyqtSignal
from PyQt5.QtGui import QResizeEvent
from PyQt5.QtWidgets import QHBoxLayout, QSlider, QSplitter, QTabWidget, QVBoxLayout, QWidget

from kinact.events import Event, GestureUpdate
from kinact.gui.drawing import theme
from kinact.gui.viewmodel.bodies import LABEL_SECONDS
from kinact.gui.viewmodel.changes import SnapshotChanges, is_silent
from kinact.gui.viewmodel.counter import RepetitionCounter
from kinact.gui.viewmodel.texts import (
    CaptionLine,
    build_prediction_caption,
    build_prompt,
    build_source_caption,
    is_control_exclusive,
)
from kinact.gui.widgets.bars import ConfidenceBars
from kinact.gui.widgets.browser import DatasetBrowser
from kinact.gui.widgets.guide import Guide
from kinact.gui.widgets.inspector import Inspector
from kinact.gui.widgets.notices import Notice
from kinact.gui.widgets.stage import Stage
from kinact.gui.widgets.timeline import Timeline
from kinact.gui.widgets.transport import Transport
from kinact.sources.seekable import Seekable
from kinact.sources.snapshot import Snapshot
from kinact.sources.source import Source

# In pixels at scale 1.
_PANEL_WIDTH, _SIDE_COLUMN_WIDTH, _MIN_PANEL_WIDTH = 340, 260, 240
_KIOSK_GUIDE_FRACTION = 0.36
_NOTICE_TIMEOUT_SECONDS = 15.0


class Views(QWidget):
    """The panels, the stage and the bars in three columns, above the timeline and the replay controls.

    Parameters
    ----------
    is_kiosk
        Whether to display only the Guide and the stage, and to ignore the mouse.
    """

    recognised = pyqtSignal(object)  # each Event
    source_changed = pyqtSignal(object)  # the new Source

    def __init__(self, is_kiosk: bool = False) -> None:
        super().__init__()
        self.snapshot: Snapshot | None = None  # the one on display
        self.fallback_source: Source | None = None  # is used only because no Kinect was found
        self.is_kiosk = is_kiosk
        self.is_counter_visible = self.is_picture_visible = not is_kiosk
        self.min_panel_width = _MIN_PANEL_WIDTH
        self.counter = RepetitionCounter()
        self.error_notice = Notice(theme.WARNING)
        self.notice = Notice(theme.mix_colours(theme.PANEL, theme.TEXT, 0.9), _NOTICE_TIMEOUT_SECONDS)
        self.progress_notice = Notice(theme.ACCENT)
        self.stage, self.bars = Stage(), ConfidenceBars()
        self.timeline, self.transport = Timeline(), Transport()
        self.guide, self.browser, self.inspector = Guide(not is_kiosk), DatasetBrowser(), Inspector()
        self.panels = QTabWidget()
        self.panels.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.panels.setUsesScrollButtons(False)
        for panel, title in ((self.guide, "Guide"), (self.browser, "Dataset"), (self.inspector, "Inspector")):
            self.panels.addTab(panel, title)
        self.bars_title = theme.create_plain_label(role="muted")
        self.sensitivity_slider = QSlider(Qt.Orientation.Horizontal)
        self.sensitivity_slider.setRange(0, 100)
        self.sensitivity_slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.sensitivity_slider.setAccessibleName("Sensitivity")
        self.sensitivity_slider.setToolTip("Lower gives fewer false positives; higher misses fewer gestures")
        self.sensitivity_label = theme.create_plain_label("0.00")
        self.side_column = QWidget()
        self.side_layout = QVBoxLayout(self.side_column)
        self._splitter = QSplitter()
        self._has_custom_widths = False
        self._create_layout()

        self.sensitivity_slider.valueChanged.connect(
            lambda value: self.sensitivity_label.setText(f"{value / 100:.2f}")
        )
        self.stage.reset_button.clicked.connect(self.reset_counter)
        self.timeline.seek_requested.connect(self.transport.seek)
        self.transport.changed.connect(self.refresh)
        self._splitter.splitterMoved.connect(self._retain_column_widths)

    @property
    def is_paused(self) -> bool:
        """Whether the source is a replay that is not playing."""
        return self.transport.replay is not None and not self.transport.replay.playback.playing

    def show_snapshot(self, snapshot: Snapshot) -> None:
        """Update every view from `snapshot`."""
        changes, self.snapshot = SnapshotChanges.compute(self.snapshot, snapshot), snapshot
        if changes.is_new_source:
            self._show_source(snapshot)
        if snapshot.labels != self.bars.rows.labels:
            self._show_labels(snapshot.labels)
        self._show_stage(snapshot, changes)
        self.guide.highlight_cards(gesture.label for gesture in _list_active_gestures(snapshot, changes))
        if not self.is_kiosk:
            self.timeline.show_snapshot(snapshot, changes, self.stage.body_numbers)
            self._show_scores(snapshot, changes)
            self.transport.refresh()
        self._show_texts(snapshot)
        self.guide.set_paused(self.is_paused)
        for event in changes.events:
            self.recognised.emit(event)

    def refresh(self) -> None:
        """Display the same snapshot again, after a setting has changed."""
        if self.snapshot is not None:
            self.show_snapshot(self.snapshot)

    def reset_counter(self) -> None:
        """Set the repetition counter and the hold timer to zero."""
        self.counter.reset()
        self.refresh()

    def set_counter_visible(self, is_visible: bool) -> None:
        """Display the counter if `is_visible`. It also counts while it is hidden."""
        self.is_counter_visible = is_visible
        self.refresh()

    def set_picture_visible(self, is_visible: bool) -> None:
        """Display the source's camera picture, if it has one and `is_visible`."""
        self.is_picture_visible = is_visible
        self.refresh()

    def show_panel(self, panel: QWidget) -> None:
        """Bring the tab of `panel` to the front, if it is available."""
        if self.panels.isTabVisible(self.panels.indexOf(panel)):
            self.panels.setCurrentWidget(panel)
            self.panels.show()

    def toggle_panel(self, panel: QWidget) -> None:
        """Show `panel`, or if it is visible, give its column to the stage."""
        self.panels.hide() if panel.isVisible() else self.show_panel(panel)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        """Scale the columns with the window, until the user has dragged a divider."""
        scale, width = theme.get_scale(self), self.width()
        self.panels.setMinimumWidth(round(scale * self.min_panel_width))
        if self.is_kiosk:
            self.panels.setFixedWidth(round(_KIOSK_GUIDE_FRACTION * width))
        elif not self._has_custom_widths:
            factor = min(scale, width / 1280)
            left, right = round(factor * _PANEL_WIDTH), round(factor * _SIDE_COLUMN_WIDTH)
            self._splitter.setSizes([left, width - left - right, right])

    def _retain_column_widths(self) -> None:
        self._has_custom_widths = True

    def _show_source(self, snapshot: Snapshot) -> None:
        replay = snapshot.source if isinstance(snapshot.source, Seekable) and not self.is_kiosk else None
        is_dataset = replay is not None and replay.dataset is not None
        self.stage.highlight_body(None)
        self.timeline.clear()
        self.transport.set_replay(replay)
        self.browser.set_replay(replay)
        self.panels.setTabVisible(self.panels.indexOf(self.browser), is_dataset)
        if is_dataset and self.panels.currentWidget() is self.guide:
            self.panels.setCurrentWidget(self.browser)
        self.source_changed.emit(snapshot.source)

    def _show_labels(self, labels: tuple[str, ...]) -> None:
        self.bars.set_labels(labels)
        self.guide.set_labels(labels)
        self.browser.set_labels(labels)
        self.counter.reset()

    def _show_stage(self, snapshot: Snapshot, changes: SnapshotChanges) -> None:
        has_frame = not is_silent(snapshot)  # else the last frame would stay frozen on the stage
        self.stage.show_frame(
            snapshot.frame if has_frame else None,
            changes.events,
            is_discontinuity=changes.is_discontinuity,
            open_gestures=snapshot.open_gestures,
            control=snapshot.control,
            preview=snapshot.source.get_preview() if has_frame and self.is_picture_visible else None,
        )
        state = self.counter.update(snapshot, changes)
        self.stage.set_counter(state if self.is_counter_visible else None)

    def _show_scores(self, snapshot: Snapshot, changes: SnapshotChanges) -> None:
        """Display the highest confidences of the bodies in control, and the features of the first."""
        numbers, control = self.stage.body_numbers, snapshot.control
        bodies = sorted(numbers, key=numbers.__getitem__)
        if self.stage.highlighted_body in numbers:
            bodies = [body for body in bodies if body == self.stage.highlighted_body]
        elif is_control_exclusive(control) or control.zone:
            bodies = [body for body in bodies if body in control.bodies]
        values = [snapshot.confidences[body] for body in bodies if body in snapshot.confidences]
        fired_labels = [
            each.label for each in _list_active_gestures(snapshot, changes) if each.body in bodies
        ]
        # `elapsed` stops without frames, which would leave a bar glowing.
        now = snapshot.elapsed + (LABEL_SECONDS if is_silent(snapshot) else 0.0)
        self.bars.show_confidences(np.max(values, axis=0) if values else None, fired_labels, now)
        title = "Confidence"
        if len(numbers) > 1 and bodies:
            title += f": person {numbers[bodies[0]]}" if len(bodies) == 1 else f": {len(bodies)} people"
        self.bars_title.setText(title)
        inspection = snapshot.inspections.get(bodies[0]) if bodies else None
        self.inspector.show_inspection(inspection, now, is_forced=self.is_paused or is_silent(snapshot))

    def _show_texts(self, snapshot: Snapshot) -> None:
        is_fallback, replay = snapshot.source is self.fallback_source, self.transport.replay
        left = build_source_caption(snapshot, is_fallback=is_fallback, is_kiosk=self.is_kiosk)
        right: tuple[CaptionLine, ...] = ()
        if snapshot.playback is not None and replay is not None and replay.dataset is not None:
            right = build_prediction_caption(snapshot, self.timeline.true_labels)
            self.browser.show_playing_item(snapshot.playback.item, (event.label for event in snapshot.events))
        prompt = build_prompt(snapshot, is_kiosk=self.is_kiosk)
        self.error_notice.show_message(None if prompt.error_message else snapshot.error_message)
        self.stage.set_texts(left, right, prompt)

    def _create_layout(self) -> None:
        slider_layout = QHBoxLayout()
        slider_layout.addWidget(theme.create_plain_label("Sensitivity", "muted"))
        slider_layout.addWidget(self.sensitivity_slider, 1)
        slider_layout.addWidget(self.sensitivity_label)
        self.side_layout.setContentsMargins(10, 10, 16, 0)
        self.side_layout.setSpacing(8)
        self.side_layout.addWidget(self.bars_title)
        self.side_layout.addWidget(self.bars, 3)
        self.side_layout.addLayout(slider_layout)
        self._splitter.setChildrenCollapsible(False)
        for index, widget in enumerate((self.panels, self.stage, self.side_column)):
            self._splitter.addWidget(widget)
            self._splitter.setStretchFactor(index, int(widget is self.stage))
        header = _stack_widgets(self.error_notice, self.notice, self.progress_notice)
        footer = _stack_widgets(self.timeline, self.transport, top_margin=10)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        for widget in (header, self._splitter, footer):
            layout.addWidget(widget, int(widget is self._splitter))
        if self.is_kiosk:
            for hidden in filter(None, (header, footer, self.side_column, self.panels.tabBar())):
                hidden.hide()
            self._splitter.setHandleWidth(0)
            self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)


def _list_active_gestures(snapshot: Snapshot, changes: SnapshotChanges) -> list[Event | GestureUpdate]:
    """Return the new events, and the poses that are being held."""
    return [
        *changes.events,
        *(each for each in snapshot.open_gestures if each.completed and each.hold_seconds),
    ]


def _stack_widgets(*widgets: QWidget, top_margin: int = 0) -> QWidget:
    container = QWidget()
    layout = QVBoxLayout(container)
    layout.setContentsMargins(0, top_margin, 0, 0)
    layout.setSpacing(0)
    for widget in widgets:
        layout.addWidget(widget)
    return container
