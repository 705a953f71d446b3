"""Translation of the joint names of loggers and rigs to Kinect's."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import lru_cache

from kinact.errors import KinactError
from kinact.formats.notes import format_warning
from kinact.skeleton.joint_orders import JOINT_ORDERS
from kinact.skeleton.layout import KINECT_V1, KINECT_V2, SIDES, V1_SPINE, Layout

# Each joint or bone, and the word sets that denote it. A rig's bone denotes the joint at its start.
_CENTRAL_NAMES = {
    "SpineBase": "spine base, spine bottom, hips, hip, pelvis, hip mid",
    "Root": "root, waist",
    "SpineMid": "spine mid, spine middle, torso, spine navel, spine naval, abdomen",
    "SpineShoulder": "spine shoulder, spine top",
    "SpineChest": "spine chest, chest, thorax",
    "HipCenter": "hip center, hip centre, hips center",
    "Spine": "spine",
    "ShoulderCenter": "shoulder center, shoulder centre",
    "Neck": "neck",
    "Head": "head",
    "Nose": "nose",
}
_SIDED_NAMES = {
    **{
        joint: joint.lower()
        for joint in ("Elbow", "Wrist", "Hand", "Hip", "Knee", "Ankle", "Foot", "Heel", "Eye", "Ear")
    },
    "Shoulder": "shoulder, shldr",
    "Clavicle": "clavicle, collar",
    "HandTip": "hand tip, finger tip",
    "Thumb": "thumb, hand thumb",
    "UpperArm": "arm, upper arm, up arm, humerus",
    "Forearm": "fore arm, lower arm, low arm, radius",
    "Thigh": "thigh, up leg, upper leg, femur",
    "Shin": "shin, calf, lower leg, low leg, tibia",
    "Leg": "leg",
    "Toe": "toe, toes, toe base, big toe, ball, foot index",
}
_JOINTS_BY_WORDS = {
    (side, frozenset(synonym.split())): joint + side
    for joints, sides in ((_CENTRAL_NAMES, ("",)), (_SIDED_NAMES, SIDES))
    for joint, synonyms in joints.items()
    for synonym in synonyms.split(", ")
    for side in sides
}
_SIDE_WORDS = {"left": "Left", "l": "Left", "right": "Right", "r": "Right"}
_BODY_WORDS = frozenset().union(
    *(words for _, words in _JOINTS_BY_WORDS), ("end", "ring", "pinky", "twist", "inner", "outer", "small")
)
_OTHER_WORDS = (
    "x y z w p t q o v joint pos position camera world rot rotation orientation tracking state confidence"
)
_KNOWN_WORD = re.compile(
    "|".join(sorted({*_BODY_WORDS, *_SIDE_WORDS, *_OTHER_WORDS.split()}, key=lambda word: (-len(word), word)))
)
_WORD = re.compile(r"[0-9]+|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
_KINECT_JOINTS = {joint.lower(): joint for joint in KINECT_V1.joints + KINECT_V2.joints}
_MAX_LISTED_NAMES = 8


def split_words(name: str) -> list[str]:
    """Return the words of a name in lower case: `jointLeftHand_X` gives joint, left, hand, x.

    Parameters
    ----------
    name
        A column title or a key.
    """
    return [word.lower() for word in _WORD.findall(name[:200])]


@lru_cache(maxsize=4096)
def parse_joint_name(name: str) -> tuple[str | None, tuple[str, ...]]:
    """Return the joint or bone that a name denotes, or None, and the name's other words.

    Parameters
    ----------
    name
        A column title, a key or a joint name.
    """
    words: list[str] = []
    for word in split_words(name):
        known_words = _KNOWN_WORD.findall(word)
        words += known_words if "".join(known_words) == word else [word]
    sides = [_SIDE_WORDS[word] for word in words if word in _SIDE_WORDS]
    joint = _JOINTS_BY_WORDS.get(("".join(sides), frozenset(words) & _BODY_WORDS))
    others = (word for word in words if not joint or (word not in _BODY_WORDS and word not in _SIDE_WORDS))
    return joint, tuple(others)


def translate_joint_names(names: Sequence[str]) -> list[str | None]:
    """Return Kinect's name for each joint, or None for an unknown joint or a duplicate.

    Parameters
    ----------
    names
        All the joint names of one skeleton. What `Leg` or `Shoulder` denotes depends on the others.
    """
    joints = [parse_joint_name(name)[0] for name in names]
    renames = _find_renames(set(filter(None, joints)))
    translations: list[str | None] = [None] * len(names)
    used_names = {""}
    # A joint that already has its Kinect name takes precedence over one that is renamed to it.
    for index in sorted(range(len(names)), key=lambda index: joints[index] in renames):
        joint = renames.get(joints[index] or "", joints[index] or "")
        if V1_SPINE.get(joint, joint) not in used_names:
            used_names.add(V1_SPINE.get(joint, joint))
            translations[index] = joint
    return translations


def _find_renames(joints: set[str]) -> dict[str, str]:
    """Return the Kinect name, or "" for none, of each bone and of each joint whose meaning is shifted."""
    renames = {"Root": "SpineBase"}
    if not {"HipCenter", "ShoulderCenter"} & joints:
        renames["Spine"] = "SpineMid"
    if "Neck" in joints:
        renames["ShoulderCenter"] = "SpineShoulder"
    for side in SIDES:
        present = {joint.removesuffix(side) for joint in joints if joint.endswith(side)}
        bones = {"UpperArm": "Shoulder", "Forearm": "Elbow", "Thigh": "Hip", "Shin": "Knee", "Toe": "Foot"}
        bones["Leg"] = "Hip" if present & {"Shin", "Knee"} and "Thigh" not in present else "Knee"
        if "UpperArm" in present and present & {"Forearm", "Elbow"}:
            bones["Shoulder"] = "Clavicle"
        if "Forearm" in present and "Wrist" not in present:
            bones["Hand"] = "Wrist"
        if "Thigh" in present:
            bones["Hip"] = ""  # a helper bone at the pelvis
        if present & {"Thigh", "Leg", "Toe"} and "Ankle" not in present:
            bones["Foot"] = "Ankle"
        renames |= {bone + side: joint and joint + side for bone, joint in bones.items()}
    return renames


def describe_ignored_names(names: Iterable[str], layout: Layout) -> list[str]:
    """Return notes that list unused joint names: a warning for those that look like misspellings.

    Parameters
    ----------
    names
        The names whose positions were not read.
    layout
        The joints that were read.
    """
    absent_joints = [key for key, joint in _KINECT_JOINTS.items() if joint not in layout]
    misspelt, others = [], []
    for name in names:
        # Kinect's names end in the side.
        words = sorted(split_words(name), key=lambda word: bool(get_close_matches(word, ("left", "right"))))
        key = "".join(word for word in words if word not in _OTHER_WORDS.split())
        if matches := get_close_matches(key, absent_joints, 1, 0.74):
            misspelt.append(f"{name[:40]!r} ({_KINECT_JOINTS[matches[0]]}?)")
        else:
            others.append(name[:40])
    notes = [f"Unused joints: {join_names(others)}."] if others else []
    if misspelt:
        notes.append(format_warning(f"unknown joints were dropped: {join_names(misspelt)}."))
    return notes


def join_names(names: Sequence[str]) -> str:
    """Return a list for a message, which names the first few items and counts the rest.

    Parameters
    ----------
    names
        The items.
    """
    remaining_count = len(names) - _MAX_LISTED_NAMES
    return ", ".join(names[:_MAX_LISTED_NAMES]) + f" and {remaining_count} more" * (remaining_count > 0)


def parse_joint_option(names: Sequence[str]) -> tuple[str | None, ...]:
    """Return Kinect's name for each joint of the `joints` option, or None for one to ignore.

    Parameters
    ----------
    names
        Joint names with `-` for those to ignore, or one key of `JOINT_ORDERS`.
    """
    if len(names) == 1 and names[0].lower() in JOINT_ORDERS:
        return JOINT_ORDERS[names[0].lower()]
    joints = translate_joint_names(names)
    for name, joint in zip(names, joints, strict=True):
        if joint is None and (name != "-" or not any(joints)):
            raise KinactError(
                f"--joints: {name!r} is no joint, or is listed twice. Use names such as HandLeft, "
                f"with - for a joint to ignore, or one of: {', '.join(JOINT_ORDERS)}."
            )
    return tuple(joints)
