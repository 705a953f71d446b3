from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from kinact import ActionClassifier, CovP3DJ, KinactError, Layout, Recording, ShapePCA
from kinact.estimators.classifiers import kernel_ridge
from kinact.skeleton import FIFTEEN_JOINTS, KINECT_V1
from tests.support.clips import convert_layout, get_clip, get_clips

ESTIMATORS = [
    ActionClassifier(),
    CovP3DJ(),
    CovP3DJ(1, classifier="forest"),
    ShapePCA(),
    ShapePCA(n_neighbors=3, history=1),
]


@pytest.mark.parametrize(
    ("estimator", "grid"),
    [
        (CovP3DJ(), {"levels": [1, 2], "classifier": ["svm", "forest"]}),
        (ShapePCA(), {"n_components": [1, 3]}),
        (ActionClassifier(), {"gamma": [0.5, 1.0]}),
        (make_pipeline(CovP3DJ(), RidgeClassifier(alpha=1e-3)), {"covp3dj__overlap": [False, True]}),
    ],
)
def test_estimator_works_in_grid_search(estimator, grid):
    search = GridSearchCV(estimator, grid, cv=2, error_score="raise").fit(*get_clips(range(4)))
    clips, labels = get_clips([8, 9])
    assert list(search.predict(clips)) == labels


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_predict_proba_is_lower_for_unknown_actions(estimator):
    fitted = clone(estimator).fit(*get_clips(range(4)))
    clips, labels = get_clips([8, 9])
    known, unknown = map(fitted.predict_proba, (clips, get_clips([8, 9], ["duck", "bow", "lift-arms"])[0]))
    np.testing.assert_allclose(known.sum(axis=1), 1)
    assert list(fitted.classes_[known.argmax(axis=1)]) == labels
    assert known.max(axis=1).mean() > max(0.9, unknown.max(axis=1).mean() + 0.05)


@pytest.mark.parametrize(
    "estimator", [*ESTIMATORS, CovP3DJ(whole_body=True), ActionClassifier(["pace"])], ids=repr
)
def test_feature_names_are_unique_and_match_columns(estimator):
    pipeline = make_pipeline(clone(estimator), "passthrough")
    features = pipeline.fit_transform(get_clips([0])[0])
    names = pipeline.get_feature_names_out()
    assert names.dtype == object
    assert len(set(names)) == len(names) == features.shape[1]


def test_covp3dj_feature_name_identifies_moving_coordinate():
    positions = np.tile(convert_layout(get_clip("wave", 0), KINECT_V1).positions[0], (10, 1, 1))
    positions[:, KINECT_V1.index("WristLeft"), 1] += np.linspace(0, 0.3, 10)
    estimator = CovP3DJ(levels=1)
    features = estimator.fit_transform([Recording.from_rows(KINECT_V1, np.arange(10), positions)])[0]
    assert list(estimator.get_feature_names_out()[features > 1e-9]) == [
        "window0_left_arm_WristLeft_y_WristLeft_y"
    ]


def test_shape_pca_feature_name_identifies_mean_coordinate():
    features = dict(
        zip(ShapePCA().get_feature_names_out(), ShapePCA().transform([get_clip("wave", 0)])[0], strict=True)
    )
    assert max(features, key=features.get) == "mean_lag0_Head_y"


@pytest.mark.parametrize("method", ["predict", "predict_proba", "decision_function"])
def test_unfitted_estimator_raises_not_fitted(method):
    with pytest.raises(NotFittedError):
        getattr(ActionClassifier(), method)(get_clips([0])[0])


def test_action_classifier_accepts_either_hand_and_other_layout():
    clips, labels = get_clips([8])
    fitted = ActionClassifier().fit(*get_clips(range(3)))
    assert list(fitted.predict([convert_layout(clip, FIFTEEN_JOINTS).mirrored() for clip in clips])) == labels


def test_action_classifier_distinguishes_mirror_classes():
    def get_sided_kicks(subjects):
        kicks, _ = get_clips(subjects, ["kick"])
        return [*kicks, *(kick.mirrored() for kick in kicks)], ["right"] * len(kicks) + ["left"] * len(kicks)

    assert ActionClassifier().fit(*get_sided_kicks(range(4))).score(*get_sided_kicks([8, 9])) == 1


@pytest.mark.parametrize(("yaw_degrees", "is_multiview"), [((180, 185), False), ((-45, 45), True)])
def test_action_classifier_prefers_multiview_weights_for_varied_headings(
    monkeypatch, yaw_degrees, is_multiview
):
    errors = iter((1.05, 1.0))  # of the multi-view weighting, then the frontal one
    monkeypatch.setattr(kernel_ridge, "_compute_leave_one_out_error", lambda *arguments: next(errors))
    clips, labels = get_clips([0])
    rotations = [Rotation.from_euler("y", yaw, degrees=True).as_matrix() for yaw in yaw_degrees]
    rotated = [replace(clip, positions=clip.positions @ rotation) for rotation in rotations for clip in clips]
    fitted = ActionClassifier(["parts", "cylindrical"]).fit(rotated, labels * 2)
    assert (fitted.classifier_.scale[-1] > 0) == is_multiview


def test_action_classifier_approximates_large_training_set(monkeypatch):
    monkeypatch.setattr(kernel_ridge, "MAX_EXACT_ROWS", 10)
    monkeypatch.setattr(kernel_ridge, "LANDMARK_COUNT", 12)
    fitted = ActionClassifier().fit(*get_clips(range(4)))
    assert len(fitted.classifier_.landmarks) == 12
    assert fitted.score(*get_clips([8, 9])) == 1


def test_covp3dj_refuses_other_joints_of_equal_count():
    clips, labels = get_clips([0])
    clips = [convert_layout(clip, FIFTEEN_JOINTS) for clip in clips]
    renamed = Layout(tuple(joint.replace("Wrist", "Hand") for joint in FIFTEEN_JOINTS.joints))
    with pytest.raises(KinactError, match="different joints"):
        CovP3DJ().fit(clips, labels).predict([replace(clips[0], layout=renamed)])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda clips: ActionClassifier().fit(clips, ["a"]), "3 clips but 1 labels"),
        (lambda clips: ActionClassifier().fit(clips, ["a"] * 3), "second action"),
        (lambda clips: ActionClassifier(["pace", "pace"]).transform(clips), "distinct names"),
        (lambda clips: ShapePCA().transform([np.zeros((9, 20, 3))]), "contains a ndarray"),
        (lambda clips: CovP3DJ(levels=0).transform(clips), "levels is 0"),
        (
            lambda clips: CovP3DJ().transform([*clips, convert_layout(clips[0], KINECT_V1)]),
            "different joints",
        ),
        (lambda clips: ActionClassifier().transform([clips[0].between(0, 0)]), "needs two"),
    ],
)
def test_invalid_input_names_cause(call, message):
    with pytest.raises(KinactError, match=message):
        call(get_clips([0])[0])
