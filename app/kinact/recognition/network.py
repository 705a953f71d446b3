"""Networks on the window features: format 1 models, and perceptrons trained with scikit-learn.

They run from plain arrays, since scikit-learn's `predict` costs more than a whole live step.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np

from kinact.features.streaming.stream import PoseTicks
from kinact.features.streaming.window import FeatureSettings, WindowFeatures
from kinact.recognition.decoder import ScoreDecoder
from kinact.recognition.detector import Detection
from kinact.recognition.schema import Field, pack_array
from kinact.recognition.spotter import Gesture, parse_gestures
from kinact.utils.arrays import FloatArray

MAX_WINDOW_TICKS = 3600
_ZERO = np.zeros((), np.float32)  # a Python number would be converted at every call


def apply_softmax(values: FloatArray) -> FloatArray:
    """Overwrite each row of `values`, shape (samples, classes), with its softmax, and return it."""
    values -= np.maximum.reduce(values, axis=1, keepdims=True)
    np.exp(values, out=values)
    values /= np.add.reduce(values, axis=1, keepdims=True)
    return values


# Each gets a layer's `inputs @ weights + bias`, which it may overwrite, and the inputs.
ACTIVATIONS: dict[str, Callable[[FloatArray, FloatArray], FloatArray]] = {
    "linear": lambda values, _: values,
    "relu": lambda values, _: np.maximum(values, _ZERO, out=values),
    "gaussian": lambda values, inputs: np.exp(values - (inputs * inputs).sum(axis=1, keepdims=True)),
    "clip": lambda values, _: np.minimum(np.maximum(values, 0, out=values), 1, out=values),
    "softmax": lambda values, _: apply_softmax(values),
}


@dataclass(frozen=True, eq=False)
class Layer:
    """A dense layer.

    Parameters
    ----------
    activation
        A key of `ACTIVATIONS`.
    weights
        Shape (inputs, outputs), float32.
    bias
        Shape (outputs,), float32.
    """

    activation: str
    weights: FloatArray
    bias: FloatArray

    @classmethod
    def from_arrays(cls, activation: str, weights: FloatArray, bias: FloatArray) -> Self:
        """Return a layer of `weights` and `bias`, converted to contiguous float32."""
        return cls(
            activation, np.ascontiguousarray(weights, np.float32), np.ascontiguousarray(bias, np.float32)
        )


@dataclass(frozen=True, eq=False)
class Network:
    """Layers that turn window features into a score from 0 to 1 for each gesture.

    Parameters
    ----------
    gestures
        The labels and firing rules, in the order of the last layer's outputs.
    layers
        The layers, from the input to the output.
    """

    gestures: tuple[Gesture, ...]
    layers: tuple[Layer, ...]

    def compute_scores(self, features: FloatArray) -> FloatArray:
        """Return the scores (samples, gestures) of `features` (samples, size)."""
        for layer in self.layers:
            values = features.dot(layer.weights)  # less overhead than @
            values += layer.bias
            features = ACTIVATIONS[layer.activation](values, features)
        return features


@dataclass(frozen=True, eq=False)
class WindowNetworks:
    """A model component: networks on the same window features, whose gestures compete to fire.

    Parameters
    ----------
    settings
        The window lengths.
    networks
        The networks, whose labels are all different.
    """

    KIND: ClassVar[str] = "window-networks"

    settings: FeatureSettings
    networks: tuple[Network, ...]

    @cached_property
    def gestures(self) -> tuple[Gesture, ...]:
        """The gestures of all the networks."""
        return tuple(gesture for network in self.networks for gesture in network.gestures)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The names of `gestures`."""
        return tuple(gesture.label for gesture in self.gestures)

    def compute_scores(self, features: FloatArray) -> FloatArray:
        """Return the scores (samples, labels) of `features` (samples, size)."""
        scores = [network.compute_scores(features) for network in self.networks]
        return np.concatenate(scores, axis=1) if len(scores) > 1 else scores[0]

    def create_detector(self) -> _WindowDetector:
        """Return a detector with no bodies."""
        return _WindowDetector(self)

    def to_data(self) -> dict[str, Any]:
        """Return the stored form, whose keys are those of a format 1 file."""
        return {
            "settings": {
                "span_edges": list(self.settings.span_edges),
                "covariance_windows": list(self.settings.covariance_windows),
                "heading_window": self.settings.heading_window,
            },
            "networks": [
                {
                    "gestures": [gesture.to_data() for gesture in network.gestures],
                    "layers": [
                        {
                            "activation": layer.activation,
                            "weights": pack_array(layer.weights),
                            "bias": pack_array(layer.bias),
                        }
                        for layer in network.layers
                    ],
                }
                for network in self.networks
            ],
        }

    @classmethod
    def from_data(cls, stored: Field) -> Self:
        """Validate `stored`, and rebuild the component."""
        settings = _parse_settings(stored["settings"])
        labels: set[str] = set()
        networks = tuple(_parse_network(each, settings.size, labels) for each in stored["networks"].as_list())
        return cls(settings, networks)


def _parse_settings(stored: Field) -> FeatureSettings:
    edges = tuple(edge.as_int(0, MAX_WINDOW_TICKS) for edge in stored["span_edges"].as_list(2))
    if any(newer >= older for newer, older in pairwise(edges)):
        stored["span_edges"].reject("increasing tick counts")
    windows = tuple(window.as_int(1, MAX_WINDOW_TICKS) for window in stored["covariance_windows"].as_list())
    return FeatureSettings(edges, windows, stored["heading_window"].as_int(1, MAX_WINDOW_TICKS))


def _parse_network(stored: Field, width: int, labels: set[str]) -> Network:
    gestures = parse_gestures(stored["gestures"], labels)
    layers = []
    stored_layers = stored["layers"].as_list()
    for each in stored_layers:
        weights = each["weights"].as_array(width, len(gestures) if each is stored_layers[-1] else None)
        if not (width := weights.shape[1]):
            each["weights"]["shape"].reject("at least one output")
        layers.append(Layer(each["activation"].as_text(ACTIVATIONS), weights, each["bias"].as_array(width)))
    return Network(gestures, tuple(layers))


class _WindowDetector:
    """The `Detector` of `WindowNetworks`. A gesture's progress is its score's fraction of the threshold."""

    def __init__(self, component: WindowNetworks) -> None:
        self.scores: FloatArray = np.empty((0, len(component.labels)), np.float32)
        self._component = component
        self._windows = WindowFeatures(component.settings)
        self._decoder = ScoreDecoder(component.gestures)

    def set_sensitivity(self, sensitivity: float) -> None:
        self._decoder.spotter.set_sensitivity(sensitivity)

    def update_bodies(self, retained_indices: Sequence[int], directions: FloatArray) -> None:
        self._windows.update_bodies(retained_indices, directions)
        self._decoder.update_bodies(retained_indices, len(directions))

    def detect(self, ticks: PoseTicks) -> list[Detection]:
        self._windows.extend(ticks.directions, ticks.steps)
        features = self._windows.compute_features(np.arange(len(ticks.times) - 1, -1, -1))
        tick_count, body_count, size = features.shape
        scores = self._component.compute_scores(features.reshape(-1, size)).reshape(
            tick_count, body_count, -1
        )
        self.scores = scores[-1]
        margins = scores / self._decoder.spotter.thresholds
        return self._decoder.decode(ticks, np.concatenate((scores, margins, margins), axis=2))
