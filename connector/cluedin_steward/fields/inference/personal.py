"""Finds the parts of a person's name, and the birth date, where the headings do not show them."""

from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.arrays import flags, lengths
from cluedin_steward.fields.inference.column import Column
from cluedin_steward.fields.inference.draft import Draft, nearest
from cluedin_steward.fields.inference.name_signs import name_signs
from cluedin_steward.fields.inference.wholes import join_parts
from cluedin_steward.frames import Flags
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
