"""The orders in which sensors, pose estimators and datasets list their joints."""

from kinact.skeleton.layout import FIFTEEN_JOINTS, KINECT_V1, KINECT_V2, SIDES


def _interleave_sides(joints: str) -> tuple[str, ...]:
    return tuple(joint + side for joint in joints.split() for side in SIDES)


def _group_by_side(joints: str, sides: tuple[str, str] = SIDES) -> tuple[str, ...]:
    return tuple(joint + side for side in sides for joint in joints.split())


_RIGHT_FIRST = ("Right", "Left")
_OPENPOSE_UPPER_BODY = ("Nose", "Neck", *_group_by_side("Shoulder Elbow Wrist", _RIGHT_FIRST))
_OPENPOSE_LEGS_AND_FACE = (
    *_group_by_side("Hip Knee Ankle", _RIGHT_FIRST),
    *("EyeRight", "EyeLeft", "EarRight", "EarLeft"),
)

AZURE_ORDER = (
    *("SpineBase", "SpineMid", "SpineChest", "Neck"),
    *_group_by_side("Clavicle Shoulder Elbow Wrist Hand HandTip Thumb"),
    *_group_by_side("Hip Knee Ankle Foot"),
    *("Head", "Nose", *_group_by_side("Eye Ear")),
)
MSR_ACTION3D_ORDER = (
    *("ShoulderLeft", "ShoulderRight", "ShoulderCenter", "Spine", "HipLeft", "HipRight", "HipCenter"),
    *_interleave_sides("Elbow Wrist Hand Knee Ankle Foot"),
    "Head",
)

# Most common first: of two orders that fit equally and agree on the limbs, the first is used.
DEPTH_SENSOR_ORDERS = {
    "kinect-v2": KINECT_V2.joints,
    "kinect-v1": KINECT_V1.joints,
    "azure": AZURE_ORDER,
    "openni": FIFTEEN_JOINTS.joints,
    "nite2": (
        *("Head", "Neck", *_interleave_sides("Shoulder Elbow Hand")),
        *("SpineMid", *_interleave_sides("Hip Knee Foot")),
    ),
    "cad-60": (
        *("Head", "Neck", "SpineMid", *_group_by_side("Shoulder Elbow")),
        *(*_group_by_side("Hip Knee"), *_interleave_sides("Hand Foot")),
    ),
    "msr-action3d": MSR_ACTION3D_ORDER,
    "utd-mhad": (*KINECT_V1.joints[3::-1], *KINECT_V1.joints[4:]),
    "kinect-v2-sorted": tuple(sorted(KINECT_V2.joints)),
    "kinect-v1-sorted": tuple(sorted(KINECT_V1.joints)),
}
# A table is tested against these only if no order above fits.
POSE_ESTIMATOR_ORDERS = {
    "nuitrack": (
        *("Head", "Neck", "SpineMid", "SpineBase"),
        *_group_by_side("Clavicle Shoulder Elbow Wrist Hand HandTip"),
        *_group_by_side("Hip Knee Ankle Foot"),
    ),
    "nuitrack-20": (
        *("Head", "Neck", "SpineMid", "SpineBase"),
        *_group_by_side("Clavicle Shoulder Elbow Wrist Hand"),
        *_group_by_side("Hip Knee Ankle"),
    ),
    "zed-18": (*_OPENPOSE_UPPER_BODY, *_OPENPOSE_LEGS_AND_FACE),
    "zed-34": (*AZURE_ORDER, "HeelLeft", "HeelRight"),
    "zed-38": (
        *("SpineBase", "SpineLower", "SpineMid", "SpineChest", "Neck", "Nose"),
        *_interleave_sides("Eye Ear Clavicle Shoulder Elbow Wrist Hip Knee Ankle Foot SmallToe Heel"),
        *_interleave_sides("Thumb Hand HandTip Pinky"),
    ),
    "openpose": (
        *(*_OPENPOSE_UPPER_BODY, "SpineBase", *_OPENPOSE_LEGS_AND_FACE),
        *_group_by_side("Foot SmallToe Heel"),
    ),
    "mediapipe": (
        *("Nose", *_group_by_side("EyeInner Eye EyeOuter")),
        *_interleave_sides("Ear Mouth Shoulder Elbow Wrist Pinky Hand Thumb Hip Knee Ankle Heel Foot"),
    ),
}
JOINT_ORDERS = DEPTH_SENSOR_ORDERS | POSE_ESTIMATOR_ORDERS
