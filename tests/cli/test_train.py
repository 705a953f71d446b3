import json
import shutil
from pathlib import Path

import pytest

from kinact import Recognizer
from kinact.formats import Dataset, Item, write_csv
from kinact.skeleton import BACKGROUND_LABEL, Span
from kinact.sources.performer import GESTURES, perform_gestures
from kinact.training.background import add_background
from tests.support.performed import write_people

LIBRARY = Path(__file__).parents[1] / "fixtures" / "library"


def detect_labels(recording):
    return [event.label for event in Recognizer.load("mine.joblib").run(recording)]


def test_train_writes_model_and_review(kinact):
    status, out, err = kinact("train", LIBRARY, "-o", "mine.joblib")
    assert (status, out) == (0, "")
    assert "Recognised in every take" in err
    assert detect_labels(perform_gestures(["clap", "kick", "circle"], seed=9)[0]) == ["clap", "circle"]


def test_train_beside_shipped_keeps_both(kinact):
    kinact("train", LIBRARY, "-o", "mine.joblib", "--beside-shipped")
    assert set(Recognizer.load("mine.joblib").labels) == {*GESTURES, "wave", "clap", "circle"}
    assert detect_labels(perform_gestures(["clap", "kick"], seed=9)[0]) == ["clap", "kick"]


@pytest.mark.parametrize(
    ("arguments", "expected_model"),
    [
        ((LIBRARY, "--beside-shipped", "controls"), "controls"),
        (("--beside-shipped", "Controls", LIBRARY), "controls"),
        ((LIBRARY, "--beside-shipped=controls"), "controls"),
        (("--beside-shipped", LIBRARY), "default"),
        (("--beside-shipped", "controls"), "default"),  # the only argument is the dataset
    ],
)
def test_train_beside_shipped_takes_optional_name(kinact, arguments, expected_model):
    shutil.copytree(LIBRARY, "controls")
    assert kinact("train", *arguments, "-o", "mine.joblib")[0] == 0
    expected_labels = {*Recognizer.load(expected_model).labels, "wave", "clap", "circle"}
    assert set(Recognizer.load("mine.joblib").labels) == expected_labels


def test_train_reports_omitted_background(kinact):
    Path("labels.csv").write_text("file,label\ntake.csv,clap\n")
    _, _, err = kinact("train", LIBRARY, "-o", "mine.joblib", "--background", ".")
    assert "Skipped 1 of 1 --background recordings" in err


def test_train_either_side_accepts_mirror_image(kinact):
    other_hand = perform_gestures(["circle"], seed=9)[0].mirrored()
    kinact("train", LIBRARY, "-o", "mine.joblib")
    assert detect_labels(other_hand) == []
    kinact("train", LIBRARY, "-o", "mine.joblib", "--either-side", "circle")
    assert detect_labels(other_hand) == ["circle"]


def test_train_applies_reading_options(kinact):
    kinact("train", LIBRARY, "-o", "mine.joblib", "--mirror")
    assert detect_labels(perform_gestures(["circle"], seed=9)[0].mirrored()) == ["circle"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("-o", "take.csv"), "is not a model"),
        (("-o", "nowhere/mine.joblib"), "no directory"),
        (("-o", "mine.joblib", "--either-side", "hop"), "no gesture 'hop'"),
        (("-o", "mine.joblib", "--beside-shipped=other"), "expected default or controls"),
    ],
)
def test_train_invalid_option_overwrites_nothing(kinact, arguments, message):
    before = Path("take.csv").read_bytes()
    status, _, err = kinact("train", LIBRARY, *arguments)
    assert status == 1
    assert message in err
    assert Path("take.csv").read_bytes() == before


def test_train_refuses_gesture_without_usable_take(kinact):
    Path("labels.csv").write_text("file,label,start,end\ntake.csv,duck,1.8,4\ntake.csv,kick,500,600\n")
    status, _, err = kinact("train", ".", "-o", "mine.joblib")
    assert status == 1
    assert "“kick” has no usable take" in err


def test_train_reports_unused_rows_and_files(kinact):
    Path("broken.csv").write_text("not a recording\n")
    Path("labels.csv").write_text(
        "file,label,start,end\ntake.csv,duck,1.8,4\ntake.csv,duck,500,600\nbroken.csv,duck,,\ngone.csv,duck,,\n"
    )
    status, _, err = kinact("train", ".", "-o", "mine.joblib")
    assert status == 0
    for name in ("take.csv, “duck” at 500 to 600 s", "broken.csv", "gone.csv"):
        assert err.count(f"Skipped {name}") == 1


def test_add_background_omits_equivalent_actions():
    def create_dataset(*labels):
        return Dataset("folder", Path(), tuple(Item(label, Path(), "1", (Span(label),)) for label in labels))

    _, added = add_background(create_dataset("Kick"), [create_dataset("jogging", "side-kick", "KICK")]).items
    assert (added.name, added.subject, added.spans) == ("jogging", None, (Span(BACKGROUND_LABEL),))


@pytest.mark.parametrize(("teacher_count", "expected_gestures"), [(0, 9), (2, 18)])
def test_evaluate_teaching_scores_continuous_recordings(kinact, teacher_count, expected_gestures):
    write_people(Path("people"))
    score = json.loads(
        kinact("evaluate-teaching", "people", "--takes", 1, "--teachers", teacher_count, "--json")[1]
    )
    assert score["gestures"] == expected_gestures
    assert score["f1_1s"] > 0.9


def test_evaluate_teaching_never_teaches_with_performer(kinact):
    rows = ["file,label,subject"]
    for subject, movement in (("ann", "wave"), ("[b]ob", "kick")):
        write_csv(perform_gestures([movement])[0], Path(f"{movement}.csv"))
        rows.append(f"{movement}.csv,greeting,{subject}")
    Path("labels.csv").write_text("\n".join(rows))
    status, out, _ = kinact("evaluate-teaching", ".", "--teachers", 1)
    assert status == 0
    assert [line.split()[:3] for line in out.splitlines()[1:]] == [
        ["[b]ob", "1", "0.000"],
        ["ann", "1", "0.000"],
        ["all", "2", "0.000"],
    ]
    assert "need at least 3" in kinact("evaluate-teaching", ".", "--teachers", 2)[2]
