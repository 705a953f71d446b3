"""Skeletons from video: decoding, the pose networks and their weights.

PyAV, OpenVINO and pooch come with the `camera` extra, and are imported on first use.
"""

from kinact.formats.video.extra import find_missing_extra_message
from kinact.formats.video.reader import FORMAT, VIDEO_SUFFIXES, is_video_file
from kinact.formats.video.weights import describe_weights

__all__ = ["FORMAT", "VIDEO_SUFFIXES", "describe_weights", "find_missing_extra_message", "is_video_file"]
