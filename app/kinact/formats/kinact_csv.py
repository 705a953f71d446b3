"""Kinact's CSV: its header, and writing. The table reader reads it."""

import re
from collections.abc import Sequence
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kinact.formats.joint_names import translate_joint_names
from kinact.formats.text.tables import format_rows
from kinact.skeleton import TRACKED, Layout, Recording
from kinact.utils.arrays import iter_chunks
from kinact.utils.files import atomic_write

HAND_STATE_COLUMNS = ("left_hand_state", "right_hand_state")
_UNNAMED_JOINT_SUFFIX = "Bone"  # followed by an index, in the name of a joint that Kinect does not have


class NativeHeader(NamedTuple):
    """The header of a Kinact CSV file.

    Parameters
    ----------
    layout
        The joints, whose x, y and z columns follow `time` and the optional `body`.
    has_body_column
        Whether the second column is `body`.
    has_state_columns
        Whether a state column for each joint follows the positions.
    """

    layout: Layout
    has_body_column: bool
    has_state_columns: bool


def create_layout(joints: Sequence[str | None], source_names: Sequence[str]) -> Layout:
    """Return a layout that retains the joints that Kinect lacks, under names that `write_csv` can store.

    Parameters
    ----------
    joints
        Kinect's name for each joint, or None.
    source_names
        The name of each joint in its file.
    """
    fallbacks = (
        f"{re.sub(r'[^A-Za-z0-9]+', '', name)}{_UNNAMED_JOINT_SUFFIX}{index}"
        for index, name in enumerate(source_names)
    )
    return Layout(tuple(joint or fallback for joint, fallback in zip(joints, fallbacks, strict=True)))


@lru_cache(maxsize=16)
def parse_native_header(header: tuple[str, ...]) -> NativeHeader | None:
    """Return None unless a header starts as Kinact's does, in any letter case.

    Parameters
    ----------
    header
        The column titles.
    """
    titles = [title.lower() for title in header]
    start = 2 if titles[1:2] == ["body"] else 1
    joints = [title[:-2] for title in header if title.lower().endswith("_x")]
    end = start + 3 * len(joints)
    expected_titles = [f"{joint.lower()}_{axis}" for joint in joints for axis in "xyz"]
    if titles[0] != "time" or titles[start:end] != expected_titles or len(set(titles[:end])) != end:
        return None
    translations = translate_joint_names(joints)
    spellings = {joint.lower(): joint for joint in translations if joint}
    for joint, translation in zip(joints, translations, strict=True):
        is_unnamed = joint.rstrip("0123456789").endswith(_UNNAMED_JOINT_SUFFIX)
        # Without a body column, an unknown name may be a misspelling, which the table reader reports.
        if (translation.lower() + "_x" not in titles if translation else start == 1) and not is_unnamed:
            return None
    if not all(joints) or not (spellings or (joints and start == 2)):
        return None
    has_states = titles[end : end + len(joints)] == [f"{joint.lower()}_state" for joint in joints]
    return NativeHeader(Layout(tuple(spellings.get(j.lower(), j) for j in joints)), start == 2, has_states)


def write_csv(recording: Recording, path: str | PathLike[str]) -> None:
    """Write a recording atomically, as one row per body per frame. A frame without bodies is a row of zeros.

    Parameters
    ----------
    recording
        Its tracking states are written unless all are `TRACKED`, and its hand states unless they are None.
    path
        The output file, which is replaced if it exists.
    """
    joints = recording.layout.joints
    header = ["time", "body", *(f"{joint}_{axis}" for joint in joints for axis in "xyz")]
    blocks = [recording.positions.reshape(-1, 3 * len(joints))]
    if (recording.states != TRACKED).any():
        header += [f"{joint}_state" for joint in joints]
        blocks.append(recording.states.astype(float))
    if recording.hand_states is not None:
        header += HAND_STATE_COLUMNS
        blocks.append(recording.hand_states.astype(float))
    empty_frames = np.flatnonzero(np.diff(recording.first_rows) == 0)
    empty_rows = recording.first_rows[empty_frames]
    times = np.insert(recording.row_times, empty_rows, recording.times[empty_frames])
    bodies = np.insert(recording.row_bodies, empty_rows, 0)
    values = np.insert(np.hstack(blocks), empty_rows, 0, axis=0)
    line_format = (
        "%.6f,%d" + ",%.6f" * (3 * len(joints)) + ",%d" * (values.shape[1] - 3 * len(joints)) + "\r\n"
    )
    with atomic_write(Path(path)) as file:
        file.write(format_rows([header]).encode())
        for rows in iter_chunks(len(times)):
            chunk = zip(times[rows].tolist(), bodies[rows].tolist(), values[rows].tolist(), strict=True)
            file.write("".join(line_format % (time, body, *row) for time, body, row in chunk).encode())
