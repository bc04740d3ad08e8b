"""Fields of several runs of records, put one above the other."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from cluedin_steward.arrays import MISSING, encode
from cluedin_steward.fields.values import FieldValues, FurtherValues
from cluedin_steward.frames import Indexes

Fields = dict[str, FieldValues]


def stack_fields(parts: Sequence[Fields]) -> Fields:
    return {name: stack_field([part[name] for part in parts]) for name in parts[0]}


def stack_field(parts: Sequence[FieldValues]) -> FieldValues:
    if len(parts) == 1:
        return parts[0]
    values, places = encode(pa.concat_arrays([part.values for part in parts]))
    codes, further, value_start, record_start = [], [], 0, 0
    for part in parts:
        own = np.append(places[value_start : value_start + len(part.values)], np.int32(MISSING))
        codes.append(own[part.codes])
        if part.further:
            further.append((part.further.records + np.int32(record_start), own[part.further.codes]))
        value_start, record_start = value_start + len(part.values), record_start + len(part.codes)
    return replace(
        parts[0],
        values=values,
        codes=np.concatenate(codes),
        further=FurtherValues(*map(np.concatenate, zip(*further, strict=True))) if further else None,
        vectors=_of_distinct([part.vectors for part in parts], places),
        is_person=_of_distinct([part.is_person for part in parts], places),
        sexes=_sexes(parts),
    )


def part_to_stack(field: FieldValues, rows: Indexes) -> FieldValues:
    """Some records of a field. It is quicker than `take`, as it leaves repeated values to the stacking."""
    if field.further is not None:
        return field.take(rows)
    codes = field.codes[rows]
    filled = np.flatnonzero(codes != MISSING)
    held = codes[filled]
    codes[filled] = np.arange(len(filled))
    extras = [(field.vectors, held), (field.sexes, rows), (field.is_person, held)]
    vectors, sexes, is_person = (None if own is None else own[places] for own, places in extras)
    return FieldValues(
        field.name,
        field.type,
        field.values.take(held),
        codes,
        {},
        vectors,
        sexes,
        None,
        field.role,
        is_person,
    )


def entry_records(field: FieldValues) -> Indexes:
    """The record of each of the field's `entry_codes`."""
    records = np.arange(len(field.codes), dtype=np.int32)
    return records if field.further is None else np.concatenate([records, field.further.records])


def _of_distinct(parts: Sequence[np.ndarray | None], places: Indexes) -> np.ndarray | None:
    """What is known of each distinct value, from the last part that holds it."""
    filled = [part for part in parts if part is not None and len(part)]
    if not filled:
        return next((part for part in parts if part is not None), None)
    last_places = np.zeros(places.max() + 1, np.int64)
    np.maximum.at(last_places, places, np.arange(len(places)))
    return np.concatenate(filled)[last_places]


def _sexes(parts: Sequence[FieldValues]) -> Indexes | None:
    if all(part.sexes is None for part in parts):
        return None
    return np.concatenate(
        [np.full(len(part.codes), MISSING, np.int32) if part.sexes is None else part.sexes for part in parts]
    )
