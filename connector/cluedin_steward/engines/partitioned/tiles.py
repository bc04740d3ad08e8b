"""Runs rules on the cluster, in tiles that each fit a worker.

Records are shuffled into buckets by the values of a rule's exact conditions. A bucket may be too large,
because one value is crowded or the rule has no such condition. It is then cut into chunks, and each two
chunks make a tile. So every pair that the rule could admit meets in a tile, where the usual indexes find it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from cluedin_steward.engines.flow import Channel, Flow, Message, report
from cluedin_steward.engines.partitioned.layout import Layout
from cluedin_steward.engines.partitioned.pieces import Batch, joined_batches
from cluedin_steward.engines.partitioned.sorting import rows_by_key
from cluedin_steward.frames import Indexes, Scores
from cluedin_steward.job import Rule
from cluedin_steward.matcher.order import text_hashes
from cluedin_steward.matcher.packed_pairs import distinct_pairs, pack, pack_unordered, unpack
from cluedin_steward.matcher.rules import limits
from cluedin_steward.matcher.rules.combinations import combine
from cluedin_steward.matcher.rules.comparisons import comparison_for, is_equivalence
from cluedin_steward.matcher.rules.comparisons.base import Equivalence
from cluedin_steward.matcher.rules.join import NodePairs, concatenate, strongest_first
from cluedin_steward.matcher.rules.linking import RuleRun, rule_runs
from cluedin_steward.workers import Threads

RECORDS_IN_A_TILE = 1_000_000
# A vector takes as much room as many texts.
VECTORS_IN_A_TILE = 100_000
RECORDS_FOR_A_SHARE = 10_000


class TilePairs(NamedTuple):
    """What a tile found. Each end of a pair is a record's row, packed with the number of its combination."""

    rule: int
    rows: Indexes
    """Every record of a linked node."""
    left: np.ndarray
    right: np.ndarray
    score: Scores


class _Tile(NamedTuple):
    rule: int
    bucket: int
    parts: frozenset[int]
    share: int = 0
    shares: int = 1
    """Where cores would idle, several tasks each get the tile and do a share of its search."""


@dataclass(frozen=True)
class _Tiling:
    rules: Sequence[Rule]
    layout: Layout
    buckets: Sequence[int]
    """For each rule, how many there are."""
    tiles: Sequence[_Tile] = ()
    cores: int = 1
    allow_slow: bool = False


def find_tile_pairs(
    flow: Flow, layout: Layout, batches: Channel, rules: Sequence[Rule], allow_slow: bool
) -> list[TilePairs]:
    # Buckets are meant to be half full, so that chance seldom overfills one.
    buckets = [max(-(-2 * layout.size // _room(rule)), flow.count) for rule in rules]
    counts = np.zeros((len(rules), max(buckets), len(layout.starts) - 1), np.int64)
    for rule, bucket, part, count in flow.run(_count, _Tiling(rules, layout, buckets), batches).reports:
        counts[rule, bucket, part] = count
    tiles = [
        _Tile(rule, bucket, parts)
        for rule, bucket in np.argwhere(counts.any(axis=2)).tolist()
        for parts in _tiles_of(counts[rule, bucket], _room(rules[rule]))
    ]
    tiling = _Tiling(
        rules, layout, buckets, list(_shared_out(tiles, counts, flow.count)), flow.count, allow_slow
    )
    routed = flow.run(_route, tiling, batches)
    joined = flow.run(_join_tile, tiling, routed["tiles"])
    flow.release(routed, joined)
    return joined.reports


def pairs_of_nodes(run: RuleRun, rows: Indexes, found: Sequence[TilePairs]) -> NodePairs:
    """The tiles' pairs among the nodes of a run on the linked records, which have these rows."""
    if not run.check.conditions:
        return run.pairs_within_nodes()
    owners = run.nodes.rows.for_each_row(rows)

    def nodes_at(ends: np.ndarray) -> Indexes:
        records, nth = unpack(ends)
        return run.nodes.node_of[np.searchsorted(owners, records) + nth]

    between = concatenate(
        [NodePairs(nodes_at(tile.left), nodes_at(tile.right), tile.score) for tile in found]
    )
    packed, places = np.unique(pack_unordered(between.left, between.right), return_index=True)
    return strongest_first(
        concatenate([run.pairs_within_nodes(), NodePairs(*unpack(packed), between.score[places])])
    )


def _room(rule: Rule) -> int:
    return VECTORS_IN_A_TILE if any(own.compare == "cosine" for own in rule.all) else RECORDS_IN_A_TILE


def _tiles_of(counts: np.ndarray, room: int) -> list[frozenset[int]]:
    """The tiles of one bucket. `counts` has the number of its records in each part."""
    parts = np.flatnonzero(counts)
    if counts.sum() <= room or len(parts) == 1:
        return [frozenset(parts.tolist())]
    chunks = [parts[own].tolist() for _, own in rows_by_key((counts.cumsum() - counts)[parts] // (room // 2))]
    return [frozenset(one + other) for one, other in combinations(chunks, 2)] or [frozenset(chunks[0])]


def _shared_out(tiles: list[_Tile], counts: np.ndarray, cores: int) -> Iterator[_Tile]:
    """The tiles, each with cores in proportion to its share of its rule's records."""
    sizes = [int(counts[tile.rule, tile.bucket, list(tile.parts)].sum()) for tile in tiles]
    totals = np.bincount(np.array([tile.rule for tile in tiles], np.int64), sizes)
    for tile, size in zip(tiles, sizes, strict=True):
        shares = max(min(int(cores * size // totals[tile.rule]), size // RECORDS_FOR_A_SHARE), 1)
        yield from (tile._replace(share=share, shares=shares) for share in range(shares))


def _by_bucket(rule: Rule, batch: Batch, buckets: int) -> Iterator[tuple[int, Indexes]]:
    """A record with several values may lie in several buckets, and one that lacks a value lies in none."""
    fields = batch.fields
    limits.check_combinations(rule, fields)
    is_complete = np.logical_and.reduce([fields[own.field].is_filled for own in rule.all])
    records, hashes = np.arange(len(batch.rows), dtype=np.int32), np.zeros(len(batch.rows), np.uint64)
    if exact := [
        comparison_for(own, fields[own.field], Threads(1)) for own in rule.all if is_equivalence(own)
    ]:
        rows = combine([comparison.field for comparison in exact])
        records, hashes = rows.for_each_row(records), np.zeros(len(rows.entries[0]), np.uint64)
        for comparison, entries in zip(exact, rows.entries, strict=True):
            assert isinstance(comparison, Equivalence)
            of_values = np.append(text_hashes(comparison.class_names), np.uint64(0))
            hashes = hashes * np.uint64(31) + of_values[comparison.field.entry_codes[entries]]
    placed = pack((hashes % np.uint64(buckets)).astype(np.int32), records)[is_complete[records]]
    bucket_of, records = unpack(distinct_pairs(placed))
    return ((bucket, records[places]) for bucket, places in rows_by_key(bucket_of))


def _count(tiling: _Tiling, part: int, batches: list[Batch]) -> Iterator[Message]:
    for number, rule in enumerate(tiling.rules):
        for bucket, records in _by_bucket(rule, batches[0], tiling.buckets[number]):
            yield report((number, bucket, part, len(records)))


def _route(tiling: _Tiling, part: int, batches: list[Batch]) -> Iterator[Message]:
    own_tiles = [(key, tile) for key, tile in enumerate(tiling.tiles) if part in tile.parts]
    for number, rule in enumerate(tiling.rules):
        for bucket, records in _by_bucket(rule, batches[0], tiling.buckets[number]):
            batch = batches[0].take(records, [condition.field for condition in rule.all])
            for key, tile in own_tiles:
                if (tile.rule, tile.bucket) == (number, bucket):
                    yield Message("tiles", key, batch)


def _join_tile(tiling: _Tiling, key: int, batches: list[Batch]) -> Iterator[Message]:
    tile, batch, workers = tiling.tiles[key], joined_batches(batches), Threads(1)
    number = tile.rule
    batches.clear()
    (run,) = rule_runs([tiling.rules[number]], batch.fields, tiling.layout.scope_of(batch.rows), workers)
    plan = run.plan(workers, allow_slow=True)
    if plan and not tiling.allow_slow:
        tasks = [other for other in tiling.tiles if other.rule == number]
        tiles = sum(other.share == 0 for other in tasks)
        run.refuse_if_too_large(plan, min(tiling.cores, len(tasks)), tiles, tiling.layout.size)
    pairs = run.pairs(plan, workers, tiling.allow_slow, tile.share, tile.shares)
    nodes, owners = run.nodes, run.nodes.rows.for_each_row(batch.rows)
    nth = (np.arange(len(owners)) - np.searchsorted(owners, owners)).astype(np.int32)
    ends = pack(owners, nth)[nodes.examples]
    is_linked = np.isin(nodes.node_of, np.concatenate([pairs.left, pairs.right]))
    between = pairs.take(pairs.left != pairs.right)
    yield report(TilePairs(number, owners[is_linked], ends[between.left], ends[between.right], between.score))
