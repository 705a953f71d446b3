import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

from kinact.estimators.classifiers import kernel_ridge
from kinact.estimators.classifiers.forest import fit_forest
from kinact.estimators.classifiers.linear_svm import fit_linear_svm
from kinact.estimators.classifiers.neighbors import NearestNeighbors


def create_blobs(class_count):
    """Return overlapping classes: training rows, their codes, and test rows."""
    rows, codes = make_blobs(160, 6, centers=class_count, cluster_std=7, random_state=0)
    return rows[:80].astype(np.float32), codes[:80], rows[80:].astype(np.float32)


@pytest.mark.parametrize("class_count", [2, 4])
def test_linear_svm_equals_scikit_learn(class_count):
    rows, codes, test_rows = create_blobs(class_count)
    svm, expected = (
        fit_linear_svm(rows, codes, 1, 10.0),
        SVC(kernel="linear", C=10).fit(normalize(rows), codes),
    )
    np.testing.assert_allclose(np.abs(svm.weights), np.abs(expected.coef_), atol=0.02)
    # Near a tie, the coupled margins can select another class than the vote.
    assert (
        np.mean(svm.compute_logits(test_rows).argmax(axis=1) == expected.predict(normalize(test_rows))) > 0.95
    )


def test_forest_equals_scikit_learn():
    rows, codes, test_rows = create_blobs(4)
    expected = RandomForestClassifier(random_state=1).fit(rows, codes).predict(test_rows)
    np.testing.assert_array_equal(
        fit_forest(rows, codes, 1).compute_logits(test_rows).argmax(axis=1), expected
    )


@pytest.mark.parametrize(("class_count", "neighbor_count"), [(4, 1), (2, 5), (2, 79)])
def test_nearest_neighbors_equals_majority_vote(class_count, neighbor_count):
    rows, codes, test_rows = create_blobs(class_count)
    expected = KNeighborsClassifier(neighbor_count).fit(rows, codes).predict(test_rows)
    logits = NearestNeighbors(rows, codes, neighbor_count).compute_logits(test_rows)
    np.testing.assert_array_equal(logits.argmax(axis=1), expected)


def test_leave_one_out_error_equals_refitting():
    rng = np.random.default_rng(0)
    rows, targets = normalize(rng.normal(size=(16, 5))), rng.normal(size=(16, 3))
    is_same_side = np.equal.outer(np.arange(16) % 2, np.arange(16) % 2)
    kernel = np.exp(0.5 * (rows @ rows.T - 1)) * np.where(is_same_side, 1, kernel_ridge.MIRROR_SIMILARITY)
    expected = 0.0
    for clip in range(8):
        train = np.arange(16) // 2 != clip
        coefficients = np.linalg.solve(kernel[train][:, train] + 0.1 * np.eye(14), targets[train])
        expected += np.square(kernel[2 * clip, train] @ coefficients - targets[2 * clip]).sum()
    error = kernel_ridge._compute_leave_one_out_error(
        rows.reshape(8, 2, 5), targets.reshape(8, 2, 3), 0.1, 0.5
    )
    assert error == pytest.approx(expected)


@pytest.mark.parametrize("informative_block", [0, 1])
def test_kernel_ridge_selects_weights_of_informative_block(informative_block):
    codes, views = np.arange(60) % 3, np.random.default_rng(0).normal(size=(60, 2, 20)).astype(np.float32)
    views[np.arange(60), informative_block, codes] += 4
    ridge = kernel_ridge.fit_kernel_ridge(
        views.reshape(60, 1, 1, 40), codes, [20, 20], np.array([[9.0, 1.0], [1.0, 9.0]]), 0.99, 0.005, 0.5
    )
    assert ridge.scale[::20].argmax() == informative_block
