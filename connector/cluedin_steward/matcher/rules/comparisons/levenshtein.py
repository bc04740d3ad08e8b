"""`levenshtein`: few edits, for the length, turn one value into the other."""

import numpy as np
from numpy.typing import NDArray

from cluedin_steward.bits import mix
from cluedin_steward.compiled import kernel
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.frames import Indexes
from cluedin_steward.job import Condition
from cluedin_steward.matcher.kernels.distances import Scratch, edit_distance, scratch_size
from cluedin_steward.matcher.kernels.flat_text import Chars, FlatText, Offsets, fetch_ahead, flat_text
from cluedin_steward.matcher.rules.comparisons.base import FAILS, Comparison, Similarities
from cluedin_steward.matcher.rules.comparisons.levenshtein_pieces import Pieces
from cluedin_steward.matcher.rules.key_index import Sizes
from cluedin_steward.workers import Workers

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
