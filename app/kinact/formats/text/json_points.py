"""Typed JSON points, which decode and convert to arrays several times faster than lists and dictionaries."""

from collections.abc import Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

_PACKED_FLOAT_BYTES = 9  # in MessagePack: a marker, then a big-endian double


class Point(msgspec.Struct, gc=False):
    """The base of the types that `create_point_type` returns. A field is indexed by its attribute name."""

    __getitem__ = object.__getattribute__

    def __len__(self) -> int:
        return len(self.__struct_fields__)


@lru_cache(maxsize=64)
def create_point_type(
    fields: tuple[tuple[str, Any], ...], *, is_list: bool, is_complete: bool
) -> type[Point]:
    """Return a type for `msgspec.json.decode`.

    Parameters
    ----------
    fields
        The key and type of each value to decode.
    is_list
        Whether the point is a JSON list, and not an object.
    is_complete
        Whether another value is a validation error. Otherwise it is skipped.
    """
    keys = {f"f{index}": key for index, (key, _) in enumerate(fields)}
    attributes = [(attribute, kind) for attribute, (_, kind) in zip(keys, fields, strict=True)]
    point_type: Any = msgspec.defstruct(
        "Point",
        attributes,
        bases=(Point,),
        rename=keys,
        array_like=is_list,
        forbid_unknown_fields=is_complete,
    )
    point_type.is_numeric = all(kind is float for _, kind in fields)
    return point_type  # type: ignore[no-any-return]


def transpose_points(points: Sequence[Any]) -> dict[str, Any]:
    """Return the values at each key: arrays for a point of numbers only, and otherwise lists.

    Parameters
    ----------
    points
        At least one `Point`, all of one type.
    """
    first = points[0]
    keys = first.__struct_encode_fields__
    if not first.is_numeric:
        attributes = zip(keys, first.__struct_fields__, strict=True)
        return {key: list(map(attrgetter(attribute), points)) for key, attribute in attributes}
    # Every numeric point has the same length in MessagePack, so each field is a strided view of the bytes.
    template = msgspec.msgpack.encode(type(first)(*[0.0] * len(keys)))
    packed, start = msgspec.msgpack.encode(points), 0
    header_length = len(packed) - len(points) * len(template)
    columns: dict[str, Any] = {}
    for key in keys:
        start = template.index(msgspec.msgpack.encode(0.0), start) + _PACKED_FLOAT_BYTES
        columns[key] = np.ndarray(len(points), ">f8", packed, header_length + start - 8, len(template))
    return columns
