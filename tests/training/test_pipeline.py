from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from kinact import Recognizer, train
from kinact.evaluation.matching import StreamScore
from kinact.evaluation.splicing import splice_clips
from kinact.evaluation.teaching import LoadedItem
from kinact.events import GesturePhase
from kinact.formats import Dataset, Item
from kinact.recognition.model import Model
from kinact.skeleton import BACKGROUND_LABEL, NOT_TRACKED, Span
from kinact.sources.performer import perform_gestures, perform_idle
from kinact.training.perceptron import weighting
from kinact.training.pipeline import Learner
from kinact.training.takes import UnlearnableGestureError

MOVEMENTS = ("wave", "circle", "kick", "shoulder-abduction", "t-pose")


def create_item(recording, *spans):
    return LoadedItem(f"{spans[0].label}.csv", Path(), None, spans, recording=recording)


def create_items(movement, label=None, count=3, **options):
    recordings = (perform_gestures([movement], seed=seed, rest=0.6, **options)[0] for seed in range(count))
    return [create_item(recording, Span(label or movement)) for recording in recordings]


def create_dataset(items, **fields):
    return Dataset("folder", Path("library"), tuple(items), **fields)


@cache
def train_movements(*movements):
    return train(
        create_dataset(item for movement in movements for item in create_items(movement, hold={"t-pose": 2}))
    )


def detect_labels(model, recording):
    return [event.label for event in Recognizer(model).run(recording)]


def find_spans(model, recording):
    recognizer = Recognizer(model)
    recognizer.run(recording)
    return [update for update in recognizer.updates if update.phase is GesturePhase.END and update.completed]


@pytest.mark.parametrize("tempo", [0.5, 1, 2])
def test_taught_gestures_fire_once_at_any_pace(tempo):
    assert detect_labels(
        train_movements(*MOVEMENTS), perform_gestures(MOVEMENTS, seed=9, tempo=tempo)[0]
    ) == [*MOVEMENTS]


@pytest.mark.parametrize("movement", ["wave", "kick", "lift-arms"])
def test_single_gesture_ignores_other_movement(movement):
    recording = perform_gestures(["duck", movement, "clap", "bow"], seed=9)[0]
    assert detect_labels(train_movements(movement), recording) == [movement]
    assert not detect_labels(train_movements(movement), perform_idle(20))


def test_side_and_direction_are_distinct():
    circle = perform_gestures(["circle"], seed=9)[0]
    backwards = replace(circle, positions=circle.positions[::-1])
    for recording, expected in ((circle, ["circle"]), (circle.mirrored(), []), (backwards, [])):
        assert detect_labels(train_movements("circle"), recording) == expected


def test_arm_gesture_fires_without_legs():
    recording = perform_gestures(["wave", "circle"], seed=9)[0]
    states = recording.states.copy()
    states[:, [*recording.layout.parts["left leg"], *recording.layout.parts["right leg"]]] = NOT_TRACKED
    assert detect_labels(train_movements(*MOVEMENTS), replace(recording, states=states)) == ["wave", "circle"]


@pytest.mark.parametrize(("amplitude", "expected_count"), [(1, 7), (0.45, 0)])
def test_only_whole_repetitions_are_counted(amplitude, expected_count):
    recording = perform_gestures(["shoulder-abduction"], seed=9, repetitions=7, pause=0, amplitude=amplitude)[
        0
    ]
    spans = find_spans(train_movements("shoulder-abduction"), recording)
    assert [span.count for span in spans] == list(range(1, expected_count + 1))
    assert not any(span.hold_seconds for span in spans)


@pytest.mark.parametrize("seconds", [2, 7, 30])
def test_hold_gives_one_span_of_its_length(seconds):
    (span,) = find_spans(train_movements(*MOVEMENTS), perform_gestures(["t-pose"], seed=9, hold=seconds)[0])
    assert (span.end - span.start, span.hold_seconds) == pytest.approx((seconds, seconds), abs=1)


def test_shorter_repetition_within_a_set_is_not_counted():
    whole, partial = (
        perform_gestures(["shoulder-abduction"], seed=9, rest=0.1, amplitude=amplitude)[0]
        for amplitude in (1, 0.62)
    )
    model = train_movements("shoulder-abduction")
    assert len(detect_labels(model, splice_clips([(partial, "")])[0])) == 1
    assert len(detect_labels(model, splice_clips([(clip, "") for clip in (whole, partial, whole)])[0])) == 2


def test_passing_through_taught_pose_is_no_hold():
    recording = perform_gestures(["lift-arms"], seed=9, repetitions=4, pause=0, hold=0, tempo=1.5)[0]
    assert detect_labels(train_movements("t-pose"), recording) == []


def test_hold_ends_when_its_limbs_are_untracked():
    recording = perform_gestures(["t-pose"], seed=9, hold=20)[0]
    arms = [*recording.layout.parts["left arm"][1:], *recording.layout.parts["right arm"][1:]]
    recording.states[np.ix_(recording.row_times > 8, arms)] = NOT_TRACKED
    (span,) = find_spans(train_movements(*MOVEMENTS), recording)
    assert (span.end, span.time) == pytest.approx((8, 10), abs=0.3)


def test_wave_is_not_a_hold():
    spans = find_spans(train_movements("wave"), perform_gestures(["wave"] * 4, seed=9)[0])
    assert [span.hold_seconds for span in spans] == [0] * 4


def test_progress_follows_movement():
    recording, (span,) = perform_gestures(["shoulder-abduction"], seed=9, intervals=True)
    recognizer = Recognizer(train_movements(*MOVEMENTS))
    (event,) = recognizer.run(recording)
    own = [update for update in recognizer.updates if update.label == event.label]
    times, progress = np.array([(update.time, update.progress) for update in own]).T
    fractions = (np.append(times, event.time) - span.start) / (span.end - span.start)
    assert fractions[0] < 0.4 < fractions[-1] < 0.72
    assert np.abs(progress - fractions[:-1]).mean() < 0.08


def test_push_and_run_give_same_results_for_two_bodies():
    first, second = (perform_gestures(MOVEMENTS[::step], seed=9, body=step + 2)[0] for step in (1, -1))
    row_count = min(len(first), len(second))
    positions = np.stack((first.positions[:row_count], second.positions[:row_count]), axis=1)
    recording = type(first).from_rows(
        first.layout, first.times[:row_count].repeat(2), np.concatenate(positions), [3, 1] * row_count
    )
    batch, live = Recognizer(train_movements(*MOVEMENTS)), Recognizer(train_movements(*MOVEMENTS))
    expected, events = batch.run(recording), [event for frame in recording for event in live.push(frame)]
    assert [(e.body, e.label, e.time) for e in events] == [(e.body, e.label, e.time) for e in expected]
    assert [event.label for event in events if event.body == 1] == [*MOVEMENTS[::-1]]


def test_background_suppresses_similar_movement():
    similar = perform_gestures(["shoulder-abduction"], seed=9, amplitude=0.78)[0]
    items = create_items("shoulder-abduction")
    assert detect_labels(train(create_dataset(items)), similar)
    model = train(
        create_dataset(items + create_items("shoulder-abduction", BACKGROUND_LABEL, amplitude=0.78))
    )
    assert not detect_labels(model, similar)
    assert detect_labels(model, perform_gestures(["shoulder-abduction"], seed=9)[0])


def test_cached_training_gives_same_file(tmp_path):
    items, learner = create_items("wave") + create_items("kick"), Learner()
    learner.train(create_dataset(items[:-1])).review()
    learner.train(create_dataset(items)).model.save(tmp_path / "cached")
    train(create_dataset(items)).save(tmp_path / "fresh")
    assert (tmp_path / "cached").read_bytes() == (tmp_path / "fresh").read_bytes()


def test_saved_model_gives_same_events(tmp_path):
    model, recording = train_movements(*MOVEMENTS), perform_gestures(MOVEMENTS, seed=9)[0]
    model.save(tmp_path / "model")
    assert Recognizer.load(tmp_path / "model").run(recording) == Recognizer(model).run(recording)
    assert tuple(Model.load(tmp_path / "model").examples) == model.labels


def test_untracked_gesture_is_refused_by_name():
    items = create_items("lift-arms")
    for item in items:
        item.recording.states[
            :, [*item.recording.layout.parts["left arm"], *item.recording.layout.parts["right arm"]]
        ] = 0
    with pytest.raises(UnlearnableGestureError, match=r"“lift-arms”.*not tracked") as raised:
        train(create_dataset(items + create_items("kick")))
    assert raised.value.labels == ("lift-arms",)


def test_unreadable_file_is_reported(tmp_path):
    items = [*create_items("kick"), Item("gone.csv", tmp_path / "gone.csv", None, (Span("kick"),))]
    with pytest.warns(UserWarning, match=r"gone\.csv"):
        assert train(create_dataset(items)).labels == ("kick",)


def test_review_names_correct_confused_and_scarce_gestures():
    items = (
        create_items("kick")
        + create_items("wave")
        + create_items("wave", "hello")
        + create_items("duck", count=1)
    )
    text = " ".join(Learner().train(create_dataset(items)).review())
    assert "held out of training: “kick”." in text
    assert "“wave” was confused with “hello”" in text
    assert "Record more takes of “duck”" in text


def test_perceptron_weight_and_template_penalty_are_continuous():
    weights = [weighting.compute_network_weight(count) for count in range(300)]
    odds = np.exp([-weighting.compute_template_penalty(count) for count in range(300)])
    assert (weights[0], odds[0], weights[-1], odds[-1].round(6)) == (0, 1, 1, 0)
    assert max(np.abs(np.diff(weights)).max(), np.abs(np.diff(odds)).max()) < 0.02


@pytest.mark.parametrize("point_counts", [(1, 20, 40), (1, 6, 12)])
def test_perceptron_and_templates_fire_once_together(monkeypatch, tmp_path, point_counts):
    monkeypatch.setattr(weighting, "_POINT_COUNTS", point_counts)
    monkeypatch.setattr("kinact.training.perceptron.phase_network._BATCH_SIZE", 32)
    labels = ("duck", "throw")
    performances = [
        perform_gestures([label], seed=seed, repetitions=3) for seed in range(4) for label in labels
    ]
    items = [create_item(recording, *spans) for recording, spans in performances] + create_items("wave")
    train(create_dataset(items)).save(tmp_path / "model")
    recognizer = Recognizer.load(tmp_path / "model")
    assert recognizer.model.components[0].network.labels == labels
    (recording, spans), score = perform_gestures([*labels, "wave", *labels], seed=9), StreamScore()
    events = recognizer.run(recording)
    score.add(events, spans, recording.duration)
    assert [event.label for event in events] == [*labels, "wave", *labels]
    assert sum(score.strict_hits[label] for label in labels) == 4


@pytest.mark.parametrize("has_action_point", [False, True])
def test_clap_is_cyclic_unless_labelled_with_action_point(has_action_point):
    recording, (span,) = perform_gestures(["clap"], intervals=True)
    time = span.start + 0.7 * (span.end - span.start)
    item = create_item(recording, Span("clap", time, time) if has_action_point else span)
    (gesture,) = train(create_dataset([item])).components[0].gestures
    assert [template.is_cyclic for template in gesture.templates] == [not has_action_point]
