"""MSRC-12: continuous Kinect v1 recordings, each with its action points in a .tagstream file."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from kinact.errors import KinactError
from kinact.formats.format import ClipEntry, Format
from kinact.formats.options import ReadOptions
from kinact.formats.text.numeric import read_numbers
from kinact.formats.text.tables import read_text
from kinact.formats.timing import build_recording
from kinact.skeleton import KINECT_V1, Recording, Span
from kinact.utils.paths import find_entry

LABELS = (
    *("lift-arms", "duck", "push-right", "goggles", "wind-up", "shoot"),
    *("bow", "throw", "had-enough", "change-weapon", "beat-both", "kick"),
)
TICKS_PER_MICROSECOND = 49.875
_NAME = r"p\d+_\d+_\d+a?_p(\d+)\.(?:csv|tagstream)"
_TAG = re.compile(r'(?i)"?(\d{1,18})"?[;,\t ]+"?g(0?[1-9]|1[0-2])(?!\d).*')
_END_BYTES = 2048  # more than a row
_ROW = re.compile(rb"(?m)^(\d{1,18})(?: \S+){80}\s*$")


def _read_recording(path: Path, options: ReadOptions) -> Recording:
    rows = read_numbers(path, 81)
    positions = rows[:, 1:].reshape(-1, 20, 4)[..., :3]
    times = np.arange(len(rows)) / options.rate if options.rate else (rows[:, 0] - rows[0, 0]) / 1e6
    return build_recording(path.stem, KINECT_V1, times, positions)


def _read_time_range(path: Path) -> tuple[float, float]:
    """Return the first and last timestamps in microseconds, from the first and last rows if possible."""
    with suppress(OSError), path.open("rb") as file:
        first = _ROW.match(file.read(_END_BYTES))
        file.seek(max(0, path.stat().st_size - _END_BYTES))
        last = _ROW.match(file.read().rstrip().rpartition(b"\n")[2])
        file.seek(0)
        if first and last and any(b"." in line for line in file):
            return float(first[1]), float(last[1])
    rows = read_numbers(path, 81)
    if not rows[:, 1:].any():
        raise KinactError("nobody is tracked in it")
    return float(rows[0, 0]), float(rows[-1, 0])


def _list_clips(path: Path) -> list[ClipEntry]:
    if path.suffix.lower() == ".tagstream":
        if find_entry(path.parent, path.stem + ".csv"):
            return []
        raise KinactError("its .csv is missing")
    tag_path = find_entry(path.parent, path.stem + ".tagstream")
    if tag_path is None:
        raise KinactError("its .tagstream is missing")
    first, last = _read_time_range(path)
    spans, left_out = [], []
    for number, line in enumerate(map(str.strip, read_text(tag_path).split("\n")), 1):
        if tag := _TAG.fullmatch(line):
            seconds = (int(tag[1]) / TICKS_PER_MICROSECOND - first) / 1e6
            if 0 <= seconds <= (last - first) / 1e6:
                spans.append(Span(LABELS[int(tag[2]) - 1], seconds, seconds))
            else:
                left_out.append((f"{tag_path.name}, line {number}", "the tag falls outside its recording"))
        elif line.lstrip('"')[:1].isdecimal():
            raise KinactError(f"{tag_path.name}, line {number}, is not a tick and a gesture from G1 to G12")
    if not spans:  # its gestures would otherwise count as background
        raise KinactError("no tag falls within it")
    subject = str(int(re.findall(_NAME, path.name.lower())[0]))
    return [ClipEntry(path.stem, subject, tuple(dict.fromkeys(spans)), left_out=tuple(left_out))]


FORMAT = Format(
    "MSRC-12",
    _read_recording,
    names=_NAME,
    kind="msrc12",
    labels=LABELS,
    either_side=frozenset(LABELS) - {"push-right"},
    clips=_list_clips,
)
