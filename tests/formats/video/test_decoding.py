from fractions import Fraction

import numpy as np
import pytest

pytest.importorskip("av")

import av

from kinact.errors import KinactError
from kinact.formats.video.decoding import MAX_IMAGE_SIDE, VideoFile
from tests.support.camera import write_video


def create_marked_image(height=48, width=64):
    """Return an image whose top left quadrant is red and whose top right quadrant is green."""
    image = np.zeros((height, width, 3), np.uint8)
    image[: height // 2, : width // 2, 0] = image[: height // 2, width // 2 :, 1] = 255
    return image


def decode_video(path):
    with VideoFile(path) as video:
        frames = [(time, video.converter.convert_frame(frame)) for time, frame in video.iter_frames()]
    return tuple(zip(*frames, strict=True))


@pytest.mark.parametrize("is_flipped", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_convert_frame_applies_display_matrix(tmp_path, degrees, is_flipped):
    upright = create_marked_image()
    stored = np.rot90(upright[:, ::-1] if is_flipped else upright, -degrees // 90)
    path = write_video(
        tmp_path / "phone.mov",
        [0],
        [stored],
        configure_stream=lambda stream: stream.set_display_rotation(degrees, hflip=is_flipped),
    )
    _, (image,) = decode_video(path)
    assert image.flags.c_contiguous
    assert image.shape == upright.shape
    assert np.abs(image.astype(int) - upright).mean() < 10


def test_convert_frame_corrects_pixel_aspect_ratio(tmp_path):
    def set_wide_pixels(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    path = write_video(tmp_path / "wide.mp4", [0], [create_marked_image()], configure_stream=set_wide_pixels)
    assert decode_video(path)[1][0].shape == (48, 128, 3)


def test_convert_frame_reduces_large_images(tmp_path):
    path = write_video(tmp_path / "large.mp4", [0], [create_marked_image(1080, 1920)])
    assert decode_video(path)[1][0].shape == (540, MAX_IMAGE_SIDE, 3)


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("a.mkv", "libx264"), ("a.webm", "vp9")])
def test_iter_frames_preserves_variable_frame_times(tmp_path, name, codec):
    expected_times = [0, 0.033, 0.05, 0.25, 0.3, 1.0, 1.017]
    path = write_video(tmp_path / name, expected_times, [create_marked_image()] * 7, codec=codec)
    np.testing.assert_allclose(decode_video(path)[0], expected_times, atol=1e-3)


def test_iter_frames_separates_repeated_times_without_drift(tmp_path):
    expected_times = [0, 0.1, 0.1, 0.2]
    path = write_video(tmp_path / "a.mkv", expected_times, [create_marked_image()] * 4, codec="ffv1")
    times, _ = decode_video(path)
    assert (np.diff(times) > 0).all()
    np.testing.assert_allclose(times, expected_times, atol=1e-3)


def test_iter_frames_continues_across_clock_restart(tmp_path):
    path = write_video(tmp_path / "joined.mts", np.arange(10) / 30, [create_marked_image()] * 10)
    path.write_bytes(path.read_bytes() * 2)
    times, _ = decode_video(path)
    np.testing.assert_allclose(np.diff(times), np.full(19, 1 / 30), atol=5e-3)


def test_iter_frames_counts_incomplete_packets(tmp_path):
    images = [np.roll(create_marked_image(), index, axis=1) for index in range(20)]
    path = write_video(tmp_path / "lossy.ts", np.arange(20) / 30, images)
    with av.open(path) as container:
        offset = [packet.pos for packet in container.demux()][7]
    content = bytearray(path.read_bytes())
    del content[offset : offset + 188]  # one transport stream packet
    path.write_bytes(content)
    with VideoFile(path) as video:
        assert len(list(video.iter_frames())) < 20
        assert video.damaged_frame_count


@pytest.mark.parametrize("content", [b"", b"time,x,y\n1,2,3\n", bytes(range(256)) * 20])
def test_video_file_rejects_other_content(tmp_path, content):
    (tmp_path / "clip.mp4").write_bytes(content)
    with pytest.raises(KinactError, match=r"clip\.mp4 is damaged or incomplete"):
        VideoFile(tmp_path / "clip.mp4")


def test_video_file_rejects_playlist(tmp_path):
    write_video(tmp_path / "other.mp4", [0], [create_marked_image()])
    (tmp_path / "clip.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(KinactError, match="not a video"):
        VideoFile(tmp_path / "clip.mp4")


def test_video_file_rejects_audio_only(tmp_path):
    with av.open(tmp_path / "sound.mp4", "w") as container:
        stream = container.add_stream("aac", 8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 1024), np.float32), "fltp", "mono")
        frame.sample_rate = 8000
        container.mux([*stream.encode(frame), *stream.encode()])
    with pytest.raises(KinactError, match="no video track"):
        VideoFile(tmp_path / "sound.mp4")


def test_video_file_reports_missing_file(tmp_path):
    with pytest.raises(KinactError, match=r"Cannot read .*gone\.mp4: No such file"):
        VideoFile(tmp_path / "gone.mp4")
