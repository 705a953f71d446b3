"""The shipped models' component: a causal temporal convolution network on the standard body.

Each layer's past outputs are cached, so a tick costs one matrix product per layer, however far back
the network looks.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from kinact.features.streaming.buffer import TickBuffer
from kinact.features.streaming.stream import HISTORY_TICKS, PoseTicks, create_still_poses
from kinact.recognition.decoder import ScoreDecoder
from kinact.recognition.detector import Detection
from kinact.recognition.schema import Field, pack_array
from kinact.recognition.spotter import Gesture, parse_gestures
from kinact.skeleton.standard import BONES, FACING_BY_XZ, FACING_OFFSET, compute_lateral_axis
from kinact.utils.arrays import FloatArray, IntArray

INPUT_SIZE = 3 * (len(BONES) + 1)  # bone directions, then the mid-hip's step
OUTPUTS_PER_GESTURE = 3  # the firing score, the activity and the progress
HEADING_LAGS = (0, 4, 8, 12, 16, 20)
MAX_WIDTH = 1024
_HALF = np.array(0.5, np.float32)

# Turns the poses at HEADING_LAGS into the facing rotation of their mean lateral axis. That axis is
# nearly a unit vector, so it is not normalised.
_BONE_BASIS = np.eye(INPUT_SIZE).reshape(INPUT_SIZE, -1, 3)[:, :-1]
_HEADING_MATRIX = np.tile(compute_lateral_axis(_BONE_BASIS)[:, ::2] @ FACING_BY_XZ, (len(HEADING_LAGS), 1))
_HEADING_MATRIX /= len(HEADING_LAGS)


def compute_inputs(poses: FloatArray, lagged_poses: FloatArray) -> FloatArray:
    """Return the network's inputs (samples, INPUT_SIZE): poses turned to face the sensor.

    Parameters
    ----------
    poses
        Bone directions, then the mid-hip's step, shape (samples, bones + 1, 3).
    lagged_poses
        The poses at `HEADING_LAGS` ticks before each sample, shape (samples, lags * INPUT_SIZE).
    """
    rotations = lagged_poses.dot(_HEADING_MATRIX) + FACING_OFFSET
    rotated: FloatArray = poses @ rotations.reshape(-1, 3, 3)
    return rotated.reshape(-1, INPUT_SIZE)


@dataclass(frozen=True, eq=False)
class Convolution:
    """A causal convolution, followed by a ReLU.

    Parameters
    ----------
    lags
        How many ticks before the current one each tap reads.
    weights
        Shape (taps * inputs, outputs), float32.
    bias
        Shape (outputs,), float32.
    """

    lags: tuple[int, ...]
    weights: FloatArray
    bias: FloatArray


@dataclass(frozen=True, eq=False)
class ConvolutionNetwork:
    """A model component that scores gestures from the last few seconds of poses.

    Parameters
    ----------
    gestures
        The labels and firing rules.
    layers
        The first reads `compute_inputs`. Each of the others adds its output to its input.
    output_weights, output_bias
        Give the logits of every gesture's score, then of every activity, then of every progress.
        Shapes (width, 3 * gestures) and (3 * gestures,).
    """

    KIND: ClassVar[str] = "convolution-network"

    gestures: tuple[Gesture, ...]
    layers: tuple[Convolution, ...]
    output_weights: FloatArray
    output_bias: FloatArray

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The names of `gestures`."""
        return tuple(gesture.label for gesture in self.gestures)

    @cached_property
    def floors(self) -> tuple[FloatArray, ...]:
        """Each layer's negated effective bias, and last the output's; each of shape (1, outputs).

        relu(x + bias) is max(x, -bias) + bias. Deferring the last term to the later layers' biases
        saves an array operation per layer.
        """
        floors, deferred = [-self.layers[0].bias], self.layers[0].bias
        for layer in self.layers[1:]:
            floors.append(-layer.bias - np.tile(deferred, len(layer.lags)) @ layer.weights)
            deferred = deferred - floors[-1]
        floors.append(-self.output_bias - deferred @ self.output_weights)
        return tuple(floor[None] for floor in floors)

    def create_detector(self) -> _ConvolutionDetector:
        """Return a detector with no bodies."""
        return _ConvolutionDetector(self)

    def to_data(self) -> dict[str, Any]:
        """Return the stored form."""
        return {
            "gestures": [gesture.to_data() for gesture in self.gestures],
            "layers": [
                {
                    "lags": list(layer.lags),
                    "weights": pack_array(layer.weights),
                    "bias": pack_array(layer.bias),
                }
                for layer in self.layers
            ],
            "output_weights": pack_array(self.output_weights),
            "output_bias": pack_array(self.output_bias),
        }

    @classmethod
    def from_data(cls, stored: Field) -> Self:
        """Validate `stored`, and rebuild the component."""
        gestures = parse_gestures(stored["gestures"], set())
        stored_layers = stored["layers"].as_list(2)
        width = stored_layers[0]["bias"]["shape"].as_list()[0].as_int(1, MAX_WIDTH)
        layers: list[Convolution] = []
        for each in stored_layers:
            lags = tuple(lag.as_int(0, HISTORY_TICKS) for lag in each["lags"].as_list())
            weights = each["weights"].as_array(len(lags) * (width if layers else INPUT_SIZE), width)
            layers.append(Convolution(lags, weights, each["bias"].as_array(width)))
        output_count = OUTPUTS_PER_GESTURE * len(gestures)
        return cls(
            gestures,
            tuple(layers),
            stored["output_weights"].as_array(width, output_count),
            stored["output_bias"].as_array(output_count),
        )


class _TapRows(NamedTuple):
    """The rows that the newest ticks read, as negative indices of shape (ticks * bodies, taps)."""

    heading: IntArray
    inputs: IntArray
    hidden: list[IntArray]


@lru_cache(maxsize=64)
def _get_tap_rows(layer_lags: tuple[tuple[int, ...], ...], tick_count: int, body_count: int) -> _TapRows:
    samples = np.arange(-tick_count * body_count, 0)[:, None]
    heading, inputs, *hidden = (samples - body_count * np.array(lags) for lags in (HEADING_LAGS, *layer_lags))
    return _TapRows(heading, inputs, [len(hidden) * rows + index for index, rows in enumerate(hidden)])


class _ConvolutionDetector:
    """The `Detector` of a `ConvolutionNetwork`."""

    def __init__(self, network: ConvolutionNetwork) -> None:
        self._network = network
        first, *others = network.layers
        self._width = len(first.bias)
        self._layer_lags = tuple(layer.lags for layer in network.layers)
        self._inputs = TickBuffer(max(first.lags), (INPUT_SIZE,), np.float32)
        # The input of each of the other layers.
        self._hidden = TickBuffer(
            max(max(layer.lags) for layer in others), (len(others), self._width), np.float32
        )
        self._residual_layers = [
            (layer.weights, floor) for layer, floor in zip(others, network.floors[1:-1], strict=True)
        ]
        self._decoder = ScoreDecoder(network.gestures)
        self._outputs: FloatArray = np.empty((1, 0, len(network.output_bias)), np.float32)

    @property
    def scores(self) -> FloatArray:
        return self._outputs[-1, :, : len(self._network.gestures)]

    def set_sensitivity(self, sensitivity: float) -> None:
        self._decoder.spotter.set_sensitivity(sensitivity)

    def update_bodies(self, retained_indices: Sequence[int], directions: FloatArray) -> None:
        """Back-fill each layer with its response to a new body that has always been in its first pose."""
        poses = create_still_poses(directions)
        lagged_poses = np.concatenate([poses.reshape(-1, INPUT_SIZE)] * len(HEADING_LAGS), axis=1)
        values = compute_inputs(poses, lagged_poses).astype(np.float32)
        self._inputs.update_bodies(retained_indices, values)
        hidden = np.empty((len(poses), len(self._residual_layers), self._width), np.float32)
        for index, layer in enumerate(self._network.layers[:-1]):
            taps = np.concatenate([values] * len(layer.lags), axis=1)
            outputs = np.maximum(taps.dot(layer.weights), self._network.floors[index])
            hidden[:, index] = values = outputs + values if index else outputs
        self._hidden.update_bodies(retained_indices, hidden)
        self._decoder.update_bodies(retained_indices, len(poses))

    def detect(self, ticks: PoseTicks) -> Sequence[Detection]:
        tick_count, body_count = ticks.poses.shape[:2]
        logits = self._compute_logits(ticks, tick_count, body_count)
        # The sigmoid, in a form that cannot overflow.
        self._outputs = (np.tanh(logits * _HALF) * _HALF + _HALF).reshape(tick_count, body_count, -1)
        return self._decoder.decode(ticks, self._outputs)

    def _compute_logits(self, ticks: PoseTicks, tick_count: int, body_count: int) -> FloatArray:
        network, sample_count = self._network, tick_count * body_count
        tap_rows = _get_tap_rows(self._layer_lags, tick_count, body_count)
        lagged_poses = ticks.history.get_rows(INPUT_SIZE).take(tap_rows.heading, 0).reshape(sample_count, -1)
        inputs = compute_inputs(ticks.poses.reshape(sample_count, -1, 3), lagged_poses)
        self._inputs.extend(inputs.reshape(tick_count, body_count, -1))
        taps = self._inputs.get_rows(INPUT_SIZE).take(tap_rows.inputs, 0).reshape(sample_count, -1)
        values = np.maximum(taps.dot(network.layers[0].weights), network.floors[0])
        newest = self._hidden.allocate(tick_count).reshape(sample_count, -1, self._width)
        hidden_rows = self._hidden.get_rows(self._width)
        for index, (weights, floor) in enumerate(self._residual_layers):
            newest[:, index] = values
            taps = hidden_rows.take(tap_rows.hidden[index], 0).reshape(sample_count, -1)
            values += np.maximum(taps.dot(weights), floor)
        logits: FloatArray = values.dot(network.output_weights) - network.floors[-1]
        return logits
