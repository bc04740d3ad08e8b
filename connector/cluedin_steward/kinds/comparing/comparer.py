"""What every way of comparing values has in common."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cluedin_steward.columns.arrays import utf8_buffers
from cluedin_steward.columns.frames import Flags, Indexes, Scores
from cluedin_steward.kinds.comparing.levels import Level
from cluedin_steward.kinds.comparing.spelling import Bytes, Hashes, Offsets, hash_ranges
from cluedin_steward.kinds.comparing.words import WordCounts
from cluedin_steward.runtime.compiled import kernel, read_only

Levels = NDArray[np.uint8]

NO_KEY = np.uint64(0)
# Leaves a byte of a 64-bit word for the value's rarity.
SKETCH_BITS = 56
AGREEMENT = np.array([level.agreement for level in Level], np.float32)


@dataclass(frozen=True)
class Values:
    """The distinct cleaned values of a field."""

    texts: pa.Array
    is_person: Flags | None = None
    vectors: NDArray[np.float32] | None = None
    word_counts: WordCounts | None = None
    """Those of the whole table, if these values are only some of it."""
    is_shard: bool = False
    """Their words are counted to be added to other shards', so even a word that occurs once is kept."""


class Expected(NamedTuple):
    """How often a level occurs, before the table has been seen."""

    among_matches: float
    among_others: float
    """As a multiple of the chance that two unrelated records have the very same value."""


ExpectedLevels = Mapping[Level, Expected]
"""The last level is that of unrelated values."""


class Agreement(NamedTuple):
    levels: Levels
    similarity: Scores
    """From -1 to 1: a finer measure than the level."""
    name_parts: Scores | None = None
    """For people's names: a row for each `NamePart`, and a column for each pair."""


class KeySet(NamedTuple):
    """Values that share one of these keys may be worth comparing."""

    name: str
    survives_typo: float
    """The chance that a mistyped value keeps one of its keys."""
    survives_rewording: float = 0.0
    survives_typos: float | None = None
    """The chance after a typo in each word, if that is less."""


WHOLE = KeySet("whole", 0.0)


class Comparer:
    """Compares values by their places in `Values`. No outcome depends on what other values are there."""

    LEVELS: ClassVar[ExpectedLevels]
    KEY_SETS: ClassVar[tuple[KeySet, ...]] = (WHOLE,)
    word_counts: WordCounts | None = None

    def __init__(self, values: Values) -> None:
        self.offsets, self.data = utf8_buffers(values.texts)
        self.hashes = hash_ranges(self.data, self.offsets[:-1], self.offsets[1:])

    def compare(self, left: Indexes, right: Indexes) -> Agreement:
        raise NotImplementedError

    def keys(self, key_set: KeySet, codes: Indexes) -> Hashes:
        """A row of keys for each of these values, with NO_KEY where it has fewer."""
        return self.hashes[codes, None]

    def sketches(self) -> Hashes:
        """For each value, SKETCH_BITS bits, of which alike values share most."""
        return sketch_ranges(self.data, self.offsets[:-1], self.offsets[1:])


def first_level(*tests: tuple[Level, Flags], otherwise: Level = Level.DIFFERENT) -> Levels:
    levels = np.full(len(tests[0][1]), int(otherwise), np.uint8)
    for level, holds in reversed(tests):
        levels[holds] = int(level)
    return levels


def by_level(levels: Levels) -> Agreement:
    return Agreement(levels, AGREEMENT[levels])


def sketch_ranges(text: Bytes, starts: Offsets, ends: Offsets) -> Hashes:
    """A bit for each pair of neighbouring letters."""
    return _sketch_ranges(read_only(text), read_only(starts), read_only(ends))


@kernel
def _sketch_ranges(text: Bytes, starts: Offsets, ends: Offsets) -> Hashes:
    sketches = np.zeros(len(starts), np.uint64)
    for value in range(len(starts)):
        last, sketch = 0, np.uint64(0)
        for place in range(starts[value], ends[value]):
            scrambled = ((last << 8 | text[place]) * 0x9E3779B1 >> 16) & 0xFFFF
            last, sketch = int(text[place]), sketch | np.uint64(1) << np.uint64(scrambled * SKETCH_BITS >> 16)
        sketches[value] = sketch
    return sketches
