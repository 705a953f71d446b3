"""The estimators that `--recipe` selects by name."""

from kinact.errors import KinactError
from kinact.estimators.action_classifier import ActionClassifier
from kinact.estimators.clip_estimator import ClipEstimator
from kinact.estimators.papers import CovP3DJ, ShapePCA
from kinact.utils.names import normalize_name

# The datasets on which the paper departs from two overlapping levels and an SVM.
_COVARIANCE_SETTINGS: dict[str, dict[str, int | str]] = {
    "msr-action3d": {"levels": 3},
    **{kind: {"levels": 1, "classifier": "forest"} for kind in ("ntu", "ntu120")},
}


def create_estimator(name: str, kind: str) -> ClipEstimator:
    """Return an unfitted estimator.

    Parameters
    ----------
    name
        A value of `--recipe`.
    kind
        The dataset's kind, which selects the settings that a paper published for it.
    """
    recipes: dict[str, ClipEstimator] = {
        "kinact": ActionClassifier(),
        "covp3dj": CovP3DJ().set_params(**_COVARIANCE_SETTINGS.get(kind, {})),
        "cov3dj": CovP3DJ(whole_body=True).set_params(**_COVARIANCE_SETTINGS.get(kind, {})),
        "shape-pca": ShapePCA(),
    }
    if normalize_name(name) not in recipes:
        raise KinactError(f"There is no recipe '{name}'. Choose one of: {', '.join(recipes)}.")
    return recipes[normalize_name(name)]
