"""Identification of Kinect's joints in a BVH rig, from its names and its hierarchy."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from kinact.formats.joint_names import split_words, translate_joint_names
from kinact.skeleton.layout import SIDES
from kinact.utils.arrays import FloatArray

_ABBREVIATED_ARM = re.compile(r"(?<![A-Za-z])([LR])([UF])Arm")  # OptiTrack's LUArm and LFArm
_CONTROL_WORDS = frozenset(("ik", "pole", "target", "ctrl", "mch", "sec", "roll", "share", "nub"))


def identify_joints(
    names: Sequence[str], parents: Sequence[int | None], sample: FloatArray
) -> list[str | None]:
    """Return Kinect's name for each joint of a rig, or None.

    Parameters
    ----------
    names
        The rig's joint names, parents first.
    parents
        The index of each joint's parent.
    sample
        Positions, shape (frame_count, joint_count, 3).
    """
    joints = translate_joint_names(_normalize_names(names))
    # A rig's root may be on the floor, and its pelvis may have any name.
    if hips := _find_pair(joints, "Hip"):
        distances = np.linalg.norm(sample - sample[:, hips].mean(axis=1, keepdims=True), axis=-1).mean(axis=0)
        if ancestors := _find_common_ancestors(parents, hips):
            pelvis = min(ancestors, key=lambda index: round(float(distances[index]), 4))
            joints = [None if joint in ("SpineBase", "HipCenter") else joint for joint in joints]
            joints[pelvis] = "HipCenter" if "ShoulderCenter" in joints else "SpineBase"
    if "Head" not in joints and (head := _find_head(joints, parents)) is not None:
        joints[head] = "Head"
    return joints


def _normalize_names(names: Sequence[str]) -> list[str]:
    """Remove the rig's prefix, such as `mixamorig:` or `CC_Base_`, and blank the names of control bones."""
    expanded = (
        _ABBREVIATED_ARM.sub(lambda m: f"{m[1]} {'Up' if m[2] == 'U' else 'Fore'} Arm", n) for n in names
    )
    words = [split_words(name.rpartition(":")[2]) for name in expanded]
    while prefixes := Counter(name[0] for name in words if name).most_common(1):
        prefix, count = prefixes[0]
        if count < 0.7 * len(names) or prefix in ("left", "right", "l", "r"):
            break
        words = [name[1:] if name[:1] == [prefix] else name for name in words]
    return [" ".join(name) if _CONTROL_WORDS.isdisjoint(name) else "" for name in words]


def _find_pair(joints: Sequence[str | None], joint: str) -> list[int]:
    indices = [joints.index(joint + side) for side in SIDES if joint + side in joints]
    return indices if len(indices) == 2 else []


def _list_ancestors(parents: Sequence[int | None], index: int) -> list[int]:
    parent = parents[index]
    return [] if parent is None else [parent, *_list_ancestors(parents, parent)]


def _find_common_ancestors(parents: Sequence[int | None], pair: Sequence[int]) -> list[int]:
    """Return the common ancestors of two joints, nearest first."""
    first, second = (_list_ancestors(parents, index) for index in pair)
    return [index for index in first if index in second]


def _find_head(joints: Sequence[str | None], parents: Sequence[int | None]) -> int | None:
    """Return the end of the longest chain that leaves the chest and is not an arm, as Rigify's spine.006."""
    shoulders = _find_pair(joints, "Shoulder")
    if not shoulders or not (ancestors := _find_common_ancestors(parents, shoulders)):
        return None
    arm_joints = {
        index for shoulder in shoulders for index in (shoulder, *_list_ancestors(parents, shoulder))
    }
    chains = [[i] for i, parent in enumerate(parents) if parent == ancestors[0] and i not in arm_joints]
    for chain in chains:
        while parents.count(chain[-1]) == 1 and len(chain) < 3:
            chain.append(parents.index(chain[-1]))
    head_chain = max((chain for chain in chains if joints[chain[-1]] is None), key=len, default=[])
    return head_chain[-1] if len(head_chain) > 1 else None
