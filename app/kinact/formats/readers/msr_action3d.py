"""MSR-Action3D: one clip per file, and one joint per row."""

import re
from pathlib import Path

import numpy as np

from kinact.errors import KinactError
from kinact.formats.calibration.units import reject_image_coordinates
from kinact.formats.format import ClipEntry, Format
from kinact.formats.options import ReadOptions
from kinact.formats.text.numeric import read_numbers
from kinact.skeleton import KINECT_V1, Recording, Span
from kinact.skeleton.joint_orders import MSR_ACTION3D_ORDER

LABELS = (
    *("high-arm-wave", "horizontal-arm-wave", "hammer", "hand-catch", "forward-punch", "high-throw"),
    *("draw-x", "draw-tick", "draw-circle", "hand-clap", "two-hand-wave", "side-boxing", "bend"),
    *("forward-kick", "side-kick", "jogging", "tennis-swing", "tennis-serve", "golf-swing"),
    "pick-up-and-throw",
)
RATE_HZ = 15.0
# The clips that the standard lists of 557 and 544 clips omit.
NOT_IN_557 = frozenset(
    {
        *("a02_s03_e02", "a04_s03_e01", "a07_s04_e01", "a13_s09_e01", "a13_s09_e02"),
        *("a13_s09_e03", "a14_s03_e01", "a20_s07_e01", "a20_s07_e03", "a20_s10_e03"),
    }
)
NOT_IN_544 = NOT_IN_557 | {
    *("a13_s02_e02", "a13_s02_e03", "a13_s06_e01", "a13_s06_e02", "a13_s06_e03"),
    *("a13_s08_e02", "a13_s10_e02", "a20_s02_e01", "a20_s02_e02", "a20_s02_e03"),
    *("a20_s06_e01", "a20_s08_e02", "a20_s08_e03"),
}
_NAME = r"(a(0[1-9]|1\d|20)_s(\d\d)_e\d\d)_skeleton3d\.txt"


def _read_recording(path: Path, options: ReadOptions) -> Recording:
    rows = read_numbers(path, 4, len(MSR_ACTION3D_ORDER))
    if len(rows) % len(MSR_ACTION3D_ORDER):
        raise KinactError(f"{path.name} has {len(rows)} rows; expected 20 per frame. Was the file cut short?")
    positions = rows.reshape(-1, len(MSR_ACTION3D_ORDER), 4)[
        :, [MSR_ACTION3D_ORDER.index(joint) for joint in KINECT_V1.joints], :3
    ]
    reject_image_coordinates(path.name, KINECT_V1, positions[:: len(positions) // 8 + 1])
    times = np.arange(len(positions)) / (options.rate or RATE_HZ)
    return Recording.from_rows(KINECT_V1, times, positions, name=path.stem)


def _list_clips(path: Path) -> list[ClipEntry]:
    name, action, subject = re.findall(_NAME, path.name.lower())[0]
    return [ClipEntry(name, str(int(subject)), (Span(LABELS[int(action) - 1]),))]


FORMAT = Format(
    "MSR-Action3D", _read_recording, names=_NAME, kind="msr-action3d", labels=LABELS, clips=_list_clips
)
