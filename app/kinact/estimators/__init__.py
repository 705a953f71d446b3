"""scikit-learn estimators on lists of recordings, and their files."""

lazy from kinact.estimators.classifier_file import load_classifier, save_classifier

__all__ = ["load_classifier", "save_classifier"]
