"""Finds the marks between the values of a cell that lists several emails, phones or codes."""

import numpy as np
import pyarrow as pa

from cluedin_steward.arrays import matches, utf8_buffers
from cluedin_steward.fields.inference.column import Column

_PART = r"[^\s@;,|/]+"
# For each type: the marks that may part values, and a pattern for one value.
_LISTED = {
    "email": (";,|\n/ ", rf"{_PART}@{_PART}\.{_PART}"),
    "phone": (";,|\n/", r"(?:[^\d;,|/\n]*\d){7}[^;,|/\n]*"),
    "url": (";,|\n", r"[^\s;,|]+\.[A-Za-z]{2}[^\s;,|]*"),
    "identifier": (";,|\n", r"[^\s;,|]*\d[^\s;,|]{3,}"),
}


def separators_of(column: Column, field_type: str) -> tuple[str, ...]:
    """Every row is looked at, because a few cells in a million may hold a list."""
    if field_type not in _LISTED:
        return ()
    marks, value = _LISTED[field_type]
    wholes = [column.sample.table[name] for name in column.names]
    separators = []
    for mark in marks:
        cells = pa.concat_arrays([_cells_with(whole, mark) for whole in wholes])
        is_list = matches(cells, rf"{value}\s*\x{ord(mark):02x}\s*{value}")
        # A slash also stands inside one number, as in 0421/5550403. It then parts values only with spaces.
        if mark == "/" and not is_list.all():
            separators += [" / "] * bool((is_list & matches(cells, " / ")).any())
        elif is_list.any():
            separators.append(mark)
    return tuple(separators)


def _cells_with(whole: pa.Array, mark: str) -> pa.Array:
    starts, content = utf8_buffers(whole)
    places = np.flatnonzero(content[starts[0] : starts[-1]] == ord(mark)) + starts[0]
    return whole.take(np.unique(np.searchsorted(starts, places, "right") - 1))
