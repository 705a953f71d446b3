"""The contents of a summary."""

from dataclasses import dataclass
from datetime import datetime

from kinact.events import Origin
from kinact.outputs.summary.angles import AngleRange, Joint


@dataclass(frozen=True, slots=True)
class Repetition:
    """One completed gesture.

    Parameters
    ----------
    number
        Its position in its set, from 1.
    start, end
        Seconds on the source's clock.
    hold_seconds
        How long its pose was held.
    timestamp
        The local date and time at which it was counted.
    joint
        The main joint, or None if it was not tracked.
    angles
        The range of `joint`, or None.
    """

    number: int
    start: float
    end: float
    hold_seconds: float
    timestamp: datetime
    joint: Joint | None
    angles: AngleRange | None

    @property
    def duration(self) -> float:
        """Seconds from start to end."""
        return self.end - self.start


@dataclass(frozen=True, slots=True)
class ExerciseSet:
    """Consecutive repetitions of one gesture by one body.

    Parameters
    ----------
    number
        Its position in the session, from 1.
    label
        The gesture.
    body
        The performer's first tracking id.
    origin
        The source.
    repetitions
        At least one, in order.
    """

    number: int
    label: str
    body: int
    origin: Origin
    repetitions: tuple[Repetition, ...]


@dataclass(frozen=True, slots=True)
class Summary:
    """The sets of a session.

    Parameters
    ----------
    sets
        In order of their first repetition.
    omitted_count
        Number of earlier repetitions that exceeded the collector's capacity.
    """

    sets: tuple[ExerciseSet, ...]
    omitted_count: int = 0
