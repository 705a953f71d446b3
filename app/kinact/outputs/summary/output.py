"""The output that writes a summary when the run ends."""

import tempfile
import threading
from pathlib import Path

from kinact.errors import KinactError
from kinact.events import Reading
from kinact.outputs.output import Output
from kinact.outputs.summary.collector import MAX_REPETITIONS, SummaryCollector
from kinact.outputs.summary.files import check_summary_path, write_summary
from kinact.utils.console import print_stderr
from kinact.utils.signals import handle_termination_signals


class SummaryOutput(Output):
    """Collects repetitions, and writes their summary on `close`.

    Parameters
    ----------
    path
        A `.csv` or `.html` file, which is checked at once.
    repetitions_per_file
        On reaching this number, the repetitions are written and discarded, which bounds the memory in use.
        The next write renames that file, as it does any earlier summary.
    """

    continuous = True

    def __init__(self, path: Path, repetitions_per_file: int = MAX_REPETITIONS) -> None:
        check_summary_path(path)
        self.name = f"The summary {path}"
        self._path, self._repetitions_per_file = path, repetitions_per_file
        self._collector = SummaryCollector(capacity=2 * repetitions_per_file)
        self._is_write_pending = False  # stays False in a run that fails before its first frame
        self._lock = threading.Lock()

    def send(self, reading: Reading) -> None:
        """Collect the gestures that `reading` finishes."""
        with self._lock:
            self._is_write_pending = True
            previous_count = self._collector.repetition_count
            self._collector.send(reading)
            # After a failed write, retry once per repetition and not once per frame.
            if self._collector.repetition_count > max(previous_count, self._repetitions_per_file - 1):
                self._write_file()

    def close(self) -> None:
        """Write the summary, unless no reading has arrived since the last write."""
        # A second termination signal must not abort the write that the first one caused.
        with handle_termination_signals(lambda *_: None), self._lock:
            if self._is_write_pending:
                self._write_file()

    def _write_file(self) -> None:
        summary, path_error = self._collector.get_summary(), None
        try:
            path = write_summary(summary, self._path)
        except KinactError as error:
            path_error = error
            path = write_summary(summary, Path(tempfile.mkdtemp(prefix="kinact-summary-"), self._path.name))
        self._collector.discard_repetitions()
        self._is_write_pending = False
        if path_error:
            raise KinactError(f"{path_error} The summary was written to {path} instead.") from path_error
        print_stderr(f"Wrote the summary {path}.")
