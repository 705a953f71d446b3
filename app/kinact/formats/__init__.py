"""Recordings and datasets on disk: one module a format, all read into the same axes and joint names."""

from kinact.formats.datasets.dataset import Dataset, Item, find_item, read_dataset
from kinact.formats.datasets.labels import LABELS_FILE, LabelRow, read_labels, write_labels
from kinact.formats.kinact_csv import write_csv
from kinact.formats.notes import get_warnings
from kinact.formats.registry import read

__all__ = [
    "LABELS_FILE",
    "Dataset",
    "Item",
    "LabelRow",
    "find_item",
    "get_warnings",
    "read",
    "read_dataset",
    "read_labels",
    "write_csv",
    "write_labels",
]
