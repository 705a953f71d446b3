"""The signals that end a run: Ctrl-C, a service manager's stop, and a terminal that closes."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_TERMINATION_SIGNAL_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")


@contextmanager
def handle_termination_signals(handler: Callable[..., object]) -> Iterator[None]:
    """Install a handler for the block. It has no effect off the main thread, which receives no signals.

    Parameters
    ----------
    handler
        As for `signal.signal`. A signal that is ignored, as under `nohup`, stays ignored.
    """
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in signal.Signals:
                if number.name in _TERMINATION_SIGNAL_NAMES and signal.getsignal(number) != signal.SIG_IGN:
                    stack.callback(signal.signal, number, signal.signal(number, handler))
        yield


@contextmanager
def defer_interrupt() -> Iterator[Callable[[], bool]]:
    """Raise `KeyboardInterrupt` for a first termination signal after the block, and for a second at once.

    Yields a function that returns whether a signal has arrived.
    """
    is_interrupted = False

    def record_signal(*_: object) -> None:
        nonlocal is_interrupted
        if is_interrupted:
            raise KeyboardInterrupt
        is_interrupted = True

    with handle_termination_signals(record_signal):
        yield lambda: is_interrupted
    if is_interrupted:
        raise KeyboardInterrupt
