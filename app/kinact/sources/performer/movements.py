"""The performer's movements, as keyframes written for this project."""

from typing import NamedTuple

from kinact.sources.performer.kinematics import HANGING, STANDING, Limb, Pose

type Keyframes = tuple[tuple[float, Pose], ...]  # (seconds since leaving the rest pose, pose)


class Movement(NamedTuple):
    """A movement from the rest pose, through keyframes, back to the rest pose.

    Parameters
    ----------
    duration
        Seconds until the body is at rest again.
    action_point
        Seconds until the gesture is unambiguous to an observer.
    keyframes
        The poses in between. The last pair of equal consecutive poses is the movement's hold.
    """

    duration: float
    action_point: float
    keyframes: Keyframes


def _pose_both_arms(arm: Limb, lean: float = 0.0, nod: float = 0.0) -> Pose:
    return Pose(left_arm=arm, right_arm=arm, lean=lean, nod=nod)


def _pose_right_arm(arm: Limb, twist: float = 0.0) -> Pose:
    return Pose(right_arm=arm, twist=twist)


REST = Pose()
_ARMS_OUT_LOW = _pose_both_arms(((1, -0.7, 0.05), (1, -0.45, 0.2)))
_ARMS_OUT_LEVEL = _pose_both_arms(((1, 0, 0.05), (1, 0.1, 0.15)))
_ARMS_OUT_HIGH = _pose_both_arms(((1, 0.7, 0.1), (0.55, 1, 0.15)), lean=-2, nod=-5)
_FOREARMS_FORWARD = _pose_both_arms(((0.35, -1, 0.3), (-0.1, 0.15, 1)))

_CROUCHING: Limb = ((0.3, -0.05, 1), (-0.05, -0.8, -0.75))
_ON_KNEES: Limb = ((0.25, -0.8, 0.6), (-0.3, -0.25, 1))
_CROUCH = Pose(_ON_KNEES, _ON_KNEES, _CROUCHING, _CROUCHING, lean=32, nod=-15)

_HAND_AT_BELLY = _pose_right_arm(((0.35, -0.9, 0.45), (-0.8, 0.15, 0.65)), twist=-6)
_HAND_PUSHED_OUT = _pose_right_arm(((1, -0.55, 0.25), (1, -0.15, 0.3)), twist=6)

_HANDS_AT_EYES = _pose_both_arms(((0.55, -0.35, 0.8), (-0.55, 0.85, -0.15)))
_HANDS_ON_HEAD = _pose_both_arms(((0.6, 0.68, 0.42), (-0.75, 0.62, -0.05)), nod=5)
_ELBOWS_OUT = _pose_both_arms(((1, -0.35, 0.3), (0.2, 0.85, 0.5)))

_AIM = _pose_both_arms(((-0.2, -0.15, 1), (-0.35, 0.15, 1)))
_RECOIL = _pose_both_arms(((-0.1, 0.05, 1), (-0.4, 0.9, 0.6)), lean=-4)

_BRACED: Limb = ((0.07, -1, 0.15), (0.03, -1, 0.03))
_DANGLING: Limb = ((0.15, -1, 0.6), (0, -1, 0.8))
_BOW = Pose(_DANGLING, _DANGLING, _BRACED, _BRACED, lean=62, nod=12)

_HAND_OVER_SHOULDER = _pose_right_arm(((-0.3, -0.1, 1), (-0.8, 0.6, -0.25)), twist=-10)
_RIFLE = Pose(((0.05, -1, 0.4), (-0.45, -0.05, 1)), ((0.3, -1, -0.15), (-0.5, -0.2, 0.9)), twist=10)

_BEAT_BACK = _pose_both_arms(((1, 0.05, 0.4), (-0.2, 1, 0.15)))
_BEAT_OUT = _pose_both_arms(((0.8, 0.3, 0.6), (0.2, 1, 0.8)))

_BALANCING: Limb = ((0.45, -1, 0), (0.3, -0.7, 0.6))
_KNEE_UP = Pose(_BALANCING, _BALANCING, right_leg=((0.1, -0.65, 0.8), (0, -1, -0.35)), tilt=-6, stance=0)
_KICK = _KNEE_UP._replace(right_leg=((0.12, -0.3, 1), (0.1, -0.45, 1)), lean=-12, tilt=-12)

DEFAULT_MOVEMENTS = {
    "lift-arms": Movement(
        2.1,
        1.0,
        (
            (0.35, _ARMS_OUT_LOW),
            (0.6, _ARMS_OUT_LEVEL),
            (0.95, _ARMS_OUT_HIGH),
            (1.2, _ARMS_OUT_HIGH),
            (1.6, _ARMS_OUT_LEVEL),
        ),
    ),
    "duck": Movement(2.2, 1.1, ((0.85, _CROUCH), (1.3, _CROUCH))),
    "push-right": Movement(
        2.3,
        1.25,
        (
            (0.55, _HAND_AT_BELLY),
            (0.7, _HAND_AT_BELLY),
            (0.97, _pose_right_arm(((0.6, -0.7, 0.5), (0.3, 0.05, 1)))),
            (1.3, _HAND_PUSHED_OUT),
            (1.55, _HAND_PUSHED_OUT),
        ),
    ),
    "goggles": Movement(
        2.3,
        0.85,
        ((0.4, _FOREARMS_FORWARD), (0.8, _HANDS_AT_EYES), (1.5, _HANDS_AT_EYES), (1.87, _FOREARMS_FORWARD)),
    ),
    "wind-up": Movement(
        1.7,
        1.3,
        (
            (0.4, _pose_both_arms(((0.3, -0.9, 0.45), (-0.45, 0.1, 1)))),
            (0.68, _pose_both_arms(((0.55, -0.1, 0.8), (-0.2, 1, 0.35)))),
            (0.9, _pose_both_arms(((1, 0, 0.15), (0.65, 0.8, 0.1)))),
            (1.13, _pose_both_arms(((0.9, -0.75, -0.15), (1, -0.55, 0.1)))),
            (1.35, _pose_both_arms(((0.35, -1, -0.1), (0.25, -1, 0.3)))),
        ),
    ),
    "shoot": Movement(
        2.4,
        1.25,
        (
            (0.35, _pose_both_arms(((0.05, -1, 0.5), (-0.4, -0.2, 1)))),
            (0.7, _AIM),
            (1.05, _AIM),
            (1.3, _RECOIL),
            (1.75, _AIM),
        ),
    ),
    "bow": Movement(2.3, 2.25, ((0.9, _BOW), (1.3, _BOW))),
    "throw": Movement(
        2.1,
        1.2,
        (
            (0.4, _pose_right_arm(((0.7, -0.8, -0.1), (0.5, 0.1, 0.8)), twist=12)),
            (0.78, _pose_right_arm(((1, 0.05, -0.15), (0.05, 1, -0.35)), twist=28)._replace(lean=-5)),
            (1.02, _pose_right_arm(((0.6, 0.5, 0.55), (0, 1, 0.4)), twist=5)),
            (1.22, _pose_right_arm(((0.1, 0.3, 1), (-0.1, 0.35, 1)), twist=-16)._replace(lean=8)),
            (1.55, _pose_right_arm(((0.05, -0.6, 0.9), (-0.2, -0.5, 1)), twist=-12)._replace(lean=6)),
        ),
    ),
    "had-enough": Movement(
        2.9,
        1.3,
        ((0.45, _ELBOWS_OUT), (0.9, _HANDS_ON_HEAD), (1.95, _HANDS_ON_HEAD), (2.35, _ELBOWS_OUT)),
    ),
    "change-weapon": Movement(
        2.7,
        1.65,
        (
            (0.35, _pose_right_arm(((0.1, -0.9, 0.55), (-0.6, 0.25, 0.8)))),
            (0.7, _HAND_OVER_SHOULDER),
            (0.98, _HAND_OVER_SHOULDER),
            (1.3, Pose(((0.15, -1, 0.2), (-0.3, -0.4, 1)), ((0.15, -0.8, 0.55), (-0.5, 0.4, 0.8)))),
            (1.6, _RIFLE),
            (2.1, _RIFLE),
        ),
    ),
    "beat-both": Movement(
        2.8,
        2.1,
        (
            (0.35, _FOREARMS_FORWARD),
            (0.7, _BEAT_BACK),
            (1.02, _BEAT_OUT),
            (1.36, _BEAT_BACK),
            (1.7, _BEAT_OUT),
            (2.05, _BEAT_BACK),
            (2.38, _FOREARMS_FORWARD),
        ),
    ),
    "kick": Movement(
        1.7,
        0.8,
        ((0.25, Pose(tilt=-2, stance=0)), (0.55, _KNEE_UP), (0.82, _KICK), (1.15, _KNEE_UP)),
    ),
}

_WAVE_IN = _pose_right_arm(((1, -0.3, 0.3), (-0.35, 1, 0.2)))
_WAVE_OUT = _pose_right_arm(((1, -0.25, 0.3), (0.6, 1, 0.2)))
_HANDS_APART = _pose_both_arms(((0.35, -0.9, 0.45), (0.35, 0.3, 1)))
_HANDS_TOGETHER = _pose_both_arms(((0.1, -0.9, 0.55), (-0.65, 0.35, 0.8)))


def _pose_left_pointing(outward: float, upward: float) -> Pose:
    return Pose(left_arm=((0.25 + outward, upward - 0.25, 1), (0.1 + 1.3 * outward, 1.3 * upward, 1)))


def _pose_jump(leg: Limb, arm: Limb, lean: float = 0.0, elevation: float = 0.0) -> Pose:
    return Pose(arm, arm, leg, leg, lean=lean, elevation=elevation)


_SWIPE_RIGHT_END = _pose_right_arm(((0.8, -0.5, 0.45), (0.7, 0.4, 0.7)), twist=6)
_SWIPE_MIDDLE = _pose_right_arm(((0.35, -0.45, 0.85), (-0.05, 0.35, 1)))
_SWIPE_LEFT_END = _pose_right_arm(((-0.12, -0.45, 0.9), (-0.85, 0.3, 0.5)), twist=-8)
_HAND_LOW_OUTSIDE = _pose_right_arm(((0.5, -1, 0.15), (0.5, -0.35, 0.8)), twist=2)
_HAND_LOW_INSIDE = _pose_right_arm(((0.15, -1, 0.3), (-0.4, -0.5, 0.7)), twist=-3)
_FOREARM_LIFTED = _pose_right_arm(((0.35, -0.8, 0.45), (0.1, 0.2, 1)))
_HAND_RAISED = _pose_right_arm(((0.42, 0.85, 0.35), (0.05, 1, 0.25)))._replace(tilt=-2)
_HAND_AT_CHEST = _pose_right_arm(((0.3, -1, 0.1), (-0.25, 0.55, 0.8)))
_HAND_EXTENDED = _pose_right_arm(((0.1, -0.2, 1), (-0.2, 0.2, 1)), twist=-8)._replace(lean=3)
_ARM_ABDUCTED = _pose_right_arm(((1, 0.8, 0.12), (0.9, 1, 0.2)))._replace(tilt=-2)
_ARM_HORIZONTAL = _pose_right_arm(((1, -0.2, 0.08), (1, -0.08, 0.2)))
_DEEP_KNEE_BEND: Limb = ((0.12, -0.75, 0.7), (0, -0.85, -0.55))
_SLIGHT_KNEE_BEND: Limb = ((0.1, -0.9, 0.45), (0, -1, -0.45))
_PUSHING_OFF: Limb = ((0.08, -1, 0.25), (0.02, -1, -0.25))
_ARM_SWUNG_BACK: Limb = ((0.22, -1, -0.25), (0, -1, 0.2))
_ARM_SWUNG_FORWARD: Limb = ((0.28, -1, 0.1), (0, -0.8, 0.6))

# The gestures of the `controls` model, and movements for trying out teaching and counting.
OTHER_MOVEMENTS = {
    "wave": Movement(
        2.4,
        1.7,
        (
            (0.3, _pose_right_arm(((0.6, -1, 0.2), (0.4, 0.1, 1)))),
            *((0.6 + 0.28 * swing, _WAVE_OUT if swing % 2 else _WAVE_IN) for swing in range(5)),
            (2.05, _pose_right_arm(((0.6, -1, 0.2), (0.4, 0.1, 1)))),
        ),
    ),
    "clap": Movement(
        2.1,
        1.5,
        tuple((0.5 + 0.2 * beat, _HANDS_TOGETHER if beat % 2 else _HANDS_APART) for beat in range(6)),
    ),
    "t-pose": Movement(
        2.9,
        1.6,
        ((0.35, _ARMS_OUT_LOW), (0.7, _ARMS_OUT_LEVEL), (2.2, _ARMS_OUT_LEVEL), (2.55, _ARMS_OUT_LOW)),
    ),
    "circle": Movement(
        2.3,
        1.7,
        (
            (0.5, _pose_left_pointing(0, -0.5)),
            (0.8, _pose_left_pointing(0.7, 0.1)),
            (1.1, _pose_left_pointing(0, 0.8)),
            (1.4, _pose_left_pointing(-0.6, 0.1)),
            (1.7, _pose_left_pointing(0, -0.5)),
        ),
    ),
    "shoulder-abduction": Movement(
        2.8,
        1.3,
        ((0.65, _ARM_HORIZONTAL), (1.25, _ARM_ABDUCTED), (1.45, _ARM_ABDUCTED), (2.1, _ARM_HORIZONTAL)),
    ),
    "swipe-left": Movement(
        1.95,
        1.1,
        (
            (0.3, _HAND_LOW_OUTSIDE),
            (0.6, _SWIPE_RIGHT_END),
            (0.85, _SWIPE_MIDDLE),
            (1.12, _SWIPE_LEFT_END),
            (1.27, _SWIPE_LEFT_END),
            (1.6, _HAND_LOW_INSIDE),
        ),
    ),
    "swipe-right": Movement(
        2.15,
        1.25,
        (
            (0.32, _HAND_LOW_INSIDE),
            (0.7, _SWIPE_LEFT_END),
            (1.0, _SWIPE_MIDDLE),
            (1.27, _SWIPE_RIGHT_END),
            (1.42, _SWIPE_RIGHT_END),
            (1.8, _HAND_LOW_OUTSIDE),
        ),
    ),
    "raise-hand": Movement(
        3.1,
        1.1,
        ((0.4, _FOREARM_LIFTED), (0.9, _HAND_RAISED), (2.2, _HAND_RAISED), (2.7, _FOREARM_LIFTED)),
    ),
    "push": Movement(
        2.1,
        0.95,
        ((0.5, _HAND_AT_CHEST), (0.9, _HAND_EXTENDED), (1.2, _HAND_EXTENDED), (1.62, _HAND_AT_CHEST)),
    ),
    "jump": Movement(
        1.55,
        0.9,
        (
            (0.45, _pose_jump(_DEEP_KNEE_BEND, _ARM_SWUNG_BACK, lean=14)),
            (0.64, _pose_jump(_PUSHING_OFF, HANGING, lean=5)),
            (0.75, _pose_jump(STANDING, _ARM_SWUNG_FORWARD, elevation=0.14)),
            (0.88, _pose_jump(STANDING, _ARM_SWUNG_FORWARD, lean=-2, elevation=0.23)),
            (1.08, _pose_jump(STANDING, HANGING)),
            (1.23, _pose_jump(_SLIGHT_KNEE_BEND, HANGING, lean=5)),
        ),
    ),
}

_SEATED: Limb = ((0.18, -0.1, 1), (0, -1, -0.1))
_IN_LAP: Limb = ((0.15, -1, 0.15), (-0.25, -0.5, 1))
SITTING = Pose(_IN_LAP, _IN_LAP, _SEATED, _SEATED, lean=4)

STEP_SECONDS, STEP_METRES, STEP_COUNT = 0.56, 0.55, 4
_REACHING: Limb = ((0.03, -1, 0.4), (0, -1, 0.25))
_TRAILING: Limb = ((0.03, -1, -0.25), (0, -1, -0.5))
_SWINGING: Limb = ((0.03, -1, 0.3), (0, -1, -0.65))
_ARM_AHEAD: Limb = ((0.17, -1, 0.22), (0, -1, 0.65))
_ARM_BEHIND: Limb = ((0.2, -1, -0.3), (0.05, -1, 0))
_STRIDE = (
    Pose(_ARM_AHEAD, _ARM_BEHIND, _TRAILING, _REACHING, lean=3, twist=5),
    Pose(HANGING, HANGING, left_leg=_SWINGING, lean=3),
    Pose(_ARM_BEHIND, _ARM_AHEAD, _REACHING, _TRAILING, lean=3, twist=-5),
    Pose(HANGING, HANGING, right_leg=_SWINGING, lean=3),
)


def create_walk_keyframes(arriving: bool) -> Keyframes:
    """Return one keyframe per half step of a walk to the right.

    Parameters
    ----------
    arriving
        True for a walk that ends at the performer's position, False for one that starts there.
    """
    keyframes = []
    for half_step in range(2 * STEP_COUNT):
        half_step_distance = 2 * STEP_COUNT - half_step if arriving else half_step + 1
        lateral_offset = (-1 if arriving else 1) * (half_step_distance - 0.6) * STEP_METRES / 2
        pose = _STRIDE[half_step % 4]._replace(
            heading=min(30.0 * half_step_distance, 80), lateral_offset=lateral_offset
        )
        keyframes.append((half_step * STEP_SECONDS / 2, pose))
    return tuple(keyframes)
