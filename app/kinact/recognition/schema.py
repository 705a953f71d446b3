"""Validation of the values in a model file, with errors that name the field and its value.

Every command loads a model at start-up, which a validation library's import would slow down.
"""

import math
import reprlib
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from kinact.utils.arrays import FloatArray

MAX_MODEL_BYTES = 256 * 2**20
MAX_GESTURES = 5000
MAX_TEXT_LENGTH = 10_000
_MAX_LIST_LENGTH = 64


class SchemaError(ValueError):
    """A stored value is missing or invalid."""


def pack_array(array: FloatArray, dtype: str = "float32") -> dict[str, Any]:
    """Return the stored form of an array, which `Field.as_array` reads.

    Parameters
    ----------
    array
        Finite numbers, with at least one dimension.
    dtype
        `float32` or `float16`.
    """
    return {"shape": list(array.shape), dtype: array.astype(np.dtype(dtype).newbyteorder("<")).tobytes()}


@dataclass(slots=True)
class _ByteBudget:
    """Limits the total size of a file's arrays, since a pickle can refer to the same bytes many times."""

    remaining_bytes: int = MAX_MODEL_BYTES


class Field:
    """A stored value and its path in the file. The `as_*` methods raise `SchemaError`.

    Parameters
    ----------
    value
        Plain data.
    path
        Such as `networks[0].gestures[2].threshold`; empty for the root.
    """

    def __init__(self, value: object, path: str = "", _budget: _ByteBudget | None = None) -> None:
        self.value, self.path, self._budget = value, path, _budget or _ByteBudget()

    def __getitem__(self, key: str) -> Field:
        if type(self.value) is not dict:
            self.reject("a mapping")
        path = f"{self.path}.{key}" if self.path else key
        if key not in self.value:
            raise SchemaError(f"{path} is missing")
        return Field(self.value[key], path, self._budget)

    def with_values(self, **values: object) -> Field:
        """Return a copy of this mapping with `values` added or replaced."""
        if type(self.value) is not dict:
            self.reject("a mapping")
        return Field(self.value | values, self.path, self._budget)

    def reject(self, expected: str) -> NoReturn:
        """Raise a `SchemaError` that gives the path, the value and the `expected` description."""
        raise SchemaError(f"{self.path or 'the content'} is {reprlib.repr(self.value)}; expected {expected}")

    def as_list(self, min_length: int = 1, max_length: int = _MAX_LIST_LENGTH) -> list[Field]:
        """Return the items of a list of `min_length` to `max_length` items."""
        if type(self.value) is not list or not min_length <= len(self.value) <= max_length:
            self.reject(f"a list of {min_length} to {max_length} items")
        return [Field(item, f"{self.path}[{index}]", self._budget) for index, item in enumerate(self.value)]

    def as_bool(self) -> bool:
        """Return a boolean."""
        if type(self.value) is not bool:
            self.reject("True or False")
        return self.value

    def as_int(self, minimum: int = 0, maximum: int = 2**31 - 1) -> int:
        """Return an integer from `minimum` to `maximum`."""
        if type(self.value) is not int or not minimum <= self.value <= maximum:
            self.reject(f"an integer from {minimum} to {maximum}")
        return self.value

    def as_float(self, minimum: float = -math.inf, maximum: float = math.inf) -> float:
        """Return a finite number from `minimum` to `maximum`."""
        value = self.value
        if not isinstance(value, int | float) or not (math.isfinite(value) and minimum <= value <= maximum):
            self.reject(f"a finite number from {minimum:g} to {maximum:g}")
        return float(value)

    def as_text(self, choices: Collection[str] | None = None) -> str:
        """Return a non-empty string, which must be one of `choices` if they are given."""
        value = self.value
        if choices is not None and (type(value) is not str or value not in choices):
            self.reject(f"one of {', '.join(choices)}")
        if type(value) is not str or not 0 < len(value) <= MAX_TEXT_LENGTH:
            self.reject(f"a text of 1 to {MAX_TEXT_LENGTH} characters")
        if value.encode(errors="replace").decode() != value:
            self.reject("a text without surrogate code points")
        return value

    def as_bytes(self) -> bytes:
        """Return a byte string."""
        if type(self.value) is not bytes:
            self.reject("bytes")
        self._budget.remaining_bytes -= len(self.value)
        if self._budget.remaining_bytes < 0:
            raise SchemaError(f"{self.path} takes the model's arrays past {MAX_MODEL_BYTES >> 20} MB")
        return self.value

    def as_array(self, *expected_shape: int | None) -> FloatArray:
        """Return a finite float32 array of `expected_shape`, in which None stands for any size."""
        shape = [size.as_int() for size in self["shape"].as_list()]
        if len(shape) != len(expected_shape) or any(
            expected not in (None, size) for size, expected in zip(shape, expected_shape, strict=True)
        ):
            self["shape"].reject(str(list(expected_shape)).replace("None", "any"))
        dtype = np.dtype("<f2" if isinstance(self.value, dict) and "float16" in self.value else "<f4")
        stored = self[dtype.name]
        content, byte_count = stored.as_bytes(), math.prod(shape) * dtype.itemsize
        if len(content) != byte_count:
            raise SchemaError(f"{stored.path} has {len(content)} bytes; expected {byte_count} for {shape}")
        values = np.frombuffer(content, dtype).astype(np.float32)
        if not np.isfinite(values).all():
            raise SchemaError(
                f"{stored.path} holds {values[~np.isfinite(values)][0]}; expected finite numbers"
            )
        return values.reshape(shape)
