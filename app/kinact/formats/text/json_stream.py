"""Decoding of large JSON logs in bounded memory: one value, a value per line, or an unclosed list."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
lazy import msgspec

from kinact.errors import KinactError
from kinact.formats.limits import MAX_FRAMES, MAX_JSON_BYTES, MAX_NESTING, check_limit
from kinact.formats.text.tables import open_binary, open_text
from kinact.utils.arrays import IntArray

BLOCK_LENGTH = 2**20  # characters; far more than one frame
_SEPARATORS = b", \t\r\n"
_NON_FINITE = re.compile(rb"(?:-?NaN|-?nan|-?Infinity|-?inf)(?=\s*[,\]}])")
_CONTROLS_TO_SPACES = bytes.maketrans(bytes(range(32)), b" " * 32)
_NON_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_BRACKETS_TO_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")  # as int8, 1 and -1


def count_records_if_many(path: Path) -> int:
    """Count the containers in a JSON file's first long list or object, without decoding them.

    Parameters
    ----------
    path
        The file. The result is 0 if its first block implies far fewer records than `MAX_FRAMES`.
    """
    with open_binary(path) as file:
        size = path.stat().st_size
        check_limit(path.name, size, MAX_JSON_BYTES, "bytes of JSON")
        record_count, depth, record_depth = 0, 0, None
        while size > 2 * MAX_FRAMES and (block := file.read(BLOCK_LENGTH)):
            steps = np.frombuffer(block.translate(_BRACKETS_TO_STEPS, _NON_BRACKETS), np.int8)
            depths = depth + np.cumsum(steps, dtype=np.int32)
            if not len(depths):
                break
            if record_depth is None:
                record_depth = int(depths[len(depths) // 2 :].min())
                depths = depths[np.argmax(depths > record_depth) :]
                if 2 * np.count_nonzero(depths == record_depth) * size < MAX_FRAMES * len(block):
                    return 0
            elif depths.min() < record_depth:  # the parent of the records is closed
                return record_count + int((depths[: np.argmax(depths < record_depth)] == record_depth).sum())
            record_count, depth = (
                record_count + int(np.count_nonzero(depths == record_depth)),
                int(depths[-1]),
            )
    return record_count


def iter_json_chunks(path: Path, infer_type: Callable[[Any], Any] | None = None) -> Iterator[Any]:
    """Yield a JSON file as consecutive documents, each with the file's structure and some of its records.

    `{"rate": 30, "frames": [a, b, c]}` may yield `{"rate": 30, "frames": [a, b]}` and then
    `{"rate": 30, "frames": [c]}`. Consecutive top-level values yield a list. NaN and Infinity become None.

    Parameters
    ----------
    path
        A file of at most `MAX_JSON_BYTES`. One shorter than two blocks yields one document.
    infer_type
        Returns, from the first document, a type with which to decode the others. One that does not match it
        is decoded without it.
    """
    with open_text(path, newline="") as file:
        check_limit(path.name, path.stat().st_size, MAX_JSON_BYTES, "bytes of JSON")
        pending, block_length, document_type = b"", BLOCK_LENGTH, Any
        block = file.read(block_length).encode()
        try:
            # Reading one block ahead keeps the last document as long as the others.
            while len(next_block := file.read(block_length).encode()) >= block_length:
                text = pending + block
                document, pending = _split_document(text, path.name, document_type)
                if document is None:
                    block_length *= 2
                else:
                    if infer_type and document_type is Any:
                        document_type = infer_type(document)
                    yield document
                block = next_block
            yield _decode_remainder(pending + block + next_block, path.name, document_type)
        except (ValueError, RecursionError) as error:
            # After the first document, the decoder's byte offset is not the file's.
            cause = str(error).removeprefix("JSON is malformed: ").split(" (byte" if pending else "\n")[0]
            raise KinactError(f"{path.name} is not valid JSON: {cause}. Was the file cut short?") from error


def _scan_brackets(text: bytes, name: str, *, skip_strings: bool) -> tuple[IntArray, IntArray]:
    """Return the offset of each bracket, and the nesting depth after it."""
    if skip_strings and b"\\" in text:
        text = text.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    codes = np.frombuffer(text, np.uint8)
    folded = codes | 0x20  # maps [ to { and ] to }
    offsets = np.flatnonzero((folded == ord("{")) | (folded == ord("}")))
    if skip_strings:
        offsets = offsets[np.searchsorted(np.flatnonzero(codes == ord('"')), offsets) % 2 == 0]
    depths = np.cumsum(np.where(folded[offsets] == ord("{"), 1, -1))
    if skip_strings:
        check_limit(name, int(depths.max(initial=0)), MAX_NESTING, "levels of nesting")
    return offsets, depths


def _split_document(
    text: bytes, name: str, document_type: Any, *, skip_strings: bool = False
) -> tuple[Any, bytes]:
    """Decode the complete records of `text`. Return them, or None, and the rest with its parents reopened."""
    offsets, depths = _scan_brackets(text, name, skip_strings=skip_strings)
    is_candidate = (offsets > len(text) // 2) & (np.diff(depths, prepend=0) < 0)
    is_candidate[-1:] = False  # the comma after the last bracket may be in the next block
    if not is_candidate.any():
        return None, text
    depth = int(depths[is_candidate].min())
    last = int(np.flatnonzero(is_candidate & (depths == depth))[-1])
    end, depths = int(offsets[last]) + 1, depths[: last + 1]
    try:
        if depth < 0 or depths.max() > MAX_NESTING:
            raise ValueError("its brackets do not match")
        # The open container of each level starts at the last bracket that enters that level.
        previous_depths = np.append(0, depths[:-1])
        starts = [offsets[np.flatnonzero(previous_depths == level)[-1]] for level in range(depth)]
        closers = bytes(text[start] + 2 for start in reversed(starts))  # in ASCII, ] is [ + 2 and } is { + 2
        values = _decode_values(text[:end] + closers, offsets[: last + 1][depths == 0], document_type)
    except ValueError, IndexError:
        if skip_strings:
            raise
        # This is slower, and needed only if strings contain brackets.
        return _split_document(text, name, document_type, skip_strings=True)
    return _unwrap_values(values), _reopen_containers(values[-1], depth) + text[end:].lstrip(_SEPARATORS)


def _reopen_containers(node: Any, depth: int) -> bytes:
    """Return the text that opens the last container of each level, with the scalars of the outer ones."""
    text = b""
    for level in range(1, depth + 1):
        if level == depth or not node or not isinstance(node, list | dict):
            return text + (b"[" if isinstance(node, list) else b"{")
        if isinstance(node, list):
            text, node = text + b"[", node[-1]
        else:
            last_key = next(reversed(node))
            scalars = {
                key: value for key, value in node.items() if isinstance(value, str | int | float | None)
            }
            text, node = text + msgspec.json.encode(scalars | {last_key: 0})[: -len("0}")], node[last_key]
    return text


def _decode_remainder(text: bytes, name: str, document_type: Any) -> Any:
    offsets, depths = _scan_brackets(text, name, skip_strings=True)
    record_ends = offsets[depths == 1]
    # A logger that appends "frame," to "[" leaves a comma before the closing bracket, or no bracket.
    if len(record_ends) and text[offsets[0]] == ord("[") and depths[:-1].all():
        end = record_ends[-1] + 1
        if not text[end:].strip(_SEPARATORS + b"]"):
            return _decode(text[:end] + b"]", document_type)
    return _unwrap_values(_decode_values(text, offsets[depths == 0], document_type))


def _decode_values(text: bytes, value_ends: IntArray, document_type: Any) -> list[Any]:
    """Decode the top-level values, whose closing brackets are at the offsets `value_ends`."""
    bounds = [0, *(value_ends + 1).tolist(), len(text)]
    pieces = list(filter(None, (text[start:end].strip(_SEPARATORS) for start, end in pairwise(bounds))))
    if len(pieces) == 1:
        return [_decode(pieces[0], document_type)]
    return list(_decode(b"[" + b",".join(pieces) + b"]", document_type))


def _unwrap_values(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values


@lru_cache(maxsize=4)
def _get_decoder(document_type: Any) -> Any:
    return msgspec.json.Decoder(document_type)


def _decode(text: bytes, document_type: Any) -> Any:
    with suppress(ValueError):
        return _get_decoder(document_type).decode(text)
    try:
        return msgspec.json.decode(text)
    except ValueError:
        # Python and C++ loggers write non-finite numbers, which JSON does not allow.
        strict_text = _NON_FINITE.sub(b"null", text)
        return msgspec.json.decode(strict_text.translate(_CONTROLS_TO_SPACES))
