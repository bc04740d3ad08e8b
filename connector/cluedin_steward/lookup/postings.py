"""An inverted index: for each key, the block of records that are filed under it."""

from collections.abc import Iterable
from typing import NamedTuple
from zlib import crc32

import numpy as np
import pyarrow as pa

from cluedin_steward.columns.arrays import MISSING, utf8_buffers
from cluedin_steward.columns.frames import Indexes, Scores
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.kinds.comparing.spelling import Hashes, Offsets, hash_ranges
from cluedin_steward.runtime.bits import mix
from cluedin_steward.runtime.compiled import kernel

# It leaves 38 bits for the key, which seldom collide among tens of millions of entries.
_ROW_BITS = 26
MOST_RECORDS = 1 << _ROW_BITS
_ROW = np.uint64(MOST_RECORDS - 1)
_FURTHER_HIT = np.float32(0.25)
"""A field's keys mostly repeat each other, so all but its rarest that a record shares count this much."""


class Blocks(NamedTuple):
    """For each of some keys, a range of `entries`."""

    entries: Hashes
    starts: Offsets
    ends: Offsets

    def take(self, keys: np.ndarray) -> "Blocks":
        return Blocks(self.entries, self.starts[keys], self.ends[keys])

    def rows(self) -> tuple[Indexes, Indexes]:
        """The records of all the blocks, and for each the place of its key."""
        sizes = self.ends - self.starts
        keys = np.arange(len(sizes), dtype=np.int32).repeat(sizes)
        places = np.arange(len(keys)) + (self.starts - sizes.cumsum() + sizes)[keys]
        return (self.entries[places] & _ROW).astype(np.int32), keys

    def among(self, rows: Indexes) -> Indexes:
        """Those of the rows that are in any of the blocks."""
        votes, met = np.zeros(len(rows), np.float32), np.zeros(len(rows), np.uint64)
        count = len(self.starts)
        vote_among(self, np.ones(count, np.float32), np.ones(count, np.uint64), rows, votes, met)
        return rows[met > 0]


class Postings(NamedTuple):
    entries: Hashes
    """Sorted, each a key above a record's row. Two keys may collide, so a block only proposes records."""

    @classmethod
    def of(cls, parts: Iterable[Hashes]) -> "Postings":
        entries = np.concatenate(list(parts))
        entries.sort()
        return cls(entries)

    def blocks(self, keys: Hashes) -> Blocks:
        return Blocks(self.entries, *_bounds(self.entries, keys))


def hashes_of_texts(values: pa.Array) -> Hashes:
    offsets, data = utf8_buffers(values)
    return hash_ranges(data, offsets[:-1], offsets[1:])


def keys_in(space: str, hashes: Hashes) -> Hashes:
    """The hashes as keys that meet only others of this space. 0 is no key, and stays so."""
    return _salted(np.ascontiguousarray(hashes).ravel(), crc32(space.encode())).reshape(hashes.shape)


def entries_of_records(keys: Hashes) -> Hashes:
    """From one key for each record."""
    return keys | np.arange(len(keys), dtype=np.uint64)


def entries_of_values(field: FieldValues, keys: Hashes) -> Hashes:
    """From a row of keys for each of the field's values."""
    return _entries(keys, np.array(field.entry_codes), field.entry_records())


@kernel
def _bounds(entries: Hashes, keys: Hashes) -> Offsets:
    """Where each key's block starts and ends. All go by halves in step, so they wait for memory together."""
    bounds, size = np.zeros((2, len(keys)), np.int64), len(entries)
    while size:
        half = size // 2
        for place, key in enumerate(keys):
            bounds[0, place] += (size - half) * (entries[bounds[0, place] + half] < key)
            bounds[1, place] += (size - half) * (entries[bounds[1, place] + half] < key | _ROW)
        size = half
    return bounds


@kernel
def _salted(hashes: Hashes, salt: int) -> Hashes:
    keys = np.zeros(len(hashes), np.uint64)
    for place, hashed in enumerate(hashes):
        if hashed:
            keys[place] = (mix(mix(hashed) + np.uint64(salt)) | _ROW + np.uint64(1)) & ~_ROW
    return keys


@kernel
def _entries(keys: Hashes, codes: Indexes, records: Indexes) -> Hashes:
    entries, count = np.empty(len(codes) * keys.shape[1], np.uint64), 0
    for place, code in enumerate(codes):
        first = count
        for column in range(0 if code == MISSING else keys.shape[1]):
            entries[count] = keys[code, column] | np.uint64(records[place])
            is_new = keys[code, column] != 0
            for earlier in range(first, count):
                is_new &= entries[earlier] != entries[count]
            count += is_new
    return entries[:count].copy()


@kernel
def vote(blocks: Blocks, weights: Scores, fields: Hashes) -> tuple[Indexes, Scores, Hashes]:
    """Each record of the blocks, the sum of its keys' weights, and the bits of those keys' fields.

    The rarest keys come first.
    """
    entries, starts, ends = blocks
    total, size = 0, 16
    for key in range(len(starts)):
        total += ends[key] - starts[key]
    while size < 2 * total:
        size *= 2
    slots, count = np.zeros(size, np.int32), 0
    rows, votes, met = np.empty(total, np.int32), np.zeros(total, np.float32), np.zeros(total, np.uint64)
    for key in range(len(starts)):
        for place in range(starts[key], ends[key]):
            row = np.int64(entries[place] & _ROW)
            slot = row * 0x9E3779B1 >> 8 & size - 1
            while slots[slot] and rows[slots[slot] - 1] != row:
                slot = slot + 1 & size - 1
            if not slots[slot]:
                rows[count], slots[slot] = row, count + 1
                count += 1
            voter = slots[slot] - 1
            votes[voter] += weights[key] * _FURTHER_HIT if met[voter] & fields[key] else weights[key]
            met[voter] |= fields[key]
    return rows[:count], votes[:count], met[:count]


@kernel
def vote_among(
    blocks: Blocks, weights: Scores, fields: Hashes, rows: Indexes, votes: Scores, met: Hashes
) -> None:
    """Go on voting, for these rows alone. A search by halves finds each in a block of any size."""
    entries, starts, ends = blocks
    for key in range(len(starts)):
        for voter, row in enumerate(rows):
            low, high = starts[key], ends[key]
            while low < high:
                middle = (low + high) // 2
                if np.int64(entries[middle] & _ROW) < row:
                    low = middle + 1
                else:
                    high = middle
            if low < ends[key] and np.int64(entries[low] & _ROW) == row:
                votes[voter] += weights[key] * _FURTHER_HIT if met[voter] & fields[key] else weights[key]
                met[voter] |= fields[key]
