"""Counts of all of a run's records, for when only the linked ones are at hand."""

from collections.abc import Mapping
from typing import NamedTuple

from cluedin_steward.fields.values import FieldValues
from cluedin_steward.frames import ID
from cluedin_steward.matcher.selection import Selection


class Totals(NamedTuple):
    records: int
    filled: Mapping[str, int]
    """For each field, the records that have a value."""
    wanted: int
    """The records of the sample, or of the first of two tables."""
    ids_clash: bool
    """Whether two tables share an id."""


def count_totals(selection: Selection, fields: Mapping[str, FieldValues]) -> Totals:
    scope = selection.scope
    return Totals(
        len(selection.records),
        {name: int(field.is_filled.sum()) for name, field in fields.items()},
        0 if scope.wanted is None else int(scope.wanted.sum()),
        scope.across and not selection.has_real_ids and not selection.records[ID].is_unique,
    )
