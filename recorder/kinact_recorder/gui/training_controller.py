"""Decides when to train, and shows the results."""

from PyQt5.QtCore import QObject, pyqtSignal

from kinact_recorder.gui.results import ResultsPanel
from kinact_recorder.library.library import Library
from kinact_recorder.training.messages import TrainingRequest
from kinact_recorder.training.trainer import Trainer


class TrainingController(QObject):
    """Submits a request whenever the library's takes or settings differ from the last one's.

    Parameters
    ----------
    library
        The library.
    trainer
        The training process.
    results
        The panel that shows the progress, and holds the choice of shipped gestures.
    """

    message_received = pyqtSignal(object)  # each TrainingMessage, on the GUI thread

    def __init__(self, library: Library, trainer: Trainer, results: ResultsPanel) -> None:
        super().__init__(results)
        self._library, self._trainer, self._results = library, trainer, results
        self._gestures, self._settings = library.gestures, library.settings  # as last submitted
        self._has_submitted = self._has_changed = False
        trainer.listener = self.message_received.emit
        self.message_received.connect(results.show_message)
        if library.labels:
            results.show_training()

    def update_model(self, is_initial: bool = False) -> None:
        """Submit a request if the library has changed, or if `is_initial` and there has been none."""
        gestures, settings, previous = self._library.gestures, self._library.settings, self._settings
        has_changed = (
            (gestures is not self._gestures and gestures != self._gestures)
            or settings.beside_shipped != previous.beside_shipped
            or (settings.beside_shipped and settings.shipped_model != previous.shipped_model)
        )
        self._gestures, self._settings = gestures, settings
        self._has_changed |= has_changed
        needs_training = has_changed or (is_initial and not self._has_submitted and bool(gestures))
        if needs_training:
            self._has_submitted = True
            self._results.show_training()
        if needs_training or (self._has_submitted and settings.sensitivity != previous.sensitivity):
            self._trainer.submit(TrainingRequest(settings, self._has_changed, not needs_training))

    def disconnect_trainer(self) -> None:
        """Stop receiving messages. The request in progress continues."""
        self._trainer.listener = None
