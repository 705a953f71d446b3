import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from kinact.features.streaming.buffer import TickBuffer
from kinact.features.streaming.stream import HISTORY_TICKS, BodyTrack, PoseTicks
from kinact.recognition.convolution import HEADING_LAGS, INPUT_SIZE, Convolution, ConvolutionNetwork
from kinact.recognition.spotter import Gesture

WIDTH = 5


def create_network(rng):
    def draw(*shape):
        return rng.normal(0, 0.2, shape).astype(np.float32)

    layers = [Convolution((0, 1), draw(2 * INPUT_SIZE, WIDTH), draw(WIDTH))]
    layers += [Convolution(lags, draw(len(lags) * WIDTH, WIDTH), draw(WIDTH)) for lags in ((0, 2, 4), (0, 9))]
    return ConvolutionNetwork((Gesture("a"), Gesture("b")), tuple(layers), draw(WIDTH, 6), draw(6))


def compute_expected_scores(network, poses):
    """Evaluate the network's definition on one body's whole sequence."""

    def delay(values, lag):
        return values[np.maximum(np.arange(len(values)) - lag, 0)]

    x, _, z = np.mean([delay(poses[:, 2] + poses[:, 3], lag) / 2 for lag in HEADING_LAGS], axis=0).T[
        ..., None
    ]
    across, up, depth = np.moveaxis(poses, 2, 0)
    values = np.stack((across * x + depth * z, up, depth * x - across * z), axis=2).reshape(len(poses), -1)
    for index, layer in enumerate(network.layers):
        outputs = np.maximum(
            np.hstack([delay(values, lag) for lag in layer.lags]) @ layer.weights + layer.bias, 0
        )
        values = values + outputs if index else outputs
    return expit(values @ network.output_weights + network.output_bias)[:, :2]


@settings(max_examples=20)
@given(st.integers(0, 1000), st.lists(st.integers(1, 150), min_size=2, max_size=8))
def test_detector_scores_equal_definition_for_any_chunking(seed, chunk_sizes):
    rng = np.random.default_rng(seed)
    network, poses = create_network(rng), rng.normal(size=(sum(chunk_sizes), 3, 13, 3))
    poses[0, :, -1] = 0
    expected = np.stack([compute_expected_scores(network, poses[:, body]) for body in range(3)], axis=1)
    detector, history = network.create_detector(), TickBuffer(HISTORY_TICKS, (13, 3))
    detector.update_bodies([], poses[0, :, :-1])
    history.update_bodies([], poses[0])
    bodies, start = [0, 1, 2], 0
    for size in chunk_sizes:
        chunk = poses[start : start + size, bodies]
        history.extend(chunk)
        detector.detect(
            PoseTicks(np.zeros(size), [BodyTrack(body, 0) for body in bodies], chunk, None, history)
        )
        np.testing.assert_allclose(detector.scores, expected[start + size - 1, bodies], atol=1e-4)
        if not start:
            bodies = [0, 2]
            detector.update_bodies(bodies, np.empty((0, 12, 3)))
            history.update_bodies(bodies, np.empty((0, 13, 3)))
        start += size
