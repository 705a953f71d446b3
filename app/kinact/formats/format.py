"""The interface of a format module: detection, reading and listing of labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from kinact.formats.options import ReadOptions
from kinact.skeleton import Recording, Span


@dataclass(frozen=True)
class ClipEntry:
    """A published dataset's metadata for one recording.

    Parameters
    ----------
    name, subject, spans, camera
        As for `Item`.
    number
        The `clip` option that selects the recording, in a file that holds several.
    left_out
        The (name, reason) of each label that is unusable.
    """

    name: str
    subject: str
    spans: tuple[Span, ...]
    camera: str | None = None
    number: int | None = None
    left_out: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Format:
    """One file format.

    Parameters
    ----------
    title
        The name shown to users.
    read
        Reads a file.
    names
        A regular expression for the whole file name, in lower case.
    signature
        A regular expression for the start of the text. It takes precedence over `names`.
    options
        The reading options that apply, besides `rate` and `mirror`.
    kind
        The `Dataset.kind` of the published dataset that such files make up.
    labels
        That dataset's labels, in published order.
    either_side
        The labels that its subjects performed with either side of the body.
    clips
        Lists the labelled recordings in a file, parsing as little as possible. A `KinactError` skips it.
    is_binary
        Whether the format is chosen by `names` alone, before any text is read.
    """

    title: str
    read: Callable[[Path, ReadOptions], Recording]
    names: str = ""
    signature: str = ""
    options: frozenset[str] = frozenset()
    kind: str = ""
    labels: tuple[str, ...] = ()
    either_side: frozenset[str] = frozenset()
    clips: Callable[[Path], Sequence[ClipEntry]] | None = None
    is_binary: bool = False
