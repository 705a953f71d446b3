"""The difference between two snapshots, between which the window may have skipped any number."""

from dataclasses import dataclass
from typing import Self

from kinact.events import Event, GestureUpdate
from kinact.sources.snapshot import Snapshot


@dataclass(frozen=True, slots=True)
class SnapshotChanges:
    """What is new in a snapshot.

    Parameters
    ----------
    events
        The events that have not been displayed yet.
    completed_gestures
        Likewise, the ends of completed gestures.
    is_new_source
        Whether the source differs, or this is the first snapshot.
    is_discontinuity
        Whether the source differs, or has sought or looped.
    """

    events: tuple[Event, ...] = ()
    completed_gestures: tuple[GestureUpdate, ...] = ()
    is_new_source: bool = False
    is_discontinuity: bool = False

    @classmethod
    def compute(cls, previous: Snapshot | None, current: Snapshot) -> Self:
        """Return the changes from the `previous` snapshot that was displayed, if any, to `current`."""
        if previous is None or previous.source is not current.source:
            return cls(current.events, current.completed_gestures, True, True)
        return cls(
            _list_new_items(previous.events, current.events),
            _list_new_items(previous.completed_gestures, current.completed_gestures),
            is_discontinuity=previous.discontinuity_count != current.discontinuity_count,
        )


def is_silent(snapshot: Snapshot) -> bool:
    """Return whether the source of `snapshot` is a live sensor that delivers no frames."""
    return snapshot.playback is None and not snapshot.frame_rate


def _list_new_items[T](previous: tuple[T, ...], current: tuple[T, ...]) -> tuple[T, ...]:
    if current is previous or not current:
        return ()
    previous_ids = set(map(id, previous))
    return tuple(item for item in current if id(item) not in previous_ids)
