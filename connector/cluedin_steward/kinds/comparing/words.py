"""Values as words of Latin letters and digits, and how common each word is in its field."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from anyascii import anyascii

from cluedin_steward.columns.arrays import beyond_ascii, texts, utf8_buffers
from cluedin_steward.columns.frames import Scores
from cluedin_steward.kinds.comparing.counts import Counts, Numbers, added, repeated, table_of, tally
from cluedin_steward.kinds.comparing.spelling import Bytes, Hashes, Offsets, hash_ranges
from cluedin_steward.runtime.compiled import kernel, read_only

MOST_WORDS = 128
"""Later words of a value are not compared."""
UNSEEN_VALUES = 100
"""A small table cannot show that a word is rare, so it is taken for part of a larger one."""
# `likeness` keeps a word's letters as the bits of one 64-bit number.
_LONGEST_WORD = 48
# The digits, the letters, and one for all else.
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
