"""The standard body: any skeleton's bone directions, put on one set of bone lengths.

Bones run between limb joints only. Kinect v1, Kinect v2 and motion capture disagree about where the
spine joints are, and hands and feet are mostly noise.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from kinact.skeleton.layout import FIFTEEN_JOINTS, SIDES, Layout
from kinact.utils.arrays import FloatArray

STANDARD = FIFTEEN_JOINTS
_UP, _DOWN, _RIGHTWARD = (0.0, 1.0, 0.0), (0.0, -1.0, 0.0), (1.0, 0.0, 0.0)


@dataclass(frozen=True)
class Bone:
    """A bone of the standard body.

    Parameters
    ----------
    start, end
        The landmarks that it joins.
    metres
        Its length.
    rest_direction
        Its unit vector in a person who stands facing the sensor, with the arms down.
    """

    start: str
    end: str
    metres: float
    rest_direction: tuple[float, float, float]


BONES = {
    "torso": Bone("MidHip", "MidShoulder", 0.48, _UP),
    "head": Bone("MidShoulder", "Head", 0.26, _UP),
    "shoulders": Bone("ShoulderLeft", "ShoulderRight", 0.35, _RIGHTWARD),
    "hips": Bone("HipLeft", "HipRight", 0.17, _RIGHTWARD),
    **{
        f"{side.lower()} {name}": Bone(start + side, end + side, metres, _DOWN)
        for side in SIDES
        for name, start, end, metres in (
            ("upper arm", "Shoulder", "Elbow", 0.27),
            ("forearm", "Elbow", "Wrist", 0.28),
            ("thigh", "Hip", "Knee", 0.42),
            ("shin", "Knee", "Ankle", 0.38),
        )
    },
}
BONE_INDEX = {name: index for index, name in enumerate(BONES)}
REST_DIRECTIONS = np.array([bone.rest_direction for bone in BONES.values()])
BONE_METRES = np.array([bone.metres for bone in BONES.values()])
# A mirror image is `bones[..., MIRRORED_BONE_INDICES, :] * BONE_REFLECTION`.
# The shoulders and the hips also swap their ends.
MIRRORED_BONE_INDICES = [
    BONE_INDEX[name.replace("left", "right") if "left" in name else name.replace("right", "left")]
    for name in BONES
]
BONE_REFLECTION = np.where(REST_DIRECTIONS[:, :1] > 0, (1, -1, -1), (-1, 1, 1))

# For a landmark that is not a joint of the layout: the joints to average, best choice first.
_FALLBACK_JOINTS = {
    "MidHip": (("HipLeft", "HipRight"), ("SpineBase",), ("SpineMid",)),
    "MidShoulder": (("ShoulderLeft", "ShoulderRight"), ("SpineShoulder",), ("Neck",)),
    "Head": (("EarLeft", "EarRight"),),
    **{f"Wrist{side}": ((f"Hand{side}",),) for side in SIDES},
    **{f"Ankle{side}": ((f"Foot{side}",),) for side in SIDES},
    **{
        middle + side: tuple((top + side, tip + side) for tip in tips)
        for side in SIDES
        for middle, top, tips in (
            ("Elbow", "Shoulder", ("Wrist", "Hand")),
            ("Knee", "Hip", ("Ankle", "Foot")),
        )
    },
}


def get_landmark_weights(layout: Layout, landmark: str) -> FloatArray:
    """Return the weights (joints,) that average joints into a landmark; zeros if the layout lacks them.

    Parameters
    ----------
    layout
        The available joints.
    landmark
        A joint name, `MidHip` or `MidShoulder`.
    """
    weights = np.zeros(len(layout))
    for joints in ((landmark,), *_FALLBACK_JOINTS.get(landmark, ())):
        if all(joint in layout for joint in joints):
            weights[[layout.index(joint) for joint in joints]] = 1 / len(joints)
            break
    return weights


@lru_cache(maxsize=32)
def get_bone_matrix(layout: Layout) -> FloatArray:
    """Return the matrix (bones, joints) from `layout`'s positions to bone vectors; zero if missing."""
    ends = [
        (get_landmark_weights(layout, b.start), get_landmark_weights(layout, b.end)) for b in BONES.values()
    ]
    return np.array([(end - start) * (start.any() and end.any()) for start, end in ends])


def _build_joint_matrix() -> FloatArray:
    bone = dict(zip(BONES, np.diag(BONE_METRES), strict=True))
    joints = {"SpineMid": bone["torso"] / 2, "Neck": bone["torso"], "Head": bone["torso"] + bone["head"]}
    for side, outward in zip(SIDES, (-0.5, 0.5), strict=True):
        joints[f"Shoulder{side}"] = bone["torso"] + outward * bone["shoulders"]
        joints[f"Hip{side}"] = outward * bone["hips"]
    for name, limb in BONES.items():
        joints.setdefault(limb.end, joints.get(limb.start, 0) + bone[name])
    return np.array([joints[joint] for joint in STANDARD.joints])


_JOINT_MATRIX = _build_joint_matrix()


def compute_joint_positions(directions: FloatArray) -> FloatArray:
    """Return the joints (..., 15, 3), relative to the mid-hip, for bone `directions` (..., bones, 3)."""
    return _JOINT_MATRIX @ directions


_LATERAL_WEIGHTS = np.array([0.5 * (name in ("shoulders", "hips")) for name in BONES])


def compute_lateral_axis(directions: FloatArray) -> FloatArray:
    """Return the left-to-right axis (..., 3) of bone `directions` (..., bones, 3). Smooth it before use."""
    axis: FloatArray = _LATERAL_WEIGHTS @ directions
    return axis


# The flattened rotation is `(x, z) @ FACING_BY_XZ + FACING_OFFSET`, for a horizontal unit axis.
FACING_BY_XZ = np.array([[1, 0, 0, 0, 0, 0, 0, 0, 1], [0, 0, -1, 0, 0, 0, 1, 0, 0]], float)
FACING_OFFSET = np.diag([0.0, 1.0, 0.0]).ravel()
_XZ_COLUMNS = np.eye(3)[:, ::2].copy()
_FACING_OFFSET_ROW = FACING_OFFSET[None]  # spares one axis a broadcast


def compute_facing_rotation(axis: FloatArray) -> FloatArray:
    """Return the rotation (..., 3, 3) for which `axis @ rotation` turns the lateral `axis` to x."""
    # The sign of the complex number x + iz is its unit vector, or 0 for a vertical axis.
    unit = np.sign(axis.reshape(-1, 3).dot(_XZ_COLUMNS).view(np.complex128)).view(np.float64)
    rotation: FloatArray = (unit.dot(FACING_BY_XZ) + _FACING_OFFSET_ROW).reshape(*axis.shape, 3)
    return rotation
