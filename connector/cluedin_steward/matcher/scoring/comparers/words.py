"""Values as numbered words of Latin letters and digits."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from anyascii import anyascii
from numpy.typing import NDArray

from cluedin_steward.arrays import beyond_ascii, texts
from cluedin_steward.compiled import kernel
from cluedin_steward.frames import Flags, Indexes, text_array
from cluedin_steward.matcher.kernels.flat_text import Bytes, Offsets, utf8_buffers
from cluedin_steward.matcher.scoring.comparers.comparer import Keys
from cluedin_steward.matcher.scoring.comparers.spelling import extend_hash

_SYLLABLE_EDGES = re.compile(r"(?=[A-Z])|(?<=[a-z])(?=\d)")
_APOSTROPHE = ord("'")


class Words(NamedTuple):
    """Value `v` is the words `first[v] : first[v + 1]`, and word `w` is `letters[edges[w] : edges[w + 1]]`.

    No spaces are kept, so a run of words is a range of letters too.
    """

    letters: Bytes
    edges: Offsets
    first: Offsets
    ids: Indexes
    """Equal words have the same id."""


class Vocabulary:
    def __init__(self, values: pa.Array) -> None:
        letters, edges, first, hashes = _split(*utf8_buffers(values))
        ids, self._hashes = pd.factorize(hashes)
        self.words = Words(letters, edges, first, ids.astype(np.int32))
        self.counts = np.bincount(ids, minlength=len(self._hashes))

    def __len__(self) -> int:
        return len(self._hashes)

    def ids_of(self, words: Iterable[str]) -> NDArray[np.int64]:
        """The id of each of a few words, or -1 where no value has it."""
        *_, first, hashes = _split(*utf8_buffers(text_array(list(words))))
        places, distinct = pd.factorize(hashes[first[:-1]])
        found = pd.Index(distinct).get_indexer(self._hashes)
        ids = np.full(len(distinct), -1)
        ids[found[found >= 0]] = np.flatnonzero(found >= 0)
        return ids[places]

    def flag(self, words: Iterable[str]) -> Flags:
        """For each id, whether it is one of these words."""
        flags = np.zeros(len(self) + 1, np.bool_)
        flags[self.ids_of(words)] = True
        return flags[:-1]


def latin(values: pa.Array, *, by_syllable: bool = False) -> pa.Array:
    """Transliterated. `by_syllable` makes a word of each character of a script that has no spaces."""

    def spell(foreign: pa.Array) -> pa.Array:
        spelt = map(anyascii, foreign.to_pylist())
        # anyascii starts each Chinese or Korean character with a capital, and cleaned values have no others.
        return texts(_SYLLABLE_EDGES.sub(" ", text) if by_syllable else text for text in spelt)

    return beyond_ascii(values, spell)


@kernel
def _split(offsets: Offsets, data: Bytes) -> tuple[Bytes, Offsets, Offsets, Keys]:
    letters = np.empty(offsets[-1] - offsets[0], np.uint8)
    most = (len(letters) + len(offsets)) // 2 + 1
    edges, hashes = np.empty(most, np.int64), np.empty(most, np.uint64)
    first = np.empty(len(offsets), np.int64)
    length = count = edges[0] = first[0] = 0
    for value in range(1, len(offsets)):
        hashed = np.uint64(0)
        for place in range(offsets[value - 1], offsets[value] + 1):
            byte = data[place] if place < offsets[value] else 0
            if 97 <= byte | 32 <= 122 or 48 <= byte <= 57:
                letters[length] = byte | 32
                hashed = extend_hash(hashed, letters[length])
                length += 1
            elif length > edges[count] and byte != _APOSTROPHE:
                hashes[count], hashed = hashed, np.uint64(0)
                count += 1
                edges[count] = length
        first[value] = count
    return letters[:length], edges[: count + 1], first, hashes[:count]
