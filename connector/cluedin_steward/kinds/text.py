"""Text as words and digits."""

import pyarrow as pa

from cluedin_steward.columns.arrays import (
    WORD_CHARACTER,
    blank,
    change_words,
    matches,
    or_else,
    rewrite,
    squeeze,
    where,
)
from cluedin_steward.kinds.comparing.topics import Topic
from cluedin_steward.kinds.kind import Kind
from cluedin_steward.kinds.placeholders import names_like_fillers, without_marks
from cluedin_steward.kinds.role import Role
from cluedin_steward.kinds.spreadsheet import is_rounded
from cluedin_steward.kinds.units import with_standard_quantities

PLAIN_WORDS = r"^[a-z0-9 ]*$"
AMPERSAND = ("&", " and ")

# Folded text holds no control characters, so they can stand in for the signs that are to be kept.
_SHIELD_SIGNS = (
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
    """Make one word of single letters that have only the pattern `between` between them: u.s.a"""

    def join(found: pa.Array) -> pa.Array:
        return rewrite(found, (r"\b([a-z])\b", "\x05\\1\x05"), (f"\x05{between}\x05", ""), ("\x05", ""))

    return where(values, matches(values, rf"\b[a-z]{between}[a-z]\b"), join)


def _clean_punctuated(values: pa.Array) -> pa.Array:
    values = rewrite(values, (r"^(\d+)\.0$", r"\1"))  # A whole number that was read as a float.
    cleaned = change_words(values, lambda words: where(words, ~matches(words, PLAIN_WORDS), _clean_words))
    # A value of nothing but symbols, such as an emoji, is still a value.
    return blank(or_else(cleaned, values), is_rounded(values))


def _clean_words(words: pa.Array) -> pa.Array:
    words = join_letters(rewrite(words, ("'", ""), *_SHIELD_SIGNS), r"\.")
    # KX-TG9343 and 910-000153 are as often written without their hyphens; 3-4 and data-driven are not.
    is_model_number = matches(words, r"[a-z].*\d|\d-[a-z]{1,2}\b|\d-?[a-z]+-|\d{3}-\d{3}") & ~matches(
        words, r"[a-z]{5}-|-[a-z]{5}"
    )
    words = where(words, is_model_number, lambda numbers: rewrite(numbers, (r"\b-\b", "")))
    return rewrite(words, AMPERSAND, (rf"[^{WORD_CHARACTER}\x01-\x04]+", " "), *_RESTORE_SIGNS)


def clean_title(values: pa.Array) -> pa.Array:
    """A thing's name, in which each quantity and variant is one word."""
    return clean_text(with_standard_quantities(without_marks(values)))


KIND = Kind(
    topic_as_subject=Topic.THING,
    clean=clean_text,
    clean_for_role={Role.TITLE: clean_title},
    real_values=names_like_fillers,
)
