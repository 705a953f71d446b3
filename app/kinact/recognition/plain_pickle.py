"""Pickles of numbers, strings, bytes, lists and dicts, and of nothing executable."""

import io
import pickle
import pickletools
from typing import NoReturn

MAX_OPCODES = 500_000
# Neither tuples nor numbered memo slots: a few bytes of either can cost hours or gigabytes.
_PLAIN_OPCODES = frozenset(
    (
        *("PROTO", "FRAME", "STOP", "MARK", "MEMOIZE", "BINGET", "LONG_BINGET"),
        *("NONE", "NEWTRUE", "NEWFALSE", "BININT", "BININT1", "BININT2", "BINFLOAT"),
        *("SHORT_BINUNICODE", "BINUNICODE", "SHORT_BINBYTES", "BINBYTES"),
        *("EMPTY_LIST", "APPEND", "APPENDS", "EMPTY_DICT", "SETITEM", "SETITEMS"),
    )
)


class NotPlainDataError(ValueError):
    """The pickle holds something other than plain data."""


class _PlainUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise NotPlainDataError(f"{module}.{name}")


def dumps(data: object) -> bytes:
    """Pickle `data` without memoisation, so that equal data gives equal bytes."""
    buffer = io.BytesIO()
    pickler = pickle.Pickler(buffer, protocol=4)
    pickler.fast = True
    pickler.dump(data)
    return buffer.getvalue()


def loads(content: bytes) -> object:
    """Unpickle `content`. Raises `NotPlainDataError`, or another `ValueError` if it is damaged."""
    if not content.startswith(pickle.PROTO):
        raise ValueError("not a pickle")
    for opcode_count, (opcode, argument, _) in enumerate(pickletools.genops(content)):
        if opcode.name not in _PLAIN_OPCODES:
            raise NotPlainDataError(f"pickle opcode {opcode.name}")
        if opcode_count > MAX_OPCODES:
            raise ValueError(f"more than {MAX_OPCODES} pickle opcodes")
        if opcode.name == "FRAME" and int(argument or 0) > len(content):
            raise ValueError(f"a frame of {argument} bytes in a pickle of {len(content)}")
    try:
        return _PlainUnpickler(io.BytesIO(content)).load()
    except (pickle.UnpicklingError, EOFError, TypeError, AttributeError, LookupError, MemoryError) as error:
        raise ValueError(str(error)) from error
