"""Keys by which a cluster shuffles records: any two values that a condition admits share at least one.

They are an index's keys, made so that each part of the table gets the same ones without seeing the others.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from cluedin_steward.columns.frames import Indexes
from cluedin_steward.matcher.rules.comparisons.base import Comparison
from cluedin_steward.matcher.rules.indexes import (
    KEYS_IN_A_BATCH,
    KeyIndex,
    KeyRecipe,
    Keys,
    Sizes,
    by_size,
    hash_in_blocks,
    nodes_in,
)


@dataclass(frozen=True)
class PortableIndex:
    """One of a comparison's `portable_indexes`, to be made anew for each part."""

    number: int
    statistics: Any

    def of(self, comparison: Comparison) -> KeyIndex:
        return comparison.portable_indexes(self.statistics)[self.number]

    def sizes_in(self, comparison: Comparison) -> Sizes:
        return np.unique(self.of(comparison).sizes[_usable_codes(comparison)])


@dataclass(frozen=True)
class ShuffleKeys:
    """As in a `KeySearch`, a value is filed on its size's shelf, and looks for values at least as large."""

    index: PortableIndex
    sizes: Sizes
    """All that the table has, in ascending order."""
    shelves: dict[Hashable, Sizes]

    @classmethod
    def fit(cls, index: PortableIndex, sample: Comparison, sizes: Sizes) -> "ShuffleKeys":
        sampled = index.of(sample)
        counts = np.bincount(sampled.sizes[_usable_codes(sample)], minlength=sizes.max(initial=0) + 1)
        shelves: dict[Hashable, list[int]] = {}
        for size in sizes.tolist():
            if len(partners := _partners(sampled, size, sizes[sizes <= size])):
                shelves.setdefault(sampled.shelf(size, partners, int(counts[size])), []).append(size)
        return cls(index, sizes, {shelf: np.array(listed, np.int64) for shelf, listed in shelves.items()})

    def of(self, comparison: Comparison, codes: Indexes, blocks: Indexes) -> Iterator[tuple[Indexes, Keys]]:
        """Batches of places among the codes, each with a row of keys. Values in other blocks get others."""
        index = self.index.of(comparison)
        sizes = np.append(index.sizes, 0)[codes]
        for size, places in by_size(nodes_in(comparison.can_compare(codes)), sizes).items():
            for label, recipe in self._recipes(index, size):
                step = 1 + KEYS_IN_A_BATCH // max(1, len(recipe.budgets))
                for start in range(0, len(places), step):
                    batch = places[start : start + step]
                    keys = hash_in_blocks(recipe.keys(codes[batch]), blocks[batch] ^ np.int32(label))
                    yield batch, keys.reshape(len(batch), -1)

    def _recipes(self, index: KeyIndex, size: int) -> Iterator[tuple[int, KeyRecipe]]:
        for label, (shelf, sizes) in enumerate(self.shelves.items()):
            if size in sizes:
                yield label, index.filing(size, _partners(index, size, self.sizes[self.sizes <= size]), shelf)
            if len(partners := _partners(index, size, sizes[sizes >= size])):
                yield label, index.probing(size, partners, shelf)


def _partners(index: KeyIndex, size: int, others: Sizes) -> Sizes:
    return others[index.can_pair(size, others)]


def _usable_codes(comparison: Comparison) -> Indexes:
    return nodes_in(comparison.can_compare(np.arange(len(comparison.field.values), dtype=np.int32)))
