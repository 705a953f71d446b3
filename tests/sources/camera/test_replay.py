import math
import shutil

import numpy as np
import pytest

pytest.importorskip("av")

from kinact.formats import read, write_csv
from kinact.sources import open_source
from kinact.sources.seekable import Seekable
from tests.sources.helpers import TIMEOUT_SECONDS
from tests.support.camera import read_images, write_video


def open_unthrottled(path, **options):
    source = open_source(str(path), **options)
    source.set_speed(math.inf)
    return source


@pytest.mark.parametrize("suffix", [".mp4", ".mts"])
def test_seek_shows_matching_picture(clip_path, tmp_path, suffix):
    times, images = read_images(clip_path)
    path = write_video(tmp_path / f"clip{suffix}", times[::2], images[::2])
    expected_images, recording = read_images(path)[1], read(path)
    with open_unthrottled(path) as source:
        assert isinstance(source, Seekable)
        for index in (0, 1, 17, 5, 5, 20, 0, 9):
            source.seek(recording.times[index])
            frame = source.read(TIMEOUT_SECONDS)
            np.testing.assert_array_equal(frame.positions, recording.frame(index).positions)
            np.testing.assert_array_equal(source.get_preview().image, expected_images[index])


def test_mirror_option_mirrors_preview(clip_path):
    previews = []
    for is_mirrored in (False, True):
        with open_unthrottled(clip_path, mirror=is_mirrored) as source:
            layout = source.read(TIMEOUT_SECONDS).layout
            previews.append(source.get_preview())
    np.testing.assert_array_equal(previews[1].image, previews[0].image[:, ::-1])
    x, y = previews[0].points[0, layout.index("WristRight")]
    assert previews[1].points[0, layout.index("WristLeft")] == pytest.approx([640 - x, y])


def test_dataset_shows_pictures_of_videos_only(clip_path, tmp_path):
    shutil.copy(clip_path, tmp_path / "a.mp4")
    write_csv(read(clip_path), tmp_path / "b.csv")
    with open_unthrottled(tmp_path) as source:
        for item_index, has_preview in ((0, True), (1, False), (0, True)):
            source.jump(item_index)
            source.read(TIMEOUT_SECONDS)
            assert (source.get_preview() is not None) == has_preview


def test_replay_continues_after_file_is_deleted(clip_path, tmp_path, caplog):
    path = shutil.copy(clip_path, tmp_path / "a.mp4")
    with open_unthrottled(path) as source:
        (tmp_path / "a.mp4").unlink()
        assert source.read(TIMEOUT_SECONDS).bodies == (1,)
        assert source.get_preview() is None
    assert "without its picture" in caplog.text


def test_open_source_reports_progress_and_can_be_cancelled(clip_path, tmp_path, monkeypatch):
    monkeypatch.setenv("KINACT_CACHE", str(tmp_path))

    def cancel(completed_count, total):
        raise InterruptedError(completed_count, total)

    with pytest.raises(InterruptedError) as error:
        open_source(str(clip_path), report_progress=cancel)
    assert error.value.args == (1, 42)
    assert not list(tmp_path.iterdir())
