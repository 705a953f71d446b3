"""Hands-free recording: a countdown, a cue and a take, repeated. Frame times are its only clock."""

import math
from dataclasses import dataclass
from enum import Enum, auto

from kinact.skeleton import BACKGROUND_LABEL, Frame, Recording
from kinact.skeleton.identity import extract_person, find_person_rows
from kinact_recorder.capture.checks import NO_BODY_WARNING
from kinact_recorder.capture.motion import MotionProfile
from kinact_recorder.capture.trimming import MIN_HOLD_SECONDS, Trim, find_rest_time, find_trim

FIRST_COUNTDOWN_SECONDS = 5.0  # time to walk from the keyboard
COUNTDOWN_SECONDS = 3.0
REST_TIMEOUT_SECONDS = 4.0  # how long the cue waits for the person to come to rest
LEAD_SECONDS = 1.5  # saved before the cue, so that a take includes the rest pose
TAIL_SECONDS = 0.8
RELAX_SECONDS = 1.5
MOVEMENT_TIMEOUT_SECONDS = 4.0
MAX_TAKE_SECONDS = 8.0
BACKGROUND_SECONDS = 15.0
ANALYSIS_INTERVAL_SECONDS = 0.1
MAX_CONSECUTIVE_FAILURES = 3
# The first take decides whether the gesture is a hold, so that pauses near the threshold are cut alike.
HOLD_FACTOR_AFTER_HOLD, HOLD_FACTOR_AFTER_MOVEMENT = 0.75, 1.5

NO_MOVEMENT_MESSAGE = "No movement was seen. Start when it says Go."
INTERRUPTED_MESSAGE = "The replay ended during the take. Drag over the gesture on the timeline instead."


class Phase(Enum):
    """The state of a `Series`."""

    WAITING = auto()  # for a body to appear
    COUNTDOWN = auto()
    PERFORMING = auto()
    RELAXING = auto()  # releasing a held pose
    DONE = auto()


@dataclass(frozen=True)
class Capture:
    """A raw take.

    Parameters
    ----------
    recording
        One body.
    trim
        The gesture's start and end in seconds. None for background.
    """

    recording: Recording
    trim: tuple[float, float] | None


def find_central_body(frame: Frame) -> int | None:
    """Return the tracking id of the body in `frame` that is nearest the sensor's axis, if any."""
    if len(frame.bodies) < 2:
        return next(iter(frame.bodies), None)
    x, _, z = frame.positions.sum(axis=1).T
    return frame.bodies[int((abs(x) / (abs(z) + 1e-9)).argmin())]


class Series:
    """The state machine that captures the takes of one press of Record.

    Parameters
    ----------
    label
        The gesture, or `BACKGROUND_LABEL`.
    take_count
        The number of takes to capture.
    body
        The performer's tracking id. The default is the most central body at the first cue.

    Attributes
    ----------
    error_message : str or None
        Why the latest attempt gave no take.
    """

    def __init__(self, label: str, take_count: int, body: int | None = None) -> None:
        self.label, self.take_count, self.body = label, take_count, body
        self.captured_count = 0
        self.phase = Phase.WAITING
        self.error_message: str | None = None
        self._is_body_fixed = body is not None
        self._failure_count = 0
        self._countdown_seconds = FIRST_COUNTDOWN_SECONDS
        self._min_hold_seconds = MIN_HOLD_SECONDS
        self._frames: list[Frame] = []
        self._time = self._phase_start_time = self._rest_time = self._analysis_time = 0.0

    @property
    def countdown_number(self) -> int:
        """The number to display. It stays at 0 until the person is at rest."""
        return max(math.ceil(self._countdown_seconds - self._phase_seconds), 0)

    @property
    def progress(self) -> float:
        """The elapsed fraction of the countdown, or of a background take."""
        total = self._countdown_seconds if self.phase is Phase.COUNTDOWN else BACKGROUND_SECONDS
        return min(self._phase_seconds / total, 1.0)

    def select_body(self, body: int) -> None:
        """Record `body` from now on, discarding another body's unfinished take."""
        if body != self.body and self._is_capturing:
            self._enter_phase(Phase.WAITING)
        self.body, self._is_body_fixed = body, True

    def process_frame(self, frame: Frame, is_discontinuity: bool = False) -> Capture | None:
        """Advance by one frame, and return the take that it completes, if any.

        Parameters
        ----------
        frame
            The next frame. Times must not decrease.
        is_discontinuity
            Whether `frame` follows a seek or a change of recording.
        """
        self._time = frame.time
        capture = None
        if self._frames and (is_discontinuity or frame.layout != self._frames[-1].layout):
            capture = self._finish_take(is_interrupted=True) if self._is_capturing else None
            self._frames.clear()
        self._frames.append(frame)
        self._follow_id_change()
        if self.phase in (Phase.WAITING, Phase.COUNTDOWN):
            self._update_countdown(frame)
        elif self._is_capturing and self._update_take():
            capture = self._finish_take()
        return capture

    @property
    def _phase_seconds(self) -> float:
        return self._time - self._phase_start_time

    @property
    def _is_capturing(self) -> bool:
        return self.phase in (Phase.PERFORMING, Phase.RELAXING)

    def _enter_phase(self, phase: Phase) -> None:
        self.phase, self._phase_start_time = phase, self._time

    def _claim_analysis(self) -> bool:
        """Return True at most once per `ANALYSIS_INTERVAL_SECONDS`."""
        is_due = self._time - self._analysis_time >= ANALYSIS_INTERVAL_SECONDS
        if is_due:
            self._analysis_time = self._time
        return is_due

    def _discard_frames_before(self, time: float) -> None:
        self._frames = [frame for frame in self._frames if frame.time >= time]

    def _follow_id_change(self) -> None:
        """Switch to the performer's new tracking id, if the sensor has assigned one."""
        bodies = self._frames[-1].bodies
        if self.body is None or self.body in bodies or len(self._frames) < 2:
            return
        if bodies and bodies != self._frames[-2].bodies:
            recording = Recording.from_frames(self._frames)
            rows = find_person_rows(recording, self.body)
            if len(rows):
                self.body = int(recording.row_bodies[rows[-1]])

    def _update_countdown(self, frame: Frame) -> None:
        self._discard_frames_before(self._time - FIRST_COUNTDOWN_SECONDS)
        if not (self._is_body_fixed and self.body in frame.bodies):
            # A brief loss of tracking must not pass the series to a bystander.
            recent_frames = (each for each in self._frames if each.time >= self._time - LEAD_SECONDS)
            if self._is_body_fixed and any(self.body in each.bodies for each in recent_frames):
                return
            self.body = find_central_body(frame)
        if self.body is None:
            self._enter_phase(Phase.WAITING)
        elif self.phase is Phase.WAITING:
            self._enter_phase(Phase.COUNTDOWN)
        elif self._phase_seconds >= self._countdown_seconds and (time := self._find_rest_time()) is not None:
            self._is_body_fixed, self._rest_time = True, time
            self._discard_frames_before(self._time - LEAD_SECONDS)
            self._enter_phase(Phase.PERFORMING)

    def _find_rest_time(self) -> float | None:
        """Return the time from which the take starts, or None while the person is still moving."""
        has_timed_out = self._phase_seconds >= self._countdown_seconds + REST_TIMEOUT_SECONDS
        if self.label == BACKGROUND_LABEL or has_timed_out:
            return self._time
        profile = MotionProfile.from_track(self._build_track()) if self._claim_analysis() else None
        rest_time = find_rest_time(profile) if profile else None
        return None if rest_time is None else self._frames[0].time + rest_time

    def _update_take(self) -> bool:
        """Detect a held pose, and return whether the take has ended."""
        if self.label == BACKGROUND_LABEL:
            return self._phase_seconds >= BACKGROUND_SECONDS
        if self.phase is Phase.RELAXING:
            return self._phase_seconds >= RELAX_SECONDS
        if not self._claim_analysis():
            return False
        track = self._build_track()
        trim = self._find_trim(track)
        if trim is None:
            return self._phase_seconds >= MOVEMENT_TIMEOUT_SECONDS
        if trim.is_hold:
            self._enter_phase(Phase.RELAXING)
            return False
        has_rested = trim.is_complete and track.duration - trim.end >= TAIL_SECONDS
        return has_rested or self._phase_seconds >= MAX_TAKE_SECONDS

    def _build_track(self) -> Recording:
        assert self.body is not None
        return extract_person(Recording.from_frames(self._frames), self.body)

    def _find_trim(self, track: Recording) -> Trim | None:
        profile = MotionProfile.from_track(track)
        rest_time = self._rest_time - self._frames[0].time
        return find_trim(profile, rest_time, self._min_hold_seconds) if profile else None

    def _finish_take(self, is_interrupted: bool = False) -> Capture | None:
        track = self._build_track()
        trim = None if self.label == BACKGROUND_LABEL else self._find_trim(track)
        rest_time = self._rest_time - self._frames[0].time
        if 2 * (track.row_times >= rest_time).sum() < (track.times >= rest_time).sum():
            self.error_message = NO_BODY_WARNING
        elif self.label == BACKGROUND_LABEL or (trim and (trim.is_complete or not is_interrupted)):
            self.error_message = None
        else:
            self.error_message = INTERRUPTED_MESSAGE if is_interrupted else NO_MOVEMENT_MESSAGE
        if trim and not self.error_message and not self.captured_count:
            self._min_hold_seconds *= HOLD_FACTOR_AFTER_HOLD if trim.is_hold else HOLD_FACTOR_AFTER_MOVEMENT
        self._failure_count = self._failure_count + 1 if self.error_message else 0
        self.captured_count += not self.error_message
        self._countdown_seconds = COUNTDOWN_SECONDS
        is_done = self.captured_count == self.take_count or self._failure_count == MAX_CONSECUTIVE_FAILURES
        self._enter_phase(Phase.DONE if is_done else Phase.COUNTDOWN)
        return None if self.error_message else Capture(track, (trim.start, trim.end) if trim else None)
