"""A number for each of many hashes, such as how often a word occurs."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from anyascii import anyascii
from numpy.typing import NDArray

from cluedin_steward.columns.arrays import beyond_ascii, texts, utf8_buffers
from cluedin_steward.columns.frames import Scores
from cluedin_steward.kinds.comparing.spelling import Bytes, Hashes, Offsets, hash_ranges
from cluedin_steward.runtime.compiled import kernel, read_only

Numbers = NDArray[np.int32]

MOST_COUNTED = 4_000_000
"""Beyond this many hashes the rarest are dropped, which bounds the size of a table's statistics."""


class Counts(NamedTuple):
    """An open-addressed hash table. No hash is 0, which marks a free slot."""

    hashes: Hashes
    numbers: Numbers

    def of(self, hashes: Hashes, absent: int = 1) -> Numbers:
        return _numbers_of(self, hashes, absent)


def table_of(hashes: Hashes, numbers: Numbers) -> Counts:
    """The hashes must be distinct."""
    size = 4 << len(hashes).bit_length() >> 1
    table = Counts(np.zeros(size, np.uint64), np.zeros(size, np.int32))
    _fill(table, hashes, numbers.astype(np.int32))
    return table


def repeated(hashes: Hashes, counts: Numbers) -> Counts:
    """The counts of distinct hashes, leaving out those of 1, which is what an absent hash reads as."""
    least = 1 if len(counts) <= MOST_COUNTED else max(1, np.partition(counts, -MOST_COUNTED)[-MOST_COUNTED])
    kept = counts > least
    return table_of(hashes[kept], counts[kept])


def added(tables: Sequence[Counts]) -> Counts:
    """The sums of several tables, as `repeated` gives them."""
    hashes = np.concatenate([np.empty(0, np.uint64), *(table.hashes[table.hashes != 0] for table in tables)])
    numbers = np.concatenate([np.empty(0, np.int32), *(table.numbers[table.hashes != 0] for table in tables)])
    distinct, places = np.unique(hashes, return_inverse=True)
    return repeated(distinct, np.bincount(places, numbers, len(distinct)).astype(np.int32))


def tally(hashes: Hashes) -> tuple[Hashes, Numbers]:
    """The distinct hashes, and how often each occurs."""
    distinct, counts = np.unique(hashes, return_counts=True)
    return distinct, counts.astype(np.int32)


@kernel
def number_of(table: Counts, hashed: np.uint64, absent: int) -> int:
    slot = _slot(table.hashes, hashed)
    return table.numbers[slot] if table.hashes[slot] else absent


@kernel
def _slot(slots: Hashes, hashed: np.uint64) -> int:
    last = len(slots) - 1
    slot = np.int64(hashed >> np.uint64(32)) & last
    while slots[slot] != 0 and slots[slot] != hashed:
        slot = (slot + 1) & last
    return int(slot)


@kernel
def _fill(table: Counts, hashes: Hashes, numbers: Numbers) -> None:
    for place in range(len(hashes)):
        slot = _slot(table.hashes, hashes[place])
        table.hashes[slot], table.numbers[slot] = hashes[place], numbers[place]


@kernel
def _numbers_of(table: Counts, hashes: Hashes, absent: int) -> Numbers:
    numbers = np.empty(len(hashes), np.int32)
    for place in range(len(hashes)):
        numbers[place] = number_of(table, hashes[place], absent)
    return numbers


# Values as words of Latin letters and digits, and how common each word is in its field.


MOST_WORDS = 128
"""Later words of a value are not compared."""
UNSEEN_VALUES = 100
"""A small table cannot show that a word is rare, so it is taken for part of a larger one."""
_LONGEST_WORD = 48
_SYMBOLS = 37
TRIGRAMS = _SYMBOLS**3

# anyascii starts each Chinese or Korean character with a capital, and cleaned values have no others.
_SYLLABLE_EDGES = re.compile(r"(?=[A-Z])|(?<=[a-z])(?=\d)|(?<=\d)(?=[a-z])")
_PARTS_WORDS, _IS_DROPPED = 0, 1
_ALPHABET = b"0123456789abcdefghijklmnopqrstuvwxyz"
_LETTERS = np.full(256, _PARTS_WORDS, np.uint8)
_LETTERS[list(_ALPHABET + _ALPHABET.upper() + b".+#")] = list(_ALPHABET * 2 + b".+#")
_LETTERS[list(b"'`")] = _IS_DROPPED
_SYMBOL_OF = np.zeros(256, np.int64)
_SYMBOL_OF[list(_ALPHABET)] = range(1, _SYMBOLS)


class Words(NamedTuple):
    """Value `v` is the words `first[v] : first[v + 1]`, and word `w` is `letters[edges[w] : edges[w + 1]]`.

    No spaces are kept, so a run of words is a range of letters too.
    """

    letters: Bytes
    edges: Offsets
    first: Offsets
    hashes: Hashes
    """Of each word."""


class WordCounts(NamedTuple):
    """How often each word, and each run of three letters, occurs in the distinct values of a field."""

    values: int
    words: Counts
    trigrams: Numbers
    trigram_weights: Scores
    """Worked out once, because a table of a few records would spend most of its time on them."""

    @classmethod
    def of(cls, values: int, words: Counts, trigrams: Numbers) -> "WordCounts":
        rarity = np.log2((values + UNSEEN_VALUES) / trigrams.clip(1), dtype=np.float32).clip(0.5)
        return cls(values, words, trigrams, np.square(rarity))


def split_words(values: pa.Array, *, by_syllable: bool = True) -> Words:
    """`by_syllable` makes a word of each character of a script that has no spaces."""

    def transliterate(foreign: pa.Array) -> pa.Array:
        spelt = map(anyascii, foreign.to_pylist())
        return texts(_SYLLABLE_EDGES.sub(" ", text) if by_syllable else text for text in spelt)

    letters, edges, first = _split(*utf8_buffers(beyond_ascii(values, transliterate)))
    return Words(read_only(letters), edges, first, hash_ranges(letters, edges[:-1], edges[1:]))


def hashes_of_words(words: Iterable[str]) -> Hashes:
    split = split_words(texts(words))
    return split.hashes[split.first[:-1]]


def count_words(words: Words, *, is_shard: bool = False) -> WordCounts:
    counts = (table_of if is_shard else repeated)(*tally(words.hashes))
    return WordCounts.of(len(words.first) - 1, counts, count_trigrams(words))


def added_word_counts(shards: Sequence[WordCounts]) -> WordCounts:
    trigrams = np.stack([shard.trigrams for shard in shards]).sum(axis=0).astype(np.int32)
    return WordCounts.of(
        sum(shard.values for shard in shards), added([shard.words for shard in shards]), trigrams
    )


@kernel
def next_trigram(trigram: int, letter: int) -> int:
    return trigram % (_SYMBOLS * _SYMBOLS) * _SYMBOLS + _SYMBOL_OF[letter]


@kernel
def count_trigrams(words: Words) -> Numbers:
    counts = np.zeros(TRIGRAMS, np.int32)
    for value in range(len(words.first) - 1):
        trigram = 0
        for place in range(words.edges[words.first[value]], words.edges[words.first[value + 1]]):
            trigram = next_trigram(trigram, words.letters[place])
            counts[trigram] += 1
    return counts


@kernel
def _split(offsets: Offsets, data: Bytes) -> tuple[Bytes, Offsets, Offsets]:
    size = offsets[-1] - offsets[0]
    letters, edges = np.empty(size + 1, np.uint8), np.empty((size + len(offsets)) // 2 + 2, np.int64)
    first = np.zeros(len(offsets), np.int64)
    length = count = edges[0] = 0
    for value in range(len(offsets) - 1):
        for place in range(offsets[value], offsets[value + 1] + 1):
            letter = _LETTERS[data[place]] if place < offsets[value + 1] else _PARTS_WORDS
            if letter > _IS_DROPPED and length - edges[count] < _LONGEST_WORD:
                letters[length] = letter
                length += 1
            elif letter == _PARTS_WORDS and length > edges[count]:
                count += 1
                edges[count] = length
                if count - first[value] == MOST_WORDS:
                    break
        first[value + 1] = count
    return letters[: length + 1], edges[: count + 1].copy(), first
