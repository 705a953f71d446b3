"""Assembly of `Reading`s: the one place where gestures are restricted to the bodies in control."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from kinact.events import Control, Event, GesturePhase, GestureUpdate, Origin, Reading
from kinact.skeleton import Frame
from kinact.sources.protocols import UserSelector
from kinact.sources.source import FRAME_SECONDS
from kinact.utils.arrays import FloatArray

MAX_FRAME_STEP_SECONDS = 1.0  # a longer gap between frames adds this much to `Reading.elapsed`
MAX_ID_CHANGES = 64  # the oldest are discarded
MAX_COUNTS = 1024  # the least recently incremented are discarded


class ReadingBuilder:
    """Turns each frame's recognition results into a `Reading`, and guarantees an end for every start.

    Parameters
    ----------
    selector
        Decides who is in control. With None, everybody is.
    """

    def __init__(self, selector: UserSelector | None = None) -> None:
        self.selector = selector
        self._original_ids: Mapping[int, int] = {}  # readings share it, so it is replaced and never modified
        self._counts: dict[tuple[int, str], int] = {}  # by original id and label
        self._last: Reading | None = None
        self._open_gestures: dict[tuple[int, str], GestureUpdate] = {}  # the latest update of each

    @property
    def open_gestures(self) -> tuple[GestureUpdate, ...]:
        """The latest update of each gesture that has started and not ended."""
        return tuple(self._open_gestures.values())

    def build(
        self,
        origin: Origin,
        frame: Frame,
        labels: tuple[str, ...],
        events: Sequence[Event] = (),
        updates: Sequence[GestureUpdate] = (),
        confidences: Mapping[int, FloatArray] | None = None,
        *,
        is_discontinuity: bool = False,
        step_seconds: float | None = None,
    ) -> Reading:
        """Return the reading of the next frame. Call `end_open_gestures` before a discontinuity.

        Parameters
        ----------
        origin, frame, labels, is_discontinuity
            As in `Reading`.
        events, updates, confidences
            The recognizer's results for every body.
        step_seconds
            Stream time since the last reading, if frames were omitted in between.
        """
        if is_discontinuity:
            self._original_ids = {}
        if is_discontinuity or (self._last is not None and labels != self._last.labels):
            self._counts.clear()
        if self.selector is None:
            bodies = frozenset(frame.bodies).union(
                (each.body for each in events), (each.body for each in updates)
            )
            control = Control(
                bodies | {body for body, _ in self._open_gestures}, next(iter(frame.bodies), None)
            )
        else:
            if is_discontinuity:
                self.selector.reset()
            control = self.selector.update(frame, events)
            if self.selector.id_changes:
                self._record_id_changes(self.selector.id_changes)
        events = tuple(event for event in events if event.body in control.bodies)
        if step_seconds is None:
            step_seconds = self._compute_step_seconds(frame, is_discontinuity)
        self._last = Reading(
            origin,
            frame,
            events,
            labels,
            {body: values for body, values in (confidences or {}).items() if body in control.bodies},
            self._last.elapsed + step_seconds if self._last else 0.0,
            is_discontinuity,
            self._filter_updates(updates, events, control, frame.time)
            if updates or self._open_gestures
            else (),
            control,
            self._original_ids,
        )
        return self._last

    def end_open_gestures(self) -> Reading | None:
        """Return a reading that repeats the last frame and ends the open gestures, if there are any."""
        if self._last is None or not self._open_gestures:
            return None
        updates = self._end_gestures_except(frozenset(), self._last.frame.time)
        return replace(self._last, events=(), is_discontinuity=False, updates=tuple(updates))

    def _compute_step_seconds(self, frame: Frame, is_discontinuity: bool) -> float:
        if is_discontinuity or self._last is None:
            return FRAME_SECONDS
        step = frame.time - self._last.frame.time
        return min(step, MAX_FRAME_STEP_SECONDS) if step > 0 else 0.0

    def _record_id_changes(self, id_changes: Mapping[int, int]) -> None:
        pairs = [*self._original_ids.items()]
        pairs += [(body, self._original_ids.get(previous, previous)) for body, previous in id_changes.items()]
        self._original_ids = dict(pairs[-MAX_ID_CHANGES:])

    def _renumber_update(self, update: GestureUpdate) -> GestureUpdate:
        """Return `update` with the number of its person's gestures that have reached the outputs."""
        key = self._original_ids.get(update.body, update.body), update.label
        previous = self._open_gestures.get((update.body, update.label))
        if previous is not None and previous.completed:
            count = previous.count
        elif update.completed:
            count = self._counts[key] = self._counts.pop(key, 0) + 1
            if len(self._counts) > MAX_COUNTS:
                del self._counts[next(iter(self._counts))]
        else:
            count = self._counts.get(key, 0)
        return update if count == update.count else replace(update, count=count)

    def _filter_updates(
        self, updates: Sequence[GestureUpdate], events: Sequence[Event], control: Control, time: float
    ) -> tuple[GestureUpdate, ...]:
        """Keep the updates of the bodies in control, adding a start or an end where control changed."""
        fired = {(event.body, event.label) for event in events}
        retained = []
        for update in updates:
            key = update.body, update.label
            is_end = update.phase == GesturePhase.END
            if (previous := self._open_gestures.get(key)) is None:
                # A gesture that was completed or abandoned before its body gained control stays unreported.
                is_stale = (update.completed or is_end) and key not in fired
                if update.body not in control.bodies or is_stale:
                    continue
            elif update.body not in control.bodies and update.completed != previous.completed:
                continue  # its event was withheld, so it ends below as abandoned
            update = self._renumber_update(update)
            if previous is None and update.phase != GesturePhase.START:
                retained.append(replace(update, phase=GesturePhase.START, end=None))
            retained.append(update)
            self._open_gestures[key] = update
            if is_end:
                del self._open_gestures[key]
        return (*retained, *self._end_gestures_except(control.bodies, time))

    def _end_gestures_except(self, bodies: frozenset[int], time: float) -> list[GestureUpdate]:
        return [
            replace(self._open_gestures.pop(key), phase=GesturePhase.END, time=time, end=time)
            for key in list(self._open_gestures)
            if key[0] not in bodies
        ]
