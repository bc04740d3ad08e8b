"""The pairs that rules find in tiles, on their way from a tile's nodes to the driver's."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cluedin_steward.engines.flow import Channel, Flow, Message, report
from cluedin_steward.engines.partitioned.layout import Layout
from cluedin_steward.engines.partitioned.sorting import rows_by_key
from cluedin_steward.frames import Indexes, Scores
from cluedin_steward.job import Rule
from cluedin_steward.matcher.packed_pairs import pack, pack_unordered, unpack
from cluedin_steward.matcher.rules import limits
from cluedin_steward.matcher.rules.join import NodePairs, concatenate, strongest_first
from cluedin_steward.matcher.rules.linking import RuleRun


class TilePairs(NamedTuple):
    """What a rule found. Each end of a pair is a record's row, packed with the number of its combination."""

    rule: int
    rows: Indexes
    """Every record of a linked node."""
    left: np.ndarray
    right: np.ndarray
    score: Scores


def pairs_of_tile(rule: int, run: RuleRun, rows: Indexes, pairs: NodePairs) -> TilePairs:
    """From the pairs of a run on the records with these rows."""
    nodes, owners = run.nodes, run.nodes.rows.for_each_row(rows)
    nth = (np.arange(len(owners)) - np.searchsorted(owners, owners)).astype(np.int32)
    ends = pack(owners, nth)[nodes.examples]
    is_linked = np.isin(nodes.node_of, np.concatenate([pairs.left, pairs.right]))
    between = pairs.take(pairs.left != pairs.right)
    return TilePairs(rule, owners[is_linked], ends[between.left], ends[between.right], between.score)


def by_part(found: TilePairs, layout: Layout) -> Iterator[tuple[int, TilePairs]]:
    """The rows of each part, with the pairs whose left end is among them."""
    pairs_of = dict(rows_by_key(layout.part_of(unpack(found.left)[0])))
    for part, places in rows_by_key(layout.part_of(found.rows)):
        own = pairs_of.get(part, places[:0])
        yield (
            part,
            TilePairs(found.rule, found.rows[places], found.left[own], found.right[own], found.score[own]),
        )


def fetch_pairs(flow: Flow, pairs: Channel, limited: Sequence[Rule], records: int) -> list[TilePairs]:
    """Each pair once, though several tiles may have found it. A `limited` rule must not have too many."""
    merged = flow.run(_merge, None, pairs)
    for number, rule in enumerate(limited):
        count = sum(own for other, own in merged.reports if other == number)
        limits.check_cost(rule, {}, limits.Cost(0, 0, count), records)
    found = flow.run(_report_all, None, merged["pairs"]).reports
    flow.release(merged)
    return found


def _merge(_: None, part: int, pieces: list[TilePairs]) -> Iterator[Message]:
    for rule in {piece.rule for piece in pieces}:
        own = [piece[1:] for piece in pieces if piece.rule == rule]
        rows, left, right, score = map(np.concatenate, zip(*own, strict=True))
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
