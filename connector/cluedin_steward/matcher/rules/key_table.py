"""The hash table behind every index: nodes filed under keys, each with a 64-bit signature.

A probe meets the nodes that share one of its keys, and keeps those whose signature differs from its own
in few enough bits. A key's hash is folded into the signatures filed under it, so that other keys in the same
bucket mostly look like unlike signatures, at no cost. The rest are told apart by the high half of the hash.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cluedin_steward.bits import lowest_bit, mix, popcount, prefetch
from cluedin_steward.compiled import inlined, kernel
from cluedin_steward.frames import Indexes

Words = NDArray[np.uint64]

_LANES = 64
"""Signatures are tested this many at a time."""
_FAR_AHEAD, _AHEAD = 16, 6
_HALF = np.uint64(32)
_BYTES_TO_BITS = np.uint64(0x0102040810204080)
"""Multiplying by this gathers the low bit of each byte in the top byte."""


class KeyTable(NamedTuple):
    starts: NDArray[np.uint32]
    entries: Words
    """A slot, then the high half of a hash. Within a bucket, the highest slot is first."""
    signatures: Words


class Probes(NamedTuple):
    hashes: Words
    """For each probe in turn, one for each of `budgets`."""
    signatures: Words
    first_slots: NDArray[np.int64]
    """Each probe meets only the slots from this one on."""
    budgets: NDArray[np.int64]
    """For each of a probe's keys, the bits in which signatures may differ."""


@kernel
def hash_in_blocks(keys: Words, blocks: Indexes) -> Words:
    hashes = np.empty(keys.size, np.uint64)
    for row in range(keys.shape[0]):
        block = mix(np.uint64(blocks[row]))
        for column in range(keys.shape[1]):
            hashes[row * keys.shape[1] + column] = mix(keys[row, column] ^ block)
    return hashes


def build_table(hashes: Words, slots: NDArray[np.uint32], signatures: Words) -> KeyTable:
    """File `slots`, which ascend, under `hashes`."""
    table = KeyTable(
        np.zeros((1 << len(hashes).bit_length()) + 1, np.uint32),
        np.empty(len(hashes), np.uint64),
        np.zeros(len(hashes) + _LANES, np.uint64),
    )
    _file(table, hashes, slots, signatures)
    return table


@kernel
def _file(table: KeyTable, hashes: Words, slots: NDArray[np.uint32], signatures: Words) -> None:
    starts, mask = table.starts, np.uint64(len(table.starts) - 2)
    last = len(hashes) - 1
    for entry in range(len(hashes)):
        prefetch(starts, np.int64(hashes[min(entry + 2 * _FAR_AHEAD, last)] & mask))
        starts[hashes[entry] & mask] += 1
    for bucket in range(1, len(starts)):
        starts[bucket] += starts[bucket - 1]
    for entry in range(len(hashes)):
        prefetch(starts, np.int64(hashes[min(entry + 2 * _FAR_AHEAD, last)] & mask))
        soon = np.int64(starts[hashes[min(entry + _FAR_AHEAD, last)] & mask]) - 1
        prefetch(table.entries, soon)
        prefetch(table.signatures, soon)
        bucket = hashes[entry] & mask
        starts[bucket] -= 1
        table.entries[starts[bucket]] = np.uint64(slots[entry]) << _HALF | hashes[entry] >> _HALF
        table.signatures[starts[bucket]] = signatures[slots[entry]] ^ hashes[entry]


@kernel
def look_up(
    table: KeyTable, probes: Probes, probe: int, met_by: NDArray[np.int64], serial: int, found: Indexes
) -> tuple[int, int, int]:
    """Write pairs of probe and slot to `found`, starting at `probe`, until another probe's might not fit.

    Returns the next probe, the number of pairs, and the number of signatures tested. `met_by` remembers
    the last probe to meet each slot, counted from `serial`, so that no pair is found twice.
    """
    starts, entries, signatures = table
    hashes, own_signatures, first_slots, budgets = probes
    mask, one, lanes = np.uint64(len(starts) - 2), np.uint64(1), np.uint64(_LANES)
    flags = np.zeros(_LANES, np.uint8)
    flag_words = flags.view(np.uint64)
    count = tested = 0
    while probe < len(first_slots) and count + len(met_by) <= found.shape[1]:
        least = np.uint64(first_slots[probe]) << _HALF
        for column in range(len(budgets)):
            key = probe * len(budgets) + column
            prefetch(starts, np.int64(hashes[min(key + _FAR_AHEAD, len(hashes) - 1)] & mask))
            soon = np.int64(starts[hashes[min(key + _AHEAD, len(hashes) - 1)] & mask])
            prefetch(entries, soon)
            prefetch(signatures, soon)
            prefetch(signatures, soon + 8)
            hashed, budget = hashes[key], budgets[column]
            signature = own_signatures[probe] ^ hashed
            entry, end = np.uint64(starts[hashed & mask]), np.uint64(starts[(hashed & mask) + one])
            while entry < end and entries[entry] >= least:
                width = min(end - entry, lanes)
                near = _near(signatures, entry, width, signature, budget, flags, flag_words)
                while near:
                    filed = entries[entry + np.uint64(lowest_bit(near))]
                    slot, same_key = filed >> _HALF, np.uint32(filed) == hashed >> _HALF
                    near &= near - one
                    if same_key and filed >= least and met_by[slot] != serial + probe:
                        met_by[slot] = serial + probe
                        found[0, count], found[1, count] = probe, slot
                        count += 1
                entry += width
                tested += np.int64(width)  # type: ignore[assignment]
        probe += 1
    return probe, count, tested


@inlined
def _near(
    signatures: Words,
    start: np.uint64,
    width: np.uint64,
    own: np.uint64,
    budget: int,
    flags: NDArray[np.uint8],
    flag_words: Words,
) -> np.uint64:
    """A bit for each of `width` signatures that is within the budget. `flag_words` is a view of `flags`.

    Flags are bytes, and are worked out in whole sixteens, so that the loop is all vector instructions.
    """
    most = np.uint8(min(budget, 64))
    for lane in range((width + np.uint64(15)) & ~np.uint64(15)):
        flags[lane] = np.uint8(popcount(signatures[start + lane] ^ own)) <= most
    near = np.uint64(0)
    for word in range((width + np.uint64(7)) >> np.uint64(3)):
        near |= (flag_words[word] * _BYTES_TO_BITS) >> np.uint64(56) << (np.uint64(word) * np.uint64(8))
    return near & (~np.uint64(0) >> (np.uint64(_LANES) - width))
