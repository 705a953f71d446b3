"""Conversion of BlazePose's landmarks to Kinect v1's skeleton. docs/camera.md explains each correction."""

import math
from typing import NamedTuple

import numpy as np

from kinact.formats.video.landmarks import (
    ANKLE,
    EAR,
    ELBOW,
    HEEL,
    HIP,
    INDEX_FINGER,
    KNEE,
    LANDMARK_COUNT,
    LITTLE_FINGER,
    SHOULDER,
    TOE,
    WRIST,
    Landmarks,
)
from kinact.formats.video.occlusion import ConfidenceEstimator
from kinact.formats.video.smoothing import OneEuroFilter
from kinact.skeleton.layout import KINECT_V1, SIDES
from kinact.skeleton.recording import NOT_TRACKED, TRACKED
from kinact.utils.arrays import FloatArray, IntArray

LAYOUT = KINECT_V1
FOCAL_LENGTH_PER_LONGER_SIDE = 0.82  # a field of view of 63 degrees, typical of webcams
JOINT_MIN_CUTOFF_HZ = 2.0
JOINT_CUTOFF_SLOPE = 40.0  # hertz per metre a second
HIDDEN_HIP_CUTOFF_HZ = 0.1  # hips outside the image follow a turn of the shoulders, but not a gesture's twist

# Kinect's joints lie elsewhere on the body than BlazePose's.
SHOULDER_DROP = 0.08  # of the distance between the mid-shoulder and the mid-hip
HIP_RISE = 0.14  # of the same distance
HIP_WIDTH_RATIO = 0.7
HEAD_HEIGHT_RATIO = 1.3  # the Head joint's distance from the mid-shoulder, relative to that of the ears

# Systematic errors of BlazePose's depth, relative to Kinect's.
DEPTH_PER_HEIGHT = frozendict(torso=0.25, head=0.25, thigh=-0.1, shin=0.3)
UPPER_ARM_DEPTH_OFFSET_METRES = -0.03
FOREARM_DEPTH_RATIO = 0.7
DEPTH_NOISE_METRES = 0.05
FORESHORTENING_WEIGHT = 0.5
ARM_BONE_METRES = (0.24, 0.23)  # the upper arm and the forearm, at the scale of the world landmarks
TORSO_PITCH_NOISE_RADIANS = math.radians(20)

_SCALE_LANDMARKS = [left + side for left in (EAR, SHOULDER, HIP, KNEE, ANKLE) for side in (0, 1)]


def _build_joint_matrix() -> FloatArray:
    """Return each joint as a linear combination of landmarks, shape (joints, landmarks)."""
    landmark = np.eye(LANDMARK_COUNT)
    mid_ear, mid_shoulder, mid_hip = (landmark[left : left + 2].mean(0) for left in (EAR, SHOULDER, HIP))
    torso = mid_shoulder - mid_hip
    joints = {
        "HipCenter": mid_hip + 0.3 * torso,
        "Spine": mid_hip + 0.42 * torso,
        "ShoulderCenter": (mid_shoulder * 2 + mid_ear) / 3,
        "Head": mid_shoulder + HEAD_HEIGHT_RATIO * (mid_ear - mid_shoulder),
    }
    for offset, side in enumerate(SIDES):
        own = landmark[offset:]
        joints |= {
            f"Shoulder{side}": own[SHOULDER] - SHOULDER_DROP * torso,
            f"Elbow{side}": own[ELBOW],
            f"Wrist{side}": own[WRIST],
            f"Hand{side}": (own[LITTLE_FINGER] + own[INDEX_FINGER]) / 2,
            f"Hip{side}": mid_hip + HIP_WIDTH_RATIO * (own[HIP] - mid_hip) + HIP_RISE * torso,
            f"Knee{side}": own[KNEE],
            f"Ankle{side}": own[ANKLE],
            f"Foot{side}": (own[HEEL] + 2 * own[TOE]) / 3,
        }
    return np.array([joints[name] for name in LAYOUT.joints])


def _get_joint_indices(*names: str) -> IntArray:
    """Return the indices of the left and right joints with each of `names`, shape (2, names)."""
    return np.array([[LAYOUT.index(name + side) for name in names] for side in SIDES])


_JOINT_MATRIX = _build_joint_matrix()
_ARMS = _get_joint_indices("Shoulder", "Elbow", "Wrist", "Hand")
_LEGS = _get_joint_indices("Hip", "Knee", "Ankle", "Foot")
_LOWER_SPINE = [LAYOUT.index("HipCenter"), LAYOUT.index("Spine")]
_UPPER_SPINE = [LAYOUT.index("ShoulderCenter"), LAYOUT.index("Head")]

# The bones of a person who stands at ease and faces the camera, in metres.
_REST_TORSO = np.array([0.0, 0.38, 0.03])
_MIRROR_LEFT = np.array([[[-1.0, 1.0, 1.0]], [[1.0, 1.0, 1.0]]])
_REST_ARMS = _MIRROR_LEFT * [[0.04, -0.23, -0.01], [0.01, -0.23, -0.05], [0.0, -0.07, -0.01]]
_REST_LEGS = _MIRROR_LEFT * [[0.0, -0.46, 0.04], [0.0, -0.36, 0.02], [0.0, -0.05, -0.07]]


class Skeleton(NamedTuple):
    """One body in one frame, with the joints of `LAYOUT`."""

    positions: FloatArray  # (joints, 3) metres in Kinect's axes; zero where not tracked
    states: IntArray  # (joints,)
    image_points: FloatArray  # (joints, 2) pixels; NaN where the image does not show the joint


class SkeletonConverter:
    """Converts and smooths one person's landmarks, frame by frame. Create one for each new track."""

    def __init__(self) -> None:
        self._joint_filter = OneEuroFilter(JOINT_MIN_CUTOFF_HZ, JOINT_CUTOFF_SLOPE)
        self._confidence_estimator = ConfidenceEstimator()
        self._hip_axis_filter = OneEuroFilter(HIDDEN_HIP_CUTOFF_HZ, cutoff_slope=0.0)
        self._distance_filter = OneEuroFilter(min_cutoff_hz=0.2, cutoff_slope=2.0)

    def convert_landmarks(self, landmarks: Landmarks, image_size: tuple[int, int], time: float) -> Skeleton:
        """Return the skeleton in the camera's frame of reference.

        Parameters
        ----------
        landmarks
            The landmarks in one image.
        image_size
            That image's (width, height) in pixels.
        time
            Its time in seconds.
        """
        size = np.array(image_size)
        pixels = landmarks.image_points
        confidence = self._confidence_estimator.estimate_confidence(landmarks, size, time)

        rays = (size / 2 - pixels) / (FOCAL_LENGTH_PER_LONGER_SIDE * size.max())  # (x, y) at 1 metre
        log_distance = np.log([estimate_distance(landmarks.world_points, rays, confidence.landmarks)])
        distance = math.exp(self._distance_filter.filter_value(log_distance, time)[0])
        # The image gives x and y more accurately than the world landmarks, which supply only the depth.
        points = np.column_stack((rays * distance, landmarks.world_points[:, 2]))
        joints = self._joint_filter.filter_value(_JOINT_MATRIX @ points, time)

        shoulder_axis = (joints[_ARMS[1, 0]] - joints[_ARMS[0, 0]]) * (1, 0, 1)
        hidden_hips = np.outer((-0.25, 0.25), self._hip_axis_filter.filter_value(shoulder_axis, time))
        positions = _correct_trunk(joints, hidden_hips, confidence.hips)
        _attach_limbs(positions, _ARMS, _correct_arms(joints), _REST_ARMS, confidence.arms)
        _attach_limbs(positions, _LEGS, _correct_legs(joints), _REST_LEGS, confidence.legs)
        positions[:, 2] += distance

        # The other joints count as tracked even when estimated, or recognition would freeze their bones.
        states = np.full(len(LAYOUT), TRACKED, np.uint8)
        states[_LEGS[:, 1:]] = confidence.leg_states
        positions[states == NOT_TRACKED] = 0
        image_points = _JOINT_MATRIX @ pixels
        image_points[states == NOT_TRACKED] = np.nan
        image_points[_ARMS[:, 1:][confidence.arms == 0]] = np.nan
        return Skeleton(positions, states, image_points)


def estimate_distance(world_points: FloatArray, rays: FloatArray, confidence: FloatArray) -> float:
    """Return the distance in metres at which the body has its apparent size. The arms are ignored.

    Parameters
    ----------
    world_points
        The landmarks in metres from the mid-hip, shape (33, 3).
    rays
        Their image positions, divided by the focal length; shape (33, 2).
    confidence
        Their weights, from 0 to 1; shape (33,).
    """
    weights = confidence[_SCALE_LANDMARKS] + 1e-3
    weights /= weights.sum()
    points = np.hstack((world_points[_SCALE_LANDMARKS, :2], rays[_SCALE_LANDMARKS]))
    variances = weights @ (points - weights @ points) ** 2 + 1e-9
    return math.sqrt(variances[:2].sum() / variances[2:].sum())


def _blend(default: FloatArray, measured: FloatArray, confidence: FloatArray | float) -> FloatArray:
    return default + confidence * (measured - default)


def _correct_trunk(joints: FloatArray, hidden_hips: FloatArray, hip_confidence: float) -> FloatArray:
    """Return the trunk's and the head's positions, shape (joints, 3), with z measured from the mid-hip.

    `hidden_hips`, shape (2, 3) from the mid-hip, replaces the hips where `hip_confidence` is 0.
    """
    shoulders, hips = joints[_ARMS[:, 0]], joints[_LEGS[:, 0]]
    mid_shoulder, mid_hip = shoulders.mean(axis=0), hips.mean(axis=0)
    torso: FloatArray = mid_shoulder - mid_hip
    torso[2] += DEPTH_PER_HEIGHT["torso"] * torso[1]
    # A small pitch is mostly noise or the camera's tilt, so only a large one is retained.
    pitch = math.atan2(torso[2] - _REST_TORSO[2], math.hypot(torso[0], torso[1]))
    torso[2] = _blend(_REST_TORSO[2], torso[2], 1 - math.exp(-((pitch / TORSO_PITCH_NOISE_RADIANS) ** 2)))
    torso = _blend(_REST_TORSO, torso, hip_confidence)

    positions = np.zeros_like(joints)
    positions[_ARMS[:, 0]] = torso + shoulders - mid_shoulder
    positions[_LEGS[:, 0]] = _blend(hidden_hips, hips - mid_hip, hip_confidence)
    positions[_LOWER_SPINE] = np.outer((0.2, 0.36), torso)
    upper_spine = joints[_UPPER_SPINE] - mid_shoulder
    upper_spine[:, 2] += DEPTH_PER_HEIGHT["head"] * upper_spine[:, 1]
    positions[_UPPER_SPINE] = torso + upper_spine
    positions[:, :2] += (mid_shoulder - torso)[:2]
    return positions


def _correct_arms(joints: FloatArray) -> FloatArray:
    """Return the upper arms, forearms and hands, shape (2, 3, 3)."""
    bones = np.diff(joints[_ARMS], axis=1)
    bones[:, 0, 2] += UPPER_ARM_DEPTH_OFFSET_METRES
    bones[:, 1:, 2] *= FOREARM_DEPTH_RATIO
    # Foreshortening is a second estimate of a bone's depth, but cannot give its sign.
    depths = bones[:, :2, 2]
    magnitudes = np.sqrt(np.maximum(np.square(ARM_BONE_METRES) - (bones[:, :2, :2] ** 2).sum(axis=2), 0))
    signs = np.tanh(depths / DEPTH_NOISE_METRES)
    bones[:, :2, 2] = _blend(depths, signs * magnitudes, FORESHORTENING_WEIGHT)
    return bones


def _correct_legs(joints: FloatArray) -> FloatArray:
    """Return the thighs, shins and feet, shape (2, 3, 3)."""
    bones = np.diff(joints[_LEGS], axis=1)
    bones[..., 2] += (DEPTH_PER_HEIGHT["thigh"], DEPTH_PER_HEIGHT["shin"], 0.0) * bones[..., 1]
    return bones


def _attach_limbs(
    positions: FloatArray,
    indices: IntArray,
    bones: FloatArray,
    rest_bones: FloatArray,
    confidence: FloatArray,
) -> None:
    """Set the `positions` of a pair of limbs, whose first joints are already set."""
    bones = _blend(rest_bones, bones, confidence[..., None])
    positions[indices[:, 1:]] = positions[indices[:, :1]] + bones.cumsum(axis=1)
