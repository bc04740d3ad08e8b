"""Indexes, which propose candidate pairs of nodes so that a rule need not test every pair.

A search is a hash join. The nodes of one side are *filed* in a table, and those of the other *probe* it.
`Index` and `PairSearch` are what the planner asks of any index. Most comparisons subclass `KeyIndex`, and say
only what a value's keys are. `KeySearch` then finds the pairs that share a key.
"""

import copy
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from cluedin_steward.columns.frames import Flags, Indexes
from cluedin_steward.runtime.bits import lowest_bit, mix, popcount, prefetch
from cluedin_steward.runtime.compiled import inlined, kernel


@dataclass(frozen=True)
class Sides:
    """The nodes to pair: each of `probing` with each of `filed` in the same block."""

    blocks: Indexes
    probing: Flags
    filed: Flags
    is_self_join: bool
    """Every node is on both sides, so a search need look in only one direction."""


class ProposedPairs(NamedTuple):
    """A bounded batch of proposed pairs of nodes, and roughly what finding them cost."""

    probing: Indexes
    filed: Indexes
    linear_nanoseconds: float = 0
    """Work that grows with the number of nodes."""
    pair_nanoseconds: float = 0
    """Work that grows with the number of pairs."""


class PairSearch(Protocol):
    def parts(self, count: int) -> Sequence[Any]:
        """The work as independent parts: about `count` of them, unless it falls into more by itself."""

    def candidates(self, part: Any) -> Iterator[ProposedPairs]:
        """No pair comes twice, except that only a self-join is sure not to give it both ways round."""

    def among(self, probing: Flags, filed: Flags) -> "PairSearch":
        """The same search, made in the same way, on a sample of each side."""


class Index(Protocol):
    name: str

    def search(self, codes: Indexes, sides: Sides) -> PairSearch:
        """A search among nodes whose values have these codes."""


def nodes_in(flags: Flags) -> Indexes:
    return np.flatnonzero(flags).astype(np.int32)


# The hash table behind a KeyIndex: nodes filed under keys, each with a 64-bit signature of its value.
#
# A probe finds the nodes that share one of its keys, and keeps those whose signature differs from the probe's
# in few enough bits. A key's hash is folded into the signatures filed under it, so that other keys in the
# same bucket mostly look like unlike signatures, at no cost. The high half of the hash tells the rest apart.


Words = NDArray[np.uint64]

_LANES = 64
"""Signatures are tested this many at a time, so that the outcomes fill one 64-bit word."""
# How many entries ahead memory is asked for, so that it has arrived when their turn comes.
_FAR_AHEAD, _AHEAD = 16, 6
_HALF = np.uint64(32)
_BYTES_TO_BITS = np.uint64(0x0102040810204080)
"""Multiplying by this gathers the low bit of each byte in the top byte."""


class KeyTable(NamedTuple):
    starts: NDArray[np.uint32]
    entries: Words
    """A slot (a node's place among the filed ones), then the high half of a hash. Highest slot first."""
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


def _build_table(hashes: Words, slots: NDArray[np.uint32], signatures: Words) -> KeyTable:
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
    hashes, probe_signatures, first_slots, budgets = probes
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
            signature = probe_signatures[probe] ^ hashed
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
    probing: np.uint64,
    budget: int,
    flags: NDArray[np.uint8],
    flag_words: Words,
) -> np.uint64:
    """A bit for each of `width` signatures that is within the budget. `flag_words` is a view of `flags`.

    Flags are bytes, and are worked out in whole sixteens, so that the loop is all vector instructions.
    """
    most = np.uint8(min(budget, 64))
    for lane in range((width + np.uint64(15)) & ~np.uint64(15)):
        flags[lane] = np.uint8(popcount(signatures[start + lane] ^ probing)) <= most
    near = np.uint64(0)
    for word in range((width + np.uint64(7)) >> np.uint64(3)):
        near |= (flag_words[word] * _BYTES_TO_BITS) >> np.uint64(56) << (np.uint64(word) * np.uint64(8))
    return near & (~np.uint64(0) >> (np.uint64(_LANES) - width))


Keys = NDArray[np.uint64]
Sizes = NDArray[np.int64]

# Batches bound the memory of a search, and are large enough to hide the cost of a Python call.
KEYS_IN_A_BATCH = 1 << 17
_PAIRS_IN_A_BATCH = 1 << 18
# Rough costs. They are fixed, so that a job gets the same plan on every machine.
KEY_NANOSECONDS, SIGNATURE_NANOSECONDS = 30, 0.6


class KeyRecipe(NamedTuple):
    """How to make the keys of values of one size."""

    keys: Callable[[Indexes], Keys]
    """A row of keys for each code."""
    budgets: NDArray[np.int64]
    """For each key, the bits in which the signatures of two values that meet under it may differ."""


class KeyIndex(ABC):
    """An index of the pairs that share a key.

    Each value has a *size*, such as its length. Its *partners* are the sizes of the values that it could
    match, and its keys depend on them. A *shelf* is a way to make the filed keys, such as where to cut a
    text. Each shelf gets one hash table.
    """

    name: str
    sizes: Sizes
    signatures: Keys

    def can_pair(self, size: int, others: Sizes) -> Flags:
        return np.ones(len(others), bool)

    def shelf(self, size: int, partners: Sizes, count: int) -> Hashable:
        """How the `count` values of this size are filed. Sizes on equal shelves share one table."""
        return None

    @abstractmethod
    def probing(self, size: int, partners: Sizes, shelf: Any) -> KeyRecipe:
        """The keys that a value looks up, to meet the `partners` sizes on this shelf."""

    def filing(self, size: int, partners: Sizes, shelf: Any) -> KeyRecipe:
        """The keys that a value is filed under, to be met by the `partners` sizes."""
        return self.probing(size, partners, shelf)

    def search(self, codes: Indexes, sides: Sides) -> "KeySearch":
        return KeySearch(self, codes, sides)


class ListedKeys(KeyIndex):
    """An index whose keys are given: a row of them for each value."""

    def __init__(self, name: str, filed: Keys, probed: Keys) -> None:
        self.name, self.filed, self.probed = name, filed, probed
        self.sizes, self.signatures = np.zeros(len(filed), np.int64), np.zeros(len(filed), np.uint64)

    def probing(self, size: int, partners: Sizes, shelf: None) -> KeyRecipe:
        return KeyRecipe(self.probed.__getitem__, np.zeros(self.probed.shape[1], np.int64))

    def filing(self, size: int, partners: Sizes, shelf: None) -> KeyRecipe:
        return KeyRecipe(self.filed.__getitem__, np.zeros(self.filed.shape[1], np.int64))


class _SearchPart(NamedTuple):
    shelf: Hashable
    share: int
    shares: int


class KeySearch:
    """A search of a KeyIndex, with one hash table for each shelf.

    In a self-join, a value looks only for larger and later ones, so that each pair is found once.
    """

    def __init__(self, index: KeyIndex, codes: Indexes, sides: Sides) -> None:
        self.index, self.codes, self.blocks, self.is_self_join = (
            index,
            codes,
            sides.blocks,
            sides.is_self_join,
        )
        sizes = index.sizes[codes]
        self.filed = by_size(nodes_in(sides.filed), sizes)
        self.probing = self.filed if sides.is_self_join else by_size(nodes_in(sides.probing), sizes)
        self.probing_sizes = np.array(list(self.probing), np.int64)
        self.shelves: dict[Hashable, list[int]] = defaultdict(list)
        for size, nodes in self.filed.items():
            if len(partners := self._partners_of(size)):
                self.shelves[index.shelf(size, partners, len(nodes))].append(size)

    def among(self, probing: Flags, filed: Flags) -> "KeySearch":
        sample = copy.copy(self)
        sample.probing = {size: nodes[probing[nodes]] for size, nodes in self.probing.items()}
        sample.filed = {size: nodes[filed[nodes]] for size, nodes in self.filed.items()}
        return sample

    def parts(self, count: int) -> list[_SearchPart]:
        loads = {shelf: sum(len(self.filed[size]) for size in sizes) for shelf, sizes in self.shelves.items()}
        total = max(1, sum(loads.values()))
        parts = []
        for shelf in sorted(loads, key=loads.__getitem__, reverse=True):
            shares = -(-count * loads[shelf] // total)
            parts += [_SearchPart(shelf, share, shares) for share in range(shares)]
        return parts

    def candidates(self, part: _SearchPart) -> Iterator[ProposedPairs]:
        sizes = np.array([size for size in self.shelves[part.shelf] if len(self.filed[size])], np.int64)
        filed = np.concatenate([self.filed[size] for size in sizes])
        table = self._table(part.shelf, sizes, filed)
        yield ProposedPairs(filed[:0], filed[:0], KEY_NANOSECONDS * len(table.entries))
        met_by, serial = np.zeros(len(filed), np.int64), 1
        found = np.empty((2, _PAIRS_IN_A_BATCH + len(filed)), np.int32)
        for nodes, probes in self._probes(part, sizes):
            probe, keys = 0, probes.hashes.size
            while probe < len(nodes):
                probe, count, tested = look_up(table, probes, probe, met_by, serial, found)
                # About one signature a key is tested for a collision, however many nodes there are.
                costs = KEY_NANOSECONDS * keys, SIGNATURE_NANOSECONDS * max(0, tested - keys)
                yield ProposedPairs(nodes[found[0, :count]], filed[found[1, :count]], *costs)
                keys = 0
            serial += len(nodes)

    def _partners_of(self, size: int) -> Sizes:
        """The sizes of the values that probe for filed values of this size."""
        others = self.probing_sizes[self.probing_sizes <= size] if self.is_self_join else self.probing_sizes
        return others[self.index.can_pair(size, others)]

    def _table(self, shelf: Hashable, sizes: Sizes, filed: Indexes) -> KeyTable:
        hashes, widths = [], []
        for size in sizes.tolist():
            nodes = self.filed[size]
            keys = self.index.filing(size, self._partners_of(size), shelf).keys(self.codes[nodes])
            hashes.append(hash_in_blocks(keys, self.blocks[nodes]))
            widths.append(np.full(len(nodes), keys.shape[1]))
        slots = np.arange(len(filed), dtype=np.uint32).repeat(np.concatenate(widths))
        return _build_table(np.concatenate(hashes), slots, self.index.signatures[self.codes[filed]])

    def _probes(self, part: _SearchPart, sizes: Sizes) -> Iterator[tuple[Indexes, Probes]]:
        slots_before = np.cumsum([0, *(len(self.filed[size]) for size in sizes)])
        for size in np.unique(np.concatenate([self._partners_of(size) for size in sizes.tolist()])).tolist():
            smaller = np.searchsorted(sizes, size) if self.is_self_join else 0
            partners = sizes[smaller:][self.index.can_pair(size, sizes[smaller:])]
            share = self.probing[size][part.share :: part.shares]
            if not len(share):
                continue
            recipe = self.index.probing(size, partners, part.shelf)
            step = 1 + KEYS_IN_A_BATCH // max(1, len(recipe.budgets))
            for start in range(0, len(share), step):
                nodes = share[start : start + step]
                first_slots = np.full(len(nodes), slots_before[smaller], np.int64)
                if self.is_self_join and partners[0] == size:
                    first_slots += np.searchsorted(self.filed[size], nodes, side="right")
                codes = self.codes[nodes]
                hashes = hash_in_blocks(recipe.keys(codes), self.blocks[nodes])
                yield nodes, Probes(hashes, self.index.signatures[codes], first_slots, recipe.budgets)


def by_size(nodes: Indexes, sizes: Sizes) -> dict[int, Indexes]:
    """The nodes of each size, both in ascending order."""
    node_sizes = sizes[nodes]
    counts = np.bincount(node_sizes)
    present = np.flatnonzero(counts)
    order = np.argsort(node_sizes.astype(np.min_scalar_type(len(counts))), kind="stable")
    return dict(zip(present.tolist(), np.split(nodes[order], np.cumsum(counts[present])), strict=False))
