"""The records of a run as they lie on the cluster. A record's row is its place in a local run's order."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from cluedin_steward.columns.frames import ID, TEXT, Indexes, text_array, text_frame
from cluedin_steward.engines import engine_of_frame, is_distributed
from cluedin_steward.engines import flow as flows
from cluedin_steward.engines.flow import Channel, Flow, Message, report
from cluedin_steward.engines.partitioned.pieces import rows_by_key, stacked_frames
from cluedin_steward.errors import InputError
from cluedin_steward.fields.references import Crosswalks, with_entity_ids
from cluedin_steward.loader.records import as_records, id_of_second_table
from cluedin_steward.matcher.links import Scope
from cluedin_steward.matcher.order import in_canonical_order, value_hashes
from cluedin_steward.matcher.selection import Selection, sampled_records, select_across, select_all

RECORDS = "records"
_IDS = pa.schema({"id": pa.string(), "records": pa.int64()})
# The sample only has to cut the table into parts of about one size.
_IDS_SAMPLED_IN_A_RUN = 100
# A small table is still spread over the cores, as a model may take long over it.
_ROWS_FOR_A_CORE = 5000


@dataclass(frozen=True)
class TableReader:
    """How the runs of rows of a user's table become records."""

    id: str | None
    columns: list[str]
    has_real_ids: bool
    first_rows: Mapping[int, int]
    """For each run's key, the number of rows before it."""

    def read(self, key: int, rows: Any) -> pd.DataFrame:
        return self.completed(key, as_records(rows, self.id)[0])

    def completed(self, key: int, run: pd.DataFrame) -> pd.DataFrame:
        """With all the table's columns, as nested values give each run its own, and with its row numbers."""
        columns = {
            name: text_array(run[name]) if name in run else pa.nulls(len(run), TEXT) for name in self.columns
        }
        if not self.has_real_ids:
            columns[ID] = pa.array(np.arange(len(run)) + self.first_rows[key] + 1)
        return text_frame(columns)


@dataclass(frozen=True)
class Layout:
    """How a run's records are cut into parts. It is small enough to go with every task."""

    starts: np.ndarray
    """Part p has the rows from starts[p] up to starts[p + 1]."""
    sources: Sequence[TableReader]
    first_table_size: int
    ids_clash: bool = False
    sample: Indexes | None = None
    """The sorted rows whose matches are wanted."""

    @property
    def size(self) -> int:
        return int(self.starts[-1])

    @property
    def part_count(self) -> int:
        return len(self.starts) - 1

    @property
    def is_across(self) -> bool:
        return len(self.sources) == 2

    @cached_property
    def heading(self) -> Selection:
        """The run's selection, without any record."""
        selection = select_across(*self._empty_tables) if self.is_across else self._empty_tables[0]
        return replace(selection, has_real_ids=selection.has_real_ids and not self.ids_clash)

    @cached_property
    def _empty_tables(self) -> list[Selection]:
        return [
            select_all(text_frame({name: [] for name in source.columns}), source.has_real_ids)
            for source in self.sources
        ]

    def rows_of(self, part: int) -> Indexes:
        return np.arange(self.starts[part], self.starts[part + 1], dtype=np.int32)

    def part_of(self, rows: Indexes) -> np.ndarray:
        return np.searchsorted(self.starts, rows, side="right") - 1

    def table_of(self, part: int) -> int:
        return int(self.starts[part] >= self.first_table_size)

    def scope_of(self, rows: Indexes) -> Scope:
        if self.is_across:
            return Scope(rows < self.first_table_size, across=True)
        return Scope() if self.sample is None else Scope(np.isin(rows, self.sample))

    def with_sample(self, size: int) -> "Layout":
        sample = sampled_records(self.size, size)
        return replace(self, sample=np.sort(sample).astype(np.int32)) if self.size else self

    def aligned(self, table: int, records: pd.DataFrame) -> pd.DataFrame:
        """One table's records with the columns of both."""
        if not self.is_across:
            return records
        tables = list(self._empty_tables)
        tables[table] = replace(tables[table], records=records)
        return select_across(*tables).records

    def selection_of(self, rows: Indexes, records: pd.DataFrame) -> Selection:
        """These rows, as a local run would select and rank them."""
        rank = rows.astype(np.int64)
        for table, source in enumerate(self.sources):
            if not source.has_real_ids:
                is_of_table = (rows >= self.first_table_size) == table
                row_numbers = records[ID][is_of_table].astype(np.int64)
                rank[is_of_table] = table * self.first_table_size + row_numbers - 1
        return replace(self.heading, records=records, rank=rank, scope=self.scope_of(rows))


@dataclass(frozen=True)
class ClusterTables:
    """What a result keeps in order to read the user's tables again."""

    layout: Layout
    frames: Sequence[Any]
    engine: object


@dataclass(frozen=True)
class PartitionedRecords:
    flow: Flow
    layout: Layout
    parts: Channel
    frames: Sequence[Any]
    """The user's tables."""
    engine: object

    def fetch(self, rows: np.ndarray, columns: Sequence[str]) -> pd.DataFrame:
        """Bring these sorted rows to the driver."""
        found = self.flow.ask(_fetch, (self.layout, rows, list(columns)), self.parts)
        return stacked_frames([self.layout.heading.records[list(columns)], *found])

    def compared(self, crosswalks: Crosswalks) -> "PartitionedRecords":
        """With entity ids in the columns that refer to other runs."""
        if not crosswalks:
            return self
        return replace(self, parts=self.flow.run(_with_entity_ids, crosswalks, self.parts)[RECORDS])


def partition_records(
    flow: Flow, tables: Sequence[Any], id: str | None, engine: object
) -> PartitionedRecords:
    table, first_id = _readable(tables[0], id)
    first, sizes, parts = _sort_table(flow, table, first_id, 0)
    if len(tables) == 1:
        layout = Layout(np.cumsum([0, *sizes]), [first], sum(sizes))
        return PartitionedRecords(flow, layout, parts, [table], engine)
    other, second_id = _readable(tables[1], id_of_second_table(id, tables[1]))
    second, more_sizes, more_parts = _sort_table(flow, other, second_id, len(sizes))
    layout = Layout(np.cumsum([0, *sizes, *more_sizes]), [first, second], sum(sizes))
    both = flow.run(_align, layout, parts, more_parts)[RECORDS]
    ids_clash = any(flow.ask(_find_clash, None, flow.aggregate("sum", _IDS, _ids, None, both)))
    return PartitionedRecords(flow, replace(layout, ids_clash=ids_clash), both, [table, other], engine)


def _readable(table: Any, id: str | None) -> tuple[Any, str | None]:
    """A table on the driver is made a frame there, whatever form it had."""
    if is_distributed(table):
        return table, id
    records, has_real_ids = as_records(table, id)
    return (records if has_real_ids else records.drop(columns=ID)), None


def _align(
    layout: Layout, part: int, first: list[pd.DataFrame], second: list[pd.DataFrame]
) -> Iterator[Message]:
    (records,) = first or second
    yield Message(RECORDS, part, layout.aligned(len(second), records))


def _with_entity_ids(crosswalks: Crosswalks, part: int, frames: list[pd.DataFrame]) -> Iterator[Message]:
    yield Message(RECORDS, part, with_entity_ids(frames[0], crosswalks))


def _ids(_: None, part: int, frames: list[pd.DataFrame]) -> Iterator[list[Any]]:
    yield [text_array(frames[0][ID]), 1]


def _find_clash(_: None, key: int, rows: list[Any]) -> Iterator[Message]:
    yield report(np.max(np.asarray(rows[0]["records"])) > 1)


def _fetch(
    shared: tuple[Layout, np.ndarray, list[str]], part: int, frames: list[pd.DataFrame]
) -> Iterator[Message]:
    layout, rows, columns = shared
    start, end = np.searchsorted(rows, layout.starts[part : part + 2])
    yield report(frames[0][columns].take(rows[start:end] - layout.starts[part]))


# Reads a frame as text, and sorts it into parts that together have the order of a local run.


class _Run(NamedTuple):
    """What the driver learns of a run of the frame's rows."""

    key: int
    size: int
    columns: list[str]
    has_real_ids: bool
    some_ids: list[str]


def _sort_table(
    flow: Flow, table: Any, id: str | None, first_part: int
) -> tuple[TableReader, list[int], Channel]:
    """Sort a Spark, Dask or pandas frame into parts. Gives their sizes, and a frame for each."""
    read = flow.run(_read_run, id, runs_of(table))
    runs: list[_Run] = read.reports
    if runs:
        columns = list(dict.fromkeys(column for run in runs for column in run.columns))
        has_real_ids = runs[0].has_real_ids
    else:
        no_records, has_real_ids = as_records(_without_rows(table), id)
        columns = list(no_records)
    *starts, size = np.cumsum([0, *(run.size for run in runs)]).tolist()
    source = TableReader(
        id, columns, has_real_ids, {run.key: start for run, start in zip(runs, starts, strict=True)}
    )
    count = max(-(-size // flows.ROWS_IN_A_PART), min(flow.count, size // _ROWS_FOR_A_CORE))
    if has_real_ids:
        bounds = _id_bounds(runs, count)
    else:  # The records are in the order of their hashes, which are spread evenly.
        bounds = np.arange(1, count, dtype=np.uint64) * np.uint64(2**64 // max(count, 2))
    routed = flow.run(_route, (source, bounds, first_part), read[RECORDS])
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
    shared: tuple[TableReader, np.ndarray, int], key: int, runs: list[pd.DataFrame]
) -> Iterator[Message]:
    source, bounds, first_part = shared
    records = source.completed(key, runs[0])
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
