"""CovP3DJ (El-Ghaish, Shoukry and Hussein, 2018): each body part's covariance, on a temporal pyramid."""

from functools import lru_cache
from itertools import combinations_with_replacement, pairwise

import numpy as np

from kinact.features.clips.track import extract_track
from kinact.features.moments import Products, compute_window_means
from kinact.skeleton import Layout, Recording
from kinact.skeleton.layout import V1_SPINE
from kinact.utils.arrays import FloatArray, IntArray

CHUNK_FRAMES = 1024


def compute_pyramid_windows(frame_count: int, levels: int, overlap: bool) -> tuple[IntArray, IntArray]:
    """Return the start and stop frame of each window. A window has at least one frame.

    Parameters
    ----------
    frame_count
        The clip's length.
    levels
        The pyramid's depth. A window of level l spans 1 / 2^(l-1) of the clip.
    overlap
        Whether the windows of a level overlap by half.
    """
    starts, stops = [], []
    for level in range(levels):
        offsets = np.arange(0, 2**level - 0.75, 0.5 if overlap else 1)
        starts.append(np.floor(offsets * frame_count / 2**level))
        stops.append(np.ceil((offsets + 1) * frame_count / 2**level))
    return np.concatenate(starts).astype(np.intp), np.concatenate(stops).astype(np.intp)


@lru_cache(maxsize=32)
def get_paper_parts(layout: Layout) -> tuple[tuple[int, ...], ...]:
    """Return the joint indices of the five parts of `layout`: 3, 4 or 5 each for 15, 20 or 25 joints."""
    spine, *limbs = layout.parts.values()
    if [len(part) for part in (spine, *limbs)] == [5, 6, 6, 4, 4]:
        # The paper has five joints per part: the arms lose their thumbs, and the legs gain the pelvis.
        limbs = [arm[:5] for arm in limbs[:2]] + [(layout.index("SpineBase"), *leg) for leg in limbs[2:]]
    return (spine, *limbs)


@lru_cache(maxsize=32)
def _get_variables(layout: Layout, whole_body: bool) -> tuple[list[int], Products]:
    """Return the joints used, and the pairs of their coordinates, which are ordered x..., y..., z...."""
    joints = [joint for part in layout.parts.values() for joint in part]
    groups = [joints] if whole_body else get_paper_parts(layout)
    return joints, Products(
        [
            [axis * len(joints) + joints.index(joint) for axis in range(3) for joint in group]
            for group in groups
        ]
    )


def compute_covp3dj(
    recording: Recording, levels: int = 2, overlap: bool = True, whole_body: bool = False
) -> FloatArray:
    """Return the upper triangle of each part's covariance in each window, shape (windows * pairs,).

    Parameters
    ----------
    recording
        The clip. Its x, y and z are each scaled to [0, 1].
    levels, overlap
        As in `compute_pyramid_windows`.
    whole_body
        Whether all joints form one part, which gives Cov3DJ.
    """
    track = extract_track(recording)
    joints, products = _get_variables(recording.layout, whole_body)
    # A joint that is never tracked is constant at the centroid, so its covariances are zero.
    points = np.tile(track.positions.mean(axis=(0, 1)), (len(track.times), len(recording.layout), 1))
    points[:, [recording.layout.index(joint) for joint in track.layout.joints]] = track.positions
    points = points[:, joints].swapaxes(1, 2)
    extent = np.ptp(points, axis=(0, 2), keepdims=True)
    scaled = (points - points.mean(axis=0)) / np.where(extent > 0, extent, 1)
    starts, stops = compute_pyramid_windows(len(points), levels, overlap)
    return _compute_window_covariances(scaled.reshape(len(points), -1), products, starts, stops).ravel()


@lru_cache(maxsize=32)
def list_covp3dj_names(layout: Layout, window_count: int, whole_body: bool) -> tuple[str, ...]:
    """Return the name of each value of `compute_covp3dj`, with Kinect v2's joint names.

    Parameters
    ----------
    layout
        The clip's joints.
    window_count
        The number of pyramid windows.
    whole_body
        Whether all joints form one part.
    """
    names = [V1_SPINE.get(joint, joint) for joint in layout.joints]
    parts = dict(zip(layout.parts, get_paper_parts(layout), strict=True))
    groups = {"body": tuple(_get_variables(layout, whole_body)[0])} if whole_body else parts
    pairs = [
        f"{part.replace(' ', '_')}_{first}_{second}"
        for part, joints in groups.items()
        for first, second in combinations_with_replacement(
            [f"{names[joint]}_{axis}" for axis in "xyz" for joint in joints], 2
        )
    ]
    return tuple(f"window{window}_{pair}" for window in range(window_count) for pair in pairs)


def _compute_window_covariances(
    values: FloatArray, products: Products, starts: IntArray, stops: IntArray
) -> FloatArray:
    """Return the sample covariances of windows [start, stop), (frames, variables) -> (windows, pairs)."""
    # Summing by segment bounds the memory that a long clip's products need.
    edges = np.unique(np.concatenate((starts, stops, np.arange(0, len(values), CHUNK_FRAMES))))
    sums = np.array(
        [products.compute_terms(values[start:stop]).sum(axis=0) for start, stop in pairwise(edges)]
    )
    spans = edges.searchsorted(starts), edges.searchsorted(stops)
    frame_counts = (stops - starts)[:, None]
    mean_terms = compute_window_means(sums, *spans) / compute_window_means(
        np.diff(edges)[:, None] * 1.0, *spans
    )
    covariances: FloatArray = (
        products.compute_covariance(mean_terms) * frame_counts / np.maximum(frame_counts - 1, 1)
    )
    return covariances
