"""Video files as a recording format."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from kinact.formats.format import Format
from kinact.formats.notes import format_warning
from kinact.formats.options import ReadOptions
from kinact.skeleton import Recording
lazy from kinact.formats.video.conversion import LAYOUT
lazy from kinact.formats.video.poses import VideoPoses, load_poses

VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi"),
    *(".wmv", ".mpg", ".mpeg", ".mts", ".m2ts", ".flv", ".ogv"),
)
MAX_MISSING_SECONDS = 0.5  # headers are inexact, especially at variable frame rates
# A longer interval between frames than both limits is a gap, and not a change of frame rate.
MAX_INTERVAL_SECONDS, MAX_INTERVAL_RATIO = 0.15, 4.0


def is_video_file(path: Path) -> bool:
    """Return whether `path` has the suffix of a video file."""
    return path.suffix.lower() in VIDEO_SUFFIXES


def _read_video(path: Path, options: ReadOptions) -> Recording:
    poses = load_poses(path)
    times = (
        poses.times - poses.times[0] if options.rate is None else np.arange(len(poses.times)) / options.rate
    )
    return Recording.from_rows(
        LAYOUT, times, poses.positions, poses.bodies, poses.states, path.name, list(_iter_notes(poses))
    )


def _iter_notes(poses: VideoPoses) -> Iterator[str]:
    frame_count, found_count = len(poses.times), np.count_nonzero(poses.bodies)
    if found_count:
        yield f"BlazePose estimated one person's joints in {found_count:,} of {frame_count:,} frames."
    else:
        yield format_warning("Nobody was found in the video. The face and shoulders must be visible.")
    if poses.damaged_frame_count:
        yield format_warning(
            f"The video is damaged: {poses.damaged_frame_count:,} frames could not be decoded completely."
        )
    # Most demuxers skip damaged data without an error, which leaves only a gap in the timestamps.
    if len(intervals := np.diff(poses.times)):
        is_gap = intervals > max(MAX_INTERVAL_SECONDS, MAX_INTERVAL_RATIO * float(np.median(intervals)))
        if is_gap.any():
            yield format_warning(
                f"The video has no frames for {intervals[is_gap].sum():.1f} s in total, first at "
                f"{poses.times[is_gap.argmax()] - poses.times[0]:.1f} s. "
                "It is damaged, or frames were dropped during recording."
            )
    if poses.missing_seconds > MAX_MISSING_SECONDS:
        yield format_warning(
            f"The video is {poses.missing_seconds:.1f} s shorter than its header declares. "
            "The file may be truncated."
        )


FORMAT = Format("video", _read_video, names=f".*({'|'.join(map(re.escape, VIDEO_SUFFIXES))})", is_binary=True)
