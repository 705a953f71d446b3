"""Forward kinematics of the performer: from pose parameters to 25 Kinect v2 joint positions."""

from typing import NamedTuple

import numpy as np

from kinact.skeleton import KINECT_V2
from kinact.utils.arrays import FloatArray

FLOOR_Y_METRES = -0.9  # the sensor is at table height
type Direction = tuple[float, float, float]  # (outward from the midline, up, forward), not normalised
type Limb = tuple[Direction, Direction]  # upper arm and forearm, or thigh and shin

HANGING: Limb = ((0.2, -1.0, -0.05), (0.04, -1.0, 0.25))
STANDING: Limb = ((0.07, -1.0, 0.03), (0.03, -1.0, -0.1))


class Pose(NamedTuple):
    """A body pose. Angles are in degrees. Arm directions are in the torso frame, legs in the floor frame."""

    left_arm: Limb = HANGING
    right_arm: Limb = HANGING
    left_leg: Limb = STANDING
    right_leg: Limb = STANDING
    lean: float = 0.0  # forward
    twist: float = 0.0  # of the shoulders, to the right
    tilt: float = 0.0  # to the right
    nod: float = 0.0
    stance: float = 0.5  # the fraction of the weight on the right foot
    heading: float = 0.0  # to the right
    lateral_offset: float = 0.0  # metres to the right
    elevation: float = 0.0  # metres between the floor and the lower foot

    def to_vector(self) -> FloatArray:
        """Return the eight unit directions of the limb segments, then the scalar fields, shape (32,)."""
        return np.concatenate([_normalize(np.array(self[:4], float)).ravel(), self[4:]])


LIMB_PARAMETER_COUNT = 24
_RIGHT, _UP, _FORWARD = np.eye(3)


def compute_joint_positions(poses: FloatArray, position: tuple[float, float]) -> FloatArray:
    """Return the joint positions in sensor coordinates, in metres, shape (frames, 25, 3).

    Parameters
    ----------
    poses
        Vectors from `Pose.to_vector`, shape (frames, 32).
    position
        The (x, z) at which the body stands, in metres.
    """
    arms, legs = _normalize(poses[:, :LIMB_PARAMETER_COUNT].reshape(-1, 2, 2, 2, 3)).transpose(1, 2, 3, 0, 4)
    lean, twist, tilt, nod, stance, heading, lateral_offset, elevation = poses[:, LIMB_PARAMETER_COUNT:].T

    def rotate_with_torso(vector: FloatArray, fraction: float = 1.0) -> FloatArray:
        twisted = _rotate(vector, fraction * twist, _FORWARD, _RIGHT)
        return _rotate(_rotate(twisted, fraction * lean, _UP, _FORWARD), fraction * tilt, _UP, _RIGHT)

    joints: dict[str, FloatArray] = {"SpineBase": np.zeros((len(poses), 3))}
    joints["SpineMid"] = 0.31 * rotate_with_torso(_UP, 0.85)  # the lower back bends less than the chest
    joints["SpineShoulder"] = joints["SpineMid"] + 0.23 * rotate_with_torso(_UP)
    joints["Neck"] = joints["SpineShoulder"] + 0.07 * rotate_with_torso(_UP)
    joints["Head"] = joints["Neck"] + 0.15 * rotate_with_torso(_rotate(_UP, nod + 6, _UP, _FORWARD))
    for side, outward, arm, leg in zip(("Left", "Right"), (-1, 1), arms, legs, strict=True):
        upper_arm, forearm = arm * (outward, 1, 1)
        # The shoulder follows the arm a little, up and forward.
        collar = (0.18 * outward, -0.015, 0.0) + upper_arm * (0.0, 0.03, 0.035)
        thumb = _normalize(forearm + np.array([-0.5 * outward, 0.2, 0.4]))
        thigh, shin = leg * (outward, 1, 1)
        foot = _normalize(np.cross(shin, _RIGHT) + 0.55 * shin + 0.2 * outward * _RIGHT)
        flatness = np.clip((shin[:, 2:] + 0.1) * -4, 0, 1)  # the foot stays flat when the shin leans forward
        foot = _normalize(foot + flatness * ((0.17 * outward, -0.5, 0.85) - foot))
        for joint, parent, bone in (
            ("Shoulder", "SpineShoulder", rotate_with_torso(collar)),
            ("Elbow", "Shoulder" + side, 0.27 * rotate_with_torso(upper_arm)),
            ("Wrist", "Elbow" + side, 0.25 * rotate_with_torso(forearm)),
            ("Hand", "Wrist" + side, 0.07 * rotate_with_torso(forearm)),
            ("HandTip", "Hand" + side, 0.07 * rotate_with_torso(_normalize(3 * forearm + thumb))),
            ("Thumb", "Wrist" + side, 0.09 * rotate_with_torso(thumb)),
            ("Hip", "SpineBase", 0.085 * outward * _rotate(_RIGHT, 0.4 * twist, _FORWARD, _RIGHT)),
            ("Knee", "Hip" + side, 0.41 * thigh),
            ("Ankle", "Knee" + side, 0.41 * shin),
            ("Foot", "Ankle" + side, 0.13 * foot),
        ):
            joints[joint + side] = joints[parent] + bone

    support_point = _compute_support_point(joints["AnkleLeft"], joints["AnkleRight"], stance)
    body = _rotate(
        np.stack([joints[name] for name in KINECT_V2.joints]) - support_point, heading, _FORWARD, _RIGHT
    )
    body[..., 0] += lateral_offset
    body[..., 1] += elevation
    return body.swapaxes(0, 1) * (1, 1, -1) + (position[0], FLOOR_Y_METRES, position[1])


def _compute_support_point(left_ankle: FloatArray, right_ankle: FloatArray, stance: FloatArray) -> FloatArray:
    """Return the floor point that is fixed while the hips move, shape (frames, 3)."""
    half_stride = 0.125 * _RIGHT
    point = (1 - stance[:, None]) * (left_ankle + half_stride) + stance[:, None] * (right_ankle - half_stride)
    point[:, 1] = np.minimum(left_ankle[:, 1], right_ankle[:, 1]) - 0.075
    return point


def _rotate(vectors: FloatArray, degrees: FloatArray, source: FloatArray, target: FloatArray) -> FloatArray:
    """Rotate `vectors` (..., 3) by one angle per frame, from the axis `source` towards the axis `target`."""
    angle = np.radians(degrees)[:, None]
    source_component, target_component = (vectors @ source)[..., None], (vectors @ target)[..., None]
    rotated: FloatArray = (
        vectors
        + (np.cos(angle) - 1) * (source_component * source + target_component * target)
        + np.sin(angle) * (source_component * target - target_component * source)
    )
    return rotated


def _normalize(vectors: FloatArray) -> FloatArray:
    unit: FloatArray = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return unit
