"""The base class of all outputs."""

from abc import abstractmethod
from contextlib import AbstractContextManager
from typing import Self

from kinact.events import Event, GesturePhase, GestureUpdate, Reading


class Output(AbstractContextManager["Output"]):
    """A destination for readings. It is callable, so it also serves as a `SensorThread` listener.

    Attributes
    ----------
    name
        Identifies the output in error messages.
    continuous
        Whether the output needs every frame. If False, a batch run may omit frames without gestures.
    """

    name: str
    continuous = False

    @abstractmethod
    def send(self, reading: Reading) -> None:
        """Deliver `reading`, or raise an exception."""

    def close(self) -> None:
        """Deliver any pending data and release the output's resources, or raise an exception."""

    def __call__(self, reading: Reading) -> None:
        """Call `send`."""
        self.send(reading)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def merge_events_and_updates(reading: Reading) -> list[Event | GestureUpdate]:
    """Return the updates of a reading in order, with each event between its gesture's start and end.

    Parameters
    ----------
    reading
        It may hold the end of one repetition and the start of the next.
    """
    merged: list[Event | GestureUpdate] = list(reading.updates)
    for event in reading.events:
        event_index = len(merged)
        for index, update in enumerate(merged):
            is_same_gesture = (update.body, update.label) == (event.body, event.label)
            if isinstance(update, GestureUpdate) and update.completed and is_same_gesture:
                event_index = index + (update.phase == GesturePhase.START)
        merged.insert(event_index, event)
    return merged


def get_end_time(update: GestureUpdate) -> float:
    """Return the time in seconds at which a gesture ended, from its last `update`."""
    return update.time if update.end is None else update.end
