"""`nickname`: the first words are equal or one is a nickname of the other, and the rest is equal."""

import copy
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cluedin_steward.columns.arrays import encode, lengths, texts
from cluedin_steward.columns.frames import Indexes
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job import Condition
from cluedin_steward.kinds.comparing.given_names import nickname_pairs
from cluedin_steward.matcher.links import Pairs, among, distinct_pairs, pack, unpack
from cluedin_steward.matcher.order import text_hashes
from cluedin_steward.matcher.rules.comparisons.base import FAILS, Comparison, Similarities
from cluedin_steward.matcher.rules.comparisons.first_token import first_words
from cluedin_steward.matcher.rules.indexes import KeyIndex, KeyRecipe, Keys, Sizes
from cluedin_steward.runtime.workers import Workers

_FINDINGS = ("differs by more than a nickname", "differs only by a nickname", "is the same")
# Any large odd number would do. It keeps `a b` from having the key of `b a`.
_REST_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
# For each of the findings. A nickname ranks below the same name, and above a name that only sounds alike.
_SCORES = np.array([FAILS, 0.8, 1.0])


class _KnownNames(NamedTuple):
    names: pa.Array
    related: Pairs
    """Sorted, each both ways round, and each name with itself."""


class Nickname(Comparison):
    nanoseconds = 60.0

    def __init__(self, condition: Condition, field: FieldValues) -> None:
        super().__init__(condition, field)
        known, self.related = _known_names()
        words = first_words(field.values)
        self.usable = lengths(words) > 0
        # The known names come first, so they keep the numbers that `related` has for them.
        self.name_texts, numbers = encode(pa.concat_arrays([known, pc.utf8_lower(words)]))
        self.names = numbers[len(known) :]
        rests = pc.replace_substring_regex(pc.utf8_trim_whitespace(field.values), r"^[^\pZ\s]*[\pZ\s]*", "")
        self.rest_texts, self.rests = encode(rests)

    def similarity(self, left: Indexes, right: Indexes) -> Similarities:
        return _SCORES[self.amounts(left, right)]

    def amounts(self, left: Indexes, right: Indexes) -> NDArray[np.int64]:
        ours, theirs = self.names[left], self.names[right]
        closeness = np.where(ours == theirs, 2, among(pack(ours, theirs), self.related))
        return np.where(self.rests[left] == self.rests[right], closeness, 0)

    def finding(self, amount: int) -> str:
        return _FINDINGS[amount]

    def indexes(self) -> list["RelatedNames"]:
        return [RelatedNames(self)]

    def portable_indexes(self, statistics: None) -> list["RelatedNames"]:
        return self.indexes()

    def loosened(self, linked: Indexes) -> "Nickname":
        """Two steps: Bill also meets Will, through William."""
        loose = copy.copy(self)
        loose.related = _related_through_a_third()
        return loose


class RelatedNames(KeyIndex):
    """An index in which a value is filed under its first word, and looks up each related name.

    A value's size is the number of those names.
    """

    def __init__(self, comparison: Nickname) -> None:
        self.name, self.comparison = f"the nicknames of {comparison.field.name}", comparison
        subjects, self.related = unpack(comparison.related)
        self.starts = np.searchsorted(subjects, comparison.names)
        self.sizes = (np.searchsorted(subjects, comparison.names, side="right") - self.starts).clip(1)
        self.signatures = np.zeros(len(self.sizes), np.uint64)
        self.name_keys = text_hashes(comparison.name_texts)
        self.rest_keys = text_hashes(comparison.rest_texts) * _REST_MULTIPLIER

    def filing(self, size: int, partners: Sizes, shelf: None) -> KeyRecipe:
        return KeyRecipe(partial(self._keys, 1), np.zeros(1, np.int64))

    def probing(self, size: int, partners: Sizes, shelf: None) -> KeyRecipe:
        return KeyRecipe(partial(self._keys, size), np.zeros(size, np.int64))

    def _keys(self, count: int, codes: Indexes) -> Keys:
        if count == 1:
            names = self.comparison.names[codes, None]
        else:
            names = self.related[self.starts[codes, None] + np.arange(count)]
        return self.rest_keys[self.comparison.rests[codes, None]] + self.name_keys[names]


def prepare(condition: Condition, field: FieldValues, workers: Workers) -> Nickname:
    return Nickname(condition, field)


@cache
def _known_names() -> _KnownNames:
    names, codes = encode(texts(name for pair in nickname_pairs() for name in pair))
    full, short = codes[::2], codes[1::2]
    both_ways = np.concatenate([pack(full, short), pack(short, full), pack(codes, codes)])
    return _KnownNames(names, distinct_pairs(both_ways))


@cache
def _related_through_a_third() -> Pairs:
    thirds, names = unpack(_known_names().related)
    circles = np.split(names, np.flatnonzero(np.diff(thirds)) + 1)
    return distinct_pairs(np.concatenate([pack(circle[:, None], circle).ravel() for circle in circles]))
