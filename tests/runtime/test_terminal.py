import errno
import json
import sys

import pytest

from kinact.errors import KinactError
from kinact.events import Event, Origin, Reading
from kinact.recognition.recognizer import Recognizer
from kinact.runtime.config import RunConfig
from kinact.runtime.terminal import ConsoleOutput, run_in_terminal
from kinact.skeleton import KINECT_V2, Frame
from kinact.sources.performer import perform_gestures
from kinact.sources.thread import SensorThread
from tests.sources.helpers import create_unthrottled_replay


def test_replay_plays_once(capsys):
    replay = create_unthrottled_replay(perform_gestures(["duck", "kick"])[0])
    replay.set_loop(True)
    run_in_terminal(SensorThread(replay, Recognizer.load()), RunConfig())
    assert [json.loads(line)["label"] for line in capsys.readouterr().out.splitlines()] == ["duck", "kick"]


def test_full_disk_raises_and_ends_run(tmp_path, monkeypatch):
    def fail(text):
        raise OSError(errno.ENOSPC, "No space left on device")

    console = ConsoleOutput(is_only_output=True)
    reading = Reading(Origin("demo"), Frame.empty(0, KINECT_V2), (Event(1, "duck", 1, 0),), (), {}, 0, False)
    with (tmp_path / "stdout").open("w") as stdout:
        stdout.write = fail
        monkeypatch.setattr(sys, "stdout", stdout)
        with pytest.raises(KinactError, match="No space left"):
            console.send(reading)
    assert console.ends_run
