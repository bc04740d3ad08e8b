"""A match of Spark or Dask frames, from the user's tables to the result."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cluedin_steward.columns.frames import ID, Indexes
from cluedin_steward.engines.choice import check_engine, engine_of_frame, is_distributed, open_engine
from cluedin_steward.engines.flow import Flow, Message, report
from cluedin_steward.engines.partitioned.cleaning import Cleaner
from cluedin_steward.engines.partitioned.cluster_links import ClusterLinking
from cluedin_steward.engines.partitioned.layout import ClusterTables, PartitionedRecords, partition_records
from cluedin_steward.engines.partitioned.sorting import GivenTable, runs_of, stacked_frames
from cluedin_steward.errors import InputError
from cluedin_steward.fields.references import Crosswalks, with_entity_ids
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.loader.records import as_records
from cluedin_steward.matcher.explainer import Explainer
from cluedin_steward.matcher.explanation import Explanation, ScoreOutcome
from cluedin_steward.matcher.grouping import Verdicts, group_records, values_kept_apart
from cluedin_steward.matcher.links import Scope
from cluedin_steward.matcher.matching import Matching
from cluedin_steward.matcher.related import parent_pairs

if TYPE_CHECKING:
    from cluedin_steward.matcher.scoring.fitted import Weighing


@contextmanager
def on_cluster(tables: Sequence[Any], id: str | None, engine: object = None) -> Iterator[PartitionedRecords]:
    """The tables as sorted records on their own cluster. At least one is a Spark or Dask frame."""
    tables = list(map(_as_plain_frame, tables))
    engine = engine_for(tables, engine)
    with open_engine(engine) as flow:
        yield partition_records(flow, tables, id)


def as_cluster_result(
    matching: Matching, records: PartitionedRecords, linking: ClusterLinking, engine: object
) -> Matching:
    """Cut down to the records with a group, pair, parent or child, and able to explain the others too."""
    assert isinstance(matching.explainer, Explainer)
    engine = engine_for([source.table for source in records.sources], engine)
    tables = ClusterTables(records.layout, records.sources, engine)
    is_kept = matching.is_linked.copy()
    if column := matching.job.parent_column:
        is_kept |= matching.records[column].notna().to_numpy()
        is_kept[parent_pairs(matching.records, column)] = True
    linked = np.flatnonzero(is_kept).astype(np.int32)
    return replace(
        matching,
        records=matching.records.take(linked).reset_index(drop=True),
        fields={name: field.take(linked) for name, field in matching.fields.items()},
        is_linked=matching.is_linked[linked],
        branches=np.searchsorted(linked, matching.branches).astype(np.int32),
        explainer=ClusterExplainer(
            matching.explainer, linking.cleaner, linking.weighing, tables, matching.crosswalks
        ),
        cluster_tables=tables,
    )


def engine_for(tables: Sequence[Any], engine: object) -> object:
    frames = list(filter(is_distributed, tables))
    name, *others = {engine_of_frame(frame) for frame in frames}
    if others:
        raise InputError("A Spark frame cannot be matched against a Dask frame. Load both with one engine.")
    if engine is not None and (chosen := check_engine(engine)) != name:
        raise InputError(
            f"A {name} frame is matched on its own cluster, not on {chosen}. Leave `engine` out."
        )
    return frames[0].sparkSession if name == "spark" else engine or name


def _as_plain_frame(table: Any) -> Any:
    if engine_of_frame(table) == "spark" and hasattr(type(table), "to_spark"):
        # A pandas-on-Spark frame. As in pandas, a named index is a column.
        return table.reset_index(drop=None in table.index.names).to_spark()
    return table


@dataclass(frozen=True)
class ClusterExplainer:
    """Explains any pair. If the driver lacks either record, it fetches just the two."""

    linked: Explainer
    cleaner: Cleaner
    weighing: "Weighing | None"
    tables: ClusterTables
    crosswalks: Crosswalks

    def __call__(self, left_id: object, right_id: object) -> Explanation:
        ids = str(left_id), str(right_id)
        if self._holds(*ids):
            return self.linked(*ids)
        with open_engine(self.tables.engine) as flow:
            found = self._read(flow, ids)
        # Two tables may share an id. The left one then means the first table.
        tables, frames = zip(_with_id(found, ids[0]), _with_id(found[::-1], ids[1]), strict=True)
        compared = [with_entity_ids(frame, self.crosswalks) for frame in frames]
        job, fields = self.linked.job, self.cleaner.fields_of(compared, tables)
        apart = values_kept_apart([], 2)
        unlinked = group_records([], apart, Verdicts(), Scope(), job)
        records = stacked_frames(list(frames))
        explain_scores = self._scores_of(fields) if self.weighing else None
        explainer = Explainer(job, records, fields, unlinked, Verdicts(), explain_scores)
        return explainer(*ids)

    def _scores_of(self, fields: dict[str, FieldValues]) -> Callable[[Indexes, Indexes], list[ScoreOutcome]]:
        """A scorer for two fetched records. One has no link, so other links add nothing to the weight."""
        from cluedin_steward.matcher.scoring.context import Surroundings
        from cluedin_steward.matcher.scoring.reasons import explain_pairs

        assert self.weighing and self.linked.job.score
        fitted = replace(self.weighing.fitted, score=self.linked.job.score)
        table, no_pairs = fitted.table(fields), self.weighing.pairs.take(np.arange(0))
        return partial(explain_pairs, fitted, table, Surroundings.of(len(table), no_pairs))

    def _holds(self, left_id: str, right_id: str) -> bool:
        records = self.linked.records
        is_left, is_right = records[ID] == left_id, records[ID] == right_id
        if self.tables.layout.ids_clash:
            is_left, is_right = (
                is_left & (records.iloc[:, -1] == "left"),
                is_right & (records.iloc[:, -1] == "right"),
            )
        return bool(is_left.any() and is_right.any())

    def _read(self, flow: Flow, ids: tuple[str, str]) -> list[tuple[int, pd.DataFrame]]:
        return [
            (table, self.tables.layout.aligned(table, records))
            for table, source in enumerate(self.tables.sources)
            for records in flow.ask(_report_named, (source.portable(), ids), runs_of(source.table))
        ]


def _with_id(found: list[tuple[int, pd.DataFrame]], id: str) -> tuple[int, pd.DataFrame]:
    for table, records in found:
        if (records[ID] == id).any():
            return table, records[records[ID] == id]
    raise InputError(f"No record has the id '{id}'. Take ids from result.records['id'].")


def _report_named(shared: tuple[GivenTable, tuple[str, str]], key: int, rows: list[Any]) -> Iterator[Message]:
    source, ids = shared
    records = source.records_of(key, as_records(rows[0], source.id)[0])
    if len(places := np.flatnonzero(records[ID].isin(ids))):
        yield report(records.take(places))
