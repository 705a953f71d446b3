"""Selection of the body whose gestures reach the outputs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from kinact.events import Control, ControlPolicy, Event
from kinact.skeleton import Frame, Layout
from kinact.skeleton.layout import SIDES
from kinact.skeleton.recording import has_valid_position
from kinact.skeleton.standard import BONES
from kinact.skeleton.zone import Zone

ABSENCE_TIMEOUT_SECONDS = 1.5  # the user keeps control through a shorter occlusion or exit from the zone
REIDENTIFICATION_METRES = 0.5  # a new tracking id that appears this close to a lost one is the same person
ID_OVERLAP_SECONDS = 0.5  # a tracker may report the new id this long before it drops the old one
ZONE_HYSTERESIS_METRES = 0.15
NEAREST_MARGIN_METRES = 0.25  # another body takes over when it is nearer by this much...
NEAREST_DWELL_SECONDS = 1.0  # ...for this long...
NEAREST_MAX_DRIFT_METRES = 0.4  # ...without moving farther than this, so that a passer-by does not
RAISED_HAND_SECONDS = 0.4
IDLE_TIMEOUT_SECONDS = 15.0  # a raised hand takes control from a user who made no gesture for this long

type _Position = tuple[float, float]  # x and z, in metres
_UNKNOWN_POSITION = math.nan, math.nan


@dataclass(slots=True)
class _BodyState:
    first_seen: float
    last_seen: float = -math.inf
    position: _Position = _UNKNOWN_POSITION
    first_position: _Position = _UNKNOWN_POSITION
    is_in_zone: bool = False
    has_predecessor: bool = False  # whether it continues a lost tracking id
    has_successor: bool = False
    claim_start: float = math.inf  # since when it has been nearer than the user, or has raised a hand
    claim_position: _Position = _UNKNOWN_POSITION  # where it was then

    @property
    def distance(self) -> float:
        return math.hypot(*self.position)


class ActiveUserSelector:
    """Decides, frame by frame, who is in control.

    Parameters
    ----------
    policy
        The selection rule.
    zone
        The floor area outside which bodies are ignored, or None.

    Attributes
    ----------
    id_changes
        The previous tracking id of each person whose id changed at the last frame, by the new id.
    """

    def __init__(self, policy: ControlPolicy = ControlPolicy.EVERYONE, zone: Zone | None = None) -> None:
        self._policy, self._zone = policy, zone
        self.id_changes: dict[int, int] = {}
        self._states: dict[int, _BodyState] = {}
        self._eligible_bodies: list[int] = []
        self._user: int | None = None
        self._is_manual = False
        self._time = math.nan
        self._user_present_time = self._user_active_time = math.nan

    @property
    def control(self) -> Control:
        """The decision at the last frame."""
        bodies = frozenset(self._eligible_bodies)
        if self._is_manual or self._policy != ControlPolicy.EVERYONE:
            bodies &= {self._user}
        return Control(bodies, self._user, self._is_manual, self._policy, self._zone)

    def reset(self) -> None:
        """Forget all positions and timers. A manual selection stays if its id appears in the next frames."""
        self._states, self._eligible_bodies, self._time = {}, [], math.nan
        self._user_present_time = self._user_active_time = math.nan
        if not self._is_manual:
            self._user = None

    def select_body(self, body: int | None) -> None:
        """Give control to one body until it leaves, whatever the policy.

        Parameters
        ----------
        body
            A tracking id, or None to return to the policy.
        """
        self._set_user(body)
        self._is_manual = body is not None

    def update(self, frame: Frame, events: Sequence[Event] = ()) -> Control:
        """Return the decision for the next frame.

        Parameters
        ----------
        frame
            Every body in view.
        events
            The events that the frame fired, which show that the user is not idle.
        """
        if frame.time < self._time - ABSENCE_TIMEOUT_SECONDS:
            self.reset()
        self._time = frame.time
        self._update_states(frame)
        self._match_new_ids()
        self._follow_user()
        if any(event.body == self._user for event in events):
            self._user_active_time = self._time
        if not self._is_manual:
            if self._policy == ControlPolicy.RAISE_HAND:
                self._select_raised_hand(frame)
            else:
                self._select_nearest()
        return self.control

    def _set_user(self, body: int | None) -> None:
        self._user, self._user_present_time, self._user_active_time = body, self._time, self._time

    def _update_states(self, frame: Frame) -> None:
        """Update positions and zone membership. A briefly hidden body stays eligible."""
        for body, position in zip(frame.bodies, _compute_floor_positions(frame), strict=True):
            state = self._states.get(body)
            if state is None or state.has_successor:
                state = self._states[body] = _BodyState(self._time)
            state.last_seen = self._time
            if not math.isnan(position[0]):
                if math.isnan(state.first_position[0]):
                    state.first_position = position
                state.position = position
                margin = ZONE_HYSTERESIS_METRES * state.is_in_zone
                state.is_in_zone = self._zone is None or self._zone.compute_distance(*position) <= margin
        self._states = {
            body: state
            for body, state in self._states.items()
            if self._time - state.last_seen <= ABSENCE_TIMEOUT_SECONDS
        }
        self._eligible_bodies = [body for body, state in self._states.items() if state.is_in_zone]

    def _list_visible_candidates(self) -> dict[int, _BodyState]:
        return {
            body: state
            for body, state in self._states.items()
            if state.is_in_zone and state.last_seen == self._time
        }

    def _match_new_ids(self) -> None:
        """Pair lost tracking ids with new ones that appeared at their positions, the closest first."""
        self.id_changes = {}
        pairs = [
            (distance, lost_body, body)
            for lost_body, lost in self._states.items()
            if lost.last_seen < self._time
            for body, state in self._states.items()
            if state.last_seen == self._time
            and state.first_seen > lost.first_seen
            and state.first_seen >= lost.last_seen - ID_OVERLAP_SECONDS
            and (distance := math.dist(state.first_position, lost.position)) <= REIDENTIFICATION_METRES
        ]
        for _, lost_body, body in sorted(pairs):
            lost, state = self._states[lost_body], self._states[body]
            if not lost.has_successor and not state.has_predecessor:
                lost.has_successor = state.has_predecessor = True
                self.id_changes[body] = lost_body

    def _follow_user(self) -> None:
        """Transfer control to the user's new tracking id, or release it once the user has left."""
        if self._user is None:
            return
        for body, lost_body in self.id_changes.items():
            if lost_body == self._user:
                self._user = body
        if self._user in self._list_visible_candidates() or math.isnan(self._user_present_time):
            self._user_present_time = self._time
        elif self._time - self._user_present_time > ABSENCE_TIMEOUT_SECONDS:
            self.select_body(None)

    def _select_nearest(self) -> None:
        candidates = self._list_visible_candidates()
        if self._user is None:
            self._set_user(min(candidates, key=lambda body: candidates[body].distance, default=None))
        elif self._user in self._states:
            max_distance = self._states[self._user].distance - NEAREST_MARGIN_METRES
            nearer_bodies = {
                body
                for body, state in candidates.items()
                if state.distance < max_distance
                and not math.dist(state.position, state.claim_position) > NEAREST_MAX_DRIFT_METRES
            }
            if claimants := self._update_claims(nearer_bodies, NEAREST_DWELL_SECONDS):
                self._set_user(min(claimants, key=lambda body: candidates[body].distance))

    def _select_raised_hand(self, frame: Frame) -> None:
        raising_bodies = _find_raised_hands(frame) & (self._list_visible_candidates().keys() - {self._user})
        claimants = self._update_claims(raising_bodies, RAISED_HAND_SECONDS)
        if claimants and (self._user is None or self._time - self._user_active_time > IDLE_TIMEOUT_SECONDS):
            self._set_user(min(claimants, key=lambda body: self._states[body].claim_start))

    def _update_claims(self, claiming_bodies: set[int], min_seconds: float) -> list[int]:
        """Return the bodies that have been among `claiming_bodies` for `min_seconds` without a break."""
        for body, state in self._states.items():
            if body not in claiming_bodies:
                state.claim_start, state.claim_position = math.inf, _UNKNOWN_POSITION
            elif state.claim_start == math.inf:
                state.claim_start, state.claim_position = self._time, state.position
        return [body for body, state in self._states.items() if self._time - state.claim_start >= min_seconds]


@lru_cache(maxsize=32)
def _get_joint_indices(layout: Layout, *joints: str) -> list[int]:
    """Return the indices of the left and right `joints` that the layout has."""
    return [layout.index(joint + side) for joint in joints for side in SIDES if joint + side in layout]


def _compute_floor_positions(frame: Frame) -> list[_Position]:
    """Return each body's (x, z), from the torso so that a reaching arm does not move it; NaN if unknown."""
    torso = frame.positions[:, _get_joint_indices(frame.layout, "Shoulder", "Hip") or slice(None)]
    positions = []
    for joints, validity in zip(torso.tolist(), has_valid_position(torso).tolist(), strict=True):
        valid_joints = [joint for joint, is_valid in zip(joints, validity, strict=True) if is_valid]
        x, _, z = map(sum, zip(*valid_joints or [[math.nan] * 3], strict=True))
        count = max(len(valid_joints), 1)
        positions.append((x / count, z / count))
    return positions


def _find_raised_hands(frame: Frame) -> set[int]:
    """Return the bodies with a wrist or hand above the head."""
    heights = np.where(has_valid_position(frame.positions), frame.positions[..., 1], np.nan)
    hands = heights[:, _get_joint_indices(frame.layout, "Wrist", "Hand")]
    if "Head" in frame.layout:
        head = heights[:, frame.layout.index("Head")]
    else:
        shoulders = heights[:, _get_joint_indices(frame.layout, "Shoulder")]
        head = np.fmax.reduce(shoulders, axis=1, initial=np.nan) + BONES["head"].metres
    is_raised = (hands > head[:, None]).any(axis=1)
    return {body for body, raised in zip(frame.bodies, is_raised.tolist(), strict=True) if raised}
