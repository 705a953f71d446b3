import json
import tracemalloc

import pytest

from kinact import KinactError, read
from kinact.formats import limits
from kinact.formats.logs import reader as log_reader
from kinact.formats.text import json_stream, numeric
from tests.formats import published
from tests.formats.loggers import LONG_FORM
from tests.formats.samples import get_wave, write_and_read, write_file


@pytest.mark.parametrize(
    ("writer", "edit"),
    [(published.format_bvh, ("Frames: 2", f"Frames: {10**12}")), (published.format_ntu, ("48", f"{10**12}"))],
)
def test_read_rejects_stated_frame_count_over_limit(tmp_path, writer, edit):
    files = {name: text.replace(*edit, 1) for name, text in writer(get_wave()).items()}
    with pytest.raises(KinactError, match="1,000,000,000,000 frames"):
        read(published.write_files(tmp_path, files))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("deep.json", "[" * 10**5, "levels of nesting"),
        (
            "deep.bvh",
            "HIERARCHY\n" + "ROOT a\n{\n" * 100 + "MOTION Frames: 1 Frame Time: 1",
            "levels of nesting",
        ),
        ("wide.csv", "1.5," * 10**4, "columns"),
        ("long.csv", "1" * 2**21, "characters in a line"),
    ],
    ids=lambda value: value[:12],
)
def test_limit_error_states_limit(tmp_path, name, text, message):
    with pytest.raises(KinactError, match=f"{message}, and Kinact reads at most"):
        write_and_read(tmp_path, text, name)


def assert_rejected_in_bounded_memory(path, message):
    tracemalloc.start()
    try:
        with pytest.raises(KinactError, match=message):
            read(path)
        assert tracemalloc.get_traced_memory()[1] < 30e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("name", "limit"), [("a.csv", limits.MAX_BYTES), ("a.json", limits.MAX_JSON_BYTES)])
def test_oversized_file_is_not_loaded(tmp_path, name, limit):
    with (tmp_path / name).open("wb") as file:
        file.write(b"[1,2,3]\n" * 2000)
        file.truncate(limit + 1)
    assert_rejected_in_bounded_memory(tmp_path / name, "bytes")


def test_table_one_frame_over_limit_is_not_loaded(tmp_path):
    text = b"time,Head_x,Head_y,Head_z\n" + b"1.5,0,1,2.5\n" * (limits.MAX_FRAMES + 1)
    assert_rejected_in_bounded_memory(write_file(tmp_path, text), "5,000,001 frames")


@pytest.mark.parametrize(
    ("prefix", "record", "suffix"),
    [
        (b"[", b"[1,2,3],", b"[1,2,3]]"),
        (b"", b'{"t":1}\n', b'{"t":1}'),
        (b'{"joint_names":["PELVIS"],"frames":[', b"{},", b"{}]}"),
    ],
    ids=["list", "lines", "azure"],
)
def test_json_one_frame_over_limit_is_not_loaded(tmp_path, monkeypatch, prefix, record, suffix):
    monkeypatch.setattr(json_stream, "BLOCK_LENGTH", 2**16)
    path = write_file(tmp_path, prefix + record * limits.MAX_FRAMES + suffix, "a.json")
    assert_rejected_in_bounded_memory(path, "5,000,001 (frames|rows)")


def test_long_form_json_records_do_not_count_as_frames(tmp_path, monkeypatch):
    for module in (json_stream, log_reader, limits):
        monkeypatch.setattr(module, "MAX_FRAMES", 48)
    monkeypatch.setattr(json_stream, "BLOCK_LENGTH", 2**14)
    wave = get_wave()
    records = [
        {"time": time, "joint": joint, "x": x, "y": y, "z": z}
        for time, positions in zip(wave.times.tolist(), wave.positions.tolist(), strict=True)
        for joint, (x, y, z) in zip(wave.layout.joints, positions, strict=True)
    ]
    assert len(write_and_read(tmp_path, json.dumps(records), "a.json")) == 48
    assert json_stream.count_records_if_many(tmp_path / "a.json") == len(records)


def test_long_form_lines_do_not_count_as_frames(tmp_path, monkeypatch):
    monkeypatch.setattr(numeric, "_MIN_COUNTED_BYTES", 0)
    monkeypatch.setattr(limits, "MAX_FRAMES", 48)
    assert len(write_and_read(tmp_path, LONG_FORM(get_wave())[0])) == 48
