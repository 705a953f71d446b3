"""Following one person through a sequence of images, as BlazePose's 33 landmarks."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from kinact.formats.video.networks import (
    DETECTOR_INPUT_SIZE,
    HEATMAP_SIZE,
    LANDMARK_INPUT_SIZE,
    Image,
    NetworkArray,
    PoseNetworks,
)
from kinact.formats.video.smoothing import OneEuroFilter
from kinact.utils.arrays import FloatArray

LANDMARK_COUNT = 33
# The indices of the left landmarks. The corresponding right landmark has the next index.
EAR, SHOULDER, ELBOW, WRIST, LITTLE_FINGER, INDEX_FINGER = 7, 11, 13, 15, 17, 19
HIP, KNEE, ANKLE, HEEL, TOE = 23, 25, 27, 29, 31

MIN_SCORE = 0.5  # for a face, a heatmap's peak, and a person who is already tracked
# Cluttered furniture often passes `MIN_SCORE` in both networks, so a new track needs a likely score from
# both, or a certain one from the landmark network.
MIN_LIKELY_SCORE = 0.8
MIN_CERTAIN_SCORE = 0.99
MIN_TAKEOVER_SIZE_RATIO = 1.4
MAX_CANDIDATES = 3
SEARCH_INTERVAL_SECONDS = 0.09  # between runs of the detector while nobody is tracked
RECHECK_INTERVAL_SECONDS = 1.0  # and while somebody is
MAX_TRACK_GAP_SECONDS = 0.5
MAX_NOSE_DISTANCE = 0.35  # in radii of the bounding circle, which is about 0.9 m
REGION_SIZE_PER_RADIUS = 2.5  # the diameter of the body's bounding circle, plus a margin of 25%

_CIRCLE_LANDMARKS = slice(33, 35)  # the centre of the bounding circle, and its point above the head
_HEATMAP_WINDOW = np.arange(-3, 4)
# The detector's anchors: three grids in row-major order, with several anchors per cell.
_ANCHOR_CENTRES = np.array(
    [
        ((column + 0.5) / cell_count - 0.5, (row + 0.5) / cell_count - 0.5)
        for cell_count, anchors_per_cell in ((28, 2), (14, 2), (7, 6))
        for row, column, _ in np.ndindex(cell_count, cell_count, anchors_per_cell)
    ]
)


class Landmarks(NamedTuple):
    """One person's unsmoothed landmarks, with x right, y down and z away from the camera."""

    image_points: FloatArray  # (33, 2) pixels
    world_points: FloatArray  # (33, 3) metres from the mid-hip
    visibility: FloatArray  # (33,) the probability that the landmark is in the image and not occluded


class _Observation(NamedTuple):
    landmarks: Landmarks
    score: float  # the probability that it is a person
    circle: FloatArray  # (2, 2), as for `compute_region`

    @property
    def radius(self) -> float:
        return math.dist(*self.circle)

    def is_near(self, other: _Observation) -> bool:
        """Return whether the noses are close enough to belong to one person."""
        distance = math.dist(self.landmarks.image_points[0], other.landmarks.image_points[0])
        return distance < MAX_NOSE_DISTANCE * max(self.radius, other.radius)


class LandmarkTracker:
    """Follows the nearest person, until they leave or somebody comes much nearer.

    Parameters
    ----------
    networks
        The networks, which no other thread may use.

    Attributes
    ----------
    track_id
        The id of the latest landmarks. It starts at 1, and increases when they may be another person's.
    """

    def __init__(self, networks: PoseNetworks) -> None:
        self._networks = networks
        self.track_id = 0
        self.reset()

    def reset(self) -> None:
        """End the current track."""
        self._region: FloatArray | None = None
        self._region_filter = _create_region_filter()
        self._last_observation: _Observation | None = None
        self._last_observation_time = self._last_search_time = -math.inf

    def track_landmarks(self, image: Image, time: float) -> Landmarks | None:
        """Return the person's landmarks, or None if nobody is in view.

        Parameters
        ----------
        image
            The upright image.
        time
            Its time in seconds, which increases from call to call.
        """
        tracked = None if self._region is None else self._observe_region(image, self._region, MIN_SCORE)
        observation = tracked
        search_interval = SEARCH_INTERVAL_SECONDS if tracked is None else RECHECK_INTERVAL_SECONDS
        if time - self._last_search_time >= search_interval:
            self._last_search_time = time
            if candidate := self._search_image(image, tracked):
                observation, self._region_filter = candidate, _create_region_filter()
                self.track_id += not self._continues_track(candidate, time)
        if observation is None:
            self._region = None
            return None
        self._last_observation, self._last_observation_time = observation, time
        circle = self._region_filter.filter_value(observation.circle, time, observation.radius)
        self._region = compute_region(circle)
        return observation.landmarks

    def _continues_track(self, observation: _Observation, time: float) -> bool:
        return (
            self._last_observation is not None
            and time - self._last_observation_time <= MAX_TRACK_GAP_SECONDS
            and observation.is_near(self._last_observation)
        )

    def _search_image(self, image: Image, tracked: _Observation | None) -> _Observation | None:
        """Return the nearest person whom the detector finds, if they are preferable to `tracked`."""
        height, width = image.shape[:2]
        square = np.vstack((np.eye(2) * max(width, height), (width / 2, height / 2)))
        detections = iter_detections(*self._networks.run_detector(image, square))
        for detection, face_score in islice(detections, MAX_CANDIDATES):
            circle = _transform_to_pixels(detection, square)
            if tracked is not None and not _may_replace(circle, tracked):
                continue
            is_likely = tracked is None and face_score >= MIN_LIKELY_SCORE
            min_score = MIN_LIKELY_SCORE if is_likely else MIN_CERTAIN_SCORE
            # The detector's region is coarse, so a second pass confirms the person and corrects the pose.
            first = self._observe_region(image, compute_region(circle), min_score)
            second = first and self._observe_region(image, compute_region(first.circle), min_score)
            if second and (
                tracked is None or (_may_replace(second.circle, tracked) and not second.is_near(tracked))
            ):
                return second
        return None

    def _observe_region(self, image: Image, region: FloatArray, min_score: float) -> _Observation | None:
        output = self._networks.run_landmarker(image, region)
        if not output.score >= min_score:
            return None
        points = refine_points(output.landmarks[:, :2] / LANDMARK_INPUT_SIZE, output.heatmaps)
        image_points = _transform_to_pixels(points - 0.5, region)
        if math.dist(*image_points[_CIRCLE_LANDMARKS]) < 1:
            return None
        world_points = output.world_points[:LANDMARK_COUNT].astype(float)
        world_points[:, :2] = world_points[:, :2] @ region[:2] / math.hypot(*region[0])
        visibility = _compute_sigmoid(output.landmarks[:LANDMARK_COUNT, 3])
        landmarks = Landmarks(image_points[:LANDMARK_COUNT], world_points, visibility)
        return _Observation(landmarks, output.score, image_points[_CIRCLE_LANDMARKS])


def _create_region_filter() -> OneEuroFilter:
    return OneEuroFilter(min_cutoff_hz=0.01, cutoff_slope=10.0)


def _may_replace(circle: FloatArray, tracked: _Observation) -> bool:
    """Return whether `tracked` may be furniture, or is much further away than the person in `circle`."""
    return tracked.score < MIN_CERTAIN_SCORE or math.dist(*circle) > MIN_TAKEOVER_SIZE_RATIO * tracked.radius


def iter_detections(offsets: NetworkArray, logits: NetworkArray) -> Iterator[tuple[FloatArray, float]]:
    """Yield each detected person's bounding circle, largest face first.

    Parameters
    ----------
    offsets
        For each anchor, the face's centre and size, then four key points; shape (2254, 12).
    logits
        For each anchor, the logit that it contains a face; shape (2254,).

    Yields
    ------
    circle : ndarray of shape (2, 2)
        The circle's centre and its point above the head, from -0.5 to 0.5 across the detector's input.
    face_score : float
        The probability that it has a face.
    """
    scores = _compute_sigmoid(logits)
    is_face = scores >= MIN_SCORE
    boxes, anchors, scores = offsets[is_face] / DETECTOR_INPUT_SIZE, _ANCHOR_CENTRES[is_face], scores[is_face]
    centres, sizes = anchors + boxes[:, :2], np.abs(boxes[:, 2]) + 1e-6
    circles = anchors[:, None] + boxes[:, 4:8].reshape(-1, 2, 2)
    while scores.any():
        index = (sizes * scores).argmax()
        is_same_face = np.abs(centres - centres[index]).max(axis=1) <= sizes[index] / 2
        yield np.average(circles, axis=0, weights=scores * is_same_face), scores[is_same_face].max()
        scores = scores * ~is_same_face


def compute_region(circle: FloatArray) -> FloatArray:
    """Return the square in which a person is upright: its x edge, y edge and centre, shape (3, 2).

    Parameters
    ----------
    circle
        The centre of the body's bounding circle and its point above the head, in pixels; shape (2, 2).
    """
    y_edge = (circle[0] - circle[1]) * REGION_SIZE_PER_RADIUS
    return np.array((y_edge[::-1] * (1, -1), y_edge, circle[0]))


def refine_points(points: FloatArray, heatmaps: NetworkArray) -> FloatArray:
    """Move each regressed point to the centroid of its heatmap nearby, if that has a confident peak.

    Parameters
    ----------
    points
        (x, y) from 0 to 1 across the region, shape (landmarks, 2).
    heatmaps
        Logits, shape (64, 64, landmarks).
    """
    cells = np.floor(points * HEATMAP_SIZE).astype(int)[..., None] + _HEATMAP_WINDOW  # (landmarks, 2, 7)
    clipped = cells.clip(0, HEATMAP_SIZE - 1)
    is_inside = clipped == cells
    logits = heatmaps[clipped[:, 1, :, None], clipped[:, 0, None], np.arange(len(points))[:, None, None]]
    weights = _compute_sigmoid(logits) * (is_inside[:, 1, :, None] & is_inside[:, 0, None])
    marginals = np.stack((weights.sum(axis=1), weights.sum(axis=2)), axis=1)
    centroids = (marginals * cells).sum(axis=2) / (marginals.sum(axis=2) + 1e-12) / HEATMAP_SIZE
    is_confident = (weights.max(axis=(1, 2)) >= MIN_SCORE) & is_inside[..., 3].all(axis=1)
    return np.where(is_confident[:, None], centroids, points)


def _transform_to_pixels(points: FloatArray, region: FloatArray) -> FloatArray:
    """Map `points` (n, 2), from -0.5 to 0.5 across `region`, to the image."""
    pixels: FloatArray = points @ region[:2] + region[2]
    return pixels


def _compute_sigmoid(logits: NetworkArray) -> FloatArray:
    probabilities: FloatArray = 0.5 + 0.5 * np.tanh(logits.astype(float) / 2)
    return probabilities
