"""The window's session summary, and the commands that save and clear it."""

import time
from collections.abc import Callable
from pathlib import Path

from PyQt5.QtWidgets import QWidget

from kinact.errors import KinactError
from kinact.gui.dialogs import ask_for_summary_path, ask_to_discard
from kinact.outputs.summary import SummaryCollector, write_summary


class SummaryCommands:
    """Owns a collector that is separate from that of `--summary`, which clearing must not affect.

    Parameters
    ----------
    window
        The parent of the dialogs.
    show_notice
        Displays a message.
    """

    def __init__(self, window: QWidget, show_notice: Callable[[str], None]) -> None:
        self.collector = SummaryCollector()
        self._window, self._show_notice = window, show_notice

    def ask_to_save(self) -> None:
        """Ask for a file, and save the summary there."""
        if self.collector.repetition_count:
            ask_for_summary_path(self._window, time.strftime("summary-%Y-%m-%d-%H%M"), self.save)
        else:
            self._show_notice("No gesture has been completed yet, so there is no summary to save.")

    def save(self, path: Path) -> None:
        """Write the summary to `path`, a .html or .csv file, and report the outcome."""
        try:
            self._show_notice(f"Saved the summary as {write_summary(self.collector.get_summary(), path)}")
        except KinactError as error:
            self._show_notice(str(error))

    def ask_to_clear(self, callback: Callable[[], object]) -> None:
        """Start an empty summary and call `callback`, after a confirmation if that discards any set."""

        def clear_summary() -> None:
            self.collector.reset()
            callback()

        if self.collector.repetition_count:
            ask_to_discard(self._window, "Discard the sets so far, and start a new summary?", clear_summary)
        else:
            clear_summary()
