"""Finds the marks between the values of a cell that lists several emails, phones or codes."""

import numpy as np
import pyarrow as pa

from cluedin_steward.arrays import matches, utf8_buffers
from cluedin_steward.fields.inference.column import Column

_CODE = r"[^\s{mark}]*\d[^\s{mark}]{{3,}}"
# For each type: the marks that may part values, and a pattern for one value.
_LISTED = {
    "email": (";,|\n/ ", r"[^\s@{mark}]+@[^\s@{mark}]+\.[^\s@{mark}]+"),
    "phone": (";,|\n/", r"(?:[^\d{mark}]*\d){{7}}[^{mark}]*"),
    "url": (";,|\n", r"[^\s{mark}]+\.[A-Za-z]{{2}}[^\s{mark}]*"),
    "identifier": (";,|\n", _CODE),
}


def separators_of(column: Column, field_type: str) -> tuple[str, ...]:
    """Every row is looked at, because a few cells in a million may hold a list."""
    if field_type not in _LISTED:
        return ()
    marks, value = _LISTED[field_type]
    wholes = [column.sample.table[name] for name in column.names]
    return tuple(mark for mark in marks if any(_lists_in(whole, mark, value) for whole in wholes))


def _lists_in(whole: pa.Array, mark: str, value: str) -> int:
    starts, content = utf8_buffers(whole)
    places = np.flatnonzero(content[starts[0] : starts[-1]] == ord(mark)) + starts[0]
    if not len(places):
        return 0
    rows = np.unique(np.searchsorted(starts, places, "right") - 1)
    escaped = rf"\x{ord(mark):02x}"
    one = value.format(mark=escaped)
    return int(matches(whole.take(rows), rf"{one}\s*{escaped}\s*{one}").sum())
