"""Undoes what a spreadsheet does to codes that it takes for numbers."""

from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import adopt, each, flags, matches, rewrite, where
from cluedin_steward.columns.frames import Flags

_SCIENTIFIC = r"^\d(?:[.,]\d+e\+?|e\+)\d\d?$"


def restore_digits(values: pa.Array) -> pa.Array:
    """12345.0 is 12345 again. 1.23457E+11 has lost its last digits, so it becomes empty."""

    def restore(damaged: pa.Array) -> pa.Array:
        damaged = rewrite(damaged, (r"^(\d+)[.,]00?$", r"\1"))
        return where(damaged, matches(damaged, _SCIENTIFIC), each(_written_out))

    return where(values, matches(values, r"^\d+(?:[.,]00?|(?:[.,]\d+)?e\+?\d\d?)$"), restore)


def is_rounded(values: pa.Array) -> Flags:
    """Long numbers as a spreadsheet shortens them, which makes different ones look the same."""
    return matches(values, r"^\d(?:[.,]\d{1,8})?e\+[12]\d$")


def restore_leading_zeros(values: pa.Array, width: int | None = None) -> pa.Array:
    """Pad a number with zeros where the column also holds it so padded (to `width`, if given)."""
    is_padded = flags(pc.starts_with(values, "0")) & flags(pc.ascii_is_decimal(values))
    if width:
        is_padded &= flags(pc.equal(pc.binary_length(values), width))
    if not is_padded.any():
        return values
    padded = pc.unique(values.filter(pa.array(is_padded)))
    return adopt(values, pc.utf8_ltrim(padded, "0"), padded)


def _written_out(scientific: str) -> str:
    number = Decimal(scientific.replace(",", "."))
    return f"{number:f}" if number.as_tuple().exponent == 0 else ""
