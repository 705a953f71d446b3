"""The movement that matched a template, and its comparison with the previous repetition."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kinact.features.posture import compute_postures, find_onset, select_moving_points
from kinact.recognition.matching.templates import Template
from kinact.recognition.matching.verifier import compute_descriptor
from kinact.utils.arrays import FloatArray

_ONSET_SEARCH_TICKS = 10
_MIN_REACH_METRES = 0.25
_REPEATED_REACH_FRACTION = 0.85
_SIMILARITY_GAMMA, _MAX_SIMILAR_SHORTFALL = 4.0, 0.2
_MAX_RETURN_SCALE = 1.5  # a slow stroke implies a slow return, up to this factor


def compute_reach(postures: FloatArray, limb_weights: FloatArray) -> FloatArray:
    """Return the first of `postures`, and the moving limbs' largest displacement from it: (2, 10, 3)."""
    displacements = (postures - postures[0]) * select_moving_points(limb_weights)[:, None]
    return np.array((postures[0], displacements[(displacements**2).sum(axis=(1, 2)).argmax()]))


class RepetitionEvidence(NamedTuple):
    """How a stroke compares with the same body's previous one of its gesture; all 0 if there is none.

    Parameters
    ----------
    similarity
        From 0 to 1. A person's repetitions resemble each other more than they resemble the takes.
    shortfall
        The fraction of the previous reach that is missing, beyond a tolerance, as in half a repetition.
    overlap
        The fraction of the previous repetition's expected return that remained when this one began.
    """

    similarity: float = 0.0
    shortfall: float = 0.0
    overlap: float = 0.0


@dataclass(frozen=True, eq=False)
class Stroke:
    """The movement that matched `template`. `postures` has shape (ticks, 10, 3)."""

    postures: FloatArray
    template: Template

    @cached_property
    def descriptor(self) -> FloatArray:
        """The verifier's input."""
        return compute_descriptor(self.postures)

    @cached_property
    def reach(self) -> FloatArray:
        """Its own counterpart of `Template.reach`."""
        return compute_reach(self.postures, self.template.limb_weights)

    def compute_reach_shortfall(self, reach: FloatArray, full_fraction: float) -> float:
        """Return by what fraction of the displacement in `reach` it stops short of `full_fraction`."""
        origin, displacement = reach.reshape(2, -1)
        squared_length = float(displacement @ displacement)
        if squared_length < _MIN_REACH_METRES**2 or self.template.is_cyclic:
            return 0.0
        positions = self.postures.reshape(len(self.postures), -1) @ displacement
        start = float(positions.min())
        # Arms are judged from `origin` too, in case the match began late. Stances differ too much.
        if not self.template.uses_legs:
            start = min(start, float(origin @ displacement))
        return max(full_fraction - float(positions.max() - start) / squared_length, 0.0)

    def compare_repetition(self, previous: Stroke, pause_ticks: int) -> RepetitionEvidence:
        """Compare with `previous`, whose commit point was `pause_ticks` before the start of this stroke."""
        differences = self.descriptor - previous.descriptor
        distance = float(np.vecdot(differences, differences).dot(self.template.limb_weights))
        slowness = min(len(previous.postures) / previous.template.stroke_ticks, _MAX_RETURN_SCALE)
        overlap = min(max(1 - (pause_ticks + 2) / (slowness * previous.template.return_ticks + 1), 0.0), 1.0)
        shortfall = self.compute_reach_shortfall(previous.reach, _REPEATED_REACH_FRACTION)
        completeness = (1 - overlap) * max(1 - shortfall / _MAX_SIMILAR_SHORTFALL, 0.0)
        return RepetitionEvidence(math.exp(-_SIMILARITY_GAMMA * distance) * completeness, shortfall, overlap)


def extract_stroke(poses: FloatArray, tick_count: int, template: Template) -> Stroke:
    """Return the stroke of a match of `template` over the last `tick_count` of `poses`.

    An alignment often enters a template late, so the match is extended back to its movement's onset.
    """
    postures = compute_postures(poses[-tick_count - _ONSET_SEARCH_TICKS :])
    onset = find_onset(postures, max(len(postures) - tick_count, 0), template.limb_weights)
    return Stroke(postures[onset:], template)
