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
    held = _set(apart, high)
    if low < apart.first_set:
        return low if _has(held, low) else MISSING
    for value in _set(apart, low):
        if _has(held, value):
            return value
    return MISSING


@inlined
def _set(apart: Apart, code: int) -> Indexes:
    place = code - apart.first_set
    return apart.set_values[apart.set_starts[place] : apart.set_starts[place + 1]]


@inlined
def _has(held: Indexes, value: int) -> bool:
    # numba's own searchsorted would import SciPy wherever that is installed, which is slow.
    low, high = 0, len(held)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if held[middle] < value else (low, middle)
    return bool(low < len(held) and held[low] == value)
