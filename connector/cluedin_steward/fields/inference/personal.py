"""Finds the parts of a person's name and the birth date, and settles the meanings that depend on them."""

from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import flags, lengths
from cluedin_steward.columns.frames import Flags
from cluedin_steward.fields.inference.column import Column
from cluedin_steward.fields.inference.draft import Draft, join_parts, nearest
from cluedin_steward.fields.inference.meanings import evident_name, name_signs
from cluedin_steward.fields.inference.near_duplicates import share_of_strangers
from cluedin_steward.kinds.date import read_dates

_NAME_PARTS = ("given_name", "middle_name", "family_name", "name_suffix")
_ONE_OR_TWO_WORDS = r"^[^\d ,@]+(?: [^\d ,]+)?(?: [a-z]\.?)*$"
_MOST_DATES = 20
_INITIAL = r"^[a-z]\.?$"
_DAY = r"^(?:0?[1-9]|[12]\d|3[01])(?:\.0)?$"
_MONTH = r"^(?:0?[1-9]|1[0-2])(?:\.0)?$|^(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*$"


def find_names(draft: Draft) -> None:
    for column in _possible_parts(draft):
        if not draft.having("given_name", beside=column) and _is_likeliest_given_name(draft, column):
            draft.meanings[column] = "given_name"
    if not draft.having("given_name", "family_name"):
        _find_unknown_names(draft)
    for own, other in (("given_name", "family_name"), ("family_name", "given_name")):
        for column in draft.having(own):
            if not draft.having(other, beside=column) and (partner := _partner(draft, column, other)):
                draft.meanings[partner] = other
    _find_further_parts(draft)
    for column in draft.having("given_name"):
        if column.hint.meaning != "given_name" and not draft.having("family_name", beside=column):
            draft.meanings[column] = "words"
    join_parts(draft, _NAME_PARTS, "person")


def _find_unknown_names(draft: Draft) -> None:
    """In a table of people with no whole names, the first two full columns of single words are the name."""
    texts = draft.having("words", "name")
    has_whole_names = any(column.mean_words > 1.6 and column.variety > 0.5 for column in texts)
    if has_whole_names or not (draft.having("gender", "birth_date") or likely_birth_date(draft)):
        return
    parts = [column for column in _possible_parts(draft) if column.fill > 0.7 and column.distinct > 20][:2]
    if len(parts) == 2 and parts[1].position - parts[0].position <= 2:
        if name_signs(parts[0]).family > name_signs(parts[1]).family + 0.1:
            parts.reverse()
        draft.meanings.update(zip(parts, ("given_name", "family_name"), strict=True))


def _possible_parts(draft: Draft, beside: Column | None = None) -> list[Column]:
    return [
        column
        for column in draft.having("words", "name", "category", beside=beside)
        if column.distinct > min(8, column.filled / 2)
        and column.hint.meaning in (None, "name")
        and column.hint.owner not in ("organization", "thing")
        and column.mean_words < 1.75
        and column.share(_ONE_OR_TWO_WORDS) > 0.8
    ]


def _is_likeliest_given_name(draft: Draft, column: Column) -> bool:
    own = _sign_of_given_names(draft, column)
    return own >= 0.25 and all(
        own * column.fill >= _sign_of_given_names(draft, other) * other.fill
        for other in _possible_parts(draft, column)
    )


def _sign_of_given_names(draft: Draft, column: Column) -> float:
    """How strongly a column looks like given names: known ones, or ones that predict a person's sex."""
    signs = name_signs(column)
    sexes = [column.determines(sex) for sex in draft.having("gender", "honorific", beside=column)]
    is_whole_name = signs.people > 0.3 or column.variety > 0.9 > 10 / column.filled
    return max(signs.given - signs.family / 2, 0 if is_whole_name else max(sexes, default=0) - 0.3)


def _partner(draft: Draft, column: Column, meaning: str) -> Column | None:
    """The other half of a name. Beside Vorname, Name is the family name."""

    def promise(other: Column) -> float:
        signs = name_signs(other)
        known = signs.family if meaning == "family_name" else _sign_of_given_names(draft, other)
        is_named_alike = other.hint.meaning == "name" and other.hint.qualifier == column.hint.qualifier
        is_next = abs(other.position - column.position) == 1
        return (
            3 * known + is_named_alike + 0.4 * is_next + other.variety / 2 + min(other.fill / column.fill, 1)
        )

    others = [
        other
        for other in _possible_parts(draft, column) or draft.having("name", beside=column)
        if other.mean_words < 2.3 and other.hint.is_related == column.hint.is_related
        and not _holds(other, column)
    ]  # fmt: skip
    best = max(others, key=promise, default=None)
    return best if best and promise(best) > 1.3 else None


def _holds(whole: Column, part: Column) -> bool:
    pairs = [(a, b) for a, b in zip(whole.cells.to_pylist(), part.cells.to_pylist(), strict=True) if a and b]
    return sum(b in a for a, b in pairs) > len(pairs) / 2


def _find_further_parts(draft: Draft) -> None:
    """Find a middle name or a second family name, in the columns next to the name's other parts."""
    parts = draft.having("given_name", "family_name")
    for column in draft.having("words", "name", "category"):
        beside = nearest(parts, column)
        if beside is None or abs(beside.position - column.position) > 1 or column.mean_words > 1.5:
            continue
        if column.hint.is_related or any(_holds(column, part) or _holds(part, column) for part in parts[:4]):
            continue
        signs = name_signs(column)
        if signs.family > max(0.2, signs.given):
            draft.meanings[column] = "family_name"
        elif signs.given > 0.3 or (column.share(_INITIAL) > 0.8 and column.distinct > 10):
            draft.meanings[column] = "middle_name"


def join_date_parts(draft: Draft) -> None:
    numbers = draft.having("number", "category")
    days, months = _date_parts(numbers, "day", _DAY, 20), _date_parts(numbers, "month", _MONTH, 10)
    while days and months:
        month = months.pop(0)
        day = nearest([own for own in days if own is not month and own.overlap(month) > 0.5], month)
        years = draft.having("year", beside=month)
        year = nearest([own for own in years if own.hint.says("year")] or years, month)
        if day and year and month in draft.meanings:
            days.remove(day)
            is_birth = any((part.hint.meaning or "").startswith("birth") for part in (year, month, day))
            draft.join((year, month, day), "birth_date" if is_birth else "date")


def _date_parts(columns: list[Column], part: str, pattern: str, fewest: int) -> list[Column]:
    def is_part(column: Column) -> bool:
        is_named = column.hint.says(part) or column.hint.meaning == f"birth_{part}"
        return (is_named or column.distinct >= fewest) and column.share(pattern) > 0.9

    return list(filter(is_part, columns))


def likely_birth_date(draft: Draft) -> Column | None:
    """Find a birth date by its range: most people are adults, and few business dates lie so far back."""
    grown_up = f"{date.today().year - 18}"
    shares = {
        column: column.share(lambda values: _is_before(read_dates(values), grown_up))
        for column in draft.having("date")[:_MOST_DATES]
        if column.hint.meaning is None or column.hint.is_plain or len(column.sources[0]) > 1
    }
    best = max(shares, key=lambda column: shares[column], default=None)
    return best if best and shares[best] > 0.55 else None


def _is_before(dates: pa.Array, year: str) -> Flags:
    return flags(pc.less(dates, year)) & (lengths(dates) > 0)


# Settles the meanings that depend on what the records are about.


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
        if column is subject:
            continue
        if draft.meanings[subject] != "organization" and column.hint.says("shared"):
            draft.meanings[column] = "shared"
        elif draft.meanings[subject] != "address":
            pairs, strangers = share_of_strangers(column, subject)
            if pairs * strangers >= 3 and strangers > 0.3:
                draft.meanings[column] = "shared"
