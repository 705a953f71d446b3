"""The top of the Teach panel: the gesture's name, and the controls that add takes."""

from collections.abc import Collection

from PyQt5.QtWidgets import QComboBox, QHBoxLayout, QLineEdit, QPushButton, QVBoxLayout, QWidget

from kinact.gui.drawing import theme
from kinact_recorder.capture.cued_performer import MOVEMENTS
from kinact_recorder.library.names import format_count

DEFAULT_TAKE_COUNT = 3
TAKE_COUNTS = (1, 2, 3, 5, 10, 20)


def create_row(*widgets: QWidget, stretched: QWidget | None = None) -> QWidget:
    """Return a horizontal row of `widgets`, in which `stretched` takes the spare width."""
    row = QWidget()
    layout = QHBoxLayout(row)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(6)
    for widget in widgets:
        layout.addWidget(widget, int(widget is stretched))
    return row


class RecordBox(QWidget):
    """The name field, the Record buttons and the simulated performer's menu."""

    def __init__(self) -> None:
        super().__init__()
        self._suggested_name = ""
        self._labels: Collection[str] = ()
        self._is_recording = self._is_replay = False
        self.name_field = QLineEdit()
        self.name_field.setPlaceholderText("Name the gesture")
        self.name_field.setAccessibleName("Gesture name")
        self.name_field.textChanged.connect(self._update_record_button)
        self.take_count_combo = QComboBox()
        for count in TAKE_COUNTS:
            self.take_count_combo.addItem(format_count(count, "take"), count)
        self.take_count_combo.setCurrentIndex(TAKE_COUNTS.index(DEFAULT_TAKE_COUNT))
        self.take_count_combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.take_count_combo.setAccessibleName("Number of takes")
        self.movement_combo = QComboBox()
        self.movement_combo.addItems(MOVEMENTS)
        self.movement_combo.setMaxVisibleItems(len(MOVEMENTS))
        self.movement_combo.setAccessibleName("What the simulated performer does")
        self.record_button = QPushButton()
        self.record_button.setToolTip("A countdown leads you through all the takes (R).")
        self.background_button = QPushButton("Not a gesture")
        self.background_button.setToolTip("Record 15 seconds of movement that should fire nothing (Shift+N).")
        self.add_range_button = QPushButton()
        self.add_range_button.setProperty("role", "primary")
        self.range_hint = theme.create_plain_label("Or drag on the timeline to select a take.", "hint")
        self.range_hint.setWordWrap(True)
        performer_label = theme.create_plain_label("The performer does", "muted")
        self._performer_row = create_row(performer_label, self.movement_combo, stretched=self.movement_combo)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        for widget in (
            self._performer_row,
            create_row(self.name_field, self.take_count_combo, stretched=self.name_field),
            create_row(self.record_button, self.background_button, stretched=self.record_button),
            self.range_hint,
            self.add_range_button,
        ):
            layout.addWidget(widget)
        self.show_range(None)
        self._update_record_button()

    def suggest_name(self, name: str) -> None:
        """Fill in `name`, unless the user has typed one that has no takes yet."""
        text = self.name_field.text()
        if text in ("", self._suggested_name) or text.strip() in self._labels:
            self._suggested_name = name
            self.name_field.setText(name)
            if self.name_field.hasFocus():
                self.name_field.selectAll()  # so that typing replaces it

    def show_source(self, is_simulated: bool, is_replay: bool) -> None:
        """Show the performer's menu if `is_simulated`, and the timeline hint if `is_replay`."""
        self._performer_row.setVisible(is_simulated)
        self._is_replay = is_replay
        self.show_range(None)

    def set_labels(self, labels: Collection[str]) -> None:
        """Set the `labels` that already have takes."""
        self._labels = labels
        self._update_record_button()

    def show_range(self, seconds: float | None) -> None:
        """Offer to add a selected range of `seconds`, or with None, show how to select one."""
        self.range_hint.setVisible(self._is_replay and seconds is None)
        self.add_range_button.setVisible(seconds is not None)
        if seconds is not None:
            self.add_range_button.setText(f"Add the selected {seconds:.1f} s as a take (Enter)")

    def show_recording(self, is_recording: bool) -> None:
        """While `is_recording`, turn Record into Stop and disable the other controls."""
        self._is_recording = is_recording
        for widget in (self.name_field, self.take_count_combo, self.movement_combo, self.background_button):
            widget.setEnabled(not is_recording)
        self._update_record_button()

    def _update_record_button(self) -> None:
        button, has_takes = self.record_button, self.name_field.text().strip() in self._labels
        button.setText("Stop" if self._is_recording else "Record more" if has_takes else "Record")
        button.setProperty("role", "danger" if self._is_recording else "primary")
        if style := button.style():
            style.polish(button)  # Qt does not re-evaluate property selectors by itself
