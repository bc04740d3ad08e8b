"""`levenshtein`: few edits, for the length, turn one value into the other.

The index is after Li, Deng, Wang and Feng, "Pass-Join", VLDB 2011.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cluedin_steward.columns.frames import Flags, Indexes
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job import Condition
from cluedin_steward.matcher.flat_text import Chars, FlatText, Offsets, fetch_ahead, flat_text
from cluedin_steward.matcher.rules.comparisons.base import FAILS, Comparison, Similarities
from cluedin_steward.matcher.rules.indexes import KeyRecipe, Sizes
from cluedin_steward.matcher.rules.spelling import Scratch, SpellingIndex, edit_distance, scratch_size
from cluedin_steward.runtime.bits import mix
from cluedin_steward.runtime.compiled import kernel
from cluedin_steward.runtime.workers import Workers

# Up to here pinned pieces take so few look-ups that they always pay.
_FEW_EDITS = 6
# A narrower piece would be found anywhere in too many values, and a wider one is no rarer for its cost.
_TELLING_WIDTH, _WIDEST = 8, 32
# Long values of near lengths share a table, so that there are few tables to probe.
_BANDS_IN_A_DOUBLING = 8
# The values from which the cuts are chosen. A length that has no more than these is cut evenly.
_SAMPLED = 1000
# Every place counts a little, so that a stretch which all values share still has a width.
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


# More than any length, yet safe to add and multiply in 64 bits.
_UNLIMITED = 1 << 40
_LONG = 24
"""From about this length, a 64-bit signature lets most unlike pairs through."""


class Levenshtein(Comparison):
    def __init__(self, condition: Condition, field: FieldValues) -> None:
        super().__init__(condition, field)
        self.text = flat_text(field.values)
        self.lengths = np.diff(self.text.offsets)
        self.scratch_size = scratch_size(self.text)
        mean_length = len(self.text.chars) // max(1, len(self.lengths))
        self.nanoseconds = 40.0 + 4 * mean_length
        self.bigrams = _bigram_counts(self.text, mean_length) if mean_length >= _LONG else None

    def edits_between(self, first: Sizes | int, second: Sizes) -> Sizes:
        """The edits allowed between values of these lengths. Negative where the lengths rule a pair out."""
        most = _limit(self.condition.max_edits), _limit(self.condition.max_length_difference)
        first = np.full_like(second, first) if np.isscalar(first) else np.asarray(first)
        return _edits_between(first, second, 1.0 - self.floor, *most)

    def similarity(self, left: Indexes, right: Indexes) -> Similarities:
        longer, limits = self._limits(left, right)
        edits = self._edits(left, right, limits)
        return np.where(edits <= limits, 1 - edits / longer, FAILS)

    def cost(self, left: Indexes, right: Indexes) -> float:
        longer, limits = self._limits(left, right)
        steps = np.minimum(longer, 64 + limits) * (1 + limits // 48)
        return 40.0 * len(left) + 4.0 * steps[limits >= 0].sum()

    def amounts(self, left: Indexes, right: Indexes) -> NDArray[np.int64]:
        # Nearly all pairs that are asked about passed, and a limit makes long ones far quicker to measure.
        limits = self.edits_between(self.lengths[left], self.lengths[right])
        edits = self._edits(left, right, limits)
        over = np.flatnonzero(edits > limits)
        edits[over] = self._edits(left[over], right[over], np.full(len(over), _UNLIMITED, np.int64))
        return edits

    def finding(self, amount: int) -> str:
        return f"differs by {amount:,} {'edit' if amount == 1 else 'edits'}" if amount else "is the same"

    def indexes(self) -> list[Pieces]:
        return [Pieces(f"pieces of {self.field.name}", self.text, self.edits_between)]

    def portable_indexes(self, statistics: None) -> list[Pieces]:
        return self.indexes()

    def _limits(self, left: Indexes, right: Indexes) -> tuple[Sizes, Sizes]:
        """Each pair's longer length, and the edits it is allowed: negative if it surely needs more."""
        first, second = self.lengths[left], self.lengths[right]
        limits = self.edits_between(first, second)
        if self.bigrams is not None:
            _rule_out_by_bigrams(self.bigrams, left, right, limits)
        return np.maximum(first, second), limits

    def _edits(self, left: Indexes, right: Indexes, limits: Sizes) -> NDArray[np.int64]:
        return _edit_distances(*self.text, left, right, limits, np.zeros(self.scratch_size, np.int64))


def prepare(condition: Condition, field: FieldValues, workers: Workers) -> Levenshtein:
    return Levenshtein(condition, field)


def _limit(option: int | None) -> int:
    return _UNLIMITED if option is None else min(option, _UNLIMITED)


@kernel
def _edits_between(first: Sizes, second: Sizes, share: float, most_edits: int, most_gap: int) -> Sizes:
    allowed = np.empty(len(second), np.int64)
    for pair in range(len(second)):
        edits = min(int(np.floor(share * max(first[pair], second[pair]))), most_edits)
        allowed[pair] = edits if abs(first[pair] - second[pair]) <= min(edits, most_gap) else -1
    return allowed


@kernel
def _edit_distances(
    offsets: Offsets, chars: Chars, left: Indexes, right: Indexes, limits: Sizes, scratch: Scratch
) -> NDArray[np.int64]:
    edits = np.empty(len(left), np.int64)
    for pair in range(len(left)):
        fetch_ahead(offsets, chars, left, pair)
        fetch_ahead(offsets, chars, right, pair)
        a, b = left[pair], right[pair]
        first, second = chars[offsets[a] : offsets[a + 1]], chars[offsets[b] : offsets[b + 1]]
        edits[pair] = edit_distance(first, second, limits[pair], scratch)
    return edits


def _bigram_counts(text: FlatText, mean_length: int) -> NDArray[np.uint8]:
    """For each value, how often it has each hash of two neighbouring characters."""
    counts = np.zeros((len(text.offsets) - 1, min(2 << mean_length.bit_length(), 1024)), np.uint8)
    _count_bigrams(*text, counts)
    return counts


@kernel
def _count_bigrams(offsets: Offsets, chars: Chars, counts: NDArray[np.uint8]) -> None:
    mask = np.uint64(counts.shape[1] - 1)
    for value in range(len(counts)):
        for place in range(offsets[value] + 1, offsets[value + 1]):
            column = mix(np.uint64(chars[place - 1] << 21 | chars[place])) & mask
            counts[value, column] += counts[value, column] < 255


@kernel
def _rule_out_by_bigrams(counts: NDArray[np.uint8], left: Indexes, right: Indexes, limits: Sizes) -> None:
    """Drop the pairs whose bigrams differ too much. An edit removes at most two and adds at most two."""
    for pair in range(len(left)):
        if limits[pair] >= 0:
            a, b = np.uint32(left[pair]), np.uint32(right[pair])
            unshared = np.uint32(0)
            for column in range(counts.shape[1]):
                gap = np.int32(counts[a, column]) - np.int32(counts[b, column])
                unshared = np.uint32(unshared + abs(gap))
            if unshared > 4 * limits[pair]:
                limits[pair] = -1
