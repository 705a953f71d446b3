"""The stored parameters of taught gestures."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from kinact.features.limbs import FEATURE_COUNT
from kinact.recognition.matching.confidence import EVIDENCE_NAMES, CandidateScorer
from kinact.recognition.matching.decision import MAX_WAIT_TICKS
from kinact.recognition.matching.detector import TemplateDetector
from kinact.recognition.matching.encoder import Encoder
from kinact.recognition.matching.templates import Aligner, TaughtGesture
from kinact.recognition.matching.verifier import Verifier
from kinact.recognition.network import WindowNetworks
from kinact.recognition.schema import MAX_GESTURES, Field, pack_array
from kinact.utils.arrays import FloatArray

_FORMAT_2_EVIDENCE_COUNT = 20


@dataclass(frozen=True, eq=False)
class TaughtGestures:
    """A model component that matches a stream against templates.

    It holds its own encoder and calibration, so that it gives the same events in later releases.

    Parameters
    ----------
    encoder
        The encoder whose embeddings the templates hold.
    gestures
        The gestures, in label order.
    verifier
        Scores matched segments.
    calibration
        The logistic regression's weight for each of `EVIDENCE_NAMES`.
    min_hold_ticks
        How long the pose of a hold must be kept before its event.
    network
        A perceptron that also fires those of the gestures that were taught with many action points.
    """

    KIND: ClassVar[str] = "taught-templates"

    encoder: Encoder
    gestures: tuple[TaughtGesture, ...]
    verifier: Verifier
    calibration: FloatArray
    min_hold_ticks: int
    network: WindowNetworks | None = None

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The gesture names."""
        return tuple(gesture.label for gesture in self.gestures)

    @cached_property
    def aligner(self) -> Aligner:
        """The alignment against all templates."""
        return Aligner([gesture.templates for gesture in self.gestures])

    def create_detector(self) -> TemplateDetector:
        """Return a detector with no bodies."""
        scorer = CandidateScorer(self.gestures, self.verifier, self.calibration, self.min_hold_ticks)
        return TemplateDetector(self.encoder, self.aligner, scorer, self.network)

    def to_data(self) -> dict[str, Any]:
        """Return the stored form."""
        return {
            "encoder": [
                {"weights": pack_array(weights, "float16"), "bias": pack_array(bias, "float16")}
                for weights, bias in zip(self.encoder.weights, self.encoder.biases, strict=True)
            ],
            "gestures": [gesture.to_data() for gesture in self.gestures],
            "verifier": self.verifier.to_data(),
            "calibration": pack_array(self.calibration),
            "min_hold_ticks": self.min_hold_ticks,
            "networks": [self.network.to_data()] if self.network else [],
        }

    @classmethod
    def from_data(cls, stored: Field) -> Self:
        """Validate `stored`, and rebuild the component."""
        weights, biases, width = [], [], FEATURE_COUNT
        for layer in stored["encoder"].as_list():
            weights.append(layer["weights"].as_array(2, width, None))
            if not (width := weights[-1].shape[2]):
                layer["weights"]["shape"].reject("at least one output")
            biases.append(layer["bias"].as_array(2, width))
        gestures: dict[str, TaughtGesture] = {}
        for each in stored["gestures"].as_list(1, MAX_GESTURES):
            gesture = TaughtGesture.from_data(each, width)
            if gestures.setdefault(gesture.label, gesture) is not gesture:
                each["label"].reject("a label that no other gesture has")
        network = None
        for each in stored["networks"].as_list(0, 1):
            network = WindowNetworks.from_data(each)
            if not set(network.labels) <= gestures.keys():
                each.reject("a network for some of the taught gestures")
        return cls(
            Encoder(tuple(weights), tuple(biases)),
            tuple(gestures.values()),
            Verifier.from_data(stored["verifier"], len(gestures)),
            stored["calibration"].as_array(len(EVIDENCE_NAMES)),
            stored["min_hold_ticks"].as_int(0, MAX_WAIT_TICKS),
            network,
        )


def migrate_format_2(stored: Field) -> Field:
    """Return a stored component in format 3. It gives the same events, since what format 2 lacks is zero."""
    if stored["kind"].value != TaughtGestures.KIND:
        return stored
    calibration = np.pad(
        stored["calibration"].as_array(_FORMAT_2_EVIDENCE_COUNT),
        (0, len(EVIDENCE_NAMES) - _FORMAT_2_EVIDENCE_COUNT),
    )
    return stored.with_values(calibration=pack_array(calibration), min_hold_ticks=0)
