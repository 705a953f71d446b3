"""Messages and progress bars. Both go to stderr, so that stdout holds only results."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache

lazy from rich.console import Console
lazy from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

type ProgressCallback = Callable[[int, int], None]  # receives the completed count and the total


def print_stderr(message: str) -> None:
    """Print `message` on standard error, and flush it."""
    print(message, file=sys.stderr, flush=True)


def create_error_reporter() -> Callable[[str | None], None]:
    """Return a function that takes the current error message, or None, and prints it when it changes."""
    previous_message = None

    def report_error(message: str | None) -> None:
        nonlocal previous_message
        if message and message != previous_message:
            print_stderr(message)
        previous_message = message

    return report_error


@cache
def _get_console() -> Console:
    """Return the console that all bars share, which lets one nest under another."""
    return Console(stderr=True, soft_wrap=True)


@contextmanager
def show_progress(description: str) -> Iterator[ProgressCallback]:
    """Show a progress bar if stderr is a terminal, and yield its `report(completed_count, total)`.

    Parameters
    ----------
    description
        Plain text shown before the bar.
    """
    if not sys.stderr.isatty():
        yield lambda completed_count, total: None  # `Progress(disable=True)` would cost the import of rich
        return
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=_get_console(),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),  # results go above the bar if both share a terminal
    ) as bar:
        task = bar.add_task(description, total=None)
        yield lambda completed_count, total: bar.update(task, completed=completed_count, total=total)


def track_progress[T](items: Iterable[T], description: str, total: int) -> Iterator[T]:
    """Yield `items`, advancing a progress bar after each.

    Parameters
    ----------
    items
        The work items.
    description
        Plain text shown before the bar.
    total
        The number of items.
    """
    with show_progress(description) as report_progress:
        report_progress(0, total)
        for completed_count, item in enumerate(items, 1):
            yield item
            report_progress(completed_count, total)
