"""Acclaim motion capture, as CMU and HDM05 publish it: joint angles in an .amc, the skeleton in an .asf."""

import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from kinact.errors import KinactError
from kinact.formats.calibration.kinematics import (
    convert_capture_positions,
    create_identity_basis,
    rotate_basis,
    transform_vectors,
)
from kinact.formats.format import Format
from kinact.formats.limits import MAX_JOINTS, check_limit, check_size
from kinact.formats.options import METRES_PER_UNIT, ReadOptions
from kinact.formats.text.numeric import count_lines_if_large
from kinact.formats.text.tables import read_text
from kinact.skeleton import Layout, Recording
from kinact.utils.arrays import FloatArray
from kinact.utils.cache import cache_by_file_status
from kinact.utils.paths import find_entry

DEFAULT_RATE_HZ = 120.0
_CMU_60_HZ_NAME = re.compile(r"0*(?:60|61|75|87|88|89)_\d+")
_RATE = re.compile(r"(?m)^[ \t]*:samples-per-second\s+(\d{1,4}(?:\.\d*)?)")
_FRAME_NUMBER = re.compile(r"(?m)^[ \t]*\d+[ \t]*$")
_COMMENT = re.compile(r"#.*")
# The Kinect joint at each bone's distal end. CMU's "wrist" bone is the distal half of the forearm.
_LIMB_ENDS = {
    **{"hipjoint": "Hip", "femur": "Knee", "tibia": "Ankle", "foot": "Foot", "clavicle": "Shoulder"},
    **{"humerus": "Elbow", "wrist": "Wrist", "hand": "Hand", "fingers": "HandTip", "thumb": "Thumb"},
}
_BONE_ENDS = {
    **{"root": "SpineBase", "upperback": "SpineMid", "thorax": "SpineShoulder"},
    **{"lowerneck": "Neck", "head": "Head"},
    **{side[0].lower() + bone: end + side for bone, end in _LIMB_ENDS.items() for side in ("Left", "Right")},
}


@dataclass(frozen=True)
class _Bone:
    parent: str | None
    offset: FloatArray  # (3,) from its proximal to its distal end, at rest
    axes: FloatArray  # (3, 3), whose rows are the axes of its angles, at rest
    channels: tuple[str, ...]  # such as "tx" and "rz"


@dataclass(frozen=True)
class _Skeleton:
    bones: dict[str, _Bone]  # parents first
    metres_per_unit: float


def _read_recording(path: Path, options: ReadOptions) -> Recording:
    skeleton_path = _find_skeleton_path(path)
    skeleton = _read_skeleton(skeleton_path)
    count_lines_if_large(path)
    text = _read_normalized_text(path)
    if not (frame_starts := list(islice(_FRAME_NUMBER.finditer(text), 2))):
        raise KinactError(f"{path.name} has no frames. Is it an AMC motion?")
    header = text[: frame_starts[0].start()]
    motion = _parse_motion(
        path.name, text, frame_starts, skeleton, 1.0 if ":radians" in header else np.pi / 180
    )
    positions = _compute_positions(skeleton, motion)
    positions *= skeleton.metres_per_unit
    rate, rate_source = _find_rate(path, header, options)
    layout = Layout(tuple(_BONE_ENDS.get(bone, bone) for bone in skeleton.bones))
    notes = [f"Skeleton: {skeleton_path.name}.", f"Time: {rate:g} frames per second, {rate_source}."]
    times = np.arange(positions.shape[-1]) / rate
    return Recording.from_rows(
        layout, times, convert_capture_positions(positions), name=path.stem, notes=notes
    )


def _find_rate(path: Path, header: str, options: ReadOptions) -> tuple[float, str]:
    if options.rate:
        return options.rate, "as specified"
    if (match := _RATE.search(header)) and float(match[1]) >= 0.1:
        return float(match[1]), "from :SAMPLES-PER-SECOND"
    if _CMU_60_HZ_NAME.fullmatch(path.stem):
        return 60.0, "as CMU recorded this subject (--rate)"
    return DEFAULT_RATE_HZ, "since the file has no clock (--rate)"


def _find_skeleton_path(path: Path) -> Path:
    """Return the .asf whose name is the longest prefix: 02.asf for 02_01, HDM_bd.asf for HDM_bd_01-01_01."""
    parts = path.stem.split("_")
    names = ["_".join(parts[:count]) + ".asf" for count in range(len(parts), 0, -1)]
    for directory in (path.parent, path.absolute().parent.parent):
        if skeleton_path := next(filter(None, (find_entry(directory, name) for name in names)), None):
            return skeleton_path
    # A sole skeleton with another name is used, unless its name is that of another CMU or HDM05 subject.
    others = [file for file in path.parent.iterdir() if file.suffix.lower() == ".asf"]
    if len(others) == 1 and not re.fullmatch(r"(?i)\d+|hdm_\w+", others[0].stem):
        return others[0]
    expected_name = names[-2] if parts[0].upper() == "HDM" and len(names) > 1 else names[-1]
    raise KinactError(f"{path.name} holds only angles. Put its skeleton, {expected_name}, in its directory.")


def _read_normalized_text(path: Path) -> str:
    return read_text(path).lower().replace(",", ".")


def _parse_fields(block: str) -> dict[str, list[str]]:
    return {words[0]: words[1:] for words in map(str.split, block.splitlines()) if words}


def _parse_axes(angles: list[str], order: str, radians_per_unit: float) -> FloatArray:
    basis = create_identity_basis(1)
    for axis in map("xyz".index, reversed(order)):
        rotate_basis(basis, axis, float(angles[axis]) * radians_per_unit)
    return basis[..., 0]


@cache_by_file_status
def _read_skeleton(path: Path) -> _Skeleton:
    try:
        return _parse_skeleton(_read_normalized_text(path), path.name)
    except (KeyError, IndexError, ValueError, ZeroDivisionError) as error:
        raise KinactError(
            f"{path.name} is not a complete ASF skeleton ({type(error).__name__}: {error}). "
            "Was the file cut short?"
        ) from error


def _parse_skeleton(text: str, name: str) -> _Skeleton:
    parts = re.split(r"(?m)^[ \t]*:(\w+)", _COMMENT.sub("", text))
    sections = dict(zip(parts[1::2], parts[2::2], strict=True))
    units, root = _parse_fields(sections.get("units", "")), _parse_fields(sections["root"])
    radians_per_unit = 1.0 if units.get("angle") == ["rad"] else np.pi / 180
    blocks = {
        block["name"][0]: block for block in map(_parse_fields, sections["bonedata"].split("begin")[1:])
    }
    check_limit(name, len(blocks), MAX_JOINTS, "bones")
    children: dict[str, list[str]] = {}
    for parent, *child_names in filter(None, map(str.split, sections["hierarchy"].splitlines())):
        children.setdefault(parent, []).extend(child_names)
    root_axes = _parse_axes(root["orientation"], root["axis"][0], radians_per_unit)
    bones = {"root": _Bone(None, np.zeros(3), root_axes, tuple(root["order"]))}
    queue = ["root"]
    for parent in queue:
        for child in children.get(parent, ()):
            if child in bones:
                raise ValueError(f"the hierarchy repeats {child}")
            fields = blocks.pop(child)
            offset = np.array(fields["direction"], float).reshape(3) * float(fields["length"][0])
            axes = _parse_axes(fields["axis"], fields["axis"][3], radians_per_unit)
            bones[child] = _Bone(parent, offset, axes, tuple(fields.get("dof", ())))
            queue.append(child)
    if blocks:
        raise ValueError(f"the hierarchy lacks {next(iter(blocks))}")
    return _Skeleton(bones, METRES_PER_UNIT["in"] / float(units.get("length", ["1"])[0]))


def _parse_motion(
    name: str, text: str, frame_starts: list[re.Match[str]], skeleton: _Skeleton, radians_per_unit: float
) -> dict[str, FloatArray]:
    """Return the channels of each moving bone, shape (channel_count, frame_count), with angles in radians."""
    end = frame_starts[1].start() if len(frame_starts) > 1 else None
    first_frame = _parse_fields(_COMMENT.sub("", text[frame_starts[0].end() : end]))
    fields = [("frame number", "i8", 1)]
    for bone, values in first_frame.items():
        if bone not in skeleton.bones or not 0 < len(values) == len(skeleton.bones[bone].channels):
            raise KinactError(
                f"{name}: the channels of {bone[:40]!r} differ from its skeleton's. Check the .asf."
            )
        fields += [(f"{bone} name", f"U{len(bone) + 1}", 1), (bone, "f8", len(values))]
    if "root" not in first_frame:
        raise KinactError(f"{name} does not move the root. Is it an AMC motion?")
    body = text[frame_starts[0].start() :]
    lines = list(filter(str.strip, (_COMMENT.sub("", body) if "#" in body else body).split("\n")))
    lines_per_frame = 1 + len(first_frame)
    check_size(name, len(lines) // lines_per_frame, len(skeleton.bones))
    rows = (
        " ".join(lines[start : start + lines_per_frame]) for start in range(0, len(lines), lines_per_frame)
    )
    try:
        frames = np.loadtxt(
            rows, [(title, kind, (size,)) for title, kind, size in fields], comments=None, ndmin=1
        )
        if any((frames[f"{bone} name"] != bone).any() for bone in first_frame):
            raise ValueError("the bones are in another order")
    except ValueError as error:
        cause = str(error).split(";")[0].replace("at row", "in frame")[:120]
        raise KinactError(
            f"{name}: a frame differs from the first ({cause}). Was the file cut short?"
        ) from error
    scales = {
        b: [[radians_per_unit if c[0] == "r" else 1.0] for c in skeleton.bones[b].channels]
        for b in first_frame
    }
    return {bone: np.multiply(frames[bone].T, scale, order="C") for bone, scale in scales.items()}


def _compute_positions(skeleton: _Skeleton, motion: dict[str, FloatArray]) -> FloatArray:
    """Return the distal end of every bone, shape (bone_count, 3, frame_count)."""
    frame_count = motion["root"].shape[1]
    positions = np.zeros((len(skeleton.bones), 3, frame_count))
    ends = dict(zip(skeleton.bones, positions, strict=True))
    bases: dict[str | None, FloatArray] = {
        None: create_identity_basis(frame_count)
    }  # of each bone's own axes
    for name, bone in skeleton.bones.items():
        parent_axes = skeleton.bones[bone.parent].axes if bone.parent else np.eye(3)
        basis = bases[name] = transform_vectors(bone.axes @ parent_axes.T, bases[bone.parent])
        for channel, values in reversed(list(zip(bone.channels, motion.get(name, ()), strict=False))):
            if channel in ("rx", "ry", "rz"):
                rotate_basis(basis, "xyz".index(channel[1]), values)
            elif channel in ("tx", "ty", "tz"):
                ends[name]["xyz".index(channel[1])] += values
        if bone.parent:
            ends[name] += ends[bone.parent] + transform_vectors(bone.axes @ bone.offset, basis)
    return positions


FORMAT = Format(
    "ASF/AMC motion capture", _read_recording, names=r".*\.amc", signature=r"(?mi)^:fully-specified\s*$"
)
