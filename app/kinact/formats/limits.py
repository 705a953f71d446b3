"""The size limits of all readers. Each is far above the size of real recordings."""

from kinact.errors import KinactError

MAX_BYTES = 2**30
MAX_JSON_BYTES = 2**29
MAX_LINES = 20_000_000
MAX_LINE_LENGTH = 2**20  # characters
MAX_CELLS = 200_000_000
MAX_FRAMES = 5_000_000
MAX_BODIES = 32  # in one frame
MAX_JOINTS = 512
MAX_COLUMNS = 8192
MAX_NESTING = 64
MAX_POSITIONS = 100_000_000  # rows times joints
MAX_FILES = 500_000  # under a dataset's directory
MAX_DIRECTORY_DEPTH = 8


def check_limit(name: str, count: int, limit: int, unit: str) -> None:
    """Raise a `KinactError` if `count` exceeds `limit`.

    Parameters
    ----------
    name
        The file name.
    count, limit
        The actual and the maximum number.
    unit
        What is counted, in the plural.
    """
    if count > limit:
        raise KinactError(
            f"{name} has {count:,} {unit}, and Kinact reads at most {limit:,}. "
            "Split the file, or check that it is not damaged."
        )


def check_size(name: str, row_count: int, joint_count: int) -> None:
    """Raise a `KinactError` for an oversized recording, before its arrays are allocated.

    Parameters
    ----------
    name
        The file name.
    row_count
        The number of skeletons: one per body per frame.
    joint_count
        The number of joints per skeleton.
    """
    check_limit(name, joint_count, MAX_JOINTS, "joints")
    check_limit(name, row_count, MAX_FRAMES, "frames")
    check_limit(name, row_count * joint_count, MAX_POSITIONS, "joint positions")
