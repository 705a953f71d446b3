"""The peers of Kinact. Each peer classifies the last two seconds, on Kinact's own standard body."""

import numpy as np
from aeon.transformations.collection.convolution_based import MiniRocket
from dtaidistance import dtw_ndim
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import uniform_filter1d
from scipy.special import expit
from sklearn.cluster import KMeans
from sklearn.linear_model import Ridge
from sklearn.metrics import pairwise_distances_argmin
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from kinact.features.clips.covp3dj import compute_pyramid_windows
from kinact.features.streaming.window import FeatureSettings
from kinact.skeleton.resampling import TICKS_PER_SECOND, Resampler
from kinact.skeleton.standard import (
    STANDARD,
    compute_facing_rotation,
    compute_joint_positions,
    compute_lateral_axis,
)

WINDOW_TICKS = 2 * TICKS_PER_SECOND


def compute_windows(track):
    """Return times (ticks,) and windows (ticks, WINDOW_TICKS, joints * 3) on the standard body."""
    is_increasing = np.diff(np.maximum.accumulate(track.row_times), prepend=-1) > 0
    times, positions, states = (
        track.row_times[is_increasing],
        track.positions[is_increasing, None],
        track.states[is_increasing, None],
    )
    resampler = Resampler(track.layout)
    resampler.update_bodies([], times[0], positions[0], states[0])
    poses = resampler.advance(times, positions, states)
    directions, heading_ticks = poses.directions[:, 0], FeatureSettings().heading_window
    heading = uniform_filter1d(
        compute_lateral_axis(directions),
        heading_ticks,
        axis=0,
        origin=(heading_ticks - 1) // 2,
        mode="nearest",
    )
    joints = compute_joint_positions(directions @ compute_facing_rotation(heading)).reshape(
        len(directions), -1
    )
    padded = np.pad(joints, ((WINDOW_TICKS - 1, 0), (0, 0)), mode="edge")
    return poses.times, sliding_window_view(padded, WINDOW_TICKS, axis=0).swapaxes(1, 2)


class SlidingMiniRocket:
    """aeon's transform with its default 10,000 kernels, and ridge regression. Class 0 is background."""

    name, max_window_count = "MiniRocket (aeon)", 8000

    def fit(self, windows, classes):
        self.rocket = MiniRocket(random_state=0)
        features = self.rocket.fit_transform(self._convert_to_series(windows))
        scaler = StandardScaler().fit(features)
        ridge = Ridge(alpha=3000).fit(scaler.transform(features), np.eye(classes.max() + 1)[classes, 1:])
        self.weights = (ridge.coef_ / scaler.scale_).T.astype(np.float32)
        self.bias = ridge.intercept_ - scaler.mean_ @ self.weights
        return self

    def _convert_to_series(self, windows):
        return np.ascontiguousarray(windows.swapaxes(1, 2), np.float32)

    def compute_scores(self, windows):
        return np.clip(
            self.rocket.transform(self._convert_to_series(windows)) @ self.weights + self.bias, 0, 1
        )

    def classify(self, window):
        return self.compute_scores(window[None]).argmax()


class NearestTemplate:
    """dtaidistance's C code, within a band, against a few medoid windows of each class."""

    name, max_window_count = "DTW (dtaidistance)", 8000
    TEMPLATES_PER_GESTURE, BACKGROUND_TEMPLATES, BAND_TICKS = 5, 40, 6

    def fit(self, windows, classes):
        self.templates, template_classes = [], []
        for class_index in np.unique(classes):
            class_windows = windows[classes == class_index]
            flat, count = (
                class_windows.reshape(len(class_windows), -1),
                self.TEMPLATES_PER_GESTURE if class_index else self.BACKGROUND_TEMPLATES,
            )
            centres = KMeans(count, n_init=1, random_state=0).fit(flat).cluster_centers_
            self.templates += list(class_windows[pairwise_distances_argmin(centres, flat)])
            template_classes += [class_index] * count
        self.class_starts = np.flatnonzero(np.diff(template_classes, prepend=-1))
        return self

    def _compute_class_distances(self, window):
        series, count = np.array([window, *self.templates]), len(self.templates)
        distances = dtw_ndim.distance_matrix_fast(
            series, window=self.BAND_TICKS, block=((0, 1), (1, count + 1)), compact=True, parallel=False
        )
        return np.minimum.reduceat(distances, self.class_starts)

    def compute_scores(self, windows):
        distances = np.array([self._compute_class_distances(window) for window in windows])
        return distances[:, :1] ** 2 / (distances[:, :1] ** 2 + distances[:, 1:] ** 2 + 1e-12)

    def classify(self, window):
        return self._compute_class_distances(window).argmin()


class PaperPipeline:
    """The CovP3DJ descriptor on two overlapping levels, recomputed for each window, and a linear SVC."""

    name, max_window_count = "CovP3DJ per window + SVC", 4000
    _PARTS = np.array(
        [[3 * joint + axis for axis in range(3) for joint in part] for part in STANDARD.parts.values()]
    )
    _TRIANGLE = np.triu_indices(_PARTS.shape[1])
    _LEVELS = tuple(zip(*compute_pyramid_windows(WINDOW_TICKS, 2, True), strict=True))

    def _compute_descriptors(self, windows):
        extent = np.ptp(windows.reshape(len(windows), -1, 3), axis=1)
        parts = (windows / np.tile(extent, len(STANDARD))[:, None])[..., self._PARTS].swapaxes(1, 2)
        blocks = []
        for start, stop in self._LEVELS:
            centred = parts[:, :, start:stop] - parts[:, :, start:stop].mean(axis=2, keepdims=True)
            blocks.append((centred.swapaxes(2, 3) @ centred)[..., *self._TRIANGLE] / (stop - start - 1))
        descriptors = np.concatenate(blocks, axis=1).reshape(len(windows), -1)
        return np.sign(descriptors) * np.sqrt(np.abs(descriptors))

    def fit(self, windows, classes):
        self.svc = SVC(kernel="linear", C=10).fit(self._compute_descriptors(windows), classes)
        return self

    def compute_scores(self, windows):
        """Return scores from each gesture's smallest margin over another class."""
        count = len(self.svc.classes_)
        margins = np.zeros((len(windows), count, count))
        margins[:, *np.triu_indices(count, 1)] = (
            self._compute_descriptors(windows) @ self.svc.coef_.T + self.svc.intercept_
        )
        margins = margins - margins.swapaxes(1, 2) + np.diag(np.full(count, np.inf))
        return expit(margins.min(axis=2))[:, 1:]

    def classify(self, window):
        return self.svc.predict(self._compute_descriptors(window[None]))


PEERS = (SlidingMiniRocket, NearestTemplate, PaperPipeline)
