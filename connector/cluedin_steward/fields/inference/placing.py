"""Settles each column's meaning in the light of the others."""

from dataclasses import dataclass
from datetime import date
from itertools import pairwise

import pyarrow.compute as pc

from cluedin_steward.fields.inference.meanings import dates_in
from cluedin_steward.fields.inference.names import evident_kind, given_name_share, kind_of_name
from cluedin_steward.fields.inference.sample import Column
from cluedin_steward.kinds.headings import Heading, last_part, words_of

OWN_NAMES = ("person", "organization", "title", "given_name", "family_name")
_ONE_NAME = r"^\S+(?: \pL\.?)*$"


@dataclass
class Placed:
    column: Column
    heading: Heading
    meaning: str


def place_columns(columns: list[Placed]) -> None:
    _place_lone_name_parts(columns)
    _place_lone_birth_parts(columns)
    _find_unnamed_name_parts(columns)
    for placed in columns:
        if placed.meaning == "name":
            placed.meaning = _whose_name(placed, columns)
        elif placed.meaning == "words" and placed.column.variety > 0.1:
            placed.meaning = evident_kind(placed.column) or "words"
    if not _having(columns, *OWN_NAMES):
        _find_unnamed_name(columns)
    if _having(columns, "person", "given_name", "family_name"):
        _place_personal_details(columns)
    _find_house_numbers(columns)
    _find_city(columns)
    _find_coordinates(columns)


def _having(columns: list[Placed], *meanings: str) -> list[Placed]:
    return [placed for placed in columns if placed.meaning in meanings]


def _whose_name(placed: Placed, columns: list[Placed]) -> str:
    owner = placed.heading.owner
    if owner == "related_person":
        return evident_kind(placed.column) or "words"
    if owner is None and placed.heading.qualifier and _is_a_label(placed.column):
        return "category"  # program_name, plan_name
    kind = owner or kind_of_name(placed.column, {other.meaning for other in columns})
    return "title" if kind == "thing" else kind


def _is_a_label(column: Column) -> bool:
    return column.variety < 0.05


def _place_lone_name_parts(columns: list[Placed]) -> None:
    """Beside Vorname, Name is the family name; beside cognome, nome is the given name."""
    given, family = _having(columns, "given_name"), _having(columns, "family_name")
    if bool(given) != bool(family):
        for placed in _having(columns, "name"):
            if (
                placed.heading.qualifier == (given or family)[0].heading.qualifier
                and placed.column.mean_words < 1.7
            ):
                placed.meaning = "family_name" if given else "given_name"
                return


def _place_lone_birth_parts(columns: list[Placed]) -> None:
    """Year, month and day are joined into a date only if all three are there."""
    parts = _having(columns, "birth_year", "birth_month", "birth_day")
    if len({placed.meaning for placed in parts}) < 3:
        for placed in parts:
            placed.meaning = "year" if placed.meaning == "birth_year" else "category"


def _find_unnamed_name_parts(columns: list[Placed]) -> None:
    """A column of given names, and next to it one of single words."""
    if _having(columns, "given_name", "family_name", "name"):
        return
    shares = {
        at: given_name_share(placed.column)
        for at, placed in enumerate(columns)
        if placed.meaning == "words"
        and placed.column.share(_ONE_NAME) > 0.6
        and not _is_a_label(placed.column)
    }
    given = max(shares, key=lambda at: shares[at], default=None)
    if given is None or shares[given] < 0.25:
        return
    columns[given].meaning = "given_name"
    beside = [at for at in (given + 1, given - 1) if at in shares]
    if beside:
        columns[max(beside, key=lambda at: columns[at].column.variety)].meaning = "family_name"


def _find_unnamed_name(columns: list[Placed]) -> None:
    """A record's name is mostly filled in, varies much, and comes early."""
    for placed in _having(columns, "words", "description"):
        column = placed.column
        is_filled = column.whole.null_count < 0.2 * len(column.whole)
        if (
            is_filled
            and column.variety > 0.3
            and (placed.meaning == "words" or placed.heading.meaning is None)
        ):
            kind = kind_of_name(column, {other.meaning for other in columns})
            placed.meaning = "title" if kind == "thing" else kind
            return


def _place_personal_details(columns: list[Placed]) -> None:
    for placed in _having(columns, "title"):
        if placed.heading.meaning == "title" and placed.column.mean_words < 4 and placed.column.variety < 0.5:
            placed.meaning = "job_title"
    if _having(columns, "birth_date", "birth_year"):
        return
    for placed in _having(columns, "date"):
        dates = dates_in(placed.column)
        grown_up = pc.mean(pc.less(dates, f"{date.today().year - 18}")).as_py()
        if grown_up > 0.6 and (
            placed.heading.meaning is None or words_of(last_part(placed.column.name)) == ["date"]
        ):
            placed.meaning = "birth_date"
            return


def _find_house_numbers(columns: list[Placed]) -> None:
    """Small numbers next to streets that have none are their house numbers."""
    for at, placed in enumerate(columns):
        if placed.meaning == "address" and placed.column.share(r"\d") < 0.3:
            for other in _having(columns[max(at - 1, 0) : at + 2], "number", "category", "identifier"):
                if other.heading.meaning in (None, "code") and other.column.share(r"^\d{1,3} ?[a-z]?$") > 0.7:
                    other.meaning = "house_number"
                    other.heading = placed.heading


def _find_city(columns: list[Placed]) -> None:
    """Short names that come next to the postcode, or after the street."""
    if _having(columns, "city"):
        return
    for meaning, step in (("postcode", -1), ("postcode", 1), ("address", 1)):
        for placed, beside in pairwise(columns[::step]):
            column = beside.column
            if (placed.meaning, beside.meaning) == (meaning, "words") and column.share(r"^\D{4,25}$") > 0.8:
                beside.meaning = "city"
                return


def _find_coordinates(columns: list[Placed]) -> None:
    for north, east in pairwise(columns):
        if north.meaning == east.meaning == "number" and all(
            placed.column.share(r"^-?1?\d?\d(?:[.,]\d+)?$") > 0.99 and placed.column.share(r"[.,]\d{4}") > 0.3
            for placed in (north, east)
        ):
            north.meaning, east.meaning = "latitude", "longitude"
            return
