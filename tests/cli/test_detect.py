import csv
import json
import os
import signal
import subprocess
import sys

import pytest

from kinact.formats import read, write_csv
from kinact.outputs import JsonLog
from kinact.recognition.recognizer import Recognizer
from kinact.runtime.terminal import ConsoleOutput
from kinact.sources import registry
from kinact.sources.performer import merge_recordings, perform_gestures
from tests.outputs.helpers import Receiver
from tests.sources.helpers import ScriptedSource, list_kinact_threads, write_dataset


def parse_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def list_labels(text):
    return [event["label"] for event in parse_lines(text)]


def run_with_closed_stdout(*arguments):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(
        [sys.executable, "-m", "kinact", *arguments], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    return result


@pytest.fixture(params=["take.csv", "kinect"])
def source(request, monkeypatch):
    """Return the name of a file, or of a sensor that delivers the same frames."""
    monkeypatch.setitem(registry.SOURCES, "kinect", lambda *_: ScriptedSource(*read("take.csv"), EOFError()))
    return request.param


def test_lines_equal_python_events(kinact):
    status, stdout, stderr = kinact("detect", "./take.csv", "take.csv")
    expected = [
        {
            "source": name,
            "body": 1,
            "label": event.label,
            "confidence": pytest.approx(event.confidence, abs=1e-4),
            "time": pytest.approx(event.time),
        }
        for name in ("./take.csv", "take.csv")
        for event in Recognizer.load().run(read("take.csv"))
    ]
    assert (status, parse_lines(stdout), stderr) == (0, expected, "")
    assert list_labels(stdout) == ["duck", "kick"] * 2


def test_duration_is_stream_time(kinact):
    assert list_labels(kinact("detect", "take.csv", "--duration", "5")[1]) == ["duck"]
    assert kinact("detect", "demo", "--duration", "0") == (0, "", "")


def test_duration_covers_whole_dataset(kinact, tmp_path):
    (directory := tmp_path / "library").mkdir()
    first_item = write_dataset(directory).items[0]
    stdout = kinact("detect", "library", "--duration", first_item.load().duration + 0.5)[1]
    assert list_labels(stdout) == ["duck"]


@pytest.mark.parametrize("options", [[], ["--control", "nearest"]])
def test_end_of_each_file_ends_open_gesture(kinact, options):
    duration = parse_lines(kinact("detect", "take.csv")[1])[0]["time"] + 0.1
    stdout = kinact("detect", "take.csv", "./take.csv", "--spans", "--duration", duration, *options)[1]
    spans = [(span["source"], span["label"], span["count"]) for span in parse_lines(stdout)]
    assert spans == [("take.csv", "duck", 1), ("./take.csv", "duck", 1)]


def test_unreadable_source_or_item_does_not_stop_others(kinact, tmp_path):
    (library := tmp_path / "library").mkdir()
    duck, kick, arms = write_dataset(library).items
    kick.path.write_text("not a recording")
    status, stdout, stderr = kinact("detect", "missing.csv", "library", "take.csv")
    assert [event.get("item") for event in parse_lines(stdout)] == [duck.name, arms.name, None, None]
    missing_message, item_message = stderr.splitlines()
    assert (status, "missing.csv" in missing_message, kick.name in item_message) == (1, True, True)


def test_outputs_receive_every_event(kinact, tmp_path, source):
    with Receiver() as receiver:
        status, stdout, _ = kinact("detect", source, "--osc", receiver.address, "--log", "log.jsonl")
        events = (
            message for message in iter(receiver.receive_message, None) if message[0] == "/kinact/event"
        )
        assert [next(events)[1], next(events)[1]] == ["duck", "kick"]
    assert (status, {event["source"] for event in parse_lines(stdout)}) == (0, {source})
    assert list_labels(stdout) == list_labels((tmp_path / "log.jsonl").read_text()) == ["duck", "kick"]
    assert not list_kinact_threads()


def test_failing_output_is_reported_once_and_loses_no_line(kinact, monkeypatch, source):
    def fail(*_):
        raise OSError("unplugged")

    monkeypatch.setattr(JsonLog, "send", fail)
    status, stdout, stderr = kinact("detect", source, "--log", "log.jsonl")
    assert (status, list_labels(stdout), stderr.count("failed: unplugged")) == (1, ["duck", "kick"], 1)


def test_continuous_output_receives_confidences_from_file(kinact):
    with Receiver() as receiver:
        _, stdout, _ = kinact("detect", "take.csv", "--wekinator", "--osc", receiver.address)
        address, *values = receiver.receive_message()
    assert (address, len(values), list_labels(stdout)) == ("/wek/outputs", 12, ["duck", "kick"])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], [(1, "duck"), (1, "kick"), (2, "bow"), (2, "lift-arms")]),
        (["--control", "nearest"], [(1, "duck"), (1, "kick")]),
        (["--zone", "-2:-0.5,1:5"], [(2, "bow"), (2, "lift-arms")]),
        (["--control", "Raise hand", "--zone", "0:1,1:5"], []),
    ],
)
def test_control_governs_stdout_and_log(kinact, tmp_path, source, options, expected):
    user = perform_gestures(["duck", "kick"], position=(0.3, 2.2), rest=3)[0]
    bystander = perform_gestures(["bow", "lift-arms"], body=2, position=(-1, 3.4))[0]
    write_csv(merge_recordings(user, bystander), tmp_path / "take.csv")
    _, stdout, _ = kinact("detect", source, "--log", "log.jsonl", *options)
    for text in (stdout, (tmp_path / "log.jsonl").read_text()):
        assert sorted((event["body"], event["label"]) for event in parse_lines(text)) == expected


def read_summary_rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


@pytest.mark.parametrize(
    "options", [[], ["--summary", "s.csv"], ["--summary", "s.csv", "--control", "nearest"]]
)
def test_counts_continue_across_new_tracking_ids(kinact, tmp_path, source, options):
    parts = [perform_gestures(["duck"], body=body)[0] for body in (1, 7, 8)]
    delays = [index * (parts[0].duration + 0.2) for index in range(3)]
    write_csv(merge_recordings(*parts, delays=delays), tmp_path / "take.csv")
    spans = parse_lines(kinact("detect", source, source, "--spans", *options)[1])
    assert [(span["body"], span["count"]) for span in spans] == [(1, 1), (7, 2), (8, 3)] * 2
    if options:
        rows = read_summary_rows(tmp_path / "s.csv")
        assert [row["set"] + row["repetition"] for row in rows] == ["11", "12", "13", "21", "22", "23"]


def test_signal_during_delivery_reaches_every_output(kinact, monkeypatch, tmp_path):
    send = ConsoleOutput.send

    def send_and_interrupt(self, reading):
        send(self, reading)
        if any(update.end is not None and update.completed for update in reading.updates):
            signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(ConsoleOutput, "send", send_and_interrupt)
    status, stdout, _ = kinact("detect", "take.csv", "--spans", "--summary", "s.csv")
    summary_labels = [row["label"] for row in read_summary_rows(tmp_path / "s.csv")]
    assert (status, list_labels(stdout), summary_labels) == (130, ["duck"], ["duck"])


def test_config_file_supplies_source_and_options(kinact, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/kinact.toml").write_text('source = "../take.csv"\nlog = "log.jsonl"\nduration = 5')
    assert list_labels(kinact("detect", "--config", "site/kinact.toml")[1]) == ["duck"]
    assert list_labels((tmp_path / "site/log.jsonl").read_text()) == ["duck"]


def test_read_options_apply(kinact):
    times = [
        [event["time"] for event in parse_lines(kinact("detect", "take.csv", "--rate", rate)[1])]
        for rate in (30, 25)
    ]
    assert times[1][0] == pytest.approx(times[0][0] * 30 / 25, abs=0.2)


def test_silent_sensor_fails(kinact, monkeypatch):
    sensor = ScriptedSource()
    sensor.error_message = "It is unplugged."
    monkeypatch.setitem(registry.SOURCES, "kinect", lambda *_: sensor)
    status, stdout, stderr = kinact("detect", "kinect", "--duration", "0")
    assert (status, stdout, stderr.count("unplugged")) == (1, "", 1)


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_signal_closes_source_and_leaves_no_thread(kinact, monkeypatch, signal_number):
    sensor = ScriptedSource(*read("take.csv"), lambda: signal.raise_signal(signal_number))
    monkeypatch.setitem(registry.SOURCES, "kinect", lambda *_: sensor)
    status, stdout, _ = kinact("detect", "kinect")
    assert (status, list_labels(stdout), sensor.closed.is_set(), list_kinact_threads()) == (
        130,
        ["duck", "kick"],
        True,
        [],
    )


def test_closed_pipe_without_other_outputs_is_no_error():
    result = run_with_closed_stdout("detect", "demo")
    assert (result.returncode, result.stderr) == (0, b"")


def test_closed_pipe_does_not_truncate_log(tmp_path):
    result = run_with_closed_stdout("detect", "demo", "demo", "--log", tmp_path / "log.jsonl")
    assert len(parse_lines((tmp_path / "log.jsonl").read_text())) == 24
    assert (result.returncode, result.stderr.count(b"standard output")) == (1, 1)
