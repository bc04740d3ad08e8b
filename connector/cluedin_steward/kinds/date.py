"""Dates, as YYYY-MM-DD. What is no valid date keeps its digits, so that typing slips still compare."""

import re
from collections import Counter
from datetime import date, timedelta
from functools import cache, lru_cache, partial
from typing import NamedTuple

import pyarrow as pa

from cluedin_steward.columns.arrays import Clean, among, blank, each, matches, rewrite, where
from cluedin_steward.columns.folding import fold_one
from cluedin_steward.columns.frames import Flags
from cluedin_steward.kinds.comparing.levels import Topic
from cluedin_steward.kinds.kind import Conventions, Kind, Recognition
from cluedin_steward.kinds.role import Role
from cluedin_steward.kinds.word_lists import word_lists

_LISTS = word_lists("date")

# The zeros and limits of databases, spreadsheets and Unix time, and what forms are filled in with.
_FILLERS = _LISTS.phrases("fillers")
_ISO = r"^\d{4}-\d\d-\d\d$"
_DATE_SHAPE = (
    r"^\d{8}$|^\d{1,4}(?:[ ./-]+\d\d?[ ./-]+|年\d\d?月)\d{1,4}(?:[t ,日]|\.?$)"
    r"|^(?:[^\d ]+ )?(?:\d\d?\S{0,2}[ -](?:de )?[^\d ]{3,}[ -](?:de )?|[^\d ]{3,} \d\d?\S{0,3} )\d{2,4}\b"
)
_TIME = (
    r"(?:t|,? |,? at )\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]\.?m\.?)?"
    r"(?: ?(?:z|[a-z]{3,4}))?(?: ?[+-]\d\d(?::?\d\d)?\b)?"
)
_ENGLISH_MONTHS = (
    "january", "february", "march", "april", "may", "june", "july", "august", "september", "october",
    "november", "december",
)  # fmt: skip
_OTHER_LANGUAGES = ("de", "fr", "es", "it", "pt", "nl", "da", "sv", "nb", "pl", "tr", "ru", "uk")
_DAY_ZERO_OF_SPREADSHEETS = date(1899, 12, 30)
_NUMBERS, _WORDS = re.compile("[0-9]+"), re.compile(r"[^\W\d]{3,}")
_SERIAL = re.compile(r"([0-9]{1,5})(?:[.,][0-9]+)?")
_UNIX_TIME = re.compile(r"(?:/date\()?(-?[0-9]{9,13})(?:\.0|(?:[+-][0-9]{4})?\)/)?")
_SPLIT_BY_A_SLIP = re.compile(r"(?=.{10,11}$)(?:[0-9]+[^0-9 ]+){3}[0-9]+")  # 19g1-02-08
_MILLISECONDS_IN_A_DAY = 86_400_000
# Of the dates that show an order of day and month, this share may be mistyped and contradict the column's.
_SLIPS = 0.1
# A year of two digits may lie this far ahead, as a contract's end does. A birth date never lies ahead.
_YEARS_AHEAD = 20
# A spreadsheet's counts of days, from 1927 to 2119. A smaller number may as well be a year.
_FIRST_SERIAL, _LAST_SERIAL = 10_000, 79_999


class DateStyle(NamedTuple):
    """How a column's dates are written, in the respects that one value may leave open."""

    order: str
    """dmy, mdy or ymd"""
    dotted_order: str
    """The order of the dates that are written with dots."""
    latest_year: int
    """A year of two digits is put in the latest century that does not take it past this year."""
    short_serials: bool
    """Whether 1985 is a spreadsheet's count of days, and not a year."""


def clean_date(values: pa.Array, style: DateStyle) -> pa.Array:
    def read(written: pa.Array) -> pa.Array:
        days = _without_time(written)
        return where(days, ~matches(days, _ISO), each(lambda text: _read_date(text, style)))

    values = where(values, ~matches(values, _ISO), read)
    return blank(values, among(values, _FILLERS))


def _settle_style(values: pa.Array, latest_year: int, is_open_ended: bool = False) -> tuple[DateStyle, bool]:
    """The style that a column's distinct values point to, and whether they leave no doubt of the order."""
    written = _without_time(values.filter(pa.array(~matches(values, _ISO)))).unique()
    # Dates with dots, under True, vote apart from the others.
    votes: dict[bool, Counter[str]] = {True: Counter(), False: Counter()}
    for text in written.filter(pa.array(matches(written, r"^\d\d?\D+\d\d?\D+\d+$|^\d{6,8}$"))).to_pylist():
        numbers = _numbers(text)
        if len(numbers) == 3 and len(orders := _possible_orders(*numbers)) < 3:
            votes["." in text].update(_vote_of(orders, numbers))
    order = _winner(votes[False] or votes[True])
    # Where dots are used, the day comes first.
    dotted_order = _winner(votes[True]) or "dmy"
    short_serials = matches(written, r"^\d{5}(?:[.,]\d+)?$").sum() > len(values) / 2
    is_settled = order is not None or (not is_open_ended and matches(written, _ISO).all())
    return DateStyle(order or "dmy", dotted_order, latest_year, bool(short_serials)), bool(is_settled)


@lru_cache(maxsize=1 << 16)  # Room for every day of 179 years.
def _read_date(text: str, style: DateStyle) -> str:
    if serial := _SERIAL.fullmatch(text):
        days = int(serial[1])
        is_serial = 1 < days <= _LAST_SERIAL and (days >= _FIRST_SERIAL or style.short_serials)
        return str(_DAY_ZERO_OF_SPREADSHEETS + timedelta(days)) if is_serial else str(days)
    if day := _unix_day(text):
        return str(day)
    if _SPLIT_BY_A_SLIP.fullmatch(text):
        return "".join(_NUMBERS.findall(text))
    numbers = _numbers(text)[:3]  # Any more are a time of day.
    if any(len(number) > 4 for number in numbers):
        return "".join(numbers)
    if numbers and (month := _month_in(text)):
        return _with_named_month(numbers[:2], month, style)
    if len(numbers) < 3:
        return "-".join(number.zfill(2) for number in sorted(numbers, key=lambda number: len(number) != 4))
    preferred = "ymd" if "年" in text else style.dotted_order if "." in text else style.order
    orders = _possible_orders(*numbers)
    if len(numbers[0]) > 2:
        preferred = "ymd"
    elif orders and preferred not in orders:
        preferred = orders[0]
    parts = dict(zip(preferred, numbers, strict=True))
    return _written(parts["y"], parts["m"], parts["d"], style)


def _unix_day(text: str) -> date | None:
    """The day of a count of milliseconds from 1970. A short count is taken for one only at midnight."""
    if not (found := _UNIX_TIME.fullmatch(text)):
        return None
    days, rest = divmod(int(found[1]), _MILLISECONDS_IN_A_DAY)
    return date(1970, 1, 1) + timedelta(days) if rest == 0 or len(found[1]) >= 13 else None


def _without_time(values: pa.Array) -> pa.Array:
    return rewrite(values, (_TIME, ""), (r"^(\d{8})(?:t?\d{6}z?|\.0)$", r"\1"))


def _numbers(text: str) -> list[str]:
    """The runs of digits, with a compact date such as 19850312 cut into its three."""
    numbers = _NUMBERS.findall(text)
    if len(numbers) != 1 or not 6 <= len(numbers[0]) <= 8:
        return numbers
    digits = numbers[0]
    if len(digits) == 6:
        pairs = [digits[:2], digits[2:4], digits[4:]]
        return pairs if _possible_orders(*pairs) else numbers
    year_last = [digits[:-6], digits[-6:-4], digits[-4:]]
    if year_last[2][:2] in ("19", "20") and _possible_orders(*year_last):
        return year_last
    return [digits[:4], digits[4:6], digits[6:]] if len(digits) == 8 else numbers


def _possible_orders(first: str, second: str, third: str) -> list[str]:
    if max(len(first), len(second), len(third)) > 4:
        return []
    a, b, c = int(first), int(second), int(third)
    fits = {"dmy": (a, b), "mdy": (b, a), "ymd": (c, b)}
    return [order for order, (day, month) in fits.items() if 1 <= day <= 31 and 1 <= month <= 12]


def _vote_of(orders: list[str], numbers: list[str]) -> list[str]:
    """The order that a date speaks for, if it speaks for just one of those that it could have.

    Years seldom come first, so that order gets the vote only if no other is possible.
    """
    if len(numbers[0]) > 2:
        return []
    year_last = [order for order in orders if order != "ymd"]
    return (year_last or orders) if len(year_last) < 2 else []


def _winner(votes: Counter[str]) -> str | None:
    # 13-03-25 fits a year first as well as a day first, so any real share of years first decides.
    if votes["ymd"] > _SLIPS * votes.total():
        return "ymd"
    return next((order for order in ("dmy", "mdy") if votes[order] > (1 - _SLIPS) * votes.total()), None)


def _with_named_month(numbers: list[str], month: int, style: DateStyle) -> str:
    if len(numbers) == 1:
        return f"{numbers[0]}-{month:02}"
    year_first = len(numbers[0]) > 2 or int(numbers[0]) > 31
    day, year = reversed(numbers) if year_first else numbers
    return _written(year, str(month), day, style)


def _written(year: str, month: str, day: str, style: DateStyle) -> str:
    if len(year) <= 2:
        is_filler = not int(month) and not int(day)
        year = "0" if is_filler else str(style.latest_year - (style.latest_year - int(year)) % 100)
    return f"{year:0>4}-{month:0>2}-{day:0>2}"


def _month_in(text: str) -> int | None:
    # From the end, because a weekday comes first and may look like a month: "mar. 5 juin".
    for word in reversed(_WORDS.findall(text)):
        english = next((n for n, name in enumerate(_ENGLISH_MONTHS, 1) if name.startswith(word)), None)
        if month := english or _other_months().get(word):
            return month
    return None


@cache
def _other_months() -> dict[str, int]:
    from babel.dates import get_month_names

    return {
        fold_one(name).rstrip("."): month
        for language in reversed(_OTHER_LANGUAGES)
        for width in ("abbreviated", "wide")
        for context in ("format", "stand-alone")
        for month, name in get_month_names(width, context, language).items()
    } | {"mrz": 3}


def _readings(values: pa.Array, given: Conventions) -> list[Clean]:
    latest_year = date.today().year + (0 if given.role == Role.BIRTH_DATE else _YEARS_AHEAD)
    style, is_settled = _settle_style(values, latest_year, given.is_open_ended)
    if order := given.date_order or _order_in_heading(given.heading):
        style, is_settled = style._replace(order=order, dotted_order=order), True
    styles = [style] if is_settled else [style, style._replace(order="mdy")]
    return [partial(clean_date, style=style) for style in styles]


def _order_in_heading(column: str) -> str | None:
    """The order of day and month that a heading states, as in "Born (dd/mm/yyyy)"."""
    found = re.search(r"(dd\W?mm|mm\W?dd)\W?yy", column.lower())
    return {"d": "dmy", "m": "mdy"}[found[1][0]] if found else None


def read_dates(values: pa.Array) -> pa.Array:
    """Folded values as YYYY-MM-DD, in the style that they point to. What is no valid date is empty."""
    style, _ = _settle_style(values, date.today().year + _YEARS_AHEAD)
    dates = clean_date(values, style)
    return blank(dates, ~matches(dates, r"^(?:1\d|20)\d\d-(?:0[1-9]|1[0-2])-[0-3]\d$"))


def looks_like_date(values: pa.Array) -> Flags:
    is_shaped = matches(values, _DATE_SHAPE)
    return is_shaped & matches(where(values, is_shaped, read_dates), _ISO)


KIND = Kind(
    recognition=Recognition(looks_like_date),
    topic=Topic.DATE,
    readings=_readings,
    remedy_for_doubt="date_order: dmy or date_order: mdy",
)
