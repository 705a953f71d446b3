"""OpenPose's JSON, which has 3-D positions only when it was run with several cameras."""

from pathlib import Path

import numpy as np

from kinact.errors import KinactError
from kinact.formats.calibration.axes import convert_to_sensor_axes
from kinact.formats.calibration.units import create_image_coordinates_error
from kinact.formats.format import Format
from kinact.formats.logs.bodies import compute_centres, track_bodies
from kinact.formats.logs.skeletons import create_untracked_error
from kinact.formats.options import ReadOptions
from kinact.formats.readers.json_bodies import BodyRows
from kinact.formats.text.json_stream import iter_json_chunks
from kinact.formats.timing import DEFAULT_RATE_HZ
from kinact.skeleton import Layout, Recording
from kinact.skeleton.joint_orders import JOINT_ORDERS


def _read_recording(path: Path, options: ReadOptions) -> Recording:
    rows, has_people = BodyRows(path), False
    try:
        for document in iter_json_chunks(path):
            for frame in document if isinstance(document, list) else [document]:
                has_people |= bool(frame["people"])
                keypoints = filter(None, (person.get("pose_keypoints_3d") for person in frame["people"]))
                skeletons = [np.reshape(values, (-1, 4))[:, :3].tolist() for values in keypoints]
                rows.add_frame(0, [(0, points, None) for points in skeletons])
            rows.finish_chunk()
        layout = Layout(JOINT_ORDERS["zed-18" if rows.joint_count == 18 else "openpose"])  # COCO or BODY_25
        positions, _ = rows.build_arrays(len(layout))
    except (LookupError, TypeError, ValueError, OverflowError, AttributeError) as error:
        raise KinactError(
            f"{path.name} is not a frame or a list of frames as OpenPose writes them."
        ) from error
    if not rows.joint_count:
        raise create_image_coordinates_error(path.name) if has_people else create_untracked_error(path.name)
    rate = options.rate or DEFAULT_RATE_HZ
    notes = [*convert_to_sensor_axes(path.name, layout, positions, options), f"Time: {rate:g} Hz (--rate)."]
    times, bodies = np.array(rows.frame_indices) / rate, track_bodies(compute_centres(positions))
    return Recording.from_rows(layout, times, positions, bodies, name=path.stem, notes=notes)


FORMAT = Format(
    "OpenPose JSON",
    _read_recording,
    signature=r'(?s)\A[\s\[]*\{\s*(?:"version"[^,]*,\s*"people"|"people".*"pose_keypoints)',
    options=frozenset(("units", "up")),
)
