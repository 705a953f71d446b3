import json
import subprocess
import sys

import pytest

from kinact.formats import write_csv
from kinact.recognition.model import Model
from kinact.sources.performer import perform_gestures, perform_idle
from tests.recorder.takes import add_takes, read_files
from tests.support.qt_fixtures import require_qt


def run_kinact(*arguments, cwd=None):
    command = [sys.executable, "-m", "kinact", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", timeout=300)


def test_record_leaves_trained_model(library, tmp_path):
    require_qt()
    add_takes(library, "wave")
    library.model_file.path.write_bytes(b"damaged")
    snapshot = tmp_path / "window.png"
    result = run_kinact(
        "record", library.directory, "demo", "--duration", 0.1, "--snapshot", snapshot, "--sensitivity", 0.7
    )
    assert result.returncode == 0, result.stderr
    model = Model.load(library.model_file.path)
    assert (model.labels, model.sensitivity) == (("wave",), 0.7)
    assert "kinact live --model" in result.stderr
    assert snapshot.stat().st_size > 10_000


def test_record_preserves_model_trained_with_background(library, tmp_path):
    require_qt()
    add_takes(library, "wave")
    (tmp_path / "background").mkdir()
    write_csv(perform_gestures(["duck"])[0], tmp_path / "background" / "duck.csv")
    options = "-o", library.model_file.path, "--background", tmp_path / "background"
    assert run_kinact("train", library.directory, *options).returncode == 0
    library.store.labels_path.touch()  # as copying the directory can do
    before = read_files(library.directory)
    result = run_kinact("record", library.directory, "demo", "--duration", 1)
    assert (result.returncode, "left unchanged" in result.stderr) == (0, True), result.stderr
    assert read_files(library.directory) == before


@pytest.mark.parametrize("source", ["demo", "camera"])
def test_record_refuses_source_as_library(tmp_path, source):
    result = run_kinact("record", source, cwd=tmp_path)
    assert (result.returncode, "Give a directory" in result.stderr) == (1, True)
    assert list(tmp_path.iterdir()) == []


def test_record_refuses_newer_format_without_writing(library):
    require_qt()
    library.add_take("a", perform_idle(0.5))
    (library.directory / "library.json").write_text(json.dumps({"version": 3}))
    before = read_files(library.directory)
    result = run_kinact("record", library.directory, "demo", "--duration", 0)
    assert (result.returncode, "newer version" in result.stderr) == (1, True)
    assert read_files(library.directory) == before


@pytest.mark.parametrize(
    "command",
    [
        "train . -o labels.csv",
        "convert {first} {second}",
        "convert {first} labels.csv",
        "detect {first} --log labels.csv",
        "detect {first} --log {second}",
    ],
)
def test_commands_do_not_overwrite_library_files(library, command):
    first, second = add_takes(library, "kick", count=2)
    before = read_files(library.directory)
    result = run_kinact(*command.format(first=first.file, second=second.file).split(), cwd=library.directory)
    assert result.returncode == 1, result.stderr
    assert read_files(library.directory) == before
