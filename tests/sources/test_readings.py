import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kinact.events import Control, Event, GesturePhase, GestureUpdate, Origin
from kinact.skeleton import KINECT_V2, Frame
from kinact.sources.readings import ReadingBuilder

START, PROGRESS, END = GesturePhase


class FixedSelector:
    control, id_changes = Control(), frozendict()

    def update(self, frame, events=()):
        return self.control

    def reset(self):
        self.control, self.id_changes = Control(), {}


def build_readings(steps):
    """Each step is (whether body 1 is in control, its update's phase or None, whether the event fires)."""
    selector, readings, is_completed = FixedSelector(), [], False
    builder = ReadingBuilder(selector)
    for time, (has_control, phase, fires) in enumerate(steps):
        selector.control = Control(frozenset({1} if has_control else ()))
        is_completed = fires or (is_completed and phase != START)
        updates = [GestureUpdate(1, "wave", phase, time, 0, completed=is_completed)] if phase else []
        events = [Event(1, "wave", 1, time)] * fires
        frame = Frame.empty(time, KINECT_V2)
        readings.append(builder.build(Origin("test"), frame, ("wave",), events, updates, {1: np.ones(1)}))
    return [*readings, *filter(None, [builder.end_open_gestures()])]


def list_phases(readings):
    return [(update.phase, update.completed) for reading in readings for update in reading.updates]


def test_build_withholds_everything_of_body_without_control():
    readings = build_readings([(False, START, False), (False, PROGRESS, True), (False, END, False)])
    assert [(each.events, each.updates, each.confidences) for each in readings] == [((), (), {})] * 3


def test_loss_of_control_abandons_open_gesture():
    readings = build_readings([(True, START, False), (False, PROGRESS, True), (False, END, False)])
    assert list_phases(readings) == [(START, False), (END, False)]


def test_gain_of_control_starts_gesture_under_way():
    readings = build_readings([(False, START, False), (True, PROGRESS, False), (True, END, True)])
    assert list_phases(readings) == [(START, False), (PROGRESS, False), (END, True)]


def test_end_open_gestures_ends_held_gesture_as_completed():
    readings = build_readings([(True, START, False), (True, PROGRESS, True)])
    assert list_phases(readings)[-1] == (END, True)
    assert (readings[-1].updates[0].end, readings[-1].events) == (1, ())


GESTURE_STEPS = [
    (START, False),
    (None, False),
    (PROGRESS, False),
    (PROGRESS, True),
    (PROGRESS, False),
    (END, False),
]


@settings(max_examples=200)
@given(st.lists(st.booleans(), min_size=1, max_size=24))
def test_starts_and_ends_alternate_and_completed_ends_match_events(control_flags):
    readings = build_readings(
        [(flag, *step) for flag, step in zip(control_flags, GESTURE_STEPS * 4, strict=False)]
    )
    phases = list_phases(readings)
    boundaries = [phase for phase, _ in phases if phase != PROGRESS]
    assert boundaries == [START, END] * (len(boundaries) // 2)
    updates = [update for reading in readings for update in reading.updates]
    counts = [update.count for update in updates if update.phase == END and update.completed]
    assert counts == list(range(1, 1 + sum(len(reading.events) for reading in readings)))


def test_gesture_abandoned_at_gain_of_control_is_unreported():
    assert list_phases(build_readings([(False, START, False), (True, END, False)])) == []


def build_reading(builder, time, updates=(), labels=("wave",), **options):
    events = [Event(update.body, update.label, 1, time) for update in updates if update.completed]
    return builder.build(Origin("test"), Frame.empty(time, KINECT_V2), labels, events, updates, **options)


def test_elapsed_time_limits_gaps_and_never_decreases():
    builder = ReadingBuilder()
    assert [build_reading(builder, time).elapsed for time in (5, 5.5, 60, 2)] == [0, 0.5, 1.5, 1.5]


def test_discontinuity_resets_selector_and_original_ids():
    builder = ReadingBuilder(selector := FixedSelector())
    selector.control, selector.id_changes = Control(frozenset({7}), 7), {7: 1}
    assert build_reading(builder, 0).original_ids == {7: 1}
    reading = build_reading(builder, 0, is_discontinuity=True)
    assert (reading.control, reading.original_ids) == (Control(), {})


@pytest.mark.parametrize(
    ("options", "expected"), [({}, 2), ({"is_discontinuity": True}, 1), ({"labels": ("wave", "push")}, 1)]
)
def test_count_restarts_at_discontinuity_or_new_labels(options, expected):
    builder, updates = ReadingBuilder(), [GestureUpdate(1, "wave", END, 0, 0, completed=True)]
    build_reading(builder, 0, updates)
    assert build_reading(builder, 1, updates, **options).updates[-1].count == expected


def test_final_reading_is_no_discontinuity():
    builder = ReadingBuilder()
    build_reading(builder, 0, [GestureUpdate(1, "wave", START, 0, 0)], is_discontinuity=True)
    assert not builder.end_open_gestures().is_discontinuity
