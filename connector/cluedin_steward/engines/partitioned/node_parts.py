"""Scoring's nodes on the cluster: records with the same values, shuffled into parts by their hash."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from cluedin_steward.engines.flow import Channel, Flow, Message, report
from cluedin_steward.engines.partitioned.pieces import Batch, joined_batches
from cluedin_steward.engines.partitioned.sorting import rows_by_key
from cluedin_steward.engines.partitioned.value_shards import count_distinct
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.frames import Indexes
from cluedin_steward.job import Score
from cluedin_steward.kinds.comparing.spelling import Hashes
from cluedin_steward.matcher.scoring.facts import Fact, combined_fields, facts_of
from cluedin_steward.matcher.scoring.statistics import Statistics
from cluedin_steward.matcher.scoring.table import Table, hash_records, make_table
from cluedin_steward.matcher.scoring.weighing import needs_subject, with_subject


class NodeBatch(NamedTuple):
    """Some nodes, each as its first record."""

    hashes: Hashes
    batch: Batch

    def take(self, places: np.ndarray) -> "NodeBatch":
        return NodeBatch(self.hashes[places], self.batch.take(places))

    def facts(self, subject: str | None) -> list[Fact]:
        return facts_of(combined_fields(self.batch.fields), subject)

    def table(self, subject: str | None, statistics: Statistics) -> Table:
        return make_table(self.facts(subject), statistics)


class Members(NamedTuple):
    """Records, each with the hash of its node."""

    rows: Indexes
    hashes: Hashes


@dataclass(frozen=True)
class NodeParts:
    """The nodes' parts. Nodes are numbered in the order of their hashes, as one machine numbers them."""

    nodes: Channel
    members: Channel
    starts: np.ndarray
    """Part p has the nodes from starts[p] up to starts[p + 1]."""


def joined_nodes(pieces: Sequence[NodeBatch]) -> NodeBatch:
    """In order of hash. Of equal nodes, the first is kept."""
    hashes, places = np.unique(np.concatenate([piece.hashes for piece in pieces]), return_index=True)
    return NodeBatch(hashes, joined_batches([piece.batch for piece in pieces]).take(places))


def settle_subject(
    flow: Flow, score: Score, batches: Channel, like: dict[str, FieldValues], parts: int
) -> Score:
    """Choose the subject, by how many distinct values each field has. `like` has any few records' fields."""
    fields = combined_fields(like)
    if not needs_subject(score, fields):
        return score
    counts = count_distinct(flow, batches, combined_fields, parts)
    return with_subject(
        score, {name: replace(own, values=pa.nulls(counts[name])) for name, own in fields.items()}
    )


def partition_nodes(flow: Flow, batches: Channel, subject: str | None, parts: int) -> NodeParts:
    routed = flow.run(_route_nodes, (subject, parts), batches)
    merged = flow.run(_merge_nodes, None, routed["nodes"], routed["members"])
    flow.release(routed)
    sizes = dict(merged.reports)
    return NodeParts(
        merged["nodes"], merged["members"], np.cumsum([0, *(sizes.get(p, 0) for p in range(parts))])
    )


def part_of_hashes(hashes: Hashes, parts: int) -> np.ndarray:
    """The part that each hash belongs to. Higher hashes lie in later parts."""
    return (hashes >> np.uint64(32)) * np.uint64(parts) >> np.uint64(32)


def _route_nodes(shared: tuple[str | None, int], key: int, batches: list[Batch]) -> Iterator[Message]:
    (subject, parts), (batch,) = shared, batches
    hashes = hash_records(facts_of(combined_fields(batch.fields), subject))
    for part, places in rows_by_key(part_of_hashes(hashes, parts)):
        distinct, first = np.unique(hashes[places], return_index=True)
        yield Message("nodes", part, NodeBatch(distinct, batch.take(places[first])))
        yield Message("members", part, Members(batch.rows[places], hashes[places]))


def _merge_nodes(_: None, part: int, pieces: list[NodeBatch], members: list[Members]) -> Iterator[Message]:
    nodes = joined_nodes(pieces)
    yield Message("nodes", part, nodes)
    yield Message("members", part, Members(*map(np.concatenate, zip(*members, strict=True))))
    yield report((part, len(nodes.hashes)))
