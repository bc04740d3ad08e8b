"""The ways in which records can meet a rule: one of a record's values for each condition."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cluedin_steward.fields.values import FieldValues
from cluedin_steward.frames import Indexes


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
        rows, own = field.entries_of(records)
        records, entries = records[rows], [*(earlier[rows] for earlier in entries), own]
    return Combinations(records, entries)
