"""Peers of the few-shot learner: classifiers of a sliding window on Kinact's own standard body.

Each peer turns a recording into a score per tick and gesture. `PeerRecognizer` fires at a score's peaks.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import maximum_filter1d, uniform_filter1d
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler
lazy from aeon.transformations.collection.convolution_based import MiniRocket
lazy from dtaidistance import dtw_ndim

from kinact.events import Event
from kinact.skeleton.resampling import TICKS_PER_SECOND
from kinact.skeleton.standard import compute_facing_rotation, compute_joint_positions, compute_lateral_axis
from kinact.training.poses import iter_pose_sequences
from kinact.training.takes import cut_takes

WINDOW_TICKS = 2 * TICKS_PER_SECOND
STRIDE_TICKS = 3  # between the windows that the accuracy benchmark scores


def convert_to_windows(poses):
    """Return the joint positions of the window that ends at each tick, (ticks, WINDOW_TICKS, 45)."""
    directions = poses[:, :-1].astype(float)
    heading = uniform_filter1d(compute_lateral_axis(directions), 9, axis=0, origin=4, mode="nearest")
    joints = compute_joint_positions(directions @ compute_facing_rotation(heading)).reshape(len(poses), -1)
    padded = np.pad(joints, ((WINDOW_TICKS - 1, 0), (0, 0)), mode="edge")
    return sliding_window_view(padded, WINDOW_TICKS, axis=0).swapaxes(1, 2)


def compute_windows(recording):
    sequences = list(iter_pose_sequences(recording))
    return np.concatenate([s.times for s in sequences]), np.concatenate(
        [convert_to_windows(s.poses) for s in sequences]
    )


def cut_episode(episode):
    """Return the takes, as Kinact trims them, with mirror images where allowed; and the background."""
    cuts = [cut_takes(item.recording, item.spans) for item in episode.takes]
    takes = [take for cut in cuts for take in cut.takes]
    takes += [take.create_mirror_image() for take in takes if take.label in episode.either_side]
    return sorted(takes, key=lambda take: take.label), [poses for cut in cuts for poses in cut.background]


class NearestTake:
    """dtaidistance's C code, within a band, against the window at the end of each take."""

    name, thresholds = "dtaidistance", -np.geomspace(0.8, 5, 16)
    BAND_TICKS = 6

    def fit(self, episode):
        takes = cut_episode(episode)[0]
        self.labels, self._first_takes = np.unique([take.label for take in takes], return_index=True)
        self._series = np.array(
            [convert_to_windows(take.poses)[take.segment.end] for take in (takes[0], *takes)]
        )
        return self

    def compute_distances(self, window):
        self._series[0] = window
        block = ((0, 1), (1, len(self._series)))
        distances = dtw_ndim.distance_matrix_fast(
            self._series, window=self.BAND_TICKS, block=block, compact=True, parallel=False
        )
        return np.minimum.reduceat(distances, self._first_takes)

    def compute_scores(self, windows):
        return -np.array([self.compute_distances(window) for window in windows])


class RocketRidge:
    """aeon's MiniRocket with 2,000 kernels, and ridge regression. Earlier windows are negatives."""

    name, thresholds = "MiniRocket", np.linspace(0.1, 0.85, 16)

    def fit(self, episode):
        takes, background = cut_episode(episode)
        self.labels = np.unique([take.label for take in takes])
        windows, targets = [convert_to_windows(poses)[::15] for poses in background], []
        targets += [np.zeros((len(part), len(self.labels))) for part in windows]
        for take in takes:
            start, commit, end = take.segment[:3]
            ticks = [0, start, (2 * start + commit) // 3, commit, (commit + end) // 2, end]
            windows.append(convert_to_windows(take.poses)[ticks])
            targets.append(np.outer([0, 0, 0, 1, 1, 1], self.labels == take.label))
        self._rocket = MiniRocket(n_kernels=2000, random_state=0)
        features = self._rocket.fit_transform(self._to_series(np.concatenate(windows)))
        self._scaler = StandardScaler().fit(features)
        self._ridge = Ridge(alpha=600).fit(self._scaler.transform(features), np.concatenate(targets))
        return self

    def _to_series(self, windows):
        return np.ascontiguousarray(windows.swapaxes(1, 2), np.float32)

    def compute_scores(self, windows):
        features = self._scaler.transform(self._rocket.transform(self._to_series(windows)))
        return self._ridge.predict(features).reshape(len(windows), -1)


class PeerRecognizer:
    """Fires the best gesture wherever its score is above `threshold` and the highest within a second."""

    def __init__(self, peer):
        self._peer, self.labels, self.threshold, self._peaks = peer, tuple(peer.labels), 0.0, {}

    def run(self, recording):
        if recording not in self._peaks:
            times, windows = (values[::STRIDE_TICKS] for values in compute_windows(recording))
            scores = self._peer.compute_scores(windows)
            best = scores.max(axis=1)
            is_peak = best == maximum_filter1d(best, 2 * TICKS_PER_SECOND // STRIDE_TICKS + 1)
            self._peaks[recording] = [
                Event(0, self.labels[scores[i].argmax()], best[i], times[i]) for i in np.flatnonzero(is_peak)
            ]
        return [event for event in self._peaks[recording] if event.confidence >= self.threshold]


PEERS = (NearestTake, RocketRidge)
