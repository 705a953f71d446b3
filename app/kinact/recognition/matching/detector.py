"""The streaming detector of taught gestures: embeds each tick and advances every body's alignment."""

from collections.abc import Sequence

import numpy as np

from kinact.features.limbs import POSE_ROWS, WINDOW_TICKS
from kinact.features.streaming.buffer import TickBuffer
from kinact.features.streaming.stream import PoseTicks
from kinact.recognition.detector import DEFAULT_SENSITIVITY, Detection, DetectionKind, scale_thresholds
from kinact.recognition.matching.confidence import CandidateScorer
from kinact.recognition.matching.decision import HISTORY_TICKS, BodyDecision, BodyTick, convert_cost_to_score
from kinact.recognition.matching.encoder import Encoder
from kinact.recognition.matching.templates import Aligner
from kinact.recognition.network import WindowNetworks
from kinact.utils.arrays import FloatArray

THRESHOLD = 0.45


class TemplateDetector:
    """The `Detector` of `TaughtGestures`.

    Parameters
    ----------
    encoder
        Embeds the poses.
    aligner
        Holds the templates.
    scorer
        Gives each completed match a probability.
    network
        A further source of events, or None.
    """

    def __init__(
        self, encoder: Encoder, aligner: Aligner, scorer: CandidateScorer, network: WindowNetworks | None
    ) -> None:
        self._network = network and network.create_detector()
        self._encoder, self._aligner, self._scorer = encoder, aligner, scorer
        self._poses = TickBuffer(HISTORY_TICKS, (POSE_ROWS, 3), np.float32)
        self._paths = aligner.create_paths(0)
        self._decisions: list[BodyDecision] = []
        self._tick = 0
        self.set_sensitivity(DEFAULT_SENSITIVITY)

    @property
    def scores(self) -> FloatArray:
        """How well each gesture's best path matches, from 0 to 1, shape (bodies, labels)."""
        costs = np.minimum.reduceat(self._paths.real, self._aligner.first_slots, axis=1)
        scores = convert_cost_to_score(costs)
        for row, decision in zip(scores, self._decisions, strict=True):
            if decision.fired is not None:
                row[decision.fired.gesture_index] = decision.fired.confidence
        return scores

    def set_sensitivity(self, sensitivity: float) -> None:
        """Set the sensitivity, from 0 to 1."""
        if self._network:
            self._network.set_sensitivity(sensitivity)
        threshold = float(scale_thresholds(np.array(THRESHOLD), sensitivity))
        self._min_logit = float(np.log(threshold / (1 - threshold)))

    def update_bodies(self, retained_indices: Sequence[int], directions: FloatArray) -> None:
        """Retain the bodies at `retained_indices`, and append one per row of `directions`."""
        if self._network:
            self._network.update_bodies(retained_indices, directions)
        self._poses.update_bodies(retained_indices, np.pad(directions, ((0, 0), (0, 1), (0, 0))))
        new_paths = self._aligner.create_paths(len(directions))
        self._paths = np.concatenate((self._paths[list(retained_indices)], new_paths))
        self._decisions = [self._decisions[index] for index in retained_indices]
        self._decisions += [BodyDecision(self._aligner, self._scorer) for _ in directions]

    def detect(self, ticks: PoseTicks) -> list[Detection]:
        """Return the detections of `ticks`."""
        tick_count, body_count = ticks.poses.shape[:2]
        buffer, aligner, paths = self._poses, self._aligner, self._paths
        buffer.extend(ticks.poses)
        values, first_row = buffer.values, buffer.stop - tick_count
        if tick_count == 1:
            windows = values[first_row + 1 - WINDOW_TICKS : first_row + 1].swapaxes(0, 1)
        else:
            rows = np.arange(first_row, buffer.stop)[:, None] + np.arange(1 - WINDOW_TICKS, 1)
            windows = values[rows].swapaxes(1, 2).reshape(-1, WINDOW_TICKS, POSE_ROWS, 3)
        embeddings = self._encoder.embed_windows(windows).reshape(len(windows), -1)
        entry_costs, stay_costs = aligner.compute_step_costs(embeddings)
        detections: list[Detection] = []
        network_events = {
            (detection.time, detection.track): detection
            for detection in (self._network.detect(ticks) if self._network else ())
            if detection.kind is DetectionKind.EVENT
        }
        for offset, time in enumerate(ticks.times.tolist()):
            self._tick += 1
            own = slice(offset * body_count, (offset + 1) * body_count)
            aligner.advance_paths(paths, entry_costs[own], stay_costs[own], self._tick)
            for index, slot in enumerate(paths.real.argmin(axis=1).tolist()):
                decision = self._decisions[index]
                network_event = network_events.pop((time, ticks.tracks[index]), None)
                if network_event or paths.item(index, slot).real < decision.wake_cost:
                    past = slice(first_row + offset - HISTORY_TICKS, first_row + offset + 1), index
                    body_tick = BodyTick(
                        ticks.tracks[index],
                        time,
                        self._tick,
                        paths[index],
                        slot,
                        entry_costs[own.start + index],
                        values[past],
                        None if ticks.usable is None else ticks.usable[offset, index],
                        network_event,
                    )
                    detections += decision.advance(body_tick, self._min_logit)
        return detections
