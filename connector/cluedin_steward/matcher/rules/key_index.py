"""Indexes that propose the pairs which share a key. A comparison says only what the keys are."""

import copy
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cluedin_steward.frames import Flags, Indexes
from cluedin_steward.matcher.rules.key_table import KeyTable, Probes, build_table, hash_in_blocks, look_up
from cluedin_steward.matcher.rules.search import ProposedPairs, Sides, nodes_in

Keys = NDArray[np.uint64]
Sizes = NDArray[np.int64]

KEYS_IN_A_BATCH = 1 << 17
_PAIRS_IN_A_BATCH = 1 << 18
KEY_NANOSECONDS, SIGNATURE_NANOSECONDS = 30, 0.6


class KeyRecipe(NamedTuple):
    """How to make the keys of values of one size."""

    keys: Callable[[Indexes], Keys]
    """A row of keys for each code."""
    budgets: NDArray[np.int64]
    """For each key, the bits in which the signatures of two values that meet under it may differ."""


class KeyIndex(ABC):
    """An index of the pairs that share a key.

    Values have a size, such as their length, and a value's keys depend on the sizes that it may meet.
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
    """A search of a KeyIndex, with one hash table for each shelf, or way of filing values.

    Where all nodes meet all others, a value looks only for larger and later ones.
    """

    def __init__(self, index: KeyIndex, codes: Indexes, sides: Sides) -> None:
        self.index, self.codes, self.blocks, self.whole = index, codes, sides.blocks, sides.whole
        sizes = index.sizes[codes]
        self.filed = by_size(nodes_in(sides.filed), sizes)
        self.probing = self.filed if sides.whole else by_size(nodes_in(sides.probing), sizes)
        self.probing_sizes = np.array(list(self.probing), np.int64)
        self.shelves: dict[Hashable, list[int]] = defaultdict(list)
        for size, nodes in self.filed.items():
            if len(partners := self._met_by(size)):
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

    def _met_by(self, size: int) -> Sizes:
        others = self.probing_sizes[self.probing_sizes <= size] if self.whole else self.probing_sizes
        return others[self.index.can_pair(size, others)]

    def _table(self, shelf: Hashable, sizes: Sizes, filed: Indexes) -> KeyTable:
        hashes, widths = [], []
        for size in sizes.tolist():
            nodes = self.filed[size]
            keys = self.index.filing(size, self._met_by(size), shelf).keys(self.codes[nodes])
            hashes.append(hash_in_blocks(keys, self.blocks[nodes]))
            widths.append(np.full(len(nodes), keys.shape[1]))
        slots = np.arange(len(filed), dtype=np.uint32).repeat(np.concatenate(widths))
        return build_table(np.concatenate(hashes), slots, self.index.signatures[self.codes[filed]])

    def _probes(self, part: _SearchPart, sizes: Sizes) -> Iterator[tuple[Indexes, Probes]]:
        slots_before = np.cumsum([0, *(len(self.filed[size]) for size in sizes)])
        for size in np.unique(np.concatenate([self._met_by(size) for size in sizes.tolist()])).tolist():
            smaller = np.searchsorted(sizes, size) if self.whole else 0
            partners = sizes[smaller:][self.index.can_pair(size, sizes[smaller:])]
            share = self.probing[size][part.share :: part.shares]
            if not len(share):
                continue
            recipe = self.index.probing(size, partners, part.shelf)
            step = 1 + KEYS_IN_A_BATCH // max(1, len(recipe.budgets))
            for start in range(0, len(share), step):
                nodes = share[start : start + step]
                first_slots = np.full(len(nodes), slots_before[smaller], np.int64)
                if self.whole and partners[0] == size:
                    first_slots += np.searchsorted(self.filed[size], nodes, side="right")
                codes = self.codes[nodes]
                hashes = hash_in_blocks(recipe.keys(codes), self.blocks[nodes])
                yield nodes, Probes(hashes, self.index.signatures[codes], first_slots, recipe.budgets)


def by_size(nodes: Indexes, sizes: Sizes) -> dict[int, Indexes]:
    """The nodes of each size, both in ascending order."""
    own = sizes[nodes]
    counts = np.bincount(own)
    present = np.flatnonzero(counts)
    order = np.argsort(own.astype(np.min_scalar_type(len(counts))), kind="stable")
    return dict(zip(present.tolist(), np.split(nodes[order], np.cumsum(counts[present])), strict=False))
