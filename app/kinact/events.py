"""The values that recognition produces and outputs consume."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from kinact.errors import KinactError
from kinact.skeleton import Frame
from kinact.skeleton.zone import Zone
from kinact.utils.arrays import FloatArray
from kinact.utils.names import normalize_keyword


@dataclass(frozen=True, slots=True)
class Event:
    """The detection of one gesture.

    Parameters
    ----------
    body
        Tracking id of the performer.
    label
        Name of the gesture.
    confidence
        From 0 to 1.
    time
        Time of the frame that fired it, in seconds.
    """

    body: int
    label: str
    confidence: float
    time: float


class GesturePhase(StrEnum):
    """The stage of a gesture that a `GestureUpdate` reports."""

    START = "start"
    PROGRESS = "progress"
    END = "end"


@dataclass(frozen=True, slots=True)
class GestureUpdate:
    """One step of a gesture's lifecycle: one start, any number of progress updates, then one end.

    A body has at most one open gesture of each label.

    Parameters
    ----------
    body
        Tracking id of the performer.
    label
        Name of the gesture.
    phase
        Whether this is the start, a progress update or the end.
    time
        Time of the frame that produced the update, in seconds.
    start
        Estimated time at which the movement began, in seconds; at most `time`.
    progress
        Fraction of the gesture performed so far, from 0 to 1.
    confidence
        From 0 to 1. Once the gesture's `Event` has fired, that event's confidence.
    completed
        Whether the gesture's `Event` has fired. An end with False is an abandoned gesture.
    end
        Estimated time at which the movement ended, in seconds; None before the end.
    count
        Number of completed gestures with this label by this body so far, including this one if `completed`.
        In a `Reading` it omits gestures made without control, and continues across a new tracking id.
    hold_seconds
        How long the performer has held the gesture's pose; 0 if it was not held.
    """

    body: int
    label: str
    phase: GesturePhase
    time: float
    start: float
    progress: float = 0.0
    confidence: float = 0.0
    completed: bool = False
    end: float | None = None
    count: int = 0
    hold_seconds: float = 0.0


class ControlPolicy(StrEnum):
    """The rule that selects whose gestures reach the outputs."""

    EVERYONE = "everyone"
    NEAREST = "nearest"
    RAISE_HAND = "raise-hand"

    @classmethod
    def parse(cls, text: str) -> ControlPolicy:
        """Return the policy that `text` names, ignoring letter case and punctuation."""
        for policy in cls:
            if normalize_keyword(policy) == normalize_keyword(text):
                return policy
        raise KinactError(f"control is {text!r}; expected one of {', '.join(cls)}.")


@dataclass(frozen=True, slots=True)
class Control:
    """Who is in control at one frame.

    Parameters
    ----------
    bodies
        Tracking ids whose gestures reach the outputs.
    user
        The one body that drives single-user outputs such as the cursor, or None. Under
        `ControlPolicy.EVERYONE` it is the nearest of `bodies`.
    is_manual
        Whether `user` was selected by a click, which overrides `policy`.
    policy
        The rule in force.
    zone
        The floor area outside which bodies are ignored, or None.
    """

    bodies: frozenset[int] = frozenset()
    user: int | None = None
    is_manual: bool = False
    policy: ControlPolicy = ControlPolicy.EVERYONE
    zone: Zone | None = None


class Origin(NamedTuple):
    """Where a frame came from.

    Parameters
    ----------
    source
        Name of the source.
    item
        Name of the recording, if the source is a dataset.
    """

    source: str
    item: str | None = None


@dataclass(frozen=True, slots=True)
class Reading:
    """One frame, and what was recognised in it.

    `events`, `updates` and `confidences` cover only the bodies in control; `frame` holds every body.
    When a stream stops, is muted or jumps, an extra reading repeats its last frame and ends the
    open gestures.

    Parameters
    ----------
    origin
        The frame's source.
    frame
        The skeletons.
    events
        The gestures that this frame fired.
    labels
        The model's labels.
    confidences
        For each body, a score from 0 to 1 per label, shape (labels,).
    elapsed
        Stream seconds since the run started. Unlike `frame.time`, it never decreases.
    is_discontinuity
        Whether the frame follows a seek, a loop, or a change of recording or source.
    updates
        The lifecycle updates of this frame, in order.
    control
        Who is in control.
    original_ids
        The first tracking id of each person whose id has recently changed, by each of their later ids.
    """

    origin: Origin
    frame: Frame
    events: tuple[Event, ...]
    labels: tuple[str, ...]
    confidences: Mapping[int, FloatArray]
    elapsed: float
    is_discontinuity: bool
    updates: tuple[GestureUpdate, ...] = ()
    control: Control = Control()
    original_ids: Mapping[int, int] = frozendict()
