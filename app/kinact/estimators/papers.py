"""The two papers' methods as scikit-learn estimators on lists of recordings."""

from collections.abc import Sequence

from sklearn.exceptions import NotFittedError

from kinact.errors import KinactError
from kinact.estimators.classifiers.forest import fit_forest
from kinact.estimators.classifiers.linear_svm import fit_linear_svm
from kinact.estimators.classifiers.neighbors import NearestNeighbors
from kinact.estimators.classifiers.protocol import DescriptorClassifier
from kinact.estimators.clip_estimator import ClipEstimator
from kinact.features.clips.covp3dj import compute_covp3dj, compute_pyramid_windows, list_covp3dj_names
from kinact.features.clips.shape_pca import compute_shape_pca, list_shape_pca_names
from kinact.skeleton import Layout, Recording
from kinact.utils.arrays import FloatArray, IntArray

MAX_SVM_CLIPS = 10_000  # an SVM's cost is quadratic in the number of clips


class CovP3DJ(ClipEstimator):
    """Covariances of five body parts on a temporal pyramid (El-Ghaish, Shoukry and Hussein, 2018).

    Each window has 225, 390 or 600 features for 15, 20 or 25 joints, so all clips need the same joints.

    Parameters
    ----------
    levels
        The pyramid's depth, from 1 to 8. Level l has 2^(l-1) windows.
    overlap
        Whether windows overlap by half, which gives level l 2^l - 1 windows.
    whole_body
        Whether to use one covariance of all joints, which is the paper's baseline, Cov3DJ.
    classifier
        "svm" (linear), "forest", or "auto", which selects the forest above 10,000 clips.
    C
        The SVM's penalty.
    random_state
        The forest's seed.
    """

    def __init__(
        self,
        levels: int = 2,
        overlap: bool = True,
        whole_body: bool = False,
        classifier: str = "auto",
        C: float = 10.0,
        random_state: int | None = 0,
    ) -> None:
        self.levels = levels
        self.overlap = overlap
        self.whole_body = whole_body
        self.classifier = classifier
        self.C = C
        self.random_state = random_state

    def compute_descriptor(self, recording: Recording) -> FloatArray:
        """Return the covariances of the person who moves most in `recording`, shape (features,)."""
        self._check_integer_parameters(levels=(1, 8))
        return compute_covp3dj(recording, self.levels, self.overlap, self.whole_body)

    def list_feature_names(self, layout: Layout | None) -> Sequence[str]:
        """Return names such as `window0_left_arm_ElbowLeft_x_WristLeft_y` for the joints `layout`."""
        if layout is None:
            raise NotFittedError("CovP3DJ's feature names depend on the joints. Call fit(recordings) first.")
        return list_covp3dj_names(layout, self._count_windows(), self.whole_body)

    def fit_classifier(
        self, views: FloatArray, codes: IntArray, headings: FloatArray
    ) -> DescriptorClassifier:
        """Train on `views`, shape (clips, 1, features), and class `codes`. `headings` is ignored."""
        if self.classifier not in ("auto", "svm", "forest"):
            raise KinactError(f"classifier is {self.classifier!r}; expected 'auto', 'svm' or 'forest'.")
        if self.classifier == "forest" or (self.classifier == "auto" and len(codes) > MAX_SVM_CLIPS):
            return fit_forest(views[:, 0], codes, self.random_state)
        return fit_linear_svm(views[:, 0], codes, self._count_windows(), self.C)

    def _count_windows(self) -> int:
        self._check_integer_parameters(levels=(1, 8))
        return len(compute_pyramid_windows(1, self.levels, self.overlap)[0])


class ShapePCA(ClipEstimator):
    """Mean shape and first eigenvectors on a fixed skeleton, with k-NN (Körner, Haase and Denzler, 2012).

    The descriptor has 45 (history + 1) (n_components + 1) features for any skeleton.

    Parameters
    ----------
    n_components
        The number of eigenvectors, from 0 to 45.
    n_neighbors
        The number of training clips that vote.
    history
        The number of earlier frames stacked onto each frame.
    history_step
        The number of frames between those.
    median
        The length of the temporal median filter, in frames. 1 disables it.
    """

    def __init__(
        self,
        n_components: int = 3,
        n_neighbors: int = 1,
        history: int = 0,
        history_step: int = 10,
        median: int = 1,
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.history = history
        self.history_step = history_step
        self.median = median

    def compute_descriptor(self, recording: Recording) -> FloatArray:
        """Return the mean shape and modes of the person who moves most in `recording`, shape (features,)."""
        self._check_descriptor_parameters()
        return compute_shape_pca(recording, self.n_components, self.history, self.history_step, self.median)

    def list_feature_names(self, layout: Layout | None) -> Sequence[str]:
        """Return names such as `mean_lag0_Head_x` and `mode1_lag0_Head_x`. `layout` is ignored."""
        self._check_descriptor_parameters()
        return list_shape_pca_names(self.n_components, self.history)

    def fit_classifier(
        self, views: FloatArray, codes: IntArray, headings: FloatArray
    ) -> DescriptorClassifier:
        """Train on `views`, shape (clips, 1, features), and class `codes`. `headings` is ignored."""
        self._check_integer_parameters(n_neighbors=(1, len(codes)))
        return NearestNeighbors(views[:, 0], codes, self.n_neighbors)

    def _check_descriptor_parameters(self) -> None:
        self._check_integer_parameters(
            n_components=(0, 45), history=(0, 32), history_step=(1, 10_000), median=(1, 1000)
        )
