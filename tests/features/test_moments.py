import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from kinact.features.modes import compute_principal_modes, compute_principal_root
from kinact.features.moments import Products, RunningMeans, compute_window_means

seeds = st.integers(0, 1000)


@given(seeds, st.integers(0, 5), st.integers(2, 20), st.lists(st.integers(1, 40), min_size=25, max_size=40))
def test_running_means_covariance_equals_numpy_for_any_chunking(seed, newest, length, chunks):
    values = np.random.default_rng(seed).normal(5, 1, (sum(chunks), 2, 4))
    products = Products([[0, 1, 2, 3]])
    running = RunningMeans([(newest, newest + length)], len(products) + 4)
    running.update_bodies([], products.compute_terms(values[0]))
    for chunk in np.split(values, np.cumsum(chunks)[:-1]):
        running.extend(products.compute_terms(chunk))
    covariance = products.compute_covariance(running.compute_means(np.array([0])))[0, 1, 0][
        products.matrix_indices[0]
    ]
    window = values[len(values) - newest - length : len(values) - newest, 1]
    np.testing.assert_allclose(covariance, np.cov(window.T, bias=True), atol=1e-9)


def test_update_bodies_backfills_history():
    running = RunningMeans([(0, 4)], 1)
    running.update_bodies([], np.array([[0.0], [8.0]]))
    running.extend(np.array([[[1.0], [4.0]]]))
    running.update_bodies([1], np.array([[3.0]]))
    np.testing.assert_allclose(running.compute_means(np.array([0])).ravel(), [7, 3])


def test_running_means_do_not_drift():
    running = RunningMeans([(0, 3)], 1)
    running.update_bodies([], np.zeros((1, 1)))
    for value in [1e9] * 100 + [0.1] * 100:
        running.extend(np.full((10, 1, 1), value))
    np.testing.assert_allclose(running.compute_means(np.array([0])), 0.1, rtol=1e-13)


@given(seeds, st.integers(0, 9), st.integers(10, 20))
def test_compute_window_means_equals_numpy(seed, start, stop):
    values = np.random.default_rng(seed).normal(size=(20, 3))
    np.testing.assert_allclose(
        compute_window_means(values, np.r_[start], np.r_[stop])[0], values[start:stop].mean(0)
    )


@given(seeds)
def test_compute_principal_modes_equals_svd(seed):
    values = np.random.default_rng(seed).normal(size=(30, 6))
    _, singular, vectors = np.linalg.svd(values - values.mean(axis=0))
    deviations, vectors = singular[:3] / np.sqrt(29), vectors[:3]
    variances, modes = compute_principal_modes(np.cov(values.T), 3)
    np.testing.assert_allclose(variances, deviations**2)
    np.testing.assert_allclose(np.abs(modes), np.abs(vectors), atol=1e-8)
    np.testing.assert_allclose(modes.max(axis=1), np.abs(modes).max(axis=1))
    np.testing.assert_allclose(
        compute_principal_root(np.cov(values.T), 3), vectors.T * deviations @ vectors, atol=1e-8
    )
