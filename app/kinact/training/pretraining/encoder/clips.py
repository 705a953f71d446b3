"""The real movement that pre-training draws from: fixed-length clips, grouped by class and limb."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from kinact.features.limbs import mirror_poses, sample_windows
from kinact.features.posture import WRIST_POINTS, compute_limb_extents, compute_postures
from kinact.skeleton import Recording, Span
from kinact.skeleton.standard import compute_facing_rotation, compute_lateral_axis
from kinact.training.poses import iter_pose_sequences
from kinact.training.segmentation import find_point_segment, find_segments
from kinact.utils.arrays import FloatArray

CLIP_SAMPLES = 48
ARM, BODY = 0, 1  # indices of the two networks
_MAX_CLIP_TICKS, _MAX_LABELLED_TICKS = 60, 150
_UNLABELLED_CLIP_TICKS = 30
_POINT_CONTEXT_TICKS = 28
_MIN_ARM_ACTIVITY_METRES, _MIN_BODY_EXTENT_METRES = 0.25, 0.22
_HANGING_WRIST = np.array((0, -0.55, 0))


class Clip(NamedTuple):
    """A movement of the right arm, or of the trunk and legs.

    Parameters
    ----------
    poses
        Shape (CLIP_SAMPLES, POSE_ROWS, 3), facing the sensor.
    tick_count
        The movement's duration.
    subject
        Who performed it.
    path
        A coarse, flattened trajectory of the limb, for finding similar clips.
    """

    poses: FloatArray
    tick_count: float
    subject: str
    path: FloatArray


@dataclass
class ClipPool:
    """The clips of one network.

    Parameters
    ----------
    classes
        Clips by dataset and label.
    unlabelled
        Excerpts of long recordings, each a class of its own.
    idle
        Clips in which the limb is at rest.
    """

    classes: dict[str, list[Clip]] = field(default_factory=lambda: defaultdict(list))
    unlabelled: list[Clip] = field(default_factory=list)
    idle: list[Clip] = field(default_factory=list)


class LabelledTrack(NamedTuple):
    """A one-body recording with its dataset's name, its performer and its labels."""

    dataset: str
    subject: str
    track: Recording
    spans: tuple[Span, ...]


def collect_clips(tracks: Iterable[LabelledTrack]) -> tuple[ClipPool, ClipPool]:
    """Cut `tracks` into the pools of the `ARM` and `BODY` networks."""
    pools = ClipPool(), ClipPool()
    for dataset, subject, track, spans in tracks:
        for times, poses in iter_pose_sequences(track):
            for label, first, last in _iter_ranges(times, compute_postures(poses), spans):
                if last - first >= 6:
                    key = None if label is None else f"{dataset}/{label}"
                    _add_clip(pools, key, subject, poses[first : min(last + 1, first + _MAX_CLIP_TICKS)])
    return pools


def _iter_ranges(
    times: FloatArray, postures: FloatArray, spans: tuple[Span, ...]
) -> Iterator[tuple[str | None, int, int]]:
    """Yield (label or None, first tick, last tick)."""
    for span in spans:
        start, end = times.searchsorted(
            (span.start or 0.0, np.inf if span.end is None else span.end)
        ).tolist()
        end = min(end, len(times) - 1)
        if span.start is not None and span.start == span.end and 0 < start <= end:
            last = min(end + _POINT_CONTEXT_TICKS, len(times) - 1)
            segment = find_point_segment(postures, max(start - _POINT_CONTEXT_TICKS, 0), start, last)
            yield span.label, segment.start, segment.end
        elif end - start > _MAX_LABELLED_TICKS:
            for first in range(start, end - _UNLABELLED_CLIP_TICKS, _UNLABELLED_CLIP_TICKS):
                yield None, first, first + _UNLABELLED_CLIP_TICKS
        elif end > start:
            yield from ((span.label, one.start, one.end) for one in find_segments(postures, start, end))


def _add_clip(pools: tuple[ClipPool, ClipPool], key: str | None, subject: str, poses: FloatArray) -> None:
    poses = poses @ compute_facing_rotation(compute_lateral_axis(poses[:, :-1]).mean(axis=0))
    samples = sample_windows(poses, np.linspace(0, len(poses) - 1, CLIP_SAMPLES))[:, -1]
    postures = compute_postures(poses)
    extents = compute_limb_extents(postures)
    elevations = np.linalg.norm(postures[:, WRIST_POINTS] - _HANGING_WRIST, axis=2).mean(axis=0)
    activities = np.maximum(extents[:2], elevations)
    for side, variant in enumerate((mirror_poses(samples), samples)):
        points = compute_postures(variant)[3::6]
        points[:, -1] *= len(poses) / CLIP_SAMPLES
        points[:, 4:] -= points[0, 4:]
        for network, path, size, min_size in (
            (ARM, points[:, 2:4], activities[side], max(_MIN_ARM_ACTIVITY_METRES, 0.6 * activities.max())),
            (BODY, points[:, 4:], extents[2], max(_MIN_BODY_EXTENT_METRES, 0.25 * activities.max())),
        ):
            clip, pool = Clip(variant, len(poses), subject, path.ravel()), pools[network]
            if size >= min_size:
                (pool.unlabelled if key is None else pool.classes[key]).append(clip)
            elif size < (0.2 if network == ARM else 0.12):
                pool.idle.append(clip)
