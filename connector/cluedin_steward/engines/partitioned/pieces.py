"""The fields of some of a run's records, which can be cut up and put together again on any worker."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from cluedin_steward.arrays import encode
from cluedin_steward.fields.values import FieldValues, FurtherValues, stacked_sexes
from cluedin_steward.frames import Indexes


class Batch(NamedTuple):
    """Some records, by their rows, with some of their fields."""

    rows: Indexes
    fields: dict[str, FieldValues]

    def take(self, places: np.ndarray, names: Sequence[str] | None = None) -> "Batch":
        records = places.astype(np.int32)
        return Batch(
            self.rows[records], {name: self.fields[name].take(records) for name in names or self.fields}
        )


def joined_batches(batches: Sequence[Batch]) -> Batch:
    """One batch with the records of all these, one after another."""
    if len(batches) == 1:
        return batches[0]
    fields = {name: _joined([batch.fields[name] for batch in batches]) for name in batches[0].fields}
    return Batch(np.concatenate([batch.rows for batch in batches]), fields)


def _joined(fields: Sequence[FieldValues]) -> FieldValues:
    stacked = _stacked(fields)
    codes = encode(stacked.values)[1]
    return stacked.of_values(first_places(codes)).recoded(codes)


def first_places(codes: Indexes) -> Indexes:
    """Where each code first appears, if they count up from 0 in that order."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1)).astype(np.int32)


def _stacked(fields: Sequence[FieldValues]) -> FieldValues:
    """A value that several of the fields hold is there several times."""
    first_codes = np.cumsum([0, *(len(field.values) for field in fields)], dtype=np.int32)
    first_records = np.cumsum([0, *(len(field.codes) for field in fields)], dtype=np.int32)
    shifted = [
        field.recoded(np.arange(start, start + len(field.values), dtype=np.int32))
        for field, start in zip(fields, first_codes, strict=False)
    ]
    further = [
        (field.further.records + start, field.further.codes)
        for field, start in zip(shifted, first_records, strict=False)
        if field.further
    ]
    # A model gives a part with no values vectors of no width.
    vectors = [field.vectors for field in fields if field.vectors is not None and len(field.vectors)]
    return replace(
        fields[0],
        values=pa.concat_arrays([field.values for field in fields]),
        codes=np.concatenate([field.codes for field in shifted]),
        further=FurtherValues(*map(np.concatenate, zip(*further, strict=True))) if further else None,
        vectors=np.concatenate(vectors) if vectors else fields[0].vectors,
        sexes=stacked_sexes([(field.sexes, len(field.codes)) for field in fields]),
        is_person=None
        if fields[0].is_person is None
        else np.concatenate([field.is_person for field in fields]),
    )
