import csv
import os
import re
import signal
import subprocess
import sys
import tempfile
import weakref
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

from kinact.errors import KinactError
from kinact.events import Origin
from kinact.outputs.summary import SummaryCollector, SummaryOutput, files, write_summary
from kinact.outputs.summary.collector import MAX_HISTORY_FRAMES
from tests.outputs.helpers import (
    MARKUP_LABEL,
    TIMEOUT_SECONDS,
    build_frame,
    build_pose,
    build_reading,
    build_update,
    compute_direction,
)


def send_end(output, start, label="duck", body=1, completed=True, **fields):
    update = build_update("end", label, body, start + 2, start, end=start + 2, completed=completed)
    output.send(build_reading(build_frame(start + 2), updates=[update], **fields))


def send_curl(output, start, peak, hold_seconds=0, label="curl"):
    """Send an elbow flexion from 0 to `peak` degrees and back, which takes 2 s plus the hold."""
    duration = 2 + hold_seconds
    times = np.arange(30 * duration + 1) / 30
    angles = np.interp(times, [0.1, 0.9, 1.1 + hold_seconds, duration - 0.1], [0, peak, peak, 0])
    poses = {angle: build_pose(forearm_right=compute_direction(angle)) for angle in set(angles)}
    end = build_update("end", label, 1, start + duration, start, completed=True, hold_seconds=hold_seconds)
    updates = {15: [build_update("start", label, start=start)], len(times) - 1: [end]}
    for index, (time, angle) in enumerate(zip(times, angles, strict=True)):
        output.send(
            build_reading(build_frame(start + time, pose=poses[angle]), updates=updates.get(index, ()))
        )


def get_set_sizes(collector):
    return [(each.number, each.label, len(each.repetitions)) for each in collector.get_summary().sets]


def read_table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def build_summary(label="curl"):
    send_curl(collector := SummaryCollector(), 0, 90, label=label)
    return collector.get_summary()


def test_collector_groups_sets_by_label_body_pause_and_discontinuity():
    collector = SummaryCollector()
    for start, label, body in [
        (0, "duck", 1),
        (2, "kick", 1),
        (4, "duck", 1),
        (4, "duck", 2),
        (13, "duck", 1),
    ]:
        send_end(collector, start, label, body)
    send_end(collector, 15, completed=False)
    send_end(collector, 24)
    send_end(collector, 26, is_discontinuity=True)
    assert get_set_sizes(collector) == [
        (1, "duck", 3),
        (2, "kick", 1),
        (3, "duck", 1),
        (4, "duck", 1),
        (5, "duck", 1),
    ]


@pytest.mark.parametrize("entry_seconds", [0.8, 3])
@pytest.mark.parametrize("start_offset", [-0.1, 0.4])
def test_collector_measures_hold_from_movement_onset(entry_seconds, start_offset):
    """The span of a hold covers only its pose. The other arm's movement is not part of the repetition."""
    collector, start = SummaryCollector(), 2 + entry_seconds + start_offset
    for time in np.arange(0, start + 5, 1 / 30):
        arm = compute_direction(abduction=np.interp(time, [2, 2 + entry_seconds], [0, 90]))
        other_arm = compute_direction(np.interp(time, [0.6, 1.3, 2], [0, 170, 0]))
        pose = build_pose(arm_right=arm, arm_left=other_arm)
        collector.send(build_reading(build_frame(time, pose=pose)))
    end = build_update("end", "t-pose", 1, start + 5, start, completed=True, hold_seconds=5)
    collector.send(build_reading(build_frame(start + 5, pose=pose), updates=[end]))
    (repetition,) = collector.get_summary().sets[0].repetitions
    assert str(repetition.joint) == "right shoulder"
    assert repetition.angles.degrees == pytest.approx(90, abs=3)


def test_collector_reset_restarts_numbering():
    collector = SummaryCollector()
    send_end(collector, 0, "kick")
    send_end(collector, 2)
    collector.reset()
    send_end(collector, 4)
    assert get_set_sizes(collector) == [(1, "duck", 1)]
    assert collector.get_summary().sets[0].repetitions[0].number == 1


def test_collector_counts_repetitions_beyond_capacity():
    collector = SummaryCollector(capacity=3)
    for index in range(5):
        send_end(collector, 2 * index)
    summary = collector.get_summary()
    assert (summary.omitted_count, [each.number for each in summary.sets[0].repetitions]) == (2, [3, 4, 5])


@pytest.mark.parametrize(("updates", "max_count"), [([], 452), ([build_update("start")], MAX_HISTORY_FRAMES)])
def test_collector_bounds_retained_frames(updates, max_count):
    collector, references = SummaryCollector(), []
    for index in range(MAX_HISTORY_FRAMES + 500):
        collector.send(build_reading(frame := build_frame(index / 30), updates=updates))
        references.append(weakref.ref(frame.positions))
    assert sum(reference() is not None for reference in references) <= max_count


def test_collector_forgets_sets_of_departed_bodies():
    collector = SummaryCollector(capacity=1)
    for body in range(200):
        send_end(collector, 5 * body, body=body)
    assert len(collector._latest_sets) < 10


def test_csv_has_durations_holds_and_ranges(tmp_path):
    with SummaryOutput(path := tmp_path / "summary.csv") as output:
        for start, peak, hold_seconds in [(0, 120, 0), (2, 60, 3), (7, 90, 200), (230, 45, 0)]:
            send_curl(output, start, peak, hold_seconds)
    assert [list(row.values())[:12] for row in read_table(path)] == [
        line.split(",")
        for line in (
            "1,curl,1,3,0.00,2.00,2.00,0.00,right elbow,0.0,120.0,120.0",
            "1,curl,2,3,2.00,7.00,5.00,3.00,right elbow,0.0,60.0,60.0",
            "1,curl,3,3,7.00,209.00,202.00,200.00,right elbow,0.0,90.0,90.0",
            "2,curl,1,1,230.00,232.00,2.00,0.00,right elbow,0.0,45.0,45.0",
        )
    ]


def test_csv_escapes_formulas_and_leaves_untracked_angles_empty(tmp_path):
    send_end(collector := SummaryCollector(), 0, "=1+1", origin=Origin("@source", "-item"))
    (row,) = read_table(write_summary(collector.get_summary(), tmp_path / "summary.CSV"))
    assert [row[key] for key in ("label", "source", "item", "range_degrees")] == [
        "'=1+1",
        "'@source",
        "'-item",
        "",
    ]


def test_html_is_self_contained_and_escapes_labels(tmp_path):
    send_curl(collector := SummaryCollector(), 0, 80, label=MARKUP_LABEL)
    send_end(collector, 30)
    page = write_summary(collector.get_summary(), tmp_path / "summary.html").read_text()
    assert not re.search(r"<img|<script|<link|https?:|url\(", page)
    assert "&lt;img src=x" in page
    assert "<td>80</td>" in page
    assert "not tracked" in page
    assert 'height="128.0"' in page  # 80 degrees fills the axis


@pytest.mark.parametrize("name", ["summary.csv", "summary.html"])
def test_write_summary_retains_earlier_summaries(tmp_path, name):
    for label in ("first", "second", "third"):
        os.utime(write_summary(build_summary(label), tmp_path / name), (1e9, 1e9))
    assert "third" in (tmp_path / name).read_text()
    contents = "".join(path.read_text() for path in tmp_path.glob("summary-2001-09-*"))
    assert "first" in contents
    assert "second" in contents


def test_write_summary_recognises_resaved_table(tmp_path):
    (path := tmp_path / "summary.csv").write_text('"Set";"Label";"Repetition";"Set_repetitions"\n1;curl;1;1')
    write_summary(build_summary(), path)
    assert len(list(tmp_path.iterdir())) == 2


def test_write_summary_uses_dated_name_if_earlier_one_is_locked(tmp_path, monkeypatch):
    path = write_summary(build_summary("first"), tmp_path / "summary.csv")
    monkeypatch.setattr(Path, "rename", Mock(side_effect=PermissionError(13, "in use")))
    new_path = write_summary(build_summary("second"), path)
    assert [read_table(each)[0]["label"] for each in (path, new_path)] == ["first", "second"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("summary.pdf", "expected .csv or .html"),
        ("missing/summary.csv", "Cannot write the summary"),
        ("take.csv/summary.csv", "Cannot write the summary"),
        ("x" * 300 + ".csv", "Cannot write the summary"),
        ("take.csv", "is not a Kinact summary"),
        ("directory.csv", "is not a Kinact summary"),
    ],
)
def test_summary_output_refuses_bad_path(tmp_path, name, message):
    (tmp_path / "take.csv").write_text("time,body\n")
    (tmp_path / "directory.csv").mkdir()
    with pytest.raises(KinactError, match=message):
        SummaryOutput(tmp_path / name)


def test_summary_output_writes_nothing_before_first_frame(tmp_path):
    SummaryOutput(tmp_path / "summary.csv").close()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["summary.csv", "summary.html"])
def test_summary_output_writes_empty_session(tmp_path, name):
    with SummaryOutput(tmp_path / name) as output:
        output.send(build_reading())
    assert re.search("range_degrees|No repetitions", (tmp_path / name).read_text())


def test_summary_output_falls_back_when_directory_disappears(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (directory := tmp_path / "usb").mkdir()
    send_end(output := SummaryOutput(directory / "summary.csv"), 0)
    directory.rmdir()
    with pytest.raises(KinactError, match=r"written to .*kinact-summary-"):
        output.close()
    assert [len(read_table(path)) for path in tmp_path.rglob("summary.csv")] == [1]


def test_summary_output_splits_long_run_without_loss(tmp_path):
    with SummaryOutput(tmp_path / "summary.csv", repetitions_per_file=3) as output:
        for index in range(7):
            send_end(output, 2 * index)
    numbers = sorted([row["repetition"] for row in read_table(path)] for path in tmp_path.iterdir())
    assert numbers == [["1", "2", "3"], ["4", "5", "6"], ["7"]]


def test_second_interrupt_does_not_abort_write(tmp_path, monkeypatch):
    send_end(output := SummaryOutput(path := tmp_path / "summary.csv"), 0)
    monkeypatch.setattr(files, "check_summary_path", lambda path: signal.raise_signal(signal.SIGTERM))
    previous_handler = signal.signal(signal.SIGTERM, handler := Mock(side_effect=RuntimeError))
    try:
        output.close()
    finally:
        assert signal.signal(signal.SIGTERM, previous_handler) is handler
    assert len(read_table(path)) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_signal_writes_summary(tmp_path, signal_number):
    command = [
        sys.executable,
        "-m",
        "kinact",
        "detect",
        *["demo"] * 500,
        "--spans",
        "--summary",
        "summary.csv",
    ]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        for _ in range(3):
            process.stdout.readline()
        process.send_signal(signal_number)
        process.communicate(timeout=TIMEOUT_SECONDS)
    assert process.returncode == 130
    assert [row["label"] for row in read_table(tmp_path / "summary.csv")][:2] == ["lift-arms", "duck"]
