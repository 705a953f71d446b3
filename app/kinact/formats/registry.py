"""The formats that Kinact reads, and the detection of a file's format."""

import re
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from kinact.errors import KinactError
from kinact.formats.format import Format
from kinact.formats.limits import MAX_BODIES, check_limit
from kinact.formats.logs import reader as logs
from kinact.formats.options import ReadOptions
from kinact.formats.readers import (
    amc,
    azure_json,
    bvh,
    cad60,
    florence3d,
    msr_action3d,
    msrc12,
    ntu,
    nuitrack,
    openpose_json,
    trc,
    utkinect,
    zed_json,
)
from kinact.formats.text.tables import read_text
from kinact.formats.video import FORMAT as VIDEO
from kinact.skeleton import Recording

# A file's format is the first whose signature matches, or else the first whose name matches, or else a table.
FORMATS = (
    VIDEO,
    logs.KINACT_CSV,
    msrc12.FORMAT,
    msr_action3d.FORMAT,
    utkinect.FORMAT,
    florence3d.FORMAT,
    ntu.FORMAT,
    amc.FORMAT,
    bvh.FORMAT,
    trc.FORMAT,
    cad60.FORMAT,
    nuitrack.FORMAT,
    azure_json.FORMAT,
    zed_json.FORMAT,
    openpose_json.FORMAT,
    logs.JSON_LOG,
    logs.TABLE,
)
_SIGNATURE_LENGTH = 8192  # characters
_MIN_TABLE_NUMBERS = 60  # in the first `_SIGNATURE_LENGTH` characters of a recording
_REJECTION_REASONS = {
    suffix: reason
    for suffixes, reason in {
        ".zip .rar .7z .gz .xz .tar .tgz": "is an archive. Unpack it, and specify its directory.",
        ".xlsx .xls .ods": 'is a spreadsheet. Save it as "CSV UTF-8".',
        ".mat .npy .npz .pkl .xml": "is in a format that Kinact does not read. Export it as CSV.",
        ".c3d .fbx": "is in a format that Kinact does not read. Export it as TRC or BVH.",
        ".mot .sto .osim": "is an OpenSim file without marker positions. Specify the .trc file.",
        ".bag .db3 .mcap": "is a ROS bag. Export its skeleton topic as CSV.",
        ".svo .svo2": "is a ZED video. Convert it with the ZED SDK's JSON export sample.",
        ".xef": "is in Kinect Studio's own format. Play it there, and use kinect as the source.",
        ".asf": "is a skeleton without motion. Specify one of its .amc files.",
        ".tagstream": "holds only labels. Specify the .csv file of the same name.",
        ".joblib": "is a model, not a recording. Specify it with --model.",
    }.items()
    for suffix in suffixes.split()
}


def find_format_by_filename(name: str) -> Format | None:
    """Return the first format whose `names` match, or None.

    Parameters
    ----------
    name
        A file name without its directory.
    """
    lower_name = name.lower()
    return next((entry for entry in FORMATS if entry.names and re.fullmatch(entry.names, lower_name)), None)


def _find_format_by_signature(head: str) -> Format | None:
    return next((entry for entry in FORMATS if entry.signature and re.search(entry.signature, head)), None)


def detect_format(path: Path) -> Format:
    """Return a file's format, from its first lines and its name.

    Parameters
    ----------
    path
        The file. One of a known unsupported type raises a `KinactError`.
    """
    if (by_name := find_format_by_filename(path.name)) and by_name.is_binary:
        return by_name
    if reason := _REJECTION_REASONS.get(path.suffix.lower()):
        raise KinactError(f"{path.name} {reason}")
    return _find_format_by_signature(read_text(path, size=_SIGNATURE_LENGTH)) or by_name or logs.TABLE


def is_recording_file(path: Path) -> bool:
    """Return whether a file has a recording's name and, if it is a table or JSON, a recording's content.

    Parameters
    ----------
    path
        A file in a dataset's directory, which may instead be notes or a list.
    """
    by_name = find_format_by_filename(path.name)
    if by_name not in (logs.TABLE, logs.JSON_LOG):
        return by_name is not None
    try:
        head = read_text(path, size=_SIGNATURE_LENGTH)
    except KinactError:
        return path.suffix.lower() == ".csv"  # so that the error is reported when it is read
    has_signature = _find_format_by_signature(head) not in (None, logs.JSON_LOG)
    return has_signature or len(re.findall(r"\d+", head)) >= _MIN_TABLE_NUMBERS


def read(path: str | PathLike[str], **options: Any) -> Recording:
    """Read one recording in any format, into metres and Kinect's axes.

    Parameters
    ----------
    path
        The file.
    **options
        The reading options of the commands, such as `units="mm"`.
    """
    path, parsed_options = Path(path), ReadOptions.parse(options)
    file_format = detect_format(path)
    for option, value in options.items():
        if value is not None and option not in (*file_format.options, "rate", "mirror"):
            raise KinactError(
                f"{path.name} is {file_format.title}, which takes no --{option.replace('_', '-')}. Omit it."
            )
    with np.errstate(all="ignore"):  # the infinities of a damaged file become missing joints
        recording = file_format.read(path, parsed_options)
    if not len(recording):
        raise KinactError(f"{path.name} has no frames. Was anything recorded?")
    check_limit(path.name, int(np.diff(recording.first_rows).max()), MAX_BODIES, "bodies in a frame")
    if parsed_options.mirror:
        return replace(recording.mirrored(), notes=(*recording.notes, "Left and right: swapped (--mirror)."))
    return recording
