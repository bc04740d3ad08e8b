"""Identifiers, as letters and digits.

It also undoes what a spreadsheet does to a code that it takes for a number. Phones and postcodes share that.
"""

from collections import Counter
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import (
    WORD_CHARACTER,
    adopt,
    any_of,
    blank,
    each,
    flags,
    lengths,
    matches,
    rewrite,
    where,
)
from cluedin_steward.kinds.comparing.levels import Topic
from cluedin_steward.kinds.kind import Kind
from cluedin_steward.kinds.word_lists import word_lists

_LISTS = word_lists("identifier")

MASKED = r"\*\*|•|##|^[^a-z0-9]*xxx[x -]*\d{0,4}$"
_FILLER_IDENTIFIER = r"^(?:0+|9{5,}|1{7,}|x{2,}|0?1234567890?|pending|test|dummy|exempt|appliedfor)$"
_NEGATIVE_CODE = r"^-\d{1,3}(?:\.0)?$"
"""Databases write -1 and the like for "none"."""
_VAT_COUNTRY = any_of(_LISTS.words("vat_countries"))
_SCIENTIFIC = r"^\d(?:[.,]\d+e\+?|e\+)\d\d?$"


def clean_identifier(values: pa.Array) -> pa.Array:
    values = letters_and_digits(blank(values, matches(values, _NEGATIVE_CODE)))
    return blank(values, matches(values, _FILLER_IDENTIFIER))


def reconcile_identifiers(values: pa.Array, widths: Counter[int] | None = None) -> pa.Array:
    """Give back the leading zeros, or a VAT number's country, where the column also holds the full form."""
    if matches(values, "^0").any():
        # Zeros are padding only in a column of one usual width. Elsewhere 7 and 007 may be two things.
        widths = _count_widths(values) if widths is None else widths
        values = restore_leading_zeros(
            values, max(widths, key=lambda width: (widths[width], width), default=0)
        )
    full = values.filter(pa.array(matches(values, rf"^{_VAT_COUNTRY}[a-z]?\d{{7}}")))
    return adopt(values, rewrite(full, (f"^{_VAT_COUNTRY}", "")), full) if len(full) else values


def _count_widths(values: pa.Array) -> Counter[int]:
    """How many distinct numbers have each number of digits."""
    widths, counts = np.unique(
        lengths(values.filter(pc.ascii_is_decimal(values)).unique()), return_counts=True
    )
    return Counter(dict(zip(widths.tolist(), counts.tolist(), strict=True)))


def letters_and_digits(values: pa.Array) -> pa.Array:
    return rewrite(restore_digits(blank(values, matches(values, MASKED))), (rf"[^{WORD_CHARACTER}]+", ""))


def restore_digits(values: pa.Array) -> pa.Array:
    """12345.0 is 12345 again. 1.23457E+11 has lost its last digits, so it becomes empty."""

    def restore(damaged: pa.Array) -> pa.Array:
        damaged = rewrite(damaged, (r"^(\d+)[.,]00?$", r"\1"))
        return where(damaged, matches(damaged, _SCIENTIFIC), each(_written_out))

    return where(values, matches(values, r"^\d+(?:[.,]00?|(?:[.,]\d+)?e\+?\d\d?)$"), restore)


def _written_out(scientific: str) -> str:
    number = Decimal(scientific.replace(",", "."))
    return f"{number:f}" if number.as_tuple().exponent == 0 else ""


def restore_leading_zeros(values: pa.Array, width: int | None = None) -> pa.Array:
    """Pad a number with zeros where the column also holds it so padded (to `width`, if given)."""
    is_padded = flags(pc.starts_with(values, "0")) & flags(pc.ascii_is_decimal(values))
    if width:
        is_padded &= flags(pc.equal(pc.binary_length(values), width))
    if not is_padded.any():
        return values
    padded = pc.unique(values.filter(pa.array(is_padded)))
    return adopt(values, pc.utf8_ltrim(padded, "0"), padded)


KIND = Kind(
    topic=Topic.IDENTIFIER,
    clean=clean_identifier,
    reconcile=reconcile_identifiers,
    stem=lambda values: rewrite(values, (r"^[a-z]*0*(\d)", r"\1")),
    census=_count_widths,
)
