"""The records of a run as they lie on the cluster. A record's row is its place in a local run's order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from cluedin_steward.columns.frames import ID, Indexes, text_array, text_frame
from cluedin_steward.engines.choice import is_distributed
from cluedin_steward.engines.flow import Channel, Flow, Message, report
from cluedin_steward.engines.partitioned.sorting import (
    RECORDS,
    GivenTable,
    sort_table,
    stacked_frames,
)
from cluedin_steward.fields.references import Crosswalks, with_entity_ids
from cluedin_steward.loader.records import as_records, id_of_second_table
from cluedin_steward.matcher.links import Scope
from cluedin_steward.matcher.selection import Selection, sampled_records, select_across, select_all

_IDS = pa.schema({"id": pa.string(), "records": pa.int64()})


@dataclass(frozen=True)
class Layout:
    """How a run's records are cut into parts. It is small enough to go with every task."""

    starts: np.ndarray
    """Part p has the rows from starts[p] up to starts[p + 1]."""
    sources: Sequence[GivenTable]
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
                rank[is_of_table] = (
                    records[ID][is_of_table].astype(np.int64) + table * self.first_table_size - 1
                )
        return replace(self.heading, records=records, rank=rank, scope=self.scope_of(rows))


@dataclass(frozen=True)
class ClusterTables:
    """What a result keeps in order to read the user's tables again."""

    layout: Layout
    sources: Sequence[GivenTable]
    engine: object


@dataclass(frozen=True)
class PartitionedRecords:
    flow: Flow
    layout: Layout
    parts: Channel
    sources: Sequence[GivenTable]
    """Unlike the layout's, these hold the user's tables."""

    def fetch(self, rows: np.ndarray, columns: Sequence[str]) -> pd.DataFrame:
        """Bring these sorted rows to the driver."""
        found = self.flow.ask(_fetch, (self.layout, rows, list(columns)), self.parts)
        return stacked_frames([self.layout.heading.records[list(columns)], *found])

    def compared(self, crosswalks: Crosswalks) -> "PartitionedRecords":
        """With entity ids in the columns that refer to other runs."""
        if not crosswalks:
            return self
        return replace(self, parts=self.flow.run(_with_entity_ids, crosswalks, self.parts)[RECORDS])


def partition_records(flow: Flow, tables: Sequence[Any], id: str | None) -> PartitionedRecords:
    first, sizes, parts = sort_table(flow, *_readable(tables[0], id))
    if len(tables) == 1:
        return PartitionedRecords(
            flow, Layout(np.cumsum([0, *sizes]), [first.portable()], sum(sizes)), parts, [first]
        )
    second, more_sizes, more_parts = sort_table(
        flow, *_readable(tables[1], id_of_second_table(id, tables[1])), len(sizes)
    )
    layout = Layout(np.cumsum([0, *sizes, *more_sizes]), [first.portable(), second.portable()], sum(sizes))
    both = flow.run(_align, layout, parts, more_parts)[RECORDS]
    ids_clash = any(flow.ask(_find_clash, None, flow.aggregate("sum", _IDS, _ids, None, both)))
    return PartitionedRecords(flow, replace(layout, ids_clash=ids_clash), both, [first, second])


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
