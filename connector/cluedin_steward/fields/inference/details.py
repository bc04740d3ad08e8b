"""Settles the meanings that depend on what the records are about."""

from cluedin_steward.fields.inference.column import Column
from cluedin_steward.fields.inference.draft import Draft
from cluedin_steward.fields.inference.name_signs import evident_name
from cluedin_steward.fields.inference.near_duplicates import share_of_strangers
from cluedin_steward.fields.inference.personal import likely_birth_date

_MONEY = r"^\p{Sc}|\p{Sc}$|[.,]\d\d$"
_BARCODE = r"^\d{12,14}$|^97[89][\d-]{10,14}$"


def place_details(draft: Draft, subject: Column | None) -> None:
    about = draft.meanings[subject] if subject else None
    for column in draft.having("name", "words", "title"):
        if column is not subject:
            draft.meanings[column] = _meaning_of_other_name(draft, column, about)
    is_about_people = about in ("person", "party", "given_name", "family_name")
    if is_about_people and not draft.having("birth_date") and (born := likely_birth_date(draft)):
        draft.meanings[born] = "birth_date"
    if subject and about == "title":
        _place_details_of_things(draft, subject)


def _meaning_of_other_name(draft: Draft, column: Column, about: str | None) -> str:
    if draft.meanings[column] == "title" and about == "person" and column.mean_words < 4.5:
        return "job_title"
    if column.is_category:
        return "category"
    owner = column.hint.owner if draft.meanings[column] == "name" else None
    return evident_name(column) or (owner if owner in ("person", "organization") else "words")


def _place_details_of_things(draft: Draft, title: Column) -> None:
    for column in draft.having("phone", "postcode"):
        if column.hint.meaning is None:
            draft.meanings[column] = "identifier"
    for column in draft.having("identifier"):
        if column.share(_BARCODE) > 0.7 or _share_within(column, title) > 0.15:
            draft.meanings[column] = "product_code"
    if not draft.having("brand"):
        for column in draft.having("words", "category", "organization"):
            if column.mean_words < 2.5 and column.distinct > 5 and _share_within(column, title, 1) > 0.4:
                draft.meanings[column] = "brand"
                break
    numbers = {
        own: own.share(_MONEY) + own.share(r"[.,](?:9[059]|0?0)$")
        for own in draft.having("number")
        if own.hint.meaning is None
    }
    if not draft.has_own(("price",)) and max(numbers.values(), default=0) > 0.5:
        draft.meanings[max(numbers, key=lambda own: numbers[own])] = "price"
    for column in draft.having("words"):
        if column.mean_words > max(8, title.mean_words):
            draft.meanings[column] = "description"


def _share_within(column: Column, title: Column, before: int | None = None) -> float:
    """The share of the column's values that the record's title repeats, if given `before` that place."""
    pairs = zip(column.cells.to_pylist(), title.cells.to_pylist(), strict=True)
    places = [whole.find(value) for value, whole in pairs if len(value) > 1 and whole]
    return sum(0 <= place < (before or place + 1) for place in places) / max(len(places), 1)


def mark_shared_identifiers(draft: Draft, subject: Column) -> None:
    """Mark the identifiers that different people hold, or whose heading says that they may."""
    for column in draft.having("identifier"):
        if draft.meanings[subject] != "organization" and column.hint.says("shared"):
            draft.meanings[column] = "shared"
        elif draft.meanings[subject] != "address":
            pairs, strangers = share_of_strangers(column, subject)
            if pairs * strangers >= 3 and strangers > 0.3:
                draft.meanings[column] = "shared"
