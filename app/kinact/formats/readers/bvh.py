"""Biovision motion capture: a hierarchy of joints, then a row of channel values per frame."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kinact.errors import KinactError
from kinact.formats.calibration.kinematics import (
    convert_capture_positions,
    create_identity_basis,
    rotate_basis,
    transform_vectors,
)
from kinact.formats.calibration.proportions import MAX_PROPORTION_ERROR, measure_proportions, sample_rows
from kinact.formats.calibration.units import find_unit
from kinact.formats.format import Format
from kinact.formats.joint_names import join_names, parse_joint_option
from kinact.formats.kinact_csv import create_layout
from kinact.formats.limits import MAX_JOINTS, MAX_NESTING, check_limit, check_size
from kinact.formats.notes import format_warning
from kinact.formats.options import METRES_PER_UNIT, ReadOptions
from kinact.formats.readers.bvh_rig import identify_joints
from kinact.formats.text.numeric import count_lines_if_large, parse_numbers
from kinact.formats.text.tables import read_text
from kinact.skeleton import Layout, Recording
from kinact.skeleton.standard import BONE_INDEX, get_bone_matrix
from kinact.utils.arrays import FloatArray

_MOTION = re.compile(r"(?i)\bmotion\s+frames\s*:\s*(\d{1,30})\s+frame\s+time\s*:\s*(\S+)")
_TOKEN = re.compile(r"(?i)\b(?:root|joint)[ \t]+[^{\n]+|end\s+site|[{}]|[^\s{}]+")
_CHANNEL = re.compile(r"[xyz](?:position|rotation|scale)")
_MAX_HIERARCHY_LENGTH = 2**21  # characters
_CMU_METRES_PER_UNIT = 0.0254 / 0.45
_ROTATIONS_TO_Y_UP = {
    "y": np.eye(3),
    "z": np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]]),
    "x": np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]]),
}


class _Joint(NamedTuple):
    name: str
    parent: int | None
    offset: FloatArray  # (3,) from its parent, at rest
    channels: list[str]  # such as "zrotation"


def _read_recording(path: Path, options: ReadOptions) -> Recording:
    head = read_text(path, size=_MAX_HIERARCHY_LENGTH)
    if not (motion := _MOTION.search(head)):
        raise KinactError(f"{path.name} has no MOTION section with Frames and Frame Time. Was it cut short?")
    try:
        joints = _parse_hierarchy(head[: motion.start()].replace(",", "."), path.name)
        frame_count, frame_seconds = int(motion[1]), float(motion[2].replace(",", "."))
    except (ValueError, IndexError, StopIteration) as error:
        raise KinactError(
            f"{path.name} has an invalid HIERARCHY ({str(error) or 'it is incomplete'}). Export it again."
        ) from error
    line_count = head.count("\n", 0, motion.end())
    check_size(path.name, max(frame_count, count_lines_if_large(path) - line_count), len(joints))
    if not (rate := options.rate or (1 / frame_seconds if 1e-4 <= frame_seconds <= 10 else None)):
        raise KinactError(
            f"{path.name} has a Frame Time of {frame_seconds:g} s.\nSpecify the frames per second: --rate HZ"
        )
    text = head if len(head) < _MAX_HIERARCHY_LENGTH else read_text(path)
    # The empty lines keep the line numbers in error messages correct.
    channel_count = sum(len(joint.channels) for joint in joints)
    values = parse_numbers("\n" * line_count + text[motion.end() :], path.name, channel_count)
    check_size(path.name, len(values), len(joints))
    if len(values) < frame_count - 1:  # some exporters count one too many
        raise KinactError(f"{path.name} has {len(values)} frames; expected {frame_count}. Was it cut short?")

    positions = _compute_positions(joints, values)
    sample = sample_rows(positions.transpose(2, 0, 1)) + 1e-6  # a joint at the origin is not missing
    layout = _identify_layout(path.name, joints, sample, options)
    metres, unit_note = _infer_unit(path.name, layout, sample, options)
    up = options.up or _infer_up_axis(layout, sample * metres)
    rotation = _ROTATIONS_TO_Y_UP[up[-1]] * (np.array([[1], [-1], [-1]]) if up[0] == "-" else 1)
    notes = [unit_note, f"Up: {up} (--up)."]
    if (root_count := sum(joint.parent is None for joint in joints)) > 1:
        notes.append(format_warning(f"the file has {root_count} ROOTs, and only one body is read."))
    positions = convert_capture_positions(metres * rotation @ positions)
    return Recording.from_rows(layout, np.arange(len(values)) / rate, positions, name=path.stem, notes=notes)


def _parse_hierarchy(text: str, name: str) -> list[_Joint]:
    """Return the joints, parents first, without end sites."""
    tokens = (match[0] for match in _TOKEN.finditer(text))
    joints: list[_Joint] = []
    stack: list[int | None] = []
    for token in tokens:
        keyword, *arguments = token.lower().split()
        if keyword in ("root", "joint") and arguments:
            joints.append(
                _Joint(token.split(None, 1)[1].strip(), stack[-1] if stack else None, np.zeros(3), [])
            )
            stack.append(len(joints) - 1)
            check_limit(name, len(joints), MAX_JOINTS, "joints")
            check_limit(name, len(stack), MAX_NESTING, "levels of nesting")
        elif keyword == "end":
            stack.append(None)
        elif keyword == "}":
            stack.pop()
        elif keyword == "offset" and (index := stack[-1]) is not None:
            joints[index].offset[:] = [float(next(tokens)) for _ in range(3)]
        elif keyword == "channels" and (index := stack[-1]) is not None:
            joints[index].channels.extend([_parse_channel(tokens) for _ in range(int(next(tokens)))])
    if stack or not any(joint.channels for joint in joints):
        raise ValueError("its braces do not match" if stack else "no joint has channels")
    return joints


def _parse_channel(tokens: Iterator[str]) -> str:
    if not _CHANNEL.fullmatch(channel := next(tokens).lower()):
        raise ValueError(f"{channel[:30]!r} is not a channel")
    return channel


def _compute_positions(joints: list[_Joint], values: FloatArray) -> FloatArray:
    """Return shape (joint_count, 3, frame_count)."""
    columns = iter(np.ascontiguousarray(values.T))
    positions = np.empty((len(joints), 3, len(values)))
    parents = {joint.parent for joint in joints}
    bases: dict[int | None, FloatArray] = {None: create_identity_basis(len(values))}
    for index, joint in enumerate(joints):
        parent_basis = bases[joint.parent]
        positions[index] = transform_vectors(joint.offset, parent_basis)
        positions[index] += 0.0 if joint.parent is None else positions[joint.parent]
        if index in parents:
            bases[index] = parent_basis.copy()
        for channel, column in zip(joint.channels, columns, strict=False):
            axis = "xyz".index(channel[0])
            if channel.endswith("position") and column.any():  # it replaces the offset, unless it is all zero
                positions[index] += (column - joint.offset[axis]) * parent_basis[axis]
            elif channel.endswith("rotation") and index in parents:
                rotate_basis(bases[index], axis, np.radians(column))
    return positions


def _identify_layout(name: str, joints: list[_Joint], sample: FloatArray, options: ReadOptions) -> Layout:
    names = [joint.name for joint in joints]
    if options.joints is None:
        return create_layout(identify_joints(names, [joint.parent for joint in joints], sample), names)
    if len(specified := parse_joint_option(options.joints)) != len(names):
        raise KinactError(f"--joints lists {len(specified)} joints, but {name} has {len(names)}.")
    return create_layout(specified, names)


def _infer_unit(name: str, layout: Layout, sample: FloatArray, options: ReadOptions) -> tuple[float, str]:
    size, error, bone_count, _ = measure_proportions(layout, sample)
    if bone_count < 4 or not 1e-9 < size < 1e9 or (error > 4 * MAX_PROPORTION_ERROR and not options.joints):
        raise KinactError(
            f"{name}: Kinact cannot identify a human body among its joints ({join_names(layout.joints)}).\n"
            "Specify Kinect's name for each, in file order, with - for the others: --joints NAMES"
        )
    is_cmu = any(joint.startswith("LHipJoint") for joint in layout.joints)
    if options.units:
        metres, source = options.units, "as specified"
    elif unit := find_unit(size):
        metres, source = METRES_PER_UNIT[unit], "from the bone lengths"
    elif is_cmu and find_unit(size * _CMU_METRES_PER_UNIT) == "m":
        metres, source = _CMU_METRES_PER_UNIT, "as in CMU's files"
    else:
        metres, source = 1 / size, "which gives the body an adult's size (--units)"
    return metres, f"Units: {metres:.4g} m each, {source}."


def _infer_up_axis(layout: Layout, sample: FloatArray) -> str:
    """Return "y", as is conventional, or "z", as Blender writes. `sample` is in metres."""
    torso = np.median((get_bone_matrix(layout) @ sample)[:, BONE_INDEX["torso"]], axis=0)
    pelvis = layout.index("SpineBase") if "SpineBase" in layout else 0
    # A person who lies along z in a y-up file is just above y = 0.
    is_lying = np.median(sample[..., 1].min(axis=1)) > -0.1 and sample[:, pelvis, 1].max() < 0.5
    is_standing_on_z = (
        abs(np.median(sample[..., 2].min(axis=1))) < 0.15 and np.median(sample[:, pelvis, 1]) < 0.05
    )
    return "z" if torso[2] > 0.8 * np.linalg.norm(torso) and (is_standing_on_z or not is_lying) else "y"


FORMAT = Format(
    "BVH motion capture",
    _read_recording,
    names=r".*\.bvh",
    signature=r"(?i)\A\s*hierarchy\s+root\b",
    options=frozenset(("units", "up", "joints")),
)
