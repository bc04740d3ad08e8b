"""Leaves out the columns that are not about a record's identity, such as balances and owners."""

from enum import Enum

import numpy as np

from cluedin_steward.columns.arrays import encode, lengths
from cluedin_steward.fields.inference.column import Column, vocabulary_of
from cluedin_steward.fields.inference.draft import Draft, Omission
from cluedin_steward.fields.inference.near_duplicates import (
    ColumnAgreement,
    NearDuplicates,
    share_of_strangers,
)

# Look-alikes such as relatives and branches differ in just these, so disagreement never removes them.
_DECISIVE = ("address", "location", "birth_date", "gender", "tax_id", "product_code")
_DECISIVE_IF_NAMED = (
    "email", "phone", "url", "postcode", "city", "region", "country", "birth_place", "age", "year", "brand",
    "given_name", "middle_name", "family_name", "name_suffix", "other_name", "honorific", "house_number",
    "address_unit",
)  # fmt: skip
_CODES = ("tax_id", "product_code", "identifier")
_CORROBORATING = ("email", "phone", "url", "address", "postcode", "birth_date", *_CODES)
_NUMERIC = ("number", "price", "year", "age", "latitude", "longitude")
_FEWEST_PAIRS = 5
_CLEAR = 3.0
_MOST_FIELDS = 24


class Prior(Enum):
    """The log odds that a column describes the entity, before its behaviour is seen."""

    SURE = 100.0
    LIKELY = 1.5
    POSSIBLE = 0.0
    UNLIKELY = -2.0
    NEVER = -np.inf


def leave_out_owners(draft: Draft, subject: Column) -> None:
    """Leave out email columns whose values stand on many different people's records, as a clerk's do."""
    for column in draft.having("email"):
        if column is not subject and column.variety < 0.35:
            pairs, strangers = share_of_strangers(column, subject)
            commonest = max(column.values.value_counts().field("counts").to_pylist())
            is_one_placeholder = commonest > len(column.values) / 2 and column.distinct > 30
            if pairs >= 10 and strangers > 0.7 and not is_one_placeholder:
                draft.leave_out(column, Omission.SOMEONE_ELSE)


def leave_out_unrelated(draft: Draft, subject: Column) -> None:
    columns = [column for column in draft.meanings if column is not subject]
    priors = {column: _prior(draft, column, subject) for column in columns}
    doubtful = [column for column in columns if priors[column] is not Prior.SURE]
    if not doubtful:
        return
    evidence = _evidence(draft, subject, doubtful)
    # The more columns a table has, the fewer of them are about identity, and the more agree by luck.
    crowding = np.log(max(1, len(doubtful) / 4))
    odds = {column: priors[column].value + evidence.get(column, 0) - crowding for column in columns}
    for rank, column in enumerate(sorted(columns, key=lambda column: (-odds[column], column.position))):
        if odds[column] < -1e-6 or rank >= _MOST_FIELDS:
            draft.leave_out(column, Omission.UNRELATED if evidence.get(column, 0) < -1 else Omission.UNPROVEN)


def _prior(draft: Draft, column: Column, subject: Column) -> Prior:
    meaning, hint, is_thing = draft.meanings[column], column.hint, draft.meanings[subject] == "title"
    if meaning == "category" and _names_the_system(draft, column):
        return Prior.NEVER
    if hint.is_related:  # A father's name, or a film's director, tells namesakes apart. An owner's does not.
        return Prior.LIKELY if meaning in ("person", "words") and column.variety > 0.3 else Prior.UNLIKELY
    if _is_decisive(draft, column, subject, is_thing):
        return Prior.SURE
    if column.distinct <= 2 and column.is_category:
        return Prior.LIKELY if meaning == "country" else Prior.UNLIKELY
    if meaning == "date" and hint.qualifier:
        return Prior.UNLIKELY
    if is_thing and meaning in ("price", "description"):
        return Prior.LIKELY
    if meaning in ("number", "price", "date", "description"):
        return Prior.POSSIBLE if is_thing or len(draft.meanings) <= 3 else Prior.UNLIKELY
    return Prior.POSSIBLE if meaning == "category" or (column.is_category and hint.meaning) else Prior.LIKELY


def _names_the_system(draft: Draft, column: Column) -> bool:
    """Whether its value tells which vocabulary a record's other columns are in."""
    sources = {
        vocabulary_of(source[0]): source
        for other in draft.meanings
        for source in other.sources
        if other.sources[1:]
    }
    values = encode(column.cells)[1]
    for source in sources.values() if len(sources) > 1 else ():
        is_filled = lengths(column.sample.cells((source,))) > 0
        shares = np.bincount(values, is_filled) / np.bincount(values)
        if not (shares.max() > 0.5 and shares.min() < 0.02):
            return False
    return len(sources) > 1


def _is_decisive(draft: Draft, column: Column, subject: Column, is_thing: bool) -> bool:
    meaning, hint = draft.meanings[column], column.hint
    if (hint.is_plain and meaning in _DECISIVE + _DECISIVE_IF_NAMED) or (is_thing and hint.says("variant")):
        return True
    if meaning in ("email", "phone") and not is_thing and column.variety > 0.5:
        return True  # A second number seldom agrees with itself, but often with the first.
    if meaning in _CODES and column.variety > 0.5 and _repeats_under_one_name(column, subject):
        return True  # However many namesakes differ in it, as all laptops of one model do in their serials.
    if (column.is_category and meaning != "gender") or (meaning == "location" and not hint.meaning):
        return False
    # A customer's last_sku, or a product's warehouse_address, is about something else.
    suits = hint.meaning is None or (meaning == "product_code") == is_thing
    return suits and meaning in _DECISIVE and column is draft.having(meaning)[0]


def _repeats_under_one_name(column: Column, subject: Column) -> bool:
    pairs, strangers = share_of_strangers(column, subject)
    return pairs >= _FEWEST_PAIRS and strangers < 0.3


def _evidence(draft: Draft, subject: Column, doubtful: list[Column]) -> dict[Column, float]:
    pairs = NearDuplicates(subject, draft.meanings[subject])
    if not len(pairs.left):
        return {}
    witnesses = [own for own in draft.having(*_CORROBORATING) if own is not subject and own.variety > 0.2]
    agreements = {
        column: pairs.agreement(column, draft.meanings[column] in _NUMERIC)
        for column in {*doubtful, *witnesses}
    }
    support = sum((agreements[own].is_equal.astype(int) for own in witnesses), np.zeros(len(pairs.left), int))
    return {
        column: _weighed(
            agreements[column],
            support - (column in witnesses) * agreements[column].is_equal > 0,
            _tells_namesakes_apart(draft, column, subject),
        )
        for column in doubtful
    }


def _weighed(agreement: ColumnAgreement, is_corroborated: np.ndarray, tells_namesakes_apart: bool) -> float:
    """Pairs that another column ties too are duplicates. The rest may be mere namesakes."""
    of_all = agreement.evidence(np.ones_like(is_corroborated))
    if agreement.count(is_corroborated) < _FEWEST_PAIRS:
        return max(of_all, 0) if tells_namesakes_apart else of_all
    of_duplicates = agreement.evidence(is_corroborated)
    return max(of_all, of_duplicates) if max(of_all, of_duplicates) > _CLEAR else min(of_all, of_duplicates)


def _tells_namesakes_apart(draft: Draft, column: Column, subject: Column) -> bool:
    meaning = draft.meanings[column]
    if column.is_category or column.hint.is_related:
        return False
    if draft.meanings[subject] == "title":
        return (
            subject.mean_words < 4
            and column.richness > 0.2
            and meaning in ("words", "list", "person", "organization", "party")
        )
    return meaning in ("email", "phone", "url", "city")
