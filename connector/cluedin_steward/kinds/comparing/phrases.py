"""Values made of words: names of organisations and things, addresses, and any other text."""

from functools import cache
from typing import ClassVar

import numpy as np
import pyarrow as pa

from cluedin_steward.columns.arrays import matches, not_ascii
from cluedin_steward.columns.frames import Flags, Indexes, Scores
from cluedin_steward.kinds.comparing.alignment import (
    AFFILIATE,
    CODE,
    FILLER,
    LETTER,
    NUMBER,
    PLAIN,
    QUANTITY,
    TRADE,
    Detail,
    WeightedWords,
    align,
)
from cluedin_steward.kinds.comparing.comparer import (
    NO_KEY,
    WHOLE,
    Agreement,
    Comparer,
    Expected,
    ExpectedLevels,
    KeySet,
    Levels,
    Values,
    first_level,
    sketch_ranges,
)
from cluedin_steward.kinds.comparing.counts import Counts, number_of, table_of
from cluedin_steward.kinds.comparing.levels import Level
from cluedin_steward.kinds.comparing.spelling import Bytes, Hashes, Offsets, combine, hash_of, hash_ranges
from cluedin_steward.kinds.comparing.words import (
    UNSEEN_VALUES,
    Words,
    count_words,
    hashes_of_words,
    split_words,
)
from cluedin_steward.kinds.word_lists import word_lists
from cluedin_steward.runtime.compiled import kernel

# In bits. A word such as "of" says little, even in a table that seldom has it.
_FILLER_RARITY = 1.5
_RAREST_WORD = KeySet("rarest word", 0.6, 0.4, 0.2)
_RARE_WORDS = KeySet("rare words", 0.95, 0.9, 0.5)
_WORD_PAIRS = KeySet("word pairs", 0.8, 0.75, 0.2)
_ENDS = KeySet("ends", 0.9, 0.5, 0.5)
# Enough to make a small block, and few enough that a typo seldom falls within them.
_LETTERS_AT_AN_END = 7
_MOST_DIGITS = 4
"""A longer number is a code, such as a supplier's number, and no place in a series."""


class Phrases(Comparer):
    LEVELS: ClassVar[ExpectedLevels] = {
        Level.SAME: Expected(0.45, 1),
        Level.REARRANGED: Expected(0.04, 0.2),
        Level.TYPO: Expected(0.1, 1),
        Level.LONGER: Expected(0.13, 8),
        Level.MOST_WORDS: Expected(0.08, 15),
        Level.SOME_WORDS: Expected(0.08, 150),
        Level.OTHER_NUMBER: Expected(0.02, 20),
        Level.FEW_WORDS: Expected(0.04, 2000),
        Level.OTHER_SCRIPT: Expected(0.005, 300),
        Level.DIFFERENT: Expected(0.055, np.inf),
    }
    KEY_SETS: ClassVar[tuple[KeySet, ...]] = (WHOLE, _RAREST_WORD, _RARE_WORDS, _WORD_PAIRS, _ENDS)

    def __init__(self, values: Values) -> None:
        super().__init__(values)
        words = self._split(values)
        self._is_foreign = has_letters(values.texts, r"[^\p{Latin}\P{L}]")
        self.word_counts = counts = values.word_counts or count_words(words, is_shard=values.is_shard)
        total = counts.values + UNSEEN_VALUES
        self.counts = counts.words.of(words.hashes)
        rarity = np.log2(np.float32(total) / self.counts, dtype=np.float32).clip(0.5)
        sorts = _sorts_of(words, _listed_words(), _number_hashes())
        rarity[sorts == FILLER] = np.minimum(rarity[sorts == FILLER], _FILLER_RARITY)
        self.words, self.weighted = words, WeightedWords(words, rarity, sorts, counts.trigram_weights)

    def _split(self, values: Values) -> Words:
        return split_words(values.texts)

    def rarity(self) -> Scores:
        """For each value, the sum of its words' rarities."""
        totals = np.concatenate([[0], np.cumsum(np.rint(self.weighted.rarity * 16), dtype=np.float64)])
        return (np.diff(totals[self.words.first]) / 16).astype(np.float32)

    def compare(self, left: Indexes, right: Indexes) -> Agreement:
        similarity, details = self.aligned(left, right)
        return Agreement(self._levels(left, right, details.T), similarity)

    def aligned(self, left: Indexes, right: Indexes) -> tuple[Scores, Scores]:
        """Each pair's similarity, and a row of each `Detail` for it."""
        details = align(self.weighted, left, right)
        covered = details[:, Detail.LEAST_COVERED] + details[:, Detail.MOST_COVERED]
        similarity = np.where(left == right, 1, covered / 2 + details[:, Detail.TRIGRAM_COSINE] - 1)
        return similarity.astype(np.float32), details

    def _levels(self, left: Indexes, right: Indexes, details: Scores) -> Levels:
        covered = (details[Detail.LEAST_COVERED] + details[Detail.MOST_COVERED]) / 2
        has_same_words = (details[Detail.MOST_UNMATCHED_WORDS] == 0) & (covered > 0.4)
        likeness = np.maximum(covered, details[Detail.TRIGRAM_COSINE])
        return first_level(
            (Level.SAME, left == right),
            (Level.REARRANGED, has_same_words & (details[Detail.LOOSE_WORDS] == 0)),
            (Level.TYPO, has_same_words),
            (Level.OTHER_NUMBER, (details[Detail.LEAST_UNMATCHED_NUMBER] > 0) & (covered > 0.4)),
            (
                Level.LONGER,
                (details[Detail.LEAST_UNMATCHED_WORDS] == 0) & (details[Detail.MOST_COVERED] > 0.6),
            ),
            (Level.MOST_WORDS, likeness > 0.6),
            (Level.SOME_WORDS, likeness > 0.3),
            (Level.OTHER_SCRIPT, self._is_foreign[left] != self._is_foreign[right]),
            (Level.FEW_WORDS, likeness > 0.1),
        )

    def keys(self, key_set: KeySet, codes: Indexes) -> Hashes:
        letters, edges, first, hashes = self.words
        starts, ends = edges[first[codes]], edges[first[codes + 1]]
        if key_set is WHOLE:
            return np.where(ends > starts, hash_ranges(letters, starts, ends), self.hashes[codes])[:, None]
        if key_set is _ENDS:
            size = np.minimum((ends - starts + 1) // 2, _LETTERS_AT_AN_END)
            both = [hash_ranges(letters, start, start + size) for start in (starts, ends - size)]
            return np.where((size > 1)[:, None], np.column_stack(both), NO_KEY)
        # A word that no other value has would find nothing, unless the very same value.
        merit = np.where(self.counts > 1, self.weighted.rarity, np.float32(0.1))
        if key_set is _WORD_PAIRS:
            pairs, merits = combine(hashes[:-1], hashes[1:]), merit[:-1] + merit[1:]
            return _best(pairs, merits, first[codes], first[codes + 1] - 1, 5)
        return _best(hashes, merit, first[codes], first[codes + 1], 1 if key_set is _RAREST_WORD else 6)

    def sketches(self) -> Hashes:
        letters, edges, first, _ = self.words
        return sketch_ranges(letters, edges[first[:-1]], edges[first[1:]])


class Addresses(Phrases):
    LEVELS: ClassVar[ExpectedLevels] = {
        Level.SAME: Expected(0.5, 1),
        Level.SAME_HOUSE: Expected(0.27, 1),
        Level.OTHER_UNIT: Expected(0.02, 0.5),
        Level.SIMILAR: Expected(0.07, 60),
        Level.SAME_STREET: Expected(0.05, 30),
        Level.DIFFERENT: Expected(0.09, np.inf),
    }

    def __init__(self, values: Values) -> None:
        super().__init__(values)
        first, hashes = self.words.first, np.append(self.words.hashes, NO_KEY)
        numbers = np.append(np.flatnonzero(self.weighted.sorts >= NUMBER), len(hashes) - 1)
        house = numbers[np.searchsorted(numbers, first[:-1])]
        self._houses = np.where(house < first[1:], hashes[house], NO_KEY)
        # Aligned words miss a unit that is a letter, or that has the number of its house.
        is_mark = (self.weighted.sorts == NUMBER) | (np.diff(self.words.edges) == 1)
        self._mark_counts, self._marks = (
            np.diff(np.concatenate([np.zeros(1, each.dtype), np.cumsum(each, dtype=each.dtype)])[first])
            for each in (is_mark.astype(np.int32), self.words.hashes * is_mark)
        )

    def _levels(self, left: Indexes, right: Indexes, details: Scores) -> Levels:
        one, other = self._houses[left], self._houses[right]
        has_numbers = (one != NO_KEY) & (other != NO_KEY)
        other_numbers = details[Detail.LEAST_UNMATCHED_NUMBER] > 0
        # One address may be a fuller form of the other, so the side that is better covered counts.
        covered, unmatched = details[Detail.MOST_COVERED], details[Detail.LEAST_UNMATCHED_WORDS]
        is_alike = (covered > 0.7) | ((unmatched == 0) & (covered > 0.5))
        has_house = details[Detail.RAREST_SHARED_NUMBER] > 0
        has_other_mark = (self._mark_counts[left] == self._mark_counts[right]) & (
            self._marks[left] != self._marks[right]
        )
        return first_level(
            (Level.OTHER_UNIT, has_other_mark & is_alike & has_house & ~other_numbers),
            (Level.SAME, (left == right) | (details[Detail.LEAST_COVERED] > 0.94)),
            (Level.SAME_HOUSE, is_alike & ~other_numbers & has_house & (details[Detail.FEWEST_WORDS] > 1)),
            (Level.SAME_HOUSE, (details[Detail.LEAST_COVERED] > 0.7) & (one == other) & ~other_numbers),
            (Level.OTHER_UNIT, has_numbers & (one == other) & other_numbers & (covered > 0.55)),
            (Level.SAME_STREET, other_numbers & (unmatched <= 1) & (covered > 0.3)),
            (Level.SIMILAR, (covered > 0.55) | (details[Detail.TRIGRAM_COSINE] > 0.45)),
        )


def has_letters(values: pa.Array, letters: str) -> Flags:
    """Whether each value has any of these letters, none of which is ASCII."""
    found = not_ascii(values)
    if found.any():
        found[found] = matches(values.filter(pa.array(found)), letters)
    return found


@cache
def _listed_words() -> Counts:
    """A word's sort, or minus its value for a number that is spelt out. A unit has the sort QUANTITY."""
    lists = word_lists("comparing/phrases")
    listed = {
        **dict.fromkeys(word_lists("units").table("units"), QUANTITY),
        **dict.fromkeys(word_lists("organization").words("trade_words"), TRADE),
        **dict.fromkeys(lists.words("affiliates"), AFFILIATE),
        **dict.fromkeys(lists.words("fillers"), FILLER),
        **{word: -int(number) for word, number in lists.key_of_each("numbers").items()},
    }
    return table_of(hashes_of_words(listed), np.array(list(listed.values())))


@cache
def _number_hashes() -> Hashes:
    return hashes_of_words(map(str, range(100)))


@kernel
def _sorts_of(words: Words, listed: Counts, numbers: Hashes) -> Bytes:
    """Also gives a number that is spelt out the hash of its digits."""
    letters, edges, _, hashes = words
    sorts = np.empty(len(hashes), np.uint8)
    for word in range(len(sorts)):
        start, end = edges[word], edges[word + 1]
        unit, has_digit = start, False
        while unit < end and letters[unit] <= ord("9"):
            unit += 1
        for place in range(start, end):
            has_digit |= ord("0") <= letters[place] <= ord("9")
        sort = number_of(listed, hash_of(letters, unit, end) if has_digit else hashes[word], PLAIN)
        if has_digit:
            sorts[word] = (
                NUMBER if unit == end <= start + _MOST_DIGITS else QUANTITY if sort == QUANTITY else CODE
            )
        elif sort < 0:
            sorts[word], hashes[word] = NUMBER, numbers[-sort]
        else:
            sorts[word] = LETTER if end - start == 1 else PLAIN if sort == QUANTITY else sort
    return sorts


@kernel
def _best(keys: Hashes, merits: Scores, starts: Offsets, ends: Offsets, count: int) -> Hashes:
    """For each range, its `count` keys of greatest merit, or on a tie of lowest hash."""
    chosen = np.zeros((len(starts), count), np.uint64)
    best = np.empty(count, np.float32)
    for row in range(len(starts)):
        best[:] = 0
        for place in range(starts[row], ends[row]):
            key, merit = keys[place], merits[place]
            for rank in range(count):
                if key == chosen[row, rank]:
                    break
                if merit > best[rank] or (merit == best[rank] and key < chosen[row, rank]):
                    chosen[row, rank], best[rank], key, merit = key, merit, chosen[row, rank], best[rank]
    return chosen
