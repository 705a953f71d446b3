"""The live window with a Teach panel."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from PyQt5.QtCore import QTimer
from PyQt5.QtWidgets import QApplication, QVBoxLayout, QWidget

from kinact.errors import KinactError
from kinact.gui.window import LiveWindow
from kinact.recognition.model import Model
from kinact.runtime.builder import RecognitionThread
from kinact.runtime.config import RunConfig
from kinact.skeleton import BACKGROUND_LABEL, Recording
from kinact.sources.seekable import Seekable
from kinact.sources.source import Source
from kinact_recorder.capture.cued_performer import CuedPerformer
from kinact_recorder.capture.series import Phase
from kinact_recorder.capture.session import CaptureSession
from kinact_recorder.gui.banners import create_banner
from kinact_recorder.gui.library_box import LibraryBox
from kinact_recorder.gui.record_box import RecordBox
from kinact_recorder.gui.results import ResultsPanel
from kinact_recorder.gui.training_controller import TrainingController
from kinact_recorder.library.library import Library
from kinact_recorder.library.store import get_take_key
from kinact_recorder.training.messages import Checked, Failed, Trained, TrainingMessage
from kinact_recorder.training.trainer import Trainer

_POLL_MILLISECONDS = 500  # for changes made to the library by other programs
_FINAL_BANNER_MILLISECONDS = 2500
_PANEL_WIDTH_PIXELS = 360


class TeachWindow(LiveWindow):
    """Records takes into a library, and recognises with the model that is trained on it.

    Parameters
    ----------
    thread
        The sensor thread, not yet started.
    library
        The library.
    trainer
        The training process for that library.
    config
        The settings of the run.
    """

    def __init__(
        self, thread: RecognitionThread, library: Library, trainer: Trainer, config: RunConfig | None = None
    ) -> None:
        super().__init__(thread, config)
        self.library, self.trainer, self.session = library, trainer, CaptureSession(library)
        self.record_box, self.library_box, self.results = RecordBox(), LibraryBox(library), ResultsPanel()
        self.training = TrainingController(library, trainer, self.results)
        self.panel = QWidget()
        self._listed_gestures: object = None
        self._has_polled = False  # training waits for the first poll, so as not to delay the first frames
        self._has_taught_model = not set(library.labels).isdisjoint(self.model.labels)
        self._was_recording = False
        self._shown_phase: Phase | None = None
        self._selected_range: tuple[Recording, float, float] | None = None
        self._poll_timer, self._banner_timer = QTimer(self), QTimer(self)
        self.setWindowTitle(f"{library.directory.resolve().name} - Kinact".replace("[*]", "[*][*]"))
        self.timeline.is_selectable = True
        # The slider is the library's setting, so it must not follow a new model's.
        thread.set_sensitivity(thread.recognizer.sensitivity)
        self._add_teach_panel()
        self._connect_teach_signals()
        self._add_teach_menu()
        self._adapt_to_source(thread.source)
        self._show_library()
        self._show_shipped_choice()
        if not library.labels:  # otherwise the letter keys are more useful as shortcuts
            self.record_box.name_field.setFocus()
            self.record_box.name_field.selectAll()

    def toggle_recording(self) -> None:
        """Start a series of takes, or stop the one in progress."""
        if self.session.is_recording:
            self._stop_series()
        else:
            box = self.record_box
            self._start_series(box.name_field.text(), box.take_count_combo.currentData())

    def record_background(self) -> None:
        """Start recording a background take."""
        if not self.session.is_recording:
            self._start_series(BACKGROUND_LABEL, 1)

    def add_selected_range(self) -> None:
        """Save the range that is selected on the timeline as a take."""
        with self._handle_errors():
            if self._selected_range is None:
                raise KinactError("Drag over a gesture on the timeline of a replay first.")
            self.session.add_range(self.record_box.name_field.text(), *self._selected_range)
            self.show_notice("")
            self._set_selected_range(None)
            self._show_latest_take(force_selection=True)
            self.stage.setFocus()

    def add_false_positive(self) -> None:
        """Save the movement that fired the latest event as background."""
        if self.session.is_recording:
            return
        with self._handle_errors():
            event = self.session.add_false_positive()
            subject = "The last seconds are" if event is None else f"What fired “{event.label}” is"
            remark = "Ctrl+Z undoes that."
            if event is not None and event.label not in self.library.labels:
                remark = "That suppresses only your own gestures, not the shipped ones."
            self.show_notice(f"{subject} saved as not a gesture. {remark}")

    def select_body(self, body: int | None) -> None:
        """Record the tracking id `body`. None selects the most central body."""
        self.session.select_body(body)
        self._show_session()

    def handle_escape(self) -> None:
        """Stop the series, or else clear the selected range, or else do as the live window does."""
        if self.session.series:
            self._stop_series()
        elif self._selected_range:
            self._set_selected_range(None)
        else:
            super().handle_escape()

    def _add_teach_panel(self) -> None:
        layout = QVBoxLayout(self.panel)
        layout.setContentsMargins(14, 6, 6, 4)
        layout.setSpacing(6)
        layout.addWidget(self.record_box)
        layout.addWidget(self.library_box, 1)
        self.add_panel(self.panel, "Teach", "T", min_width=_PANEL_WIDTH_PIXELS)
        self.show_panel(self.panel)
        self.add_side_widget(self.results, stretch=2)

    def _connect_teach_signals(self) -> None:
        box = self.record_box
        self.sensor_thread.add_listener(self.session.enqueue_reading)
        self.training.message_received.connect(self._handle_training_message)
        self.updated.connect(self._process_readings)
        self.source_changed.connect(self._adapt_to_source)
        self.scale_changed.connect(self.library_box.editor.set_scale)
        self.closing.connect(self._prepare_to_close)
        self.timeline.range_selected.connect(lambda start, end: self._set_selected_range((start, end)))
        self.results.shipped_choice_changed.connect(self._change_shipped_choice)
        self.results.false_positive_button.clicked.connect(self.add_false_positive)
        box.record_button.clicked.connect(self.toggle_recording)
        box.name_field.returnPressed.connect(
            lambda: self.add_selected_range() if self._selected_range else self.toggle_recording()
        )
        box.name_field.textChanged.connect(self._match_movement_to_name)
        box.background_button.clicked.connect(self.record_background)
        box.add_range_button.clicked.connect(self.add_selected_range)
        box.movement_combo.textActivated.connect(self._select_movement)
        self.library_box.library_changed.connect(self._show_library)
        self.library_box.edit_failed.connect(self.show_notice)
        self.library_box.take_list.itemSelectionChanged.connect(self._suggest_selected_label)
        self._poll_timer.timeout.connect(self._poll_library)
        self._poll_timer.start(_POLL_MILLISECONDS)
        self._banner_timer.setSingleShot(True)
        self._banner_timer.timeout.connect(self._stop_series)

    def _add_teach_menu(self) -> None:
        model_menu = self.get_menu("Model")  # the library determines the model
        for action in (*model_menu.actions(), model_menu.menuAction()):
            if action is not None:
                action.setVisible(False)
        box = self.library_box
        for group in (
            (
                ("Record, or stop", "R", self.toggle_recording),
                ("Record what is not a gesture", "Shift+N", self.record_background),
                ("That fired wrongly", "N", self.add_false_positive),
                ("Add the selected range", "", self.add_selected_range),
                ("Record the next person", "P", self.session.select_next_body),
            ),
            (
                ("Rename", "F2", box.take_list.start_renaming),
                ("Delete", "Del", box.delete_selection),
                ("Undo", "Ctrl+Z", box.undo),
                ("Redo", "Ctrl+Y Ctrl+Shift+Z", box.redo),
            ),
        ):
            for entry in group:
                self.add_shortcut(*entry, menu="Teach")
            self.get_menu("Teach").addSeparator()

    @contextmanager
    def _handle_errors(self) -> Iterator[None]:
        """Show a `KinactError` as a notice, and then the current state of the library and the series."""
        try:
            yield
        except KinactError as error:
            self.show_notice(str(error))
        self._show_library()
        self._show_session()

    def _start_series(self, label: str, take_count: int) -> None:
        self.record_box.name_field.setFocus()  # it keeps the focus if the name is invalid
        with self._handle_errors():
            self.session.start_series(label, take_count)
            self._banner_timer.stop()
            self.show_notice("")
            self.stage.setFocus()
            if self.replay is not None:
                self.replay.play()

    def _stop_series(self) -> None:
        with self._handle_errors():
            self.session.stop_series()

    def _process_readings(self) -> None:
        with self._handle_errors():
            previous_take = self.session.latest_take
            self.session.process_pending_readings()
            if self.session.latest_take is not previous_take:
                self._show_latest_take()

    def _show_latest_take(self, force_selection: bool = False) -> None:
        self._show_library()
        take, warnings = self.session.latest_take, self.session.warnings
        if take is not None:
            self.library_box.show_warnings(warnings)
            selected = self.library_box.take_list.selected_take
            # A flagged take of this series stays selected until the user is back at the keyboard.
            is_flagged = selected and selected.label == take.label and get_take_key(selected) in warnings
            if force_selection or not is_flagged:
                self.library_box.take_list.select_row(take)

    def _show_session(self) -> None:
        session, series = self.session, self.session.series
        is_crowd = len(self.stage.body_numbers) > 1
        caption = "Recording" if session.is_recording else "To be recorded"
        self.stage.highlight_body(
            session.body if is_crowd or session.is_recording else None, caption * is_crowd
        )
        self._show_banner()
        if session.is_recording != self._was_recording:
            self._was_recording = session.is_recording
            self.record_box.show_recording(session.is_recording)
            # Events would distract the performer, and press keys in other programs.
            self.sensor_thread.set_muted(session.is_recording)
            session.update_performer()
            if series is not None and series.error_message:
                self.show_notice(series.error_message)

    def _show_banner(self) -> None:
        series = self.session.series
        previous_phase, self._shown_phase = self._shown_phase, None if series is None else series.phase
        if series is None:
            self.stage.clear_banner()
            return
        banner = create_banner(series, self.session.latest_warning, self.results.is_training)
        self.stage.show_banner(banner.title, banner.detail, banner.progress, banner.colour)
        if series.phase is not previous_phase and series.phase in (Phase.PERFORMING, Phase.RELAXING):
            QApplication.beep()  # some poses face away from the screen
        if series.phase is Phase.DONE and not self.results.is_training and not self._banner_timer.isActive():
            self._banner_timer.start(_FINAL_BANNER_MILLISECONDS)

    def _show_library(self) -> None:
        """List any change, and train on it. A series is trained on once, when it ends."""
        if self.library.gestures is not self._listed_gestures:
            self._listed_gestures = self.library.gestures
            self.library_box.show_library()
            self.record_box.set_labels(self.library.labels)
            self.session.update_performer()
        if not self.session.is_recording:
            self.training.update_model(is_initial=self._has_polled)

    def _show_shipped_choice(self) -> None:
        self.results.show_settings(self.library.settings, self._has_taught_model)

    def _handle_training_message(self, message: TrainingMessage) -> None:
        match message:
            case Trained(model):
                self._has_taught_model = model is not None
                self._use_model(model)
                series = self.session.series
                if series and model and series.label not in (BACKGROUND_LABEL, *model.labels):
                    self._stop_finished_series()
            case Checked(warnings) if not self.session.is_recording:
                self.session.warnings = dict(warnings)
                self.library_box.show_warnings(self.session.warnings)
            case Failed():
                self._stop_finished_series()
        self._show_session()

    def _stop_finished_series(self) -> None:
        """Remove the banner of a series that was not learnt, which would say "Try it"."""
        if not self.session.is_recording:
            self.session.stop_series()

    def _use_model(self, taught_model: Model | None) -> None:
        with self._handle_errors():
            self.set_model(taught_model or Model.load(self.library.settings.shipped_model))
        self._show_shipped_choice()

    def _poll_library(self) -> None:
        if not self._has_polled:
            self._has_polled = True
            self.trainer.start()
        with self._handle_errors():
            self.library.refresh()
            self._save_sensitivity()

    def _save_sensitivity(self) -> None:
        if self.sensitivity_slider.value() != round(100 * self.library.settings.sensitivity):
            self.library.update_settings(sensitivity=self.sensitivity_slider.value() / 100)

    def _change_shipped_choice(self, changes: dict[str, Any]) -> None:
        with self._handle_errors():
            self.library.update_settings(**changes)
        self._show_shipped_choice()
        if not self._has_taught_model:
            self._use_model(None)

    def _select_movement(self, movement: str) -> None:
        self.record_box.suggest_name(movement)
        self.session.movement = movement
        self.record_box.movement_combo.setCurrentText(movement)
        if self.session.performer is not None:
            self.session.performer.cue_movement(movement)

    def _match_movement_to_name(self, name: str) -> None:
        self.session.select_movement(name.strip())
        self.record_box.movement_combo.setCurrentText(self.session.movement)

    def _suggest_selected_label(self) -> None:
        label = self.library_box.take_list.selected_label
        if label is not None and label != BACKGROUND_LABEL and not self.session.is_recording:
            self.record_box.suggest_name(label)

    def _set_selected_range(self, interval: tuple[float, float] | None) -> None:
        replay = self.replay
        self._selected_range = (replay.playback.recording, *interval) if interval and replay else None
        self.record_box.show_range(None if interval is None else interval[1] - interval[0])
        if interval is None:
            self.timeline.clear_selection()
        elif replay is not None:
            replay.pause()  # or the selection would scroll out of view
            self.show_panel(self.panel)
            self.record_box.name_field.setFocus()
            for true_label in self.timeline.true_labels.find_overlapping(*interval)[:1]:
                self.record_box.suggest_name(true_label.text)

    def _adapt_to_source(self, source: Source) -> None:
        """Replace the looping demo with a performer that waits for cues, and show the source's controls."""
        if source.simulated and isinstance(source, Seekable):
            demo, source = source, CuedPerformer()
            if self.fallback_source is demo:
                self.fallback_source = source
            self.sensor_thread.set_source(source)
        self.session.performer = source if isinstance(source, CuedPerformer) else None
        self.session.update_performer()
        self.record_box.show_source(self.session.performer is not None, isinstance(source, Seekable))
        if self.session.performer is not None and not self.record_box.name_field.text():
            self.session.select_movement("")
            self.record_box.suggest_name(self.session.movement)
        self._set_selected_range(None)

    def _prepare_to_close(self) -> None:
        self._poll_timer.stop()
        self._banner_timer.stop()
        self.training.disconnect_trainer()
        self.session.series = None
        with suppress(KinactError):
            self._save_sensitivity()
        self.training.update_model(is_initial=True)
