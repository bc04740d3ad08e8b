"""Kernels for long columns of text, where Arrow is slow: distinct values, and scattered reads."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cluedin_steward.columns.frames import Flags, Indexes
from cluedin_steward.runtime.bits import prefetch
from cluedin_steward.runtime.compiled import kernel

# A hash table for long columns of text: their distinct values, and where other values are among them.
#
# Arrow's own hash table starts small and is rebuilt as it grows. Where many values are new, as with
# names and ids, one of the right size from the start is several times faster.


Starts = NDArray[np.int64]
Bytes = NDArray[np.uint8]
Words = NDArray[np.uint64]

_HALF, _LOW_HALF = np.uint64(32), np.uint64(0xFFFFFFFF)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class TextTable(NamedTuple):
    starts: Starts
    content: Bytes
    slots: Words
    """A value's 32-bit hash above its first row plus one, so that most probes never read the text."""


def empty_table(starts: Starts, content: Bytes) -> TextTable:
    """A table with room for these values."""
    return TextTable(starts, content, np.zeros(1 << (3 * len(starts) // 2).bit_length(), np.uint64))


@kernel
def number_distinct(table: TextTable) -> tuple[Indexes, Flags]:
    """Fill the table. Gives each value's number in order of appearance, and whether it is the first such."""
    codes, distinct = _first_rows(table, table.starts, table.content, True), 0
    is_first = np.zeros(len(codes), np.bool_)
    for row in range(len(codes)):
        is_first[row] = codes[row] < 0
        codes[row] = distinct if is_first[row] else codes[codes[row]]
        distinct += is_first[row]
    return codes, is_first


@kernel
def find_rows(table: TextTable, starts: Starts, content: Bytes) -> Indexes:
    """The first row of each of these values in a filled table, or -1."""
    return _first_rows(table, starts, content, False)


@kernel
def _first_rows(table: TextTable, starts: Starts, content: Bytes, adds_new: bool) -> Indexes:
    """All in one loop, as numba counts references to the arrays at each call of a longer function."""
    (known_starts, distinct, slots), hashes = table, _hashes(starts, content)
    rows, mask, last = np.full(len(hashes), -1, np.int32), np.uint64(len(slots) - 1), len(hashes) - 1
    for at in range(len(hashes)):
        prefetch(slots, np.int64(hashes[min(at + 24, last)] & mask))
        prefetch(known_starts, np.int64(slots[hashes[min(at + 12, last)] & mask] & _LOW_HALF))
        soon = int(slots[hashes[min(at + 5, last)] & mask] & _LOW_HALF)
        prefetch(distinct, known_starts[np.int64(soon) - (soon > 0)])
        slot, start, size = hashes[at] & mask, starts[at], starts[at + 1] - starts[at]
        while slots[slot]:
            row = np.int64(slots[slot] & _LOW_HALF) - 1
            if slots[slot] >> _HALF == hashes[at] and known_starts[row + 1] - known_starts[row] == size:
                unlike, known_start = 0, known_starts[row]
                for byte in range(size):
                    unlike |= content[np.uint64(start + byte)] ^ distinct[np.uint64(known_start + byte)]
                if not unlike:
                    rows[at] = row
                    break
            slot = (slot + np.uint64(1)) & mask
        if adds_new and rows[at] < 0:
            slots[slot] = hashes[at] << _HALF | np.uint64(at + 1)
    return rows


@kernel
def _hashes(starts: Starts, content: Bytes) -> Words:
    hashes = np.empty(len(starts) - 1, np.uint64)
    for row in range(len(hashes)):
        place, end = starts[row], starts[row + 1]
        state = np.uint64(end - place)
        while place < end:
            state = (state ^ _word_at(content, place, end)) * _MULTIPLIER
            state ^= state >> _HALF
            place += 8
        hashes[row] = (state * _MULTIPLIER) >> _HALF
    return hashes


@kernel
def _word_at(content: Bytes, place: int, end: int) -> np.uint64:
    """The next eight bytes, with zeros for those from `end` on."""
    word = np.uint64(0)
    if place + 8 <= len(content):
        for at in range(8):  # which compiles to one load
            word |= np.uint64(content[np.uint64(place) + np.uint64(at)]) << np.uint64(8 * at)
        return word & (~np.uint64(0) >> np.uint64(8 * max(place + 8 - end, 0)))
    for at in range(end - place):
        word |= np.uint64(content[place + at]) << np.uint64(8 * at)
    return word


# Copies scattered values out of a long column of text. Arrow's `take` mostly waits for memory there.


# The bytes that a processor copies in one instruction.
_BLOCK = 16


def gather(starts: Starts, content: Bytes, rows: NDArray[np.int64]) -> list[pa.Buffer]:
    """The offsets and the bytes of the values in these rows, all of which must exist."""
    sources, offsets = np.empty(len(rows), np.int64), np.zeros(len(rows) + 1, np.int64)
    _measure(starts, rows, sources, offsets)
    copied = pa.allocate_buffer(int(offsets[-1]) + _BLOCK)
    _copy(content, sources, offsets, np.frombuffer(copied, np.uint8))
    return [pa.py_buffer(offsets), copied[: offsets[-1]]]


@kernel
def _measure(starts: Starts, rows: NDArray[np.int64], sources: Starts, offsets: Starts) -> None:
    for at in range(len(rows)):
        prefetch(starts, rows[min(at + 32, len(rows) - 1)])
        sources[at] = starts[rows[at]]
        offsets[at + 1] = offsets[at] + starts[rows[at] + 1] - sources[at]


@kernel
def _copy(content: Bytes, sources: Starts, offsets: Starts, copied: Bytes) -> None:
    """Whole blocks are quicker to copy. What overshoots a value is written over by the next."""
    for at in range(len(sources)):
        soon = sources[min(at + 16, len(sources) - 1)]
        prefetch(content, soon)
        prefetch(content, soon + 31)
        source, target, size = sources[at], offsets[at], offsets[at + 1] - offsets[at]
        for byte in range(min((size + _BLOCK - 1) // _BLOCK * _BLOCK, len(content) - source)):
            copied[np.uint64(target + byte)] = content[np.uint64(source + byte)]
