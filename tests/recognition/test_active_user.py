from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinact.events import ControlPolicy, Event
from kinact.recognition.active_user import ActiveUserSelector
from kinact.skeleton import KINECT_V2, TRACKED, Frame, Layout
from kinact.skeleton.zone import Zone
from kinact.sources.performer import perform_idle

STANDING_POSE = perform_idle(0.1, noise=0).positions[0]
STANDING_POSE = STANDING_POSE - STANDING_POSE[KINECT_V2.index("SpineBase")] * (1, 0, 1)
ZONE = Zone(-1, 1, 1.5, 3)


def create_frame(time, floor_positions, raising_bodies=()):
    positions = np.array([STANDING_POSE + np.array((x, 0, z)) for x, z in floor_positions.values()])
    positions = positions.reshape(-1, len(KINECT_V2), 3)
    for index, body in enumerate(floor_positions):
        if body in raising_bodies:
            positions[index, KINECT_V2.index("WristLeft"), 1] = (
                positions[index, KINECT_V2.index("Head"), 1] + 0.2
            )
    return Frame(time, KINECT_V2, tuple(floor_positions), positions, np.full(positions.shape[:2], TRACKED))


class Scene:
    def __init__(self, policy="everyone", zone=None, rate=30):
        self.selector, self.time, self.rate = ActiveUserSelector(ControlPolicy(policy), zone), 0.0, rate

    def advance(self, seconds, floor_positions, raising_bodies=(), events=()):
        """Return the sequence of distinct sets of visible bodies in control."""
        history = []
        for _ in range(max(round(seconds * self.rate), 1)):
            self.time += 1 / self.rate
            frame = create_frame(self.time, floor_positions, raising_bodies)
            history.append(self.selector.update(frame, events).bodies & set(frame.bodies))
        return [bodies for bodies, _ in groupby(history)]


def test_everyone_policy_admits_all_bodies_and_names_nearest_as_user():
    scene = Scene()
    assert scene.advance(1, {1: (0, 3), 2: (0.5, 2)}) == [{1, 2}]
    assert scene.selector.control.user == 2


@pytest.mark.parametrize("rate", [5, 30, 120])
def test_nearest_policy_switches_after_dwell_time(rate):
    scene = Scene("nearest", rate=rate)
    assert scene.advance(1, {1: (0, 2.5), 2: (1, 3)}) == [{1}]
    assert scene.advance(0.6, {1: (0, 2.5), 2: (0.3, 1.5)}) == [{1}]
    assert scene.advance(0.4, {1: (0, 2.5), 2: (1, 3)}) == [{1}]
    assert scene.advance(1.4, {1: (0, 2.5), 2: (0.3, 1.5)}) == [{1}, {2}]


@given(st.integers(0, 1000))
def test_nearest_policy_does_not_flicker_at_equal_distance(seed):
    scene, rng = Scene("nearest"), np.random.default_rng(seed)
    users = set()
    for first, second in rng.uniform(2.4, 2.6, (12, 2)):
        users.update(*scene.advance(0.5, {1: (-0.5, first), 2: (0.5, second)}))
    assert len(users) == 1


def test_nearest_policy_ignores_extended_arm():
    frame = create_frame(0, {1: (-0.5, 2.5), 2: (0.5, 2.55)})
    frame.positions[
        1, [KINECT_V2.index(joint) for joint in ("WristRight", "HandRight", "ElbowRight")], 2
    ] -= 0.7
    assert ActiveUserSelector(ControlPolicy.NEAREST).update(frame).user == 1


@pytest.mark.parametrize("policy", ["nearest", "raise-hand"])
def test_user_keeps_control_through_occlusion_and_new_tracking_id(policy):
    scene, bystander = Scene(policy), {2: (0.4, 2.7)}
    assert scene.advance(1, {1: (0, 2.5)} | bystander, {1})[-1] == {1}
    assert scene.advance(1, bystander) == [set()]
    assert scene.advance(1, {1: (0, 2.5)} | bystander) == [{1}]
    assert scene.advance(0.5, bystander) == [set()]
    assert scene.advance(3, {7: (0.1, 2.6)} | bystander) == [{7}]


def test_new_body_elsewhere_does_not_inherit_control():
    scene = Scene("raise-hand")
    scene.advance(1, {1: (0, 2.5)}, {1})
    assert scene.advance(3, {7: (1.2, 2.5)}) == [set()]


def test_nearest_policy_passes_control_when_user_leaves():
    scene = Scene("nearest")
    scene.advance(1, {1: (0, 2), 2: (1, 3), 3: (-1, 4)})
    assert scene.advance(2, {2: (1, 3), 3: (-1, 4)}) == [set(), {2}]


def test_raise_hand_policy_needs_sustained_raised_hand():
    scene, bodies = Scene("raise-hand"), {1: (0, 2), 2: (1, 3)}
    assert (
        scene.advance(1, bodies) + scene.advance(0.2, bodies, {2}) + scene.advance(1, bodies) == [set()] * 3
    )
    assert scene.advance(0.6, bodies, {2}) == [set(), {2}]
    assert scene.advance(2, bodies) == [{2}]


def test_raise_hand_policy_takes_control_only_from_idle_user():
    scene, bodies = Scene("raise-hand", rate=5), {1: (0, 2), 2: (1, 3)}
    scene.advance(1, bodies, {2})
    assert scene.advance(30, bodies, {1}, [Event(2, "wave", 1, 0)]) == [{2}]
    assert scene.advance(16, bodies, {1}) == [{2}, {1}]


def test_raise_hand_policy_works_without_head_joint():
    layout = Layout(("ShoulderLeft", "ShoulderRight", "WristLeft"))
    selector, users = ActiveUserSelector(ControlPolicy.RAISE_HAND), []
    for time, raising_bodies in enumerate([(), (), {1}, {1}]):
        frame = create_frame(time, {1: (0, 2)}, raising_bodies)
        indices = [KINECT_V2.index(joint) for joint in layout.joints]
        users.append(
            selector.update(
                Frame(time, layout, (1,), frame.positions[:, indices], frame.states[:, indices])
            ).user
        )
    assert users == [None, None, None, 1]


def test_hand_just_above_shoulder_is_not_raised_without_head_joint():
    layout = Layout(("ShoulderLeft", "ShoulderRight", "WristLeft"))
    positions = np.array([[(-0.2, 0.4, 2), (0.2, 0.4, 2), (-0.4, 0.45, 2)]])
    selector = ActiveUserSelector(ControlPolicy.RAISE_HAND)
    for time in range(3):
        assert selector.update(Frame(time, layout, (1,), positions, np.full((1, 3), TRACKED))).user is None


def test_zone_excludes_nearer_body_and_has_hysteresis():
    scene = Scene("nearest", ZONE)
    assert scene.advance(2, {1: (0, 1), 2: (0.9, 2.5)}) == [{2}]
    assert scene.advance(2, {1: (0, 1), 2: (1.1, 2.5)}) == [{2}]
    assert scene.advance(2, {1: (0, 1), 2: (1.3, 2.5)}) == [set()]
    assert scene.advance(2, {1: (0, 1), 2: (1.1, 2.5)}) == [set()]


def test_manual_selection_overrides_policy_until_body_leaves():
    scene, bodies = Scene(), {1: (0, 2), 2: (1, 3)}
    scene.advance(1, bodies)
    scene.selector.select_body(2)
    assert scene.advance(3, bodies) == [{2}]
    scene.selector.reset()
    assert scene.advance(1, bodies) == [{2}]
    assert scene.advance(1, {1: (0, 2), 9: (1, 3)}) == [{9}]
    assert scene.advance(2, {1: (0, 2)}) == [set(), {1}]
    assert not scene.selector.control.is_manual


def test_body_without_valid_position_is_never_selected():
    frame = create_frame(0, {1: (0, 2), 2: (1, 3)})
    frame.positions[0] = np.nan
    assert ActiveUserSelector(ControlPolicy.NEAREST).update(frame).user == 2


@pytest.mark.parametrize("speed", [0.5, 1.0, 1.5])
def test_nearest_policy_ignores_passer_by_until_they_stop(speed):
    scene, user = Scene("nearest"), {1: (0, 2.8)}
    scene.advance(1, user)
    for x in np.arange(-1.5, 1, speed / scene.rate):
        assert scene.advance(0, user | {2: (x, 1.5)}) == [{1}]
    assert scene.advance(1.2, user | {2: (1, 1.5)})[-1] == {2}


def test_id_changes_pair_each_lost_id_with_closest_new_id():
    scene = Scene()
    scene.advance(1, {1: (0, 2), 2: (0.45, 2)})
    scene.advance(0, {7: (0.4, 2), 8: (0.05, 2)})
    assert scene.selector.id_changes == {7: 2, 8: 1}
    scene.advance(0, {7: (0.4, 2), 8: (0.05, 2), 9: (0.2, 2)})
    assert scene.selector.id_changes == {}


def test_user_keeps_control_when_ids_overlap_or_previous_id_returns():
    scene = Scene("raise-hand")
    scene.advance(1, {1: (0, 2)}, {1})
    scene.advance(0.2, {1: (0, 2), 7: (0, 2)})
    assert scene.advance(0.8, {7: (0, 2)}) == [{7}]
    assert scene.advance(3, {1: (0, 2)}) == [{1}]


def test_body_that_walks_to_hidden_user_does_not_inherit_control():
    scene = Scene("raise-hand")
    scene.advance(1, {1: (0, 2)}, {1})
    for x in np.linspace(1.2, 0, 30):
        assert scene.advance(0, {7: (x, 2)}) == [set()]


@pytest.mark.parametrize("user_lead_seconds", [0, 1])
@pytest.mark.parametrize("shared_seconds", [0.2, 1])
def test_close_companion_is_not_matched_to_lost_id(user_lead_seconds, shared_seconds):
    scene = Scene()
    scene.advance(user_lead_seconds, {1: (0, 2)} if user_lead_seconds else {})
    scene.advance(shared_seconds, {1: (0, 2), 2: (0.4, 2)})
    scene.advance(0, {2: (0.4, 2)})
    is_id_overlap = (user_lead_seconds, shared_seconds) == (1, 0.2)
    assert scene.selector.id_changes == ({2: 1} if is_id_overlap else {})


@pytest.mark.parametrize("cause", ["reset", "earlier time"])
def test_restart_releases_user(cause):
    scene = Scene("raise-hand")
    scene.advance(5, {1: (0, 2)}, {1})
    if cause == "reset":
        scene.selector.reset()
    else:
        scene.time = 0
    assert scene.advance(0, {1: (0, 2)}) == [set()]


def test_nearest_policy_selects_nearest_of_several_claimants():
    scene = Scene("nearest")
    scene.advance(1, {1: (0, 4)})
    assert scene.advance(1.5, {1: (0, 4), 2: (1, 3), 3: (-1, 2)}) == [{1}, {3}]


def test_raise_hand_policy_passes_control_to_earliest_hand_in_zone():
    scene = Scene("raise-hand", ZONE, rate=5)
    bodies = {1: (0, 2), 2: (0.8, 2), 3: (-0.8, 2), 4: (0, 4)}
    scene.advance(1, bodies, {1, 4})
    scene.advance(1, bodies, {4, 3})
    assert scene.advance(15, bodies, {2, 3, 4}, [Event(2, "wave", 1, 0)]) == [{1}, {3}]
