"""Fields of several runs of records, put one above the other."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from cluedin_steward.columns.arrays import MISSING, encode, utf8_buffers
from cluedin_steward.columns.frames import TEXT, Indexes
from cluedin_steward.fields.values import FieldValues, FurtherValues, stacked_sexes
from cluedin_steward.kinds.comparing.spelling import Bytes, Offsets
from cluedin_steward.runtime.compiled import kernel

Fields = dict[str, FieldValues]


def stack_fields(parts: Sequence[Fields]) -> Fields:
    return {name: stack_field([part[name] for part in parts]) for name in parts[0]}


def stack_field(parts: Sequence[FieldValues]) -> FieldValues:
    if len(parts) == 1:
        return parts[0]
    values, places = encode(pa.concat_arrays([part.values for part in parts]))
    codes, further, value_start, record_start = [], [], 0, 0
    for part in parts:
        new_codes = np.append(places[value_start : value_start + len(part.values)], np.int32(MISSING))
        codes.append(new_codes[part.codes])
        if part.further:
            further.append((part.further.records + np.int32(record_start), new_codes[part.further.codes]))
        value_start, record_start = value_start + len(part.values), record_start + len(part.codes)
    return replace(
        parts[0],
        values=values,
        codes=np.concatenate(codes),
        further=FurtherValues(*map(np.concatenate, zip(*further, strict=True))) if further else None,
        vectors=_of_distinct([part.vectors for part in parts], places),
        is_person=_of_distinct([part.is_person for part in parts], places),
        sexes=stacked_sexes([(part.sexes, len(part.codes)) for part in parts]),
    )


def stacked_below(query: FieldValues, field: FieldValues, rows: Indexes) -> FieldValues:
    """What stacking the query on `field.take(rows)` gives, in one step if each record has just one value."""
    if any(part is not None for part in (query.further, field.further, field.vectors, field.is_person)):
        return stack_field([query, field.take(rows)])
    offsets, data, codes = _gathered(
        *utf8_buffers(query.values), *utf8_buffers(field.values), field.codes[rows]
    )
    values = pa.Array.from_buffers(TEXT, len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(data)])
    sexes = stacked_sexes([(query.sexes, 1), (None if field.sexes is None else field.sexes[rows], len(rows))])
    return FieldValues(field.name, field.type, values, codes, sexes=sexes, role=field.role)


@kernel
def _gathered(
    query_offsets: Offsets, query: Bytes, offsets: Offsets, data: Bytes, codes: Indexes
) -> tuple[Offsets, Bytes, Indexes]:
    """The distinct values of the query and of these codes, and the new codes. The query's is the first."""
    count, size = len(query_offsets) - 1, query_offsets[-1] - query_offsets[0]
    room = size
    for code in codes:
        room += 0 if code == MISSING else offsets[code + 1] - offsets[code]
    ends, text = np.zeros(len(codes) + 2, np.int64), np.empty(room, np.uint8)
    for place in range(size):
        text[place] = query[query_offsets[0] + place]
    ends[count], new_codes = size, np.full(len(codes) + 1, MISSING, np.int32)
    new_codes[0], last, new_code = count - 1, MISSING, MISSING
    for place in np.argsort(codes):
        code, start = codes[place], ends[count]
        if code != MISSING and code != last:
            length = offsets[code + 1] - offsets[code]
            is_the_query = length == size
            for at in range(length):
                text[start + at] = data[offsets[code] + at]
                is_the_query = is_the_query and text[start + at] == text[at]
            last, new_code = code, 0 if is_the_query else count
            if not is_the_query:
                count += 1
                ends[count] = start + length
        new_codes[place + 1] = MISSING if code == MISSING else new_code
    return ends[: count + 1], text, new_codes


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
