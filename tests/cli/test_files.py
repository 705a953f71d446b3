"""`kinact info` and `kinact convert`."""

import json
from pathlib import Path

import pytest

from kinact import read
from kinact.skeleton import KINECT_V1
from tests.formats import published
from tests.formats.loggers import LOGGERS
from tests.formats.samples import assert_same_motion, get_wave, write_file


def test_info_prints_reader_notes(kinact, tmp_path):
    write_file(tmp_path, LOGGERS["bare millimetres"](get_wave())[0])
    status, out, _ = kinact("info", "log.csv")
    assert status == 0
    assert all(word in out for word in ("kinect-v2", "millimetres", "milliseconds", "Up: y"))
    summary = json.loads(kinact("info", "log.csv", "--json")[1])
    assert (summary["frames"], summary["joints"]) == (48, 25)


def test_info_lists_skipped_labels(kinact, tmp_path):
    published.write_files(tmp_path / "ut", published.format_utkinect(get_wave()))
    status, out, _ = kinact("info", "ut")
    assert status == 0
    assert "UTKinect" in out
    assert "wave-hands (1)" in out
    assert "s01_e01 walk" in out


def test_convert_preserves_motion(kinact, tmp_path):
    assert (
        kinact("convert", published.write_files(tmp_path, published.format_msrc12(get_wave())), "out.csv")[0]
        == 0
    )
    assert Path("out.csv").read_text().startswith("time,body,HipCenter_x,")
    assert_same_motion(read("out.csv"), get_wave(), KINECT_V1.joints)


@pytest.mark.parametrize("target", ["take.csv", "./take.csv", "other.csv", "labels.csv", "."])
def test_convert_never_overwrites(kinact, tmp_path, target):
    Path("other.csv").write_text("existing")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, _, err = kinact("convert", "take.csv", target)
    assert status == 1
    assert len(err.splitlines()) == 1
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_info_lists_unreadable_files(kinact, tmp_path):
    write_file(tmp_path / "set", LOGGERS["named"](get_wave())[0], "good.csv")
    write_file(tmp_path / "set", "time,Head_x\n", "[bold]bad.csv")
    write_file(tmp_path / "set", "file,label\ngood.csv,wave\n[bold]bad.csv,wave\n", "labels.csv")
    _, out, _ = kinact("info", "set")
    assert "Skipped     1\n" in out
    assert "[bold]bad.csv has no rows of numbers" in out
