"""The live window, which paints the sensor thread's snapshots and never blocks that thread."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PyQt5.QtCore import QEvent, QSize, Qt, pyqtSignal
from PyQt5.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QGuiApplication,
    QPixmap,
    QResizeEvent,
    QShowEvent,
)
from PyQt5.QtWidgets import QAction, QMainWindow, QMenu, QWidget

from kinact.gui import menus
from kinact.gui.actions import MenuBar, MenuRow
from kinact.gui.drawing import theme
from kinact.gui.key_filter import ignore_synthetic_keys
from kinact.gui.opener import Opener
from kinact.gui.pacing import RepaintScheduler
from kinact.gui.summary import SummaryCommands
from kinact.gui.widgets.notices import StatusBar
from kinact.gui.widgets.views import Views
from kinact.recognition.model import Model
from kinact.recognition.recognizer import Recognizer
from kinact.runtime.builder import RecognitionThread
from kinact.runtime.config import RunConfig
from kinact.sources.performer import create_demo_source
from kinact.sources.seekable import Seekable
from kinact.sources.snapshot import Snapshot
from kinact.sources.source import Source

_DEFAULT_SIZE = QSize(1280, 800)
_MAX_SCREEN_FRACTION = 0.92
_logger = logging.getLogger(__name__)


class LiveWindow(QMainWindow):
    """Starts the sensor thread when it is shown, and stops it when it closes.

    Parameters
    ----------
    thread
        The sensor thread, not yet started.
    config
        The settings of the run. If its `source` is None, a simulated source is the fallback for a Kinect.
    """

    updated = pyqtSignal(object)  # each Snapshot that is displayed; under load some are skipped
    recognised = pyqtSignal(object)  # each Event
    source_changed = pyqtSignal(object)  # each Source, including the first
    scale_changed = pyqtSignal(float)  # the new result of `theme.get_scale`
    painted = pyqtSignal(object)  # the Snapshot whose frame has just reached the screen
    closing = pyqtSignal()  # once, while everything still runs

    def __init__(self, thread: RecognitionThread, config: RunConfig | None = None) -> None:
        super().__init__()
        self.sensor_thread = thread
        self.is_kiosk = config is not None and config.kiosk
        self.views, self.status_bar = Views(self.is_kiosk), StatusBar()
        self.stage, self.timeline, self.guide = self.views.stage, self.views.timeline, self.views.guide
        self.sensitivity_slider = self.views.sensitivity_slider  # from 0 to 100
        self.opener = Opener(self, thread, config.read_options if config else {})
        self.summary = SummaryCommands(self, self.show_notice)
        self.fallback_source = thread.source if config and config.source is None else None
        self._menu_bar = MenuBar(self)
        self._scheduler = RepaintScheduler(self, thread)
        self._scale = 1.0
        self._painted_frame_count = 0
        self._is_closed = self._is_following_model = False

        self.setWindowTitle("Kinact")
        self.setCentralWidget(self.views)
        self.setMenuBar(self._menu_bar)
        self.setStatusBar(self.status_bar)
        self.resize(self._compute_default_size())
        if self.is_kiosk:
            self.setCursor(Qt.CursorShape.BlankCursor)
            self._menu_bar.add_row(None, MenuRow("Quit", "Ctrl+Q", self.close))
        else:
            self.setAcceptDrops(True)
            self._create_menus()
            thread.add_listener(self.summary.collector)
        if config is not None and (config.fullscreen or config.kiosk):
            self._start_full_screen()
        self._update_scale()
        ignore_synthetic_keys(self, thread.listeners)
        self._show_model_settings()
        self._connect_signals()
        self.stage.setFocus()

    @property
    def replay(self) -> Seekable | None:
        """The source, if it is a recording, a video, a dataset or the demo."""
        return self.sensor_thread.source if isinstance(self.sensor_thread.source, Seekable) else None

    @property
    def model(self) -> Model:
        """The model in use."""
        return self.sensor_thread.recognizer.model

    @property
    def snapshot(self) -> Snapshot | None:
        """The snapshot on display."""
        return self.views.snapshot

    @property
    def fallback_source(self) -> Source | None:
        """The source that is used only because no Kinect was found, if any."""
        return self.views.fallback_source

    @fallback_source.setter
    def fallback_source(self, source: Source | None) -> None:
        self.views.fallback_source = source

    def set_source(self, source: Source) -> None:
        """Close the current source, and read `source`."""
        self.sensor_thread.set_source(source)
        self.refresh()

    def set_model(self, model: Model) -> None:
        """Recognise with `model` from the next frame. The Guide and the simulated performer follow it.

        The sensitivity is the model's own, unless the user has set one.
        """
        previous_labels, source = self.model.labels, self.sensor_thread.source
        self.sensor_thread.set_recognizer(Recognizer(model))
        if source.simulated and isinstance(source, Seekable) and model.labels != previous_labels:
            demo = create_demo_source(model.labels)
            if source is self.fallback_source:
                self.fallback_source = demo
            if source is self.sensor_thread.source:  # a standby Kinect may have taken over meanwhile
                self.sensor_thread.set_source(demo)
        self._show_model_settings()
        self.refresh()

    def select_body(self, body: int | None) -> None:
        """Handle a click on the stage: give control to `body`, or with None or a second click release it."""
        control = self.sensor_thread.snapshot.control
        self.sensor_thread.select_body(None if control.is_manual and body == control.user else body)
        self.refresh()

    def show_notice(self, text: str) -> None:
        """Display `text` across the top for a while; empty text removes it. A kiosk only logs it."""
        if self.is_kiosk and text:
            _logger.warning("%s", text)
        self.views.notice.show_message(text)

    def set_counter_visible(self, is_visible: bool) -> None:
        """Display the repetition counter if `is_visible`."""
        self.views.set_counter_visible(is_visible)

    def reset_counter(self) -> None:
        """Set the repetition counter and the hold timer to zero."""
        self.views.reset_counter()

    def add_panel(self, panel: QWidget, title: str, keys: str = "", min_width: int = 0) -> None:
        """Add a first tab to the left column, and a row to the View menu.

        Parameters
        ----------
        panel
            The tab's contents. At scale 1 it is about 340 pixels wide.
        title
            The tab's title.
        keys
            The shortcut that toggles it.
        min_width
            The column's minimum width at scale 1, in pixels.
        """
        self.views.panels.insertTab(0, panel, title)
        self.views.min_panel_width = max(self.views.min_panel_width, min_width)
        menu = self.get_menu("View")
        row = MenuRow(title, keys, partial(self.views.toggle_panel, panel), panel.isVisible)
        menu.insertAction(menu.actions()[0], self._menu_bar.add_row("View", row))

    def add_side_widget(self, widget: QWidget, stretch: int = 0) -> None:
        """Add `widget` to the right column, with a `stretch` factor beside the bars' 3."""
        self.views.side_layout.addWidget(widget, stretch)

    def show_panel(self, panel: QWidget) -> None:
        """Bring the tab of `panel` to the front."""
        self.views.show_panel(panel)

    def add_shortcut(
        self, text: str, keys: str, callback: Callable[[], object], menu: str | None = "View"
    ) -> QAction:
        """Add the `MenuRow` of `text`, `keys` and `callback` to the `menu` with that title, if not None."""
        return self._menu_bar.add_row(menu, MenuRow(text, keys, callback))

    def get_menu(self, title: str) -> QMenu:
        """Return the menu with `title`, which is created if necessary."""
        return self._menu_bar.get_menu(title)

    def toggle_full_screen(self) -> None:
        """Enter or leave full screen."""
        if not self.isFullScreen():
            self.showFullScreen()
            return
        self.showNormal()
        if (
            screen := self.screen()
        ) is not None and self.size() == screen.size():  # it started in full screen
            self.resize(self._compute_default_size())

    def handle_escape(self) -> None:
        """Cancel what is being opened, or else dismiss the notice, or else leave full screen."""
        if self.opener.status_text:
            self.opener.cancel()
        elif self.views.notice.isVisible():
            self.show_notice("")
        elif self.isFullScreen():
            self.toggle_full_screen()

    def refresh(self) -> None:
        """Display the latest snapshot, if it is new."""
        snapshot = self.sensor_thread.snapshot
        if snapshot is not self.snapshot and not self._is_closed:
            self.views.show_snapshot(snapshot)
            self.updated.emit(snapshot)

    def grab_screenshot(self) -> QPixmap:
        """Return an image of the window, without the camera picture, which is never stored."""
        was_visible = self.views.is_picture_visible
        self.views.set_picture_visible(False)
        screenshot = self.grab()
        self.views.set_picture_visible(was_visible)
        return screenshot

    def event(self, event: QEvent | None) -> bool:
        """Measure the latency after each paint, and hide the menu and status bars in full screen."""
        event_type = None if event is None else event.type()
        is_handled = super().event(event)
        if event_type == QEvent.Type.UpdateRequest:
            self._record_paint()
        elif event_type == QEvent.Type.WindowStateChange:
            for bar in (self._menu_bar, self.status_bar):
                bar.setVisible(not (self.isFullScreen() or self.is_kiosk))
        return is_handled

    def showEvent(self, event: QShowEvent | None) -> None:
        """Start the sensor thread."""
        if not self._is_closed:
            self._scheduler.start()
            self.sensor_thread.start()
            if self.is_kiosk:  # without a window manager nothing else gives it the focus that Ctrl+Q needs
                self.activateWindow()
            self._refresh_status()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        """Scale the type and the controls."""
        self._update_scale()

    def closeEvent(self, event: QCloseEvent | None) -> None:
        """Emit `closing`, and stop every thread."""
        if self._is_closed:
            return
        self._is_closed = True
        self.status_bar.show_snapshot(self.sensor_thread.snapshot, self.views.is_paused)
        self.closing.emit()
        self._scheduler.stop()
        self.hide()
        self.sensor_thread.stop()
        self.opener.close()

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        """Accept local files and directories."""
        if event is not None and _list_dropped_paths(event):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        """Open the dropped paths."""
        if event is not None:
            for path in _list_dropped_paths(event):
                self.opener.open_path(path)
            # Never a move, after which a file manager would delete the file.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def _create_menus(self) -> None:
        bar, views, opener = self._menu_bar, self.views, self.opener
        bar.add_rows("File", menus.list_file_rows(self, opener))
        bar.add_rows("Source", menus.list_source_rows(self, opener))
        bar.add_dynamic_rows("Source", partial(menus.list_camera_rows, opener))
        bar.add_rows("Model", menus.list_model_rows(self, opener, lambda: self.model))
        bar.add_rows("Replay", menus.list_replay_rows(views))
        bar.add_rows("Counter", menus.list_counter_rows(views, self.summary))
        bar.add_rows("View", menus.list_view_rows(views))
        bar.add_row("View", MenuRow("Full screen", "F11 F", self.toggle_full_screen))
        bar.add_rows("View", [None, MenuRow("Mouse help", "F1", partial(self.show_notice, menus.MOUSE_HELP))])
        bar.add_row(None, MenuRow("Escape", "Esc", self.handle_escape))

    def _connect_signals(self) -> None:
        self._scheduler.frame_ready.connect(self.refresh)
        self._scheduler.status_due.connect(self._refresh_status)
        self.sensitivity_slider.valueChanged.connect(self._set_sensitivity)
        self.views.recognised.connect(self.recognised)
        self.views.source_changed.connect(self._handle_new_source)
        self.views.bars.label_clicked.connect(self._demonstrate_gesture)
        self.views.inspector.visibility_changed.connect(self.sensor_thread.set_inspecting)
        self.stage.body_clicked.connect(self.select_body)
        self.opener.status_changed.connect(self._show_opener_status)
        self.opener.failed.connect(self.show_notice)
        self.opener.source_opened.connect(self.set_source)
        self.opener.model_opened.connect(self.set_model)
        for signal in (self.opener.source_opened, self.opener.model_opened):
            signal.connect(lambda: self.show_notice(""))

    def _compute_default_size(self) -> QSize:
        screen = self.screen()
        if screen is None or QGuiApplication.platformName() == "offscreen":  # whose screen is 800 x 600
            return _DEFAULT_SIZE
        max_size = screen.availableSize() * _MAX_SCREEN_FRACTION
        return _DEFAULT_SIZE.expandedTo(max_size * 0.93).boundedTo(max_size)

    def _start_full_screen(self) -> None:
        if (screen := self.screen()) is not None:
            self.setGeometry(screen.geometry())  # an X server without a window manager resizes nothing
        self.setWindowState(Qt.WindowState.WindowFullScreen)

    def _update_scale(self) -> None:
        scale = theme.compute_scale(self.width(), self.height())
        if scale != self._scale:
            self._scale = scale
            theme.apply_scale(self, scale)
            self.scale_changed.emit(scale)

    def _show_model_settings(self) -> None:
        self.guide.set_examples(self.model.examples)
        self._is_following_model = True  # the slider's signal also updates its label, so it is not blocked
        self.sensitivity_slider.setValue(round(100 * self.sensor_thread.recognizer.sensitivity))
        self._is_following_model = False

    def _set_sensitivity(self, percent: int) -> None:
        if not self._is_following_model:
            self.sensor_thread.set_sensitivity(percent / 100)

    def _refresh_status(self) -> None:
        self.refresh()
        self.status_bar.show_snapshot(self.sensor_thread.snapshot, self.views.is_paused)
        self._show_opener_status()

    def _show_opener_status(self) -> None:
        self.views.progress_notice.show_message(self.opener.status_text, self.opener.progress)

    def _record_paint(self) -> None:
        snapshot = self.snapshot
        if snapshot and snapshot.frame is not None and snapshot.frame_count != self._painted_frame_count:
            self._painted_frame_count = snapshot.frame_count
            self.status_bar.record_paint(snapshot.arrival)
            self.painted.emit(snapshot)

    def _handle_new_source(self, source: Source) -> None:
        if not self.is_kiosk:
            self.get_menu("Replay").setEnabled(isinstance(source, Seekable))
        self.source_changed.emit(source)

    def _demonstrate_gesture(self, label: str) -> None:
        is_enlarged = label == self.guide.cards.enlarged_label and self.guide.isVisible()
        self.guide.enlarge_card(None if is_enlarged else label)
        self.show_panel(self.guide)


def _list_dropped_paths(event: QDropEvent) -> list[Path]:
    data = event.mimeData()
    return [Path(url.toLocalFile()) for url in (data.urls() if data else ()) if url.isLocalFile()]
