"""The window's handle on the training process.

Training runs in a process, not a thread, so that it cannot delay frames or paints and can be killed.
"""

import multiprocessing
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from threading import Event, Thread
from typing import Any, NamedTuple

from kinact_recorder.library.model_file import SaveResult
from kinact_recorder.training.messages import Failed, Saved, TrainingMessage, TrainingRequest
from kinact_recorder.training.worker import serve_requests


class _Worker(NamedTuple):
    process: BaseProcess
    connection: Any  # a Connection, or on Windows a PipeConnection
    reader: Thread


class Trainer:
    """Sends requests to the training process, and restarts it if it has died.

    Parameters
    ----------
    directory
        The library.

    Attributes
    ----------
    listener : callable or None
        Receives each `TrainingMessage` of the latest request, on another thread.
    save_result : SaveResult or None
        The outcome of the latest request. None while it is pending, or if it failed.
    """

    def __init__(self, directory: Path) -> None:
        self.listener: Callable[[TrainingMessage], None] | None = None
        self.save_result: SaveResult | None = None
        self._directory = directory
        self._request_id = 0
        self._is_settled = Event()
        self._is_settled.set()
        self._is_closing = False
        self._worker: _Worker | None = None

    def start(self) -> None:
        """Start the process unless it is running, so that the first request does not wait for it."""
        if self._worker is not None and self._worker.reader.is_alive():
            return
        self._stop_worker()
        context = multiprocessing.get_context("spawn")
        connection, child_connection = context.Pipe()
        process = context.Process(
            target=serve_requests, args=(self._directory, child_connection), daemon=True
        )
        process.start()
        child_connection.close()
        arguments = connection, process.sentinel
        reader = Thread(target=self._read_messages, args=arguments, name="kinact-training", daemon=True)
        self._worker = _Worker(process, connection, reader)
        reader.start()

    def submit(self, request: TrainingRequest) -> None:
        """Send `request`, which cancels any earlier one."""
        self.start()
        assert self._worker is not None
        self._request_id += 1
        self.save_result = None
        self._is_settled.clear()
        with suppress(OSError):  # the reader reports a process that has died
            self._worker.connection.send((self._request_id, request))

    def wait(self, timeout: float) -> bool:
        """Wait up to `timeout` seconds for the model to be saved or for a failure. False on a timeout."""
        return self._is_settled.wait(timeout)

    def close(self) -> None:
        """Kill the process."""
        self._is_closing = True
        self._stop_worker()

    def _stop_worker(self) -> None:
        if (worker := self._worker) is not None:
            self._worker = None
            worker.process.kill()
            worker.process.join()
            worker.reader.join()
            worker.connection.close()

    def _read_messages(self, connection: Any, sentinel: int) -> None:
        with suppress(EOFError, OSError):
            # On Windows, a process that dies while starting leaves its end of the pipe open.
            while connection in wait((connection, sentinel)):
                request_id, message = connection.recv()
                if request_id == self._request_id:
                    self._dispatch(message)
        if not self._is_closing:
            self._dispatch(Failed("The training process died, perhaps for lack of memory. No take is lost."))

    def _dispatch(self, message: TrainingMessage) -> None:
        if isinstance(message, Saved):
            self.save_result = message.result
        if listener := self.listener:
            listener(message)
        if isinstance(message, Saved | Failed):
            self._is_settled.set()
