"""The interface between a `Recognizer` and the methods that detect gestures.

A model consists of components, which are immutable data. Each creates a detector, which holds the
state of one stream. The recognizer resamples the frames once and gives every detector the same ticks.
"""

from collections.abc import Sequence
from enum import Enum, auto
from typing import Any, ClassVar, NamedTuple, Protocol, Self

from kinact.features.streaming.stream import BodyTrack, PoseTicks
from kinact.recognition.schema import Field
from kinact.utils.arrays import FloatArray

DEFAULT_SENSITIVITY = 0.5


class DetectionKind(Enum):
    """What a `Detection` reports."""

    PROGRESS = auto()  # the gesture is under way, or held; the first one starts it
    EVENT = auto()  # it is recognised; a second one ends the open repetition and starts another
    END = auto()  # it is over, completed or not; ignored if the gesture is not open


class Detection(NamedTuple):
    """What a detector reports about one gesture of one body at one tick.

    Parameters
    ----------
    kind
        Progress, event or end.
    time
        The tick's entry in `PoseTicks.times`, in seconds.
    track
        The body's entry in `PoseTicks.tracks`.
    label
        Name of the gesture.
    start
        Estimated time at which the movement began, in seconds. Later detections may revise it.
    progress
        Fraction of the gesture performed so far, from 0 to 1.
    confidence
        From 0 to 1.
    hold_seconds
        How long the gesture's pose has been held.
    end
        For an end, the estimated time at which the movement ended; None means `time`.
    """

    kind: DetectionKind
    time: float
    track: BodyTrack
    label: str
    start: float
    progress: float = 0.0
    confidence: float = 0.0
    hold_seconds: float = 0.0
    end: float | None = None


class Detector(Protocol):
    """Detects a component's gestures in one stream. Its results must not depend on the batch size."""

    @property
    def scores(self) -> FloatArray:
        """Scores from 0 to 1 at the last tick of the last `detect`, shape (bodies, labels)."""

    def set_sensitivity(self, sensitivity: float) -> None:
        """Set the sensitivity, from 0 to 1. The component's own thresholds apply at 0.5."""

    def update_bodies(self, retained_indices: Sequence[int], directions: FloatArray) -> None:
        """Retain the bodies at `retained_indices`, and append one per row of `directions`.

        `directions` has shape (new_body_count, bones, 3): each new body's first pose.
        """

    def detect(self, ticks: PoseTicks) -> Sequence[Detection]:
        """Return the detections of `ticks`, in time order for each body."""


class Component(Protocol):
    """The stored parameters that detect some of a model's gestures."""

    KIND: ClassVar[str]  # its name in a model file

    @property
    def labels(self) -> tuple[str, ...]:
        """The gesture names, in the order of the detector's scores."""

    def create_detector(self) -> Detector:
        """Return a detector with no bodies. This runs for every recording, so it must be cheap."""

    def to_data(self) -> dict[str, Any]:
        """Return the parameters as dicts, lists, strings, Python numbers and `pack_array` values."""

    @classmethod
    def from_data(cls, stored: Field) -> Self:
        """Validate the result of `to_data`, and rebuild the component."""


def scale_thresholds(thresholds: FloatArray, sensitivity: float) -> FloatArray:
    """Return the probability thresholds that apply at a sensitivity.

    Parameters
    ----------
    thresholds
        The thresholds at the default sensitivity, between 0 and 1.
    sensitivity
        0 multiplies each threshold's odds by eight, and 1 divides them by eight.
    """
    odds: FloatArray = thresholds / (1 - thresholds) * 8.0 ** (1 - 2 * sensitivity)
    return odds / (1 + odds)
