"""What people and systems write, in a field of any type, when they have no value."""

import numpy as np
import pyarrow as pa

from cluedin_steward.columns.arrays import (
    among,
    any_of,
    are_few,
    first_bytes,
    matches,
    rewrite,
    squeeze,
    trimmed,
    where,
)
from cluedin_steward.columns.frames import Flags
from cluedin_steward.kinds.word_lists import word_lists

_LISTS = word_lists("placeholders")

_LISTED = _LISTS.phrases("fillers") + _LISTS.phrases("spreadsheet_errors")
# Fillers that are also people's names. Systems write them otherwise: NULL, null, NA, NaN, NaT.
_NAMES_LIKE_FILLERS = ("Null", "Na", "Nan", "Nil", "Nat", "Blank")

# Notes that clerks write into a name. The doubtful ones are also everyday words, so they need a bracket,
# a star or a dash to set them off.
_MARK, _DOUBTFUL_MARK = (any_of(_LISTS.phrases(key)) for key in ("marks", "doubtful_marks"))
_CARE_OF = r"(?:c/o|attn|z\. ?hd)\b[.:]?"
_SET_OFF = r"[*#!(\[<]+ ?"
_CLOSED = r" ?[*#!)\]>]+"
_WITHOUT_MARKS = (
    (rf"^(\S.*?)(?:[ ,(-]+{_CARE_OF}|(?:,| -) care of) .*$", r"\1"),
    (rf"^{_CARE_OF} |^z{{3,}}[ _-]+", ""),
    (rf"{_SET_OFF}(?:(?:{_MARK}|{_DOUBTFUL_MARK})[ ,-]*)+{_CLOSED}", " "),
    (rf"^{_MARK}\b[ :-]*|^{_DOUBTFUL_MARK}(?::| -) ", ""),
    (rf"[ ,-]+{_MARK}\b.*$| - {_DOUBTFUL_MARK}$", ""),
)
MAYBE_MARKED = rf"{_CARE_OF}|care of|^zzz|{_MARK}|{_DOUBTFUL_MARK}"
_ONLY_PUNCTUATION_OR_A_MASK = r"^(?:[[:punct:]\pP •●█\x{fffd}]*|[[:punct:] ]*xxx[x[:punct:] ]*)$"
_STARTS_A_VALUE = np.isin(np.arange(256), list(b"0123456789abcdefghijklmnopqrstuvwyz"))


def is_filler(folded: pa.Array) -> Flags:
    is_listed = among(trimmed(folded, "()[]<>-_.*'\" "), _LISTED)
    if are_few(folded):
        return is_listed | matches(folded, _ONLY_PUNCTUATION_OR_A_MASK)
    # Most values start with a letter or a digit, and are spared the pattern.
    rows = np.flatnonzero(~_STARTS_A_VALUE[first_bytes(folded)])
    is_listed[rows] |= matches(folded.take(rows), _ONLY_PUNCTUATION_OR_A_MASK)
    return is_listed


def names_like_fillers(_column: pa.Array) -> tuple[str, ...]:
    return _NAMES_LIKE_FILLERS


def without_marks(names: pa.Array) -> pa.Array:
    """Folded names without such notes as "c/o Ada Hall" and "DO NOT USE"."""
    return where(
        names, matches(names, MAYBE_MARKED), lambda marked: squeeze(rewrite(marked, *_WITHOUT_MARKS))
    )
