"""Text as words and digits, and the names of things with their quantities in standard units."""

import re
from decimal import Decimal

import pyarrow as pa

from cluedin_steward.columns.arrays import (
    WORD_CHARACTER,
    any_of,
    blank,
    change_words,
    each,
    matches,
    or_else,
    rewrite,
    squeeze,
    where,
)
from cluedin_steward.kinds.comparing.levels import Topic
from cluedin_steward.kinds.kind import Kind
from cluedin_steward.kinds.placeholders import names_like_fillers, without_marks
from cluedin_steward.kinds.role import Role
from cluedin_steward.kinds.word_lists import word_lists

PLAIN_WORDS = r"^[a-z0-9 ]*$"
AMPERSAND = ("&", " and ")
# A long number as a spreadsheet shortens it, which makes different ones look the same: 1.23457E+11
_ROUNDED = r"^\d(?:[.,]\d{1,8})?e\+[12]\d$"

# The signs in -5, 5.8, C++ and C# are kept. While punctuation is removed, each is swapped for a control
# character, of which folded text has none.
_HIDE_SIGNS = (
    (r"^([(\[]?)-(\d+(?:[.,]\d+)?[[:punct:]]*)$", "\\1\x02\\2"),
    (r"(\d)\.(\d)", "\\1\x01\\2"),
    (r"(\d)\.(\d)", "\\1\x01\\2"),  # Again, because matches cannot overlap: 1.2.3
    (r"([a-z0-9])\+\+([,;.)]*)$", "\\1\x03\x03\\2"),
    (r"([a-z0-9])\+([,;.)]*)$", "\\1\x03\\2"),
    (r"^(\(?[a-z])#", "\\1\x04"),
)
_RESTORE_SIGNS = (("\x01", "."), ("\x02", "-"), ("\x03", "+"), ("\x04", "#"))


def clean_text(values: pa.Array) -> pa.Array:
    return where(values, ~matches(values, PLAIN_WORDS), _clean_punctuated)


def bare_words(values: pa.Array) -> pa.Array:
    """Drop apostrophes, and split at all other punctuation."""
    return squeeze(rewrite(values, ("'", ""), (rf"[^{WORD_CHARACTER} ]+", " ")))


def join_letters(values: pa.Array, between: str) -> pa.Array:
    """Join single letters that are separated by the pattern `between`, so that u.s.a becomes usa."""

    def join(found: pa.Array) -> pa.Array:
        return rewrite(found, (r"\b([a-z])\b", "\x05\\1\x05"), (f"\x05{between}\x05", ""), ("\x05", ""))

    return where(values, matches(values, rf"\b[a-z]{between}[a-z]\b"), join)


def _clean_punctuated(values: pa.Array) -> pa.Array:
    values = rewrite(values, (r"^(\d+)\.0$", r"\1"))  # A whole number that was read as a float.
    cleaned = change_words(values, lambda words: where(words, ~matches(words, PLAIN_WORDS), _clean_words))
    # A value of nothing but symbols, such as an emoji, is still a value.
    return blank(or_else(cleaned, values), matches(values, _ROUNDED))


def _clean_words(words: pa.Array) -> pa.Array:
    words = join_letters(rewrite(words, ("'", ""), *_HIDE_SIGNS), r"\.")
    # KX-TG9343 and 910-000153 are as often written without their hyphens; 3-4 and data-driven are not.
    is_model_number = matches(words, r"[a-z].*\d|\d-[a-z]{1,2}\b|\d-?[a-z]+-|\d{3}-\d{3}") & ~matches(
        words, r"[a-z]{5}-|-[a-z]{5}"
    )
    words = where(words, is_model_number, lambda numbers: rewrite(numbers, (r"\b-\b", "")))
    return rewrite(words, AMPERSAND, (rf"[^{WORD_CHARACTER}\x01-\x04]+", " "), *_RESTORE_SIGNS)


def clean_title(values: pa.Array) -> pa.Array:
    """A thing's name, in which each quantity and variant is one word."""
    return clean_text(_with_standard_quantities(without_marks(values)))


# Writes each quantity in a thing's name as one word in one unit, so that 0.5 l and 500ml are equal.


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


def _with_standard_quantities(folded: pa.Array) -> pa.Array:
    values = where(folded, matches(folded, r"\d"), lambda chosen: rewrite(chosen, *_COUNTS_AND_VARIANTS))
    return where(values, matches(values, rf"\d[ -]?{_UNIT}(?:\PL|$)"), each(_standardised))


def _standardised(text: str) -> str:
    return _QUANTITY.sub(_in_standard_unit, text)


def _in_standard_unit(quantity: re.Match[str]) -> str:
    number, spelling = quantity.groups()
    size, unit = _SIZES[spelling]
    amount = Decimal(number.replace(",", "" if _THOUSANDS.fullmatch(number) else "."))
    return f"{(amount * size).normalize():f}{unit}"


KIND = Kind(
    topic_as_subject=Topic.THING,
    clean=clean_text,
    clean_for_role={Role.TITLE: clean_title},
    real_values=names_like_fillers,
)
