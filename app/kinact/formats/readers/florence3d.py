"""Florence3D: all clips in one file, with the video, actor and class at the start of each row."""

from pathlib import Path

import numpy as np

from kinact.errors import KinactError
from kinact.formats.format import ClipEntry, Format
from kinact.formats.options import ReadOptions
from kinact.formats.text.numeric import read_numbers
from kinact.skeleton import FIFTEEN_JOINTS, Recording, Span
from kinact.utils.arrays import FloatArray
from kinact.utils.cache import cache_by_file_status

LABELS = ("wave", "drink", "answer-phone", "clap", "tie-lace", "sit-down", "stand-up", "read-watch", "bow")
RATE_HZ = 10.0  # unpublished; at this rate, sitting down takes a plausible two seconds
_VIDEO, _ACTOR, _CLASS = range(3)


@cache_by_file_status
def _read_rows(path: Path) -> FloatArray:
    rows = read_numbers(path, 48)
    is_valid = (rows[:, :3] >= 1) & (rows[:, :3] <= (1e6, 1e6, len(LABELS)))
    if not is_valid.all():
        raise KinactError(
            f"{path.name}, row {is_valid.all(axis=1).argmin() + 1}, does not start with a video, an actor "
            f"and a class from 1 to {len(LABELS)}. Is the file damaged?"
        )
    return rows


def _read_recording(path: Path, options: ReadOptions) -> Recording:
    rows, rate = _read_rows(path), options.rate or RATE_HZ
    if options.clip is not None:
        rows = rows[rows[:, _VIDEO] == options.clip]
        if not len(rows):
            raise KinactError(
                f"{path.name} has no video {options.clip}. Specify one of its video numbers with --clip."
            )
    positions = rows[:, 3:].reshape(-1, 15, 3) / 1000
    notes = [f"Time: {rate:g} frames per second, since the file has no clock (--rate)."]
    times = np.arange(len(rows)) / rate
    return Recording.from_rows(FIFTEEN_JOINTS, times, positions, rows[:, _VIDEO], name=path.stem, notes=notes)


def _list_clips(path: Path) -> list[ClipEntry]:
    rows = _read_rows(path)
    first_rows = rows[np.unique(rows[:, _VIDEO], return_index=True)[1], :3].astype(int).tolist()
    return [
        ClipEntry(f"video{video:03}", str(actor), (Span(LABELS[action - 1]),), number=video)
        for video, actor, action in first_rows
    ]


FORMAT = Format(
    "Florence3D",
    _read_recording,
    names=r"florence.*worldcoordinates.*\.txt",
    options=frozenset({"clip"}),
    kind="florence3d",
    labels=LABELS,
    clips=_list_clips,
)
