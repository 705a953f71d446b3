import json
from pathlib import Path

import pytest

from kinact.evaluation import clip_scores
from tests.support.performed import write_people

LABELS = ("<script>wave", "clap", "kick")


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return write_people(tmp_path_factory.mktemp("data") / "people", names=LABELS)


def run_evaluate(kinact, *arguments):
    status, out, err = kinact("evaluate", *arguments, "--json", "--jobs", 1)
    assert status == 0, err
    return json.loads(out)


@pytest.mark.parametrize(
    ("recipe", "expected_estimator"),
    [
        ("kinact", "ActionClassifier()"),
        ("covp3dj", "CovP3DJ()"),
        ("cov3dj", "CovP3DJ(whole_body=True)"),
        ("Shape-PCA", "ShapePCA()"),
    ],
)
def test_recipe_selects_estimator(kinact, dataset, monkeypatch, recipe, expected_estimator):
    estimators, score_folds = [], clip_scores.score_folds

    def record_estimator(estimator, *arguments):
        estimators.append(repr(estimator))
        return score_folds(estimator, *arguments)

    monkeypatch.setattr(clip_scores, "score_folds", record_estimator)
    result = run_evaluate(kinact, dataset, "--recipe", recipe)
    assert (estimators, result["accuracy"]) == ([expected_estimator], 1)
    assert [(fold["train"], fold["test"]) for fold in result["folds"]] == [(12, 6)] * 3


def test_json_and_report_show_misclassified_clip(kinact, tmp_path):
    labels_path = write_people(tmp_path / "people", names=LABELS) / "labels.csv"
    labels_path.write_text(labels_path.read_text().replace("kick", "clap", 1))
    result = run_evaluate(kinact, "people", "--protocol", "subjects:2,3", "--report", "out")
    assert (result["labels"], result["confusion_matrix"]) == (list(LABELS), [[2, 0, 0], [0, 2, 1], [0, 0, 1]])
    (error,) = (row for row in result["predictions"] if row["label"] != row["predicted"])
    assert [error[key] for key in ("subject", "label", "predicted", "fold")] == ["1", "clap", "kick", 0]
    assert [(row["recall"], row["precision"]) for row in result["per_label"]] == [
        (1, 1),
        (2 / 3, 1),
        (1, 0.5),
    ]
    page = Path("out/index.html").read_text()
    assert all(text in page for text in ("Confusion matrix", "clap, predicted as kick", "&lt;script&gt;wave"))
    assert not any(text in page for text in ("<script", "src=", "href="))


def test_stream_k_fold_holds_out_subjects(kinact, dataset):
    result = run_evaluate(kinact, dataset, "--stream", "--protocol", "2-fold")
    assert result["folds"] == [{"train": ["2"], "test": ["1", "3"]}, {"train": ["1", "3"], "test": ["2"]}]
    assert (result["gestures"], result["f1_1s"], result["false_per_minute"]) == (18, 1, 0)


def test_model_confusion_matrix_counts_every_gesture_and_event(kinact, dataset):
    result = run_evaluate(kinact, dataset, "--model", "shipped", "--report", "out")
    assert {row["label"]: row["missed"] for row in result["per_label"] if row["gestures"]} == {
        "<script>wave": 6,
        "clap": 6,
        "kick": 0,
    }
    matrix, kick = result["confusion_matrix"], result["labels"].index("kick")
    assert (result["labels"][-1], matrix[kick][kick]) == ("none", 6)
    assert (sum(map(sum, matrix[:-1])), sum(sum(row[:-1]) for row in matrix)) == (18, result["events"])
    assert "Confusion matrix" in Path("out/index.html").read_text()


def test_read_options_apply_and_skipped_clips_are_named(kinact, dataset):
    status, out, err = kinact("evaluate", dataset, "--rate", 60, "--recipe", "shape-pca", "--json")
    skipped = json.loads(out)["skipped"]
    assert (status, len(skipped)) == (0, 9)
    assert all("past the end" in row["why"] and f"Skipped {row['name']}" in err for row in skipped)


def test_report_does_not_overwrite_other_page(kinact, dataset):
    Path("index.html").write_text("mine")
    assert kinact("evaluate", dataset, "--report", ".")[0] == 1
    assert Path("index.html").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--recipe", "magic"), "no recipe"),
        (("--protocol", "paper"), "No paper"),
        (("--protocol", "subjects:9"), "no subject 9"),
        (("--protocol", "subjects:1,2,3"), "none to test on"),
        (("--stream", "--protocol", "leave-one-out"), "split by subject"),
        (("--model", "shipped", "--background", "."), "without --model"),
    ],
)
def test_invalid_option_names_cause(kinact, dataset, arguments, message):
    status, out, err = kinact("evaluate", dataset, *arguments)
    assert (status, out) == (1, "")
    assert message in err


@pytest.mark.parametrize(
    ("name", "recipe", "minimum", "maximum"),
    [
        ("msr-action3d", "kinact", 0.945, 1),
        ("utkinect", "kinact", 0.98, 1),
        ("florence3d", "kinact", 0.968, 1),
        ("msr-action3d", "covp3dj", 0.89, 0.92),
        ("cmu-mocap", "shape-pca", 0.9245, 0.97),
    ],
)
def test_paper_protocol_accuracy_and_calibration(kinact, data, name, recipe, minimum, maximum):
    result = run_evaluate(kinact, data / name, "--recipe", recipe)
    assert minimum <= result["accuracy"] <= maximum
    probabilities = [row["probability"] for row in result["predictions"]]
    assert sum(probabilities) / len(probabilities) == pytest.approx(result["accuracy"], abs=0.07)
    if name == "msr-action3d":
        assert [fold["test"] for fold in result["folds"]] == [92, 112, 105]


def test_stream_f1_on_held_out_subjects(kinact, data):
    assert run_evaluate(kinact, data / "utkinect", "--stream")["f1_1s"] >= 0.75


def test_papers_reports_shortfall(kinact, data):
    status, out, _ = kinact("papers", data / "florence3d", "--report", "out")
    assert status == 0
    assert all(text in " ".join(out.split()) for text in ("91.00", "short of its paper"))
    assert "Florence3D: accuracy by level" in Path("out/index.html").read_text()
