"""Cuts records and their fields into pieces for a shuffle, and joins the pieces again."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from cluedin_steward.columns.arrays import encode
from cluedin_steward.columns.frames import Indexes, text_array, text_frame
from cluedin_steward.engines.flow import Channel, Flow, Message, report
from cluedin_steward.fields.values import FieldValues, FurtherValues, stacked_sexes
from cluedin_steward.matcher.order import text_hashes

Fields = dict[str, FieldValues]
_VALUES = pa.schema({"field": pa.int32(), "hash": pa.int64(), "parts": pa.int64()})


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


def count_distinct(
    flow: Flow, batches: Channel, choose: Callable[[Fields], Fields], like: Fields
) -> dict[str, int]:
    """The number of distinct values in each of the chosen fields. `like` has any few records' fields."""
    names, values = list(choose(like)), flow.aggregate("sum", _VALUES, _hashed_values, choose, batches)
    counts = sum(flow.ask(_report_counts, len(names), values), np.zeros(len(names), np.int64))
    return dict(zip(names, counts.tolist(), strict=True))


def _hashed_values(
    choose: Callable[[Fields], Fields], part: int, batches: list[Batch]
) -> Iterator[list[Any]]:
    for number, field in enumerate(choose(batches[0].fields).values()):
        yield [number, text_hashes(field.values).view(np.int64), 1]


def _report_counts(fields: int, key: int, rows: list[Any]) -> Iterator[Message]:
    yield report(np.bincount(np.asarray(rows[0]["field"]), minlength=fields))


def _joined(fields: Sequence[FieldValues]) -> FieldValues:
    stacked = _stacked(fields)
    codes = encode(stacked.values)[1]
    return stacked.of_values(_first_places(codes)).recoded(codes)


def _first_places(codes: Indexes) -> Indexes:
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
    is_person = [field.is_person for field in fields if field.is_person is not None]
    return replace(
        fields[0],
        values=pa.concat_arrays([field.values for field in fields]),
        codes=np.concatenate([field.codes for field in shifted]),
        further=FurtherValues(*map(np.concatenate, zip(*further, strict=True))) if further else None,
        vectors=np.concatenate(vectors) if vectors else fields[0].vectors,
        sexes=stacked_sexes([(field.sexes, len(field.codes)) for field in fields]),
        is_person=np.concatenate(is_person) if is_person else None,
    )


def stacked_frames(frames: list[pd.DataFrame]) -> pd.DataFrame:
    return text_frame(
        {name: pa.concat_arrays([text_array(frame[name]) for frame in frames]) for name in frames[0]}
    )


def bits_at(packed: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Some flags of an array that `np.packbits` made small enough to go with every task."""
    return (packed[places >> 3] & (128 >> (places & 7))) > 0


def by_shard(texts: pa.Array, shards: int) -> Iterator[tuple[int, np.ndarray]]:
    """Each shard that any of the texts belongs to, and their places."""
    return rows_by_key(text_hashes(texts) % np.uint64(shards))


def rows_by_key(keys: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each distinct key, and its places in ascending order."""
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, starts[1:]), strict=False)
