"""The poses in every frame of a video file."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kinact.errors import KinactError
from kinact.formats.limits import check_limit
from kinact.formats.video.cache import compute_entry_path, load_entry, store_entry
from kinact.formats.video.conversion import LAYOUT
from kinact.formats.video.decoding import VideoFile
from kinact.formats.video.estimator import PoseEstimator
from kinact.formats.video.extra import check_extra_installed
from kinact.formats.video.progress import open_progress
from kinact.formats.video.weights import fetch_weights
from kinact.utils.arrays import FloatArray, IntArray

MAX_VIDEO_FRAMES = 1_000_000  # 9 hours at 30 frames a second

_ROW_TYPE = np.dtype(
    [
        ("times", np.float64),
        ("bodies", np.uint32),
        ("positions", np.float32, (len(LAYOUT), 3)),
        ("states", np.uint8, len(LAYOUT)),
        ("image_points", np.float32, (len(LAYOUT), 2)),
    ]
)


class VideoPoses(NamedTuple):
    """One row per decoded frame. A frame with nobody in view has body 0, and zeros in its other fields."""

    times: FloatArray  # (frames,) seconds on the file's clock
    bodies: IntArray  # (frames,) tracking ids
    positions: NDArray[np.float32]  # (frames, joints, 3)
    states: IntArray  # (frames, joints)
    image_points: NDArray[np.float32]  # (frames, joints, 2), as in `Skeleton`
    damaged_frame_count: IntArray  # a scalar
    missing_seconds: FloatArray  # a scalar: the declared duration minus the decoded one


def load_poses(path: Path) -> VideoPoses:
    """Return the poses in the video at `path`: from the cache, or else by estimating and caching them."""
    check_extra_installed()
    with VideoFile(path) as video:
        check_limit(path.name, _estimate_frame_count(video), MAX_VIDEO_FRAMES, "frames")
        weight_paths = fetch_weights()
        entry_path = compute_entry_path((path, *weight_paths))
        if arrays := load_entry(entry_path, VideoPoses._fields):
            return VideoPoses(**arrays)
        poses = _estimate_poses(video, PoseEstimator(weight_paths), path.name)
    store_entry(entry_path, poses._asdict())
    return poses


def _estimate_frame_count(video: VideoFile) -> int:
    return round(video.declared_seconds * video.frame_rate)


def _estimate_poses(video: VideoFile, estimator: PoseEstimator, name: str) -> VideoPoses:
    row_bytes = bytearray()
    with open_progress(f"Poses in {name}") as report_progress:
        for frame_count, (time, frame) in enumerate(video.iter_frames(), 1):
            check_limit(name, frame_count, MAX_VIDEO_FRAMES, "frames or more")
            skeleton = estimator.estimate_skeleton(video.converter.convert_frame(frame), time)
            row = (time, 0, 0, 0, 0) if skeleton is None else (time, estimator.body, *skeleton)
            row_bytes += np.array(row, _ROW_TYPE).tobytes()
            report_progress(frame_count, max(frame_count, _estimate_frame_count(video)))
    if not row_bytes:
        raise KinactError(f"{name} is damaged: none of its frames can be decoded. Copy or export it again.")
    rows = np.frombuffer(row_bytes, _ROW_TYPE)
    return VideoPoses(
        **{field: rows[field] for field in _ROW_TYPE.names or ()},
        damaged_frame_count=np.array(video.damaged_frame_count),
        missing_seconds=np.array(video.declared_seconds - np.ptp(rows["times"]) - 1 / video.frame_rate),
    )
