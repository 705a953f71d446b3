"""The probability that a completed match is a performance of its gesture."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kinact.features.posture import compute_limb_extents
from kinact.recognition.matching.stroke import RepetitionEvidence, Stroke
from kinact.recognition.matching.templates import TaughtGesture, Template
from kinact.recognition.matching.verifier import Verifier
from kinact.utils.arrays import FloatArray

EVIDENCE_NAMES = (
    "constant",
    "cost",
    "rival_advantage",
    "own_score",
    "rival_score",
    "distorted_score",
    "partial_score",
    "background_score",
    "negative_lead",
    "shortfall",
    "reach_shortfall",
    "arm_excess",
    "body_excess",
    "pace",
    "log_duration",
    "typical_cost",
    "sequence_fraction",
    "few_points",
    "few_takes",
    "few_gestures",
    "repetition_similarity",
    "repetition_shortfall",
    "repetition_overlap",
)
_EXTENT_NOISE_METRES = 0.12
_VARIABLE_GESTURE_COST = 0.25  # the reach of a gesture whose takes differ this much is not checked
_DISTORTION_TOLERANCE = 0.5  # other people's performances resemble the distortions somewhat
_FULL_REACH_FRACTION = 0.75


class Candidate(NamedTuple):
    """A match that has reached its template's commit point.

    Parameters
    ----------
    gesture_index
        Index of its gesture.
    template
        The template that it matches best.
    cost
        The path's cost; negative.
    rival_cost
        The lowest cost of any other gesture's path at the commit point, at most 0.
    start_tick, commit_tick
        Its first and last tick, counted from the start of the stream.
    """

    gesture_index: int
    template: Template
    cost: float
    rival_cost: float
    start_tick: int
    commit_tick: int


@dataclass(frozen=True, eq=False)
class CandidateScorer:
    """A logistic regression on a candidate's evidence. The parameters are those of `TaughtGestures`."""

    gestures: Sequence[TaughtGesture]
    verifier: Verifier
    calibration: FloatArray
    min_hold_ticks: int

    def compute_evidence(
        self, candidate: Candidate, stroke: Stroke, repetition: RepetitionEvidence
    ) -> list[float]:
        """Return the values of `EVIDENCE_NAMES` for `candidate`, given its `stroke` and `repetition`."""
        template, gesture = candidate.template, self.gestures[candidate.gesture_index]
        postures, limb_weights = stroke.postures, template.limb_weights
        *scores, distorted_score, partial_score, background_score = self.verifier.compute_scores(
            stroke.descriptor, template.uses_legs
        ).tolist()
        own_score = scores.pop(candidate.gesture_index)
        ratios = np.log(
            (compute_limb_extents(postures) + _EXTENT_NOISE_METRES)
            / (template.extents + _EXTENT_NOISE_METRES)
        )
        shortfall = float(np.maximum(-ratios, 0) @ limb_weights**2 / (limb_weights @ limb_weights + 1e-9))
        left_excess, right_excess, body_excess = np.maximum(ratios, 0).tolist()
        body_weight, rival_score = float(limb_weights[2]), max([0.0, *scores])
        pace = abs(math.log(len(postures) / template.stroke_ticks))
        return [
            1.0,
            candidate.cost,
            max(candidate.cost - candidate.rival_cost, -0.15),
            own_score,
            rival_score,
            max(distorted_score, 0.0),
            max(partial_score, 0.0),
            max(background_score, 0.0),
            max(max(background_score, distorted_score - _DISTORTION_TOLERANCE) - max(own_score, 0.0), 0.0),
            shortfall,
            stroke.compute_reach_shortfall(template.reach, _FULL_REACH_FRACTION)
            * max(1 - gesture.typical_cost / _VARIABLE_GESTURE_COST, 0.0),
            max(left_excess, right_excess) * (1 - body_weight),
            body_excess,
            pace,
            math.log(min(len(postures), 45) / 15),
            gesture.typical_cost,
            gesture.sequence_fraction,
            _compute_mismatch(candidate.cost, gesture.typical_cost, rival_score, body_excess, pace)
            * gesture.point_fraction
            / math.sqrt(gesture.take_count),
            1 / math.sqrt(gesture.take_count),
            1 / len(self.gestures),
            # Action points may mark cycles of one movement, of which the first has the longest reach.
            *(value * (1 - gesture.point_fraction) for value in repetition),
        ]

    def compute_logit(self, candidate: Candidate, stroke: Stroke, repetition: RepetitionEvidence) -> float:
        """Return the log-odds that `candidate` is right. The parameters are those of `compute_evidence`."""
        return float(self.calibration.dot(self.compute_evidence(candidate, stroke, repetition)))


def _compute_mismatch(
    cost: float, typical_cost: float, rival_score: float, body_excess: float, pace: float
) -> float:
    """Return how much a match differs from its gesture's takes, or 0 for a close match.

    The takes of a few action points need a closer match than other takes do. The weights were chosen
    on MSRC-12's development subjects.
    """
    return max(3.5 + 7.7 * cost - 3.85 * typical_cost + 4.5 * rival_score + body_excess + pace, 0.0)
