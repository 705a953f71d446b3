"""scikit-learn's estimator checks. Those that pass feature matrices get an adapter from rows to clips."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.utils import estimator_checks
from sklearn.utils.validation import validate_data

from kinact import ActionClassifier, CovP3DJ, Recording, ShapePCA
from kinact.skeleton import FIFTEEN_JOINTS
from tests.support.clips import convert_layout, get_clip

POSE = convert_layout(get_clip("wave", 0), FIFTEEN_JOINTS).positions[0]
DISPLACEMENTS = np.random.default_rng(0).normal(0, 0.02, (32, 4, *POSE.shape))
API_CHECKS = [
    "check_estimator_cloneable",
    "check_estimator_tags_renamed",
    "check_valid_tag_types",
    "check_estimator_repr",
    "check_no_attributes_set_in_init",
    "check_do_not_raise_errors_in_init_or_set_params",
    "check_mixin_order",
    "check_parameters_default_constructible",
    "check_get_params_invariance",
    "check_set_params",
]
# The others test numeric matrices and data frames as input, or accuracy on features that are not movements.
DATA_CHECKS = [
    "check_fit_score_takes_y",
    "check_estimators_overwrite_params",
    "check_dont_overwrite_parameters",
    "check_estimators_fit_returns_self",
    "check_pipeline_consistency",
    "check_estimators_pickle",
    "check_classifiers_one_label",
    "check_classifiers_classes",
    "check_classifiers_regression_target",
    "check_supervised_y_no_nan",
    "check_supervised_y_2d",
    "check_decision_proba_consistency",
    "check_transformer_general",
    "check_transformers_unfitted_stateless",
    "check_methods_sample_order_invariance",
    "check_methods_subset_invariance",
    "check_fit2d_1sample",
    "check_dict_unchanged",
    "check_fit_idempotent",
]


class RowAdapter:
    """Converts each row of `X` to a clip, in which each column displaces the joints."""

    def convert_rows(self, X, reset):
        if isinstance(X, list) and isinstance(X[0], Recording):
            return X
        rows = validate_data(self, X, reset=reset)
        positions = POSE + np.tensordot(rows, DISPLACEMENTS[: rows.shape[1]], 1) + DISPLACEMENTS[-1]
        return [Recording.from_rows(FIFTEEN_JOINTS, np.arange(4) / 4, clip) for clip in positions]

    def fit(self, X, y=None):
        return super().fit(self.convert_rows(X, reset=True), y)

    def fit_transform(self, X, y=None):
        return super().fit_transform(self.convert_rows(X, reset=True), y)

    def _compute_descriptors(self, X):
        return super()._compute_descriptors(self.convert_rows(X, reset=False))


class RowActionClassifier(RowAdapter, ActionClassifier):
    pass


class RowCovP3DJ(RowAdapter, CovP3DJ):
    pass


class RowShapePCA(RowAdapter, ShapePCA):
    pass


@pytest.mark.parametrize("check", API_CHECKS)
@pytest.mark.parametrize("estimator_type", [ActionClassifier, CovP3DJ, ShapePCA])
def test_estimator_passes_api_check(estimator_type, check):
    getattr(estimator_checks, check)(estimator_type.__name__, estimator_type())


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
@pytest.mark.parametrize("check", DATA_CHECKS)
@pytest.mark.parametrize(
    "estimator",
    [RowActionClassifier(["bearings", "pace"], turn=0), RowCovP3DJ(1), RowShapePCA()],
    ids=["kinact", "covp3dj", "shape-pca"],
)
def test_estimator_passes_data_check(estimator, check):
    getattr(estimator_checks, check)(type(estimator).__name__, clone(estimator))
