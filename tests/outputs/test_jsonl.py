import json
from datetime import datetime
from pathlib import Path

import pytest

from kinact.errors import KinactError
from kinact.events import Event, Origin
from kinact.outputs import JsonLog
from tests.outputs.helpers import MAX_BODY_ID, build_reading, build_update

EVENT = Event(MAX_BODY_ID, '挥手 "a"\n', 0.75, 2.5)
READING = build_reading(events=[EVENT], updates=[build_update("start")], origin=Origin("library", "one.csv"))


def test_json_log_appends_one_line_per_event(tmp_path):
    JsonLog(path := tmp_path / "événements.jsonl").send(READING)
    JsonLog(path)(READING)
    first, _ = map(json.loads, path.read_text("ascii").splitlines())
    assert datetime.fromisoformat(first.pop("at")).tzinfo
    assert list(first.items()) == [
        ("source", "library"),
        ("item", "one.csv"),
        ("body", EVENT.body),
        ("label", EVENT.label),
        ("confidence", 0.75),
        ("time", 2.5),
    ]


@pytest.mark.parametrize(
    "content", [b"time,body\n0,1\n", b'{"frames": []}', b"{\n", b"\n\ntime", b"\x80\x04"]
)
def test_json_log_refuses_foreign_file(tmp_path, content):
    (path := tmp_path / "take.csv").write_bytes(content)
    with pytest.raises(KinactError, match="not a Kinact log"):
        JsonLog(path)
    assert path.read_bytes() == content


def test_json_log_terminates_truncated_line(tmp_path):
    (path := tmp_path / "log").write_text('{"source": "dem')
    JsonLog(path).send(READING)
    assert json.loads(path.read_text().splitlines()[1])["time"] == 2.5


def test_json_log_recreates_rotated_file(tmp_path):
    log = JsonLog(path := tmp_path / "log")
    path.rename(tmp_path / "yesterday")
    log.send(READING)
    assert json.loads(path.read_text())["source"] == "library"


@pytest.mark.parametrize("name", ["", "missing/log"])
def test_json_log_refuses_unwritable_path(tmp_path, name):
    with pytest.raises(KinactError, match="Cannot write the log"):
        JsonLog(tmp_path / name)


def test_json_log_refuses_fifo(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "is_fifo", lambda path: True)
    with pytest.raises(KinactError, match="is a pipe"):
        JsonLog(tmp_path / "log")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_full_disk_is_reported_and_other_outputs_complete(kinact):
    status, out, err = kinact("detect", "take.csv", "--log", "/dev/full", "--summary", "summary.csv")
    assert (status, len(out.splitlines()), err.count("No space left")) == (1, 2, 1)
    assert len(Path("summary.csv").read_text().splitlines()) == 3
