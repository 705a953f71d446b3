"""TRC marker trajectories, as OpenSim, Pose2Sim, OpenCap and motion-capture systems write them."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from kinact.errors import KinactError
from kinact.formats.calibration.axes import Convention, convert_to_sensor_axes
from kinact.formats.calibration.proportions import mask_missing_joints, measure_proportions, sample_rows
from kinact.formats.calibration.units import create_image_coordinates_error, find_unit
from kinact.formats.format import Format
from kinact.formats.joint_names import join_names, parse_joint_option
from kinact.formats.kinact_csv import create_layout
from kinact.formats.limits import check_size
from kinact.formats.notes import format_warning
from kinact.formats.options import METRES_PER_UNIT, ReadOptions
from kinact.formats.readers.trc_markers import map_markers
from kinact.formats.text.grid import Grid, parse_rows
from kinact.formats.text.numeric import count_lines_if_large
from kinact.formats.text.tables import read_text
from kinact.formats.timing import build_recording
from kinact.skeleton import Layout, Recording
from kinact.utils.arrays import FloatArray

_MAX_HEADER_LENGTH = 2**16  # characters
_MARKER_LINE = re.compile(r'(?im)^[ "]*frame#?"?(?: *([\t,;])| ) *"?time\b.*')
_FIELD_LINES = re.compile(r"(?im)^\W*(datarate.*)\n\s*(.*)")
_DATA_LINE = re.compile(r'[\s"]*-?\d')


def _read_recording(path: Path, options: ReadOptions) -> Recording:
    head = read_text(path, size=_MAX_HEADER_LENGTH)
    if not (marker_line := _MARKER_LINE.search(head)):
        raise KinactError(f"{path.name} has no line of marker names that starts with Frame# and Time.")
    separator = marker_line[1]
    names = list(filter(None, _split_cells(marker_line[0], separator)))[2:]
    if all(name[-2:].lower() in ("_x", "_y", "_z") for name in names):
        names = [name[:-2] for name in names[::3]]
    check_size(path.name, count_lines_if_large(path) - head.count("\n", 0, marker_line.end()) - 2, len(names))
    fields = {}
    if match := _FIELD_LINES.search(head):
        fields = dict(zip(*(_split_cells(line.lower(), separator) for line in match.groups()), strict=False))
    grid = _parse_data(path, marker_line, 2 + 3 * len(names))
    layout, positions, joint_notes = _extract_joints(grid, names, options)

    if fields.get("units") in ("px", "pixel", "pixels") or not np.nan_to_num(positions[..., 2]).any():
        raise create_image_coordinates_error(path.name)
    size, _, bone_count, _ = measure_proportions(layout, sample_rows(positions))
    # The bone lengths overrule the header, in which some exporters always write mm.
    if options.units is None and (bone_count < 4 or not find_unit(size)):
        options = replace(options, units=METRES_PER_UNIT.get(fields.get("units", "")))
    notes = [
        *joint_notes,
        *convert_to_sensor_axes(path.name, layout, positions, options, Convention.LABORATORY),
    ]
    seconds, time_note = _get_seconds(grid, fields.get("datarate", ""), options)
    notes += [time_note, *grid.notes]
    if (stated_count := fields.get("numframes", "")).isdecimal() and stated_count != str(len(grid)):
        notes.append(
            format_warning(f"the header states {stated_count} frames, but the file has {len(grid)}.")
        )
    return build_recording(
        path.stem, layout, seconds, positions, frame_numbers=grid.numbers[:, 0], notes=notes
    )


def _split_cells(line: str, separator: str | None) -> list[str]:
    return [cell.strip(' "') for cell in line.split(separator)]


def _parse_data(path: Path, marker_line: re.Match[str], column_count: int) -> Grid:
    """Parse the frames. An empty cell is an occluded marker, and a row may omit its trailing empty cells."""
    text, separator = read_text(path), marker_line[1]
    lines = enumerate(text[marker_line.end() :].split("\n"), 1 + text.count("\n", 0, marker_line.end()))
    rows, line_numbers, notes = [], [], []
    for number, line in lines:
        if _DATA_LINE.match(line):
            # Some exporters separate the header with tabs, and the numbers with spaces.
            cells = line.replace('"', "").split(separator if separator and separator in line else None)
            if any(map(str.strip, cells[column_count:])):
                raise KinactError(f"{path.name}, line {number}: {len(cells)} cells; expected {column_count}.")
            padding = "\t" * (column_count - len(cells))
            rows.append("\t".join(cells[:column_count]).replace(",", ".").replace("\u2212", "-") + padding)
            line_numbers.append(number)
    if len(rows) > 1 and padding and not text.endswith("\n"):
        notes.append(format_warning(f"the last line, {line_numbers.pop()}, is incomplete and was dropped."))
        rows.pop()
    grid = parse_rows(path.name, [""] * column_count, rows, line_numbers)
    grid.require_numbers(range(column_count))
    grid.notes = notes
    return grid


def _extract_joints(
    grid: Grid, names: list[str], options: ReadOptions
) -> tuple[Layout, FloatArray, list[str]]:
    markers = grid.numbers[:, 2:].reshape(len(grid), len(names), 3)
    joints, estimates = (
        (list(parse_joint_option(options.joints)), {}) if options.joints else map_markers(names)
    )
    if len(joints) != len(names):
        raise KinactError(f"--joints lists {len(joints)} joints, but {grid.name} has {len(names)} markers.")
    if not any(joints) and not estimates:
        raise KinactError(
            f"{grid.name}: Kinact cannot identify any joint among its markers ({join_names(names)}).\n"
            "Specify Kinect's name for each, in file order, with - for the others: --joints NAMES"
        )
    means = [
        mask_missing_joints(markers[:, indices]).mean(axis=1, keepdims=True) for indices in estimates.values()
    ]
    layout = create_layout([*joints, *estimates], [*names, *estimates])
    notes = [
        f"Joints: {len(names)} markers" + f", and {len(means)} joints estimated from them" * bool(means) + "."
    ]
    return layout, np.concatenate([markers, *means], axis=1), notes


def _get_seconds(grid: Grid, stated_rate: str, options: ReadOptions) -> tuple[FloatArray, str]:
    frames, times = grid.numbers[:, 0], grid.numbers[:, 1]
    if options.rate:
        return (frames - frames[0]) / options.rate, f"Time: {options.rate:g} frames per second, as specified."
    if len(times) == 1 or (np.isfinite(times).all() and (np.diff(times) != 0).mean() > 0.9):
        return times, "Time: column 2, in seconds."
    if re.fullmatch(r"[1-9]\d{0,3}(?:[.,]\d*)?", stated_rate):  # the times are missing or rounded
        return (frames - frames[0]) / float(stated_rate.replace(",", ".")), "Time: from DataRate."
    raise KinactError(
        f"{grid.name} has neither times nor a DataRate.\nSpecify the frames per second: --rate HZ"
    )


FORMAT = Format(
    "TRC markers",
    _read_recording,
    names=r".*\.trc",
    signature=r"(?i)\A\W*PathFileType",
    options=frozenset(("units", "up", "joints")),
)
