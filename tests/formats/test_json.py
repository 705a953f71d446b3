import json

import numpy as np
import pytest

from kinact import read
from kinact.formats.text import json_stream
from tests.formats import published
from tests.formats.loggers import LOGGERS
from tests.formats.samples import assert_same_motion, get_wave, write_and_read, write_file


@pytest.mark.parametrize("logger", [name for name in LOGGERS if name.startswith("json")])
@pytest.mark.parametrize("chunk_count", [3, 4.7])
def test_chunked_log_equals_whole_log(tmp_path, monkeypatch, logger, chunk_count):
    text, _ = LOGGERS[logger](get_wave())
    expected = write_and_read(tmp_path, text)
    monkeypatch.setattr(json_stream, "BLOCK_LENGTH", int(len(text) / chunk_count) - 1)
    assert len(list(json_stream.iter_json_chunks(tmp_path / "log.csv"))) > 1
    actual = write_and_read(tmp_path, text)
    assert_same_motion(actual, expected, metres=0, seconds=0)
    np.testing.assert_array_equal(actual.states, expected.states)


@pytest.mark.parametrize("writer", [published.format_azure, published.format_zed, published.format_openpose])
def test_chunked_export_equals_whole_export(tmp_path, monkeypatch, writer):
    path = published.write_files(tmp_path, writer(get_wave()))
    expected = read(path)
    monkeypatch.setattr(json_stream, "BLOCK_LENGTH", 5000)
    assert_same_motion(read(path), expected, metres=0, seconds=0)


@pytest.mark.parametrize("block_length", [7, 40, 61, 150])
def test_iter_json_chunks_yields_each_record_once(tmp_path, monkeypatch, block_length):
    monkeypatch.setattr(json_stream, "BLOCK_LENGTH", block_length * 4)
    sessions = {name: [{"note": 'a]}"\\', "index": index} for index in range(50)] for name in ("[a", "b")}
    path = write_file(tmp_path, json.dumps({"rate": 30, "sessions": sessions}))
    actual = {"[a": [], "b": []}
    for document in json_stream.iter_json_chunks(path):
        assert document["rate"] == 30
        for name, records in document["sessions"].items():
            actual[name] += records
    assert actual == sessions


def test_irregular_records_are_read_in_order(tmp_path):
    def create_body(body, x):
        return {"id": body, "joints": {"Head": [x, 0.5, 2.5], "HandLeft": [x, 0.1, 2.3]}}

    frames = [
        {"time": index / 30, "bodies": [create_body(1, -0.5), create_body(2, 0.5)]} for index in range(12)
    ]
    frames[0]["bodies"] = []
    frames[1]["bodies"][0]["joints"]["HandLeft"] = None
    frames[2]["bodies"][0]["comment"] = "extra key"
    del frames[3]["bodies"][1]["joints"]["Head"]
    frames[4]["bodies"][1]["joints"]["Head"][0] = float("nan")
    recording = write_and_read(tmp_path, json.dumps(frames))
    assert (len(recording), recording.row_bodies.tolist()) == (12, [1, 2] * 11)
    assert np.argwhere(recording.states == 0).tolist() == [[0, 1], [5, 0], [7, 0]]
