"""Turns each column's meaning into a field with a type, a role and a name that can be foreseen."""

from itertools import count
from typing import Any

import numpy as np
import pyarrow as pa

from cluedin_steward.columns.arrays import matches, utf8_buffers
from cluedin_steward.columns.frames import ID
from cluedin_steward.fields.inference.column import Column
from cluedin_steward.fields.inference.schema import VAGUE, Schema
from cluedin_steward.fields.roles import role_of
from cluedin_steward.job.definition import Field
from cluedin_steward.kinds.headings import last_part, words_of
from cluedin_steward.kinds.registry import KIND_NAMES
from cluedin_steward.kinds.role import Role
from cluedin_steward.kinds.word_lists import word_lists
from cluedin_steward.runtime.workers import workers_for

# A meaning has the type of the kind that lists it, but for these.
_TYPES = {
    **{meaning: kind for kind in KIND_NAMES for meaning in (kind, *word_lists(kind).table("headings"))},
    **dict.fromkeys(("name_suffix", "other_name", "house_number", "street_type", "address_unit"), "text"),
    **dict.fromkeys(("latitude", "longitude"), "number"),
    "person": "person_name",
    "shared": "identifier",
}
_NAMES = ("person", "organization", "party")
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
    if not is_subject and (meaning in _NAMES or (column.hint.is_related and field_type != "text")):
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
    if is_subject and meaning in _NAMES:
        return ["name"]
    by_heading = "_".join(words_of(last_part(column.names[0])))
    if by_heading in ("", ID):
        by_heading = f"{meaning}_{by_heading}".strip("_")
    if meaning == "person" and column.sources[0][1:]:
        return ["_".join([*column.hint.qualifier, "name"])]
    if meaning in (*VAGUE, *_NAMES, "shared") or column.hint.is_related:
        return [by_heading]
    plain = "born" if meaning == "birth_date" else meaning
    return [plain, by_heading] if column.hint.meaning == meaning else [plain]


# Finds the marks between the values of a cell that lists several emails, phones or codes.


_PART = r"[^\s@;,|/]+"
# For each type: the marks that may part values, and a pattern for one value.
_LISTED = {
    "email": (";,|\n/ ", rf"{_PART}@{_PART}\.{_PART}"),
    "phone": (";,|\n/", r"(?:[^\d;,|/\n]*\d){7}[^;,|/\n]*"),
    "url": (";,|\n", r"[^\s;,|]+\.[A-Za-z]{2}[^\s;,|]*"),
    "identifier": (";,|\n", r"[^\s;,|]*\d[^\s;,|]{3,}"),
}


def _separators_of(column: Column, field_type: str) -> tuple[str, ...]:
    """Every row is looked at, because a few cells in a million may hold a list."""
    if field_type not in _LISTED:
        return ()
    marks, value = _LISTED[field_type]
    unsampled = [column.sample.table[name] for name in column.names]
    with_marks = workers_for(len(unsampled[0])).map(_cells_with, unsampled, marks)
    separators = []
    for mark, cells in zip(marks, with_marks, strict=True):
        is_list = matches(cells, rf"{value}\s*\x{ord(mark):02x}\s*{value}")
        # A slash also stands inside one number, as in 0421/5550403. It then parts values only with spaces.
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
