import json
import os
import pickle
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

from kinact import ActionClassifier, CovP3DJ, KinactError, Recognizer, ShapePCA, read_dataset
from kinact.estimators import load_classifier, save_classifier
from kinact.recognition.model import get_shipped_model_path
from kinact.recognition.model_file import CLIP_CLASSIFIER, read_model_file, write_model_file
from kinact.recognition.schema import pack_array
from tests.support.clips import get_clips

FIXTURES = Path(__file__).parents[1] / "fixtures"
ESTIMATORS = {
    "ridge": ActionClassifier(),
    "svm": CovP3DJ(levels=np.int64(1)),
    "forest": CovP3DJ(levels=1, classifier="forest"),
    "neighbors": ShapePCA(n_neighbors=3),
}


@cache
def get_fitted(name):
    return clone(ESTIMATORS[name]).fit(*get_clips(range(2)))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "classifier.joblib"


@pytest.mark.parametrize("name", ESTIMATORS)
def test_round_trip_preserves_probabilities(path, name):
    save_classifier(get_fitted(name), path)
    loaded, (clips, labels) = load_classifier(path), get_clips([8])
    np.testing.assert_array_equal(loaded.predict_proba(clips), get_fitted(name).predict_proba(clips))
    assert list(loaded.predict(clips)) == labels


def test_round_trip_preserves_integer_labels(path):
    clips, _ = get_clips([0])
    save_classifier(ShapePCA().fit(clips, [5, -1, 2]), path)
    assert load_classifier(path).predict(clips).tolist() == [5, -1, 2]


@pytest.mark.parametrize("name", ESTIMATORS)
def test_format_1_fixture_gives_stored_probabilities(name):
    """A change to a descriptor fails here: it would invalidate the classifiers that users have saved."""
    clips = [item.load() for item in read_dataset(FIXTURES / "library").items]
    expected = json.loads((FIXTURES / "classifier-1/log-probabilities.json").read_text())[name]
    actual = load_classifier(FIXTURES / f"classifier-1/{name}.joblib").predict_proba(clips)
    np.testing.assert_allclose(np.log(actual), expected, atol=0.1 if name == "forest" else 0.005)


def test_load_refuses_other_kind_of_file(path):
    save_classifier(get_fitted("svm"), path)
    with pytest.raises(KinactError, match=r"is a clip classifier.*kinact classify"):
        Recognizer.load(path)
    with pytest.raises(KinactError, match=r"is a live model.*kinact train-classifier"):
        load_classifier(get_shipped_model_path())


def test_load_does_not_execute_pickle(path):
    class DirectoryCreator:
        def __reduce__(self):
            return os.mkdir, (str(path.parent / "created"),)

    path.write_bytes(pickle.dumps(DirectoryCreator()))
    with pytest.raises(KinactError, match="could run code"):
        load_classifier(path)
    assert not (path.parent / "created").exists()


def test_load_detects_changed_byte(path):
    save_classifier(get_fitted("svm"), path)
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    with pytest.raises(KinactError, match="checksum"):
        load_classifier(path)


@pytest.mark.parametrize(
    ("name", "section", "key", "value", "message"),
    [
        ("ridge", "parameters", "blocks", ["pace"], "classifier.landmarks.shape"),
        ("ridge", "parameters", "blocks", ["unknown"], r"parameters.blocks\[0\] is 'unknown'"),
        ("svm", "parameters", "levels", 99, "parameters.levels is 99"),
        ("svm", "classifier", "window_count", 7, "a divisor of 600"),
        ("svm", "classifier", "kind", "kernel-ridge", "classifier.kind"),
        ("forest", "classifier", "trees", [pack_array(np.zeros((1, 4)))], "follow their parents"),
        ("neighbors", "classifier", "codes", pack_array(np.arange(6.0)), "from 0 to 2"),
    ],
)
def test_load_names_invalid_field(path, name, section, key, value, message):
    save_classifier(get_fitted(name), path)
    content = read_model_file(path, lambda stored, version: stored.value, CLIP_CLASSIFIER)
    content[section][key] = value
    write_model_file(path, content, CLIP_CLASSIFIER)
    with pytest.raises(KinactError, match=message):
        load_classifier(path)
