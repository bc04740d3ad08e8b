"""Reads a frame as text, and sorts it into parts that together have the order of a local run."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from cluedin_steward.columns.frames import ID, TEXT, text_array, text_frame
from cluedin_steward.engines import flow as flows
from cluedin_steward.engines.choice import engine_of_frame
from cluedin_steward.engines.flow import Channel, Flow, Message, report
from cluedin_steward.errors import InputError
from cluedin_steward.loader.records import as_records
from cluedin_steward.matcher.order import in_canonical_order, text_hashes, value_hashes

RECORDS = "records"
_IDS_SAMPLED_IN_A_RUN = 100
_ROWS_FOR_A_CORE = 5000
"""A small table is still spread over the cores, as a model may take long over it."""


class _Run(NamedTuple):
    """What the driver learns of a run of the frame's rows."""

    key: int
    size: int
    columns: list[str]
    has_real_ids: bool
    some_ids: list[str]


@dataclass(frozen=True)
class GivenTable:
    """A user's table, and how its runs of rows become records."""

    table: Any
    id: str | None
    columns: list[str]
    has_real_ids: bool
    first_rows: Mapping[int, int]
    """For each run's key, the number of rows before it."""

    def records_of(self, key: int, run: pd.DataFrame) -> pd.DataFrame:
        """With all the table's columns, as nested values give each run its own, and with its row numbers."""
        columns = {
            name: text_array(run[name]) if name in run else pa.nulls(len(run), TEXT) for name in self.columns
        }
        if not self.has_real_ids:
            columns[ID] = pa.array(np.arange(len(run)) + self.first_rows[key] + 1)
        return text_frame(columns)

    def portable(self) -> "GivenTable":
        return GivenTable(None, self.id, self.columns, self.has_real_ids, self.first_rows)


def sort_table(
    flow: Flow, table: Any, id: str | None, first_part: int = 0
) -> tuple[GivenTable, list[int], Channel]:
    """Sort a Spark, Dask or pandas frame into parts. Gives their sizes, and a frame for each."""
    read = flow.run(_read_run, id, runs_of(table))
    runs: list[_Run] = read.reports
    empty, has_real_ids = as_records(_without_rows(table), id) if not runs else (None, runs[0].has_real_ids)
    columns = (
        list(empty) if empty is not None else list(dict.fromkeys(c for run in runs for c in run.columns))
    )
    first_rows = np.cumsum([0, *(run.size for run in runs)]).tolist()
    source = GivenTable(
        table, id, columns, has_real_ids, dict(zip((run.key for run in runs), first_rows, strict=False))
    )
    count = max(
        -(-first_rows[-1] // flows.ROWS_IN_A_PART), min(flow.count, first_rows[-1] // _ROWS_FOR_A_CORE)
    )
    bounds = (
        _id_bounds(runs, count)
        if has_real_ids
        else np.arange(1, count, dtype=np.uint64) * np.uint64(2**64 // max(count, 2))
    )
    routed = flow.run(_route, (source.portable(), bounds, first_part), read[RECORDS])
    parts = flow.run(_sort_part, has_real_ids, routed[RECORDS])
    sizes = dict(parts.reports)
    return source, [sizes.get(first_part + part, 0) for part in range(count)], parts[RECORDS]


def runs_of(table: Any) -> Any:
    """The table as a step's input, also if it lies on the driver."""
    if engine_of_frame(table):
        return table
    starts = range(0, len(table), flows.ROWS_IN_A_PART)
    return [table.take(np.arange(start, min(start + starts.step, len(table)))) for start in starts]


def _without_rows(table: Any) -> pd.DataFrame:
    engine = engine_of_frame(table)
    if engine == "dask":
        return table.head(0)
    return pd.DataFrame(columns=table.columns) if engine else table


def _read_run(id: str | None, key: int, rows: list[Any]) -> Iterator[Message]:
    try:
        records, has_real_ids = as_records(rows[0], id)
    except InputError as error:
        raise InputError(str(error).replace("below the header", "of one partition")) from None
    some = np.linspace(0, len(records) - 1, min(len(records), _IDS_SAMPLED_IN_A_RUN)).astype(int)
    yield Message(RECORDS, key, records)
    yield report(_Run(key, len(records), list(records), has_real_ids, records[ID].iloc[some].tolist()))


def _id_bounds(runs: list[_Run], count: int) -> np.ndarray:
    """Ids that cut the table into about equal parts."""
    ids = np.array([id for run in runs for id in run.some_ids], object)
    weights = np.array([run.size / len(run.some_ids) for run in runs for _ in run.some_ids])
    order = np.argsort(ids)
    return ids[order[np.searchsorted(weights[order].cumsum(), weights.sum() * np.arange(1, count) / count)]]


def _route(
    shared: tuple[GivenTable, np.ndarray, int], key: int, runs: list[pd.DataFrame]
) -> Iterator[Message]:
    source, bounds, first_part = shared
    records = source.records_of(key, runs[0])
    # Python orders text by code point, as Arrow's order of UTF-8 bytes does.
    places = records[ID].to_numpy(object) if source.has_real_ids else value_hashes(records)
    for part, rows in rows_by_key(np.searchsorted(bounds, places)):
        yield Message(RECORDS, first_part + part, records.take(rows).reset_index(drop=True))


def _sort_part(has_real_ids: bool, key: int, pieces: list[pd.DataFrame]) -> Iterator[Message]:
    records = in_canonical_order(stacked_frames(pieces), has_real_ids)
    if len(repeated := records[ID][records[ID].duplicated()]):
        raise InputError(
            f"The id '{repeated.iloc[0]}' is repeated. Give each record an id of its own, or take the ids "
            "from another column with --id."
        )
    yield Message(RECORDS, key, records)
    yield report((key, len(records)))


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
