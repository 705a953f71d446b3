"""Conversion of the sensor thread's readings to takes in the library, without Qt."""

from collections import deque
from dataclasses import replace

from kinact.errors import KinactError
from kinact.events import Event, Reading
from kinact.formats import LabelRow
from kinact.skeleton import BACKGROUND_LABEL, Recording
from kinact.sources.listeners import MAX_BACKLOG_FRAMES
from kinact.sources.performer import GESTURES
from kinact.utils.names import normalize_keyword
from kinact_recorder.capture.checks import TakeChecker
from kinact_recorder.capture.cued_performer import MOVEMENTS, CuedPerformer
from kinact_recorder.capture.excerpts import FrameHistory, extract_range
from kinact_recorder.capture.series import Capture, Phase, Series, find_central_body
from kinact_recorder.library.library import Library
from kinact_recorder.library.store import TakeKey, get_take_key

SIMULATED_COLUMN = "simulated"  # of labels.csv: the movement that the simulated performer made
COMPARED_TAKE_COUNT = 6  # a new take is compared with these at once, and with all after training


class CaptureSession:
    """Records takes. Call `enqueue_reading` from any thread, and the other methods from one thread.

    Parameters
    ----------
    library
        Where the takes are saved.

    Attributes
    ----------
    performer : CuedPerformer or None
        The source, if it is the simulated performer.
    movement : str
        What the simulated performer does on cue.
    warnings : dict
        The warning of each flagged take, by `get_take_key`.
    """

    def __init__(self, library: Library) -> None:
        self.library = library
        self.series: Series | None = None
        self.performer: CuedPerformer | None = None
        self.movement = MOVEMENTS[0]
        self.latest_take: LabelRow | None = None
        self.warnings: dict[TakeKey, str] = {}
        self._readings: deque[Reading] = deque(maxlen=MAX_BACKLOG_FRAMES)
        self._history = FrameHistory()
        self._false_positives: dict[float, LabelRow] = {}  # by time
        self._checker = TakeChecker(library)
        self._visible_bodies: tuple[int, ...] = ()
        self._selected_body: int | None = None
        self._central_body: int | None = None

    @property
    def is_recording(self) -> bool:
        """Whether a series is in progress."""
        return self.series is not None and self.series.phase is not Phase.DONE

    @property
    def body(self) -> int | None:
        """The tracking id that is being recorded, or that would be."""
        if self.series is not None and self.is_recording:
            return self.series.body
        return self._selected_body if self._selected_body in self._visible_bodies else self._central_body

    @property
    def latest_warning(self) -> str | None:
        """The warning of `latest_take`, if it has one."""
        return self.warnings.get(get_take_key(self.latest_take)) if self.latest_take else None

    def enqueue_reading(self, reading: Reading) -> None:
        """Queue `reading` for `process_pending_readings`."""
        self._readings.append(reading)

    def process_pending_readings(self) -> None:
        """Process the queued readings, and save each take that they complete."""
        while self._readings:
            reading = self._readings.popleft()
            frame = replace(reading.frame, time=reading.elapsed)
            self._visible_bodies, self._central_body = frame.bodies, find_central_body(frame)
            self._history.append(frame, reading.events, reading.is_discontinuity)
            series = self.series
            if series is None or not self.is_recording:
                continue
            previous_phase = series.phase
            capture = series.process_frame(frame, reading.is_discontinuity)
            if series.phase is not previous_phase:
                self.update_performer()
            if capture is not None:
                self.series = None  # it stays None if the take cannot be saved
                self._save_take(series.label, capture, is_cued=series.label != BACKGROUND_LABEL)
                self.series = series

    def start_series(self, label: str, take_count: int) -> None:
        """Start recording `take_count` takes of `label`, a name as typed or `BACKGROUND_LABEL`."""
        label = self.library.validate_label(label)
        self.process_pending_readings()
        body = self._selected_body if self._selected_body in self._visible_bodies else None
        self.series, self.latest_take = Series(label, take_count, body), None
        self.update_performer()

    def stop_series(self) -> None:
        """Discard the unfinished take. The earlier ones are already saved."""
        self.series = None
        self.update_performer()

    def select_body(self, body: int | None) -> None:
        """Record the tracking id `body`. None selects the most central body."""
        self._selected_body = body
        if self.series is not None and body is not None:
            self.series.select_body(body)

    def select_next_body(self) -> None:
        """Select the visible body with the next tracking id."""
        if bodies := sorted(self._visible_bodies):
            index = bodies.index(self.body) + 1 if self.body in bodies else 0
            self.select_body(bodies[index % len(bodies)])

    def add_range(self, label: str, recording: Recording, start: float, end: float) -> None:
        """Save a range of a replay as a take.

        Parameters
        ----------
        label
            The gesture's name as typed.
        recording
            The replayed recording.
        start, end
            The range, in seconds.
        """
        self._save_take(label, extract_range(recording, start, end, self._selected_body))

    def add_false_positive(self) -> Event | None:
        """Save the movement that fired the latest event as background, and return that event, if any."""
        self.process_pending_readings()
        false_positive = self._history.extract_false_positive(self.body)
        if self._false_positives.get(false_positive.time) in self.library.takes:
            raise KinactError("Those seconds are already saved.")
        self._false_positives[false_positive.time] = self._save_take(BACKGROUND_LABEL, false_positive.capture)
        return false_positive.event

    def update_performer(self) -> None:
        """Cue the simulated performer. Between series, it repeats the movements that it has taught."""
        performer, series = self.performer, self.series
        if performer is None:
            return
        taught = self._get_taught_movements().values()
        if series is None or not self.is_recording:
            performer.playlist = [name for name in MOVEMENTS if name in taught]
        elif series.phase is not Phase.PERFORMING:
            performer.playlist = ()
        elif series.label == BACKGROUND_LABEL:
            performer.playlist = [name for name in GESTURES[::-1] if name not in taught]
        else:
            performer.cue_movement(self.movement)

    def select_movement(self, label: str) -> None:
        """Set `movement` to the one that belongs to `label`, and never to that of another gesture."""
        taught = self._get_taught_movements()
        keyword = normalize_keyword(taught.get(label, label))
        if movement := next((name for name in MOVEMENTS if normalize_keyword(name) == keyword), None):
            self.movement = movement
        elif self.movement in taught.values():
            self.movement = next((name for name in MOVEMENTS if name not in taught.values()), self.movement)

    def _get_taught_movements(self) -> dict[str, str]:
        return {
            take.label: take.extra[SIMULATED_COLUMN]
            for take in self.library.takes
            if take.label != BACKGROUND_LABEL and SIMULATED_COLUMN in take.extra
        }

    def _save_take(self, label: str, capture: Capture, is_cued: bool = False) -> LabelRow:
        extra = {SIMULATED_COLUMN: self.movement} if self.performer and is_cued else {}
        self.latest_take = take = self.library.add_take(label, capture.recording, capture.trim, extra)
        self.warnings |= self._checker.check_takes(self.library.gestures[take.label][-COMPARED_TAKE_COUNT:])
        return take
