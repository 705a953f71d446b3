"""UTKinect-Action3D: continuous Kinect v1 recordings, with their intervals in actionLabel.txt."""

import re
from pathlib import Path

from kinact.errors import KinactError
from kinact.formats.format import ClipEntry, Format
from kinact.formats.options import ReadOptions
from kinact.formats.text.numeric import read_numbers
from kinact.formats.text.tables import read_text
from kinact.formats.timing import build_recording
from kinact.skeleton import KINECT_V1, Recording, Span
from kinact.utils.cache import cache_by_file_status
from kinact.utils.names import normalize_keyword
from kinact.utils.paths import find_entry

LABELS = (
    *("walk", "sit-down", "stand-up", "pick-up", "carry"),
    *("throw", "push", "pull", "wave-hands", "clap-hands"),
)
_LABELS_FILE = "actionLabel.txt"
RATE_HZ = 30.0
_NAME = r"joints_(s(\d+)_e\d+)\.txt"
_CORRECTED_STARTS = {("s03_e01", "push", 2556): 3556}  # a typing error in the published labels


def _read_recording(path: Path, options: ReadOptions) -> Recording:
    rows = read_numbers(path, 61)
    times = (rows[:, 0] - rows[0, 0]) / (options.rate or RATE_HZ)
    return build_recording(
        path.stem, KINECT_V1, times, rows[:, 1:].reshape(-1, 20, 3), frame_numbers=rows[:, 0]
    )


@cache_by_file_status
def _read_intervals(path: Path) -> dict[str, list[tuple[str, str, str]]]:
    """Return each recording's actions, with their first and last frame numbers as written."""
    labels_by_keyword = {normalize_keyword(label): label for label in LABELS}
    intervals: dict[str, list[tuple[str, str, str]]] = {}
    actions = None
    for number, line in enumerate(read_text(path).split("\n"), 1):
        words = re.findall(r'[^\s:;,"]+', line.lower())
        if len(words) == 1 and re.fullmatch(r"s\d+_e\d+", words[0]):
            actions = intervals.setdefault(words[0], [])
        elif words and actions is not None:
            label = labels_by_keyword.get(normalize_keyword("".join(words[:-2])))
            if label is None:
                raise KinactError(f"{path.name}, line {number}, is not an action and two frame numbers")
            actions.append((label, words[-2], words[-1]))
    return intervals


def _list_clips(path: Path) -> list[ClipEntry]:
    name, subject = re.findall(_NAME, path.name.lower())[0]
    # As published, the recordings are in a subdirectory of the labels' directory.
    labels = find_entry(path.parent, _LABELS_FILE) or find_entry(path.absolute().parent.parent, _LABELS_FILE)
    if labels is None or name not in _read_intervals(labels):
        raise KinactError(f"{_LABELS_FILE} {'does not list it' if labels else 'is missing'}")
    first, last = read_numbers(path, 61)[[0, -1], 0].tolist()
    spans, left_out = [], []
    for label, *frame_numbers in _read_intervals(labels)[name]:
        start, end = (int(number[:12]) if number.isdecimal() else -1 for number in frame_numbers)
        start = _CORRECTED_STARTS.get((name, label, start), start)
        if 0 <= start <= end and start <= last and end >= first:
            spans.append(Span(label, max(start - first, 0) / RATE_HZ, (end - first) / RATE_HZ))
        else:
            left_out.append((f"{name} {label}", f"{_LABELS_FILE} gives it no frames of the recording"))
    return [ClipEntry(name, str(int(subject)), tuple(spans), left_out=tuple(left_out))]


FORMAT = Format(
    "UTKinect",
    _read_recording,
    names=_NAME,
    kind="utkinect",
    labels=LABELS,
    either_side=frozenset(LABELS),
    clips=_list_clips,
)
