"""Turns one body's alignment paths into starts, progress updates, events and ends."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kinact.features.streaming.stream import BodyTrack
from kinact.recognition.detector import Detection, DetectionKind
from kinact.recognition.matching.completion import Completion, count_held_ticks
from kinact.recognition.matching.confidence import Candidate, CandidateScorer
from kinact.recognition.matching.stroke import RepetitionEvidence, Stroke, extract_stroke
from kinact.recognition.matching.templates import MIN_IMPROVEMENT, UNREACHED, Aligner, PathArray
from kinact.skeleton.resampling import TICKS_PER_SECOND
from kinact.utils.arrays import BoolArray, FloatArray

HISTORY_TICKS = 12 * TICKS_PER_SECOND  # of a longer match, only the end is verified
_START_COST, _ABANDON_COST = -0.05, -0.025
_SCORE_PER_COST = -2.2
_SWITCH_MARGIN = 0.02  # by which another gesture's path must lead to replace the one under way
_CANDIDATE_COST = -0.05
_MAX_RIVAL_ADVANTAGE = 0.15  # a match that trails the leading path by more is not verified
_NETWORK_REFRACTORY_TICKS = TICKS_PER_SECOND  # between a template's event and the perceptron's
MAX_WAIT_TICKS = 18
# A match with log-odds of 0 waits this long for a better one; a certain match does not wait.
_DOUBT_WAIT_TICKS, _CERTAIN_LOGIT = 7, 2.0
_SEQUEL_OVERLAP_FRACTION = 0.3
# An unfinished path contests a match if it is advanced, still matches, and projects to as low a cost.
_RIVAL_MARGIN, _MAX_RIVAL_REMAINDER, _MIN_RIVAL_SIMILARITY = 0.0, 0.7, 0.1
_RIVAL_PROJECTION = 0.9
_MAX_SET_PAUSE_TICKS = 8 * TICKS_PER_SECOND  # between repetitions that are compared
_TEMPLATE_DURATION_WEIGHT, _ELAPSED_TIME_WEIGHT = 0.5, 0.55  # in the start, and in the progress
_MAX_OVERLAP_FRACTION = 0.5  # of a match, with the previous gesture
# A gesture that ends away from its starting posture needs a return movement before it can be repeated.
_MAX_ONE_WAY_RETURN_TICKS, _MIN_RETURN_FRACTION = 2.5, 0.3  # the fraction is of the template's stroke


def convert_cost_to_score(costs: FloatArray) -> FloatArray:
    """Map the `costs` of paths to display scores: 0 for no evidence, about 0.5 where events begin."""
    return np.asarray(np.clip(_SCORE_PER_COST * costs, 0, 1), np.float32)


class BodyTick(NamedTuple):
    """One body's state at one tick.

    Parameters
    ----------
    track
        The body.
    time, number
        The tick's time in seconds, and its number in the stream.
    paths
        Shape (slots,). An event clears those that overlap its match.
    leading_slot
        Index of the path with the lowest cost.
    entry_costs
        Shape (slots,): negative where a state resembles this tick.
    poses
        Those of the last `HISTORY_TICKS` ticks, and of this one.
    usable
        Which rows of this tick's pose were tracked; None if all were.
    network_event
        The event that the perceptron fires at this tick, if any.
    """

    track: BodyTrack
    time: float
    number: int
    paths: PathArray
    leading_slot: int
    entry_costs: FloatArray
    poses: FloatArray
    usable: BoolArray | None
    network_event: Detection | None


class _Verified(NamedTuple):
    logit: float
    candidate: Candidate
    stroke: Stroke | None = None  # None for the perceptron's events


@dataclass(slots=True)
class FiredGesture:
    """A gesture between its event and its end. `start` is in seconds."""

    gesture_index: int
    confidence: float
    start: float
    completion: Completion


class BodyDecision:
    """The decisions about one body.

    A match is verified when its cost at the commit point stops falling. It fires unless another
    gesture's unfinished path is about as good, in which case the more probable of the two does.

    Parameters
    ----------
    aligner
        Describes the slots of the paths.
    scorer
        Gives each completed match a probability.

    Attributes
    ----------
    wake_cost
        `advance` must be called at each tick at which the best path's cost is below this.
    fired
        The gesture whose event has fired and that has not ended, or None.
    """

    def __init__(self, aligner: Aligner, scorer: CandidateScorer) -> None:
        self._aligner, self._scorer = aligner, scorer
        self.wake_cost = _START_COST
        self.fired: FiredGesture | None = None
        self._started: tuple[int, float] | None = None  # gesture index and start time, before its event
        self._falling: dict[int, tuple[complex, int]] = {}  # by gesture: last tick's path and template
        self._previous_costs: dict[int, float] = {}
        self._pending: _Verified | None = None
        self._last_fired: _Verified | None = None
        self._last_end_tick = self._last_match_tick = self._last_network_tick = -math.inf
        self._detections: list[Detection] = []

    def advance(self, tick: BodyTick, min_logit: float) -> list[Detection]:
        """Return the detections of `tick`. An event needs log-odds of at least `min_logit`."""
        self._track, self._time, self._tick, paths, leading_slot = tick[:5]
        detections = self._detections = []
        if self.fired:
            self._follow(self.fired, tick)
        for candidate in self._find_minima(paths, paths.item(leading_slot).real):
            self._verify(candidate, tick, min_logit)
        if tick.network_event and self._tick - self._last_match_tick > _NETWORK_REFRACTORY_TICKS:
            self._fire(self._adopt_event(tick.network_event, paths), tick)
            self._last_network_tick = self._tick
        elif self._confirm_hold(tick) and self._pending and not self._must_wait(self._pending, tick):
            self._fire(self._pending, tick)
            self._last_match_tick = self._tick
        elif self.fired is None:
            self._report_progress(paths, leading_slot)
        is_idle = not (self.fired or self._started or self._pending or self._previous_costs)
        self.wake_cost = _START_COST if is_idle else math.inf
        return detections

    def _follow(self, fired: FiredGesture, tick: BodyTick) -> None:
        own_slots = self._aligner.gesture_slots[fired.gesture_index]
        is_matching = fired.completion.is_cyclic and self._is_matching(tick, own_slots)
        if fired.completion.advance(tick.poses[-1], tick.number, is_matching, tick.usable):
            self._report_fired(DetectionKind.PROGRESS, fired)
            return
        self._end_fired(fired, fired.completion.end_tick)
        if fired.completion.hold_ticks:  # the held pose has matched its own template all along
            tick.paths[own_slots] = UNREACHED

    def _is_matching(self, tick: BodyTick, slots: slice) -> bool:
        """Return whether `tick` resembles a state in the later part of a template within `slots`."""
        aligner = self._aligner
        is_similar = tick.entry_costs[slots] < -_MIN_RIVAL_SIMILARITY * aligner.slot_weights[slots]
        return bool((is_similar & (aligner.remaining_weights[slots] < 0.6)).any())

    def _find_minima(self, paths: PathArray, leading_cost: float) -> list[Candidate]:
        """Return the matches whose cost at the commit point was lowest at the previous tick."""
        aligner = self._aligner
        finished = paths.take(aligner.commit_slots)
        best: dict[int, tuple[complex, int]] = {}
        for index in (
            (finished.real < min(_CANDIDATE_COST, leading_cost + _MAX_RIVAL_ADVANTAGE)).nonzero()[0].tolist()
        ):
            gesture_index, path = aligner.template_gestures[index], finished.item(index)
            if gesture_index not in best or path.real < best[gesture_index][0].real:
                best[gesture_index] = path, index
        falling = {
            gesture_index: match
            for gesture_index, match in best.items()
            if match[0].real < self._previous_costs.get(gesture_index, math.inf) - MIN_IMPROVEMENT
        }
        candidates = [
            Candidate(
                gesture_index,
                aligner.templates[index],
                path.real,
                self._compute_rival_cost(paths, gesture_index),
                int(path.imag),
                self._tick - 1,
            )
            for gesture_index, (path, index) in self._falling.items()
            if gesture_index not in falling
        ]
        self._falling = falling
        self._previous_costs = {gesture_index: path.real for gesture_index, (path, _) in best.items()}
        return candidates

    def _compute_rival_cost(self, paths: PathArray, gesture_index: int) -> float:
        costs = np.minimum.reduceat(paths.real, self._aligner.first_slots)
        costs[gesture_index] = 0
        return float(costs.min())

    def _verify(self, candidate: Candidate, tick: BodyTick, min_logit: float) -> None:
        tick_count = candidate.commit_tick - candidate.start_tick + 1
        end_tick = self._tick if self.fired else self._last_end_tick
        is_overlapping = end_tick - candidate.start_tick > _MAX_OVERLAP_FRACTION * tick_count
        if self.fired and (self.fired.completion.is_held or self.fired.completion.is_cyclic):
            is_overlapping = self.fired.gesture_index == candidate.gesture_index
        is_overlapping |= self._tick - self._last_network_tick <= _NETWORK_REFRACTORY_TICKS
        if is_overlapping or self._is_continuation(candidate) or not self._track.can_gesture(self._time):
            return
        stroke = extract_stroke(tick.poses[:-1], tick_count, candidate.template)
        candidate = candidate._replace(start_tick=candidate.commit_tick - len(stroke.postures) + 1)
        previous, repetition = self._get_previous_repetition(candidate), RepetitionEvidence()
        if previous and previous.stroke and candidate.start_tick - end_tick < _MAX_SET_PAUSE_TICKS:
            pause_ticks = candidate.start_tick - previous.candidate.commit_tick
            repetition = stroke.compare_repetition(previous.stroke, pause_ticks)
        logit = self._scorer.compute_logit(candidate, stroke, repetition)
        min_logit += self._scorer.gestures[candidate.gesture_index].penalty
        if logit < min_logit:
            return
        if (
            self._pending
            and self._pending.candidate.commit_tick - candidate.start_tick
            < _SEQUEL_OVERLAP_FRACTION * tick_count
            and self._confirm_hold(tick)
        ):
            self._fire(self._pending, tick)  # the new match is the next gesture, not a rival
        if self._pending is None or logit > self._pending.logit:
            self._pending = _Verified(logit, candidate, stroke)

    def _get_previous_repetition(self, candidate: Candidate) -> _Verified | None:
        """Return the match that fired last, if it is of the same gesture as `candidate`."""
        last = self._last_fired
        return last if last and last.candidate.gesture_index == candidate.gesture_index else None

    def _is_continuation(self, candidate: Candidate) -> bool:
        """Return whether `candidate` matches the remainder of the one-way gesture that fired last."""
        if (last := self._get_previous_repetition(candidate)) is None:
            return False
        template, pause_ticks = last.candidate.template, candidate.start_tick - last.candidate.commit_tick
        return (
            template.return_ticks < _MAX_ONE_WAY_RETURN_TICKS
            and pause_ticks < _MIN_RETURN_FRACTION * template.stroke_ticks
        )

    def _confirm_hold(self, tick: BodyTick) -> bool:
        """Return whether the pending match needs no further holding. Discard it if its pose was left."""
        if not (self._pending and self._pending.candidate.template.is_hold and self._scorer.min_hold_ticks):
            return True
        candidate = self._pending.candidate
        waited_ticks = self._tick - candidate.commit_tick
        held_ticks = count_held_ticks(candidate.template, tick.poses[-MAX_WAIT_TICKS - 2 :], waited_ticks)
        is_held = held_ticks >= self._scorer.min_hold_ticks
        if not is_held and (held_ticks == 0 or waited_ticks >= MAX_WAIT_TICKS):
            self._pending = None
        return is_held

    def _must_wait(self, verified: _Verified, tick: BodyTick) -> bool:
        """Return whether a more probable match of the same movement may yet complete."""
        logit, candidate, _ = verified
        waited_ticks = self._tick - candidate.commit_tick
        if waited_ticks > MAX_WAIT_TICKS:
            return False
        # An action point asks for an event at that instant.
        doubt = min(1 - logit / _CERTAIN_LOGIT, 1) * (
            1 - self._scorer.gestures[candidate.gesture_index].point_fraction
        )
        if waited_ticks < doubt * min(_DOUBT_WAIT_TICKS, candidate.template.stroke_ticks / 3):
            return True
        aligner, costs = self._aligner, tick.paths.real
        remainders = aligner.remaining_weights
        is_rival = costs + remainders * (_RIVAL_PROJECTION * candidate.cost) < candidate.cost + _RIVAL_MARGIN
        is_rival &= (remainders < _MAX_RIVAL_REMAINDER) & (tick.paths.imag < candidate.commit_tick - 2)
        is_rival &= tick.entry_costs < -_MIN_RIVAL_SIMILARITY * aligner.slot_weights
        is_rival[aligner.commit_slots] = False
        is_rival[aligner.gesture_slots[candidate.gesture_index]] = False
        return bool(is_rival.any()) or any(
            index != candidate.gesture_index and path.real < candidate.cost + _RIVAL_MARGIN
            for index, (path, _) in self._falling.items()
        )

    def _adopt_event(self, event: Detection, paths: PathArray) -> _Verified:
        """Return the perceptron's `event` as a match of its gesture's best template."""
        aligner = self._aligner
        gesture_index = [gesture.label for gesture in self._scorer.gestures].index(event.label)
        slot = self._find_best_slot(paths, gesture_index)
        template, path = aligner.slot_templates[slot], paths.item(slot)
        start_tick = int(path.imag if path.real < _START_COST else self._tick - template.stroke_ticks)
        confidence = min(max(event.confidence, 0.001), 0.999)
        candidate = Candidate(gesture_index, template, path.real, 0.0, start_tick, self._tick)
        return _Verified(math.log(confidence / (1 - confidence)), candidate)

    def _find_best_slot(self, paths: PathArray, gesture_index: int) -> int:
        slots = self._aligner.gesture_slots[gesture_index]
        return int(slots.start + paths.real[slots].argmin())

    def _fire(self, verified: _Verified, tick: BodyTick) -> None:
        logit, candidate, _ = verified
        if self.fired:
            self._end_fired(self.fired, min(self.fired.completion.end_tick, candidate.start_tick))
        if self._started and self._started[0] != candidate.gesture_index:
            self._report(DetectionKind.END, *self._started)
        # After a wait, the completion catches up from the tick that followed the commit point.
        first_tick = min(candidate.commit_tick + 1, self._tick)
        poses = tick.poses[candidate.start_tick - self._tick - 1 :]
        completion = Completion(candidate.template, poses[: len(poses) + first_tick - self._tick], first_tick)
        continues = all(
            completion.advance(poses[number - self._tick - 1], number, True)
            for number in range(first_tick + 1, self._tick + 1)
        )
        start = self._convert_to_time(
            max(self._estimate_start_tick(candidate, completion), self._last_end_tick)
        )
        self.fired = FiredGesture(candidate.gesture_index, (1 + math.tanh(logit / 2)) / 2, start, completion)
        self._report_fired(DetectionKind.EVENT, self.fired)
        if not continues:
            self._end_fired(self.fired, completion.end_tick)
        tick.paths[tick.paths.imag < candidate.commit_tick] = UNREACHED
        self._started = self._pending = None
        self._last_fired = verified
        self._falling, self._previous_costs = {}, {}

    def _estimate_start_tick(self, candidate: Candidate, completion: Completion) -> float:
        """Return the start. Among other gestures the onset is unclear, so the takes' duration counts too."""
        template, gesture = candidate.template, self._scorer.gestures[candidate.gesture_index]
        weight = 0 if template.is_hold else _TEMPLATE_DURATION_WEIGHT * gesture.sequence_fraction
        return (1 - weight) * (completion.start_tick - 1) + weight * (
            candidate.commit_tick - template.stroke_ticks
        )

    def _report_progress(self, paths: PathArray, slot: int) -> None:
        """Start, advance or abandon the gesture under way, given the `slot` of the leading path."""
        aligner = self._aligner
        if self._started and aligner.slot_gestures[slot] != (gesture_index := self._started[0]):
            own_slot = self._find_best_slot(paths, gesture_index)
            if paths.item(own_slot).real < paths.item(slot).real + _SWITCH_MARGIN:
                slot = own_slot
        path, gesture_index = paths.item(slot), aligner.slot_gestures[slot]
        if self._started and (self._started[0] != gesture_index or path.real > _ABANDON_COST):
            self._report(DetectionKind.END, *self._started)
            self._started = None
        if self._started or path.real < _START_COST:
            self._started = gesture_index, self._convert_to_time(max(path.imag - 1, self._last_end_tick))
            score = min(_SCORE_PER_COST * path.real, 1.0)
            self._report(DetectionKind.PROGRESS, *self._started, self._estimate_progress(path, slot), score)

    def _estimate_progress(self, path: complex, slot: int) -> float:
        """Return the progress of `slot`, limited by the elapsed time: the best `path` tends to run ahead."""
        progress, template = self._aligner.slot_progress[slot], self._aligner.slot_templates[slot]
        elapsed = (self._tick - path.imag + 1) / template.stroke_ticks * template.progress.item(-1)
        return progress - _ELAPSED_TIME_WEIGHT * max(progress - elapsed, 0.0)

    def _end_fired(self, fired: FiredGesture, end_tick: int) -> None:
        self._report_fired(DetectionKind.END, fired, self._convert_to_time(end_tick))
        self.fired, self._last_end_tick = None, end_tick

    def _convert_to_time(self, tick: float) -> float:
        return self._time - (self._tick - tick) / TICKS_PER_SECOND

    def _report_fired(self, kind: DetectionKind, fired: FiredGesture, end: float | None = None) -> None:
        progress, hold_seconds = fired.completion.progress, fired.completion.hold_ticks / TICKS_PER_SECOND
        self._report(kind, fired.gesture_index, fired.start, progress, fired.confidence, hold_seconds, end)

    def _report(
        self,
        kind: DetectionKind,
        gesture_index: int,
        start: float,
        progress: float = 0.0,
        confidence: float = 0.0,
        hold_seconds: float = 0.0,
        end: float | None = None,
    ) -> None:
        label = self._scorer.gestures[gesture_index].label
        self._detections.append(
            Detection(kind, self._time, self._track, label, start, progress, confidence, hold_seconds, end)
        )
