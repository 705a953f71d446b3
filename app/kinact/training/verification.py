"""Fitting the verifier to the takes, and to the background movement that the templates match."""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from kinact.features.posture import compute_distances, compute_postures
from kinact.recognition.matching.encoder import Encoder
from kinact.recognition.matching.stroke import extract_stroke
from kinact.recognition.matching.templates import MIN_IMPROVEMENT, UNREACHED, Aligner, Template
from kinact.recognition.matching.verifier import (
    Verifier,
    compute_descriptor,
    compute_kernels,
)
from kinact.training.takes import Take
from kinact.utils.arrays import FloatArray

# Each view of a take: the sensor's tilt in radians, and the fractions of the stroke cut from each end.
VIEWS = ((0.0, 0.0, 0.0), (0.3, 0.12, 0.0), (-0.3, 0.0, 0.08), (-0.3, 0.12, 0.0), (0.3, 0.0, 0.08))
_DISTORTION_RADIANS = 1.1
_MAX_DISTORTION_KERNEL = 0.85
_RIDGE_PENALTY = 0.25
_MAX_NEGATIVE_COST = -0.1
_MIN_NEGATIVE_GAP_TICKS = 7
_MINING_BUDGET = 10_000_000  # ticks times template states
_MAX_MINED_TICKS = 20_000


def describe_take(take: Take, commit: int, view_index: int) -> FloatArray:
    """Return the descriptor of one of the `VIEWS` of `take`, up to the tick `commit`."""
    tilt, start_cut, end_cut = VIEWS[view_index]
    start = take.segment.start
    poses = take.poses[
        start + int(start_cut * (commit - start)) : commit + 1 - int(end_cut * (commit - start))
    ]
    cosine, sine = np.cos(tilt), np.sin(tilt)
    return compute_descriptor(
        compute_postures(poses @ np.array(((1, 0, 0), (0, cosine, sine), (0, -sine, cosine))))
    )


def describe_distortions(take: Take, commit: int) -> list[FloatArray]:
    """Return the descriptors of `take` reversed, aborted half way, and made in other directions.

    `commit` is the last tick of its stroke.
    """
    start, end = take.segment.start, take.segment.end
    postures = compute_postures(take.poses[start : end + 1])
    stroke = postures[: commit - start + 1]
    distances = compute_distances(stroke, stroke[0])
    reverse = postures[::-1][: len(stroke)].copy()
    reverse[:, -1] -= reverse[0, -1]  # the hips' height is relative to the start
    distortions = [reverse, stroke[: max(int(np.argmax(distances >= 0.45 * distances.max())), 1) + 1]]
    for angle in (-_DISTORTION_RADIANS, _DISTORTION_RADIANS):
        cosine, sine = np.cos(angle), np.sin(angle)
        distortions.append(stroke @ np.array(((cosine, 0, sine), (0, 1, 0), (-sine, 0, cosine))))
    return [compute_descriptor(distortion) for distortion in distortions]


def select_distortions(
    distortions: Sequence[Sequence[FloatArray]], descriptors: Sequence[Sequence[FloatArray]]
) -> list[FloatArray]:
    """Return the `distortions` of each gesture that are neither that gesture nor nearer to another.

    `descriptors` holds each gesture's own.
    """
    references = np.array([row for own in descriptors for row in own]).swapaxes(0, 1)
    owners = np.arange(len(descriptors)).repeat([len(own) for own in descriptors])
    squared_norms = np.vecdot(references, references)
    selected: list[FloatArray] = []
    for index, own in enumerate(distortions):
        kernels = compute_kernels(np.array(own).swapaxes(0, 1), references, squared_norms).min(axis=0)
        is_negative = (owners[kernels.argmax(axis=1)] == index) & (
            kernels.max(axis=1) < _MAX_DISTORTION_KERNEL
        )
        selected += compress(own, is_negative)
    return selected


class NegativeSource(NamedTuple):
    """`poses` (ticks, POSE_ROWS, 3) in which only matches that end in the `ignored` ticks are correct."""

    poses: FloatArray
    ignored: slice = slice(0)


def mine_negatives(
    sources: Iterable[NegativeSource], encoder: Encoder, aligner: Aligner, max_count: int
) -> list[FloatArray]:
    """Return the descriptors of the best wrong matches.

    Parameters
    ----------
    sources
        The most important first. Those past a fixed amount of work are not searched.
    encoder, aligner
        Those of the taught gestures.
    max_count
        The most descriptors to return.
    """
    remaining_ticks = min(_MINING_BUDGET // len(aligner.slot_gestures), _MAX_MINED_TICKS)
    matches: list[tuple[float, FloatArray, int, Template]] = []
    for all_poses, ignored in sources:
        if remaining_ticks <= 0:
            break
        poses = all_poses[:remaining_ticks]
        remaining_ticks -= len(poses)
        entry_costs, stay_costs = aligner.compute_step_costs(
            encoder.embed_poses(poses).reshape(len(poses), -1)
        )
        paths, finished = (
            aligner.create_paths(1),
            np.empty((len(poses), len(aligner.templates)), np.complex128),
        )
        for tick in range(len(poses)):
            aligner.advance_paths(paths, entry_costs[tick : tick + 1], stay_costs[tick : tick + 1], tick)
            paths.take(aligner.commit_slots, out=finished[tick])
        is_falling = np.diff(finished.real, axis=0, prepend=UNREACHED, append=UNREACHED) < -MIN_IMPROVEMENT
        finished[~is_falling[:-1] | is_falling[1:]] = 0
        finished[ignored] = 0
        best = finished.min(axis=1)
        while best.real.min() < _MAX_NEGATIVE_COST:
            tick = int(best.argmin())
            template = aligner.templates[int(finished[tick].argmin())]
            start = min(int(best[tick].imag), tick - 1)
            matches.append((best[tick].real, poses[: tick + 1], start, template))
            best[max(tick - _MIN_NEGATIVE_GAP_TICKS, 0) : tick + _MIN_NEGATIVE_GAP_TICKS] = 0
    matches.sort(key=lambda match: match[0])
    return [
        extract_stroke(poses, len(poses) - start, template).descriptor
        for _, poses, start, template in matches[:max_count]
    ]


def fit_verifier(descriptors: Sequence[Sequence[FloatArray]]) -> Verifier:
    """Fit the kernel ridge regressions to the `descriptors` of each of the verifier's classes."""
    references = np.array([row for own in descriptors for row in own], np.float32).swapaxes(0, 1).copy()
    targets = np.eye(len(descriptors), dtype=np.float32).repeat([len(own) for own in descriptors], axis=0)
    kernels = compute_kernels(references, references, np.vecdot(references, references))
    kernels[:, *np.diag_indices(len(targets))] += _RIDGE_PENALTY
    return Verifier(references, np.linalg.solve(kernels, targets[None]).astype(np.float32))
