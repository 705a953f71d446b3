"""The JSON of the ZED SDK's body-tracking export samples, in Python or C++."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from kinact.errors import KinactError
from kinact.formats.calibration.axes import convert_to_sensor_axes
from kinact.formats.calibration.proportions import measure_proportions, sample_rows
from kinact.formats.calibration.units import find_unit
from kinact.formats.format import Format
from kinact.formats.logs.bodies import compute_centres, track_bodies
from kinact.formats.logs.skeletons import create_untracked_error
from kinact.formats.options import SECONDS_PER_UNIT, ReadOptions
from kinact.formats.readers.json_bodies import BodyRows
from kinact.formats.text.json_stream import iter_json_chunks
from kinact.formats.timing import DEFAULT_RATE_HZ, build_recording, estimate_frame_step, find_time_units
from kinact.skeleton import INFERRED, Layout, Recording
from kinact.skeleton.joint_orders import JOINT_ORDERS
from kinact.utils.arrays import FloatArray

_METRES_PER_FOOT = 0.3048  # the SDK's only unit that no other tool uses
_BODY_LIST_KEYS = ("body_list", "object_list")  # SDK 4 and later, and SDK 3
_PREDICTED_STATES = ("SEARCHING", "TERMINATE", "2", "3")  # the C++ sample writes the enumeration's value
_JOINTS_BY_COUNT = {count: JOINT_ORDERS[f"zed-{count}"] for count in (18, 34, 38)} | {
    70: (*JOINT_ORDERS["zed-38"][:30], *(f"FingerBone{index}" for index in range(30, 70)))
}


def _read_recording(path: Path, options: ReadOptions) -> Recording:
    rows = BodyRows(path)
    try:
        for document in iter_json_chunks(path):
            for time, frame_bodies in _iter_frames(document, ""):
                rows.add_frame(time, list(map(_parse_body, frame_bodies)))
            rows.finish_chunk()
        ids = np.array(rows.ids, np.int64)
    except (LookupError, TypeError, ValueError, OverflowError, AttributeError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).split(". ")[0]
        raise KinactError(
            f"{path.name} is not in the layout of the ZED samples: {cause}.\n"
            "Each frame needs a body_list, and each body its 3-D positions in keypoint."
        ) from error
    if not rows.joint_count:
        raise create_untracked_error(path.name)
    if rows.joint_count not in _JOINTS_BY_COUNT:
        raise KinactError(
            f"{path.name} has {rows.joint_count} keypoints per body; expected 18, 34, 38 or 70."
        )
    layout = Layout(_JOINTS_BY_COUNT[rows.joint_count])
    positions, states = rows.build_arrays(len(layout))
    # The file records neither the SDK's unit nor which of its six coordinate systems was chosen.
    size = measure_proportions(layout, sample_rows(positions)).size
    if options.units is None and find_unit(size * _METRES_PER_FOOT) == "m":
        options = replace(options, units=_METRES_PER_FOOT)
    notes = [f"Joints: BODY_{len(layout)}.", *convert_to_sensor_axes(path.name, layout, positions, options)]
    bodies = track_bodies(compute_centres(positions)) if (ids < 0).any() else ids.astype(np.uint64)
    seconds, time_note = _convert_times(rows, options)
    return build_recording(
        path.stem, layout, seconds, positions, bodies=bodies, states=states, notes=[*notes, time_note]
    )


def _iter_frames(node: Any, key: str) -> Iterator[tuple[float, list[Any]]]:
    """Yield each frame's timestamp, or NaN, and bodies. The samples key the frames by milliseconds."""
    if isinstance(node, list):
        for child in node:
            yield from _iter_frames(child, "")
    elif isinstance(node, dict):
        if list_key := next(filter(node.__contains__, _BODY_LIST_KEYS), None):
            time = node.get("timestamp")
            time = int(time) if isinstance(time, str) and time.isdecimal() else time
            yield (
                time if isinstance(time, int | float) else float(key if key.isdecimal() else "nan"),
                node[list_key] or [],
            )
        else:
            for child_key, child in node.items():
                yield from _iter_frames(child, child_key)


def _parse_body(body: dict[str, Any]) -> tuple[Any, Any, list[int] | None]:
    points = body["keypoint"]
    is_predicted = str(body.get("tracking_state")).upper().rpartition(".")[2] in _PREDICTED_STATES
    return body.get("id", -1), points, [INFERRED] * len(points) if is_predicted else None


def _convert_times(rows: BodyRows, options: ReadOptions) -> tuple[FloatArray, str]:
    times, frames = np.array(rows.times), np.array(rows.frame_indices)
    step = estimate_frame_step(times, np.zeros(len(times), int))
    units = find_time_units(step, float(np.median(times)), ("ns", "ms")) if step else []
    if options.rate or not units or not np.isfinite(times).all():
        rate = options.rate or DEFAULT_RATE_HZ
        reason = "as specified" if options.rate else "since the file has no usable clock (--rate)"
        return frames / rate, f"Time: {rate:g} frames per second, {reason}."
    return times * SECONDS_PER_UNIT[units[0]], f"Time: the timestamps, in {units[0]}."


FORMAT = Format(
    "ZED JSON",
    _read_recording,
    signature=r'(?s)\A\s*[\[{](?=.*"(?:body|object)_list").*"(?:is_new|is_tracked|unique_object_id|keypoint)"',
    options=frozenset(("units", "up")),
)
