"""The sensor thread: reads a source, recognises, and publishes snapshots for the window to paint."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any, Self

from threadpoolctl import threadpool_limits

from kinact.errors import format_error
from kinact.events import Reading
from kinact.sources.listeners import STALL_TIMEOUT_SECONDS, ErrorRecord, Listener, ListenerWorker
from kinact.sources.processor import FrameProcessor
from kinact.sources.protocols import FrameRecognizer, UserSelector
from kinact.sources.snapshot import Snapshot
from kinact.sources.source import Source
from kinact.utils.clock import Clock

READ_TIMEOUT_SECONDS = 0.1  # bounds the delay before the thread notices a stop
JOIN_TIMEOUT_SECONDS = 1.0  # how long a stop waits for a source that may be stalled
_logger = logging.getLogger(__name__)


def limit_blas_threads() -> AbstractContextManager[Any]:
    """Limit BLAS to one thread. Recognition's matrices are small, so further threads only spin."""
    limit: AbstractContextManager[Any] = threadpool_limits(1, user_api="blas")
    return limit


class _SourceReader:
    """One source and the thread that reads it. A stalled reader is abandoned, and blocks no other."""

    def __init__(self, source: Source, run: Callable[[_SourceReader], None]) -> None:
        self.source = source
        self.discontinuity_count: int | None = None
        self.read_start_time: float | None = None
        self.error_message: str | None = None
        self.stop_requested = threading.Event()
        self.thread = threading.Thread(target=run, args=(self,), name="kinact-sensor", daemon=True)


class SensorThread[R: FrameRecognizer]:
    """Runs recognition on its own thread. Every method may be called from any thread at any time.

    Parameters
    ----------
    source
        The initial source. The thread closes every source that it is given.
    recognizer
        The initial recognizer.
    listeners
        Functions that receive every `Reading` in order, each on its own thread.
    selector
        Decides whose gestures reach the listeners. With None, everybody's do.
    clock
        The time source; the real one by default.
    """

    def __init__(
        self,
        source: Source,
        recognizer: R,
        listeners: Iterable[Listener] = (),
        *,
        selector: UserSelector | None = None,
        clock: Clock | None = None,
    ) -> None:
        self._clock = clock or Clock()
        self._changed = threading.Condition()  # guards the processor
        self._workers = tuple(ListenerWorker(listener, self._clock) for listener in listeners)
        self._processor = FrameProcessor(source, recognizer, selector, self._send_reading)
        self._sensitivity: float | None = None
        self._is_running = False
        self._exit_stack = ExitStack()
        self._reader = _SourceReader(source, self._run_reader)
        self._standby_reader: _SourceReader | None = None
        self._stopping_readers: list[_SourceReader] = []
        self._error_messages: list[str] = []

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    @property
    def source(self) -> Source:
        """The active source."""
        return self._reader.source

    @property
    def recognizer(self) -> R:
        """The active recognizer, for its model, labels and sensitivity. Do not push frames into it."""
        return self._processor.recognizer

    @property
    def listeners(self) -> tuple[Listener, ...]:
        """The listeners, in the order in which they were added."""
        return tuple(worker.listener for worker in self._workers)

    @property
    def failed_listener_names(self) -> list[str]:
        """The names of the listeners that have ever raised an exception or missed frames."""
        return [worker.name for worker in self._workers if worker.last_error]

    @property
    def snapshot(self) -> Snapshot:
        """The latest state. Reading it never waits for the source or for recognition."""
        # Errors are collected here, because a stalled thread cannot report itself.
        messages = self._collect_error_messages()
        if messages != self._error_messages and self._changed.acquire(blocking=False):
            try:
                self._publish_errors(messages)
            finally:
                self._changed.release()
        return self._processor.snapshot

    def wait_for(self, condition: Callable[[Snapshot], object], timeout: float) -> bool:
        """Wait until a snapshot meets a condition, and return whether one did.

        Parameters
        ----------
        condition
            A function of a `Snapshot`.
        timeout
            The maximum wait, in seconds.
        """
        with self._changed:
            return bool(self._changed.wait_for(lambda: condition(self.snapshot), timeout))

    def start(self) -> None:
        """Start reading the source and calling the listeners."""
        with self._changed:
            if not self._is_running and not self._reader.stop_requested.is_set():
                self._is_running = True
                self._exit_stack.enter_context(limit_blas_threads())
                for worker in filter(None, (*self._workers, self._reader, self._standby_reader)):
                    worker.thread.start()

    def stop(self) -> None:
        """Close the source, end open gestures, drain the listeners and end every thread, permanently."""
        with self._lock_processor() as processor:
            self._stop_reader(self._reader)
            self._stop_reader(self._standby_reader)
            self._is_running = False
            readers, self._stopping_readers = self._stopping_readers, []
            processor.end_open_gestures()
            for worker in self._workers:
                worker.finish()
        for reader in readers:
            reader.thread.join(JOIN_TIMEOUT_SECONDS)
            if reader.thread.is_alive():
                reader.source.close()  # unblocks a stalled read
                reader.thread.join(JOIN_TIMEOUT_SECONDS)
        for worker in self._workers:
            worker.join(STALL_TIMEOUT_SECONDS)
        self._exit_stack.close()
        with self._changed:
            self._publish_errors(self._collect_error_messages())

    def set_source(self, source: Source) -> None:
        """Close the active source, and read `source` in its place."""
        with self._changed:
            if self._reader.stop_requested.is_set():
                source.close()
            elif source is not self.source:
                if not source.simulated:
                    self._stop_reader(self._standby_reader)
                self._activate_reader(_SourceReader(source, self._run_reader))
                if self._is_running:
                    self._reader.thread.start()

    def set_standby_source(self, source: Source) -> None:
        """Make `source` active when it delivers a frame, unless `set_source` selects a real source first."""
        with self._changed:
            self._stop_reader(self._standby_reader)
            self._standby_reader = _SourceReader(source, self._run_reader)
            if self._is_running:
                self._standby_reader.thread.start()

    def set_recognizer(self, recognizer: R) -> None:
        """Use `recognizer` from the next frame, with the value of `set_sensitivity` if that was called."""
        with self._lock_processor() as processor:
            if self._sensitivity is not None:
                recognizer.sensitivity = self._sensitivity
            processor.set_recognizer(recognizer)

    def set_sensitivity(self, sensitivity: float) -> None:
        """Set the `sensitivity`, from 0 to 1, of this and every later recognizer."""
        with self._lock_processor() as processor:
            processor.recognizer.sensitivity = self._sensitivity = sensitivity

    def set_muted(self, is_muted: bool) -> None:
        """While `is_muted`, deliver frames without recognising them. Muting ends the open gestures."""
        with self._lock_processor() as processor:
            processor.set_muted(is_muted)

    def set_inspecting(self, is_inspecting: bool) -> None:
        """While `is_inspecting`, add each body's covariances and PCA modes to snapshots, which costs time."""
        with self._lock_processor() as processor:
            processor.set_inspecting(is_inspecting)

    def select_body(self, body: int | None) -> None:
        """Give control to `body` until it leaves; None returns to the selector's policy."""
        with self._lock_processor() as processor:
            processor.select_body(body)

    def add_listener(self, listener: Listener) -> None:
        """Call `listener` with every later reading."""
        with self._changed:
            worker = ListenerWorker(listener, self._clock)
            self._workers += (worker,)
            if self._is_running:
                worker.thread.start()

    @contextmanager
    def _lock_processor(self) -> Iterator[FrameProcessor[R]]:
        with self._changed:
            yield self._processor
            self._changed.notify_all()

    def _send_reading(self, reading: Reading) -> None:
        for worker in self._workers:
            worker.send(reading)

    def _activate_reader(self, reader: _SourceReader) -> None:
        with self._lock_processor() as processor:
            self._stop_reader(self._reader)
            self._reader, self._error_messages = reader, []
            processor.set_source(reader.source)

    def _stop_reader(self, reader: _SourceReader | None) -> None:
        if reader is None or reader.stop_requested.is_set():
            return
        reader.stop_requested.set()
        if self._is_running:
            self._stopping_readers = [
                *(old for old in self._stopping_readers if old.thread.is_alive()),
                reader,
            ]
        else:
            reader.source.close()

    def _collect_error_messages(self) -> list[str]:
        now, reader, last_error = self._clock.now(), self._reader, self._processor.last_error
        read_start_time = reader.read_start_time
        if read_start_time is not None and now - read_start_time > STALL_TIMEOUT_SECONDS:
            source_messages = [
                f"{reader.source.name} is not responding. Wait for it, or open another source."
            ]
        else:
            source_messages = [*filter(None, (reader.error_message, reader.source.error_message))]
        other_messages = (
            last_error and last_error.get_message_at(now),
            *(each.error_message for each in self._workers),
        )
        return [*source_messages, *(message for message in other_messages if isinstance(message, str))]

    def _publish_errors(self, messages: list[str]) -> None:
        """Log each message that is new, and put all of them in the snapshot."""
        if messages == self._error_messages:
            return
        for message in messages:
            if message not in self._error_messages:
                _logger.warning("%s", message)
        if not messages:
            _logger.info("No error remains")
        self._error_messages = messages
        with self._lock_processor() as processor:
            processor.publish(error_message=" ".join(messages) or None)

    def _run_reader(self, reader: _SourceReader) -> None:
        try:
            while not reader.stop_requested.is_set():
                self._read_frame(reader)
        finally:
            try:
                reader.source.close()
            except Exception as error:
                message = format_error(f"Closing {reader.source.name}", error)
                self._processor.last_error = ErrorRecord(message, self._clock.now())

    def _read_frame(self, reader: _SourceReader) -> None:
        frame, has_ended = None, False
        reader.read_start_time = self._clock.now()
        try:
            frame = reader.source.read(READ_TIMEOUT_SECONDS)
            reader.error_message = None
        except EOFError:
            has_ended = True
        except Exception as error:
            reader.error_message = format_error(f"Reading {reader.source.name}", error)
            reader.discontinuity_count = None
        reader.read_start_time = None
        now = self._clock.now()
        with self._lock_processor() as processor:
            if reader.stop_requested.is_set():
                return
            if frame is not None:
                if reader is self._standby_reader:
                    self._standby_reader = None
                    self._activate_reader(reader)
                processor.process_frame(
                    frame, now, reader.discontinuity_count != reader.source.discontinuity_count
                )
                reader.discontinuity_count = reader.source.discontinuity_count
            elif reader is self._reader:
                processor.process_silence(now, has_ended)
        if has_ended or reader.error_message:
            reader.stop_requested.wait(
                READ_TIMEOUT_SECONDS
            )  # then retry: a replay may be rewound, an error may pass
