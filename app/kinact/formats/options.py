"""The reading options, which resolve what a file leaves ambiguous."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

from kinact.errors import KinactError

METRES_PER_UNIT = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}
SECONDS_PER_UNIT = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ticks": 1e-7, "ns": 1e-9}
UP_AXES = ("x", "y", "z", "-x", "-y", "-z")
TRUE_WORDS = ("yes", "y", "true", "1", "x")
_FALSE_WORDS = ("no", "n", "false", "0")


@dataclass(frozen=True)
class ReadOptions:
    """Validated reading options. The reader infers each one that is None. Create them with `parse`.

    Parameters
    ----------
    units
        Metres per unit of the file.
    up
        One of `UP_AXES`.
    joints
        The joint names in file order, or the name of a joint order.
    columns
        The index of the first joint's x column, and the number of columns per joint.
    rate
        Frames per second, in place of the file's clock.
    time_unit
        A key of `SECONDS_PER_UNIT`, or "frames".
    mirror
        Whether to swap left and right.
    clip
        The number of one recording, in a file that holds several.
    """

    units: float | None = None
    up: str | None = None
    joints: tuple[str, ...] | None = None
    columns: tuple[int, int] | None = None
    rate: float | None = None
    time_unit: str | None = None
    mirror: bool = False
    clip: int | None = None

    @classmethod
    def parse(cls, raw_options: Mapping[str, Any]) -> Self:
        """Validate options from Python, the command line or `labels.csv`.

        Parameters
        ----------
        raw_options
            Values, or their text, by option name.
        """
        values = {}
        for name, value in raw_options.items():
            if name not in _PARSERS:
                raise KinactError(f"There is no reading option {name!r}. Choose from: {', '.join(OPTIONS)}.")
            parser, expected = _PARSERS[name]
            try:
                if value is not None:
                    values[name] = parser(value)
            except (ValueError, TypeError) as error:
                raise KinactError(f"--{name.replace('_', '-')} is {value!r}; expected {expected}.") from error
        return cls(**values)


def _normalize_value(value: object) -> str:
    return str(value).strip().lower()


def _parse_number(value: object, minimum: float, maximum: float) -> float:
    number = float(_normalize_value(value).replace(",", "."))
    if not (math.isfinite(number) and minimum <= number <= maximum):
        raise ValueError(number)
    return number


def _parse_choice(choices: Sequence[str], value: object) -> str:
    return choices[choices.index(_normalize_value(value).lstrip("+"))]


def _parse_joints(value: str | Sequence[str]) -> tuple[str, ...]:
    names = value.replace(";", ",").split(",") if isinstance(value, str) else value
    if not (joints := tuple(filter(None, map(str.strip, names)))):
        raise ValueError(value)
    return joints


def _parse_columns(value: object) -> tuple[int, int]:
    first, _, stride = _normalize_value(value).partition(":")
    return int(_parse_number(int(first), 1, 1e6)) - 1, int(_parse_number(int(stride or 3), 3, 1e6))


_PARSERS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "units": (
        lambda value: METRES_PER_UNIT.get(_normalize_value(value)) or _parse_number(value, 1e-9, 1e9),
        "m, cm, mm, in, or the metres per unit",
    ),
    "up": (lambda value: _parse_choice(UP_AXES, value), "x, y, z, -x, -y or -z"),
    "joints": (_parse_joints, "the joints in file order, such as Head,HandLeft,HandRight"),
    "columns": (_parse_columns, "the first x column and the columns per joint, such as 2:4"),
    "rate": (lambda value: _parse_number(value, 0.1, 10_000), "frames per second, from 0.1 to 10000"),
    "time_unit": (
        lambda value: _parse_choice((*SECONDS_PER_UNIT, "frames"), value),
        "s, ms, us, ticks, ns or frames",
    ),
    "mirror": (lambda value: _parse_choice(TRUE_WORDS + _FALSE_WORDS, value) in TRUE_WORDS, "yes or no"),
    "clip": (int, "an integer"),
}
OPTIONS = tuple(field.name for field in fields(ReadOptions))
