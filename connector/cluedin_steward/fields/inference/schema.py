"""The schema that inference works on, which gives each column a meaning, and the fields that it ends as."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from cluedin_steward.columns.arrays import matches, utf8_buffers
from cluedin_steward.columns.frames import ID
from cluedin_steward.fields.inference.column import Column, either, joined
from cluedin_steward.fields.roles import role_of
from cluedin_steward.job.definition import Field
from cluedin_steward.kinds.headings import last_part, words_of
from cluedin_steward.kinds.registry import KIND_NAMES
from cluedin_steward.kinds.role import Role
from cluedin_steward.kinds.word_lists import word_lists
from cluedin_steward.runtime.workers import workers_for


class Omission(Enum):
    """Why a column is not compared."""

    EMPTY = "empty"
    BOOKKEEPING = "bookkeeping"
    """It is about the record's storage: when it was changed, or how it is labelled."""
    KEY = "key"
    """It is a code that differs in every record."""
    REPEAT = "repeat"
    """Another column says the same."""
    SOMEONE_ELSE = "someone_else"
    """It holds a few people's names or addresses, each on many records, as an owner's would."""
    UNRELATED = "unrelated"
    """Near-duplicates agree on it no more than other records do."""
    PARENT = "parent"
    """It holds the id of each record's parent."""
    UNPROVEN = "unproven"
    """Nothing shows that it tells who or what a record is about."""


class LeftOut(NamedTuple):
    column: str
    reason: Omission


@dataclass(frozen=True)
class Inferred:
    """What inference made of a table."""

    fields: dict[str, Field]
    """The subject comes first."""
    subject: str | None
    """The field that says who or what a record is about. None if no column does."""
    left_out: tuple[LeftOut, ...] = ()

    @property
    def parent_column(self) -> str | None:
        return next((column for column, reason in self.left_out if reason is Omission.PARENT), None)

    def as_summary(self) -> dict[str, Any]:
        return {
            "subject": self.subject,
            "fields": {
                name: field.model_dump(mode="json", exclude_defaults=True) | {"type": field.type}
                for name, field in self.fields.items()
            },
            "left_out": {column: reason.value for column, reason in self.left_out},
        }


# Two columns with one of these meanings need not hold the same fact.
VAGUE = ("words", "name", "category", "number", "date", "identifier", "list", "description")
PARTIES = ("person", "organization", "party")
# Columns that show the records to be people, to be people or firms, or to be things.
PERSONAL = ("birth_date", "gender", "honorific", "job_title", "age", "birth_place", "nationality")
CONTACT = ("address", "phone", "email", "city", "postcode", "url", "tax_id", "location")
OF_THINGS = ("price", "product_code", "brand")


class Schema:
    def __init__(self) -> None:
        self.meanings: dict[Column, str] = {}
        self.left_out: list[LeftOut] = []

    def having(self, *meanings: str, beside: Column | None = None) -> list[Column]:
        """The columns with any of these meanings, in the table's order.

        With `beside`, only those that are mostly filled in the same records as that column.
        """
        found = [column for column, meaning in self.meanings.items() if meaning in meanings]
        if beside:
            found = [column for column in found if column is not beside and column.overlap(beside) > 0.5]
        return sorted(found, key=lambda column: column.position)

    def is_described_by(self, meanings: tuple[str, ...], beside: Column | None = None) -> bool:
        """Whether a column with any of these meanings describes the records themselves."""
        return not all(map(self._is_about_something_else, self.having(*meanings, beside=beside)))

    def _is_about_something_else(self, column: Column) -> bool:
        """Such as a manager's name, the mailboxes of a few account owners, or a last_order_price."""
        meaning, hint = self.meanings[column], column.hint
        if hint.is_related or (meaning in ("email", "phone", "url", "address") and column.is_category):
            return True
        return bool(hint.meaning and hint.qualifier) and (column.is_category or meaning == "price")

    def leave_out(self, column: Column, reason: Omission) -> None:
        self.meanings.pop(column, None)
        self.left_out += [LeftOut(name, reason) for name in column.names]

    def join(self, parts: Sequence[Column], meaning: str) -> Column:
        """Replace the parts of one value, such as a first and a last name, with one column."""
        return self._replace(parts, joined(parts), meaning)

    def unite(self, first: Column, second: Column, meaning: str) -> Column:
        """Replace two columns that hold the same fact, such as two systems' emails, with one."""
        return self._replace((first, second), either(first, second), meaning)

    def _replace(self, old: Sequence[Column], new: Column, meaning: str) -> Column:
        for column in old:
            del self.meanings[column]
        self.meanings[new] = meaning
        return new


def nearest(columns: Sequence[Column], to: Column) -> Column | None:
    """The column that is nearest in the table, and of two the later."""
    return min(
        columns, key=lambda column: (abs(column.position - to.position), -column.position), default=None
    )


# Turns each column into a field with a type, a role and a name that can be foreseen.


# A meaning has the type of the kind that lists it, but for these.
_TYPES = {
    **{meaning: kind for kind in KIND_NAMES for meaning in (kind, *word_lists(kind).table("headings"))},
    **dict.fromkeys(("name_suffix", "other_name", "house_number", "street_type", "address_unit"), "text"),
    **dict.fromkeys(("latitude", "longitude"), "number"),
    "person": "person_name",
    "shared": "identifier",
}
_ROLES = {role.value for role in Role}


def name_fields(schema: Schema, subject: Column | None) -> dict[str, Field]:
    fields: dict[str, Field] = {}
    for column in sorted(schema.meanings, key=lambda column: (column is not subject, column.position)):
        meaning = schema.meanings[column]
        choices = _name_choices(column, meaning, column is subject)
        numbered = (f"{choices[0]}_{number}" for number in count(2))
        name = next(name for names in (choices, numbered) for name in names if name not in fields)
        fields[name] = _field(name, column, meaning, column is subject)
    return fields


def _field(name: str, column: Column, meaning: str, is_subject: bool) -> Field:
    field_type = _TYPES.get(meaning, "text")
    keys: dict[str, Any] = {"any_of": column.sources} if column.sources[1:] else {"column": column.sources[0]}
    keys["type"] = field_type
    if not is_subject and (meaning in PARTIES or (column.hint.is_related and field_type != "text")):
        keys["role"] = Role.RELATED.value
    elif meaning in _ROLES:
        keys["role"] = meaning
    elif not is_subject and (role := role_of(name, Field(**keys))):
        keys["role"] = role.value
    if separators := _separators_of(column, field_type):
        keys["split"] = separators
    return Field(**keys)


def _name_choices(column: Column, meaning: str, is_subject: bool) -> list[str]:
    """The meaning if it is a specific one, or else the heading."""
    if is_subject and meaning in PARTIES:
        return ["name"]
    by_heading = "_".join(words_of(last_part(column.names[0])))
    if by_heading in ("", ID):
        by_heading = f"{meaning}_{by_heading}".strip("_")
    if meaning == "person" and column.sources[0][1:]:
        return ["_".join([*column.hint.qualifier, "name"])]
    if meaning in (*VAGUE, *PARTIES, "shared") or column.hint.is_related:
        return [by_heading]
    plain = "born" if meaning == "birth_date" else meaning
    return [plain, by_heading] if column.hint.meaning == meaning else [plain]


# Finds the marks between the values of a cell that lists several emails, phones or codes.


_PART = r"[^\s@;,|/]+"
# For each type: the marks that may separate values, and a pattern for one value.
_LISTED = {
    "email": (";,|\n/ ", rf"{_PART}@{_PART}\.{_PART}"),
    "phone": (";,|\n/", r"(?:[^\d;,|/\n]*\d){7}[^;,|/\n]*"),
    "url": (";,|\n", r"[^\s;,|]+\.[A-Za-z]{2}[^\s;,|]*"),
    "identifier": (";,|\n", r"[^\s;,|]*\d[^\s;,|]{3,}"),
}


def _separators_of(column: Column, field_type: str) -> tuple[str, ...]:
    """The field's `split`. Every row is looked at, because a few cells in a million may hold a list."""
    if field_type not in _LISTED:
        return ()
    marks, value = _LISTED[field_type]
    unsampled = [column.sample.table[name] for name in column.names]
    with_marks = workers_for(len(unsampled[0])).map(_cells_with, unsampled, marks)
    separators = []
    for mark, cells in zip(marks, with_marks, strict=True):
        is_list = matches(cells, rf"{value}\s*\x{ord(mark):02x}\s*{value}")
        # A slash also stands inside one number, as in 0421/5550403. Then only " / " separates values.
        if mark == "/" and not is_list.all():
            separators += [" / "] * bool((is_list & matches(cells, " / ")).any())
        elif is_list.any():
            separators.append(mark)
    return tuple(separators)


def _cells_with(columns: list[pa.Array], mark: str) -> pa.Array:
    found = []
    for column in columns:
        starts, content = utf8_buffers(column)
        places = np.flatnonzero(content[starts[0] : starts[-1]] == ord(mark)) + starts[0]
        found.append(column.take(np.unique(np.searchsorted(starts, places, "right") - 1)))
    return pa.concat_arrays(found)
