import numpy as np
import pytest

from kinact.errors import KinactError
from kinact.features.limbs import FEATURE_REFLECTION, POSE_ROWS, WINDOW_TICKS, compute_limb_features
from kinact.recognition.matching.encoder import load_encoder
from kinact.recognition.matching.templates import NEUTRAL_COST, Aligner, Template

SIZE = 12


def create_template(axes):
    """Return a template whose states are the given unit axes of the first limb."""
    states = np.zeros((len(axes), 3, SIZE), np.float32)
    states[np.arange(len(axes)), 0, axes] = 1 / len(axes)
    return Template(
        states, np.linspace(0, 1, len(axes)), np.ones(3), np.zeros((2, 10, 3)), 6, 0, False, False
    )


def align(templates, axes):
    """Return each template's path at its commit point after a stream of unit axes."""
    aligner = Aligner([[template] for template in templates])
    paths = aligner.create_paths(1)
    for tick, embedding in enumerate(np.eye(3 * SIZE, dtype=np.float32)[axes]):
        aligner.advance_paths(paths, *aligner.compute_step_costs(embedding[None]), tick)
    return paths[0, aligner.commit_slots]


@pytest.mark.parametrize(("repeat_count", "expected_start"), [(1, 3), (3, 5)])
def test_advance_paths_finds_start_at_any_slower_pace(repeat_count, expected_start):
    (path,) = align([create_template([0, 1, 2, 3])], [9, 9, 9, *np.repeat([0, 1, 2, 3], repeat_count)])
    assert path.real == pytest.approx(-NEUTRAL_COST, abs=0.01)
    assert path.imag == expected_start


def test_advance_paths_respects_order():
    forward, backward = align([create_template([0, 1, 2, 3]), create_template([3, 2, 1, 0])], [0, 1, 2, 3])
    assert forward.real < -0.49
    assert backward.real > 0


def test_advance_paths_does_not_cross_between_templates():
    templates = [create_template([0, 1]), create_template([2, 3])]
    assert align(templates, [0, 1, 2, 3])[1] == pytest.approx(complex(-NEUTRAL_COST, 2))


@pytest.mark.parametrize("content", [b"", b"PK\x03\x04 truncated", b"text"])
def test_load_encoder_names_damaged_file(tmp_path, content):
    (path := tmp_path / "encoder.npz").write_bytes(content)
    with pytest.raises(KinactError, match=r"encoder\.npz"):
        load_encoder(path)


def test_advance_paths_does_not_cross_between_bodies():
    templates = [create_template([0, 1]), create_template([2, 3])]
    streams = [[2, 3, 3, 9], [9, 9, 0, 1]]
    aligner = Aligner([[template] for template in templates])
    paths = aligner.create_paths(len(streams))
    for tick, embeddings in enumerate(np.eye(3 * SIZE, dtype=np.float32)[np.transpose(streams)]):
        aligner.advance_paths(paths, *aligner.compute_step_costs(embeddings), tick)
    np.testing.assert_allclose(paths[:, aligner.commit_slots], [align(templates, axes) for axes in streams])


def test_embed_windows_equals_plain_perceptron():
    encoder = load_encoder()
    windows = np.random.default_rng(0).normal(size=(4, WINDOW_TICKS, POSE_ROWS, 3)).astype(np.float32)
    features, embeddings = compute_limb_features(windows), encoder.embed_windows(windows)
    features[0] *= FEATURE_REFLECTION
    for limb, network in enumerate((0, 0, 1)):
        values = features[limb]
        for weights, bias in zip(encoder.weights, encoder.biases, strict=True):
            outputs = values @ weights[network] + bias[network]
            values = np.maximum(outputs, 0)
        expected = outputs / np.linalg.norm(outputs, axis=1, keepdims=True)
        np.testing.assert_allclose(embeddings[:, limb], expected, atol=1e-5)
