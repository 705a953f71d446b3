import json
import shutil
from dataclasses import replace

import pytest

from kinact import read_dataset
from kinact.evaluation.streams import evaluate_stream
from kinact.recognition.model import Model
from kinact.recognition.provenance import TrainingSource, compute_fingerprint
from tests.support.performed import write_people


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return read_dataset(write_people(tmp_path_factory.mktemp("data") / "people"))


def create_model(*sources):
    return replace(Model.load(), training_sources=sources)


def test_evaluate_stream_finds_seen_subject_by_fingerprint(dataset, tmp_path):
    item = next(item for item in dataset.items if item.subject == "2")
    source = TrainingSource.from_fingerprints("people", [("other name", compute_fingerprint(item.load()))])
    renamed = read_dataset(shutil.copytree(dataset.directory, tmp_path / "renamed"))
    evaluation = evaluate_stream(renamed, None, create_model(source))
    assert evaluation.seen_subjects == {"2"}
    assert (evaluation.seen.gestures.total(), evaluation.unseen.gestures.total()) == (6, 12)


@pytest.mark.parametrize(("name", "expected"), [("People", {"1", "3"}), ("another dataset", set())])
def test_evaluate_stream_finds_seen_subjects_by_dataset_name(dataset, name, expected):
    model = create_model(TrainingSource(name, ("1", "3", "9")))
    assert evaluate_stream(dataset, None, model).seen_subjects == expected


@pytest.mark.parametrize(
    ("subjects", "expected_counts", "expected_text"),
    [
        (("1",), [6, 12], "those of the unseen subjects only"),
        (("1", "2", "3"), [18, None], "trained on all of these subjects"),
        (None, [None, None], "does not record its training data"),
    ],
)
def test_evaluate_command_separates_seen_and_unseen(
    kinact, dataset, tmp_path, subjects, expected_counts, expected_text
):
    create_model(*[TrainingSource("people", subjects)] * bool(subjects)).save(tmp_path / "model.joblib")
    arguments = "evaluate", dataset.directory, "--model", tmp_path / "model.joblib", "--jobs", 1
    results = json.loads(kinact(*arguments, "--json")[1])
    assert [results[key] and results[key]["gestures"] for key in ("seen", "unseen")] == expected_counts
    assert expected_text in " ".join(kinact(*arguments)[1].split())


def test_evaluate_stream_reports_unreadable_and_unlabelled_recordings(dataset, tmp_path):
    (tmp_path / "empty.csv").touch()
    first, second, third = dataset.items
    items = (first, replace(second, path=tmp_path / "empty.csv"), replace(third, spans=()))
    evaluation = evaluate_stream(replace(dataset, items=items), None, create_model())
    assert [name for name, _ in evaluation.skipped] == [second.name, third.name]
    assert evaluation.total.gestures.total() == 6
