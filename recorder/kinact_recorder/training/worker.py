"""The main loop of the training process."""

import os
import signal
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

from kinact.errors import format_error
from kinact_recorder.library.library import Library
from kinact_recorder.training.messages import Failed, TrainingMessage
lazy from kinact_recorder.training.job import TrainingJob

DEBOUNCE_SECONDS = 0.15  # requests that arrive faster than this are merged


class _Superseded(BaseException):
    """A newer request has arrived. It is not an `Exception`, so that no error handler catches it."""


def serve_requests(directory: Path, connection: Connection) -> None:
    """Run a `TrainingJob` for each request, until the pipe closes.

    Parameters
    ----------
    directory
        The library.
    connection
        Receives (request_id, `TrainingRequest`), and sends (request_id, `TrainingMessage`).
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the window handles Ctrl-C
    if hasattr(os, "nice"):
        os.nice(5)
    create_job, job = TrainingJob, None  # resolves the lazy import before the first request
    with suppress(EOFError, OSError):
        while True:
            request_id, request = connection.recv()
            if connection.poll(DEBOUNCE_SECONDS):
                continue
            send = partial(_send_message, connection, request_id)
            with suppress(_Superseded):
                try:
                    job = job or create_job(Library(directory))
                    job.run(request, send)
                except Exception as error:
                    send(Failed(format_error("Training", error)))


def _send_message(connection: Connection, request_id: int, message: TrainingMessage) -> None:
    if connection.poll():
        raise _Superseded
    connection.send((request_id, message))
