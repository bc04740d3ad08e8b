"""Runs rules on the cluster, in tiles that each fit a worker.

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
from cluedin_steward.engines.partitioned.buckets import Bucketing, choose_bucketings
from cluedin_steward.engines.partitioned.layout import Layout
from cluedin_steward.engines.partitioned.pieces import Batch, joined_batches
from cluedin_steward.engines.partitioned.sorting import rows_by_key
from cluedin_steward.job import Rule
from cluedin_steward.matcher.links import Pairs, pack, pack_unordered, unpack
from cluedin_steward.matcher.rules import limits
from cluedin_steward.matcher.rules.comparisons import is_equivalence
from cluedin_steward.matcher.rules.linking import RuleRun, rule_runs
from cluedin_steward.matcher.rules.planner import NodePairs, concatenate, strongest_first
from cluedin_steward.runtime.workers import ThisThread

RECORDS_FOR_A_SHARE = 10_000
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
    bucketings = choose_bucketings(flow, layout, batches, rules)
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
        limits.check_cost(rule, {}, limits.Cost(0, 0, count), layout.size)
    return flow.ask(_report_all, None, merged["pairs"])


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
    tiling: _Tiling, bucketings: Sequence[Bucketing], cores: int, estimates: list[tuple[int, limits.Cost]]
) -> None:
    for number in dict(estimates):
        mean = np.mean([cost for rule, cost in estimates if rule == number], axis=0)
        seconds, candidates, pairs = mean * len(_searches(tiling, number))
        # Several tiles may find one pair, so this is the least that there can be.
        cost = limits.Cost(seconds / cores, candidates, pairs / bucketings[number].copies)
        limits.check_cost(tiling.rules[number], {}, cost, tiling.layout.size)


def _place(bucketings: Sequence[Bucketing], part: int, batches: list[Batch]) -> Iterator[Message]:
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
        yield report((tile.rule, limits.Cost(plan.seconds, plan.candidates, plan.pairs / tile.repeats)))


def _join_tile(tiling: _Tiling, key: int, batches: list[Batch]) -> Iterator[Message]:
    tile, (run, batch) = tiling.tiles[key], _run_of(tiling, key, batches)
    plan = run.plan(ThisThread(), tiling.allow_slow, tile.shares)
    pairs = run.pairs(plan, ThisThread(), tiling.allow_slow, tile.share, tile.shares)
    found = _pairs_of_tile(tile.rule, run, batch.rows, pairs)
    for part, of_part in _by_part(found, tiling.layout):
        yield Message("pairs", part, of_part)


def _pairs_of_tile(rule: int, run: RuleRun, rows: Indexes, pairs: NodePairs) -> TilePairs:
    """From the pairs of a run on the records with these rows."""
    nodes, owners = run.nodes, run.nodes.rows.for_each_row(rows)
    nth = (np.arange(len(owners)) - np.searchsorted(owners, owners)).astype(np.int32)
    ends = pack(owners, nth)[nodes.examples]
    is_linked = np.isin(nodes.node_of, np.concatenate([pairs.left, pairs.right]))
    between = pairs.take(pairs.left != pairs.right)
    return TilePairs(rule, owners[is_linked], ends[between.left], ends[between.right], between.score)


def _by_part(found: TilePairs, layout: Layout) -> Iterator[tuple[int, TilePairs]]:
    """The rows of each part, with the pairs whose left end is among them."""
    pairs_of = dict(rows_by_key(layout.part_of(unpack(found.left)[0])))
    for part, places in rows_by_key(layout.part_of(found.rows)):
        of_part = pairs_of.get(part, places[:0])
        yield (
            part,
            TilePairs(
                found.rule,
                found.rows[places],
                found.left[of_part],
                found.right[of_part],
                found.score[of_part],
            ),
        )


def _merge(_: None, part: int, pieces: list[TilePairs]) -> Iterator[Message]:
    for rule in {piece.rule for piece in pieces}:
        of_rule = [piece[1:] for piece in pieces if piece.rule == rule]
        rows, left, right, score = map(np.concatenate, zip(*of_rule, strict=True))
        order = np.lexsort((right, left))
        kept = order[(np.diff(left[order], prepend=-1) != 0) | (np.diff(right[order], prepend=-1) != 0)]
        yield Message("pairs", part, TilePairs(rule, np.unique(rows), left[kept], right[kept], score[kept]))
        yield report((rule, len(kept)))


def _report_all(_: None, part: int, pieces: list[TilePairs]) -> Iterator[Message]:
    return map(report, pieces)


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
