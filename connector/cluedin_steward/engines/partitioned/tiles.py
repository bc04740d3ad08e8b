"""Runs rules on the cluster, in tiles that each fit a worker.

A rule's records are sorted into buckets by their keys, so that every pair which it admits shares a bucket.
A tile is usually one bucket. A bucket may be too large, because one key is crowded or the rule has no keys.
It is then cut into chunks, and each two chunks make a tile. So every pair that the rule could admit meets
in a tile, where the usual indexes find it.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from cluedin_steward.columns.frames import Indexes, Scores
from cluedin_steward.engines.flow import Channel, Flow, Message, report
from cluedin_steward.engines.partitioned.layout import Layout
from cluedin_steward.engines.partitioned.pieces import Batch, joined_batches, rows_by_key
from cluedin_steward.fields.alternatives import sampled_rows
from cluedin_steward.job import Condition, Rule
from cluedin_steward.matcher.links import Pairs, distinct_pairs, pack, pack_unordered, unpack
from cluedin_steward.matcher.order import text_hashes
from cluedin_steward.matcher.rules import planner
from cluedin_steward.matcher.rules.comparisons import comparison_for, is_equivalence
from cluedin_steward.matcher.rules.comparisons.base import Comparison, Equivalence
from cluedin_steward.matcher.rules.indexes import Keys, hash_in_blocks
from cluedin_steward.matcher.rules.linking import RuleRun, rule_runs
from cluedin_steward.matcher.rules.nodes import NodePairs, combine, concatenate, strongest_first
from cluedin_steward.matcher.rules.shuffle_keys import PortableIndex, ShuffleKeys
from cluedin_steward.runtime.progress import log
from cluedin_steward.runtime.workers import ThisThread

# A task holds one tile with its indexes, so this bounds its memory.
RECORDS_IN_A_TILE = 1_000_000
# A vector takes as much room as many texts.
VECTORS_IN_A_TILE = 100_000
# The driver tries the keys of every index on these. The choice affects only the speed.
_SAMPLED_RECORDS = 50_000
# A record's keys often repeat, as when it is filed under one that it also looks up.
_MOST_KEYS_FOR_A_COPY = 4


@dataclass(frozen=True)
class _Bucketing:
    """A rule's keys: those of one condition's index, joined with the values of the exact conditions.

    A record is copied for each key. So where the exact conditions cut the table finely enough, they are all.
    """

    rule: Rule
    count: int = 1
    copies: float = 1
    """About how many buckets a record lies in."""
    keyed: tuple[Condition, ShuffleKeys] | None = None

    @property
    def room(self) -> int:
        return VECTORS_IN_A_TILE if any(map(_is_of_vectors, self.rule.all)) else RECORDS_IN_A_TILE

    def place(self, batch: Batch) -> Pairs:
        """Each bucket packed with each of its records, in order. A record that lacks a value lies in none."""
        placed = [
            pack((keys % np.uint64(self.count)).astype(np.int32), records[:, None]).ravel()
            for records, keys in self.keys_of(batch)
        ]
        return distinct_pairs(np.concatenate([np.empty(0, np.int64), *placed]))

    def keys_of(self, batch: Batch) -> Iterator[tuple[Indexes, Keys]]:
        """Batches of records, each with a row of keys. A record with several values comes several times."""
        conditions = [*filter(is_equivalence, self.rule.all), *(self.keyed[:1] if self.keyed else ())]
        comparisons = [_comparison(condition, batch) for condition in conditions]
        records, codes = _combinations(self.rule, batch, comparisons)
        hashes = np.zeros(len(records), np.uint64)
        for comparison, of_field in zip(comparisons, codes, strict=True):
            if isinstance(comparison, Equivalence):
                hashes = hashes * np.uint64(31) + text_hashes(comparison.class_names)[of_field]
        if self.keyed is None:
            yield records, hash_in_blocks(hashes[:, None].copy(), np.zeros_like(records))[:, None]
        else:
            for places, keys in self.keyed[1].of(comparisons[-1], codes[-1], hashes.astype(np.int32)):
                yield records[places], keys


def _choose_bucketings(
    flow: Flow, layout: Layout, batches: Channel, rules: Sequence[Rule]
) -> list[_Bucketing]:
    """For each rule, the keys that send the fewest records to the workers, going by a sample."""
    chosen = [_Bucketing(rule) for rule in rules]
    open_rules = [
        at for at, bucketing in enumerate(chosen) if layout.size > bucketing.room and _indexed(bucketing.rule)
    ]
    if open_rules:
        conditions = (condition for at in open_rules for condition in rules[at].all)
        names = {condition.field for condition in conditions if not _is_of_vectors(condition)}
        shared = sampled_rows(layout.size, _SAMPLED_RECORDS), sorted(names)
        sample = joined_batches(flow.ask(_report_sample, shared, batches))
        for at in open_rules:
            chosen[at] = _fitted(flow, batches, _cheapest(chosen[at], sample, layout.size), sample)
    # Buckets are meant to be half full, so that chance seldom overfills one.
    return [
        replace(each, count=max(int(2 * each.copies * layout.size / each.room) + 1, flow.count))
        for each in chosen
    ]


def _cheapest(plain: _Bucketing, sample: Batch, size: int) -> _Bucketing:
    best, least = plain, _copies(plain, sample, size, np.inf)[1]
    for condition in _indexed(plain.rule):
        comparison = _comparison(condition, sample)
        statistics = comparison.key_statistics()
        for number in range(len(comparison.portable_indexes(statistics))):
            index = PortableIndex(number, statistics)
            keys = ShuffleKeys.fit(index, comparison, index.sizes_in(comparison))
            keyed = replace(plain, keyed=(condition, keys))
            copies, sent = _copies(keyed, sample, size, least)
            if sent < least:
                best, least = replace(keyed, copies=max(copies, 1)), sent
    by = f"the index of {best.keyed[0].field}" if best.keyed else "its exact conditions"
    log.debug("Rule '%s' is shuffled by %s, which copies each record %.1f times", plain.rule.name, by, least)
    return best


def _copies(bucketing: _Bucketing, sample: Batch, size: int, enough: float) -> tuple[float, float]:
    """How many keys a record has, and how many tiles it goes to once crowded keys are cut into chunks."""
    count, entries, total = len(sample.rows), [np.empty(0, np.uint64)], 0
    for records, keys in bucketing.keys_of(sample):
        total += keys.size
        if total > _MOST_KEYS_FOR_A_COPY * enough * count:
            return np.inf, np.inf
        entries.append((keys << np.uint64(24) | records[:, None].astype(np.uint64)).ravel())
    loads = np.unique(np.unique(np.concatenate(entries)) >> np.uint64(24), return_counts=True)[1]
    chunks = np.ceil(2 * loads * size / count / bucketing.room)
    return loads.sum() / count, (loads * (chunks - 1).clip(1)).sum() / count


def _fitted(flow: Flow, batches: Channel, bucketing: _Bucketing, sample: Batch) -> _Bucketing:
    """With keys for every size of value that the table has, and not only for the sample's."""
    if bucketing.keyed is None:
        return bucketing
    condition, keys = bucketing.keyed
    sizes = np.unique(np.concatenate(flow.ask(_report_sizes, (condition, keys.index), batches)))
    keys = ShuffleKeys.fit(keys.index, _comparison(condition, sample), sizes)
    return replace(bucketing, keyed=(condition, keys))


def _indexed(rule: Rule) -> list[Condition]:
    return [
        condition for condition in rule.all if not is_equivalence(condition) and not _is_of_vectors(condition)
    ]


def _is_of_vectors(condition: Condition) -> bool:
    return condition.compare == "cosine"


def _comparison(condition: Condition, batch: Batch) -> Comparison:
    return comparison_for(condition, batch.fields[condition.field], ThisThread())


def _combinations(rule: Rule, batch: Batch, comparisons: list[Comparison]) -> tuple[Indexes, list[Indexes]]:
    """A row for each way in which a complete record can meet the comparisons: its record, and its codes."""
    conditions = [condition for condition in rule.all if condition.field in batch.fields]
    planner.check_combinations(rule.model_copy(update={"all": conditions}), batch.fields)
    is_complete = np.logical_and.reduce([batch.fields[condition.field].is_filled for condition in conditions])
    records = np.arange(len(batch.rows), dtype=np.int32)
    if not comparisons:
        return records[is_complete], []
    rows = combine([comparison.field for comparison in comparisons])
    kept = rows.for_each_row(is_complete)
    codes = [
        comparison.field.entry_codes[entries[kept]]
        for comparison, entries in zip(comparisons, rows.entries, strict=True)
    ]
    return rows.for_each_row(records)[kept], codes


def _report_sample(
    shared: tuple[np.ndarray, list[str]], part: int, batches: list[Batch]
) -> Iterator[Message]:
    rows, names = shared
    yield report(batches[0].take(np.flatnonzero(np.isin(batches[0].rows, rows)), names))


def _report_sizes(
    shared: tuple[Condition, PortableIndex], part: int, batches: list[Batch]
) -> Iterator[Message]:
    condition, index = shared
    yield report(index.sizes_in(_comparison(condition, batches[0])))


# Cuts the buckets into tiles, and searches each.


# Each task that shares a tile gets all of it, which does not pay for a small one.
RECORDS_FOR_A_SHARE = 10_000
# The estimate needs a shuffle of its own, so it is made from a few tiles.
_TILES_TRIED = 16


class TilePairs(NamedTuple):
    """What a rule found. Each end of a pair is a record's row, packed with the number of its combination."""

    rule: int
    rows: Indexes
    """Every record of a linked node."""
    left: np.ndarray
    right: np.ndarray
    score: Scores


class _Tile(NamedTuple):
    rule: int
    bucket: int
    chunks: tuple[range, ...]
    """Of places among the bucket's records."""
    repeats: int
    """How many tiles have each of these chunks."""
    share: int = 0
    shares: int = 1
    """Where cores would idle, several tasks each get the tile and do a share of its search."""


@dataclass(frozen=True)
class _Tiling:
    rules: Sequence[Rule]
    layout: Layout
    tiles: Sequence[_Tile]
    starts: Mapping[tuple[int, int], np.ndarray]
    """For each rule and bucket that is cut into chunks, the place of each part's first record."""
    allow_slow: bool


def find_tile_pairs(
    flow: Flow, layout: Layout, batches: Channel, rules: Sequence[Rule], allow_slow: bool
) -> list[TilePairs]:
    bucketings = _choose_bucketings(flow, layout, batches, rules)
    placed = flow.run(_place, bucketings, batches)
    counts = [np.zeros((bucketing.count, layout.part_count), np.int64) for bucketing in bucketings]
    for number, part, sizes in placed.reports:
        counts[number][:, part] = sizes
    tiles = [
        tile
        for number, bucketing in enumerate(bucketings)
        for tile in _tiles(number, counts[number], bucketing.room, flow.count)
    ]
    cut = {(tile.rule, tile.bucket) for tile in tiles if len(tile.chunks) > 1}
    starts = {(rule, bucket): np.cumsum([0, *counts[rule][bucket]]) for rule, bucket in cut}
    tiling = _Tiling(rules, layout, tiles, starts, allow_slow)

    def routed(chosen: _Tiling) -> Channel:
        return flow.run(_route, chosen, batches, placed["placed"])["tiles"]

    if not allow_slow and (tried := list(_worth_trying(tiling))):
        trial = replace(tiling, tiles=tried)
        _check_costs(tiling, bucketings, flow.count, flow.ask(_estimate, trial, routed(trial)))
    # Several tiles may find one pair.
    merged = flow.run(_merge, None, flow.run(_join_tile, tiling, routed(tiling))["pairs"])
    for number, rule in enumerate(() if allow_slow else rules):
        count = sum(size for other, size in merged.reports if other == number)
        planner.check_cost(rule, {}, planner.Cost(0, 0, count), layout.size)
    return flow.collect(merged["pairs"])


def _tiles(rule: int, counts: np.ndarray, room: int, cores: int) -> Iterator[_Tile]:
    """`counts` has the records of each bucket in each part. Tiles get cores by their share of the records."""
    tiles = []
    for bucket, size in enumerate(counts.sum(axis=1).tolist()):
        if size > room:
            chunks = [range(start, min(start + room // 2, size)) for start in range(0, size, room // 2)]
            tiles += [_Tile(rule, bucket, both, len(chunks) - 1) for both in combinations(chunks, 2)]
        elif size:
            tiles.append(_Tile(rule, bucket, (range(size),), 1))
    sizes = [sum(map(len, tile.chunks)) for tile in tiles]
    total = sum(sizes)
    for tile, size in zip(tiles, sizes, strict=True):
        shares = max(min(cores * size // total, size // RECORDS_FOR_A_SHARE), 1)
        yield from (tile._replace(share=share, shares=shares) for share in range(shares))


def _searches(tiling: _Tiling, rule: int) -> list[_Tile]:
    return [tile for tile in tiling.tiles if tile.rule == rule and tile.share == 0]


def _worth_trying(tiling: _Tiling) -> Iterator[_Tile]:
    """A few tiles of each rule that must search several, so that a slow one is refused before its shuffle."""
    for number, rule in enumerate(tiling.rules):
        tiles = _searches(tiling, number)
        if len(tiles) > 1 and not all(map(is_equivalence, rule.all)):
            yield from tiles[:: -(-len(tiles) // _TILES_TRIED)]


def _check_costs(
    tiling: _Tiling, bucketings: Sequence[_Bucketing], cores: int, estimates: list[tuple[int, planner.Cost]]
) -> None:
    for number in dict(estimates):
        mean = np.mean([cost for rule, cost in estimates if rule == number], axis=0)
        seconds, candidates, pairs = mean * len(_searches(tiling, number))
        # Several tiles may find one pair, so this is the least that there can be.
        cost = planner.Cost(seconds / cores, candidates, pairs / bucketings[number].copies)
        planner.check_cost(tiling.rules[number], {}, cost, tiling.layout.size)


def _place(bucketings: Sequence[_Bucketing], part: int, batches: list[Batch]) -> Iterator[Message]:
    for number, bucketing in enumerate(bucketings):
        placed = bucketing.place(batches[0])
        yield Message("placed", part, placed)
        yield report((number, part, np.bincount(unpack(placed)[0], minlength=bucketing.count)))


def _route(tiling: _Tiling, part: int, batches: list[Batch], placed: list[Pairs]) -> Iterator[Message]:
    keys_of: dict[tuple[int, int], dict[range, list[int]]] = defaultdict(lambda: defaultdict(list))
    for key, tile in enumerate(tiling.tiles):
        for chunk in tile.chunks:
            keys_of[tile.rule, tile.bucket][chunk].append(key)
    for number, rule in enumerate(tiling.rules):
        (buckets, records), names = unpack(placed[number]), [condition.field for condition in rule.all]
        for bucket, places in rows_by_key(buckets):
            first = tiling.starts[number, bucket][part] if (number, bucket) in tiling.starts else 0
            for chunk, keys in keys_of[number, bucket].items():
                if len(in_chunk := places[max(chunk.start - first, 0) : max(chunk.stop - first, 0)]):
                    batch = batches[0].take(records[in_chunk], names)
                    yield from (Message("tiles", key, batch) for key in keys)


def _run_of(tiling: _Tiling, key: int, batches: list[Batch]) -> tuple[RuleRun, Batch]:
    batch, rule = joined_batches(batches), tiling.rules[tiling.tiles[key].rule]
    batches.clear()
    return rule_runs([rule], batch.fields, tiling.layout.scope_of(batch.rows), ThisThread())[0], batch


def _estimate(tiling: _Tiling, key: int, batches: list[Batch]) -> Iterator[Message]:
    if plan := _run_of(tiling, key, batches)[0].plan(ThisThread(), allow_slow=True):
        tile = tiling.tiles[key]
        yield report((tile.rule, planner.Cost(plan.seconds, plan.candidates, plan.pairs / tile.repeats)))


def _join_tile(tiling: _Tiling, key: int, batches: list[Batch]) -> Iterator[Message]:
    tile, (run, batch) = tiling.tiles[key], _run_of(tiling, key, batches)
    plan = run.plan(ThisThread(), tiling.allow_slow, tile.shares)
    pairs = run.pairs(plan, ThisThread(), tiling.allow_slow, tile.share, tile.shares)
    return _by_part(_pairs_of_tile(tile.rule, run, batch.rows, pairs), tiling.layout)


def _pairs_of_tile(rule: int, run: RuleRun, rows: Indexes, pairs: NodePairs) -> TilePairs:
    """From the pairs of a run on the records with these rows."""
    nodes, record_rows = run.nodes, run.nodes.rows.for_each_row(rows)
    nth = (np.arange(len(record_rows)) - np.searchsorted(record_rows, record_rows)).astype(np.int32)
    ends = pack(record_rows, nth)[nodes.examples]
    is_linked = np.isin(nodes.node_of, np.concatenate([pairs.left, pairs.right]))
    between = pairs.take(pairs.left != pairs.right)
    return TilePairs(rule, record_rows[is_linked], ends[between.left], ends[between.right], between.score)


def _by_part(found: TilePairs, layout: Layout) -> Iterator[Message]:
    """The rows of each part, with the pairs whose left end is among them."""
    pairs_of = dict(rows_by_key(layout.part_of(unpack(found.left)[0])))
    for part, places in rows_by_key(layout.part_of(found.rows)):
        pairs = pairs_of.get(part, places[:0])
        of_part = TilePairs(
            found.rule, found.rows[places], found.left[pairs], found.right[pairs], found.score[pairs]
        )
        yield Message("pairs", part, of_part)


def _merge(_: None, part: int, pieces: list[TilePairs]) -> Iterator[Message]:
    for rule in {piece.rule for piece in pieces}:
        of_rule = [piece[1:] for piece in pieces if piece.rule == rule]
        rows, left, right, score = map(np.concatenate, zip(*of_rule, strict=True))
        order = np.lexsort((right, left))
        kept = order[(np.diff(left[order], prepend=-1) != 0) | (np.diff(right[order], prepend=-1) != 0)]
        yield Message("pairs", part, TilePairs(rule, np.unique(rows), left[kept], right[kept], score[kept]))
        yield report((rule, len(kept)))


def pairs_of_nodes(run: RuleRun, rows: Indexes, found: Sequence[TilePairs]) -> NodePairs:
    """The tiles' pairs among the nodes of a run on the linked records, which have these rows."""
    if not run.check.conditions:
        return run.pairs_within_nodes()
    record_rows = run.nodes.rows.for_each_row(rows)

    def nodes_at(ends: np.ndarray) -> Indexes:
        records, nth = unpack(ends)
        return run.nodes.node_of[np.searchsorted(record_rows, records) + nth]

    between = concatenate(
        [NodePairs(nodes_at(tile.left), nodes_at(tile.right), tile.score) for tile in found]
    )
    packed, places = np.unique(pack_unordered(between.left, between.right), return_index=True)
    return strongest_first(
        concatenate([run.pairs_within_nodes(), NodePairs(*unpack(packed), between.score[places])])
    )
