"""Records that a rule cannot tell apart, as one node. So a value on half the records is joined once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from cluedin_steward.columns.frames import Flags, Indexes
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.matcher.links import NO_NODE, Scope, pack
from cluedin_steward.matcher.rules.comparisons.base import Comparison, Equivalence
from cluedin_steward.matcher.rules.search import Sides, nodes_in


class Combinations(NamedTuple):
    """A row for each. If no record holds several values, the rows are the records."""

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
            return Sides(self.blocks, every, every, whole=True)
        wanted = self.rows.for_each_row(scope.wanted)
        filed = self._holding(~wanted) if scope.across else every
        return Sides(self.blocks, self._holding(wanted), filed, whole=False)

    def _holding(self, rows: Flags) -> Flags:
        return np.bincount(self.node_of[rows] + 1, minlength=len(self.examples) + 1)[1:] > 0


def collapse(comparisons: Sequence[Comparison]) -> Nodes:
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
    """Renumbered, with each number's first place. Leaving other nodes out then keeps the order of links."""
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
