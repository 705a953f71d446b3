"""Progress reports from inside `read`, which has no parameter for them."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

from kinact.utils.console import ProgressCallback, show_progress

_callback: ContextVar[ProgressCallback | None] = ContextVar("video_progress_callback", default=None)


@contextmanager
def redirect_progress(report_progress: ProgressCallback | None) -> Iterator[None]:
    """Within the block and on this thread, report downloads and pose estimation to a callback.

    Parameters
    ----------
    report_progress
        The callback, which may raise to cancel the job. None selects the terminal.
    """
    with _callback.set(report_progress):
        yield


def open_progress(description: str) -> AbstractContextManager[ProgressCallback]:
    """Return a context that gives the redirected callback, or else a terminal bar titled `description`."""
    report_progress = _callback.get()
    return show_progress(description) if report_progress is None else nullcontext(report_progress)
