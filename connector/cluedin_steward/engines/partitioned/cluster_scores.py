"""Scores a table on a cluster, with the statistics, sample, keys and model that one machine would use."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from cluedin_steward.columns.frames import Indexes
from cluedin_steward.engines.flow import Channel, Flow, Message, Step, report
from cluedin_steward.engines.partitioned.key_shuffle import shuffle_candidates
from cluedin_steward.engines.partitioned.node_parts import (
    Members,
    NodeBatch,
    NodeParts,
    count_statistics,
    joined_nodes,
    partition_nodes,
    settle_subject,
)
from cluedin_steward.engines.partitioned.sorting import bits_at
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job import Score
from cluedin_steward.job.definition import Entity
from cluedin_steward.kinds.comparing.spelling import Hashes
from cluedin_steward.matcher.links import Pairs, pack, unpack
from cluedin_steward.matcher.scoring import adaptation, blocking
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
    plan = blocking.plan_blocking(first_table)
    candidates, count = _with_nodes(
        flow, parts, shuffle_candidates(flow, parts, score.subject, statistics, plan)
    )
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


def _with_nodes(flow: Flow, parts: NodeParts, paired: Step) -> tuple[Channel, int]:
    """The pairs with their nodes, and their number. An engine's join would copy a node for each pair."""
    answered = flow.run(_answer, parts.starts, paired["asked"], parts.nodes)
    candidates = flow.run(_gather_nodes, None, paired["pairs"], answered["nodes"])
    return candidates["candidates"], sum(paired.reports)


def _answer(
    starts: np.ndarray, part: int, asked: list[tuple[int, Indexes]], nodes: list[NodeBatch]
) -> Iterator[Message]:
    for asker, numbers in asked:
        yield Message("nodes", asker, nodes[0].take(numbers - starts[part]))


def _gather_nodes(_: None, part: int, pairs: list[Pairs], pieces: list[NodeBatch]) -> Iterator[Message]:
    numbers, places = np.unique(np.concatenate(unpack(pairs[0])), return_inverse=True)
    own_pairs = pack(*np.split(places.astype(np.int32), 2))
    yield Message("candidates", part, _Candidates(numbers, joined_nodes(pieces), own_pairs))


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
