"""Scores a table on a cluster, with the statistics, sample, keys and model that one machine would use."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from cluedin_steward.columns.frames import Indexes
from cluedin_steward.engines.flow import Channel, Flow, Message, report
from cluedin_steward.engines.partitioned.node_parts import (
    Members,
    NodeBatch,
    NodeParts,
    count_statistics,
    joined_nodes,
    partition_nodes,
    settle_subject,
)
from cluedin_steward.engines.partitioned.pieces import bits_at, rows_by_key
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job import Score
from cluedin_steward.job.definition import Entity
from cluedin_steward.kinds.comparing.spelling import Hashes
from cluedin_steward.matcher.links import Pairs, distinct_pairs, pack, unpack
from cluedin_steward.matcher.scoring import adaptation, blocking
from cluedin_steward.matcher.scoring.blocking import (
    ROW_BITS,
    Blocking,
    Search,
    block_entries,
    key_rows,
    keys_of,
    keys_of_pass,
    least_bits,
    pairs_of_entries,
    plan_blocking,
    sketches_of,
)
from cluedin_steward.matcher.scoring.context import LEAST_LINK
from cluedin_steward.matcher.scoring.facts import combined_fields, facts_of
from cluedin_steward.matcher.scoring.fitted import FittedMatcher, Weighing, fit
from cluedin_steward.matcher.scoring.table import Statistics
from cluedin_steward.matcher.scoring.weighed_pairs import WeighedPairs
from cluedin_steward.matcher.scoring.weights import Profile
from cluedin_steward.runtime.workers import Threads


class _Candidates(NamedTuple):
    """One part's pairs, with all the nodes that they join."""

    numbers: Indexes
    nodes: NodeBatch
    pairs: Pairs
    """Of places among those nodes."""


class _HashedPairs(NamedTuple):
    """Pairs of nodes by their hashes, because the driver numbers the nodes anew."""

    pairs: WeighedPairs
    left: Hashes
    right: Hashes


@dataclass(frozen=True)
class ClusterScores:
    given: Score
    fitted: FittedMatcher
    rows: list[Indexes]
    """The records of the nodes that have a link."""
    found: list[_HashedPairs]
    compared_pairs: int
    estimated_recall: float

    def weighing(self, fields: dict[str, FieldValues]) -> Weighing:
        """For records that include `rows`."""
        table = self.fitted.table(fields)
        pairs = [self.fitted.weigh_candidates(table, np.empty(0, np.int64))]
        for part in self.found:
            left, right = (np.searchsorted(table.hashes, side).astype(np.int32) for side in part[1:])
            pairs.append(part.pairs._replace(left=left, right=right))
        joined = WeighedPairs.joined(pairs)
        return Weighing(self.given, self.fitted, table, joined, self.compared_pairs, self.estimated_recall)


def score_on_cluster(
    flow: Flow,
    batches: Channel,
    part_count: int,
    given: Score,
    entity: Entity | None,
    like: dict[str, FieldValues],
) -> ClusterScores:
    """Score the records on the cluster. `like` has the fields of any few records."""
    score = settle_subject(flow, given, batches, like)
    names = [fact.field.name for fact in facts_of(combined_fields(like), score.subject)]
    parts = partition_nodes(flow, batches, score.subject, part_count)
    statistics = count_statistics(flow, parts, score.subject, names)
    first_nodes = flow.ask(_report_first_nodes, parts.starts, parts.nodes)
    first_table = joined_nodes(first_nodes).table(score.subject, statistics)
    plan = plan_blocking(first_table)
    candidates, count = _find_candidates(flow, parts, score.subject, statistics, plan)
    sample = partial(_fitting_sample, flow, candidates, count, first_nodes, score, statistics)
    fitted = fit(score, entity, first_table, sample)
    weighed = flow.run(_weigh, fitted, candidates)
    del candidates, sample
    is_linked = np.zeros(parts.starts[-1], bool)
    for nodes in weighed.reports:
        is_linked[nodes] = True
    kept = flow.ask(
        _report_links, (parts.starts, np.packbits(is_linked)), weighed["weighed"], parts.nodes, parts.members
    )
    rows, found = [rows for rows, _ in kept], [part for _, part in kept if part]
    return ClusterScores(given, fitted, rows, found, count, plan.estimated_recall)


def _report_first_nodes(starts: np.ndarray, part: int, nodes: list[NodeBatch]) -> Iterator[Message]:
    wanted = max(blocking.SAMPLE_SIZE, adaptation.RANDOM_PAIRS) - starts[part]
    if wanted > 0:
        yield report(nodes[0].take(np.arange(min(wanted, len(nodes[0].hashes)))))


def _fitting_sample(
    flow: Flow,
    candidates: Channel,
    count: int,
    first_nodes: list[NodeBatch],
    score: Score,
    statistics: Statistics,
    profile: Profile,
) -> adaptation.FittingSample:
    drawn = flow.ask(_report_drawn, count, candidates)
    table = joined_nodes([*first_nodes, *(nodes for nodes, _ in drawn)]).table(score.subject, statistics)
    hashes = np.concatenate([np.empty((2, 0), np.uint64), *(ends for _, ends in drawn)], axis=1)
    left, right = np.searchsorted(table.hashes, hashes).astype(np.int32)
    return adaptation.sample_of(table, profile, left, right, count)


def _report_drawn(count: int, part: int, candidates: list[_Candidates]) -> Iterator[Message]:
    _, nodes, pairs = candidates[0]
    left, right = unpack(pairs)
    ends = np.array(unpack(pairs[adaptation.is_drawn(nodes.hashes[left], nodes.hashes[right], count)]))
    yield report((nodes.take(np.unique(ends)), nodes.hashes[ends]))


def _weigh(fitted: FittedMatcher, part: int, candidates: list[_Candidates]) -> Iterator[Message]:
    numbers, nodes, pairs = candidates[0]
    weighed = fitted.weigh_candidates(fitted.table(nodes.batch.fields), pairs, Threads(1))
    numbered = weighed._replace(left=numbers[weighed.left], right=numbers[weighed.right])
    yield Message(
        "weighed", part, _HashedPairs(numbered, nodes.hashes[weighed.left], nodes.hashes[weighed.right])
    )
    is_link = weighed.weights >= LEAST_LINK
    yield report(np.union1d(numbered.left[is_link], numbered.right[is_link]))


def _report_links(
    shared: tuple[np.ndarray, np.ndarray],
    part: int,
    weighed: list[_HashedPairs],
    nodes: list[NodeBatch],
    members: list[Members],
) -> Iterator[Message]:
    """The rows of the linked nodes, and every pair between two such, which may speak against joining them."""
    starts, linked_bits = shared
    is_linked = bits_at(linked_bits, np.arange(starts[part], starts[part + 1]))
    rows = members[0].rows[is_linked[np.searchsorted(nodes[0].hashes, members[0].hashes)]]
    if not weighed:
        yield report((rows, None))
        return
    pairs, left, right = weighed[0]
    kept = np.flatnonzero(bits_at(linked_bits, pairs.left) & bits_at(linked_bits, pairs.right))
    yield report((rows, _HashedPairs(pairs.take(kept), left[kept], right[kept])))


# Blocking on the cluster: nodes emit their keys, and the engine brings equal ones together.


_ROW_BITS, _ROW_MASK = np.uint64(ROW_BITS), np.uint64(2**ROW_BITS - 1)
# Buckets grow in number with the parts, so that none grows with the table.
_BUCKETS_FOR_A_PART = 2


class _Entries(NamedTuple):
    """Keys of one pass, each with what the search in its block needs to know of its node."""

    blocking_pass: int
    keys: Hashes
    nodes: Indexes
    turns: np.ndarray
    """0 for the keys of a node's first values, 1 for those of its second, and so on."""
    sketches: Hashes


@dataclass(frozen=True)
class _Shuffle:
    starts: np.ndarray
    plan: Blocking
    least_bits: float

    def by_left_part(self, pairs: Pairs) -> Iterator[Message]:
        for part, places in rows_by_key(np.searchsorted(self.starts, unpack(pairs)[0], side="right") - 1):
            yield Message("pairs", part, pairs[places])


def _find_candidates(
    flow: Flow, parts: NodeParts, subject: str | None, statistics: Statistics, plan: Blocking
) -> tuple[Channel, int]:
    """For each part, the pairs whose left node lies in it, with their nodes. Also the number of pairs."""
    shuffle = _Shuffle(parts.starts, plan, least_bits(statistics))
    keyed = flow.run(_emit_keys, (shuffle, subject, statistics), parts.nodes, parts.members)
    searched = flow.run(_search_blocks, shuffle, keyed["keys"])
    paired = flow.run(_merge_pairs, parts.starts, keyed["pairs"], searched["pairs"])
    del keyed, searched  # The cluster keeps a step's values for as long as the step is in use.
    # Each part asks for its nodes, because an engine's join would copy a node for each pair.
    answered = flow.run(_answer, parts.starts, paired["asked"], parts.nodes)
    candidates = flow.run(_gather_nodes, None, paired["pairs"], answered["nodes"])
    return candidates["candidates"], sum(paired.reports)


def _emit_keys(
    shared: tuple[_Shuffle, str | None, Statistics], part: int, nodes: list[NodeBatch], members: list[Members]
) -> Iterator[Message]:
    shuffle, subject, statistics = shared
    first, table = int(shuffle.starts[part]), nodes[0].table(subject, statistics)
    sizes = np.unique(members[0].hashes, return_counts=True)[1]
    repeated = first + np.flatnonzero(sizes > 1).astype(np.int32)
    yield from shuffle.by_left_part(pack(repeated, repeated))
    rows = key_rows(table)
    sketches, turns = sketches_of(table, rows), np.cumsum(np.diff(rows.nodes, prepend=-1) <= 0)
    sources = {source for blocking_pass in shuffle.plan.passes for source in blocking_pass.sources}
    keys = {
        source: keys_of(table.fields[source.field], source.key_set, rows.codes[source.field])
        for source in sources
    }
    buckets = np.uint64(_BUCKETS_FOR_A_PART * (len(shuffle.starts) - 1))
    for number, blocking_pass in enumerate(shuffle.plan.passes):
        entries = np.sort(block_entries(*keys_of_pass(keys, blocking_pass, len(rows.nodes))))
        if not blocking_pass.searches_crowds:
            entries = _without_surplus(entries, shuffle.plan.block_limit + 1)
        blocks, row = entries >> _ROW_BITS, (entries & _ROW_MASK).astype(np.int64)
        for bucket, places in rows_by_key(blocks % buckets):
            at = row[places]
            sent = _Entries(
                number, blocks[places], first + rows.nodes[at], turns[at].astype(np.uint8), sketches[at]
            )
            yield Message("keys", bucket, sent)


def _without_surplus(entries: Hashes, enough: int) -> Hashes:
    """The entries, with a crowded key's cut down to as many as show that it must be skipped."""
    blocks = entries >> _ROW_BITS
    return entries[np.arange(len(blocks)) - np.searchsorted(blocks, blocks) < enough]


def _search_blocks(shuffle: _Shuffle, key: int, pieces: list[_Entries]) -> Iterator[Message]:
    found = []
    for number in {piece.blocking_pass for piece in pieces}:
        of_pass = [piece[1:] for piece in pieces if piece.blocking_pass == number]
        keys, nodes, turns, sketches = map(np.concatenate, zip(*of_pass, strict=True))
        # Ties in a crowded block go by the order of one machine's rows.
        order = np.argsort(pack(turns, nodes))
        entries = keys[order] << _ROW_BITS | np.arange(len(order), dtype=np.uint64)
        search = Search(sketches[order], nodes[order], shuffle.plan.block_limit, shuffle.least_bits)
        found.append(pairs_of_entries(search, shuffle.plan.passes[number], entries))
    yield from shuffle.by_left_part(distinct_pairs(np.concatenate(found)))


def _merge_pairs(starts: np.ndarray, part: int, *inboxes: list[Pairs]) -> Iterator[Message]:
    pairs = distinct_pairs(np.concatenate([sent for inbox in inboxes for sent in inbox]))
    yield Message("pairs", part, pairs)
    yield report(len(pairs))
    nodes = np.unique(np.concatenate(unpack(pairs)))
    for part_of_nodes, places in rows_by_key(np.searchsorted(starts, nodes, side="right") - 1):
        yield Message("asked", part_of_nodes, (part, nodes[places]))


def _answer(
    starts: np.ndarray, part: int, asked: list[tuple[int, Indexes]], nodes: list[NodeBatch]
) -> Iterator[Message]:
    for asker, numbers in asked:
        yield Message("nodes", asker, nodes[0].take(numbers - starts[part]))


def _gather_nodes(_: None, part: int, pairs: list[Pairs], pieces: list[NodeBatch]) -> Iterator[Message]:
    numbers, places = np.unique(np.concatenate(unpack(pairs[0])), return_inverse=True)
    renumbered = pack(*np.split(places.astype(np.int32), 2))
    yield Message("candidates", part, _Candidates(numbers, joined_nodes(pieces), renumbered))
