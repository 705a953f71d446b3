"""Storage of JSON values as the columns of a grid."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from kinact.errors import KinactError
from kinact.formats.limits import MAX_CELLS, MAX_COLUMNS, MAX_LINES, check_limit
from kinact.formats.text.grid import Grid, is_text
from kinact.utils.arrays import FloatArray, IntArray

_MAX_EXACT_INTEGER = 2**53


@dataclass(eq=False, kw_only=True)
class JsonGrid(Grid):
    """A grid that retains the text of only those cells that a float cannot represent.

    Parameters
    ----------
    text_codes
        For each column with such cells, an index into `texts` per row. Code 0 refers to `numbers`.
    texts
        The distinct texts.
    """

    text_codes: dict[int, IntArray]
    texts: list[str]

    def get_cells(self, column: int, rows: Iterable[int] | None = None) -> list[str]:
        """See `Grid.get_cells`."""
        indices = slice(None) if rows is None else list(rows)
        numbers = self.numbers[indices, column].tolist()
        codes = self.text_codes[column][indices].tolist() if column in self.text_codes else [0] * len(numbers)
        return [
            self.texts[code] if code or number != number else repr(number).removesuffix(".0")
            for code, number in zip(codes, numbers, strict=True)
        ]

    def encode_columns(self, columns: Sequence[int]) -> tuple[IntArray, list[str]]:
        """See `Grid.encode_columns`."""
        if not self.text_columns.issuperset(columns):
            return super().encode_columns(columns)
        codes = np.column_stack([self.text_codes[column] for column in columns])
        is_used = np.zeros(len(self.texts), bool)
        is_used[codes] = True
        compact_codes = (np.cumsum(is_used) - 1).astype(np.int32)
        return compact_codes[codes], [self.texts[code] for code in np.flatnonzero(is_used).tolist()]


class JsonGridBuilder:
    """Accumulates columns, one chunk of rows at a time.

    Parameters
    ----------
    name
        The file name.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self._columns: dict[str, int] = {}
        self._text_codes: defaultdict[Any, int] = defaultdict(count(1).__next__, {None: 0})
        self._pending: list[tuple[list[int], IntArray, FloatArray | None, IntArray | None]] = []
        self._chunks: list[tuple[FloatArray, dict[int, IntArray]]] = []
        self._row_count = 0

    def add_values(self, titles: Sequence[str], rows: IntArray, values: Sequence[Any] | FloatArray) -> bool:
        """Store values in the current chunk. Return False, storing nothing, if one is a list or an object.

        Parameters
        ----------
        titles
            The column titles.
        rows
            Increasing row indices in the chunk.
        values
            Decoded JSON values: for each row in turn, one per title.
        """
        numbers, codes = None, None
        with suppress(ValueError, TypeError, OverflowError):
            numbers = values if isinstance(values, np.ndarray) else np.fromiter(values, float, len(values))
        if numbers is None or (numbers is not values and np.fmax.reduce(numbers) >= _MAX_EXACT_INTEGER):
            try:
                codes = np.fromiter(map(self._text_codes.__getitem__, values), np.int32, len(values))
            except TypeError:
                return False
        columns = [self._columns.setdefault(title, len(self._columns)) for title in titles]
        self._pending.append((columns, rows, numbers, codes))
        check_limit(self._name, len(self._columns), MAX_COLUMNS, "different keys")
        return True

    def finish_chunk(self, order: IntArray) -> None:
        """Append the current chunk to the grid.

        Parameters
        ----------
        order
            The chunk's row indices in file order.
        """
        self._row_count += len(order)
        check_limit(self._name, self._row_count, MAX_LINES, "records or more")
        check_limit(self._name, self._row_count * len(self._columns), MAX_CELLS, "values or more")
        numbers = np.full((len(self._columns), len(order)), np.nan)
        text_codes: dict[int, IntArray] = {}
        for columns, rows, values, codes in self._pending:
            if values is not None:
                indices = (columns, slice(None)) if len(rows) == len(order) else np.ix_(columns, rows)
                numbers[indices] = values.reshape(len(rows), -1).T
            if codes is not None:
                for index, column in enumerate(columns):
                    text_codes.setdefault(column, np.zeros(len(order), np.int32))[rows] = codes[
                        index :: len(columns)
                    ]
        self._chunks.append((numbers.T[order], {column: c[order] for column, c in text_codes.items()}))
        self._pending = []

    def build_grid(self) -> JsonGrid:
        """Return the grid of all chunks."""
        if len(self._columns) < 3:
            raise KinactError(
                f"{self._name} holds no skeletons. Kinact expects frames whose joints have an x, y and z."
            )
        numbers = np.empty((self._row_count, len(self._columns)))
        text_codes: defaultdict[int, IntArray] = defaultdict(lambda: np.zeros(self._row_count, np.int32))
        end = self._row_count
        while self._chunks:  # each chunk is freed as it is copied
            chunk, chunk_codes = self._chunks.pop()
            rows, end = slice(end - len(chunk), end), end - len(chunk)
            numbers[rows, : chunk.shape[1]] = np.where(np.isinf(chunk), np.nan, chunk)
            numbers[rows, chunk.shape[1] :] = np.nan
            for column, codes in chunk_codes.items():
                text_codes[column][rows] = codes
        grid = JsonGrid(
            name=self._name,
            header=list(self._columns),
            numbers=numbers,
            line_numbers=range(1, self._row_count + 1),
            row_noun="record",
            text_codes=dict(text_codes),
            texts=["" if value is None else " ".join(str(value).split()) for value in self._text_codes],
        )
        _classify_text_cells(grid)
        return grid


def _classify_text_cells(grid: JsonGrid) -> None:
    """Fill in the numbers among the text cells, and find the text columns and the invalid cells."""
    is_word = np.array(list(map(is_text, grid.texts)))
    values = np.array([_parse_number(text) for text in grid.texts])
    for column, codes in grid.text_codes.items():
        has_word = is_word[codes]
        np.copyto(grid.numbers[:, column], values[codes], where=codes > 0)
        if has_word.sum() > np.isfinite(grid.numbers[:, column]).sum():
            grid.text_columns |= {column}
        elif has_word.any():
            grid.invalid_rows[column] = int(has_word.argmax())


def _parse_number(text: str) -> float:
    try:
        return number if np.isfinite(number := float(text)) else np.nan
    except ValueError:
        return np.nan
