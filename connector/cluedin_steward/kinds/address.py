"""Street addresses, as words with one short spelling for each kind of street."""

import pyarrow as pa

from cluedin_steward.columns.arrays import (
    among,
    any_of,
    blank,
    change_words,
    matches,
    rewrite,
    translate,
    where,
)
from cluedin_steward.columns.frames import Flags
from cluedin_steward.kinds.comparing.levels import Topic
from cluedin_steward.kinds.kind import Kind, Recognition
from cluedin_steward.kinds.text import AMPERSAND, PLAIN_WORDS, bare_words, join_letters
from cluedin_steward.kinds.word_lists import word_lists

_LISTS = word_lists("address")

_STREET_TYPES = _LISTS.table("street_types")
_OTHER_WORDS = _LISTS.table("other_words")
_PO_BOX = any_of(_LISTS.phrases("po_boxes"))
_SHORT = {word: short for short, words in (_STREET_TYPES | _OTHER_WORDS).items() for word in words.split()}
_STREET_WORD = any_of(" ".join([*_STREET_TYPES, *_STREET_TYPES.values(), *_LISTS.words("street_words")]))
_STREET = (
    rf"(?:^|[ ,]){_STREET_WORD}(?:[ .,]|$)|[a-z]{{3}}-?{any_of(_LISTS.words('street_endings'))}\.?(?:,? \d|$)"
    r"|[市区郡县].*[町丁番路街号通村\d]|[路街道巷].*[号座]|[로길] ?\d"
)
_FILLERS = _LISTS.phrases("fillers")


def clean_address(values: pa.Array) -> pa.Array:
    words = where(values, ~matches(values, PLAIN_WORDS), _words)
    words = rewrite(
        change_words(words, _shorten),
        (rf"\b{_PO_BOX} ?(\d)", r"po box \1"),
        (r"\b(?:p o|post office) box\b|\bpobox\b", "po box"),
        (r"([a-z]) str\b", r"\1str"),  # German writes it both ways.
    )
    return blank(words, among(words, _FILLERS))


def _words(values: pa.Array) -> pa.Array:
    values = rewrite(values, AMPERSAND, (r"^(\d+)\.0\b", r"\1"), (r"(\d)-([a-z])\b", r"\1\2"))
    return bare_words(join_letters(values, r"\."))


def _shorten(words: pa.Array) -> pa.Array:
    return rewrite(
        translate(words, _SHORT), (r"^(\d+)(?:st|nd|rd|th)$", r"\1"), ("(?:strasse|straat)$", "str")
    )


def looks_like_street(values: pa.Array) -> Flags:
    """A value of at most 14 words, one of them a word for a street. "St Albans" is a saint's town."""
    return matches(values, _STREET) & ~matches(values, r"^(?:\S+ ){14}|^st\.? \D*$")


KIND = Kind(
    # Less than half will do, because many streets have no word for a street in their name.
    recognition=Recognition(looks_like_street, 0.45),
    topic=Topic.ADDRESS,
    topic_as_subject=Topic.PLACE,
    clean=clean_address,
)
