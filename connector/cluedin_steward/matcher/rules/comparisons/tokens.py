"""`tokens`: shared words / all words, as sets."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from cluedin_steward.columns.frames import Flags, Indexes
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job import Condition
from cluedin_steward.matcher.flat_text import Offsets, word_sets
from cluedin_steward.matcher.rules.comparisons.base import (
    FAILS,
    Comparison,
    Similarities,
    in_batches,
    percent,
)
from cluedin_steward.matcher.rules.indexes import KeyIndex, KeyRecipe, Keys, Sizes
from cluedin_steward.runtime.bits import mix, popcount
from cluedin_steward.runtime.compiled import kernel
from cluedin_steward.runtime.workers import Workers

Words = NDArray[np.uint32]


class _WordBatch(NamedTuple):
    """Some values' words, as places in the batch's `vocabulary`."""

    sizes: Sizes
    words: Indexes
    vocabulary: Keys
    frequencies: Sizes


class Tokens(Comparison):
    """Words are numbered from the rarest up, and each value's words are kept in that order."""

    def __init__(self, condition: Condition, field: FieldValues, workers: Workers) -> None:
        super().__init__(condition, field)
        batches = in_batches(_sets_of_batch, 1, field.values, workers)
        self.sizes = np.concatenate([batch.sizes for batch in batches])
        self.offsets = np.concatenate([[0], np.cumsum(self.sizes)])
        self.words, self.word_hashes = _rarest_first(batches, workers)
        self.usable = self.sizes > 0
        mean_size = len(self.words) // max(1, len(self.sizes))
        self.nanoseconds = 40.0 + mean_size / 2
        # Longer texts get wider signatures, as with fewer bits than words many flips would cancel out.
        self.signatures = _signatures(self.offsets, self.words, min(1 << (mean_size // 16).bit_length(), 32))

    def least_shared(self, first: Sizes | int, second: Sizes) -> Sizes:
        """The fewest words that values of these sizes must share."""
        return np.ceil(self.floor / (1 + self.floor) * (first + second)).astype(np.int64)

    def similarity(self, left: Indexes, right: Indexes) -> Similarities:
        first, second = self.sizes[left], self.sizes[right]
        least = self.least_shared(first, second)
        shared = _shared(self.offsets, self.words, self.signatures, left, right, least)
        return np.where(shared >= least, shared / (first + second - shared), FAILS)

    def amounts(self, left: Indexes, right: Indexes) -> NDArray[np.int64]:
        shared = _shared(
            self.offsets, self.words, self.signatures, left, right, np.zeros(len(left), np.int64)
        )
        return percent(shared / (self.sizes[left] + self.sizes[right] - shared), self.tolerance)

    def finding(self, amount: int) -> str:
        return f"has {amount}% of its words in common"

    def indexes(self) -> list[KeyIndex]:
        if self.floor <= 0:
            return []
        signatures = np.bitwise_xor.reduce(self.signatures, axis=1)
        return [RarestWords(self, signatures, self.words), BinsOfWords(self, signatures)]

    def key_statistics(self) -> pd.Series:
        """How many values hold each word that is not rare, by its hash."""
        counts = pd.Series(np.bincount(self.words), self.word_hashes)
        return counts[counts > 1]

    def portable_indexes(self, statistics: pd.Series) -> list[KeyIndex]:
        """Words are keyed by their hashes, and ordered by how rare they are in the sample."""
        if self.floor <= 0:
            return []
        counts = statistics.reindex(self.word_hashes, fill_value=0).to_numpy()
        order = np.lexsort((self.word_hashes, counts))
        words = _sorted_words(self.sizes, np.argsort(order)[self.words])
        return [RarestWords(self, np.zeros(len(self.sizes), np.uint64), self.word_hashes[order][words])]


class _WordIndex(KeyIndex):
    """What the indexes of words share. A value's size is its number of words."""

    keyed_by: str

    def __init__(self, tokens: Tokens, signatures: Keys) -> None:
        self.name = f"{self.keyed_by} of {tokens.field.name}"
        self.tokens, self.sizes, self.signatures = tokens, tokens.sizes, signatures

    def can_pair(self, size: int, others: Sizes) -> Flags:
        return self.tokens.least_shared(size, others) <= np.minimum(size, others)

    def most_unshared(self, size: int, partners: Sizes) -> int:
        return int((size + partners - 2 * self.tokens.least_shared(size, partners)).max())


class RarestWords(_WordIndex):
    """Prefix filtering: if two values share s words, the rarest of those is not among either's last s - 1."""

    keyed_by = "the rarest words"

    def __init__(self, tokens: Tokens, signatures: Keys, words: Words | Keys) -> None:
        super().__init__(tokens, signatures)
        self.words = words

    def probing(self, size: int, partners: Sizes, shelf: None) -> KeyRecipe:
        count = size - int(self.tokens.least_shared(size, partners).min()) + 1
        return KeyRecipe(
            partial(self._keys, count), np.full(count, self.most_unshared(size, partners), np.int64)
        )

    def _keys(self, count: int, codes: Indexes) -> Keys:
        return self.words[self.tokens.offsets[codes, None] + np.arange(count)].astype(np.uint64)


class BinsOfWords(_WordIndex):
    """For long texts, whose rarest words are still common. Each word falls in one of a shelf's bins.

    With d unshared words, two values have the same words in one of any d + 1 bins.
    """

    keyed_by = "bins of the words"

    def shelf(self, size: int, partners: Sizes, count: int) -> int:
        # A few bins to spare, rounded up so that near sizes share a shelf.
        bins = 1 + self.most_unshared(size, partners) * 5 // 4
        unit = 1 << max(0, bins.bit_length() - 2)
        return -(-bins // unit) * unit

    def filing(self, size: int, partners: Sizes, shelf: int) -> KeyRecipe:
        return self._recipe(shelf, shelf, 0)

    def probing(self, size: int, partners: Sizes, shelf: int) -> KeyRecipe:
        unshared = self.most_unshared(size, partners)
        return self._recipe(shelf, unshared + 1, unshared)

    def _recipe(self, bins: int, count: int, budget: int) -> KeyRecipe:
        keys = partial(_rarest_bins, self.tokens.offsets, self.tokens.words, bins, count)
        return KeyRecipe(keys, np.full(count, budget, np.int64))


def prepare(condition: Condition, field: FieldValues, workers: Workers) -> Tokens:
    return Tokens(condition, field, workers)


def _sets_of_batch(run: int, values: pa.Array) -> _WordBatch:
    offsets, hashes = word_sets(values, run)
    encoded = pa.array(hashes).dictionary_encode()
    words = encoded.indices.to_numpy()
    return _WordBatch(np.diff(offsets), words, encoded.dictionary.to_numpy(), np.bincount(words))


def _rarest_first(batches: list[_WordBatch], workers: Workers) -> tuple[Words, Keys]:
    """Each value's words by their numbers, and the hash of each number's word."""
    numbers, hashes = pd.factorize(np.concatenate([batch.vocabulary for batch in batches]))
    frequencies = np.bincount(numbers, np.concatenate([batch.frequencies for batch in batches]))
    order = np.argsort(frequencies, kind="stable")
    ranks = np.argsort(order)[numbers]
    ranks_by_batch = np.split(ranks, np.cumsum([len(batch.vocabulary) for batch in batches]))
    words = workers.map(_sort_words, None, zip(batches, ranks_by_batch, strict=False))
    return np.concatenate(list(words)), hashes[order]


def _sort_words(_: None, part: tuple[_WordBatch, Sizes]) -> Words:
    batch, ranks = part
    return _sorted_words(batch.sizes, ranks[batch.words])


def _sorted_words(sizes: Sizes, words: Sizes) -> Words:
    packed = np.arange(len(sizes), dtype=np.int64).repeat(sizes) << 32 | words
    packed.sort()
    return packed.astype(np.uint32)


@kernel
def _shared(
    offsets: Offsets, words: Words, signatures: Keys, left: Indexes, right: Indexes, least: Sizes
) -> Sizes:
    """The words that each pair shares, or some smaller count once it cannot reach `least`."""
    counts = np.zeros(len(left), np.int64)
    for pair in range(len(left)):
        a, a_end = offsets[left[pair]], offsets[left[pair] + 1]
        b, b_end = offsets[right[pair]], offsets[right[pair] + 1]
        unshared = shared = 0
        for column in range(signatures.shape[1]):
            unshared += popcount(signatures[left[pair], column] ^ signatures[right[pair], column])
        if a_end - a + b_end - b - unshared < 2 * least[pair]:
            continue
        while min(a_end - a, b_end - b) >= max(1, least[pair] - shared):
            first, second = words[np.uint64(a)], words[np.uint64(b)]
            shared += first == second
            a += first <= second
            b += first >= second
        counts[pair] = shared
    return counts


@kernel
def _signatures(offsets: Offsets, words: Words, width: int) -> Keys:
    """Each word flips one bit of a row, so two rows differ in no more bits than there are unshared words."""
    signatures = np.zeros((len(offsets) - 1, width), np.uint64)
    for value in range(len(signatures)):
        for place in range(offsets[value], offsets[value + 1]):
            word = words[place]
            signatures[value, (word >> 6) & (width - 1)] ^= np.uint64(1) << np.uint64(word & 63)
    return signatures


@kernel
def _rarest_bins(offsets: Offsets, words: Words, bins: int, count: int, codes: Indexes) -> Keys:
    """A hash of each value's words in each of `count` bins: those of its rarest words, then empty ones."""
    keys = np.empty((len(codes), count), np.uint64)
    hashes, order = np.empty(bins, np.uint64), np.empty(bins + 1, np.uint64)
    for row in range(len(codes)):
        hashes[:] = 0
        listed = 0
        for place in range(offsets[codes[row]], offsets[codes[row] + 1]):
            hashed = mix(np.uint64(words[place])) >> np.uint64(24)
            order[listed] = number = (hashed * np.uint64(bins)) >> np.uint64(40)
            listed += hashes[number] == 0
            hashes[number] += hashed + np.uint64(1)
        for empty in range(bins):
            order[listed] = empty
            listed += hashes[empty] == 0
        for column in range(count):
            keys[row, column] = mix(hashes[order[column]]) ^ order[column]
    return keys
