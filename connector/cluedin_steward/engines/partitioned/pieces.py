"""Cuts records and their fields into pieces for a shuffle, and joins the pieces again."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from cluedin_steward.columns.frames import Indexes, text_array, text_frame
from cluedin_steward.engines.flow import Channel, Flow, Message, report
from cluedin_steward.fields.values import Fields, stack_fields
from cluedin_steward.matcher.order import text_hashes

_VALUES = pa.schema({"field": pa.int32(), "hash": pa.int64(), "parts": pa.int64()})


class Batch(NamedTuple):
    """Some records, by their rows, with some of their fields."""

    rows: Indexes
    fields: Fields

    def take(self, places: np.ndarray, names: Sequence[str] | None = None) -> "Batch":
        records = places.astype(np.int32)
        return Batch(
            self.rows[records], {name: self.fields[name].take(records) for name in names or self.fields}
        )


def joined_batches(batches: Sequence[Batch]) -> Batch:
    """One batch with the records of all these, one after another."""
    if len(batches) == 1:
        return batches[0]
    fields = stack_fields([batch.fields for batch in batches])
    return Batch(np.concatenate([batch.rows for batch in batches]), fields)


def count_distinct(
    flow: Flow, batches: Channel, choose: Callable[[Fields], Fields], like: Fields
) -> dict[str, int]:
    """The number of distinct values, over all batches, in each field that `choose` picks.

    `like` has the fields of any few records. It only shows the names of the chosen ones.
    """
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


def stacked_frames(frames: list[pd.DataFrame]) -> pd.DataFrame:
    return text_frame(
        {name: pa.concat_arrays([text_array(frame[name]) for frame in frames]) for name in frames[0]}
    )


def bits_at(packed: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The flags at these places of an array that `np.packbits` packed, so that it can go with every task."""
    return (packed[places >> 3] & (128 >> (places & 7))) > 0


def by_shard(texts: pa.Array, shards: int) -> Iterator[tuple[int, np.ndarray]]:
    """Each shard that any of the texts belongs to, and their places."""
    return rows_by_key(text_hashes(texts) % np.uint64(shards))


def rows_by_key(keys: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each distinct key, and its places in ascending order."""
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, starts[1:]), strict=False)
