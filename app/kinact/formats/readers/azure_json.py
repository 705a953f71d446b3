"""The JSON that the Azure Kinect body-tracking samples write."""

from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from kinact.errors import KinactError
from kinact.formats.format import Format
from kinact.formats.joint_names import translate_joint_names
from kinact.formats.options import ReadOptions
from kinact.formats.readers.json_bodies import BodyRows
from kinact.formats.text.json_stream import iter_json_chunks
from kinact.formats.timing import build_recording
from kinact.skeleton import Layout, Recording
from kinact.skeleton.joint_orders import AZURE_ORDER
lazy from kinact.formats.text.json_points import create_point_type

_TO_KINECT_METRES = np.array([-1, -1, 1]) / 1000


def _read_recording(path: Path, options: ReadOptions) -> Recording:
    try:
        return _parse_chunks(path, options)
    except (LookupError, TypeError, ValueError, OverflowError, AttributeError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).split(". ")[0]
        raise KinactError(
            f"{path.name} is not in the layout of the Azure Kinect samples: {cause}.\n"
            "Each frame needs timestamp_usec and bodies, and each body an x, y and z for every joint."
        ) from error


def _create_document_type(_: Any) -> Any:
    """Return a type that decodes only the values that are used."""
    point: Any = create_point_type(tuple((axis, float) for axis in "xyz"), is_list=True, is_complete=True)

    class Body(TypedDict, total=False):
        body_id: Any
        joint_positions: list[point]
        joint_confidences: Any

    class Frame(TypedDict, total=False):
        timestamp_usec: Any
        bodies: list[Body] | None

    class Document(TypedDict, total=False):
        joint_names: Any
        frames: list[Frame]

    return Document


def _parse_chunks(path: Path, options: ReadOptions) -> Recording:
    rows = BodyRows(path)
    names: Any = AZURE_ORDER
    for document in iter_json_chunks(path, _create_document_type):
        names = document.get("joint_names") or names
        for frame in document.get("frames", ()):
            bodies = frame.get("bodies") or ()
            rows.add_frame(
                frame["timestamp_usec"],
                [
                    (body["body_id"], body["joint_positions"], body.get("joint_confidences"))
                    for body in bodies
                ],
            )
        rows.finish_chunk()
    joints = translate_joint_names(list(map(str, names)))
    positions, states = rows.build_arrays(len(joints))
    if not all(joints):
        indices = [index for index, joint in enumerate(joints) if joint]
        positions, states = positions[:, indices], states[:, indices]
    if not any(joints):
        raise ValueError("joint_names has no known joint")
    positions *= _TO_KINECT_METRES
    seconds = (
        np.array(rows.frame_indices) / options.rate if options.rate else np.array(rows.times, float) / 1e6
    )
    layout, bodies = Layout(tuple(filter(None, joints))), np.array(rows.ids, np.uint64)
    return build_recording(path.stem, layout, seconds, positions, bodies=bodies, states=states)


FORMAT = Format(
    "Azure Kinect JSON",
    _read_recording,
    signature=(
        r'(?s)\A\s*\{(?:.*"(?:k4abt_sdk_version|bone_list)"'
        r'|(?=.*"frames").*"(?:joint_names|joint_positions|joint_orientations|timestamp_usec)")'
    ),
)
