"""Which limbs the image shows. The network also returns landmarks for the others, which are unreliable."""

import math
from typing import NamedTuple

import numpy as np

from kinact.formats.video.landmarks import ANKLE, ELBOW, HIP, KNEE, SHOULDER, WRIST, Landmarks
from kinact.formats.video.smoothing import OneEuroFilter
from kinact.skeleton.recording import INFERRED, NOT_TRACKED, TRACKED
from kinact.utils.arrays import BoolArray, FloatArray, IntArray

VISIBILITY_RAMP = (0.3, 0.7)  # the visibilities at which confidence is 0 and 1
MIN_TRACKED_CONFIDENCE = 0.5
MAX_DUPLICATE_DISTANCE = 1.5  # between the wrists, in shoulder widths
BOTTOM_MARGIN = 0.3  # in shoulder widths

# The landmark at the end of each limb's three bones, left then right.
_ARM_LANDMARKS = np.array([ELBOW, WRIST, WRIST]) + np.arange(2)[:, None]
_LEG_LANDMARKS = np.array([KNEE, ANKLE, ANKLE]) + np.arange(2)[:, None]


class Confidence(NamedTuple):
    """How far to use the network's estimates: 0 selects the rest pose, and 1 the estimate."""

    landmarks: FloatArray  # (33,)
    hips: float
    arms: FloatArray  # (2, 3): the upper arm, forearm and hand, left then right
    legs: FloatArray  # (2, 3): the thigh, shin and foot
    leg_states: IntArray  # (2, 3): the tracking states of the knee, ankle and foot


class ConfidenceEstimator:
    """Estimates the confidence in one person's limbs, frame by frame."""

    def __init__(self) -> None:
        self._visibility_filter = OneEuroFilter(min_cutoff_hz=4.0, cutoff_slope=0.0)
        self._was_wrist_hidden: BoolArray = np.ones(2, bool)

    def estimate_confidence(self, landmarks: Landmarks, image_size: IntArray, time: float) -> Confidence:
        """Return the confidence in one image's landmarks.

        Parameters
        ----------
        landmarks
            The landmarks.
        image_size
            The image's (width, height) in pixels.
        time
            Its time in seconds.
        """
        pixels = landmarks.image_points
        is_inside = ((pixels >= 0) & (pixels <= image_size)).all(axis=1)
        visibility = self._visibility_filter.filter_value(landmarks.visibility * is_inside, time)
        confidence = np.interp(visibility, VISIBILITY_RAMP, (0, 1))
        arms = _compute_arm_confidence(pixels, confidence, image_size)
        arms[self._find_duplicate_wrists(pixels, confidence, image_size[1])] = 0
        legs = confidence[_LEG_LANDMARKS]
        hidden_states = np.where(is_inside[_LEG_LANDMARKS], INFERRED, NOT_TRACKED)
        leg_states = np.where(legs >= MIN_TRACKED_CONFIDENCE, TRACKED, hidden_states)
        hips = float(confidence[HIP : HIP + 2].max())
        return Confidence(confidence, hips, arms, _propagate_to_parents(legs), leg_states)

    def _find_duplicate_wrists(self, pixels: FloatArray, confidence: FloatArray, height: int) -> BoolArray:
        """Return which wrist, if any, is a second detection of the other hand; shape (2,).

        When one hand crosses the body while the other is out of view, the network often puts both there.
        """
        shoulders, wrists = pixels[SHOULDER : SHOULDER + 2], pixels[WRIST : WRIST + 2]
        shoulder_width = math.dist(*shoulders)
        outward = shoulders - shoulders[::-1]
        has_other_crossed = ((wrists[::-1] - shoulders.mean(axis=0)) * outward).sum(axis=1) > 0
        is_duplicate: BoolArray = (
            (self._was_wrist_hidden & ~self._was_wrist_hidden[::-1])
            & has_other_crossed
            & (math.dist(*wrists) < MAX_DUPLICATE_DISTANCE * shoulder_width)
        )
        self._was_wrist_hidden = (
            is_duplicate
            | (wrists[:, 1] > height - BOTTOM_MARGIN * shoulder_width)
            | (confidence[WRIST : WRIST + 2] < MIN_TRACKED_CONFIDENCE)
        )
        return is_duplicate


def _compute_arm_confidence(pixels: FloatArray, confidence: FloatArray, image_size: IntArray) -> FloatArray:
    """Return each arm bone's confidence, shape (2, 3).

    An arm that is hidden below the shoulder is assumed to hang. One that leaves the image at the top or the
    side does not, and the network's extrapolation is the best estimate of it.
    """
    x, y = np.moveaxis(pixels[_ARM_LANDMARKS], -1, 0)
    is_raised = y < pixels[SHOULDER : SHOULDER + 2, 1:]
    is_beside_image = ((x < 0) | (x > image_size[0])) & (y < image_size[1])
    return _propagate_to_parents(np.maximum(confidence[_ARM_LANDMARKS], is_raised | is_beside_image))


def _propagate_to_parents(confidence: FloatArray) -> FloatArray:
    """Raise each bone's confidence, shape (2, 3), to that of any bone further along its limb."""
    return np.maximum.accumulate(confidence[:, ::-1], axis=1)[:, ::-1]
