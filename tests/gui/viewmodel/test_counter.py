from dataclasses import replace

import pytest

from kinact.events import Control
from kinact.gui.viewmodel.changes import SnapshotChanges
from kinact.gui.viewmodel.counter import CounterState, RepetitionCounter, format_hold
from kinact.sources.performer import perform_idle
from kinact.sources.replay import Replay
from tests.support.snapshots import create_event, create_frame, create_snapshot, create_update


class CounterDriver:
    """Passes a counter successive snapshots."""

    def __init__(self, **fields):
        self.counter, self.snapshot = RepetitionCounter(), create_snapshot(**fields)
        self.counter.update(self.snapshot, SnapshotChanges.compute(None, self.snapshot))

    def advance(self, *events, **fields):
        previous = self.snapshot
        self.snapshot = replace(previous, events=previous.events + events, **fields)
        return self.counter.update(self.snapshot, SnapshotChanges.compute(previous, self.snapshot))


def test_counter_counts_each_label_once_per_event():
    driver = CounterDriver()
    assert driver.advance(create_event("kick"), create_event("kick")) == CounterState("kick", 2)
    assert driver.advance() == CounterState("kick", 2)
    assert driver.advance(create_event("duck")) == CounterState("duck", 1)
    assert driver.advance(create_event("kick")) == CounterState("kick", 3)


def test_reset_discards_earlier_events():
    driver = CounterDriver()
    driver.advance(create_event("kick"))
    driver.counter.reset()
    assert driver.advance() == CounterState()
    assert driver.advance(create_event("kick")).count == 1


def test_progress_of_other_gesture_keeps_count_on_display():
    driver = CounterDriver()
    driver.advance(create_event("kick"))
    duck, kick = create_update("duck", 1, progress=0.7), create_update("kick", 1, progress=0.4)
    assert driver.advance(open_gestures=(duck,)) == CounterState("kick", 1, 0.7, is_other_gesture=True)
    assert driver.advance(open_gestures=(duck, kick)) == CounterState("kick", 1, 0.4)


def test_hold_timer_runs_and_stays_until_next_repetition():
    driver = CounterDriver()
    holding = create_update("duck", 4, completed=True, hold_seconds=3.04)
    state = driver.advance(create_event("duck", time=1), open_gestures=(holding,))
    assert (state.hold_seconds, state.is_holding) == (3.0, True)
    ended = create_update("duck", 6, end=5.9, hold_seconds=4.5)
    state = driver.advance(open_gestures=(), completed_gestures=(ended,))
    assert (state.hold_seconds, state.is_holding) == (4.5, False)
    assert driver.advance(create_event("duck", time=8)).hold_seconds == 0


def test_counter_follows_user_in_crowd():
    both = frozenset({1, 2})
    driver = CounterDriver(frame=create_frame(1, 2), control=Control(both, 1))
    assert driver.advance(create_event("kick"), create_event("duck", 2)) == CounterState("kick", 1)
    assert driver.advance(control=Control(both, 2)) == CounterState("duck", 1)
    assert driver.advance(control=Control(both, 1)) == CounterState("kick", 1)


def test_count_survives_new_tracking_id():
    driver = CounterDriver()
    driver.advance(create_event("kick"))
    driver.advance(frame=None, control=Control())
    state = driver.advance(create_event("kick", 9), frame=create_frame(9), control=Control(frozenset({9}), 9))
    assert state.count == 2


def test_count_waits_for_absent_user_while_bystander_has_control():
    driver = CounterDriver(frame=create_frame(1, 2))
    driver.advance(create_event("kick"))
    assert driver.advance(frame=create_frame(2), control=Control(frozenset({2}), 2)).count == 0
    assert driver.advance(frame=create_frame(9, 2), control=Control(frozenset({9}), 9)).count == 1


def test_count_continues_when_old_and_new_id_overlap():
    driver = CounterDriver(frame=create_frame(1, 9))
    driver.advance(create_event("kick"))
    fields = {"frame": create_frame(9), "control": Control(frozenset({9}), 9), "original_ids": {9: 1}}
    assert driver.advance(create_event("kick", 9), **fields).count == 2


@pytest.mark.parametrize(("playback", "expected"), [(None, 1), (Replay(perform_idle(1)).playback, 0)])
def test_discontinuity_resets_only_replays(playback, expected):
    driver = CounterDriver(playback=playback)
    driver.advance(create_event("kick"))
    assert driver.advance(discontinuity_count=1).count == expected


@pytest.mark.parametrize(("seconds", "expected"), [(4.25, "4.2 s"), (59.9, "59.9 s"), (65.7, "1:05")])
def test_format_hold(seconds, expected):
    assert format_hold(seconds) == expected
