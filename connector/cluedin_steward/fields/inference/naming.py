"""Turns each column's meaning into a field with a type, a role and a name that can be foreseen."""

from itertools import count
from typing import Any

from cluedin_steward.fields.inference.column import Column
from cluedin_steward.fields.inference.draft import VAGUE, Draft
from cluedin_steward.fields.inference.separators import separators_of
from cluedin_steward.fields.roles import role_of
from cluedin_steward.frames import ID
from cluedin_steward.job.definition import Field
from cluedin_steward.kinds.headings import last_part, words_of
from cluedin_steward.kinds.registry import KIND_NAMES
from cluedin_steward.kinds.role import Role
from cluedin_steward.kinds.word_lists import word_lists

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


def name_fields(draft: Draft, subject: Column | None) -> dict[str, Field]:
    fields: dict[str, Field] = {}
    for column in sorted(draft.meanings, key=lambda own: (own is not subject, own.position)):
        meaning = draft.meanings[column]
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
    if separators := separators_of(column, field_type):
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
