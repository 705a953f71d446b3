"""The panel below the confidence bars: the state of training, and its findings."""

from PyQt5.QtCore import QSignalBlocker, Qt, pyqtSignal
from PyQt5.QtGui import QColor
from PyQt5.QtWidgets import (
    QCheckBox,
    QComboBox,
    QPlainTextEdit,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from kinact.formats.datasets.settings import LibrarySettings
from kinact.gui.drawing import theme
from kinact.recognition.model import SHIPPED_MODEL_NAMES
from kinact_recorder.library.names import format_count
from kinact_recorder.training.messages import Failed, Progress, Reviewed, Saved, Trained, TrainingMessage

_EMPTY_LIBRARY_TEXT = "Until you teach a gesture, the shipped ones are recognised."
_REVIEWING_TEXT = "Testing each take against the others…"


class ResultsPanel(QWidget):
    """Shows the messages of training, and lets the user choose shipped gestures to run beside theirs.

    Attributes
    ----------
    is_training : bool
        Whether a model is awaited.
    """

    shipped_choice_changed = pyqtSignal(dict)  # the changed attributes of LibrarySettings

    def __init__(self) -> None:
        super().__init__()
        self.is_training = False
        self._warnings: list[str] = []
        self.shipped_checkbox = QCheckBox("Also the shipped gestures")
        self.shipped_combo = QComboBox()
        for name in SHIPPED_MODEL_NAMES:
            self.shipped_combo.addItem(f"Shipped model: {name}", name)
        self.shipped_combo.setAccessibleName("Shipped model")
        self.false_positive_button = QPushButton("That fired wrongly (N)")
        self.false_positive_button.setToolTip("Save the seconds around the last event as not a gesture.")
        self.status = theme.create_plain_label()
        self.status.setWordWrap(True)
        self.review = QPlainTextEdit()
        self.review.setReadOnly(True)
        self.review.setAccessibleName("Results of training")
        self.review.setMinimumHeight(60)
        self.review.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        self.review.setStyleSheet(f"QPlainTextEdit {{ background: {theme.BACKGROUND.name()}; border: none }}")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for control in (self.shipped_checkbox, self.shipped_combo, self.false_positive_button):
            control.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click must not capture the shortcut keys
            layout.addWidget(control)
        layout.addWidget(self.status)
        layout.addWidget(self.review, 1)
        self.shipped_checkbox.toggled.connect(
            lambda is_checked: self.shipped_choice_changed.emit({"beside_shipped": is_checked})
        )
        self.shipped_combo.currentIndexChanged.connect(
            lambda: self.shipped_choice_changed.emit({"shipped_model": self.shipped_combo.currentData()})
        )
        self.show_message(Trained(None))

    def show_settings(self, settings: LibrarySettings, has_taught_model: bool) -> None:
        """Show which shipped gestures are recognised.

        Parameters
        ----------
        settings
            The library's settings.
        has_taught_model
            Whether a taught model is in use. If not, the shipped gestures run regardless of `settings`.
        """
        with QSignalBlocker(self):
            self.shipped_checkbox.setChecked(settings.beside_shipped or not has_taught_model)
            self.shipped_combo.setCurrentIndex(self.shipped_combo.findData(settings.shipped_model))
        self.shipped_checkbox.setEnabled(has_taught_model)
        self.shipped_combo.setVisible(self.shipped_checkbox.isChecked())

    def show_training(self) -> None:
        """Show that training has been requested."""
        self.is_training = True
        self._show_status("Training…", theme.ACCENT)

    def show_message(self, message: TrainingMessage) -> None:
        """Update the status and the review text from `message`."""
        match message:
            case Progress(fraction) if self.is_training:
                self._show_status(f"Training… {fraction:.0%}", theme.ACCENT)
            case Trained(model, taught_count, warnings):
                self.is_training, self._warnings = False, list(warnings)
                self.false_positive_button.setVisible(model is not None)
                if model is None:
                    self._show_status("Nothing taught yet", theme.MUTED)
                else:
                    status = f"{format_count(taught_count, 'gesture')} ready to try"
                    self._show_status(status, theme.WARNING if warnings else theme.GOOD)
                self._show_review(_EMPTY_LIBRARY_TEXT if model is None else _REVIEWING_TEXT)
            case Saved(result) if result.message and result.message not in self._warnings:
                self._warnings.append(result.message)
                self.review.setPlainText(f"{result.message}\n\n{self.review.toPlainText()}")
            case Reviewed(sentences):
                self._show_review(*sentences)
            case Failed(error_message):
                self._show_status(
                    "Training failed" if self.is_training else "Ready to try, but:", theme.DANGER
                )
                self.is_training = False
                self.review.setPlainText(error_message)

    def _show_review(self, *sentences: str) -> None:
        self.review.setPlainText("\n\n".join((*self._warnings, *sentences)))

    def _show_status(self, text: str, colour: QColor) -> None:
        self.status.setText(text)
        self.status.setStyleSheet(f"color: {colour.name()}; font-weight: 600")
