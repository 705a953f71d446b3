"""Kinact turns a stream of skeletons into named gestures, live."""

# Lazy: `kinact --help` needs none of these, and live use needs no scikit-learn.
lazy from kinact.errors import KinactError
lazy from kinact.estimators.action_classifier import ActionClassifier
lazy from kinact.estimators.papers import CovP3DJ, ShapePCA
lazy from kinact.events import Event
lazy from kinact.formats import read, read_dataset
lazy from kinact.recognition.recognizer import Recognizer
lazy from kinact.skeleton import Frame, Layout, Recording
lazy from kinact.training.pipeline import train

__all__ = [
    "ActionClassifier",
    "CovP3DJ",
    "Event",
    "Frame",
    "KinactError",
    "Layout",
    "Recognizer",
    "Recording",
    "ShapePCA",
    "read",
    "read_dataset",
    "train",
]
