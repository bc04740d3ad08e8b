"""Runs rules on the cluster, in tiles that each fit a worker.

A tile is usually one bucket. A bucket may be too large, because one key is crowded or the rule has no keys.
It is then cut into chunks, and each two chunks make a tile. So every pair that the rule could admit meets
in a tile, where the usual indexes find it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from cluedin_steward.engines.flow import Channel, Flow, Message, report
from cluedin_steward.engines.partitioned.buckets import Bucketing, choose_bucketings
from cluedin_steward.engines.partitioned.layout import Layout
from cluedin_steward.engines.partitioned.pieces import Batch, joined_batches
from cluedin_steward.engines.partitioned.sorting import rows_by_key
from cluedin_steward.engines.partitioned.tile_pairs import TilePairs, by_part, merge_pairs, pairs_of_tile
from cluedin_steward.job import Rule
from cluedin_steward.matcher.packed_pairs import Pairs, unpack
from cluedin_steward.matcher.rules import limits
from cluedin_steward.matcher.rules.comparisons import is_equivalence
from cluedin_steward.matcher.rules.linking import RuleRun, rule_runs
from cluedin_steward.workers import ThisThread

RECORDS_FOR_A_SHARE = 10_000
_TILES_TRIED = 16


class _Tile(NamedTuple):
    rule: int
    bucket: int
    chunks: tuple[range, ...]
    """Of parts."""
    share: int = 0
    shares: int = 1
    """Where cores would idle, several tasks each get the tile and do a share of its search."""


@dataclass(frozen=True)
class _Tiling:
    rules: Sequence[Rule]
    layout: Layout
    tiles: Sequence[_Tile]
    allow_slow: bool
    tried: frozenset[int] = frozenset()
    """The tiles that also go to the step which estimates the rules' costs."""


def find_tile_pairs(
    flow: Flow, layout: Layout, batches: Channel, rules: Sequence[Rule], allow_slow: bool
) -> list[TilePairs]:
    bucketings = choose_bucketings(flow, layout, batches, rules)
    placed = flow.run(_place, bucketings, batches)
    counts = [np.zeros((own.count, layout.part_count), np.int64) for own in bucketings]
    for number, part, own in placed.reports:
        counts[number][:, part] = own
    tiles = [
        tile
        for number, own in enumerate(bucketings)
        for tile in _tiles(number, counts[number], own.room, flow.count)
    ]
    tiling = _Tiling(rules, layout, tiles, allow_slow)
    tiling = tiling if allow_slow else replace(tiling, tried=frozenset(_worth_trying(tiling)))
    routed = flow.run(_route, tiling, batches, placed["placed"])
    if tiling.tried:
        _check_costs(tiling, bucketings, flow.count, flow.run(_estimate, tiling, routed["tried"]).reports)
    joined = flow.run(_join_tile, tiling, routed["tiles"])
    flow.release(placed, routed)
    for number, own in enumerate(() if allow_slow else bucketings):
        found = sum(count for rule, count in joined.reports if rule == number)
        limits.check_cost(own.rule, {}, limits.Cost(0, 0, found / own.copies), layout.size)
    merged = flow.run(merge_pairs, None, joined["pairs"])
    flow.release(joined, merged)
    return merged.reports


def _tiles(rule: int, counts: np.ndarray, room: int, cores: int) -> Iterator[_Tile]:
    """`counts` has the records of each bucket in each part. Tiles get cores by their share of the records."""
    tiles = [
        (_Tile(rule, bucket, chunks), sum(int(own[chunk.start : chunk.stop].sum()) for chunk in chunks))
        for bucket, own in enumerate(counts)
        for chunks in _chunks_that_meet(own, room)
    ]
    total = sum(size for _, size in tiles)
    for tile, size in tiles:
        shares = max(min(cores * size // total, size // RECORDS_FOR_A_SHARE), 1)
        yield from (tile._replace(share=share, shares=shares) for share in range(shares))


def _chunks_that_meet(counts: np.ndarray, room: int) -> list[tuple[range, ...]]:
    parts = np.flatnonzero(counts)
    if counts.sum() <= room:
        return [(range(len(counts)),)] if len(parts) else []
    numbers = (counts.cumsum() - counts)[parts] // (room // 2)
    chunks = [range(parts[own[0]], parts[own[-1]] + 1) for _, own in rows_by_key(numbers)]
    return [*combinations(chunks, 2)] or [(chunks[0],)]


def _searches(tiling: _Tiling, rule: int) -> list[int]:
    return [key for key, tile in enumerate(tiling.tiles) if tile.rule == rule and tile.share == 0]


def _worth_trying(tiling: _Tiling) -> Iterator[int]:
    """A few tiles of each rule that must search several. Each tile checks its own cost anyway."""
    for number, rule in enumerate(tiling.rules):
        keys = _searches(tiling, number)
        if len(keys) > 1 and not all(map(is_equivalence, rule.all)):
            yield from keys[:: -(-len(keys) // _TILES_TRIED)]


def _check_costs(
    tiling: _Tiling, bucketings: Sequence[Bucketing], cores: int, estimates: list[tuple[int, limits.Cost]]
) -> None:
    for number in dict(estimates):
        mean = np.mean([cost for rule, cost in estimates if rule == number], axis=0)
        seconds, candidates, pairs = mean * len(_searches(tiling, number))
        # A pair is found in each bucket that both of its records lie in.
        cost = limits.Cost(seconds / cores, candidates, pairs / bucketings[number].copies)
        limits.check_cost(tiling.rules[number], {}, cost, tiling.layout.size)


def _place(bucketings: Sequence[Bucketing], part: int, batches: list[Batch]) -> Iterator[Message]:
    for number, bucketing in enumerate(bucketings):
        placed = bucketing.place(batches[0])
        yield Message("placed", part, placed)
        yield report((number, part, np.bincount(unpack(placed)[0], minlength=bucketing.count)))


def _route(tiling: _Tiling, part: int, batches: list[Batch], placed: list[Pairs]) -> Iterator[Message]:
    keys_of = defaultdict(list)
    for key, tile in enumerate(tiling.tiles):
        if any(part in chunk for chunk in tile.chunks):
            keys_of[tile.rule, tile.bucket].append(key)
    for number, rule in enumerate(tiling.rules):
        buckets, records = unpack(placed[number])
        for bucket, places in rows_by_key(buckets):
            batch = batches[0].take(records[places], [condition.field for condition in rule.all])
            for key in keys_of[number, bucket]:
                yield Message("tiles", key, batch)
                if key in tiling.tried:
                    yield Message("tried", key, batch)


def _run_of(tiling: _Tiling, key: int, batches: list[Batch]) -> tuple[RuleRun, Batch]:
    batch, rule = joined_batches(batches), tiling.rules[tiling.tiles[key].rule]
    batches.clear()
    return rule_runs([rule], batch.fields, tiling.layout.scope_of(batch.rows), ThisThread())[0], batch


def _estimate(tiling: _Tiling, key: int, batches: list[Batch]) -> Iterator[Message]:
    if plan := _run_of(tiling, key, batches)[0].plan(ThisThread(), allow_slow=True):
        yield report((tiling.tiles[key].rule, limits.Cost(plan.seconds, plan.candidates, plan.pairs)))


def _join_tile(tiling: _Tiling, key: int, batches: list[Batch]) -> Iterator[Message]:
    tile, (run, batch) = tiling.tiles[key], _run_of(tiling, key, batches)
    plan = run.plan(ThisThread(), tiling.allow_slow, tile.shares)
    pairs = run.pairs(plan, ThisThread(), tiling.allow_slow, tile.share, tile.shares)
    found = pairs_of_tile(tile.rule, run, batch.rows, pairs)
    yield report((tile.rule, len(found.left)))
    for part, own in by_part(found, tiling.layout):
        yield Message("pairs", part, own)
