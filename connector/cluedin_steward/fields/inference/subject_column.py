"""Chooses the subject, which says who or what a record is about, and settles what depends on it."""

import operator
from collections.abc import Callable

import numpy as np
from rapidfuzz import fuzz, process

from cluedin_steward.fields.inference.column import NEARLY_ALL, Column, plain_words
from cluedin_steward.fields.inference.joining import ROWS_COMPARED, unite_or_drop
from cluedin_steward.fields.inference.meanings import LONGEST_NAME_WORDS, evident_name, name_signs
from cluedin_steward.fields.inference.personal import likely_birth_date
from cluedin_steward.fields.inference.relevance import DIFFERENT_PEOPLE, compare_names_of_equals
from cluedin_steward.fields.inference.schema import CONTACT, OF_THINGS, PARTIES, PERSONAL, Omission, Schema

_NAMES = ("person", "name", "title", "words", "given_name", "family_name", "other_name")
# Reading a column as names is slow, so only the most varied columns of a wide table are tried.
_MOST_CANDIDATES = 16
# A column that is filled less than this names too few records, unless its heading is clear.
_LEAST_FILL = 0.15
# The weight of a heading that plainly says "name". It makes a candidate of any column.
_CLEAR_HEADING = 2


def find_subject(schema: Schema) -> Column | None:
    """Choose the subject, settle its meaning, and unite it with the names that other sources give."""
    ranked = _ranked_candidates(schema)
    usable = (column for column in ranked if column.fill > _LEAST_FILL or _has_clear_heading(schema, column))
    subject = next(usable, None)
    if subject is None:
        return _nameless_subject(schema)
    if code := _code_in_place_of(schema, subject):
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
    Variety counts most, and its place in the table least.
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
            if other.overlap(column) > 0.5 and other.fill > _LEAST_FILL
        )
        of_behaviour = 3 * column.richness / most + 2 * column.fill + 1.2 / (1 + earlier)
        return of_behaviour + _heading_weight(schema, column) + _weight_of_values(schema, column)

    return sorted(candidates, key=lambda column: (-weight(column), column.position))


def _may_be_subject(schema: Schema, column: Column) -> bool:
    if schema.meanings[column] == "address":  # People who share an address are not one.
        describes_people = schema.is_described_by((*PERSONAL, "given_name", "family_name", "email", "phone"))
        return column.variety > 0.3 and not describes_people
    if _has_clear_heading(schema, column):
        return True
    # Names are mostly words, and varied. Evident names may repeat more, as in a table with many duplicates.
    if column.richness < 0.1 or column.share(r"[a-z]{3}|[^ -~]") < 0.6:
        return False
    return column.richness > 0.3 or bool(evident_name(column))


def _has_clear_heading(schema: Schema, column: Column) -> bool:
    return _heading_weight(schema, column) >= _CLEAR_HEADING


def _heading_weight(schema: Schema, column: Column) -> float:
    """How much the heading speaks for the subject. A manager, a contact or an employer speaks against it."""
    meaning, hint = schema.meanings[column], column.hint
    penalty = 3 * hint.is_related + 2.5 * ("contact" in hint.words) + 1.5 * hint.says("works_for")
    if meaning == "person":
        return 2.5 - penalty
    if meaning in ("name", "title"):
        only_names_the_owner = hint.owner is not None and set(hint.qualifier) <= set(hint.words[:1])
        return (_CLEAR_HEADING if hint.is_plain or only_names_the_owner else 1) - penalty
    if meaning in ("description", "list"):
        return -2 if hint.meaning or meaning == "list" else -1
    return {"other_name": 0.5, "address": -1}.get(meaning, 0) - penalty


def _weight_of_values(schema: Schema, column: Column) -> float:
    """How well the other columns suit a subject of this kind: a birth date a person, and a price a thing."""
    if schema.meanings[column] in ("address", "description", "list"):
        return 0
    kind = _kind_of_name(schema, column)
    is_personal, is_reachable = (schema.is_described_by(meanings, column) for meanings in (PERSONAL, CONTACT))
    if kind == "title":
        describes_things = schema.having(*OF_THINGS, "year", "list", beside=column)
        return -1 if is_personal or is_reachable else 1.5 if describes_things else 0
    is_evident = schema.meanings[column] == "person" or evident_name(column)
    return 0.5 * bool(is_evident) + 1.5 * (is_personal and kind != "organization" and bool(is_evident))


def _kind_of_name(schema: Schema, column: Column) -> str:
    """What the column names: `person`, `organization`, `party`, or `title` for a thing."""
    meaning, owner = schema.meanings[column], column.hint.owner
    evident, signs = evident_name(column), name_signs(column)
    # Firms get typed into first and last names. A few legal forms prove it, while a trade may be a surname.
    if meaning in ("person", "given_name", "family_name"):
        return "party" if evident == "party" and signs.legal_forms > 0.03 else meaning
    is_personal, is_reachable = (schema.is_described_by(meanings, column) for meanings in (PERSONAL, CONTACT))
    is_sold = schema.is_described_by(OF_THINGS, column) and not is_reachable
    if owner == "thing" or (owner is None and meaning == "title" and not is_reachable):
        return "title"
    # Products are named after firms and people too, so beside a price most values must be such names.
    is_clear = signs.people + signs.organizations > 0.5 or signs.shaped_like_people > 0.85
    if evident and (is_clear or owner or not is_sold):
        return "organization" if owner == "organization" and evident == "person" else evident
    if owner in PARTIES:
        return owner
    has_model_numbers = column.mean_words > 3 and column.share(r"\d") > 0.5
    if column.mean_words > LONGEST_NAME_WORDS or is_sold or has_model_numbers:
        return "title"
    if _are_unknown_people(schema, column, is_personal):
        return "person"
    return "organization" if is_reachable else "title"


def _are_unknown_people(schema: Schema, column: Column, is_personal: bool) -> bool:
    """Whether the values are shaped like people's names, although our lists lack them.

    Such names have two or three plain words, and end in many different ones. The less the other columns
    point to people, the more of the values must have that shape.
    """
    signs = name_signs(column)
    may_be_people = signs.shaped_like_people > 0.5 or column.mean_words < 1.5
    if may_be_people and schema.is_described_by(("birth_date", "gender"), column):
        return True
    if is_personal or likely_birth_date(schema):
        is_unspaced = column.share("^[^ -~]{2,4}$") > NEARLY_ALL
        return signs.shaped_like_people > 0.7 or is_unspaced
    has_other_sign = (
        signs.people > 0.05 or schema.is_described_by(("email",), column) or column.share("[a-z]") < 0.5
    )
    is_firm_like = schema.is_described_by(("url", "location"), column) or signs.last_words < 0.25
    return signs.shaped_like_people > 0.88 and has_other_sign and not is_firm_like


def _with_other_name(schema: Schema, subject: Column, other: Column) -> Column:
    """Unite a second name if it says the same, or if it names the records that the first does not."""
    if other.hint.is_related != subject.hint.is_related:
        return subject
    meaning, kind = schema.meanings[subject], _kind_of_name(schema, other)
    # Two spellings of one name are of like length, and mostly agree. A single word is only a part of it.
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
        meaning != kind and {meaning, kind} <= set(PARTIES) and (evident_name(other) or other.hint.owner)
    )
    return unite_or_drop(schema, subject, other, "party" if is_mixed else meaning)


def _names_other_records(subject: Column, other: Column) -> bool:
    """Whether `other` is the name of the records in which the subject is empty."""
    alone = np.count_nonzero(other.is_filled & ~subject.is_filled)
    # In one vocabulary, a firm's name beside a person's is an employer, and colleagues are not one.
    # So there the two must hardly ever occur together, while two sources' names do in merged records.
    is_other_source = subject.vocabularies.isdisjoint(other.vocabularies)
    if alone < (0.4 if is_other_source else 0.95) * other.filled:
        return False
    # A column that is not plainly a name must fill a fair part of the subject's gaps.
    is_plainly_a_name = other.hint.meaning is not None or evident_name(other) is not None
    return (is_other_source and is_plainly_a_name) or bool(alone > 0.3 * np.count_nonzero(~subject.is_filled))


def _agreement(first: Column, second: Column, is_person: bool) -> float:
    """The share of the rows with both in which they agree. A person's name may lack some of its words."""
    rows = np.flatnonzero(first.is_filled & second.is_filled)[:ROWS_COMPARED]
    if not len(rows):
        return 0
    left, right = (plain_words(column.cells.take(rows)).to_pylist() for column in (first, second))
    scorer = fuzz.token_set_ratio if is_person else fuzz.token_sort_ratio
    return float((process.cpdist(left, right, scorer=scorer) >= 85).mean())  # A typo or two.


def _code_in_place_of(schema: Schema, name: Column) -> Column | None:
    """A code that is a better subject than the name, if there is one.

    In a list of invoices or laptops each name is on seven records or more. Nearly every record has a number,
    which seldom repeats and says which is which.
    """
    if name.variety > 0.15 or schema.is_described_by((*PERSONAL, *CONTACT), name):
        return None
    codes = schema.having("identifier", "product_code")
    return next((code for code in codes if code.fill > 0.8 and code.variety > 0.8), None)


def _nameless_subject(schema: Schema) -> Column | None:
    """The subject of a table without names: an email, a site or a code that is mostly filled, and varied."""
    if schema.having(*PERSONAL):
        return None
    columns = schema.having("email", "url", "tax_id", "product_code")
    usable = (column for column in columns if column.fill > 0.5 and column.variety > 0.3)
    return next((column for column in usable if not column.hint.is_related), None)


# Settles the meanings that depend on what the records are about.


_MONEY = r"^\p{Sc}|\p{Sc}$|[.,]\d\d$"
_BARCODE = r"^\d{12,14}$|^97[89][\d-]{10,14}$"


def refine_by_subject(schema: Schema, subject: Column | None) -> None:
    about = schema.meanings[subject] if subject else None
    for column in schema.having("name", "words", "title"):
        if column is not subject:
            schema.meanings[column] = _meaning_of_other_name(schema, column, about)
    is_about_people = about in ("person", "party", "given_name", "family_name")
    if is_about_people and not schema.having("birth_date") and (born := likely_birth_date(schema)):
        schema.meanings[born] = "birth_date"
    if subject and about == "title":
        _refine_for_things(schema, subject)


def _meaning_of_other_name(schema: Schema, column: Column, about: str | None) -> str:
    # A person's title of a few words is a job. A longer one is that of something that they wrote.
    if schema.meanings[column] == "title" and about == "person" and column.mean_words < 4.5:
        return "job_title"
    if column.is_category:
        return "category"
    owner = column.hint.owner if schema.meanings[column] == "name" else None
    return evident_name(column) or (owner if owner in ("person", "organization") else "words")


def _refine_for_things(schema: Schema, title: Column) -> None:
    """Find the product codes, the brand, the price and the descriptions, in a table of things."""
    for column in schema.having("phone", "postcode"):
        if column.hint.meaning is None:
            schema.meanings[column] = "identifier"
    for column in schema.having("identifier"):
        # Titles do not contain a code by chance, so even a small share shows a model number.
        if column.share(_BARCODE) > 0.7 or _share_within(column, title, operator.contains) > 0.15:
            schema.meanings[column] = "product_code"
    if not schema.having("brand"):
        for column in schema.having("words", "category", "organization"):
            # A brand is a word or two, one of many, and titles often start with it.
            is_short_name = column.mean_words < 2.5 and column.distinct > 5
            if is_short_name and _share_within(column, title, str.startswith) > 0.4:
                schema.meanings[column] = "brand"
                break
    numbers = {
        column: column.share(_MONEY) + column.share(r"[.,](?:9[059]|0?0)$")
        for column in schema.having("number")
        if column.hint.meaning is None
    }
    if not schema.is_described_by(("price",)) and max(numbers.values(), default=0) > 0.5:
        schema.meanings[max(numbers, key=lambda column: numbers[column])] = "price"
    for column in schema.having("words"):
        if column.mean_words > max(8, title.mean_words):  # A sentence, and longer than the title.
            schema.meanings[column] = "description"


def _share_within(column: Column, title: Column, has: Callable[[str, str], bool]) -> float:
    """The share of the column's values that the record's title `has`. Single characters are passed over."""
    found = [has(text, value) for text, value in title.value_pairs(column) if len(value) > 1]
    return sum(found) / max(len(found), 1)


def mark_shared_identifiers(schema: Schema, subject: Column) -> None:
    """Mark the identifiers that different people hold, or whose heading says that they may."""
    for column in schema.having("identifier"):
        if column is subject:
            continue
        if schema.meanings[subject] != "organization" and column.hint.says("shared"):
            schema.meanings[column] = "shared"
        elif schema.meanings[subject] != "address":
            pairs, differing = compare_names_of_equals(column, subject)
            # One or two such pairs may be mistakes of entry.
            if pairs * differing >= 3 and differing > DIFFERENT_PEOPLE:
                schema.meanings[column] = "shared"
