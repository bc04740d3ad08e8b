"""People's names: given names first, a generation suffix last, and no titles or degrees."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import (
    MISSING,
    WORD_CHARACTER,
    among,
    any_of,
    blank,
    either,
    matches,
    rewrite,
    squeeze,
    texts,
    where,
)
from cluedin_steward.columns.frames import Flags, Indexes
from cluedin_steward.kinds.comparing.levels import Topic
from cluedin_steward.kinds.kind import Kind
from cluedin_steward.kinds.placeholders import MAYBE_MARKED, names_like_fillers, without_marks
from cluedin_steward.kinds.text import AMPERSAND
from cluedin_steward.kinds.word_lists import word_lists

_LISTS = word_lists("person_name")


def _dotted(words: list[str]) -> str:
    return any_of("".join(rf"{letter}\.?" for letter in word) for word in words)


_TITLES = any_of(_LISTS.words("titles"))
_MALE_TITLES = any_of(_LISTS.words("male_titles"))
_FEMALE_TITLES = any_of(_LISTS.words("female_titles"))
# Also names or initials, so they go only from in front of a full name.
_DOUBTFUL_TITLES = any_of(_LISTS.words("doubtful_titles"))
_DEGREES = _dotted(_LISTS.words("degrees"))
# Also surnames or initials, so they go only after a comma.
_DOUBTFUL_DEGREES = _dotted(_LISTS.words("doubtful_degrees"))
_PARTICLE = any_of(_LISTS.words("particles"))
_GENERATIONS = {"jr": "jnr|junior", "sr": "snr|senior", "ii": "2nd", "iii": "3rd", "iv": "4th"}
_SUFFIX = any_of(_GENERATIONS)
_NEWBORN = "(?:baby|twin|triplet|infant|newborn)"
_BIRTH_ORDER = ("a|1|i|one", "b|2|ii|two", "c|3|iii|three", "d|4|iv|four")
FIRSTBORN = 2

_FILLER_WORDS = any_of(_LISTS.words("filler_words"))
_FILLER_NAMES = (
    rf"^(?:{_FILLER_WORDS}(?: {_FILLER_WORDS})+|{_TITLES}|{_SUFFIX}|[0-9 ]+|first name last name|do not use|"
    r"unknown|test|testing|dummy|anonymous|noname|asdf|fnu|lnu|deleted)$"
)
_STAND_IN = rf"^{any_of(_LISTS.phrases('stand_ins'))}$"
_UNKNOWN_PART = "^{0} | {0}$".format(any_of(_LISTS.words("unknown_parts")))
_FAMILY_FORM = (
    rf"[^ ]{{3}}{any_of(_LISTS.words('family_endings'))}$"
    rf"|^{any_of(_LISTS.words('unspaced_family_names'))} ?[^ -~]{{0,3}}$"
)
_LATER_WORD = any_of([_DEGREES, _SUFFIX, *_GENERATIONS.values()])
_NEEDS_WORK = rf"[^a-z ]|^(?:{_TITLES}|{_DOUBTFUL_TITLES}) | {_LATER_WORD}\b"
# Most names are changed by no step, and one pass over them finds that out.
_NOT_PLAIN = either([MAYBE_MARKED, _NEEDS_WORK, _FILLER_NAMES, _STAND_IN, _UNKNOWN_PART])


def clean_person_name(values: pa.Array) -> pa.Array:
    return where(
        values, matches(values, _NOT_PLAIN), lambda names: without_fillers(as_spoken(without_marks(names)))
    )


def as_spoken(values: pa.Array) -> pa.Array:
    """Given names first, with no titles or degrees."""
    return where(values, matches(values, _NEEDS_WORK), rearrange_name)


def sexes_of_titles(written: pa.Array) -> Indexes | None:
    """What cleaning loses: 0 for Mr, 1 for Mrs, FIRSTBORN and up for Twin A, B and so on, or else MISSING.

    None if no value tells.
    """
    titled = np.flatnonzero(matches(written, rf"(?i)^ *(?:{_MALE_TITLES}|{_FEMALE_TITLES}|{_NEWBORN})\b"))
    if not len(titled):
        return None
    names = written.take(titled)
    is_male, is_female = (
        matches(names, rf"(?i)(?:(?:^ *|[&/] *| and ){titles}|^ *{_NEWBORN} +{child})(?:[ ./]|$)")
        for titles, child in ((_MALE_TITLES, "(?:boy|male)"), (_FEMALE_TITLES, "(?:girl|female)"))
    )
    sexes = np.full(len(written), MISSING, np.int32)
    sexes[titled] = np.where(is_male == is_female, MISSING, is_female)
    for place, marks in enumerate(_BIRTH_ORDER, FIRSTBORN):
        sexes[titled[matches(names, rf"(?i)^ *{_NEWBORN}\b.*[ #](?:{marks})(?: |$)")]] = place
    return sexes


def without_fillers(names: pa.Array) -> pa.Array:
    names = blank(names, matches(names, f"{_FILLER_NAMES}|{_STAND_IN}"))
    return rewrite(names, (_UNKNOWN_PART, ""))


def rearrange_name(values: pa.Array) -> pa.Array:
    return rewrite(
        _words_and_commas(_without_remarks_and_degrees(values)),
        *((rf"^(\S+ .*\S) (?:{other})(,|$)", rf"\1 {short}\2") for short, other in _GENERATIONS.items()),
        # The suffix goes last, and stays there when "Last, First" is turned round.
        (rf"^(.+?),? ({_SUFFIX})(,? .+)$", r"\1\3 \2"),
        (rf", ({_SUFFIX})$", r" \1"),
        (rf"^([^,]+), ([^,]+?)( {_SUFFIX})?$", r"\2 \1\3"),
        (",", ""),
        (rf"^(?:{_TITLES} (?:and )?)+({_TITLES} )", r"\1"),
        (rf"^(?:(?:{_TITLES}|{_DOUBTFUL_TITLES}) )+(\S+ \S)", r"\1"),
        (rf"^{_TITLES} ", ""),
    )


def _without_remarks_and_degrees(values: pa.Array) -> pa.Array:
    return rewrite(
        values,
        (r"^(.*\pL.*?) ?\((?:[^()\dijsv][^()\d]*|[^()\d]{4,})\)", r"\1"),  # But not (Jr.) or (2).
        (r",? (?:ph\.? ?d|dphil|esq)\b\.?", ""),
        (rf"^({_PARTICLE} [^,]+), ?((?:[a-z]\. ?)+)$", r"\2 \1"),  # de Vries, M.A. has initials.
        (rf"^(\S+ \S.*?)(?:(?:, ?| ){_DEGREES}|, ?{_DOUBTFUL_DEGREES})+(,? {_SUFFIX}\.?)?$", r"\1\2"),
    )


def _words_and_commas(values: pa.Array) -> pa.Array:
    punctuation = rf"[^{WORD_CHARACTER}, ]+"
    values = rewrite(values, ("'", ""), AMPERSAND, (punctuation, " "), (" *,[ ,]*", ", "), ("^, |, $", ""))
    return squeeze(values)


def has_known_given_name(names: pa.Array) -> Flags:
    """Whether each cleaned name starts with a common given name."""
    return among(pc.list_element(pc.split_pattern(names, " "), 0), given_names())


def has_known_family_name(names: pa.Array) -> Flags:
    """Whether each cleaned name ends in a common family name, or in East Asia starts with one."""
    last_words = pc.list_element(pc.split_pattern(pc.utf8_reverse(names), " "), 0)
    return among(pc.utf8_reverse(last_words), _LISTS.words("family_names")) | matches(names, _FAMILY_FORM)


@cache
def given_names() -> pa.Array:
    from nicknames import NickNamer

    # `nicknames` knows English names. Our own list has the commonest elsewhere.
    nicknames = NickNamer().nickname_lookup
    return texts(sorted({*nicknames, *_LISTS.words("given_names")}.union(*nicknames.values())))


KIND = Kind(
    topic_as_subject=Topic.PERSON,
    clean=clean_person_name,
    real_values=names_like_fillers,
    sexes=sexes_of_titles,
)
