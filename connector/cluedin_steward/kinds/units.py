"""Writes each quantity in a thing's name as one word in one unit, so that 0.5 l and 500ml are equal."""

import re
from decimal import Decimal

import pyarrow as pa

from cluedin_steward.columns.arrays import any_of, each, matches, rewrite, where
from cluedin_steward.kinds.word_lists import word_lists

_SIZES = {
    spelling: (Decimal(size), unit)
    for entry, unit in word_lists("units").key_of_each("units").items()
    for spelling, size in [entry.split("=")]
}
_UNIT = any_of(_SIZES)
_NUMBER = r"\d{1,3}(?:,\d{3}){1,3}|\d{1,9}(?:[.,]\d{1,6})?|\.\d{1,6}"
# A number that is part of a model number, as in KX-500G, or of a fraction is no quantity.
_QUANTITY = re.compile(rf"(?<![\w.,-])(?<!\d/)({_NUMBER})[ -]?({_UNIT})(?![\w-]*\d|\w)")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+")
_COUNTS_AND_VARIANTS = (
    (r"(^|[ (])(\d{1,4}) ?[x×] ?(\d)", r"\1\2x \3"),
    (r"\b(?:pack|box|set|case) of (\d{1,4})\b", r"\1x"),
    (r"(\d) ?fl\.? ?oz\b", r"\1 oz"),
    (r"\b([a-z]*\d+[a-z]?) plus\b", r"\1+"),
    (r"(\d) \+($|[,)])", r"\1+\2"),
)


def with_standard_quantities(folded: pa.Array) -> pa.Array:
    values = where(folded, matches(folded, r"\d"), lambda own: rewrite(own, *_COUNTS_AND_VARIANTS))
    return where(values, matches(values, rf"\d[ -]?{_UNIT}(?:\PL|$)"), each(_standardised))


def _standardised(text: str) -> str:
    return _QUANTITY.sub(_in_standard_unit, text)


def _in_standard_unit(quantity: re.Match[str]) -> str:
    number, spelling = quantity.groups()
    size, unit = _SIZES[spelling]
    amount = Decimal(number.replace(",", "" if _THOUSANDS.fullmatch(number) else "."))
    return f"{(amount * size).normalize():f}{unit}"
