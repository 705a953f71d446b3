"""NTU RGB+D 60 and 120: one clip per file, with counts of frames, bodies and joints before their lines."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from kinact.errors import KinactError
from kinact.formats.format import ClipEntry, Format
from kinact.formats.limits import MAX_BODIES, MAX_FRAMES, MAX_LINES, check_limit
from kinact.formats.options import ReadOptions
from kinact.formats.text.numeric import count_lines_if_large
from kinact.formats.text.tables import read_text
from kinact.skeleton import KINECT_V2, TRACKED, Recording, Span

RATE_HZ = 30.0
_NAME = r"(s\d{3}c(\d{3})p(\d{3})r\d{3}a(\d{3}))\.skeleton"
_JOINT_COUNT = len(KINECT_V2)
_STATE_COLUMN = 11
_MIN_BODY_BYTES = _JOINT_COUNT * 24


def _read_recording(path: Path, options: ReadOptions) -> Recording:
    count_lines_if_large(path)
    text = read_text(path)
    check_limit(path.name, text.count("\n"), MAX_LINES, "lines")
    lines = list(filter(None, map(str.strip, text.replace(",", ".").split("\n"))))
    frames: list[int] = []
    ids: list[int | None] = []  # None for a frame without bodies
    joint_lines: list[str] = []
    index = 0
    try:
        check_limit(path.name, frame_count := int(lines[0]), MAX_FRAMES, "frames")
        for frame in range(frame_count):
            index += 1
            check_limit(path.name, body_count := int(lines[index]), MAX_BODIES, "bodies in a frame")
            frames += [frame] * max(body_count, 1)
            ids += [None] * (body_count < 1)
            for _ in range(body_count):
                index += 1
                ids.append(int(lines[index].split(None, 1)[0]) % 2**64)
                index += 1
                if int(lines[index]) != _JOINT_COUNT:
                    raise ValueError
                joint_lines += lines[index + 1 : index + 1 + _JOINT_COUNT]
                index += _JOINT_COUNT
        if index + 1 != len(lines):
            index += 1
            raise ValueError
    except (ValueError, IndexError) as error:
        cause = (
            f"found {lines[index][:30]!r}; expected a count or the end of the file"
            if index < len(lines)
            else "the file ends early"
        )
        raise KinactError(
            f"{path.name}, frame {len(set(frames))}: {cause}. Was the file cut short?"
        ) from error
    if not joint_lines:
        raise KinactError(f"Nobody is tracked in {path.name}. Exclude the clip.")
    try:
        values = np.loadtxt(joint_lines, usecols=(0, 1, 2, _STATE_COLUMN), comments=None)
    except ValueError as error:
        raise KinactError(
            f"{path.name}: a joint's line is not 12 numbers ({error}). Is the file damaged?"
        ) from error
    rows = np.zeros((len(ids), _JOINT_COUNT, 4))
    rows[[body is not None for body in ids]] = values.reshape(-1, _JOINT_COUNT, 4)
    return Recording.from_rows(
        KINECT_V2,
        np.array(frames) / (options.rate or RATE_HZ),
        rows[..., :3],
        np.array([body or 0 for body in ids], np.uint64),
        np.clip(np.nan_to_num(rows[..., 3]), 0, TRACKED),
        path.stem,
    )


def _list_clips(path: Path) -> list[ClipEntry]:
    if not (match := re.fullmatch(_NAME, path.name.lower())):
        raise KinactError("its name is not of the form S001C001P001R001A001.skeleton")
    name, camera, person, action = match.groups()
    if path.stat().st_size < _MIN_BODY_BYTES:
        raise KinactError("nobody is tracked in it")
    return [ClipEntry(name.upper(), str(int(person)), (Span(f"A{action}"),), str(int(camera)))]


def is_ntu_120(clip_names: Iterable[str]) -> bool:
    """Return whether any clip is from the extension of NTU 60: a set-up above 17 or an action above 60.

    Parameters
    ----------
    clip_names
        Names such as `S018C001P008R001A061`.
    """
    return any(int(name[1:4]) > 17 or int(name[17:20]) > 60 for name in clip_names)


FORMAT = Format(
    "NTU RGB+D",
    _read_recording,
    names=r".*\.skeleton",
    signature=r"\A\d+\s*\n(?:0\s*\n)*\d\s*\n\d+(?: \S+){9}\s*\n25\s*\n",
    kind="ntu",
    clips=_list_clips,
)
