"""A rule's nodes, and pairs of them.

Records that a rule cannot tell apart form one node, so a value that half the records have is compared once.
Nodes that agree on all of the rule's equivalences, such as `exact`, form a block, and only pairs within a
block can pass.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cluedin_steward.columns.frames import Flags, Indexes, Scores
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.matcher.links import NO_NODE, Scope, pack
from cluedin_steward.matcher.rules.comparisons.base import FAILS, Comparison, Equivalence
from cluedin_steward.matcher.rules.indexes import PairSearch, ProposedPairs, Sides, nodes_in


class Combinations(NamedTuple):
    """A row for each combination of a record's values, with one value for each of a rule's conditions.

    If no record has several values in a field, the rows are the records.
    """

    records: Indexes | None
    """For each row, its record. None if the rows are the records."""
    entries: list[Indexes]
    """For each condition, each row's value as a place in the field's `entry_codes`."""

    def for_each_row(self, of_records: np.ndarray) -> np.ndarray:
        """From an array with an item for each record, to one with the item of each row's record."""
        return of_records if self.records is None else of_records[self.records]


def count_combinations(fields: Sequence[FieldValues]) -> np.ndarray:
    """For each record, the number of its rows."""
    return np.prod([1.0 + field.further_counts() for field in fields], axis=0)


def combine(fields: Sequence[FieldValues]) -> Combinations:
    """`fields` has the field of each condition."""
    records = np.arange(len(fields[0].codes), dtype=np.int32)
    if all(field.further is None for field in fields):
        return Combinations(None, [records] * len(fields))
    entries: list[Indexes] = []
    for field in fields:
        rows, of_field = field.entries_of(records)
        records, entries = records[rows], [*(earlier[rows] for earlier in entries), of_field]
    return Combinations(records, entries)


@dataclass(frozen=True)
class Nodes:
    """A record with several values has several rows, and may so belong to several nodes."""

    rows: Combinations
    node_of: Indexes
    """For each row, its node, or NO_NODE if it lacks a value that the rule needs."""
    examples: Indexes
    """For each node, its first row."""
    blocks: Indexes
    """For each node, a number that it shares with the nodes that meet the rule's exact conditions."""

    def entries(self, condition: int) -> Indexes:
        """Each node's value for the rule's nth condition, as a place in the field's `entry_codes`."""
        return self.rows.entries[condition][self.examples]

    def with_several_records(self) -> Indexes:
        return nodes_in(np.bincount(self.node_of + 1, minlength=1)[1:] > 1)

    def sides(self, scope: Scope) -> Sides:
        every = np.ones(len(self.examples), bool)
        if scope.wanted is None:
            return Sides(self.blocks, every, every, is_self_join=True)
        wanted = self.rows.for_each_row(scope.wanted)
        filed = self._nodes_with(~wanted) if scope.across else every
        return Sides(self.blocks, self._nodes_with(wanted), filed, is_self_join=False)

    def _nodes_with(self, rows: Flags) -> Flags:
        return np.bincount(self.node_of[rows] + 1, minlength=len(self.examples) + 1)[1:] > 0


def collapse(comparisons: Sequence[Comparison]) -> Nodes:
    """The nodes of a rule that has these conditions."""
    combinations = combine([comparison.field for comparison in comparisons])
    conditions = [
        (c, c.field.codes if combinations.records is None else c.field.entry_codes[entries])
        for c, entries in zip(comparisons, combinations.entries, strict=True)
    ]
    rows = nodes_in(np.logical_and.reduce([c.can_compare(codes) for c, codes in conditions]))
    blocks = np.zeros(len(rows), np.int32)
    for comparison, codes in conditions:
        if isinstance(comparison, Equivalence):
            blocks = _refine(blocks, comparison.classes[codes[rows]])
    nodes = blocks
    for comparison, codes in conditions:
        if not isinstance(comparison, Equivalence):
            nodes = _refine(nodes, codes[rows])
    nodes, first_places = _in_order_of_appearance(nodes)
    node_of = np.full(len(combinations.entries[0]), NO_NODE, np.int32)
    node_of[rows] = nodes
    return Nodes(combinations, node_of, rows[first_places], blocks[first_places])


def _in_order_of_appearance(numbers: Indexes) -> tuple[Indexes, Indexes]:
    """The numbers renumbered by first appearance, and the place where each first appears.

    The links then come in the same order whether or not unlinked records are at hand, as on a cluster.
    """
    first_places = np.empty(numbers.max(initial=-1) + 1, np.int32)
    first_places[numbers[::-1]] = np.arange(len(numbers), dtype=np.int32)[::-1]
    is_first = np.zeros(len(numbers), bool)
    is_first[first_places] = True
    return (np.cumsum(is_first, dtype=np.int32) - 1)[first_places][numbers], nodes_in(is_first)


def _refine(numbers: Indexes, codes: Indexes) -> Indexes:
    """Numbers from 0 that are equal where both `numbers` and `codes` are."""
    if numbers.any():
        return pd.factorize(pack(numbers, codes))[0].astype(np.int32)
    return (np.cumsum(np.bincount(codes) > 0, dtype=np.int32) - 1)[codes]


# Pairs of nodes: testing those that an index proposes, and sorting those that pass.


class NodePairs(NamedTuple):
    left: Indexes
    right: Indexes
    score: Scores

    def take(self, places: np.ndarray) -> "NodePairs":
        return NodePairs(self.left[places], self.right[places], self.score[places])


def concatenate(batches: Sequence[NodePairs]) -> NodePairs:
    none = NodePairs(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.float32))
    return NodePairs(*(np.concatenate(column) for column in zip(none, *batches, strict=True)))


@dataclass(frozen=True)
class Check:
    """Tests pairs of nodes against a rule's inexact conditions."""

    conditions: Sequence[tuple[Comparison, Indexes]]
    """Cheapest first, each with the code of every node's value."""
    sides: Sides
    ceiling: float
    """The score that the rule's other conditions allow."""

    def admitted(self, left: Indexes, right: Indexes) -> NodePairs:
        """The pairs that pass, each scored by its weakest condition."""
        score = np.full(len(left), self.ceiling, np.float32)
        for comparison, codes in self.conditions:
            similarity = comparison.similarity(codes[left], codes[right])
            holds = np.flatnonzero(similarity != FAILS)
            left, right = left[holds], right[holds]
            score = np.minimum(score[holds], similarity[holds], dtype=np.float32)
        return NodePairs(np.minimum(left, right), np.maximum(left, right), score)

    def trial(self, left: Indexes, right: Indexes) -> tuple[int, float]:
        """How many of the pairs pass, and roughly the nanoseconds that finding out takes."""
        nanoseconds = 0.0
        for comparison, codes in self.conditions:
            nanoseconds += comparison.cost(codes[left], codes[right])
            holds = comparison.similarity(codes[left], codes[right]) != FAILS
            left, right = left[holds], right[holds]
        return len(left), nanoseconds

    def new_pairs(self, candidates: ProposedPairs) -> tuple[Indexes, Indexes]:
        """The candidates that share a block, less those that are also found the other way round."""
        left, right, sides = candidates.probing, candidates.filed, self.sides
        keep = sides.blocks[left] == sides.blocks[right]
        if not sides.is_self_join:
            keep &= (left < right) | ~(sides.probing[right] & sides.filed[left])
        return (left, right) if keep.all() else (left[keep], right[keep])


def join_part(shared: tuple[PairSearch, Check, float], part: Any) -> NodePairs:
    """The pairs that one part admits. It gives up once they are more than the run may hold."""
    search, check, most_pairs = shared
    batches, count = [], 0
    for candidates in search.candidates(part):
        batches.append(check.admitted(*check.new_pairs(candidates)))
        count += len(batches[-1].left)
        if count > most_pairs:
            break
    return concatenate(batches)


def strongest_first(pairs: NodePairs) -> NodePairs:
    """In an order that does not depend on how the pairs were found."""
    places, scores = pd.factorize(pairs.score)
    bits = int(max(pairs.left.max(initial=0), pairs.right.max(initial=0))).bit_length()
    if len(scores).bit_length() + 2 * bits > 63:
        return pairs.take(stable_order(pairs.right, pairs.left, -pairs.score.view(np.int32)))
    # The whole pair usually fits in one number, and a plain sort of those is several times quicker.
    order, mask = np.argsort(-scores), (1 << bits) - 1
    packed = np.sort((np.argsort(order)[places].astype(np.int64) << bits | pairs.left) << bits | pairs.right)
    left, right = ((packed >> shift & mask).astype(np.int32) for shift in (bits, 0))
    return NodePairs(left, right, scores[order][packed >> 2 * bits])


def stable_order(*keys: Indexes) -> np.ndarray:
    """What `np.lexsort` gives, far sooner: a plain sort of each key with the place packed below it."""
    order = places = np.arange(len(keys[0]), dtype=np.int64)
    for key in keys:
        packed = key[order].astype(np.int64) << 32 | places
        packed.sort()
        order = order[packed & 0xFFFFFFFF]
    return order
