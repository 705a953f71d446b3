"""Templates of taught gestures, and their streaming alignment with a body's embeddings."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from kinact.features.limbs import LIMBS
from kinact.features.posture import NEUTRAL_POSTURE, select_moving_points
from kinact.recognition.schema import Field, pack_array
from kinact.utils.arrays import BoolArray, FloatArray

MAX_STATES = 64
MAX_TEMPLATE_TICKS = 100_000
# A state adds its weight times (1 - cosine - NEUTRAL_COST) to a path, so a plausible path's sum is negative.
NEUTRAL_COST = 0.5
# Staying in a state costs only what exceeds `_FREE_STAY_COST`, so a slow pace costs little.
_FREE_STAY_COST = 0.4
# These are arrays, because a Python number would be converted at every call.
_STAY_WEIGHT, _MIN_STAY_COST = np.array(0.7, np.float32), np.array(0.001, np.float32)
_SKIP_COST = np.array(0.01, np.complex128)
UNREACHED = 1e6
MIN_IMPROVEMENT = 0.004  # per tick; with less, a match's cost has reached its minimum

type PathArray = NDArray[np.complex128]


@dataclass(frozen=True, eq=False)
class Template:
    """One way of performing a gesture, from its start to its commit point.

    Parameters
    ----------
    states
        Shape (states, limbs, size). Each vector's length is its weight; the lengths sum to 1.
    progress
        Shape (states,): the fraction of the whole gesture that has been performed at each state.
    extents
        Shape (limbs,): each limb's range of motion, in metres.
    reach
        Shape (2, 10, 3): the posture at the start, and the moving limbs' largest displacement from it.
    stroke_ticks
        Duration from the start to the commit point.
    return_ticks
        Duration from the commit point, or the end of the hold, to the end.
    is_hold
        Whether the final pose is held.
    is_cyclic
        Whether one performance has several cycles, as a wave does. Further cycles then belong to it.
    """

    states: FloatArray
    progress: FloatArray
    extents: FloatArray
    reach: FloatArray
    stroke_ticks: float
    return_ticks: float
    is_hold: bool
    is_cyclic: bool

    @cached_property
    def limb_weights(self) -> FloatArray:
        """Each limb's share of the cost, shape (limbs,)."""
        weights: FloatArray = np.sqrt(np.vecdot(self.states, self.states)).sum(axis=0)
        return weights

    @cached_property
    def moving_points(self) -> BoolArray:
        """Which of a posture's points belong to the limbs that make the gesture, shape (10,)."""
        return select_moving_points(self.limb_weights)

    @cached_property
    def uses_legs(self) -> bool:
        """Whether the trunk and legs are a substantial part of the gesture."""
        return bool(self.limb_weights[2] > 0.2)

    def to_data(self) -> dict[str, Any]:
        """Return the stored form."""
        return {
            "states": pack_array(self.states),
            "progress": pack_array(self.progress),
            "extents": pack_array(self.extents),
            "reach": pack_array(self.reach),
            "stroke_ticks": self.stroke_ticks,
            "return_ticks": self.return_ticks,
            "is_hold": self.is_hold,
            "is_cyclic": self.is_cyclic,
        }

    @classmethod
    def from_data(cls, stored: Field, embedding_size: int) -> Self:
        """Validate `stored` against the encoder's `embedding_size`, and rebuild the template."""
        states = stored["states"].as_array(None, len(LIMBS), embedding_size)
        if not 2 <= len(states) <= MAX_STATES:
            stored["states"]["shape"].reject(f"2 to {MAX_STATES} states")
        return cls(
            states,
            stored["progress"].as_array(len(states)),
            np.abs(stored["extents"].as_array(len(LIMBS))),
            stored["reach"].as_array(2, *NEUTRAL_POSTURE.shape),
            stored["stroke_ticks"].as_float(1, MAX_TEMPLATE_TICKS),
            stored["return_ticks"].as_float(0, MAX_TEMPLATE_TICKS),
            stored["is_hold"].as_bool(),
            stored["is_cyclic"].as_bool(),
        )


@dataclass(frozen=True, eq=False)
class TaughtGesture:
    """A label and its templates.

    Parameters
    ----------
    label
        Name of the gesture.
    templates
        One or more.
    take_count
        The number of performances that it was learnt from.
    typical_cost
        The mean cost of a take against its most similar other takes.
    sequence_fraction
        The fraction of its takes that were labelled among other gestures in continuous recordings.
    point_fraction
        The fraction of its takes that were labelled with an action point.
    penalty
        Log-odds that its templates need beyond the threshold, because a perceptron also detects it.
    """

    label: str
    templates: tuple[Template, ...]
    take_count: int
    typical_cost: float
    sequence_fraction: float = 0.0
    point_fraction: float = 0.0
    penalty: float = 0.0

    def to_data(self) -> dict[str, Any]:
        """Return the stored form."""
        return {
            "label": self.label,
            "templates": [template.to_data() for template in self.templates],
            "take_count": self.take_count,
            "typical_cost": self.typical_cost,
            "sequence_fraction": self.sequence_fraction,
            "point_fraction": self.point_fraction,
            "penalty": self.penalty,
        }

    @classmethod
    def from_data(cls, stored: Field, embedding_size: int) -> Self:
        """Validate `stored` against the encoder's `embedding_size`, and rebuild the gesture."""
        return cls(
            stored["label"].as_text(),
            tuple(Template.from_data(each, embedding_size) for each in stored["templates"].as_list()),
            stored["take_count"].as_int(1),
            stored["typical_cost"].as_float(0, 2),
            stored["sequence_fraction"].as_float(0, 1),
            stored["point_fraction"].as_float(0, 1),
            stored["penalty"].as_float(0),
        )


class Aligner:
    """Subsequence DTW of a stream against all templates at once.

    The templates' states lie side by side in one array, each template after an entry slot. A path is a
    complex number: its cost, and the tick at which it began. NumPy orders complex numbers by their real
    part first, so `minimum` carries the start along with the best cost.

    Parameters
    ----------
    templates
        For each gesture, its templates.

    Attributes
    ----------
    templates
        All templates, gesture by gesture.
    slot_gestures, slot_templates, slot_progress
        For each slot, its gesture's index, its template and its `Template.progress`.
    """

    def __init__(self, templates: Sequence[Sequence[Template]]) -> None:
        self.templates = [template for own in templates for template in own]
        counts = np.array([len(own) for own in templates])
        lengths = np.array([len(template.states) + 1 for template in self.templates])
        self.commit_slots = lengths.cumsum() - 1
        self._entry_slots = self.commit_slots - lengths + 1
        self.first_slots = self._entry_slots[counts.cumsum() - counts]
        self.gesture_slots = [
            slice(*ends) for ends in pairwise([*self.first_slots.tolist(), int(lengths.sum())])
        ]
        self.template_gestures: list[int] = np.arange(len(counts)).repeat(counts).tolist()
        self.slot_gestures: list[int] = np.repeat(self.template_gestures, lengths).tolist()
        self.slot_templates = [
            template for template in self.templates for _ in range(len(template.states) + 1)
        ]
        self.slot_progress: list[float] = [
            progress for template in self.templates for progress in (0.0, *template.progress.tolist())
        ]
        states = np.concatenate([np.pad(t.states, ((1, 0), (0, 0), (0, 0))) for t in self.templates])
        self._matrix = np.ascontiguousarray(-states.reshape(len(states), -1).T, np.float32)
        self.slot_weights = np.linalg.norm(states, axis=2).sum(axis=1, dtype=np.float32)
        totals = self.slot_weights.cumsum(dtype=float)
        self.remaining_weights = totals[self.commit_slots].repeat(lengths) - totals
        # Shape (1, slots), so that one body's tick needs no broadcast.
        self._stay_offsets = self.slot_weights[None] * (NEUTRAL_COST - _FREE_STAY_COST)
        self._offsets = self.slot_weights[None] * (1 - NEUTRAL_COST)
        self._offsets[:, self._entry_slots] = UNREACHED

    def create_paths(self, body_count: int) -> PathArray:
        """Return the paths (bodies, slots) of bodies that have matched nothing yet."""
        return np.full((body_count, len(self.slot_weights)), UNREACHED, np.complex128)

    def compute_step_costs(self, embeddings: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the costs of entering and of staying in each slot.

        Parameters
        ----------
        embeddings
            Shape (count, limbs * size). Both results have shape (count, slots).
        """
        entry_costs = embeddings.dot(self._matrix)
        entry_costs += self._offsets
        stay_costs = entry_costs + self._stay_offsets
        stay_costs *= _STAY_WEIGHT
        return entry_costs, np.maximum(stay_costs, _MIN_STAY_COST, out=stay_costs)

    def advance_paths(
        self, paths: PathArray, entry_costs: FloatArray, stay_costs: FloatArray, tick: int
    ) -> None:
        """Extend `paths` in place by the tick numbered `tick`: each stays, or moves on one or two states.

        All arrays have shape (bodies, slots).
        """
        for body_index in range(len(paths)):  # indexing one dimension is five times as fast as two
            paths[body_index][self._entry_slots] = complex(0, tick)
        # NumPy is fastest on one dimension and one dtype. Entry slots separate bodies as they do templates.
        flat_paths, costs = paths.reshape(-1, copy=False), entry_costs.astype(np.complex128).ravel()
        one_step = flat_paths[:-1] + costs[1:]
        two_steps = one_step[:-1] + costs[2:]
        two_steps += _SKIP_COST
        paths += stay_costs.astype(np.complex128)
        one_step_targets, two_step_targets = flat_paths[1:], flat_paths[2:]
        np.minimum(one_step_targets, one_step, out=one_step_targets)
        np.minimum(two_step_targets, two_steps, out=two_step_targets)
