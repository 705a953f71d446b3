import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from kinact import ActionClassifier, CovP3DJ, read
from kinact.formats import write_csv
from kinact.recognition.model import get_shipped_model_path
from tests.support.clips import ACTIONS, get_clip

LABELS = ("=1+1", "clap, twice", "kück")


@pytest.fixture
def classes(kinact):
    """Write a directory per class, and new/ with an unlabelled clip of each action."""
    Path("new").mkdir()
    for action, label in zip(ACTIONS, LABELS, strict=True):
        Path("classes", label).mkdir(parents=True)
        for subject in range(2):
            write_csv(get_clip(action, subject), Path("classes", label, f"{subject}.csv"))
        write_csv(get_clip(action, 8), Path("new", f"@{action}.csv"))
    assert kinact("train-classifier", "classes", "-o", "clips.joblib")[0] == 0
    return Path("classes")


def read_table(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_classify_equals_estimator_fitted_in_python(kinact, classes):
    paths = sorted(classes.glob("*/*.csv"))
    fitted = ActionClassifier().fit([read(path) for path in paths], [path.parent.name for path in paths])
    status, out, _ = kinact("classify", "clips.joblib", "new", "--json")
    result = json.loads(out)
    assert (status, result["labels"]) == (0, list(LABELS))
    expected = fitted.predict_proba([read(row["path"]) for row in result["predictions"]])
    np.testing.assert_allclose([row["probabilities"] for row in result["predictions"]], expected, atol=1e-4)


def test_classify_reports_unreadable_file_and_continues(kinact, classes):
    Path("broken.csv").write_text("time,x\n")
    status, out, err = kinact("classify", "clips.joblib", "broken.csv", "new/@kick.csv")
    assert (status, out.split("\t")[:2]) == (1, ["@kick.csv", "kück"])
    assert "Skipped broken.csv" in err


def test_classify_table_escapes_text_only(kinact, classes):
    for _ in range(2):  # its own output may be replaced
        assert kinact("classify", "clips.joblib", "new", "-o", "out.csv")[0] == 0
    row = read_table("out.csv")[-1]
    assert (row["name"], row["label"], row["predicted"]) == ("'@wave.csv", "", "'=1+1")
    assert float(row["probability =1+1"]) == float(row["probability"]) > 0.9


def test_export_features_equals_transform(kinact, classes):
    for name in ("features.csv", "features.npz") * 2:
        assert kinact("export-features", classes, "-o", name, "--recipe", "covp3dj")[0] == 0
    rows, estimator = read_table("features.csv"), CovP3DJ()
    expected = estimator.fit_transform([read(row["path"]) for row in rows])
    names = estimator.get_feature_names_out().tolist()
    np.testing.assert_array_equal(
        np.array([[row[name] for name in names] for row in rows], np.float32), expected
    )
    assert rows[0]["label"] == "'=1+1"
    with np.load("features.npz") as archive:
        np.testing.assert_array_equal(archive["features"], expected)
        assert (archive["feature_names"].tolist(), archive["label"][0]) == (names, "=1+1")


def test_export_features_applies_read_options(kinact):
    assert kinact("export-features", "take.csv", "-o", "features.npz", "--mirror")[0] == 0
    with np.load("features.npz") as archive:
        np.testing.assert_allclose(
            archive["features"], ActionClassifier().transform([read("take.csv").mirrored()]), atol=1e-5
        )


def test_commands_do_not_overwrite_other_kinds(kinact, classes):
    shutil.copy(get_shipped_model_path(), "live.joblib")
    np.savez("other.npz", features=[1])
    kinact("export-features", "new", "-o", "features.csv")
    kinact("classify", "clips.joblib", "new", "-o", "predictions.csv")
    for *arguments, name in [
        ("train-classifier", classes, "live.joblib"),
        ("train-classifier", classes, "take.csv"),
        ("train", classes, "clips.joblib"),
        ("classify", "clips.joblib", "new", "take.csv"),
        ("classify", "clips.joblib", "new", "features.csv"),
        ("export-features", "new", "predictions.csv"),
        ("export-features", "new", "other.npz"),
    ]:
        content = Path(name).read_bytes()
        status, _, err = kinact(*arguments, "-o", name)
        assert (status, Path(name).read_bytes()) == (1, content)
        assert f"{name} exists" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("detect", "take.csv", "--model", "clips.joblib"), "is a clip classifier"),
        (("evaluate", "classes", "--model", "clips.joblib"), "kinact classify"),
        (("classify", get_shipped_model_path(), "take.csv"), "is a live model"),
        (("classify", "clips.joblib", "absent"), "no file or directory"),
        (("export-features", "new", "-o", "new/labels.csv"), "other than labels.csv"),
        (("train-classifier", "new", "-o", "other.joblib"), "no labelled actions"),
    ],
)
def test_invalid_argument_names_cause(kinact, classes, arguments, message):
    status, out, err = kinact(*arguments)
    assert (status, out) == (1, "")
    assert message in err
