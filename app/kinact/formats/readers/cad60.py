"""The layout of CAD-60 and CAD-120: a frame number, 11 joints with orientations, and 4 without."""

from pathlib import Path

import numpy as np

from kinact.formats.calibration.axes import convert_to_sensor_axes
from kinact.formats.format import Format
from kinact.formats.options import ReadOptions
from kinact.formats.text.numeric import read_numbers
from kinact.formats.timing import DEFAULT_RATE_HZ, build_recording
from kinact.skeleton import INFERRED, TRACKED, Layout, Recording
from kinact.skeleton.joint_orders import JOINT_ORDERS

_LAYOUT = Layout(JOINT_ORDERS["cad-60"])
_COLUMN_COUNT = 171
# An orientation is 9 values and a confidence; a position is x, y, z and a confidence.
_X_COLUMNS = np.array([*range(11, 155, 14), *range(155, _COLUMN_COUNT, 4)])
_VALUE, _CONFIDENCE = r"\1 *+(?:(?!\1)\S)*+", r'\1[ "]*+(?:1(?:[.,]0+)?|0(?:[.,]\d+)?)"?'
_POSITION = rf"(?:{_VALUE}){{3}}{_CONFIDENCE}"


def _read_recording(path: Path, options: ReadOptions) -> Recording:
    rows = read_numbers(path, _COLUMN_COUNT)
    positions = rows[:, _X_COLUMNS[:, None] + np.arange(3)]
    states = np.where(rows[:, _X_COLUMNS + 3] >= 0.5, TRACKED, INFERRED)
    # The datasets are in millimetres with y up, but other tools write this layout in their own axes.
    notes = convert_to_sensor_axes(path.name, _LAYOUT, positions, options)
    rate = options.rate or DEFAULT_RATE_HZ
    notes.append(f"Time: column 1 counts frames, at {rate:g} per second (--rate).")
    seconds = (rows[:, 0] - rows[0, 0]) / rate
    return build_recording(
        path.stem, _LAYOUT, seconds, positions, states=states, frame_numbers=rows[:, 0], notes=notes
    )


FORMAT = Format(
    "CAD-60",
    _read_recording,
    signature=(
        rf'(?m)^"?\d+"?(?=([,;\t ]))(?:(?:{_VALUE}){{9}}{_CONFIDENCE}{_POSITION}){{11}}'
        rf'(?:{_POSITION}){{4}}\1*[ "]*$'
    ),
    options=frozenset(("units", "up")),
)
