"""Finds the parts of a person's name and the birth date, and settles the meanings that depend on them."""

from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import flags, lengths
from cluedin_steward.columns.frames import Flags
from cluedin_steward.fields.inference.column import Column
from cluedin_steward.fields.inference.meanings import evident_name, name_signs
from cluedin_steward.fields.inference.relevance import share_of_strangers
from cluedin_steward.fields.inference.schema import Schema, join_parts, nearest
from cluedin_steward.kinds.date import read_dates

_NAME_PARTS = ("given_name", "middle_name", "family_name", "name_suffix")
_ONE_OR_TWO_WORDS = r"^[^\d ,@]+(?: [^\d ,]+)?(?: [a-z]\.?)*$"
_MOST_DATES = 20
_INITIAL = r"^[a-z]\.?$"
_DAY = r"^(?:0?[1-9]|[12]\d|3[01])(?:\.0)?$"
_MONTH = r"^(?:0?[1-9]|1[0-2])(?:\.0)?$|^(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*$"


def find_names(schema: Schema) -> None:
    for column in _possible_parts(schema):
        if not schema.having("given_name", beside=column) and _is_likeliest_given_name(schema, column):
            schema.meanings[column] = "given_name"
    if not schema.having("given_name", "family_name"):
        _find_unknown_names(schema)
    for meaning, other in (("given_name", "family_name"), ("family_name", "given_name")):
        for column in schema.having(meaning):
            if not schema.having(other, beside=column) and (partner := _partner(schema, column, other)):
                schema.meanings[partner] = other
    _find_further_parts(schema)
    for column in schema.having("given_name"):
        if column.hint.meaning != "given_name" and not schema.having("family_name", beside=column):
            schema.meanings[column] = "words"
    join_parts(schema, _NAME_PARTS, "person")


def _find_unknown_names(schema: Schema) -> None:
    """In a table of people with no whole names, the first two full columns of single words are the name."""
    texts = schema.having("words", "name")
    has_whole_names = any(column.mean_words > 1.6 and column.variety > 0.5 for column in texts)
    if has_whole_names or not (schema.having("gender", "birth_date") or likely_birth_date(schema)):
        return
    parts = [column for column in _possible_parts(schema) if column.fill > 0.7 and column.distinct > 20][:2]
    if len(parts) == 2 and parts[1].position - parts[0].position <= 2:
        if name_signs(parts[0]).family > name_signs(parts[1]).family + 0.1:
            parts.reverse()
        schema.meanings.update(zip(parts, ("given_name", "family_name"), strict=True))


def _possible_parts(schema: Schema, beside: Column | None = None) -> list[Column]:
    return [
        column
        for column in schema.having("words", "name", "category", beside=beside)
        if column.distinct > min(8, column.filled / 2)
        and column.hint.meaning in (None, "name")
        and column.hint.owner not in ("organization", "thing")
        and column.mean_words < 1.75
        and column.share(_ONE_OR_TWO_WORDS) > 0.8
    ]


def _is_likeliest_given_name(schema: Schema, column: Column) -> bool:
    sign = _sign_of_given_names(schema, column)
    return sign >= 0.25 and all(
        sign * column.fill >= _sign_of_given_names(schema, other) * other.fill
        for other in _possible_parts(schema, column)
    )


def _sign_of_given_names(schema: Schema, column: Column) -> float:
    """How strongly a column looks like given names: known ones, or ones that predict a person's sex."""
    signs = name_signs(column)
    sexes = [column.determines(sex) for sex in schema.having("gender", "honorific", beside=column)]
    is_whole_name = signs.people > 0.3 or column.variety > 0.9 > 10 / column.filled
    return max(signs.given - signs.family / 2, 0 if is_whole_name else max(sexes, default=0) - 0.3)


def _partner(schema: Schema, column: Column, meaning: str) -> Column | None:
    """The other half of a name. Beside Vorname, Name is the family name."""

    def promise(other: Column) -> float:
        signs = name_signs(other)
        known = signs.family if meaning == "family_name" else _sign_of_given_names(schema, other)
        is_named_alike = other.hint.meaning == "name" and other.hint.qualifier == column.hint.qualifier
        is_next = abs(other.position - column.position) == 1
        return (
            3 * known + is_named_alike + 0.4 * is_next + other.variety / 2 + min(other.fill / column.fill, 1)
        )

    others = [
        other
        for other in _possible_parts(schema, column) or schema.having("name", beside=column)
        if other.mean_words < 2.3 and other.hint.is_related == column.hint.is_related
        and not _holds(other, column)
    ]  # fmt: skip
    best = max(others, key=promise, default=None)
    return best if best and promise(best) > 1.3 else None


def _holds(whole: Column, part: Column) -> bool:
    pairs = [(a, b) for a, b in zip(whole.cells.to_pylist(), part.cells.to_pylist(), strict=True) if a and b]
    return sum(b in a for a, b in pairs) > len(pairs) / 2


def _find_further_parts(schema: Schema) -> None:
    """Find a middle name or a second family name, in the columns next to the name's other parts."""
    parts = schema.having("given_name", "family_name")
    for column in schema.having("words", "name", "category"):
        beside = nearest(parts, column)
        if beside is None or abs(beside.position - column.position) > 1 or column.mean_words > 1.5:
            continue
        if column.hint.is_related or any(_holds(column, part) or _holds(part, column) for part in parts[:4]):
            continue
        signs = name_signs(column)
        if signs.family > max(0.2, signs.given):
            schema.meanings[column] = "family_name"
        elif signs.given > 0.3 or (column.share(_INITIAL) > 0.8 and column.distinct > 10):
            schema.meanings[column] = "middle_name"


def join_date_parts(schema: Schema) -> None:
    numbers = schema.having("number", "category")
    days, months = _date_parts(numbers, "day", _DAY, 20), _date_parts(numbers, "month", _MONTH, 10)
    while days and months:
        month = months.pop(0)
        day = nearest([day for day in days if day is not month and day.overlap(month) > 0.5], month)
        years = schema.having("year", beside=month)
        year = nearest([year for year in years if year.hint.says("year")] or years, month)
        if day and year and month in schema.meanings:
            days.remove(day)
            is_birth = any((part.hint.meaning or "").startswith("birth") for part in (year, month, day))
            schema.join((year, month, day), "birth_date" if is_birth else "date")


def _date_parts(columns: list[Column], part: str, pattern: str, fewest: int) -> list[Column]:
    def is_part(column: Column) -> bool:
        is_named = column.hint.says(part) or column.hint.meaning == f"birth_{part}"
        return (is_named or column.distinct >= fewest) and column.share(pattern) > 0.9

    return list(filter(is_part, columns))


def likely_birth_date(schema: Schema) -> Column | None:
    """Find a birth date by its range: most people are adults, and few business dates lie so far back."""
    grown_up = f"{date.today().year - 18}"
    shares = {
        column: column.share(lambda values: _is_before(read_dates(values), grown_up))
        for column in schema.having("date")[:_MOST_DATES]
        if column.hint.meaning is None or column.hint.is_plain or len(column.sources[0]) > 1
    }
    best = max(shares, key=lambda column: shares[column], default=None)
    return best if best and shares[best] > 0.55 else None


def _is_before(dates: pa.Array, year: str) -> Flags:
    return flags(pc.less(dates, year)) & (lengths(dates) > 0)


# Settles the meanings that depend on what the records are about.


_MONEY = r"^\p{Sc}|\p{Sc}$|[.,]\d\d$"
_BARCODE = r"^\d{12,14}$|^97[89][\d-]{10,14}$"


def place_details(schema: Schema, subject: Column | None) -> None:
    about = schema.meanings[subject] if subject else None
    for column in schema.having("name", "words", "title"):
        if column is not subject:
            schema.meanings[column] = _meaning_of_other_name(schema, column, about)
    is_about_people = about in ("person", "party", "given_name", "family_name")
    if is_about_people and not schema.having("birth_date") and (born := likely_birth_date(schema)):
        schema.meanings[born] = "birth_date"
    if subject and about == "title":
        _place_details_of_things(schema, subject)


def _meaning_of_other_name(schema: Schema, column: Column, about: str | None) -> str:
    if schema.meanings[column] == "title" and about == "person" and column.mean_words < 4.5:
        return "job_title"
    if column.is_category:
        return "category"
    owner = column.hint.owner if schema.meanings[column] == "name" else None
    return evident_name(column) or (owner if owner in ("person", "organization") else "words")


def _place_details_of_things(schema: Schema, title: Column) -> None:
    for column in schema.having("phone", "postcode"):
        if column.hint.meaning is None:
            schema.meanings[column] = "identifier"
    for column in schema.having("identifier"):
        if column.share(_BARCODE) > 0.7 or _share_within(column, title) > 0.15:
            schema.meanings[column] = "product_code"
    if not schema.having("brand"):
        for column in schema.having("words", "category", "organization"):
            if column.mean_words < 2.5 and column.distinct > 5 and _share_within(column, title, 1) > 0.4:
                schema.meanings[column] = "brand"
                break
    numbers = {
        column: column.share(_MONEY) + column.share(r"[.,](?:9[059]|0?0)$")
        for column in schema.having("number")
        if column.hint.meaning is None
    }
    if not schema.has_own(("price",)) and max(numbers.values(), default=0) > 0.5:
        schema.meanings[max(numbers, key=lambda column: numbers[column])] = "price"
    for column in schema.having("words"):
        if column.mean_words > max(8, title.mean_words):
            schema.meanings[column] = "description"


def _share_within(column: Column, title: Column, before: int | None = None) -> float:
    """The share of the column's values that the record's title repeats, if given `before` that place."""
    pairs = zip(column.cells.to_pylist(), title.cells.to_pylist(), strict=True)
    places = [whole.find(value) for value, whole in pairs if len(value) > 1 and whole]
    return sum(0 <= place < (before or place + 1) for place in places) / max(len(places), 1)


def mark_shared_identifiers(schema: Schema, subject: Column) -> None:
    """Mark the identifiers that different people hold, or whose heading says that they may."""
    for column in schema.having("identifier"):
        if column is subject:
            continue
        if schema.meanings[subject] != "organization" and column.hint.says("shared"):
            schema.meanings[column] = "shared"
        elif schema.meanings[subject] != "address":
            pairs, strangers = share_of_strangers(column, subject)
            if pairs * strangers >= 3 and strangers > 0.3:
                schema.meanings[column] = "shared"
