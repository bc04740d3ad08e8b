"""The values of the `keep_apart` fields, which separate two records that share none."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cluedin_steward.compiled import inlined, kernel
from cluedin_steward.fields.values import MISSING, FieldValues
from cluedin_steward.frames import Indexes


class Apart(NamedTuple):
    codes: Indexes
    """A row for each record and a column for each field: MISSING, a value's code, or a set's."""
    first_set: int
    """The codes from here on each stand for several values."""
    set_starts: Indexes
    set_values: Indexes
    """Set s has the ascending codes set_values[set_starts[s]:set_starts[s + 1]]."""


def values_kept_apart(fields: Sequence[FieldValues], count: int) -> Apart:
    codes = np.empty((count, len(fields)), np.int32)
    first_set = max((len(field.values) for field in fields), default=0)
    held = [_sets_held(field) for field in fields]
    # Sorted, so that the order of two sets does not depend on which other records there are.
    sets = sorted({values for own in held for values in own.values()})
    code_of = {values: first_set + place for place, values in enumerate(sets)}
    for column, (field, own) in enumerate(zip(fields, held, strict=True)):
        codes[:, column] = field.codes
        codes[list(own), column] = [code_of[values] for values in own.values()]
    starts = np.cumsum([0, *map(len, sets)]).astype(np.int32)
    return Apart(codes, first_set, starts, np.array([code for values in sets for code in values], np.int32))


def _sets_held(field: FieldValues) -> dict[int, tuple[int, ...]]:
    """The sorted codes of each record that holds several values."""
    if field.further is None:
        return {}
    records, starts = np.unique(field.further.records, return_index=True)
    further = np.split(field.further.codes, starts[1:])
    return {
        record: tuple(sorted([first, *others.tolist()]))
        for record, first, others in zip(
            records.tolist(), field.codes[records].tolist(), further, strict=True
        )
    }


def single_values(apart: Apart, records: Indexes) -> tuple[np.ndarray, Indexes]:
    """A row for each way of choosing one value in every field of a record: its place, and those codes."""
    rows, codes = np.arange(len(records)), apart.codes[records]
    for field in range(codes.shape[1] if len(apart.set_values) else 0):
        column = codes[:, field]
        is_set = column >= apart.first_set
        sets = np.where(is_set, column - apart.first_set, 0)
        counts = np.where(is_set, np.diff(apart.set_starts)[sets], 1)
        source = np.arange(len(codes)).repeat(counts)
        nth = np.arange(len(source)) - (counts.cumsum() - counts)[source]
        values = np.where(
            is_set[source], apart.set_values[apart.set_starts[sets[source]] + nth], column[source]
        )
        # One value stands for all those that nobody shares, so that the fields' values multiply less.
        is_kept = (nth == 0) | (np.bincount(values + 1)[values + 1] > 1)
        rows, codes = rows[source[is_kept]], codes[source[is_kept]]
        codes[:, field] = values[is_kept]
    return rows, codes


@inlined
def conflict(apart: Apart, one: int, other: int) -> bool:
    """Whether two codes, of one field, both stand for values and share none."""
    if one == other or min(one, other) == MISSING:
        return False
    return max(one, other) < apart.first_set or shared_value(apart, one, other) == MISSING


@kernel
def shared_value(apart: Apart, one: int, other: int) -> int:
    """A value that both codes stand for, or MISSING."""
    low, high = min(one, other), max(one, other)
    if high < apart.first_set:
        return low if low == high else MISSING
    held = values_in_set(apart, high)
    if low < apart.first_set:
        return low if _has(held, low) else MISSING
    for value in values_in_set(apart, low):
        if _has(held, value):
            return value
    return MISSING


@inlined
def values_in_set(apart: Apart, code: int) -> Indexes:
    place = code - apart.first_set
    return apart.set_values[apart.set_starts[place] : apart.set_starts[place + 1]]


@inlined
def _has(held: Indexes, value: int) -> bool:
    place = place_of(value, held, 0, len(held))
    return bool(place < len(held) and held[place] == value)


@inlined
def place_of(value: int, held: Indexes, low: int, high: int) -> int:
    """Where a value is or would be in held[low:high], which ascends."""
    # numba's own searchsorted would import SciPy wherever that is installed, which is slow.
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if held[middle] < value else (low, middle)
    return low
