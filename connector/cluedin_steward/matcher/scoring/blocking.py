"""Blocking: records that share a key are in one block, and its likelier pairs become candidates.

A pass makes its keys from one key set, such as the halves of a postcode, or from two key sets together.
The passes are chosen on a sample, for how many simulated duplicates they would find at what cost.
"""

from functools import reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cluedin_steward.columns.arrays import MISSING
from cluedin_steward.columns.frames import Indexes
from cluedin_steward.errors import InputError
from cluedin_steward.kinds.comparing.comparer import NO_KEY, SKETCH_BITS, KeySet
from cluedin_steward.kinds.comparing.levels import SUBJECTS, Topic
from cluedin_steward.kinds.comparing.phrases import Phrases
from cluedin_steward.kinds.comparing.spelling import Hashes, Offsets
from cluedin_steward.matcher.links import Pairs, distinct_pairs, pack
from cluedin_steward.matcher.scoring.table import ScoredField, Statistics, Table
from cluedin_steward.runtime.bits import mix, popcount, prefetch, scrambled
from cluedin_steward.runtime.compiled import inlined, kernel
from cluedin_steward.runtime.progress import track
from cluedin_steward.runtime.workers import Threads, on_another_core

Keys = NDArray[np.uint32]

# Planning tries every key set, and every two together, so it runs on a sample and on the best fields.
SAMPLE_SIZE = 20_000
_SIMULATED = 2000
_MOST_FIELDS = 10
# What becomes of a field in a simulated duplicate. The rest of the time it is missing or unrelated.
_KEPT, _MISTYPED, _REWORDED = 0.45, 0.25, 0.12
_CARELESS = 0.15
"""The share of simulated duplicates with a typo in every field, and in each part of a name."""
# Each key is sorted, which is most of the cost. A small table can afford many for each record.
_KEYS_IN_A_RUN, _FEWEST_KEYS, _MOST_KEYS = 8_000_000, 14, 80
# A full block compares all its pairs, so the larger the table, the smaller such a block must be.
_PAIRS_IN_FULL_BLOCKS, _SMALLEST_FULL_BLOCK = 200_000, 24
_IDENTIFYING = (*SUBJECTS, Topic.IDENTIFIER, Topic.TAX_ID, Topic.EMAIL, Topic.PHONE)


class KeySource(NamedTuple):
    field: int
    key_set: int
    """Places in `Table.fields`, and in that field's `KEY_SETS`."""


class BlockingPass(NamedTuple):
    sources: tuple[KeySource, ...]
    """With none, all records share one key."""
    searches_crowds: bool = False
    """Whether a block above the limit is searched in part, rather than skipped."""


class Blocking(NamedTuple):
    passes: tuple[BlockingPass, ...]
    block_limit: int
    estimated_recall: float


class KeyRows(NamedTuple):
    """A row for each node, then a further row for each second, third or later value of a node."""

    nodes: Indexes
    codes: list[Indexes]
    """For each field, its value in each row."""


def key_rows(table: Table) -> KeyRows:
    nodes, codes = [np.arange(len(table), dtype=np.int32)], [[field.codes] for field in table.fields]
    for place in range(max(field.further.shape[1] for field in table.fields)):
        later = [_values_at_place(field, place) for field in table.fields]
        nodes.append(np.unique(np.concatenate([values[0] for values in later if values])))
        for field, column, values in zip(table.fields, codes, later, strict=True):
            column.append(field.codes[nodes[-1]])
            if values:
                column[-1][np.searchsorted(nodes[-1], values[0])] = values[1]
    return KeyRows(np.concatenate(nodes), [np.concatenate(column) for column in codes])


def _values_at_place(field: ScoredField, place: int) -> tuple[Indexes, Indexes] | None:
    """The nodes that have so many further values in the field, and the value that each has there."""
    if place >= field.further.shape[1]:
        return None
    has_value = field.further[:, place] != MISSING
    return field.several[has_value], field.further[has_value, place]


def keys_of(field: ScoredField, key_set: int, codes: Indexes) -> Keys:
    """A row of keys for each of these values, with 0 where it has fewer."""
    count = len(field.rarity)
    is_few = len(codes) < count
    wanted = codes[codes != MISSING] if is_few else np.arange(count, dtype=np.int32)
    keys = field.comparer.keys(field.comparer.KEY_SETS[key_set], wanted)
    short = np.zeros((len(wanted) + 1, keys.shape[1]), np.uint32)
    short[:-1] = (keys >> np.uint64(32)).astype(np.uint32) | (keys != NO_KEY)
    return short.take(
        np.where(codes == MISSING, -1, np.cumsum(codes != MISSING) - 1) if is_few else codes, axis=0
    )


def telling_fields(table: Table, most: int) -> list[int]:
    """The places of the fields that say most about which record is which."""

    def worth(place: int) -> float:
        field = table.fields[place]
        counted = table.statistics.fields[field.name]
        return np.inf if field is table.subject else counted.usual_rarity * counted.filled**2

    usable = [place for place in range(len(table.fields)) if worth(place) > 0]
    return sorted(sorted(usable, key=worth, reverse=True)[:most])


def plan_blocking(table: Table) -> Blocking:
    """The table may be just the first SAMPLE_SIZE nodes of the one that its statistics describe."""
    records = max(table.statistics.records, 1)
    limit = max(_SMALLEST_FULL_BLOCK, _PAIRS_IN_FULL_BLOCKS // records)
    if records <= limit:
        return Blocking((BlockingPass(()),), limit, 1.0)
    trials = _simulate(table)
    choices = [(source,) for source in trials] + [
        (one, other) for one, other in combinations(trials, 2) if one.field != other.field
    ]
    if not choices:
        return Blocking((), limit, 0.0)
    caught = np.stack([_chance_to_meet([trials[s] for s in choice], records, limit) for choice in choices])
    widths = np.array([np.prod([trials[source].width for source in choice]) for choice in choices])
    chosen = [
        at for at, choice in enumerate(choices) if _is_identifying(table, choice) and not choice[0].key_set
    ]
    missed = np.prod(1 - caught[chosen], axis=0)
    budget = np.clip(_KEYS_IN_A_RUN // records, _FEWEST_KEYS, _MOST_KEYS) - widths[chosen].sum()
    while True:
        gains = caught @ missed / np.sqrt(widths) * (widths <= budget)
        gains[chosen] = 0
        if gains.max() < _SIMULATED * 1e-4:
            break
        chosen.append(best := int(gains.round(3).argmax()))
        missed, budget = missed * (1 - caught[best]), budget - widths[best]
    passes = (BlockingPass(choices[at], _is_identifying(table, choices[at])) for at in chosen)
    findable = caught.max(axis=0) > 0.5
    recall = 1 - float(missed[findable].mean()) if findable.any() else 0.0
    return Blocking(tuple(passes), limit, round(recall, 4))


class _Trial(NamedTuple):
    """One key set on the simulated duplicates."""

    survives: NDArray[np.float64]
    share: NDArray[np.float64]
    """The share of the table that has the duplicate's key."""
    width: int


def _simulate(table: Table) -> dict[KeySource, _Trial]:
    trials, random = {}, np.random.default_rng(0)
    for place in telling_fields(table, _MOST_FIELDS):
        # One draw serves all of a field's key sets, as a typo that breaks one key tends to break the weaker.
        field, (fate, luck) = table.fields[place], random.random((2, _SIMULATED))
        for number, key_set in enumerate(field.comparer.KEY_SETS):
            keys = keys_of(field, number, field.codes[:SAMPLE_SIZE])
            survives = (luck < _survival(key_set, fate)) * 1.0 * np.resize(keys.any(axis=1), _SIMULATED)
            trials[KeySource(place, number)] = _Trial(
                survives, np.resize(_shares(keys), _SIMULATED), keys.shape[1]
            )
    return trials


def _survival(key_set: KeySet, fate: NDArray[np.float64]) -> NDArray[np.float64]:
    outcomes = np.array([1, key_set.survives_typo, key_set.survives_rewording, 0])
    chances = outcomes[np.searchsorted(np.cumsum([_KEPT, _MISTYPED, _REWORDED]), fate)]
    is_careless = np.arange(len(fate)) < _CARELESS * len(fate)
    return np.where(
        is_careless,
        key_set.survives_typo if key_set.survives_typos is None else key_set.survives_typos,
        chances,
    )


def _shares(keys: Keys) -> NDArray[np.float64]:
    """A key that the sample has once gets its Good-Turing estimate."""
    distinct, counts = np.unique(keys[keys != 0], return_counts=True)
    if not len(distinct):
        return np.ones(len(keys))
    once = 2 * (np.count_nonzero(counts == 2) + 0.5) / (np.count_nonzero(counts == 1) + 1)
    first = keys[:_SIMULATED]
    others = np.where(counts > 1, counts - 1, min(once, 1)).take(
        np.searchsorted(distinct, first), mode="clip"
    )
    logs = np.log(others / len(keys)) * (first != 0)
    return np.exp(logs.sum(axis=1) / np.count_nonzero(first, axis=1).clip(1))


def _chance_to_meet(trials: list[_Trial], records: int, limit: int) -> NDArray[np.float64]:
    block = records * np.prod([trial.share for trial in trials], axis=0)
    return np.prod([trial.survives for trial in trials], axis=0) / (1 + (1.5 * block / limit) ** 3)


def _is_identifying(table: Table, sources: tuple[KeySource, ...]) -> bool:
    """Where many records have one such key, many may truly be one, so even a crowded block is searched."""
    field = table.fields[sources[0].field]
    is_wordy = field is table.subject and field.topic is not Topic.PERSON
    return len(sources) == 1 and field.topic in _IDENTIFYING and (sources[0].key_set == 0 or is_wordy)


# Candidates: the pairs in a block whose sketches are alike enough to be worth a full comparison.


# Eight sketches fill one line of the processor's cache.
_SKETCHED_FIELDS = 8
# The rest of an entry's 64 bits hash its key. With fewer of those, strangers would often share a block.
ROW_BITS = 26
_SKETCH = np.uint64((1 << SKETCH_BITS) - 1)
_CROWD_REACH = 3
"""In a block above the limit, a record meets only this many others on each side."""
# What a field that is plainly different takes away, at the least.
_CONFLICT_BITS = 1.2
# A record with few values can never reach `least_bits`, so a little over half of what it has will do.
_ENOUGH_OF_THE_POSSIBLE = 0.55


class Search(NamedTuple):
    sketches: Hashes
    nodes: Indexes
    block_limit: int
    least_bits: float


def find_candidates(table: Table, blocking: Blocking) -> Pairs:
    """Sorted pairs of nodes, the lower first. A node of several records is paired with itself."""
    rows, threads = key_rows(table), Threads()
    # The subject's later key sets take longest, so they start first.
    used = {source for blocking_pass in blocking.passes for source in blocking_pass.sources}
    sources = sorted(used, key=lambda source: (source.field, -source.key_set))
    sketches = on_another_core(sketches_of, table, rows)
    keys = dict(zip(sources, threads.map(_source_keys, (table, rows), sources), strict=True))
    search = Search(sketches.result(), rows.nodes, blocking.block_limit, least_bits(table.statistics))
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
        of_values = field.comparer.sketches() | rarity.clip(1, 60).astype(np.uint64) << np.uint64(SKETCH_BITS)
        sketches[:, column] = np.append(of_values, np.uint64(0))[rows.codes[place]]
    return sketches


def _source_keys(shared: tuple[Table, KeyRows], source: KeySource) -> Keys:
    table, rows = shared
    return keys_of(table.fields[source.field], source.key_set, rows.codes[source.field])


def _pairs_of_pass(shared: tuple[Search, dict[KeySource, Keys]], blocking_pass: BlockingPass) -> Pairs:
    search, keys = shared
    return pairs_of_entries(
        search, blocking_pass, block_entries(*keys_of_pass(keys, blocking_pass, len(search.nodes)))
    )


def pairs_of_entries(search: Search, blocking_pass: BlockingPass, entries: Hashes) -> Pairs:
    if len(search.nodes) > 1 << ROW_BITS:
        raise InputError(
            f"One machine scores at most {1 << ROW_BITS:,} different records. Pass these as a Spark or Dask "
            "frame, or match them in parts, such as one for each country."
        )
    entries.sort()
    entries, starts = _blocks(entries, len(entries) if blocking_pass.searches_crowds else search.block_limit)
    rows = _shuffled_in_crowds(entries, starts, search)
    return pairs_in_blocks(rows, starts, search.sketches, search.nodes, search.block_limit, search.least_bits)


def _shuffled_in_crowds(entries: Hashes, starts: Offsets, search: Search) -> Offsets:
    """The entries' rows. In a block above the limit, records with one name become neighbours.

    Different names meet at random, and anew in each block.
    """
    rows, sizes = (entries & np.uint64((1 << ROW_BITS) - 1)).astype(np.int64), np.diff(starts)
    crowded = np.flatnonzero(np.repeat(sizes > search.block_limit, sizes))
    keys, sketches = entries[crowded] >> np.uint64(ROW_BITS), search.sketches[rows[crowded]]
    rest = reduce(lambda hashes, column: scrambled(hashes ^ column), sketches.T, keys)
    order = scrambled(sketches[:, 0] ^ keys) << np.uint64(32) | rest >> np.uint64(32)
    rows[crowded] = rows[crowded[np.lexsort((order, keys))]]
    return rows


def keys_of_pass(keys: dict[KeySource, Keys], blocking_pass: BlockingPass, rows: int) -> tuple[Keys, Keys]:
    same_for_all = np.ones((rows, 1), np.uint32)
    one, other, *_ = *(keys[source] for source in blocking_pass.sources), same_for_all, same_for_all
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
    rows: Offsets, starts: Offsets, sketches: Hashes, nodes: Indexes, limit: int, least: float
) -> Pairs:
    """Block `b` is `rows[starts[b] : starts[b + 1]]`."""
    flat, width = sketches.ravel(), sketches.shape[1]
    pairs, count = np.empty(1024, np.int64), 0
    for block in range(len(starts) - 1):
        start, end = starts[block], starts[block + 1]
        reach = end - start if end - start <= limit else _CROWD_REACH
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
