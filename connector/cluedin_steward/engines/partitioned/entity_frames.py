"""The crosswalk and the golden records of a cluster's match, as the engine's own frames.

The driver holds the groups. The lone records get their entity ids where they lie.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import among, places_of, texts, translate
from cluedin_steward.columns.frames import ID, text_array, text_frame
from cluedin_steward.engines import open_engine
from cluedin_steward.engines.flow import Flow, Message, report
from cluedin_steward.engines.partitioned.frame_match import ClusterExplainer
from cluedin_steward.engines.partitioned.layout import ClusterTables, TableReader, runs_of
from cluedin_steward.engines.partitioned.pieces import stacked_frames
from cluedin_steward.errors import InputError
from cluedin_steward.fields.references import Crosswalks, with_entity_ids, with_parent_entities
from cluedin_steward.golden.entities import fresh_ids, hashed_ids
from cluedin_steward.golden.entity_memory import ENTITY_ID
from cluedin_steward.golden.golden_tables import GoldenTables
from cluedin_steward.golden.rules import Rules
from cluedin_steward.golden.survival import lone_values
from cluedin_steward.matcher.changes import GROUP_ID
from cluedin_steward.publisher.run import Run

_USES = pa.schema({ENTITY_ID: pa.string(), "uses": pa.int64()})
_MakeRows = Callable[[pd.DataFrame, pa.Array], pd.DataFrame]
"""From lone records and their entity ids."""


@dataclass(frozen=True)
class _LoneRecords:
    source: TableReader
    job_name: str
    grouped_ids: pa.Array

    def among(self, rows: Any) -> pd.DataFrame:
        records = self.source.read(0, rows)
        return records[~among(text_array(records[ID]), self.grouped_ids)]


def crosswalk_frame(run: Run, tables: ClusterTables) -> Any:
    _check(tables)
    rows = partial(_crosswalk_rows, run.merged_into)
    of_groups = rows(run.groups, text_array(run.groups[GROUP_ID]))
    return _with_lone_records(run, tables, of_groups, rows)


def golden_frame(run: Run, tables: ClusterTables) -> Any:
    _, of_groups, rows = _golden_parts(run, tables)
    return _with_lone_records(run, tables, of_groups, rows)


def relations_table(run: Run, tables: ClusterTables) -> pd.DataFrame:
    """Brings to the driver the few columns of the golden records that say how they are related."""
    golden, of_groups, rows = _golden_parts(run, tables)
    columns = golden.related_columns()
    with open_engine(tables.engine) as flow:
        convert = _lone_row_maker(flow, run, tables, rows)
        lone = flow.ask(_report_columns, (convert, columns), runs_of(tables.frames[0]))
    return golden.relations(stacked_frames([of_groups[columns], *lone]))[0]


def _golden_parts(run: Run, tables: ClusterTables) -> tuple[GoldenTables, pd.DataFrame, _MakeRows]:
    """The driver's tables, the golden records of the groups, and what makes those of lone records."""
    _check(tables)
    assert isinstance(run.explainer, ClusterExplainer)
    plans = run.explainer.cleaner.plans
    golden = GoldenTables(run, run.entity_memory, {name: plan.alternatives for name, plan in plans.items()})
    of_groups = golden.golden()[: run.figures.groups]
    parents = {golden.parent_column: golden.crosswalk()} if golden.parent_column else {}
    make_rows = partial(_golden_rows, golden.rules, list(of_groups), run.crosswalks, parents)
    return golden, of_groups, make_rows


def _report_columns(
    shared: tuple[Callable[[Any], pd.DataFrame], list[str]], key: int, rows: list[Any]
) -> Iterator[Message]:
    convert, columns = shared
    yield report(convert(rows[0])[columns])


def _crosswalk_rows(
    merged_into: Mapping[str, str], records: pd.DataFrame, entity_ids: pa.Array
) -> pd.DataFrame:
    survivors = places_of(texts(merged_into.values()), records[ID])
    ids = pa.concat_arrays([text_array(records[ID]), texts(merged_into).filter(pa.array(survivors >= 0))])
    of_merged = entity_ids.take(survivors[survivors >= 0])
    return text_frame({ID: ids, ENTITY_ID: pa.concat_arrays([entity_ids, of_merged])})


def _golden_rows(
    rules: Rules,
    headings: list[str],
    others: Crosswalks,
    parents: Crosswalks,
    records: pd.DataFrame,
    entity_ids: pa.Array,
) -> pd.DataFrame:
    records = with_entity_ids(records, others)
    for column, crosswalk in parents.items():
        records = with_parent_entities(records, column, crosswalk, entity_ids)
    values = lone_values(records, np.arange(len(records), dtype=np.int32), rules)
    return text_frame(dict(zip(headings, (entity_ids, *values.values()), strict=True)))


def _check(tables: ClusterTables) -> None:
    if tables.layout.is_across or not tables.layout.heading.has_real_ids:
        raise InputError(
            "On a cluster, golden records and the crosswalk need one table, with a column of unique ids. "
            "Name that column with `id`, and stack two tables rather than use `against`."
        )


def _with_lone_records(run: Run, tables: ClusterTables, of_groups: pd.DataFrame, make_rows: _MakeRows) -> Any:
    with open_engine(tables.engine) as flow:
        convert = _lone_row_maker(flow, run, tables, make_rows)
        return flow.lazy_frame(of_groups, convert, tables.frames[0])


def _lone_row_maker(
    flow: Flow, run: Run, tables: ClusterTables, make_rows: _MakeRows
) -> Callable[[Any], pd.DataFrame]:
    lone = _LoneRecords(tables.layout.sources[0], run.job.title, text_array(run.groups[ID]))
    other_ids = _ids_for_clashes(flow, tables.frames[0], lone, text_array(run.groups[GROUP_ID]).unique())
    return partial(_lone_rows, lone, other_ids, make_rows)


def _lone_rows(
    lone: _LoneRecords, other_ids: Mapping[str, str], make_rows: _MakeRows, rows: Any
) -> pd.DataFrame:
    records = lone.among(rows)
    ids = text_array(records[ID])
    entity_ids = hashed_ids(lone.job_name, ids)
    if (has_other := among(ids, other_ids)).any():
        entity_ids = pc.if_else(has_other, translate(ids, other_ids), entity_ids)
    return make_rows(records, entity_ids)


def _ids_for_clashes(flow: Flow, frame: Any, lone: _LoneRecords, group_ids: pa.Array) -> dict[str, str]:
    """Other ids for the records whose hashes are equal, as happens now and then among millions."""
    counted = flow.aggregate("sum", _USES, _uses_of_ids, (lone, group_ids), runs_of(frame))
    taken = texts(id for ids in flow.ask(_report_taken, None, counted) for id in ids)
    found = flow.ask(_report_clashing, (lone, taken), runs_of(frame)) if len(taken) else []
    clashing = sorted(id for ids in found for id in ids)
    return dict(
        zip(clashing, fresh_ids(lone.job_name, text_array(clashing), group_ids).to_pylist(), strict=True)
    )


def _uses_of_ids(shared: tuple[_LoneRecords, pa.Array], key: int, rows: list[Any]) -> Iterator[list[Any]]:
    lone, group_ids = shared
    entity_ids = hashed_ids(lone.job_name, text_array(lone.among(rows[0])[ID]))
    yield [entity_ids, 1 + among(entity_ids, group_ids)]


def _report_taken(_: None, key: int, rows: list[Any]) -> Iterator[Message]:
    counted = pa.table(rows[0])
    yield report(counted[ENTITY_ID].filter(pc.greater(counted["uses"], 1)).to_pylist())


def _report_clashing(shared: tuple[_LoneRecords, pa.Array], key: int, rows: list[Any]) -> Iterator[Message]:
    lone, entity_ids = shared
    ids = text_array(lone.among(rows[0])[ID])
    yield report(ids.filter(pa.array(among(hashed_ids(lone.job_name, ids), entity_ids))).to_pylist())
