"""A number for each of many hashes, such as how often a word occurs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cluedin_steward.kinds.comparing.spelling import Hashes
from cluedin_steward.runtime.compiled import kernel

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
