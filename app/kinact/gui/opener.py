"""Opening sources and models from the window, in the background."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PyQt5.QtCore import QObject, pyqtSignal

from kinact.errors import format_error
from kinact.gui.jobs import JobRunner
from kinact.recognition.model import Model
from kinact.runtime.builder import RecognitionThread
from kinact.sources.registry import open_source
from kinact.sources.source import Source

MODEL_SUFFIX = ".joblib"


class Opener(QObject):
    """Opens one source and one model at a time. The current ones stay in use until that succeeds.

    Parameters
    ----------
    parent
        The window.
    thread
        Provides the labels that the demo performs.
    read_options
        The options of `kinact.read`, for every file and dataset.
    """

    source_opened = pyqtSignal(object)
    model_opened = pyqtSignal(object)
    failed = pyqtSignal(str)  # the error message
    status_changed = pyqtSignal()  # a job has started, ended or been cancelled

    def __init__(self, parent: QObject, thread: RecognitionThread, read_options: Mapping[str, Any]) -> None:
        super().__init__(parent)
        self._sensor_thread, self._read_options = thread, read_options
        self._source_runner = JobRunner[Source](self, lambda source: source.close())
        self._model_runner = JobRunner[Model](self)
        self._runners = (self._source_runner, self._model_runner)
        self._source_runner.succeeded.connect(self.source_opened)
        self._model_runner.succeeded.connect(self.model_opened)
        for runner in self._runners:
            runner.succeeded.connect(self.status_changed)
            runner.failed.connect(self._report_failure)

    @property
    def progress(self) -> float | None:
        """The progress of opening the source, from 0 to 1, if it is known."""
        return self._source_runner.progress

    @property
    def status_text(self) -> str:
        """What is being opened; empty if nothing is."""
        names = " and ".join(runner.name for runner in self._runners if runner.name)
        percentage = "" if self.progress is None else f" {self.progress:.0%}"
        return names and f"Opening {names}…{percentage}   (Esc cancels)"

    def open_source(self, text: str) -> None:
        """Open the source that `text` names, as on the command line."""
        labels, options = self._sensor_thread.recognizer.labels, self._read_options
        self._source_runner.start(
            Path(text).name or text,
            lambda report_progress: open_source(
                text, labels=labels, report_progress=report_progress, **options
            ),
        )
        self.status_changed.emit()

    def open_model(self, model: Path | str) -> None:
        """Open `model`: a file, or the name of a shipped model."""
        name = model.name if isinstance(model, Path) else f"the {model} model"
        self._model_runner.start(name, lambda report_progress: Model.load(model))
        self.status_changed.emit()

    def open_path(self, path: Path) -> None:
        """Open the model, recording, video or dataset directory at `path`."""
        if path.suffix.lower() == MODEL_SUFFIX:
            self.open_model(path)
        else:
            self.open_source(str(path.absolute()))

    def cancel(self) -> None:
        """Cancel whatever is being opened."""
        for runner in self._runners:
            runner.cancel()
        self.status_changed.emit()

    def close(self) -> None:
        """Cancel whatever is being opened, and wait briefly for its threads."""
        for runner in self._runners:
            runner.close()

    def _report_failure(self, name: str, error: Exception) -> None:
        self.status_changed.emit()
        self.failed.emit(format_error(f"Opening {name}", error))
