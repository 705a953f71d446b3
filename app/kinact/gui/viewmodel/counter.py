"""The repetition counter, hold timer and progress of the user in control."""

from collections import Counter
from dataclasses import dataclass, field

from kinact.gui.viewmodel.changes import SnapshotChanges
from kinact.sources.snapshot import Snapshot

MIN_HOLD_SECONDS = 1.0  # a shorter pause is the turning point of a repetition


@dataclass(frozen=True, slots=True)
class CounterState:
    """What the counter displays.

    Parameters
    ----------
    label
        The gesture that was counted last; empty before the first.
    count
        Its repetitions since the last reset.
    progress
        Of the gesture under way, from 0 to 1; 0 if there is none.
    is_counted
        Whether the gesture under way is already included in `count`.
    is_other_gesture
        Whether the gesture under way differs from `label`.
    hold_seconds
        The duration of the latest repetition's hold; 0 if it had none.
    is_holding
        Whether that repetition is still under way.
    """

    label: str = ""
    count: int = 0
    progress: float = 0.0
    is_counted: bool = False
    is_other_gesture: bool = False
    hold_seconds: float = 0.0
    is_holding: bool = False


@dataclass
class _BodyCounts:
    counts: Counter[str] = field(default_factory=Counter)
    label: str = ""
    event_time: float = 0.0
    hold_seconds: float = 0.0


class RepetitionCounter:
    """Counts each person's events by label, and reports those of `Snapshot.control.user`.

    A new user inherits the counts of a previous user who has left, unless the two were in view together, so
    that a set survives an absence. A change of source, a seek and a loop reset the counts.
    """

    def __init__(self) -> None:
        self.state = CounterState()
        self._bodies: dict[int, _BodyCounts] = {}  # by original tracking id, as are all ids here
        self._user: int | None = None
        self._bystanders: set[int] = set()  # who else was in view when the user last was
        self._absent_user: tuple[_BodyCounts, set[int]] | None = None  # their counts and bystanders

    def reset(self) -> None:
        """Set every count and the hold timer to zero."""
        self._bodies.clear()
        self._absent_user = None
        self.state = CounterState()

    def update(self, snapshot: Snapshot, changes: SnapshotChanges) -> CounterState:
        """Return the state at a snapshot.

        Parameters
        ----------
        snapshot
            The snapshot to display.
        changes
            What is new in it.
        """
        if changes.is_new_source or (changes.is_discontinuity and snapshot.playback is not None):
            self.reset()
        self._follow_user(snapshot)
        for event in changes.events:
            entry = self._bodies.setdefault(_get_original_id(snapshot, event.body), _BodyCounts())
            entry.counts[event.label] += 1
            entry.label, entry.event_time, entry.hold_seconds = event.label, event.time, 0.0
        for update in (*changes.completed_gestures, *snapshot.open_gestures):
            counts = self._bodies.get(_get_original_id(snapshot, update.body))
            is_latest = (
                counts is not None and update.label == counts.label and update.time >= counts.event_time
            )
            if counts and is_latest and update.completed and update.hold_seconds >= MIN_HOLD_SECONDS:
                counts.hold_seconds = update.hold_seconds
        self.state = self._build_state(snapshot)
        return self.state

    def _follow_user(self, snapshot: Snapshot) -> None:
        bodies = snapshot.frame.bodies if snapshot.frame else ()
        visible_bodies = {_get_original_id(snapshot, body) for body in bodies}
        user = (
            self._user if snapshot.control.user is None else _get_original_id(snapshot, snapshot.control.user)
        )
        if user is not None and user != self._user:
            if self._user in self._bodies and self._user not in visible_bodies:
                self._absent_user = self._bodies.pop(self._user), self._bystanders
            if self._absent_user and user not in self._bodies and user not in self._absent_user[1]:
                self._bodies[user], self._absent_user = self._absent_user[0], None
            self._user = user
            retained_bodies = {user, *visible_bodies, *snapshot.control.bodies}
            self._bodies = {body: entry for body, entry in self._bodies.items() if body in retained_bodies}
        if user in visible_bodies:
            self._bystanders = visible_bodies - {user}

    def _build_state(self, snapshot: Snapshot) -> CounterState:
        entry = _BodyCounts() if self._user is None else self._bodies.get(self._user, _BodyCounts())
        active = max(
            (
                update
                for update in snapshot.open_gestures
                if _get_original_id(snapshot, update.body) == self._user
            ),
            key=lambda update: (update.label == entry.label, update.confidence, update.progress),
            default=None,
        )
        is_counted = active is not None and active.completed and active.label == entry.label
        return CounterState(
            entry.label,
            entry.counts[entry.label],
            0.0 if active is None else round(active.progress, 2),
            is_counted,
            active is not None and entry.label not in ("", active.label),
            round(entry.hold_seconds, 1),
            is_counted and entry.hold_seconds > 0,
        )


def _get_original_id(snapshot: Snapshot, body: int) -> int:
    return snapshot.original_ids.get(body, body)


def format_hold(seconds: float) -> str:
    """Return a hold of `seconds` as `4.2 s`, or from one minute as `1:05`."""
    return f"{seconds:.1f} s" if seconds < 60 else f"{int(seconds) // 60}:{int(seconds) % 60:02}"
