"""The fields of some of a run's records, which can be cut up and put together again on any worker."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.arrays import encode
from cluedin_steward.fields.values import FieldValues, FurtherValues
from cluedin_steward.frames import Indexes


class FieldPiece(NamedTuple):
    field: FieldValues
    ranks: Indexes
    """For each value, a number that sorts it as the whole field does. Labels all have 0, and sort as text."""

    def take(self, records: Indexes) -> "FieldPiece":
        return FieldPiece(self.field.take(records), self.ranks[self.field.codes_held_by(records)])


class Batch(NamedTuple):
    """Some records, by their rows, with some of their fields."""

    rows: Indexes
    pieces: Mapping[str, FieldPiece]

    @property
    def fields(self) -> dict[str, FieldValues]:
        return {name: piece.field for name, piece in self.pieces.items()}

    def take(self, places: np.ndarray, names: Sequence[str] | None = None) -> "Batch":
        records = places.astype(np.int32)
        return Batch(
            self.rows[records], {name: self.pieces[name].take(records) for name in names or self.pieces}
        )


def joined_batches(batches: Sequence[Batch]) -> Batch:
    """One batch with the records of all these, one after another."""
    if len(batches) == 1:
        return batches[0]
    pieces = {name: _joined([batch.pieces[name] for batch in batches]) for name in batches[0].pieces}
    return Batch(np.concatenate([batch.rows for batch in batches]), pieces)


def _joined(pieces: Sequence[FieldPiece]) -> FieldPiece:
    stacked = _stacked([piece.field for piece in pieces])
    ranks = np.concatenate([piece.ranks for piece in pieces])
    numbers = ranks if ranks.any() else _alphabetical_ranks(stacked.values)
    _, places, codes = np.unique(numbers, return_index=True, return_inverse=True)
    return FieldPiece(
        stacked.of_values(places.astype(np.int32)).recoded(codes.astype(np.int32)), ranks[places]
    )


def _alphabetical_ranks(values: pa.Array) -> np.ndarray:
    distinct, codes = encode(values)
    return np.argsort(pc.sort_indices(distinct).to_numpy())[codes]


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
        sexes=_all_or_none([field.sexes for field in fields]),
        is_person=_all_or_none([field.is_person for field in fields]),
    )


def _all_or_none(arrays: Sequence[np.ndarray | None]) -> np.ndarray | None:
    return None if arrays[0] is None else np.concatenate(arrays)  # type: ignore[arg-type]
