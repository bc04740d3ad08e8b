"""Finds the distinct values of a long column.

Arrow's own hash table starts small and is rebuilt as it grows. Where nearly every value is new, as with
names and emails, one of the right size from the start is several times faster.
"""

import numpy as np
from numpy.typing import NDArray

from cluedin_steward.compiled import kernel
from cluedin_steward.frames import Flags, Indexes


@kernel
def number_distinct(starts: NDArray[np.int64], content: NDArray[np.uint8]) -> tuple[Indexes, Flags]:
    """Each value's number in order of first appearance, and whether this is that appearance."""
    count, half = len(starts) - 1, np.uint64(32)
    hashes = np.empty(count, np.uint64)
    for row in range(count):
        state = np.uint64(0)
        for byte in content[starts[row] : starts[row + 1]]:
            state = (state ^ np.uint64(byte)) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1)
        hashes[row] = ((state ^ (state >> half)) * np.uint64(0x9E3779B97F4A7C15)) >> half
    codes, is_first = np.empty(count, np.int32), np.zeros(count, np.bool_)
    # A slot holds a value's 32-bit hash above its row plus one, so that most probes never read the text.
    table = np.zeros(2 << int(np.ceil(np.log2(count + 1))), np.uint64)
    distinct, mask = 0, len(table) - 1
    for row in range(count):
        slot = np.int64(hashes[row]) & mask
        while table[slot]:
            earlier = int(table[slot] & np.uint64(0xFFFFFFFF)) - 1
            if table[slot] >> half == hashes[row] and _are_equal(starts, content, row, earlier):
                codes[row] = codes[earlier]
                break
            slot = (slot + 1) & mask
        else:
            table[slot] = (hashes[row] << half) | np.uint64(row + 1)
            codes[row], is_first[row] = distinct, True
            distinct += 1
    return codes, is_first


@kernel
def _are_equal(starts: NDArray[np.int64], content: NDArray[np.uint8], row: int, other: int) -> bool:
    left, right, size = starts[row], starts[other], starts[row + 1] - starts[row]
    if size != starts[other + 1] - right:
        return False
    at = 0
    while at < size and content[left + at] == content[right + at]:
        at += 1
    return at == size
