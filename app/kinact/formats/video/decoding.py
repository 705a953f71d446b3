"""Decoding video with PyAV into upright RGB images with exact times."""

from collections.abc import Iterator
from pathlib import Path
from typing import Self

import numpy as np
lazy import av
lazy from av.video.reformatter import VideoReformatter

from kinact.errors import KinactError
from kinact.formats.video.networks import Image

MAX_IMAGE_SIDE = 960  # larger images are reduced: the landmark network sees 256 pixels of the person
MAX_PIXEL_COUNT = 8192 * 8192
DEFAULT_FRAME_RATE = 30.0
MIN_FRAME_INTERVAL_SECONDS = 1e-4
MAX_TIMESTAMP_JITTER_SECONDS = 0.25

# FFmpeg selects the demuxer by content. Playlists are excluded, as they can refer to other files and URLs.
_OPEN_OPTIONS = frozendict(
    format_whitelist="mov,matroska,avi,asf,mpeg,mpegts,mpegvideo,flv,ogg",
    protocol_whitelist="file",
    max_pixels=str(MAX_PIXEL_COUNT),
)
_AZURE_KINECT_HINT = " For an Azure Kinect recording, use the JSON that the sample offline_processor writes."


class ImageConverter:
    """Converts one stream's decoded frames to images as a player would display them.

    Parameters
    ----------
    stream
        The stream, for the aspect ratio of its pixels.
    """

    def __init__(self, stream: av.VideoStream) -> None:
        self._pixel_aspect_ratio = float(stream.sample_aspect_ratio or 1)
        self._reformatter = VideoReformatter()

    def convert_frame(self, frame: av.VideoFrame) -> Image:
        """Return `frame` upright and contiguous, with square pixels and at most `MAX_IMAGE_SIDE` a side."""
        size = np.array([frame.width * self._pixel_aspect_ratio, frame.height])
        width, height = np.ceil(size * min(1, MAX_IMAGE_SIDE / size.max()) - 1e-6).astype(int).tolist()
        image = self._reformatter.reformat(frame, width, height, "rgb24", threads=1).to_ndarray()
        if side_data := frame.side_data.get("DISPLAYMATRIX"):
            # It displays (x, y) at (a x + c y, b x + d y). Unlike `frame.rotation`, it includes mirroring.
            (a, b, _), (c, d, _), _ = np.frombuffer(side_data, np.int32).reshape(3, 3).tolist()
            if abs(b) > abs(a):
                image, a, d = image.swapaxes(0, 1), c, b
            image = image[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]
        return np.ascontiguousarray(image, np.uint8)


class VideoFile:
    """An open video file. Close it, or use it as a context manager.

    Parameters
    ----------
    path
        The file.

    Attributes
    ----------
    converter
        Converts the frames to images.
    frame_rate
        The average number of frames per second.
    declared_seconds
        The duration that the file's header gives, or 0.
    damaged_frame_count
        The number of frames so far that could not be decoded completely.
    """

    def __init__(self, path: Path) -> None:
        try:
            self._container = av.open(path, options=dict(_OPEN_OPTIONS))
        except OSError as error:
            raise KinactError(f"Cannot read {path}: {error.strerror}.") from error
        except av.FFmpegError as error:
            raise KinactError(
                f"{path.name} is damaged or incomplete, or is not a video. Copy or export it again."
                + _AZURE_KINECT_HINT * (path.suffix.lower() == ".mkv")
            ) from error
        stream = self._container.streams.best("video")
        if (
            not isinstance(stream, av.VideoStream)
            or stream.codec_context is None
            or stream.disposition & av.stream.Disposition.attached_pic
        ):
            self.close()
            raise KinactError(f"{path.name} has no video track that can be decoded. Export it as H.264 MP4.")
        self._stream = stream
        self._time_base = float(stream.time_base or 1)
        self.converter = ImageConverter(stream)
        self.frame_rate = float(stream.average_rate or stream.guessed_rate or DEFAULT_FRAME_RATE)
        self.declared_seconds = (stream.duration or 0) * self._time_base
        if not self.declared_seconds and len(self._container.streams) == 1:  # sound may outlast the video
            self.declared_seconds = (self._container.duration or 0) / av.time_base
        self.damaged_frame_count = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the file."""
        self._container.close()

    def seek_keyframe(self, time: float) -> None:
        """Make the next `iter_frames` start at the last keyframe at or before `time`, in seconds."""
        self._container.seek(round(time / self._time_base), stream=self._stream)

    def iter_frames(self) -> Iterator[tuple[float, av.VideoFrame]]:
        """Yield each frame with its time, in seconds on the file's clock. The times strictly increase."""
        previous_time, offset = -np.inf, 0.0
        for frame in self._iter_decoded_frames():
            self.damaged_frame_count += frame.is_corrupt
            next_time = previous_time + 1 / self.frame_rate if np.isfinite(previous_time) else 0.0
            timestamp = frame.best_effort_timestamp
            time = next_time if timestamp is None else timestamp * self._time_base + offset
            if time < previous_time - MAX_TIMESTAMP_JITTER_SECONDS:  # as in concatenated files
                time, offset = next_time, offset + next_time - time
            previous_time = max(time, previous_time + MIN_FRAME_INTERVAL_SECONDS)
            yield previous_time, frame

    def _iter_decoded_frames(self) -> Iterator[av.VideoFrame]:
        try:
            for packet in self._container.demux(self._stream):
                self.damaged_frame_count += packet.is_corrupt
                try:
                    yield from self._stream.decode(packet)
                except av.FFmpegError:
                    self.damaged_frame_count += 1
        except av.FFmpegError:
            self.damaged_frame_count += 1
