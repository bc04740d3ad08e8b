"""Organisations' names, without the legal form that one system records and another leaves out."""

import re
from functools import cache

import pyarrow as pa
from cleanco.termdata import terms_by_country, terms_by_type

from cluedin_steward.columns.arrays import (
    among,
    any_of,
    blank,
    change_words,
    matches,
    or_else,
    rewrite,
    squeeze,
    texts,
    translate,
    where,
)
from cluedin_steward.columns.folding import fold, fold_one
from cluedin_steward.columns.frames import Flags
from cluedin_steward.kinds.comparing.levels import Topic
from cluedin_steward.kinds.kind import Kind
from cluedin_steward.kinds.placeholders import without_marks
from cluedin_steward.kinds.text import AMPERSAND, PLAIN_WORDS, bare_words, join_letters
from cluedin_steward.kinds.word_lists import word_lists

_LISTS = word_lists("organization")

# cleanco's list is taken without its two-letter forms and these, which mostly end a name as plain words.
_EVERYDAY_WORDS = _LISTS.phrases("everyday_words")
_FORMS_AT_EITHER_END = _LISTS.phrases("forms_at_either_end")
# At the start these may as well be initials: AB Electrolux, AB Plumbing.
_FORMS_OR_INITIALS = _LISTS.phrases("forms_or_initials")
_FORMS_AT_THE_END = _LISTS.phrases("forms_at_the_end")
# With no dots, SpA is Italy's legal form unless the name is one that a spa would have.
_SPA_WORDS = any_of(_LISTS.words("spa_words"))
# These scripts put no space between the form and the name.
_UNSPACED_FORM = any_of(_LISTS.words("unspaced_forms"))
_ABBREVIATIONS = _LISTS.key_of_each("abbreviations")
_TRADE_WORD = rf"\b{any_of(_LISTS.words('trade_words'))}s?\b|{any_of(_LISTS.words('unspaced_trade_words'))}"
_FILLERS = _LISTS.phrases("fillers")
_STATUS = any_of(map(fold_one, _LISTS.phrases("statuses")))
_OPENING = any_of(_LISTS.phrases("openings"))
_OTHER_NAME_MARK = any_of(_LISTS.phrases("other_name_marks"))
# With no legal form before it, a mark of two letters may as well be a word of the name.
_PLAIN_OTHER_NAME_MARK = any_of(mark for mark in _LISTS.phrases("other_name_marks") if len(mark) > 2)
OTHER_NAME = " dba "
"""In a cleaned value, this separates an organisation's legal name from a trading name or a former one."""


def clean_organization(values: pa.Array) -> pa.Array:
    values = without_marks(values)
    words = where(values, ~matches(values, PLAIN_WORDS), _words)
    name = _without_legal_form(words)
    # Letters are joined only now, to keep "D S M NV" from becoming one word, and "B. V." may then show.
    name = where(name, matches(name, r"\b[a-z] [a-z]\b"), lambda n: _without_legal_form(join_letters(n, " ")))
    name = change_words(name, lambda words: translate(words, _ABBREVIATIONS))
    return blank(or_else(name, values), among(words, _FILLERS))


def reconcile_organizations(names: pa.Array) -> pa.Array:
    """Take leading initials for a legal form where the column also holds the name without them."""
    initials = f"^{any_of(_FORMS_OR_INITIALS)} "

    def shorten(full: pa.Array) -> pa.Array:
        short = rewrite(full, (initials, ""))
        return or_else(blank(short, ~among(short, names)), full)

    return where(names, matches(names, initials), shorten)


def stem_of_organizations(names: pa.Array) -> pa.Array:
    """The names without any of the words that `reconcile_organizations` may take off the start."""
    initials = " ".join(_FORMS_OR_INITIALS).split()
    return change_words(names, lambda words: blank(words, among(words, initials)))


def has_legal_form(folded: pa.Array) -> Flags:
    words = _words(folded)
    first, last = _legal_forms()
    return matches(words, rf"^{first} | (?:{last}|spa)$") | matches(folded, _UNSPACED_FORM)


def has_trade_word(folded: pa.Array) -> Flags:
    """Whether each name has a word such as "bank", which people's names seldom have."""
    return matches(folded, _TRADE_WORD)


def is_evident_organization(folded: pa.Array) -> Flags:
    return has_legal_form(folded) | has_trade_word(folded)


def _words(values: pa.Array) -> pa.Array:
    values = or_else(squeeze(rewrite(values, (_UNSPACED_FORM, " "))), values)
    values = rewrite(values, AMPERSAND, (r"(\pL) \+ (\pL)", r"\1 and \2"), (r"\b([ikp])/s\b", r"\1s"))
    values = rewrite(values, ("'", ""), (r"^m/s\b", "messrs"), (r"\bt/a\b", "trading as"))
    values = rewrite(values, (r"\bs\. ?p\. ?a\.?$", "societa per azioni"))
    return bare_words(join_letters(values, "[./]"))


def _without_legal_form(words: pa.Array) -> pa.Array:
    """The names without their legal forms. A word must remain, so "The Limited" keeps a name."""
    first, last = _legal_forms()
    name = rewrite(
        words,
        (rf"^{_OPENING} | the$| {_STATUS}$", ""),
        (rf"(?: {last})+ {_OTHER_NAME_MARK} (?:the )?| {_PLAIN_OTHER_NAME_MARK} (?:the )?", OTHER_NAME),
        (rf"(?: {last})+$", ""),
        (rf"^{first} (\S\S)", r"\1"),
    )
    return where(name, matches(name, " spa$"), _without_italian_spa)


def _without_italian_spa(names: pa.Array) -> pa.Array:
    return where(
        names, ~matches(names, rf"\b{_SPA_WORDS}\b| and spa$"), lambda rest: rewrite(rest, (" spa$", ""))
    )


@cache
def _legal_forms() -> tuple[str, str]:
    """Patterns for the forms that may come first, and for those that may come last."""

    def spelt(forms: list[str]) -> list[str]:
        return _words(fold(texts(forms))).to_pylist()

    listed = spelt(
        [form for forms in (*terms_by_type.values(), *terms_by_country.values()) for form in forms]
    )
    unmistakable = [
        form for form in listed if re.search(r"\w{3}|\w\w \w", form) and form not in _EVERYDAY_WORDS
    ]
    first = spelt(_FORMS_AT_EITHER_END)
    return any_of(first), any_of([*unmistakable, *first, *_FORMS_OR_INITIALS, *spelt(_FORMS_AT_THE_END)])


KIND = Kind(
    topic_as_subject=Topic.ORGANIZATION,
    clean=clean_organization,
    reconcile=reconcile_organizations,
    stem=stem_of_organizations,
)
