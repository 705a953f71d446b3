from dataclasses import replace

import pytest

from kinact import Recognizer, read_dataset
from kinact.evaluation.streams import evaluate_stream
from kinact.recognition.model import SHIPPED_MODEL_NAMES, Model, get_shipped_model_path
from kinact.skeleton import KINECT_V2, NOT_TRACKED
from kinact.sources.performer import CONTROL_GESTURES, GESTURES, perform_gestures, perform_idle

ARM_GESTURES = [label for label in CONTROL_GESTURES if label != "jump"]


def detect_labels(name, recording):
    return [event.label for event in Recognizer.load(name).run(recording)]


def test_shipped_labels_have_documented_order():
    assert (
        " ".join(Model.load("controls").labels) == "swipe-left swipe-right wave raise-hand push jump t-pose"
    )
    assert " ".join(Model.load().labels) == (
        "lift-arms duck push-right goggles wind-up shoot bow throw had-enough change-weapon beat-both kick"
    )


@pytest.mark.parametrize("name", SHIPPED_MODEL_NAMES)
def test_shipped_model_holds_no_recording_and_lists_its_data(name):
    model = Model.load(name)
    subjects = {source.name: source.subjects for source in model.training_sources}
    assert not model.examples
    assert get_shipped_model_path(name).stat().st_size < 1e6
    assert (len(subjects["msrc12"]), len(subjects["kinder-gator"])) == (20, 20)
    assert not subjects.keys() & {"video", "kinect"}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("name", "labels"), [("default", GESTURES), ("controls", CONTROL_GESTURES)])
def test_shipped_model_recognises_demo(name, labels, seed):
    assert detect_labels(name, perform_gestures(labels, seed=seed)[0]) == list(labels)


def test_controls_mirror_image_reverses_only_swipes():
    labels = detect_labels("controls", perform_gestures(CONTROL_GESTURES)[0].mirrored())
    assert labels == ["swipe-right", "swipe-left", *CONTROL_GESTURES[2:]]


def test_controls_recognises_arm_gestures_without_hips_or_legs():
    recording = perform_gestures(ARM_GESTURES)[0]
    states = recording.states.copy()
    states[:, [*KINECT_V2.parts["left leg"], *KINECT_V2.parts["right leg"]]] = NOT_TRACKED
    assert detect_labels("controls", replace(recording, states=states)) == ARM_GESTURES


@pytest.mark.parametrize("sitting", [False, True])
def test_controls_ignores_idle_body(sitting):
    assert detect_labels("controls", perform_idle(300, sitting=sitting, noise=2)) == []


def test_default_ignores_push_to_the_left():
    assert detect_labels("default", perform_gestures(["push-right"] * 3)[0].mirrored()) == []


def test_controls_recognises_unseen_dataset(data):
    dataset = read_dataset(data / "video" / "kinect")
    items = tuple(item for item in dataset.items if item.spans[0].label in CONTROL_GESTURES)
    evaluation = evaluate_stream(replace(dataset, items=items), None, Model.load("controls"))
    assert evaluation.unseen.gestures.total() == 48
    assert evaluation.unseen.summary()["f1_1s"] >= 0.9
