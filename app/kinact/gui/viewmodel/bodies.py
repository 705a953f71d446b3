"""What the stage remembers of each body: its display number and its latest gesture."""

import math
from collections.abc import Collection, Iterable, Sequence

from kinact.events import Event, GestureUpdate

LABEL_SECONDS = 2.0  # how long a gesture's label stays on the stage
_RELEASE_SECONDS = 0.6  # the minimum that remains of it when a held pose ends


class BodyRegistry:
    """Gives each tracking id the smallest free display number, and retains its latest event."""

    def __init__(self) -> None:
        self.numbers: dict[int, int] = {}  # of the visible bodies, by tracking id
        self.latest_events: dict[int, Event] = {}
        self._assigned_numbers: dict[int, int] = {}
        self._last_hold_times: dict[int, float] = {}

    def update(
        self,
        visible_bodies: Sequence[int],
        occluded_bodies: Collection[int],
        events: Iterable[Event],
        open_gestures: Iterable[GestureUpdate],
    ) -> None:
        """Advance to the next frame.

        Parameters
        ----------
        visible_bodies
            The frame's tracking ids.
        occluded_bodies
            Tracking ids that retain their state even if they are not visible.
        events
            The events since the last call.
        open_gestures
            As in `Snapshot`. The label of a held pose stays for as long as it is held.
        """
        known = {*visible_bodies, *occluded_bodies}
        self.latest_events.update((event.body, event) for event in events)
        self._last_hold_times.update(
            (update.body, update.time) for update in open_gestures if update.completed and update.hold_seconds
        )
        for values in (self.latest_events, self._last_hold_times, self._assigned_numbers):
            for body in values.keys() - known:
                del values[body]
        assigned = self._assigned_numbers
        for body in visible_bodies:
            if body not in assigned:
                assigned[body] = min(set(range(1, len(known) + 1)) - set(assigned.values()))
        self.numbers = {body: assigned[body] for body in visible_bodies}

    def clear_events(self) -> None:
        """Forget every body's latest gesture."""
        self.latest_events.clear()
        self._last_hold_times.clear()

    def compute_event_age(self, body: int, time: float) -> float:
        """Return the seconds from the latest event of `body` to the stream `time`, or infinity."""
        return abs(time - self.latest_events[body].time) if body in self.latest_events else math.inf

    def compute_label_lifetime(self, body: int, time: float) -> float:
        """Return the seconds for which the label of `body` stays after `time`; negative if gone."""
        if body not in self.latest_events:
            return -math.inf
        return max(
            LABEL_SECONDS - self.compute_event_age(body, time),
            _RELEASE_SECONDS - abs(time - self._last_hold_times.get(body, math.inf)),
        )
