"""The messages between the window and the training process."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from kinact.formats.datasets.settings import LibrarySettings
from kinact.recognition.model import Model
from kinact_recorder.library.model_file import SaveResult
from kinact_recorder.library.store import TakeKey


@dataclass(frozen=True)
class TrainingRequest:
    """A request to bring the model up to date with the library.

    Parameters
    ----------
    settings
        The window's sensitivity and choice of shipped gestures.
    has_changed
        Whether the takes or the choice of shipped gestures have changed since the library was opened.
    is_save_only
        Whether only the sensitivity has changed since the previous request.
    """

    settings: LibrarySettings
    has_changed: bool = True
    is_save_only: bool = False


@dataclass(frozen=True)
class Progress:
    """The completed fraction of the training, from 0 to 1."""

    fraction: float


@dataclass(frozen=True)
class Trained:
    """The new model, which is None if the library has no gesture.

    Parameters
    ----------
    model
        The taught gestures, with the shipped ones if they were requested.
    taught_count
        The number of taught gestures.
    warnings
        A sentence for each gesture, take or row that was not learnt.
    """

    model: Model | None
    taught_count: int = 0
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class Saved:
    """The model file is as current as it will be."""

    result: SaveResult


@dataclass(frozen=True)
class Checked:
    """The warning of each flagged take."""

    warnings: Mapping[TakeKey, str]


@dataclass(frozen=True)
class Reviewed:
    """The results of testing each take on a model that excludes it."""

    sentences: Sequence[str]


@dataclass(frozen=True)
class Failed:
    """Training, saving or reviewing raised an exception."""

    error_message: str


type TrainingMessage = Progress | Trained | Saved | Checked | Reviewed | Failed
