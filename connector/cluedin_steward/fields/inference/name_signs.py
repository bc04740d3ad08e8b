"""Tells the names of people, organisations and things apart by their words."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import pyarrow as pa

from cluedin_steward.arrays import matches, rewrite
from cluedin_steward.fields.inference.column import Column
from cluedin_steward.kinds.party_signs import PartyModel, PartySigns

# Partners' names make a firm's: "Hall and Moss", "Hall-Moss". Small words make a title.
_NO_ONE_PERSON = r" (?:and|und|et|of|the|in|for|on|to) |^the |&|\d|^[!-~]+$"


class NameSigns(NamedTuple):
    """All but the last are shares of a column's values."""

    organizations: float
    legal_forms: float
    shaped_like_people: float
    people: float
    """Shaped like a person's name, with a common given or family name in it."""
    given: float
    family: float
    last_words: float
    """Distinct last words for each distinct first word. Firms end in a few trades: Hall Plumbing."""


_signs: WeakKeyDictionary[Column, NameSigns] = WeakKeyDictionary()


def name_signs(column: Column) -> NameSigns:
    if column not in _signs:
        _signs[column] = _read_signs(column.values)
    return _signs[column]


def _read_signs(values: pa.Array) -> NameSigns:
    own = PartySigns.of(values)
    is_organization = own.has_legal_form | own.has_trade_word
    is_shaped = own.is_shaped_like_a_person & ~matches(values, _NO_ONE_PERSON) & ~is_organization
    if is_organization.any():
        is_shaped &= ~PartyModel.fit(own).is_organization(own)
    given, family = own.has_given_name, own.has_family_name
    found = is_organization, own.has_legal_form, is_shaped, is_shaped & (given | family), given, family
    firsts, lasts = (len(rewrite(own.as_people, (rest, "")).unique()) for rest in (" .*", ".* "))
    return NameSigns._make([*(float(flags.mean()) for flags in found), lasts / firsts])


def given_name_share(column: Column) -> float:
    return name_signs(column).given


def evident_name(column: Column) -> str | None:
    """`person`, `organization` or `party`, if the values alone show it."""
    signs = name_signs(column)
    if column.mean_words > 7:  # Such as an affiliation, with its department and address.
        return "organization" if signs.organizations > 0.5 and column.mean_words < 20 else None
    has_people = signs.people > max(0.08, 0.25 * signs.shaped_like_people)
    is_mostly_names = signs.shaped_like_people > 0.35 * (1 - signs.organizations)
    if has_people and is_mostly_names and (signs.legal_forms > 0.03 or signs.organizations > 0.08):
        return "party"
    if signs.organizations > 0.15:
        return "organization"
    return "person" if has_people and signs.shaped_like_people > 0.7 else None
