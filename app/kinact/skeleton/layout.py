"""Joint layouts: the names of the joints, and the bones between them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

SIDES = ("Left", "Right")
PARTS = ("spine", "left arm", "right arm", "left leg", "right leg")

# v1's three spine joints are at other heights than v2's, so they have their own names.
V1_SPINE = {"HipCenter": "SpineBase", "Spine": "SpineMid", "ShoulderCenter": "Neck"}


def _add_side(side: str, *joints: str) -> tuple[str, ...]:
    return tuple(joint + side for joint in joints)


def _add_both_sides(*joints: str) -> tuple[str, ...]:
    return _add_side("Left", *joints) + _add_side("Right", *joints)


_SPINE = ("Head", "Neck", "SpineShoulder", "SpineMid", "SpineBase")
_ARM = ("Shoulder", "Elbow", "Wrist", "Hand")
_LEG = ("Hip", "Knee", "Ankle", "Foot")
_PART_JOINTS = (
    _SPINE,
    *(_add_side(side, *_ARM, "HandTip", "Thumb") for side in SIDES),
    *(_add_side(side, *_LEG) for side in SIDES),
)
_CHAINS = (
    _SPINE,
    *(("SpineShoulder", *_add_side(side, *_ARM, "HandTip")) for side in SIDES),
    *(_add_side(side, "Wrist", "Thumb") for side in SIDES),
    *(("SpineBase", *_add_side(side, *_LEG)) for side in SIDES),
)
# Rooted at the head, so that a skeleton without a pelvis joint is still connected.
_PARENTS = {child: parent for chain in _CHAINS for parent, child in pairwise(chain)}


@dataclass(frozen=True)
class Layout:
    """The joints of a skeleton.

    Parameters
    ----------
    joints
        The names in array order: Kinect's where the joint has one, and otherwise the source's.
    """

    joints: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.joints)

    @cached_property
    def _indices_by_v2_name(self) -> dict[str, int]:
        return {V1_SPINE.get(joint, joint): index for index, joint in enumerate(self.joints)}

    def __contains__(self, joint: str) -> bool:
        return V1_SPINE.get(joint, joint) in self._indices_by_v2_name

    def index(self, joint: str) -> int:
        """Return a joint's array index.

        Parameters
        ----------
        joint
            A joint name. A v1 spine joint and its v2 counterpart are interchangeable.
        """
        return self._indices_by_v2_name[V1_SPINE.get(joint, joint)]

    @cached_property
    def parts(self) -> dict[str, tuple[int, ...]]:
        """The joint indices of each of the five `PARTS`. Joints that Kinect lacks belong to none."""
        return {
            part: tuple(self.index(joint) for joint in joints if joint in self)
            for part, joints in zip(PARTS, _PART_JOINTS, strict=True)
        }

    @cached_property
    def bones(self) -> tuple[tuple[int, int], ...]:
        """The (parent, child) index pairs to draw. A bone spans any joints that this layout lacks."""
        bones = []
        for child in filter(self.__contains__, _PARENTS):
            parent = _PARENTS.get(child)
            while parent is not None and parent not in self:
                parent = _PARENTS.get(parent)
            if parent is not None:
                bones.append((self.index(parent), self.index(child)))
        return tuple(bones)

    @cached_property
    def mirror(self) -> tuple[int, ...]:
        """For each joint, the index of the same joint on the other side, or its own index."""
        opposites = (
            joint.replace("Left", "Right") if "Left" in joint else joint.replace("Right", "Left")
            for joint in self.joints
        )
        return tuple(
            self.index(opposite) if opposite in self else index for index, opposite in enumerate(opposites)
        )


_LIMBS = _add_both_sides(*_ARM) + _add_both_sides(*_LEG)
KINECT_V1 = Layout((*V1_SPINE, "Head", *_LIMBS))
KINECT_V2 = Layout(
    (*V1_SPINE.values(), "Head", *_LIMBS, "SpineShoulder", *_add_both_sides("HandTip", "Thumb"))
)
FIFTEEN_JOINTS = Layout(
    ("Head", "Neck", "SpineMid", *_add_both_sides(*_ARM[:3]), *_add_both_sides(*_LEG[:3]))
)
