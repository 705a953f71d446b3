"""Clip classifier files: the container of a model file, around a fitted estimator's plain data.

A stored classifier is valid only for the descriptors that it was trained on, so a change to a recipe's
descriptor needs a new block or parameter, and must leave the existing ones as they are.
"""

from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from kinact.errors import KinactError
from kinact.estimators.action_classifier import ActionClassifier
from kinact.estimators.classifiers.forest import Forest
from kinact.estimators.classifiers.kernel_ridge import KernelRidge
from kinact.estimators.classifiers.linear_svm import LinearSVM
from kinact.estimators.classifiers.neighbors import NearestNeighbors
from kinact.estimators.classifiers.protocol import DescriptorClassifier
from kinact.estimators.clip_estimator import ClipEstimator
from kinact.estimators.papers import CovP3DJ, ShapePCA
from kinact.features.clips.action_blocks import BLOCKS
from kinact.recognition.model_file import CLIP_CLASSIFIER, read_model_file, write_model_file
from kinact.recognition.schema import MAX_GESTURES, Field, SchemaError
from kinact.skeleton import Layout

_MAX_JOINTS = 1000

type _ParameterReaders = Mapping[str, Callable[[Field], Any]]

# Stored name: the estimator's class, its classifiers, and the reader of each stored parameter.
_SCHEMAS: dict[str, tuple[type[ClipEstimator], tuple[type[DescriptorClassifier], ...], _ParameterReaders]] = {
    "ActionClassifier": (
        ActionClassifier,
        (KernelRidge,),
        {
            "blocks": lambda stored: [name.as_text(BLOCKS) for name in stored.as_list()],
            "mirror": Field.as_bool,
            "turn": Field.as_float,
            "alpha": Field.as_float,
            "gamma": Field.as_float,
        },
    ),
    "CovP3DJ": (
        CovP3DJ,
        (LinearSVM, Forest),
        {
            "levels": Field.as_int,
            "overlap": Field.as_bool,
            "whole_body": Field.as_bool,
            "classifier": Field.as_text,
            "C": Field.as_float,
        },
    ),
    "ShapePCA": (
        ShapePCA,
        (NearestNeighbors,),
        dict.fromkeys(("n_components", "n_neighbors", "history", "history_step", "median"), Field.as_int),
    ),
}


def save_classifier(estimator: ClipEstimator, path: str | PathLike[str]) -> None:
    """Write a fitted estimator to a file, atomically.

    Parameters
    ----------
    estimator
        A fitted `ActionClassifier`, `CovP3DJ` or `ShapePCA`, whose labels are strings or 32-bit integers.
    path
        The file. An existing one is replaced only if it is a clip classifier.
    """
    name = next((name for name, schema in _SCHEMAS.items() if type(estimator) is schema[0]), None)
    if name is None:
        raise KinactError(
            f"estimator is a {type(estimator).__name__}; expected one of {', '.join(_SCHEMAS)}."
        )
    classifier, parameters = estimator.get_classifier(), estimator.get_params()
    if isinstance(estimator, ActionClassifier):
        parameters["blocks"] = estimator.get_block_names()
    content = {
        "estimator": name,
        "parameters": {key: np.asarray(parameters[key]).tolist() for key in _SCHEMAS[name][2]},
        "labels": np.array(estimator.classes_.tolist()).tolist(),
        "joints": list(estimator.layout_.joints),
        "classifier": {"kind": classifier.KIND} | classifier.to_data(),
    }
    try:
        _parse_classifier(Field(content), CLIP_CLASSIFIER.version)
    except SchemaError as error:
        raise KinactError(f"Cannot write {path}: {error}.") from error
    check_classifier_path(Path(path))
    write_model_file(Path(path), content, CLIP_CLASSIFIER)


def load_classifier(path: str | PathLike[str]) -> ClipEstimator:
    """Read a fitted estimator. Nothing in the file is executed.

    Parameters
    ----------
    path
        A file written by `save_classifier` or `kinact train-classifier`.
    """
    return read_model_file(Path(path), _parse_classifier, CLIP_CLASSIFIER)


def check_classifier_path(path: Path) -> None:
    """Raise a `KinactError` unless `path` is a new file in an existing directory, or a clip classifier."""
    if not path.parent.is_dir():
        raise KinactError(f"There is no directory {path.parent}. Create it, or choose another path.")
    if path.exists() and not (path.is_file() and path.stat().st_size == 0):
        try:
            read_model_file(path, lambda stored, version: None, CLIP_CLASSIFIER)
        except KinactError as error:
            raise KinactError(
                f"{path} exists and is not a clip classifier that this version can replace. "
                "Choose another name."
            ) from error


def _parse_classifier(stored: Field, version: int) -> ClipEstimator:
    estimator_type, classifier_types, readers = _SCHEMAS[stored["estimator"].as_text(_SCHEMAS)]
    estimator = estimator_type(**{key: read(stored["parameters"][key]) for key, read in readers.items()})
    labels = stored["labels"].as_list(2, MAX_GESTURES)
    are_integers = type(labels[0].value) is int
    estimator.classes_ = np.array(
        [each.as_int(-(2**31)) if are_integers else each.as_text() for each in labels]
    )
    estimator.layout_ = Layout(tuple(joint.as_text() for joint in stored["joints"].as_list(1, _MAX_JOINTS)))
    try:
        feature_count = len(estimator.get_feature_names_out())
    except KinactError as error:
        raise SchemaError(f"parameters.{str(error).rstrip('.')}") from error
    types = {classifier_type.KIND: classifier_type for classifier_type in classifier_types}
    classifier_type = types[stored["classifier"]["kind"].as_text(types)]
    estimator.classifier_ = classifier_type.from_data(stored["classifier"], feature_count, len(labels))
    return estimator
