"""`jaro_winkler`: the values share most characters, in about the same order, above all at the start."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cluedin_steward.columns.frames import Flags, Indexes
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job import Condition
from cluedin_steward.matcher.flat_text import Chars, Offsets, fetch_ahead, flat_text
from cluedin_steward.matcher.rules.comparisons.base import Comparison, Similarities, percent
from cluedin_steward.matcher.rules.indexes import KeyRecipe, Keys, Sizes
from cluedin_steward.matcher.rules.spelling import (
    WINKLER_PREFIX,
    WINKLER_WEIGHT,
    Scratch,
    SpellingIndex,
    bits_of_characters,
    jaro_winkler,
    scratch_size,
)
from cluedin_steward.runtime.compiled import kernel
from cluedin_steward.runtime.workers import Workers

_PREFIXES = np.arange(WINKLER_PREFIX + 1)
# The index solves the formula for the matches, which rounds differently, and it must lose no pair.
_ROOM_FOR_ROUNDING = 1e-10
_MOST_GROUPS = 6
"""With more groups of bits than this, each has too few to narrow the search."""


class JaroWinkler(Comparison):
    def __init__(self, condition: Condition, field: FieldValues) -> None:
        super().__init__(condition, field)
        self.text = flat_text(field.values)
        self.scratch_size = scratch_size(self.text)
        self.nanoseconds = 40 + 8 * len(self.text.chars) / max(1, len(field.values))

    def similarity(self, left: Indexes, right: Indexes) -> Similarities:
        return self.passing(self._measure(left, right))

    def amounts(self, left: Indexes, right: Indexes) -> NDArray[np.int64]:
        return percent(self._measure(left, right), self.tolerance)

    def finding(self, amount: int) -> str:
        return f"is {amount}% alike"

    def indexes(self) -> list["SharedCharacters"]:
        return [SharedCharacters(self)]

    def key_statistics(self) -> Keys:
        return bits_of_characters(self.text)

    def portable_indexes(self, statistics: Keys) -> list["SharedCharacters"]:
        return [SharedCharacters(self, statistics)]

    def _measure(self, left: Indexes, right: Indexes) -> Similarities:
        return _similarities(*self.text, left, right, np.zeros(self.scratch_size, np.int64))


class _Shelf(NamedTuple):
    size: int | None
    """None for the shelf of all the lengths that bits cannot help with."""
    groups: tuple[int, ...]
    """For each length of shared prefix, the groups of bits: 0 files nothing, 1 files by the prefix alone."""


class SharedCharacters(SpellingIndex):
    """An index by shared characters. Two lengths and a common prefix bound how many may be unshared.

    If that is d, the signatures differ in at most d bits, so one of d + 1 groups of their bits is equal.
    """

    def __init__(self, comparison: JaroWinkler, bits: Keys | None = None) -> None:
        super().__init__(f"the characters of {comparison.field.name}", comparison.text, bits)
        bonus = WINKLER_WEIGHT * _PREFIXES[:, None]
        self.least_jaro = (comparison.floor - _ROOM_FOR_ROUNDING - bonus) / (1 - bonus)

    def can_pair(self, size: int, others: Sizes) -> Flags:
        return self.most_unshared(size, others).max(axis=0) >= 0

    def shelf(self, size: int, partners: Sizes, count: int) -> _Shelf:
        budgets = self._budgets(size, partners)
        groups = np.where(budgets < 0, 0, np.maximum(budgets + 1, 2))
        if groups[groups > 0].min() > _MOST_GROUPS:
            return _Shelf(None, (1,) * len(_PREFIXES))
        return _Shelf(size, tuple(np.where(groups > _MOST_GROUPS, 1, groups).tolist()))

    def filing(self, size: int, partners: Sizes, shelf: _Shelf) -> KeyRecipe:
        return self._keys(shelf, np.where(size >= _PREFIXES, _MOST_GROUPS, -1))

    def probing(self, size: int, partners: Sizes, shelf: _Shelf) -> KeyRecipe:
        return self._keys(shelf, self._budgets(size, partners))

    def _keys(self, shelf: _Shelf, budgets: Sizes) -> KeyRecipe:
        rows = [
            (prefix, prefix * _MOST_GROUPS + group, budget, _every_nth_bit(groups, group))
            for prefix, (groups, budget) in enumerate(zip(shelf.groups, budgets.tolist(), strict=True))
            for group in range(min(groups, budget + 1))
        ]
        return self.recipe(0, *np.array(rows, np.uint64).T)

    def most_unshared(self, size: int, others: Sizes) -> Sizes:
        """[prefix, other]: the most unshared characters, or -1. It assumes that none is out of order."""
        matches = (
            np.ceil((3 * self.least_jaro - 1) * (size * others) / (size + others)).clip(0).astype(np.int64)
        )
        possible = np.maximum(matches, _PREFIXES[:, None]) <= np.minimum(size, others)
        return np.where(possible, size + others - 2 * matches, -1)

    def _budgets(self, size: int, partners: Sizes) -> Sizes:
        """For each prefix, the most unshared characters, or -1 if a shorter prefix allows as many."""
        unshared = self.most_unshared(size, partners)
        return np.where(np.diff(unshared, axis=0, prepend=-1) > 0, unshared, -1).max(axis=1)


def _every_nth_bit(groups: int, group: int) -> int:
    """A lone group is keyed by no bits, since it may stand for any number of differences."""
    return sum(1 << bit for bit in range(group, 64, groups)) if groups > 1 else 0


def prepare(condition: Condition, field: FieldValues, workers: Workers) -> JaroWinkler:
    return JaroWinkler(condition, field)


@kernel
def _similarities(
    offsets: Offsets, chars: Chars, left: Indexes, right: Indexes, scratch: Scratch
) -> Similarities:
    similarities = np.empty(len(left))
    for pair in range(len(left)):
        fetch_ahead(offsets, chars, left, pair)
        fetch_ahead(offsets, chars, right, pair)
        a, b = left[pair], right[pair]
        first, second = chars[offsets[a] : offsets[a + 1]], chars[offsets[b] : offsets[b + 1]]
        similarities[pair] = jaro_winkler(first, second, scratch)
    return similarities
