"""Finds the parts of a person's name, and the birth date, where the headings do not show them.

Our lists know only the commonest names, so even a small share of known ones is a strong sign.
"""

from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import flags, lengths
from cluedin_steward.columns.frames import Flags
from cluedin_steward.fields.inference.column import NEARLY_ALL, Column
from cluedin_steward.fields.inference.joining import join_parts
from cluedin_steward.fields.inference.meanings import name_signs
from cluedin_steward.fields.inference.schema import Schema, nearest
from cluedin_steward.kinds.date import read_dates

_NAME_PARTS = ("given_name", "middle_name", "family_name", "name_suffix")
_ONE_OR_TWO_WORDS = r"^[^\d ,@]+(?: [^\d ,]+)?(?: [a-z]\.?)*$"
# Reading dates is slow, so a very wide table has only its first columns of dates tried.
_MOST_DATES = 20
# With no heading to go by, a column must show most of the 31 days, or of the 12 months.
_FEWEST_DAYS, _FEWEST_MONTHS = 20, 10
_ADULT_AGE = 18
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
            if not schema.having(other, beside=column) and (partner := _other_half(schema, column, other)):
                schema.meanings[partner] = other
    _find_further_parts(schema)
    for column in schema.having("given_name"):
        if column.hint.meaning != "given_name" and not schema.having("family_name", beside=column):
            schema.meanings[column] = "words"
    join_parts(schema, _NAME_PARTS, "person")


def _find_unknown_names(schema: Schema) -> None:
    """In a table of people with no whole names, the first two full columns of single words are the name."""
    texts = schema.having("words", "name")
    # A whole name mostly has two words, and mostly differs from the others.
    has_whole_names = any(column.mean_words > 1.6 and column.variety > 0.5 for column in texts)
    if has_whole_names or not (schema.having("gender", "birth_date") or likely_birth_date(schema)):
        return
    parts = [column for column in _possible_parts(schema) if column.fill > 0.7 and column.distinct > 20][:2]
    # A middle name may stand between them. The given name comes first, unless the family names clearly do.
    if len(parts) == 2 and parts[1].position - parts[0].position <= 2:
        if name_signs(parts[0]).family > name_signs(parts[1]).family + 0.1:
            parts.reverse()
        schema.meanings.update(zip(parts, ("given_name", "family_name"), strict=True))


def _possible_parts(schema: Schema, beside: Column | None = None) -> list[Column]:
    """The columns that could hold part of a name: mostly single words, and more than a handful of them."""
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
    """Whether a quarter of the values speak for given names, and no other column has more that do."""
    sign = _sign_of_given_names(schema, column)
    return sign >= 0.25 and all(
        sign * column.fill >= _sign_of_given_names(schema, other) * other.fill
        for other in _possible_parts(schema, column)
    )


def _sign_of_given_names(schema: Schema, column: Column) -> float:
    """How strongly a column looks like given names: known ones, or ones that predict a person's sex."""
    signs = name_signs(column)
    sexes = [column.determines(sex) for sex in schema.having("gender", "honorific", beside=column)]
    # Given names repeat, in all but a tiny table. Values that do not are whole names, which predict sex too.
    is_whole_name = signs.people > 0.3 or (column.variety > NEARLY_ALL and column.filled > 11)
    # Many family names are given names too. Other columns, such as a job, predict sex a little as well.
    return max(signs.given - signs.family / 2, 0 if is_whole_name else max(sexes, default=0) - 0.3)


def _other_half(schema: Schema, column: Column, meaning: str) -> Column | None:
    """The other half of a name. Beside Vorname, Name is the family name.

    Known names count most, and then a like heading. Being as well filled as `column` gives 1, so the bar of
    1.3 asks for one more sign, such as standing next to it.
    """

    def fitness(other: Column) -> float:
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
        if other.mean_words < 2.3  # Two family names are usual in some countries.
        and other.hint.is_related == column.hint.is_related
        and not _contains(other, column)
    ]
    best = max(others, key=fitness, default=None)
    return best if best and fitness(best) > 1.3 else None


def _contains(whole: Column, part: Column) -> bool:
    """Whether most values of `whole` contain the row's value of `part`."""
    pairs = whole.value_pairs(part)
    return sum(b in a for a, b in pairs) > len(pairs) / 2


def _find_further_parts(schema: Schema) -> None:
    """Find a middle name or a second family name, in the columns next to the name's other parts."""
    parts = schema.having("given_name", "family_name")
    for column in schema.having("words", "name", "category"):
        beside = nearest(parts, column)
        if beside is None or abs(beside.position - column.position) > 1 or column.mean_words > 1.5:
            continue
        # The parts of the first two names are enough to show that a column only repeats one.
        if column.hint.is_related or any(
            _contains(column, part) or _contains(part, column) for part in parts[:4]
        ):
            continue
        signs = name_signs(column)
        if signs.family > max(0.2, signs.given):
            schema.meanings[column] = "family_name"
        # Initials use much of the alphabet, unlike the letters of a grade or a status.
        elif signs.given > 0.3 or (column.share(_INITIAL) > 0.8 and column.distinct > 10):
            schema.meanings[column] = "middle_name"


def join_date_parts(schema: Schema) -> None:
    numbers = schema.having("number", "category")
    days = _date_parts(numbers, "day", _DAY, _FEWEST_DAYS)
    months = _date_parts(numbers, "month", _MONTH, _FEWEST_MONTHS)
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
        return (is_named or column.distinct >= fewest) and column.share(pattern) > NEARLY_ALL

    return list(filter(is_part, columns))


def likely_birth_date(schema: Schema) -> Column | None:
    """Find a birth date by its range: most people are adults, and few business dates lie so far back."""
    grown_up = f"{date.today().year - _ADULT_AGE}"
    shares = {
        column: column.share(lambda values: _is_before(read_dates(values), grown_up))
        for column in schema.having("date")[:_MOST_DATES]
        if column.hint.meaning is None or column.hint.is_plain or len(column.sources[0]) > 1
    }
    best = max(shares, key=lambda column: shares[column], default=None)
    return best if best and shares[best] > 0.55 else None


def _is_before(dates: pa.Array, year: str) -> Flags:
    return flags(pc.less(dates, year)) & (lengths(dates) > 0)
