"""Scoring's nodes on the cluster, and their statistics.

Records with the same values are one node. No two shards share a value, so the shards' counts add up.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from cluedin_steward.columns.arrays import MISSING, encode
from cluedin_steward.columns.frames import Flags, Indexes
from cluedin_steward.engines.flow import Channel, Flow, Message, report
from cluedin_steward.engines.partitioned.pieces import Batch, count_distinct, joined_batches, rows_by_key
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job import Score
from cluedin_steward.kinds.comparing.comparer import Comparer, Values
from cluedin_steward.kinds.comparing.counts import Numbers, added, repeated
from cluedin_steward.kinds.comparing.levels import SUBJECTS, Topic
from cluedin_steward.kinds.comparing.phrases import Phrases
from cluedin_steward.kinds.comparing.spelling import Hashes
from cluedin_steward.kinds.comparing.words import WordCounts, added_word_counts
from cluedin_steward.matcher.order import text_hashes
from cluedin_steward.matcher.scoring.facts import Fact, combined_fields, facts_of
from cluedin_steward.matcher.scoring.fitted import needs_subject, with_subject
from cluedin_steward.matcher.scoring.table import (
    COMPARERS,
    FieldStatistics,
    Statistics,
    Table,
    count_frequencies,
    further_values,
    hash_records,
    make_table,
    rarity_of,
    whole_record_texts,
)

_WHOLE_RECORD = ""
# A shard has only one field, so a task has room for several parts' values.
_PARTS_IN_A_SHARD = 2
_NO_SUBJECT = np.uint64(0)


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


class _Occurrences(NamedTuple):
    """Some values of one field, and each time that a node holds one of them."""

    name: str
    topic: Topic
    values: pa.Array
    is_person: Flags | None
    codes: Indexes
    subjects: Hashes
    """The hash of each record's subject. A record with none is like no other."""


class _Shard(NamedTuple):
    name: str
    topic: Topic
    values: pa.Array
    is_person: Flags | None
    frequencies: Numbers

    def comparer(self, words: WordCounts | None) -> Comparer:
        # Counting needs no vectors, and so not the comparer that reads them.
        kind = Comparer if self.topic is Topic.MEANING else COMPARERS[self.topic]
        return kind(Values(self.values, self.is_person, word_counts=words, is_shard=True))


def joined_nodes(pieces: Sequence[NodeBatch]) -> NodeBatch:
    """In order of hash. Of equal nodes, the first is kept."""
    hashes, places = np.unique(np.concatenate([piece.hashes for piece in pieces]), return_index=True)
    return NodeBatch(hashes, joined_batches([piece.batch for piece in pieces]).take(places))


def settle_subject(flow: Flow, score: Score, batches: Channel, like: dict[str, FieldValues]) -> Score:
    """Choose the subject, by how many distinct values each field has. `like` has any few records' fields."""
    fields = combined_fields(like)
    if not needs_subject(score, fields):
        return score
    counts = count_distinct(flow, batches, combined_fields, like)
    return with_subject(
        score, {name: replace(field, values=pa.nulls(counts[name])) for name, field in fields.items()}
    )


def partition_nodes(flow: Flow, batches: Channel, subject: str | None, parts: int) -> NodeParts:
    routed = flow.run(_route_nodes, (subject, parts), batches)
    merged = flow.run(_merge_nodes, None, routed["nodes"], routed["members"])
    sizes = dict(merged.reports)
    starts = np.cumsum([0, *(sizes.get(part, 0) for part in range(parts))])
    return NodeParts(merged["nodes"], merged["members"], starts)


def _part_of_hashes(hashes: Hashes, parts: int) -> np.ndarray:
    """The part that each hash belongs to. Higher hashes lie in later parts."""
    return (hashes >> np.uint64(32)) * np.uint64(parts) >> np.uint64(32)


def _route_nodes(shared: tuple[str | None, int], key: int, batches: list[Batch]) -> Iterator[Message]:
    (subject, parts), (batch,) = shared, batches
    hashes = hash_records(facts_of(combined_fields(batch.fields), subject))
    for part, places in rows_by_key(_part_of_hashes(hashes, parts)):
        distinct, first = np.unique(hashes[places], return_index=True)
        yield Message("nodes", part, NodeBatch(distinct, batch.take(places[first])))
        yield Message("members", part, Members(batch.rows[places], hashes[places]))


def _merge_nodes(_: None, part: int, pieces: list[NodeBatch], members: list[Members]) -> Iterator[Message]:
    nodes = joined_nodes(pieces)
    yield Message("nodes", part, nodes)
    yield Message("members", part, Members(*map(np.concatenate, zip(*members, strict=True))))
    yield report((part, len(nodes.hashes)))


def count_statistics(flow: Flow, parts: NodeParts, subject: str | None, names: Sequence[str]) -> Statistics:
    records, shards = int(parts.starts[-1]), -(-(len(parts.starts) - 1) // _PARTS_IN_A_SHARD)
    routed = flow.run(_route_occurrences, (subject, shards), parts.nodes)
    counted = flow.run(_count_shard, list(names), routed["values"])
    summed = dict(flow.ask(_add_up, None, counted["counts"], routed["counts"]))
    whole_record = summed.pop(_WHOLE_RECORD).words if _WHOLE_RECORD in summed else None
    totals = {name: (summary.total, summary.words) for name, summary in summed.items()}
    rarities = flow.ask(_sum_rarities, totals, counted["shards"])
    fields = {}
    for name in names:
        usual = sum(amount for field, amount in rarities if field == name) / max(summed[name].total, 1)
        filled = sum(amount for field, amount in routed.reports if field == name) / records
        fields[name] = summed[name]._replace(filled=filled, usual_rarity=round(usual, 2))
    return Statistics(records, fields, whole_record)


def _route_occurrences(shared: tuple[str | None, int], key: int, nodes: list[NodeBatch]) -> Iterator[Message]:
    subject, shards = shared
    facts = nodes[0].facts(subject)
    for number, fact in enumerate(facts):
        yield report((fact.field.name, int(fact.field.is_filled.sum())))
        for shard, occurrences in _occurrences(fact, facts[0], shards):
            yield Message("values", number * shards + shard, occurrences)
    if (texts := whole_record_texts(facts, np.arange(len(nodes[0].hashes)))) is not None:
        words = Phrases(Values(texts, is_shard=True)).word_counts
        yield Message("counts", len(facts), (_WHOLE_RECORD, FieldStatistics(added([]), 0, 0, 0, words)))


def _occurrences(fact: Fact, subject: Fact, shards: int) -> Iterator[tuple[int, _Occurrences]]:
    field, topic = fact
    subjects = np.full(len(field.codes), _NO_SUBJECT)
    if subject.topic in SUBJECTS and topic not in SUBJECTS:
        subjects = np.append(text_hashes(subject.field.values), _NO_SUBJECT)[subject.field.codes]
    further = further_values(field, np.arange(len(field.codes)))[1].ravel()
    codes, subjects = np.append(field.codes, further), np.append(subjects, np.full(len(further), _NO_SUBJECT))
    shard_of = np.append((text_hashes(field.values) % np.uint64(shards)).astype(np.int64), -1)
    rows_of_shards = dict(rows_by_key(shard_of[codes]))
    # A field with no values still needs its statistics.
    for shard, places in ({0: np.arange(0)} | dict(rows_by_key(shard_of[:-1]))).items():
        of_shard, rows = field.of_values(places.astype(np.int32)), rows_of_shards.get(shard, np.arange(0))
        new_codes = np.searchsorted(places, codes[rows]).astype(np.int32)
        sent = _Occurrences(field.name, topic, of_shard.values, of_shard.is_person, new_codes, subjects[rows])
        yield shard, sent


def _count_shard(names: list[str], key: int, pieces: list[_Occurrences]) -> Iterator[Message]:
    values, places = encode(pa.concat_arrays([piece.values for piece in pieces]))
    starts = np.cumsum([0, *(len(piece.values) for piece in pieces)])
    codes = np.concatenate(
        [places[start + piece.codes] for piece, start in zip(pieces, starts, strict=False)]
    )
    hashes = np.concatenate([piece.subjects for piece in pieces])
    subjects = np.where(hashes == _NO_SUBJECT, MISSING, np.unique(hashes, return_inverse=True)[1]).astype(
        np.int32
    )
    order = np.argsort(subjects)
    frequencies = count_frequencies(codes[order], subjects[order], len(values))
    is_person = None
    if pieces[0].is_person is not None:
        is_person = np.zeros(len(values), bool)
        is_person[places] = np.concatenate([piece.is_person for piece in pieces])
    shard = _Shard(pieces[0].name, pieces[0].topic, values, is_person, frequencies.clip(1))
    comparer = shard.comparer(None)
    counts = FieldStatistics(
        repeated(comparer.hashes, shard.frequencies), int(frequencies.sum()), 0, 0, comparer.word_counts
    )
    yield Message("shards", key, shard)
    yield Message("counts", names.index(shard.name), (shard.name, counts))


def _add_up(_: None, key: int, *inboxes: list[tuple[str, FieldStatistics]]) -> Iterator[Message]:
    names, shards = zip(*(sent for inbox in inboxes for sent in inbox), strict=True)
    words = shards[0].words and added_word_counts([shard.words for shard in shards])
    total = sum(shard.total for shard in shards)
    frequencies = added([shard.frequencies for shard in shards])
    yield report((names[0], FieldStatistics(frequencies, total, 0, 0, words)))


def _sum_rarities(
    shared: dict[str, tuple[int, WordCounts | None]], key: int, shards: list[_Shard]
) -> Iterator[Message]:
    (shard,) = shards
    total, words = shared[shard.name]
    rarity = rarity_of(shard.comparer(words), shard.topic, shard.frequencies, total)
    yield report((shard.name, float(np.dot(rarity.astype(np.float64), shard.frequencies))))
