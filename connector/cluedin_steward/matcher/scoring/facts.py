"""The job's fields as the facts that scoring compares. Some fields make one fact together."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from cluedin_steward.arrays import MISSING, encode, encode_filled
from cluedin_steward.fields.recipe import join_columns
from cluedin_steward.fields.values import FieldValues, FurtherValues
from cluedin_steward.frames import TEXT
from cluedin_steward.kinds.comparing.topics import TOPIC_OF_ROLE, Topic
from cluedin_steward.kinds.person_name import sexes_of_titles
from cluedin_steward.kinds.registry import kind_named
from cluedin_steward.kinds.role import Role

Fields = dict[str, FieldValues]


class Fact(NamedTuple):
    field: FieldValues
    topic: Topic


def combined_fields(fields: Fields) -> Fields:
    """Name parts become one name, two coordinates a location, and all phones, or all emails, one field."""
    fields = _joined(fields, Role.GIVEN_NAME, Role.FAMILY_NAME, "person_name")
    fields = _joined(fields, Role.LATITUDE, Role.LONGITUDE, "location")
    return _with_titles(_pooled(_pooled(fields, "phone"), "email"))


def facts_of(fields: Fields, subject: str | None) -> list[Fact]:
    """Those of combined fields, the subject first."""
    facts = [Fact(field, _topic(field, name == subject)) for name, field in fields.items()]
    return sorted(facts, key=lambda fact: fact.field.name != subject)


def _topic(field: FieldValues, is_subject: bool) -> Topic:
    kind = kind_named(field.type)
    if field.vectors is not None:
        return Topic.MEANING
    if is_subject and kind.topic_as_subject:
        return kind.topic_as_subject
    return TOPIC_OF_ROLE.get(field.role, kind.topic) if field.role else kind.topic


def _joined(fields: Fields, first_role: Role, last_role: Role, kind: str) -> Fields:
    """The whole takes the name of its last part."""
    first, last = (next((f for f in fields.values() if f.role is r), None) for r in (first_role, last_role))
    if first is None or last is None:
        return fields
    everyone = np.arange(len(first.codes), dtype=np.int32)
    parts = [part.of_records(everyone).cast(TEXT) for part in (first, last)]
    whole = FieldValues(last.name, kind, *encode_filled(join_columns(parts), everyone), sexes=first.sexes)
    return {name: whole if own is last else own for name, own in fields.items() if own is not first}


def _pooled(fields: Fields, kind: str) -> Fields:
    """One record's mobile may be in another's landline column. The pool takes the first field's name."""
    parts = [field for field in fields.values() if field.type == kind and field.vectors is None]
    if len(parts) < 2:
        return fields
    values, places = encode(pa.concat_arrays([part.values.cast(TEXT) for part in parts]))
    held, start = [], 0
    for part in parts:
        own = np.flatnonzero(part.codes != MISSING)
        for records, codes in filter(None, [(own, part.codes[own]), part.further]):
            held.append(records.astype(np.int64) << 32 | places[start + codes])
        start += len(part.values)
    pairs = np.concatenate(held)
    pairs = pairs[np.sort(np.unique(pairs, return_index=True)[1])]
    pairs = pairs[np.argsort(pairs >> 32, kind="stable")]
    records, codes = (pairs >> 32).astype(np.int32), pairs.astype(np.int32)
    is_first = np.diff(records, prepend=-1) > 0
    firsts = np.full(len(parts[0].codes), MISSING, np.int32)
    firsts[records[is_first]] = codes[is_first]
    further = None if is_first.all() else FurtherValues(records[~is_first], codes[~is_first])
    pool = replace(parts[0], values=values, codes=firsts, further=further)
    dropped = {part.name for part in parts[1:]}
    return {name: pool if own is parts[0] else own for name, own in fields.items() if name not in dropped}


def _with_titles(fields: Fields) -> Fields:
    """A field of Mr and Mrs tells what titles in the names would."""
    titles = next((field for field in fields.values() if field.role is Role.HONORIFIC), None)
    if titles is None or (sexes := sexes_of_titles(titles.values)) is None:
        return fields
    sexes = np.append(sexes, np.int32(MISSING))[titles.codes]
    return {
        n: replace(f, sexes=sexes) if f.type in ("person_name", "party") else f for n, f in fields.items()
    }
