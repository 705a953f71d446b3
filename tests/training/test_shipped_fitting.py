"""The shipped models' build command. Needs the `pretrain` dependency group."""

import numpy as np
import pytest
import typer

from kinact.features.streaming.stream import PoseStream
from kinact.formats import write_csv
from kinact.recognition.convolution import HEADING_LAGS, compute_inputs
from kinact.recognition.model import Model
from kinact.sources.performer import perform_gestures
from kinact.training.pretraining.shipped.__main__ import build_model
from kinact.training.pretraining.shipped.clips import DATASETS
from kinact.training.pretraining.shipped.recipes import RECIPES

torch = pytest.importorskip("torch")
fitting = pytest.importorskip("kinact.training.pretraining.shipped.fitting")


@pytest.fixture(scope="module")
def data_directory(tmp_path_factory):
    directory, recording = tmp_path_factory.mktemp("data"), perform_gestures(["kick"])[0]
    for name in DATASETS:
        (directory / name).mkdir()
        for subject in "12":
            write_csv(recording, directory / name / f"{subject}.csv")
        (directory / name / "labels.csv").write_text("file,label,subject\n1.csv,kick,1\n2.csv,kick,2\n")
    return directory


@pytest.mark.parametrize("name", RECIPES)
def test_build_model_is_seeded_and_records_training_subjects(name, data_directory, tmp_path):
    paths = [tmp_path / f"{index}.joblib" for index in range(3)]
    for path, seed in zip(paths, (0, 0, 1), strict=True):
        build_model(name, data_directory, path, hold_out=0, steps=2, seed=seed)
    assert paths[0].read_bytes() == paths[1].read_bytes() != paths[2].read_bytes()
    model = Model.load(paths[0])
    assert model.components[0].gestures == Model.load(name).components[0].gestures
    assert {(source.name, source.subjects) for source in model.training_sources} == {
        (dataset, ("2",)) for dataset in DATASETS
    }


def test_build_model_names_missing_dataset(tmp_path, capsys):
    with pytest.raises(typer.Exit):
        build_model("controls", tmp_path, tmp_path / "model.joblib")
    assert DATASETS[0] in capsys.readouterr().err


def test_exported_network_equals_trainable_network(monkeypatch):
    monkeypatch.setattr(fitting, "_DROPOUT", 0.0)
    torch.manual_seed(0)
    recording = perform_gestures(["throw"], rest=4)[0]
    (ticks,) = PoseStream(lambda *_: None).iter_ticks(recording)
    poses = ticks.poses[:, 0]
    lagged_poses = poses[np.maximum(np.arange(len(poses))[:, None] - HEADING_LAGS, 0)]
    inputs = compute_inputs(poses, lagged_poses.reshape(len(poses), -1)).astype(np.float32)[None]
    network = fitting._Network(inputs, RECIPES["default"])
    detector = network.export().create_detector()
    detector.update_bodies([], ticks.directions[0])
    detector.detect(ticks)
    expected = network(torch.from_numpy(inputs))[0, -1, 0].sigmoid().detach()
    np.testing.assert_allclose(detector.scores[0], expected, rtol=1e-4)
