"""`simhash`: the texts' 64-bit SimHashes differ in few bits."""

from functools import partial
from itertools import combinations, pairwise
from math import comb

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cluedin_steward.columns.frames import TEXT, Flags, Indexes
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job import Condition
from cluedin_steward.matcher.flat_text import Hashes, Offsets, word_sets
from cluedin_steward.matcher.rules.comparisons.base import FAILS, Comparison, Similarities, in_batches
from cluedin_steward.matcher.rules.indexes import (
    KEY_NANOSECONDS,
    SIGNATURE_NANOSECONDS,
    KeyIndex,
    KeyRecipe,
    Keys,
    Sizes,
)
from cluedin_steward.runtime.bits import popcount
from cluedin_steward.runtime.compiled import kernel
from cluedin_steward.runtime.workers import Workers

# One changed word in 300 nearly always stays within this, and unrelated texts lie far outside it.
DEFAULT_MAX_BITS = 6
_BITS = 64
# Users store these hashes, so this must never change.
_WORDS_IN_A_RUN = 3


def simhash(text: str, ordered: bool = False) -> int:
    """The 64-bit SimHash of a text's distinct words or, if `ordered`, of its runs of three words.

    The text is taken as it is, so clean it as the job does to get the hash that a rule compares.
    The hash is the same on every machine and in every release.
    """
    hashes, _ = _hash_batch(ordered, pa.array([text.encode(errors="replace")]).cast(TEXT))
    return int(hashes[0])


def simhash_distance(a: int, b: int) -> int:
    """The number of bits in which two SimHashes differ, whether they were stored signed or unsigned."""
    return ((int(a) ^ int(b)) % 2**_BITS).bit_count()


class SimHash(Comparison):
    nanoseconds = 10.0

    def __init__(self, condition: Condition, field: FieldValues, workers: Workers) -> None:
        max_bits = DEFAULT_MAX_BITS if condition.max_bits is None else condition.max_bits
        super().__init__(condition.model_copy(update={"max_bits": max_bits}), field)
        batches = in_batches(_hash_batch, condition.ordered, field.values, workers)
        self.hashes, self.usable = map(np.concatenate, zip(*batches, strict=True))

    @property
    def max_bits(self) -> int:
        return min(self.condition.max_bits or 0, _BITS)

    def similarity(self, left: Indexes, right: Indexes) -> Similarities:
        bits = self.amounts(left, right)
        return np.where(bits <= self.max_bits, 1 - bits / _BITS, FAILS)

    def amounts(self, left: Indexes, right: Indexes) -> NDArray[np.int64]:
        return _distances(self.hashes, left, right)

    def finding(self, amount: int) -> str:
        return f"has a text fingerprint that differs in {amount} of {_BITS} bits"

    def indexes(self) -> list["BlocksOfBits"]:
        return [BlocksOfBits(f"blocks of the SimHash of {self.field.name}", self.hashes, self.max_bits)]

    def portable_indexes(self, statistics: None) -> list["BlocksOfBits"]:
        return self.indexes()


class BlocksOfBits(KeyIndex):
    """An index of blocks of bits. Hashes within k bits are within k // m bits on one of m blocks.

    A shelf is the number of blocks.
    """

    def __init__(self, name: str, hashes: Hashes, max_bits: int) -> None:
        self.name, self.signatures, self.max_bits = name, hashes, max_bits
        self.sizes = np.zeros(len(hashes), np.int64)

    def shelf(self, size: int, partners: Sizes, count: int) -> int:
        def nanoseconds(blocks: int) -> float:
            return sum(
                comb(len(bits), flips)
                * (KEY_NANOSECONDS + SIGNATURE_NANOSECONDS * count / 2 ** (len(bits) + 1))
                for bits, radius in self._blocks(blocks)
                for flips in range(radius + 1)
            )

        return min(range(min(self.max_bits + 2, _BITS)), key=nanoseconds)

    def filing(self, size: int, partners: Sizes, shelf: int) -> KeyRecipe:
        return self._recipe([(bits, 0) for bits, _ in self._blocks(shelf)])

    def probing(self, size: int, partners: Sizes, shelf: int) -> KeyRecipe:
        return self._recipe(self._blocks(shelf))

    def _blocks(self, count: int) -> list[tuple[range, int]]:
        """Each block's bits, and how many of them may differ. No blocks at all means comparing every pair."""
        if count == 0:
            return [(range(0), 0)]
        bounds = [_BITS * block // count for block in range(count + 1)]
        return [
            (range(*ends), (self.max_bits - block) // count) for block, ends in enumerate(pairwise(bounds))
        ]

    def _recipe(self, blocks: list[tuple[range, int]]) -> KeyRecipe:
        rows = [
            (_mask(bits), _mask(flipped))
            for bits, radius in blocks
            for flips in range(radius + 1)
            for flipped in combinations(bits, flips)
        ]
        masks, flips = np.array(rows, np.uint64).T
        return KeyRecipe(partial(self._keys, masks, flips), np.full(len(rows), self.max_bits, np.int64))

    def _keys(self, masks: Keys, flips: Keys, codes: Indexes) -> Keys:
        return (self.signatures[codes, None] ^ flips) | ~masks


def prepare(condition: Condition, field: FieldValues, workers: Workers) -> SimHash:
    return SimHash(condition, field, workers)


def _mask(bits: range | tuple[int, ...]) -> int:
    return sum(1 << bit for bit in bits)


def _hash_batch(ordered: bool, values: pa.Array) -> tuple[Hashes, Flags]:
    features = word_sets(values, _WORDS_IN_A_RUN if ordered else 1)
    return _vote(*features), np.diff(features.offsets) > 0


@kernel
def _vote(offsets: Offsets, features: Hashes) -> Hashes:
    """Each bit is the one that most of the text's features have; in a tie, 0."""
    hashes = np.zeros(len(offsets) - 1, np.uint64)
    for text in range(len(hashes)):
        of_text = features[offsets[text] : offsets[text + 1]]
        for bit in range(np.uint64(_BITS)):
            votes = np.uint64(0)
            for feature in range(len(of_text)):
                votes += (of_text[feature] >> bit) & np.uint64(1)
            hashes[text] |= np.uint64(2 * np.int64(votes) > len(of_text)) << bit
    return hashes


@kernel
def _distances(hashes: Hashes, left: Indexes, right: Indexes) -> NDArray[np.int64]:
    bits = np.empty(len(left), np.int64)
    for pair in range(len(left)):
        bits[pair] = popcount(hashes[left[pair]] ^ hashes[right[pair]])
    return bits
