"""The index of `levenshtein`, after Li, Deng, Wang and Feng, "Pass-Join", VLDB 2011."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cluedin_steward.frames import Flags
from cluedin_steward.matcher.kernels.flat_text import FlatText
from cluedin_steward.matcher.rules.key_index import KeyRecipe, Sizes
from cluedin_steward.matcher.rules.spelling_index import SpellingIndex

_FEW_EDITS = 6
_TELLING_WIDTH, _WIDEST = 8, 32
_BANDS_IN_A_DOUBLING = 8
_SAMPLED = 1000
_LEAST_INFORMATION = 0.1


class _Pinned(NamedTuple):
    """Values of one length, cut at these places. A piece counts only near its own place."""

    bounds: tuple[int, ...]


class _Floating(NamedTuple):
    """Values of near lengths, cut to pieces of one width. A piece counts anywhere; at width 0, always."""

    width: int
    band: int


class Pieces(SpellingIndex):
    """An index of pieces of values. Any k edits leave one of k + 1 pieces whole in the other value."""

    def __init__(self, name: str, text: FlatText, edits_between: Callable[[int, Sizes], Sizes]) -> None:
        super().__init__(name, text)
        self.edits_between = edits_between

    def can_pair(self, size: int, others: Sizes) -> Flags:
        return self.edits_between(size, others) >= 0

    def shelf(self, size: int, partners: Sizes, count: int) -> _Pinned | _Floating:
        pieces = int(self.edits_between(size, partners).max()) + 1
        width = size // pieces
        # Pinned pieces take about pieces² / 2 look-ups, which pay only if they spare as many checks.
        if width and (pieces <= _FEW_EDITS + 1 or (width < _TELLING_WIDTH and 4 * count > pieces**2)):
            information = self._information(size) if count > _SAMPLED and pieces > 1 else np.ones(size)
            return _Pinned(_even_bounds(information, pieces))
        width = min(width - width % 4, _WIDEST) if width >= _TELLING_WIDTH else 0
        return _Floating(width, int(_BANDS_IN_A_DOUBLING * math.log2(size)))

    def filing(self, size: int, partners: Sizes, shelf: _Pinned | _Floating) -> KeyRecipe:
        if isinstance(shelf, _Pinned):
            return self.recipe(shelf.bounds[:-1], np.diff(shelf.bounds), shelf.bounds[:-1], 0)
        pieces = self.edits_between(size, partners).max() + 1 if shelf.width else 1
        return self.recipe(np.arange(pieces) * size // pieces, shelf.width, 0, 0)

    def probing(self, size: int, partners: Sizes, shelf: _Pinned | _Floating) -> KeyRecipe:
        edits = self.edits_between(size, partners)
        # A substitution leaves two characters unshared; an insertion or deletion, one.
        budget = (2 * edits - np.abs(size - partners)).max()
        if isinstance(shelf, _Floating):
            return self.recipe(
                np.arange(size - shelf.width + 1 if shelf.width else 1), shelf.width, 0, budget
            )
        starts, widths, labels = _places_of_pieces(size, int(edits[0]), shelf.bounds).T
        return self.recipe(starts, widths, labels, budget)

    def _information(self, size: int) -> NDArray[np.float64]:
        """How much each place tells values of this length apart, given the place before.

        A piece that is nothing but `@gmail.com` would propose nearly every pair.
        """
        values = np.flatnonzero(self.sizes == size)
        values = values[:: 1 + len(values) // _SAMPLED]
        chars = self.text.chars[self.text.offsets[values, None] + np.arange(size)].astype(np.int64)
        before = np.pad(chars, ((0, 0), (1, 0)))[:, :-1]
        return np.log(_agreements(before) / _agreements(before << 21 | chars)) + _LEAST_INFORMATION


def _agreements(table: NDArray[np.int64]) -> np.ndarray:
    """For each column, the number of pairs of rows that agree in it."""
    keys, counts = np.unique(np.arange(table.shape[1]) << 42 | table, return_counts=True)
    return np.bincount(keys >> 42, counts**2)


def _even_bounds(information: NDArray[np.float64], pieces: int) -> tuple[int, ...]:
    """Cuts that give each piece about the same information, and at least one character."""
    before = np.concatenate([[0], information.cumsum()])
    bounds = [0]
    for left in range(pieces, 0, -1):
        start = bounds[-1]
        nearest = np.abs(before - before[start] - (before[-1] - before[start]) / left).argmin()
        bounds.append(min(max(int(nearest), start + 1), len(information) - left + 1))
    return tuple(bounds)


def _places_of_pieces(size: int, edits: int, bounds: tuple[int, ...]) -> NDArray[np.int64]:
    """Rows of start, width and label. Some whole piece has as many edits before it as it has pieces."""
    growth = size - bounds[-1]
    rows = []
    for piece in range(edits + 1):
        start, width, after = bounds[piece], bounds[piece + 1] - bounds[piece], edits - piece
        first = max(start - piece, start + growth - after, 0)
        last = min(start + piece, start + growth + after, size - width)
        rows += [(place, width, start) for place in range(first, last + 1)]
    return np.array(rows, np.int64).reshape(-1, 3)
