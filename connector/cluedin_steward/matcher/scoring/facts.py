"""The job's fields as the facts that scoring compares, and which of them names what a record is about."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from cluedin_steward.columns.arrays import MISSING, encode, encode_filled, matches, rewrite
from cluedin_steward.columns.frames import TEXT
from cluedin_steward.fields.recipe import join_columns
from cluedin_steward.fields.values import Fields, FieldValues, first_and_further, values_at
from cluedin_steward.kinds.comparing.levels import TOPIC_OF_ROLE, Topic
from cluedin_steward.kinds.organization import OTHER_NAME
from cluedin_steward.kinds.person_name import sexes_of_titles
from cluedin_steward.kinds.registry import kind_named
from cluedin_steward.kinds.role import Role

# Text with far fewer distinct values than another field has is a category, and names no record.
_LEAST_VARIETY = 0.3


class Fact(NamedTuple):
    field: FieldValues
    topic: Topic


def combined_fields(fields: Fields) -> Fields:
    """Name parts become one name, two coordinates a location, and all phones, or all emails, one field."""
    fields = _joined(fields, Role.GIVEN_NAME, Role.FAMILY_NAME, "person_name")
    fields = _joined(fields, Role.LATITUDE, Role.LONGITUDE, "location")
    fields = _with_titles(_pooled(_pooled(fields, "phone"), "email"))
    return {name: _with_other_names(field) for name, field in fields.items()}


def facts_of(fields: Fields, subject: str | None) -> list[Fact]:
    """Those of combined fields, the subject first."""
    facts = [Fact(field, _topic(field, name == subject)) for name, field in fields.items()]
    return sorted(facts, key=lambda fact: fact.field.name != subject)


def choose_subject(fields: Fields) -> str | None:
    """The field called name or title, else the first varied field of names, else the most varied text."""
    able = {
        name: field
        for name, field in fields.items()
        if kind_named(field.type).topic_as_subject and len(field.values) and field.vectors is None
    }
    texts = {name: field for name, field in able.items() if field.type in ("text", "raw")}
    names = [
        name
        for name, field in able.items()
        if field.role is Role.TITLE or not (name in texts or field.type == "address")
    ]
    if named := next((name for name in names if name in ("name", "title")), None):
        return named
    choices = names or [name for name, field in able.items() if field.role in (None, Role.DESCRIPTION)]
    # Whole citations look like lists, and a list will do where there is no other text.
    choices = choices or [name for name, field in texts.items() if field.role is Role.LIST]
    if not choices:
        return None
    most = max(len(able[name].values) for name in choices)
    subject = next(name for name in choices if len(able[name].values) >= 0.6 * most)
    is_varied = most >= _LEAST_VARIETY * max(len(field.values) for field in fields.values())
    return subject if names or is_varied else None


def _topic(field: FieldValues, is_subject: bool) -> Topic:
    kind = kind_named(field.type)
    if field.vectors is not None:
        return Topic.MEANING
    if is_subject and kind.topic_as_subject:
        return kind.topic_as_subject
    if field.role is Role.RELATED and kind.topic is Topic.IDENTIFIER:
        return Topic.SHARED_IDENTIFIER
    return TOPIC_OF_ROLE.get(field.role, kind.topic) if field.role else kind.topic


def _joined(fields: Fields, first_role: Role, last_role: Role, kind: str) -> Fields:
    """The whole takes the name of its last part."""
    first, last = (next((f for f in fields.values() if f.role is r), None) for r in (first_role, last_role))
    if first is None or last is None:
        return fields
    # Each value of the last part goes with each value of the first.
    records, last_entries = last.entries_of(np.arange(len(last.codes), dtype=np.int32))
    places, first_entries = first.entries_of(records.astype(np.int32))
    parts = (
        values_at(first.values, first.entry_codes[first_entries]),
        values_at(last.values, last.entry_codes[last_entries[places]]),
    )
    joined = join_columns([part.cast(TEXT) for part in parts])
    values, codes = encode_filled(joined, np.arange(len(joined), dtype=np.int32))
    codes, further = first_and_further(records[places], codes, len(last.codes))
    whole = FieldValues(last.name, kind, values, codes, sexes=first.sexes, further=further)
    return {name: whole if part is last else part for name, part in fields.items() if part is not first}


def _with_other_names(field: FieldValues) -> FieldValues:
    """A name with a trading name or a former one in it is each of the two, besides the whole."""
    if (
        field.type not in ("organization", "party")
        or field.vectors is not None
        or not matches(field.values, OTHER_NAME).any()
    ):
        return field
    is_double = matches(field.values, OTHER_NAME)
    halves = [rewrite(field.values, (rest, "")) for rest in (f"{OTHER_NAME}.*", f".*{OTHER_NAME}")]
    values, places = encode(pa.concat_arrays([names.cast(TEXT) for names in (field.values, *halves)]))
    records, entries = field.entries_of(np.arange(len(field.codes), dtype=np.int32))
    codes = np.column_stack([np.append(row, MISSING) for row in places.reshape(3, -1)]).astype(np.int32)
    first, further = first_and_further(
        records.repeat(3), codes[field.entry_codes[entries]].ravel(), len(field.codes)
    )
    is_person = None
    if field.is_person is not None:
        is_person = np.append(field.is_person & ~is_double, np.zeros(len(values) - len(field.values), bool))
    return replace(field, values=values, codes=first, further=further, is_person=is_person)


def _pooled(fields: Fields, kind: str) -> Fields:
    """One record's mobile may be in another's landline column. The pool takes the first field's name."""
    parts = [field for field in fields.values() if field.type == kind and field.vectors is None]
    if len(parts) < 2:
        return fields
    values, places = encode(pa.concat_arrays([part.values.cast(TEXT) for part in parts]))
    packed, start = [], 0
    for part in parts:
        filled = np.flatnonzero(part.codes != MISSING)
        for records, codes in filter(None, [(filled, part.codes[filled]), part.further]):
            packed.append(records.astype(np.int64) << 32 | places[start + codes])
        start += len(part.values)
    pairs = np.concatenate(packed)
    pairs = pairs[np.argsort(pairs >> 32, kind="stable")]
    firsts, further = first_and_further(pairs >> 32, pairs.astype(np.int32), len(parts[0].codes))
    pool = replace(parts[0], values=values, codes=firsts, further=further)
    dropped = {part.name for part in parts[1:]}
    return {
        name: pool if field is parts[0] else field for name, field in fields.items() if name not in dropped
    }


def _with_titles(fields: Fields) -> Fields:
    """A field of Mr and Mrs tells what titles in the names would."""
    titles = next((field for field in fields.values() if field.role is Role.HONORIFIC), None)
    if titles is None or (sexes := sexes_of_titles(titles.values)) is None:
        return fields
    sexes = np.append(sexes, np.int32(MISSING))[titles.codes]
    return {
        n: replace(f, sexes=sexes) if f.type in ("person_name", "party") else f for n, f in fields.items()
    }
