"""Tables with Nuitrack's joint names, from its CSV recorder or its ROS wrappers.

Nuitrack's x axis is left-handed or right-handed according to its mirror setting, which the file omits.
"""

from functools import partial

from kinact.formats.calibration.axes import Convention
from kinact.formats.format import Format
from kinact.formats.logs.reader import LOG_OPTIONS, read_table

FORMAT = Format(
    "Nuitrack table",
    partial(read_table, convention=Convention.FRONTAL),
    signature=r"(?is)\A(?!\s*[-\d\[{])(?=.*joint_waist).*joint_(?:left|right)_collar",
    options=LOG_OPTIONS,
)
