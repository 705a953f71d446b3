"""What the sensor thread needs of recognition, which this package does not import."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from kinact.events import Control, Event, GestureUpdate
from kinact.features.streaming.window import Inspection
from kinact.skeleton import Frame
from kinact.utils.arrays import FloatArray


class FrameRecognizer(Protocol):
    """The part of `kinact.Recognizer` that runs frame by frame."""

    sensitivity: float

    @property
    def labels(self) -> Sequence[str]:
        """The gesture names, in the order of the confidences."""

    @property
    def updates(self) -> Sequence[GestureUpdate]:
        """The lifecycle updates of the last `push`."""

    def push(self, frame: Frame) -> Sequence[Event]:
        """Return the events that `frame` fires."""

    def confidences(self) -> Mapping[int, FloatArray]:
        """Return the latest scores of each body in view, shape (labels,)."""

    def inspect(self, body: int) -> Inspection | None:
        """Return the covariances and PCA modes of `body`, if it is tracked."""

    def reset(self) -> None:
        """Discard the state of every body."""


class UserSelector(Protocol):
    """Decides whose gestures reach the outputs."""

    @property
    def control(self) -> Control:
        """The decision at the last frame."""

    @property
    def id_changes(self) -> Mapping[int, int]:
        """The previous tracking id of each person whose id changed at the last frame, by the new id."""

    def update(self, frame: Frame, events: Sequence[Event] = ()) -> Control:
        """Return the decision for `frame`, which fired `events`."""

    def select_body(self, body: int | None) -> None:
        """Give control to `body`, or with None return to the policy."""

    def reset(self) -> None:
        """Discard the state of every body."""
