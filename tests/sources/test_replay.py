from contextlib import suppress

import numpy as np
import pytest

from kinact.errors import KinactError
from kinact.formats import write_csv
from kinact.skeleton import KINECT_V2, Recording
from kinact.sources import open_source
from kinact.sources.performer import GESTURES, perform_idle
from kinact.sources.replay import Replay
from tests.sources.helpers import ManualClock, write_dataset


def create_recording(*times):
    return Recording.from_rows(KINECT_V2, times, np.ones((len(times), 25, 3)))


def read_times(replay, count):
    return [replay.read(5).time for _ in range(count)]


def read_titles_to_end(replay):
    titles = {}
    with suppress(EOFError):
        for _ in range(2000):
            replay.read(5)
            titles[replay.playback.title] = None
        pytest.fail("The replay did not end.")
    return list(titles)


@pytest.mark.parametrize("speed", [0.5, 1, 4])
def test_oversleeping_does_not_accumulate(speed):
    clock = ManualClock(oversleep=0.004)
    replay = Replay(perform_idle(10), speed=speed, clock=clock)
    assert read_times(replay, 301)[-1] == pytest.approx(10)
    assert clock.time == pytest.approx(10 / speed + 0.004)


def test_long_stall_causes_no_burst():
    clock = ManualClock()
    replay = Replay(perform_idle(10), clock=clock)
    replay.read(1)
    clock.time = 100
    read_times(replay, 31)
    assert clock.time == pytest.approx(101)


def test_irregular_timestamps_lose_no_frames():
    clock = ManualClock()
    replay = Replay(create_recording(0, 0.1, 0.1, 0.05, 9000, 9000.1), clock=clock)
    assert read_times(replay, 6) == [0, 0.1, 0.1, 0.05, 9000, 9000.1]
    assert clock.time == pytest.approx(1.2)


def test_pause_blocks_once_and_resumes_pacing():
    clock = ManualClock()
    replay = Replay(create_recording(0, 0.1, 0.2), clock=clock)
    replay.read(1)
    replay.pause()
    assert replay.read(7) is None
    assert (clock.wait_count, clock.time, replay.playback.playing) == (1, 7, False)
    replay.play()
    assert read_times(replay, 2) == [0.1, 0.2]
    assert (clock.time, replay.discontinuity_count) == (pytest.approx(7.1), 0)


def test_seek_and_step_deliver_frame_while_paused():
    replay = Replay(create_recording(0, 1, 2, 3, 4), clock=ManualClock())
    replay.read(1)
    replay.pause()
    replay.seek(2)
    assert (replay.playback.position, replay.read(0).time, replay.read(1), replay.discontinuity_count) == (
        2,
        2,
        None,
        1,
    )
    replay.step()
    assert (replay.read(0).time, replay.read(1), replay.discontinuity_count) == (3, None, 1)
    replay.step(-2)
    assert (replay.read(0).time, replay.discontinuity_count) == (1, 2)
    for seconds, expected in ((99, 4), (-5, 0)):
        replay.seek(seconds)
        assert replay.read(0).time == expected


def test_loop_is_discontinuity_and_play_restarts():
    replay = Replay(create_recording(0, 0.1), clock=ManualClock())
    assert (read_times(replay, 4), replay.discontinuity_count) == ([0, 0.1, 0, 0.1], 1)
    replay.set_loop(False)
    with pytest.raises(EOFError):
        replay.read(1)
    assert not replay.playback.playing
    replay.play()
    assert read_times(replay, 2) == [0, 0.1]


def test_dataset_follows_order_jump_and_playlist(tmp_path):
    dataset = write_dataset(tmp_path)
    names = [item.name for item in dataset.items]
    replay = Replay(dataset, loop=False, clock=ManualClock())
    assert (read_titles_to_end(replay), replay.discontinuity_count) == (names, 2)
    replay.jump(1)
    assert replay.read(0).time == 0
    assert (replay.playback.item, replay.spans) == (1, dataset.items[1].spans)
    replay.set_playlist([0, 2])
    replay.jump(0)
    assert read_titles_to_end(replay) == names[::2]


def test_missing_file_is_reported_and_skipped(tmp_path):
    first, second, third = (dataset := write_dataset(tmp_path)).items
    replay = Replay(dataset, loop=False, clock=ManualClock())
    first.path.unlink()  # already read
    second.path.unlink()
    assert read_titles_to_end(replay) == [first.name, third.name]
    assert second.name in replay.error_message


def test_missing_dataset_resumes_when_restored(tmp_path):
    dataset, clock = write_dataset(tmp_path, ["kick"]), ManualClock()
    replay = Replay(dataset, clock=clock)
    path = dataset.items[0].path
    moved_path = path.rename(tmp_path / "moved_path")
    read_times(replay, len(replay.playback.recording))
    assert [replay.read(1) for _ in range(20)] == [None] * 20
    assert "kick" in replay.error_message
    moved_path.rename(path)
    assert replay.read(10).time == 0
    read_times(replay, 300)
    assert replay.error_message is None


def test_invalid_content_and_speed_are_refused(tmp_path):
    dataset = write_dataset(tmp_path, ["kick"])
    dataset.items[0].path.write_text("not a recording")
    with pytest.raises(KinactError, match="can be played"):
        Replay(dataset)
    with pytest.raises(KinactError, match="no frames"):
        Replay(create_recording())
    with pytest.raises(KinactError, match="speed"):
        Replay(create_recording(0), speed=0)


def test_open_source_accepts_name_file_and_directory(tmp_path):
    demo = open_source("Demo")
    assert demo.simulated
    assert tuple(span.label for span in demo.spans) == GESTURES
    write_dataset(tmp_path)
    assert len(open_source(str(tmp_path)).dataset.items) == 3
    assert [span.label for span in open_source(str(tmp_path / "kick.csv")).spans] == ["kick"]
    write_csv(perform_idle(1), tmp_path / "démo one.csv")
    assert not open_source(str(tmp_path / "démo one.csv")).simulated
    for text in ("", "kinekt", str(tmp_path / "missing.csv")):
        with pytest.raises(KinactError, match="A source is kinect, demo"):
            open_source(text)
