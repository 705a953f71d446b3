"""Replays of video files, with the picture of each frame."""

import logging
import math
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
lazy import av

from kinact.errors import KinactError
from kinact.formats import Dataset, Item
from kinact.formats.options import ReadOptions
from kinact.formats.video import is_video_file
from kinact.formats.video.conversion import LAYOUT
from kinact.formats.video.decoding import VideoFile
from kinact.formats.video.networks import Image
from kinact.formats.video.poses import load_poses
from kinact.skeleton import Frame
from kinact.sources.preview import Preview
from kinact.sources.replay import Replay

MAX_FORWARD_DECODE_SECONDS = 1.0  # a frame further ahead is reached by seeking
TIME_TOLERANCE_SECONDS = 1e-6


class PreviewReader:
    """Random access to the previews of one video, fastest in increasing order.

    Parameters
    ----------
    path
        The video file.
    is_mirrored
        Whether the file shows a mirror image, which is then reversed as its recording is.
    """

    def __init__(self, path: Path, is_mirrored: bool) -> None:
        self._path, self._is_mirrored = path, is_mirrored
        self._poses = load_poses(path)
        self._video = VideoFile(path)
        self._frames: Iterator[tuple[float, av.VideoFrame]] = self._video.iter_frames()
        self._decoded_time = float(self._poses.times[0]) - 2 * TIME_TOLERANCE_SECONDS

    def read_preview(self, index: int) -> Preview:
        """Return the preview of the frame with `index`."""
        image = self._decode_image(float(self._poses.times[index]))
        points = self._poses.image_points[index : index + bool(self._poses.bodies[index])].astype(float)
        if self._is_mirrored:
            image = np.ascontiguousarray(image[:, ::-1])
            points = points[:, LAYOUT.mirror] * (-1, 1) + (image.shape[1], 0)
        return Preview(image, points)

    def close(self) -> None:
        """Close the file."""
        self._video.close()

    def _decode_image(self, time: float) -> Image:
        if not 0 < time - self._decoded_time < MAX_FORWARD_DECODE_SECONDS:
            self._video.seek_keyframe(time)
            self._frames = self._video.iter_frames()
        frame = self._decode_until(time)
        if frame is None:  # in a container without an index, a seek can overshoot
            self._video.close()
            self._video = VideoFile(self._path)
            self._frames = self._video.iter_frames()
            frame = self._decode_until(time)
        if frame is None:
            raise KinactError(f"{self._path.name} no longer has a frame at {time:.2f} s.")
        return self._video.converter.convert_frame(frame)

    def _decode_until(self, time: float) -> av.VideoFrame | None:
        """Return the frame at `time`, or None if the decoder passes that time or ends."""
        for decoded_time, frame in self._frames:
            self._decoded_time = decoded_time
            if decoded_time >= time - TIME_TOLERANCE_SECONDS:
                return frame if math.isclose(decoded_time, time, abs_tol=TIME_TOLERANCE_SECONDS) else None
        return None


class VideoReplay(Replay):
    """A `Replay` that also decodes the picture of each frame that comes from a video file.

    Parameters
    ----------
    content
        One video, or a dataset in which any items are videos.
    **options
        The keyword arguments of `Replay`.
    """

    def __init__(self, content: Item | Dataset, **options: Any) -> None:
        self._video_items = content.items if isinstance(content, Dataset) else (content,)
        self._preview_lock = threading.Lock()  # `close` may run on another thread than `read`
        self._preview: Preview | None = None
        self._preview_reader: PreviewReader | None = None
        self._preview_item: Item | None = None
        if isinstance(content, Dataset):
            super().__init__(content, **options)
        else:
            options.setdefault("name", content.path.name)
            super().__init__(content.load(), content.spans, **options)

    def read(self, timeout: float) -> Frame | None:
        """Return the next frame as `Replay.read` does, and decode its picture."""
        frame = super().read(timeout)
        if frame is not None:
            playback = self.playback
            index = int(playback.recording.times.searchsorted(frame.time))
            with self._preview_lock:
                self._preview = self._read_preview(self._video_items[playback.item], index)
        return frame

    def get_preview(self) -> Preview | None:
        """Return the picture of the latest frame, or None if that is not from a video."""
        return self._preview

    def close(self) -> None:
        """End the replay, and close the video file."""
        super().close()
        with self._preview_lock:
            self._close_preview_reader()

    def _read_preview(self, item: Item, index: int) -> Preview | None:
        try:
            if item is not self._preview_item:
                self._close_preview_reader()
                self._preview_item = item
                if is_video_file(item.path):
                    self._preview_reader = PreviewReader(item.path, ReadOptions.parse(item.options).mirror)
            return None if self._preview_reader is None else self._preview_reader.read_preview(index)
        except (KinactError, av.FFmpegError, IndexError) as error:  # the file has changed or gone
            logging.getLogger(__name__).warning("Playing %s without its picture: %s", item.name, error)
            self._close_preview_reader()
            return None

    def _close_preview_reader(self) -> None:
        if self._preview_reader is not None:
            self._preview_reader.close()
            self._preview_reader = None
