"""The role of a column, from its title."""

import re
from functools import lru_cache

from kinact.formats.joint_names import parse_joint_name, split_words
from kinact.formats.text.grid import Grid

# Each is matched against a title's words, in lower case and separated by spaces.
TIME = re.compile(
    r"(?!.*\b(?:start|star|delta|diff|duration|lifetime|per\b))"
    r"(?:.*(?:time|stamp|\bticks|elapsed|epoch|seconds|\bmillis|\bclock\b|\bzeit|tiempo|\btemps\b|\btempo\b).*"
    r"|(?:t|ts)(?: (?:s|sec|ms|us|ns))?|(?:.* )?(?:[mun]|micro|nano)?sec(?:ond)?s?|ms)"
)
FRAME = re.compile(
    r"(?:.* )?(?:(?:frame|sample|event) ?(?:id|no|nr|num|number|index|idx|count|counter)?|seq)"
)
BODY = re.compile(
    r"(?:.* )?(?:(?:body|skeleton|tracking|track|user|player|person) ?(?:id|index|idx|no|num|number)?)|id"
)
JOINT = re.compile(r"(?:.* )?(?:joint|landmark|keypoint|marker) ?(?:id|type|index|idx|no|num|number|name)?")
STATE = re.compile(r".*(?:state|status|tracked|confidence|\bconf\b|inferred).*")

IMAGE_WORDS = frozenset(
    (
        "color",
        "colour",
        "depth",
        "screen",
        "pixel",
        "pixels",
        "image",
        "rgb",
        "proj",
        "projected",
        "projection",
    )
)
_NON_POSITION_WORDS = IMAGE_WORDS | {
    *("q", "o", "v", "rot", "rotation", "rotations", "orientation", "orientations", "orient", "ori", "quat"),
    *("quaternion", "angle", "euler", "vel", "velocity", "speed", "acc", "accel", "acceleration"),
}


def find_columns(grid: Grid, role: re.Pattern[str]) -> list[int]:
    """Return the columns that are named for a role and do not belong to one joint.

    Parameters
    ----------
    grid
        The table.
    role
        `TIME`, `FRAME`, `BODY`, `JOINT` or another pattern of words.
    """
    return [column for column, words in _get_non_joint_titles(tuple(grid.header)) if role.fullmatch(words)]


@lru_cache(maxsize=8)
def _get_non_joint_titles(header: tuple[str, ...]) -> list[tuple[int, str]]:
    titles = ((column, title) for column, title in enumerate(header) if title)
    return [
        (column, " ".join(split_words(title))) for column, title in titles if not parse_joint_name(title)[0]
    ]


def is_non_position(title: str) -> bool:
    """Return whether a title names image coordinates, a rotation or a derivative.

    Parameters
    ----------
    title
        A column title or a key.
    """
    return not _NON_POSITION_WORDS.isdisjoint(parse_joint_name(title)[1])


@lru_cache(maxsize=4096)
def parse_axis(title: str) -> str | None:
    """Return "x", "y" or "z" if a title names exactly one axis, and otherwise None.

    Parameters
    ----------
    title
        A column title or a key.
    """
    axes = [word for word in parse_joint_name(title)[1] if word in ("x", "y", "z")]
    return axes[0] if len(axes) == 1 else None
