"""Sorts a rule's records into buckets by their keys, so that every pair which it admits shares a bucket.

The keys are those of one condition's index, joined with the values of the exact conditions. A record is
copied for each key. So where the exact conditions alone cut the table finely enough, they are the only key.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cluedin_steward.columns.frames import Indexes
from cluedin_steward.engines.flow import Channel, Flow, Message, report
from cluedin_steward.engines.partitioned.layout import Layout
from cluedin_steward.engines.partitioned.pieces import Batch, joined_batches
from cluedin_steward.fields.alternatives import sampled_rows
from cluedin_steward.job import Condition, Rule
from cluedin_steward.matcher.links import Pairs, distinct_pairs, pack
from cluedin_steward.matcher.order import text_hashes
from cluedin_steward.matcher.rules import limits
from cluedin_steward.matcher.rules.comparisons import comparison_for, is_equivalence
from cluedin_steward.matcher.rules.comparisons.base import Comparison, Equivalence
from cluedin_steward.matcher.rules.key_index import Keys, hash_in_blocks
from cluedin_steward.matcher.rules.nodes import combine
from cluedin_steward.matcher.rules.shuffle_keys import PortableIndex, ShuffleKeys
from cluedin_steward.runtime.progress import log
from cluedin_steward.runtime.workers import ThisThread

RECORDS_IN_A_TILE = 1_000_000
# A vector takes as much room as many texts.
VECTORS_IN_A_TILE = 100_000
_SAMPLED_RECORDS = 50_000
# A record's keys often repeat, as when it is filed under one that it also looks up.
_MOST_KEYS_FOR_A_COPY = 4


@dataclass(frozen=True)
class Bucketing:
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


def choose_bucketings(flow: Flow, layout: Layout, batches: Channel, rules: Sequence[Rule]) -> list[Bucketing]:
    """For each rule, the keys that send the fewest records to the workers, going by a sample."""
    chosen = [Bucketing(rule) for rule in rules]
    open_rules = [
        at for at, bucketing in enumerate(chosen) if layout.size > bucketing.room and _indexed(bucketing.rule)
    ]
    if open_rules:
        names = {
            condition.field
            for at in open_rules
            for condition in rules[at].all
            if not _is_of_vectors(condition)
        }
        shared = sampled_rows(layout.size, _SAMPLED_RECORDS), sorted(names)
        sample = joined_batches(flow.ask(_report_sample, shared, batches))
        for at in open_rules:
            chosen[at] = _fitted(flow, batches, _cheapest(chosen[at], sample, layout.size), sample)
    # Buckets are meant to be half full, so that chance seldom overfills one.
    return [
        replace(
            bucketing, count=max(int(2 * bucketing.copies * layout.size / bucketing.room) + 1, flow.count)
        )
        for bucketing in chosen
    ]


def _cheapest(plain: Bucketing, sample: Batch, size: int) -> Bucketing:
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


def _copies(bucketing: Bucketing, sample: Batch, size: int, enough: float) -> tuple[float, float]:
    """How many keys a record has, and how many tiles it goes to once crowded keys are cut into chunks."""
    count, held, total = len(sample.rows), [np.empty(0, np.uint64)], 0
    for records, keys in bucketing.keys_of(sample):
        total += keys.size
        if total > _MOST_KEYS_FOR_A_COPY * enough * count:
            return np.inf, np.inf
        held.append((keys << np.uint64(24) | records[:, None].astype(np.uint64)).ravel())
    loads = np.unique(np.unique(np.concatenate(held)) >> np.uint64(24), return_counts=True)[1]
    chunks = np.ceil(2 * loads * size / count / bucketing.room)
    return loads.sum() / count, (loads * (chunks - 1).clip(1)).sum() / count


def _fitted(flow: Flow, batches: Channel, bucketing: Bucketing, sample: Batch) -> Bucketing:
    """With keys for every size of value that the table has, and not only for the sample's."""
    if bucketing.keyed is None:
        return bucketing
    condition, keys = bucketing.keyed
    sizes = np.unique(np.concatenate(flow.ask(_report_sizes, (condition, keys.index), batches)))
    return replace(
        bucketing, keyed=(condition, ShuffleKeys.fit(keys.index, _comparison(condition, sample), sizes))
    )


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
    at_hand = rule.model_copy(
        update={"all": [condition for condition in rule.all if condition.field in batch.fields]}
    )
    limits.check_combinations(at_hand, batch.fields)
    is_complete = np.logical_and.reduce(
        [batch.fields[condition.field].is_filled for condition in at_hand.all]
    )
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
