"""Candidates: the pairs in a block whose sketches are alike enough to be worth a full comparison."""

from typing import NamedTuple

import numpy as np

from cluedin_steward.columns.frames import Indexes
from cluedin_steward.errors import InputError
from cluedin_steward.kinds.comparing.comparer import SKETCH_BITS
from cluedin_steward.kinds.comparing.phrases import Phrases
from cluedin_steward.kinds.comparing.spelling import Hashes, Offsets
from cluedin_steward.matcher.links import Pairs, distinct_pairs, pack
from cluedin_steward.matcher.scoring.keys import (
    Blocking,
    BlockingPass,
    KeyRows,
    Keys,
    KeySource,
    key_rows,
    keys_of,
    telling_fields,
)
from cluedin_steward.matcher.scoring.statistics import Statistics
from cluedin_steward.matcher.scoring.table import Table
from cluedin_steward.runtime.bits import mix, popcount, prefetch
from cluedin_steward.runtime.compiled import inlined, kernel
from cluedin_steward.runtime.progress import track
from cluedin_steward.runtime.workers import Threads

_SKETCHED_FIELDS = 8
ROW_BITS = 26
_SKETCH = np.uint64((1 << SKETCH_BITS) - 1)
_CROWD_REACH = 3
"""In a block above the limit, a record meets only this many others on each side."""
_CONFLICT_BITS = 1.2
_ENOUGH_OF_THE_POSSIBLE = 0.55


class Search(NamedTuple):
    sketches: Hashes
    nodes: Indexes
    block_limit: int
    least_bits: float


def find_candidates(table: Table, blocking: Blocking) -> Pairs:
    """Sorted pairs of nodes, the lower first. A node of several records is paired with itself."""
    rows, threads = key_rows(table), Threads()
    sources = list(dict.fromkeys(source for own in blocking.passes for source in own.sources))
    keys = dict(zip(sources, threads.map(_source_keys, (table, rows), sources), strict=True))
    search = Search(sketches_of(table, rows), rows.nodes, blocking.block_limit, least_bits(table.statistics))
    repeated = np.flatnonzero(table.sizes > 1).astype(np.int32)
    found = [pack(repeated, repeated)]
    with track("Finding candidates", len(blocking.passes), "passes") as advance:
        for pairs in threads.map(_pairs_of_pass, (search, keys), blocking.passes):
            found.append(pairs)
            advance(1)
    return distinct_pairs(np.concatenate(found))


def least_bits(statistics: Statistics) -> float:
    """How rare two sketches' likeness must be. The larger the table, the more is alike by chance."""
    return 2.8 * statistics.size_in_bits - 33.5


def sketches_of(table: Table, rows: KeyRows) -> Hashes:
    """For each row and telling field: the value's sketch, with its rarity in the top byte. 0 if missing."""
    places = telling_fields(table, _SKETCHED_FIELDS)
    sketches = np.zeros((len(rows.nodes), max(len(places), 1)), np.uint64)
    for column, place in enumerate(places):
        field = table.fields[place]
        rarity = field.rarity
        if isinstance(field.comparer, Phrases) and field is table.subject:
            rarity = np.maximum(rarity, field.comparer.rarity() * 0.7)
        own = field.comparer.sketches() | rarity.clip(1, 60).astype(np.uint64) << np.uint64(SKETCH_BITS)
        sketches[:, column] = np.append(own, np.uint64(0))[rows.codes[place]]
    return sketches


def _source_keys(shared: tuple[Table, KeyRows], source: KeySource) -> Keys:
    table, rows = shared
    return keys_of(table.fields[source.field], source.key_set, rows.codes[source.field])


def _pairs_of_pass(shared: tuple[Search, dict[KeySource, Keys]], own: BlockingPass) -> Pairs:
    search, keys = shared
    return pairs_of_entries(search, own, block_entries(*keys_of_pass(keys, own, len(search.nodes))))


def pairs_of_entries(search: Search, own: BlockingPass, entries: Hashes) -> Pairs:
    if len(search.nodes) > 1 << ROW_BITS:
        raise InputError(
            f"One machine scores at most {1 << ROW_BITS:,} different records. Pass these as a Spark or Dask "
            "frame, or match them in parts, such as one for each country."
        )
    entries.sort()
    entries, starts = _blocks(entries, len(entries) if own.searches_crowds else search.block_limit)
    return pairs_in_blocks(
        entries, starts, search.sketches, search.nodes, search.block_limit, search.least_bits
    )


def keys_of_pass(keys: dict[KeySource, Keys], own: BlockingPass, rows: int) -> tuple[Keys, Keys]:
    same_for_all = np.ones((rows, 1), np.uint32)
    one, other, *_ = *(keys[source] for source in own.sources), same_for_all, same_for_all
    return one, other


@kernel
def block_entries(one: Keys, other: Keys) -> Hashes:
    """A hash of each pair of a row's keys, above the row's number, so that a sort makes the blocks."""
    entries, count = np.empty(len(one) * one.shape[1] * other.shape[1] + 1, np.uint64), 0
    for row in range(len(one)):
        for first in range(one.shape[1]):
            for second in range(other.shape[1]):
                hashed = mix(np.uint64(one[row, first]) << np.uint64(32) | np.uint64(other[row, second]))
                entries[count] = hashed >> np.uint64(ROW_BITS) << np.uint64(ROW_BITS) | np.uint64(row)
                count += one[row, first] != 0 and other[row, second] != 0
    return entries[:count]


@kernel
def _blocks(entries: Hashes, largest: int) -> tuple[Hashes, Offsets]:
    """The entries of the blocks that have from two to `largest`, and where each block starts."""
    starts, kept, count, start = np.zeros(len(entries) // 2 + 1, np.int64), 0, 0, 0
    for end in range(1, len(entries) + 1):
        if end == len(entries) or (entries[end] ^ entries[start]) >> np.uint64(ROW_BITS):
            if 1 < end - start <= largest:
                for place in range(start, end):
                    entries[kept] = entries[place]
                    kept += 1
                count += 1
                starts[count] = kept
            start = end
    return entries[:kept], starts[: count + 1]


@kernel
def pairs_in_blocks(
    entries: Hashes, starts: Offsets, sketches: Hashes, nodes: Indexes, limit: int, least: float
) -> Pairs:
    """Block `b` is the sorted `entries[starts[b] : starts[b + 1]]`."""
    rows = (entries & np.uint64((1 << ROW_BITS) - 1)).astype(np.int64)
    flat, width = sketches.ravel(), sketches.shape[1]
    pairs, count = np.empty(1024, np.int64), 0
    for block in range(len(starts) - 1):
        start, end = starts[block], starts[block + 1]
        reach = end - start if end - start <= limit else _CROWD_REACH
        if reach < end - start:
            _shuffle_by_subject(rows[start:end], sketches, entries[start] >> np.uint64(ROW_BITS))
        if len(pairs) < count + reach * (end - start):
            pairs = np.concatenate((pairs, np.empty(count + reach * (end - start), np.int64)))
        for place in range(start, end):
            prefetch(flat, rows[min(place + 32, len(rows) - 1)] * width)
            for other in range(max(start, place - reach), place):
                if is_promising(flat, rows[place] * width, rows[other] * width, width, least):
                    left, right = np.int64(nodes[rows[place]]), np.int64(nodes[rows[other]])
                    pairs[count] = min(left, right) << 32 | max(left, right)
                    count += left != right
    return pairs[:count].copy()


@kernel
def _shuffle_by_subject(rows: Offsets, sketches: Hashes, key: np.uint64) -> None:
    """Records with one name become neighbours. Different names meet at random, and anew in each block."""
    order = np.empty(len(rows), np.uint64)
    for place, row in enumerate(rows):
        rest = key
        for sketch in sketches[row]:
            rest = mix(rest ^ sketch)
        order[place] = mix(sketches[row, 0] ^ key) << np.uint64(32) | rest >> np.uint64(32)
    rows[:] = rows[np.argsort(order, kind="mergesort")]


@inlined
def is_promising(sketches: Hashes, one: int, other: int, width: int, least: float) -> bool:
    """Whether the fields that look alike are together rare enough, or are most of what both records have."""
    # In a large table, so many records share a name by chance that the rest must not contradict it.
    found, possible, conflict = (
        np.float32(0),
        np.float32(0),
        np.float32(max(_CONFLICT_BITS, 0.35 * least - 3)),
    )
    for field in range(width):
        a, b = sketches[one + field], sketches[other + field]
        bits = np.float32(min(a, b) >> np.uint64(SKETCH_BITS))
        ours, theirs = popcount(a & _SKETCH), popcount(b & _SKETCH)
        by_chance = np.float32(ours * theirs) / np.float32(SKETCH_BITS)
        room = np.float32(3 * min(ours, theirs) + max(ours, theirs)) / np.float32(4) - by_chance
        likeness = (np.float32(popcount(a & b & _SKETCH)) - by_chance + np.float32(0.01)) / (
            room + np.float32(0.01)
        )
        share = min(max((likeness - np.float32(0.15)) * np.float32(1.3), np.float32(0)), np.float32(1))
        found += share * bits - conflict * (share < 0.2 and bits > 0)
        possible += bits
    return bool((found >= least) | (found >= _ENOUGH_OF_THE_POSSIBLE * possible))
