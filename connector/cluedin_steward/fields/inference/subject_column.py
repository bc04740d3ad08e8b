"""Chooses the column that says who or what a record is about."""

import numpy as np
from rapidfuzz import fuzz, process

from cluedin_steward.fields.inference.column import Column, plain_words
from cluedin_steward.fields.inference.meanings import evident_name, name_signs
from cluedin_steward.fields.inference.personal import likely_birth_date
from cluedin_steward.fields.inference.same_facts import unite_or_drop
from cluedin_steward.fields.inference.schema import CONTACT, OF_THINGS, PERSONAL, Omission, Schema

_PARTIES = ("person", "organization", "party")
_NAMES = ("person", "name", "title", "words", "given_name", "family_name", "other_name")
_MOST_CANDIDATES = 16


def find_subject(schema: Schema) -> Column | None:
    """Choose the subject, settle its meaning, and unite it with the names that other sources give."""
    ranked = _ranked_candidates(schema)
    subject = next(
        (column for column in ranked if column.fill > 0.15 or _heading_weight(schema, column) >= 2), None
    )
    if subject is None:
        return _nameless_subject(schema)
    if code := _code_under(schema, subject):
        schema.meanings[subject] = "words"
        return code
    others = [column for column in ranked if column is not subject]
    if schema.meanings[subject] == "address":
        for other in others:
            if schema.meanings[other] == "address" and _names_other_records(subject, other):
                subject = schema.unite(subject, other, "address")
        return subject
    schema.meanings[subject] = _kind_of_name(schema, subject)
    for other in others:
        if schema.meanings[other] != "address":
            subject = _with_other_name(schema, subject, other)
    return subject


def _ranked_candidates(schema: Schema) -> list[Column]:
    """The columns that could be the subject, best first.

    A good one is varied, filled in and early in the table, and its heading and the other columns suit it.
    """
    columns = schema.having(*_NAMES, "description", "list", "address")
    varied = sorted(
        columns, key=lambda column: -(column.variety * column.fill + _heading_weight(schema, column))
    )
    candidates = [column for column in varied[:_MOST_CANDIDATES] if _may_be_subject(schema, column)]
    most = max((column.richness for column in candidates), default=1)

    def weight(column: Column) -> float:
        earlier = sum(
            other.position < column.position and not other.vocabularies.isdisjoint(column.vocabularies)
            for other in candidates
            if other.overlap(column) > 0.5 and other.fill > 0.15
        )
        of_behaviour = 3 * column.richness / most + 2 * column.fill + 1.2 / (1 + earlier)
        return of_behaviour + _heading_weight(schema, column) + _weight_of_values(schema, column)

    return sorted(candidates, key=lambda column: (-weight(column), column.position))


def _may_be_subject(schema: Schema, column: Column) -> bool:
    if schema.meanings[column] == "address":  # People who share an address are not one.
        describes_people = schema.has_own((*PERSONAL, "given_name", "family_name", "email", "phone"))
        return column.variety > 0.3 and not describes_people
    if _heading_weight(schema, column) >= 2:
        return True
    if column.richness < 0.1 or column.share(r"[a-z]{3}|[^ -~]") < 0.6:
        return False
    return column.richness > 0.3 or bool(evident_name(column))


def _heading_weight(schema: Schema, column: Column) -> float:
    meaning, hint = schema.meanings[column], column.hint
    aside = 3 * hint.is_related + 2.5 * ("contact" in hint.words) + 1.5 * hint.says("works_for")
    if meaning == "person":
        return 2.5 - aside
    if meaning in ("name", "title"):
        only_names_the_owner = hint.owner is not None and set(hint.qualifier) <= set(hint.words[:1])
        return (2 if hint.is_plain or only_names_the_owner else 1) - aside
    if meaning in ("description", "list"):
        return -2 if hint.meaning or meaning == "list" else -1
    return {"other_name": 0.5, "address": -1}.get(meaning, 0) - aside


def _weight_of_values(schema: Schema, column: Column) -> float:
    """The evidence that a name is the record's own: that the other columns describe such a bearer."""
    if schema.meanings[column] in ("address", "description", "list"):
        return 0
    kind = _kind_of_name(schema, column)
    is_personal, is_reachable = (schema.has_own(meanings, column) for meanings in (PERSONAL, CONTACT))
    if kind == "title":
        describes_things = schema.having(*OF_THINGS, "year", "list", beside=column)
        return -1 if is_personal or is_reachable else 1.5 if describes_things else 0
    is_evident = schema.meanings[column] == "person" or evident_name(column)
    return 0.5 * bool(is_evident) + 1.5 * (is_personal and kind != "organization" and bool(is_evident))


def _kind_of_name(schema: Schema, column: Column) -> str:
    """person, organization, party, or title for a thing."""
    meaning, owner = schema.meanings[column], column.hint.owner
    evident, signs = evident_name(column), name_signs(column)
    if meaning in ("person", "given_name", "family_name"):
        return "party" if evident == "party" and signs.legal_forms > 0.03 else meaning
    is_personal, is_reachable = (schema.has_own(meanings, column) for meanings in (PERSONAL, CONTACT))
    is_sold = schema.has_own(OF_THINGS, column) and not is_reachable
    if owner == "thing" or (owner is None and meaning == "title" and not is_reachable):
        return "title"
    is_clear = signs.people + signs.organizations > 0.5 or signs.shaped_like_people > 0.85
    if evident and (is_clear or owner or not is_sold):
        return "organization" if owner == "organization" and evident == "person" else evident
    if owner in _PARTIES:
        return owner
    if column.mean_words > 7 or is_sold or (column.mean_words > 3 and column.share(r"\d") > 0.5):
        return "title"
    if _are_unknown_people(schema, column, is_personal):
        return "person"
    return "organization" if is_reachable else "title"


def _are_unknown_people(schema: Schema, column: Column, is_personal: bool) -> bool:
    """Whether the values are shaped like people's names, although our lists lack them.

    Such names have two or three plain words, and end in many different ones.
    """
    signs = name_signs(column)
    may_be_people = signs.shaped_like_people > 0.5 or column.mean_words < 1.5
    if may_be_people and schema.has_own(("birth_date", "gender"), column):
        return True
    if is_personal or likely_birth_date(schema):
        is_unspaced = column.share("^[^ -~]{2,4}$") > 0.9
        return signs.shaped_like_people > 0.7 or is_unspaced
    has_other_sign = signs.people > 0.05 or schema.has_own(("email",), column) or column.share("[a-z]") < 0.5
    is_firm_like = schema.has_own(("url", "location"), column) or signs.last_words < 0.25
    return signs.shaped_like_people > 0.88 and has_other_sign and not is_firm_like


def _with_other_name(schema: Schema, subject: Column, other: Column) -> Column:
    """Unite a second name if it says the same, or if it names the records that the first does not."""
    if other.hint.is_related != subject.hint.is_related:
        return subject
    meaning, kind = schema.meanings[subject], _kind_of_name(schema, other)
    is_like = schema.meanings[other] in _NAMES and 0.4 < other.mean_words / subject.mean_words < 2.5
    if is_like and _agreement(subject, other, meaning == "person") > 0.7:
        if kind in ("given_name", "family_name") or other.mean_words < 1.3 < subject.mean_words:
            schema.leave_out(other, Omission.REPEAT)
            return subject
    elif not _names_other_records(subject, other) or (
        schema.meanings[other] not in _NAMES and meaning != "title"
    ):
        return subject
    is_mixed = (
        meaning != kind and {meaning, kind} <= set(_PARTIES) and (evident_name(other) or other.hint.owner)
    )
    return unite_or_drop(schema, subject, other, "party" if is_mixed else meaning)


def _names_other_records(subject: Column, other: Column) -> bool:
    alone = np.count_nonzero(other.is_filled & ~subject.is_filled)
    # In one vocabulary, a firm's name beside a person's is an employer, and colleagues are not one.
    is_other_source = subject.vocabularies.isdisjoint(other.vocabularies)
    if alone < (0.4 if is_other_source else 0.95) * other.filled:
        return False
    is_plainly_a_name = other.hint.meaning is not None or evident_name(other) is not None
    return (is_other_source and is_plainly_a_name) or bool(alone > 0.3 * np.count_nonzero(~subject.is_filled))


def _agreement(first: Column, second: Column, is_person: bool) -> float:
    """The share of the rows with both in which they agree. A person's name may lack some of its words."""
    rows = np.flatnonzero(first.is_filled & second.is_filled)[:200]
    if not len(rows):
        return 0
    left, right = (plain_words(column.cells.take(rows)).to_pylist() for column in (first, second))
    scorer = fuzz.token_set_ratio if is_person else fuzz.token_sort_ratio
    return float((process.cpdist(left, right, scorer=scorer) >= 85).mean())


def _code_under(schema: Schema, name: Column) -> Column | None:
    """In a list of invoices or laptops each name has many records, and a number says which is which."""
    if name.variety > 0.15 or schema.has_own((*PERSONAL, *CONTACT), name):
        return None
    codes = schema.having("identifier", "product_code")
    return next((code for code in codes if code.fill > 0.8 and code.variety > 0.8), None)


def _nameless_subject(schema: Schema) -> Column | None:
    """The subject of a table without names, such as an email, a site or a registered number."""
    if schema.having(*PERSONAL):
        return None
    columns = schema.having("email", "url", "tax_id", "product_code")
    return next(
        (
            column
            for column in columns
            if column.fill > 0.5 and column.variety > 0.3 and not column.hint.is_related
        ),
        None,
    )
