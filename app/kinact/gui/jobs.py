"""Slow work, such as reading a file, on a worker thread so that the window stays responsive."""

from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from threading import Thread

from PyQt5.QtCore import QObject, pyqtSignal

from kinact.utils.console import ProgressCallback

_JOIN_TIMEOUT_SECONDS = 1.0


class JobRunner[T](QObject):
    """Runs each job on its own thread. A new job cancels the previous one.

    Parameters
    ----------
    parent
        The owner, on whose thread the signals arrive.
    discard
        Releases the result of a job that finished after it was cancelled.
    """

    succeeded = pyqtSignal(object)  # the result
    failed = pyqtSignal(str, Exception)  # the job's name and its error
    _finished = pyqtSignal(object)  # the Future

    def __init__(self, parent: QObject | None, discard: Callable[[T], object] = lambda result: None) -> None:
        super().__init__(parent)
        self.name = ""  # of the running job, if any
        self.progress: float | None = None  # from 0 to 1, if it reports any
        self._discard = discard
        self._future: Future[T] | None = None
        self._threads: list[Thread] = []
        self._finished.connect(self._deliver_outcome)

    def start(self, name: str, job: Callable[[ProgressCallback], T]) -> None:
        """Start a job.

        Parameters
        ----------
        name
            For messages.
        job
            Receives a progress callback, which raises `CancelledError` once the job is cancelled.
        """
        self.cancel()
        future: Future[T] = Future()

        def report_progress(completed_count: int, total: int) -> None:
            if future is not self._future:
                raise CancelledError
            self.progress = min(completed_count / total, 1.0) if total else None

        def run_job() -> None:
            try:
                future.set_result(job(report_progress))
            except Exception as error:
                future.set_exception(error)
            with suppress(RuntimeError):  # Qt may have deleted this object with its window
                self._finished.emit(future)

        # A daemon, because a file reader cannot be interrupted and must not block the program's exit.
        thread = Thread(target=run_job, name="kinact-job", daemon=True)
        self._threads = [*filter(Thread.is_alive, self._threads), thread]
        self._future, self.name = future, name
        thread.start()

    def cancel(self) -> None:
        """Cancel the running job, if there is one."""
        future, discard = self._future, self._discard
        self._future, self.name, self.progress = None, "", None
        if future is not None:
            future.add_done_callback(lambda done: done.exception() or discard(done.result()))

    def close(self) -> None:
        """Cancel the running job, and wait briefly for the threads."""
        self.cancel()
        for thread in self._threads:
            thread.join(_JOIN_TIMEOUT_SECONDS / len(self._threads))

    def _deliver_outcome(self, future: Future[T]) -> None:
        if future is not self._future:
            return
        name, self._future = self.name, None
        self.cancel()
        if isinstance(error := future.exception(), Exception):
            self.failed.emit(name, error)
        else:
            self.succeeded.emit(future.result())
