"""Running a sensor thread without a window, and printing its gestures."""

import errno
import math
import os
import sys
import time

from kinact.errors import KinactError
from kinact.events import GesturePhase, Reading
from kinact.outputs.jsonl import format_event_line, format_span_line
from kinact.outputs.output import Output
from kinact.runtime.builder import RecognitionThread
from kinact.runtime.config import RunConfig
from kinact.sources.seekable import Seekable
from kinact.utils.console import print_stderr

POLL_SECONDS = 0.1  # the interval between checks for Ctrl-C, errors and a closed pipe


class ConsoleOutput(Output):
    """Prints a line per gesture on standard output.

    Parameters
    ----------
    is_only_output
        Whether no other output exists. If so, a closed pipe, as `head` leaves, ends the run without an error.
    spans
        Whether to print finished gestures in place of events.
    as_json
        Whether events are JSON objects or aligned text.
    """

    name = "Standard output"

    def __init__(self, *, is_only_output: bool, spans: bool = False, as_json: bool = True) -> None:
        self._is_only_output, self._spans, self._as_json = is_only_output, spans, as_json
        self._is_closed = False
        self.source_name: str | None = None  # replaces the readings' own

    @property
    def ends_run(self) -> bool:
        """Whether no output is left to deliver gestures to."""
        return self._is_closed and self._is_only_output

    def send(self, reading: Reading) -> None:
        """Print the lines of `reading`."""
        origin = reading.origin._replace(source=self.source_name or reading.origin.source)
        if self._spans:
            for update in reading.updates:
                if update.phase == GesturePhase.END and update.completed:
                    self._print_line(format_span_line(update, origin))
            return
        for event in reading.events:
            if self._as_json:
                self._print_line(format_event_line(event, origin))
            else:
                self._print_line(
                    f"{event.time:8.1f} s  {event.label:<16} {event.confidence:4.0%}  body {event.body}"
                )

    def _print_line(self, line: str) -> None:
        if self._is_closed:
            return
        try:
            print(line, flush=True)
        except OSError as error:
            self._is_closed = True
            # Python flushes the same text again at exit, which must not fail a second time.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            is_closed_pipe = error.errno in (errno.EPIPE, errno.EINVAL)  # Windows reports the latter
            if not (is_closed_pipe and self._is_only_output):
                raise KinactError(f"Cannot write to standard output: {error.strerror}.") from error


def run_in_terminal(thread: RecognitionThread, config: RunConfig) -> None:
    """Run `live` without its window. A replay plays once, unless there is a duration to fill.

    Parameters
    ----------
    thread
        A thread that has not started.
    config
        The settings of the run.
    """
    if isinstance(thread.source, Seekable):
        thread.source.set_loop(config.duration is not None)
    console = ConsoleOutput(
        is_only_output=not thread.listeners, spans=config.spans, as_json=not sys.stdout.isatty()
    )
    run_until_end(thread, console, config.duration)


def run_until_end(thread: RecognitionThread, console: ConsoleOutput, duration: float | None) -> None:
    """Start the thread, and stop it when its source ends, time runs out or no output is left.

    Parameters
    ----------
    thread
        A thread that has not started.
    console
        Added to the thread's listeners.
    duration
        Real seconds after which to stop, or None.
    """
    print_stderr(f"Watching {thread.source.name}. Press Ctrl-C to stop.")
    thread.add_listener(console)
    deadline = time.perf_counter() + (math.inf if duration is None else duration)
    with thread:
        while not console.ends_run and (remaining_seconds := deadline - time.perf_counter()) > 0:
            if thread.wait_for(lambda snapshot: snapshot.ended, min(remaining_seconds, POLL_SECONDS)):
                break
