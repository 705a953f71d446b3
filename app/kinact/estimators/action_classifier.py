"""The default recipe for clips: one configuration for every dataset, skeleton and viewpoint."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import cast

import numpy as np
from scipy.stats import circstd

from kinact.errors import KinactError
from kinact.estimators.classifiers.kernel_ridge import KernelRidge, fit_kernel_ridge
from kinact.estimators.clip_estimator import ClipEstimator
from kinact.features.clips.action_blocks import BLOCKS, compute_blocks, get_block_size
from kinact.features.clips.motion import compute_clip_motion
from kinact.skeleton import Layout, Recording
from kinact.utils.arrays import FloatArray, IntArray

MAX_ROTATED_CLIPS = 2000
# Validation on the training clips cannot show the cost of a new viewpoint. So the more their headings vary,
# the more the multi-view weighting's validation error is discounted.
HEADING_SPREAD_DEGREES, MULTIVIEW_DISCOUNTS = (20, 30), (0.99, 0.85)


class ActionClassifier(ClipEstimator):
    """Kernel ridge regression on matrix roots of part covariances, PCA modes and other moments of a clip.

    The descriptor is invariant to the person's position, heading and size and to the sensor's tilt, and
    different skeletons may be mixed. `fit` selects between a multi-view and a frontal weighting of the
    blocks, by leave-one-out validation and the spread of the training clips' headings.

    Parameters
    ----------
    blocks
        Names from `kinact.features.clips.action_blocks.BLOCKS`. None selects all of them.
    mirror
        Whether to also learn each clip's mirror image, so that an action is recognised with either hand.
        Classes that are each other's mirror image are detected, and remain distinct.
    turn
        Each training clip is rotated by this many radians in both directions, for robustness to heading
        errors. It is ignored above 2,000 clips.
    alpha
        The ridge penalty.
    gamma
        The kernel's inverse width.
    """

    def __init__(
        self,
        blocks: Sequence[str] | None = None,
        mirror: bool = True,
        turn: float = 0.2,
        alpha: float = 0.005,
        gamma: float = 0.5,
    ) -> None:
        self.blocks = blocks
        self.mirror = mirror
        self.turn = turn
        self.alpha = alpha
        self.gamma = gamma

    def get_block_names(self) -> tuple[str, ...]:
        """Return the validated names that `blocks` selects."""
        names = tuple(BLOCKS if self.blocks is None else self.blocks)
        if not names or len(set(names) & set(BLOCKS)) != len(names):
            raise KinactError(
                f"blocks is {self.blocks!r}; expected a list of distinct names from: {', '.join(BLOCKS)}."
            )
        return names

    def compute_descriptor(self, recording: Recording) -> FloatArray:
        """Return the blocks of the person who moves most in `recording`, shape (features,)."""
        return compute_blocks(compute_clip_motion(recording), self.get_block_names())

    def list_feature_names(self, layout: Layout | None) -> Sequence[str]:
        """Return names such as `posture_17`: the block and the index in it. `layout` is ignored."""
        return _list_feature_names(self.get_block_names())

    def compute_views(self, recording: Recording, clip_count: int) -> FloatArray:
        """Return the descriptors of `recording` and its copies, rotated if `clip_count` is small."""
        motion, names = compute_clip_motion(recording), self.get_block_names()
        is_rotated = bool(self.turn) and clip_count <= MAX_ROTATED_CLIPS
        copies = [motion.turned(self.turn), motion.turned(-self.turn)] if is_rotated else [motion]
        if self.mirror:
            copies = [side for copy in copies for side in (copy, copy.mirrored())]
        return np.array(
            [compute_blocks(view, names) for view in ([motion, *copies] if is_rotated else copies)]
        )

    def fit_classifier(self, views: FloatArray, codes: IntArray, headings: FloatArray) -> KernelRidge:
        """Train on class `codes` numbered from zero. `views` and `headings` are as in `fit_views`."""
        if not (self.alpha > 0 and self.gamma > 0):
            raise KinactError(f"alpha is {self.alpha} and gamma is {self.gamma}; expected both above zero.")
        names, side_count = self.get_block_names(), 2 if self.mirror else 1
        weights = np.array([(BLOCKS[name].multiview_weight, BLOCKS[name].frontal_weight) for name in names]).T
        # The unrotated view lies between the rotated ones, so training on it would only add cost.
        copies = views[:, 1:] if views.shape[1] > side_count else views
        copies = copies.reshape(len(views), -1, side_count, views.shape[-1])
        sizes = [get_block_size(name) for name in names]
        discount = float(
            np.interp(np.degrees(circstd(headings)), HEADING_SPREAD_DEGREES, MULTIVIEW_DISCOUNTS)
        )
        return fit_kernel_ridge(
            copies, codes, sizes, weights[weights.any(axis=1)], discount, self.alpha, self.gamma
        )

    def decision_function(self, X: Iterable[Recording]) -> FloatArray:
        """Return the scores of the clips `X`, shape (clips, classes), near 1 for a match and 0 otherwise.

        As in scikit-learn, two classes give shape (clips,): the second class's score minus the first's.
        """
        scores = cast(KernelRidge, self.get_classifier()).compute_scores(self._compute_descriptors(X))
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores


@lru_cache(maxsize=8)
def _list_feature_names(block_names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(f"{name}_{index}" for name in block_names for index in range(get_block_size(name)))
