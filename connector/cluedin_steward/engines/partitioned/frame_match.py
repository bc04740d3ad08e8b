"""A match of Spark or Dask frames, from the user's tables to the links and the result."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from cluedin_steward.columns.arrays import among
from cluedin_steward.columns.frames import ID, Indexes, ends_of, text_array
from cluedin_steward.engines import check_engine, engine_of_frame, is_distributed, open_engine
from cluedin_steward.engines.flow import Channel, Flow, Message, report
from cluedin_steward.engines.partitioned.cleaning import PartitionedFields, clean_parts
from cluedin_steward.engines.partitioned.layout import (
    ClusterTables,
    Layout,
    PartitionedRecords,
    TableReader,
    partition_records,
    runs_of,
)
from cluedin_steward.engines.partitioned.pieces import Batch, bits_at, joined_batches, stacked_frames
from cluedin_steward.engines.partitioned.tiles import TilePairs, find_tile_pairs, pairs_of_nodes
from cluedin_steward.errors import InputError
from cluedin_steward.fields.inference.schema import Inferred
from cluedin_steward.fields.models import in_alphabetical_order
from cluedin_steward.fields.preparation import Cleaner
from cluedin_steward.fields.references import Crosswalks, with_entity_ids
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job import Job
from cluedin_steward.loader.crosswalks import read_crosswalks
from cluedin_steward.matcher.explanation import Explainer, Explanation, ScoreOutcome
from cluedin_steward.matcher.figures import Totals
from cluedin_steward.matcher.grouping import Verdicts, group_records, values_kept_apart
from cluedin_steward.matcher.links import Links, Scope
from cluedin_steward.matcher.matching import Matching
from cluedin_steward.matcher.order import text_hashes
from cluedin_steward.matcher.related import parent_pairs
from cluedin_steward.matcher.rules.linking import as_links, rule_runs
from cluedin_steward.matcher.stages import (
    Linking,
    given_score,
    infer,
    is_scored,
    rows_for_inference,
    weigh,
    with_fields_of,
)
from cluedin_steward.runtime.progress import timed
from cluedin_steward.runtime.workers import Threads

if TYPE_CHECKING:
    from cluedin_steward.engines.partitioned.cluster_scores import ClusterScores
    from cluedin_steward.matcher.scoring.fitted import Weighing

_APPEARANCES = pa.schema({"value": pa.int64(), "place": pa.int64()})


class _Linked(NamedTuple):
    rows: Indexes
    records: pd.DataFrame
    fields: dict[str, FieldValues]


@dataclass(frozen=True)
class ClusterLinking(Linking):
    cleaner: Cleaner


@contextmanager
def on_cluster(tables: Sequence[Any], id: str | None, engine: object = None) -> Iterator[PartitionedRecords]:
    """The tables as sorted records on their own cluster. At least one is a Spark or Dask frame."""
    tables = list(map(_as_plain_frame, tables))
    engine = engine_for(tables, engine)
    with open_engine(engine) as flow:
        yield partition_records(flow, tables, id, engine)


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


def link_partitioned(
    records: PartitionedRecords, job: Job, verdicts: pd.DataFrame | None, allow_slow: bool
) -> ClusterLinking:
    """Find the links on the cluster, and fetch the linked records and those that are named."""
    flow, layout = records.flow, records.layout
    seconds: dict[str, float] = {}
    with timed(seconds, "clean"):
        crosswalks = read_crosswalks(job, layout.heading.records)
        compared = records.compared(crosswalks)
        inferred = _infer(compared, job)
        job = with_fields_of(inferred, job)
        fields = clean_parts(compared, job)
    with timed(seconds, "match"):
        rules = job.enabled_rules
        tiles = find_tile_pairs(flow, layout, fields.batches, rules, allow_slow) if rules else []
        scores = _score(records, fields, job, inferred) if is_scored(job) and layout.size else None
        rows = [*(tile.rows for tile in tiles), *(scores.rows if scores else ())]
        linked = _fetch_linked(records, fields, rows, _named(records, job, verdicts), job.keep_apart)
        selection = replace(layout.selection_of(linked.rows, linked.records), crosswalks=crosswalks)
        links = _rule_links(job, linked, selection.scope, tiles)
        weighing = (
            scores.weighing(linked.fields) if scores else weigh(job, inferred, linked.fields, Threads())
        )
    totals = _totals(layout, fields)
    return ClusterLinking(
        selection, job, inferred, linked.fields, links, weighing, totals, seconds, fields.cleaner
    )


def _infer(records: PartitionedRecords, job: Job) -> Inferred | None:
    if job.fields:
        return None
    columns = records.layout.heading.shared_columns
    return infer(job, records.fetch(rows_for_inference(records.layout.size, len(columns)), columns))


def _score(
    records: PartitionedRecords, fields: PartitionedFields, job: Job, inferred: Inferred | None
) -> "ClusterScores":
    from cluedin_steward.engines.partitioned.cluster_scores import score_on_cluster

    layout, given = records.layout, given_score(job, inferred)
    like = fields.cleaner.fields_of([layout.heading.records], [0])
    return score_on_cluster(records.flow, fields.batches, layout.part_count, given, job.entity, like)


def _rule_links(job: Job, linked: _Linked, scope: Scope, tiles: Sequence[TilePairs]) -> list[Links]:
    runs = rule_runs(job.enabled_rules, linked.fields, scope, Threads())
    pairs = [
        pairs_of_nodes(run, linked.rows, [tile for tile in tiles if tile.rule == number])
        for number, run in enumerate(runs)
    ]
    return as_links(runs, pairs, job.max_group_size)


def _totals(layout: Layout, fields: PartitionedFields) -> Totals:
    sampled = 0 if layout.sample is None else len(layout.sample)
    wanted = layout.first_table_size if layout.is_across else sampled
    return Totals(layout.size, fields.filled, wanted, layout.ids_clash)


def _named(records: PartitionedRecords, job: Job, verdicts: pd.DataFrame | None) -> pa.Array:
    """The ids of the records that have a verdict, a parent or a child."""
    named = [text_array([]) if verdicts is None else ends_of(verdicts)]
    if job.parent_column:
        named += records.flow.ask(_report_parents_and_children, job.parent_column, records.parts)
    return pa.concat_arrays(named).unique()


def _report_parents_and_children(column: str, part: int, frames: list[pd.DataFrame]) -> Iterator[Message]:
    parents = text_array(frames[0][column])
    yield report(
        pa.concat_arrays([parents.drop_null(), text_array(frames[0][ID]).filter(parents.is_valid())])
    )


def _fetch_linked(
    records: PartitionedRecords,
    fields: PartitionedFields,
    rows: Sequence[Indexes],
    named: pa.Array,
    keep_apart: Sequence[str],
) -> _Linked:
    """The records in these rows, and those with the `named` ids.

    Grouping breaks ties by the order of the `keep_apart` values, so they get the order of a local run.
    """
    flow, layout, cleaner = records.flow, records.layout, fields.cleaner
    is_wanted = np.zeros(layout.size, bool)
    for linked in rows:
        is_wanted[linked] = True
    labelled = [name for name, model in cleaner.models.items() if not model.gives_vectors]
    wanted = layout, np.packbits(is_wanted), named
    parts = flow.ask(_report_linked, wanted, records.parts, fields.batches)
    if not parts:
        no_records = layout.heading.records
        return _Linked(np.empty(0, np.int32), no_records, cleaner.fields_of([no_records], [0]))
    found_rows, found = joined_batches([batch for _, batch in parts])
    found |= {name: in_alphabetical_order(found[name]) for name in labelled}
    found |= {
        name: _in_order_of_appearance(flow, fields.batches, found[name])
        for name in keep_apart
        if name not in labelled and len(found[name].values) > 1
    }
    completed = {
        name: replace(field, placeholders=fields.placeholders[name]) for name, field in found.items()
    }
    return _Linked(found_rows, stacked_frames([frame for frame, _ in parts]), completed)


def _report_linked(
    wanted: tuple[Layout, np.ndarray, pa.Array], part: int, frames: list[pd.DataFrame], batches: list[Batch]
) -> Iterator[Message]:
    (records,), (batch,), (layout, row_bits, ids) = frames, batches, wanted
    is_wanted = bits_at(row_bits, layout.rows_of(part)) | among(text_array(records[ID]), ids)
    places = np.flatnonzero(is_wanted)
    yield report((records.take(places), batch.take(places)))


def _in_order_of_appearance(flow: Flow, batches: Channel, field: FieldValues) -> FieldValues:
    """With its values in the order that they have in the whole table."""
    hashes = text_hashes(field.values)
    order = np.argsort(hashes)
    first = flow.aggregate("min", _APPEARANCES, _appearances, (field.name, hashes[order]), batches)
    places = np.zeros(len(order), np.int64)
    for rows in flow.collect(first):
        places[order[np.asarray(rows["value"])]] = np.asarray(rows["place"])
    return field.in_order(np.argsort(places))


def _appearances(shared: tuple[str, np.ndarray], part: int, batches: list[Batch]) -> Iterator[list[Any]]:
    name, wanted = shared
    _, values, places = np.intersect1d(
        wanted, text_hashes(batches[0].fields[name].values), return_indices=True
    )
    yield [values, part << 32 | places]


# The result, which holds only the linked records, and reads the user's tables again for any other.


def as_cluster_result(matching: Matching, records: PartitionedRecords, linking: ClusterLinking) -> Matching:
    """Cut down to the records with a group, pair, parent or child, and able to explain the others too."""
    assert isinstance(matching.explainer, Explainer)
    tables = ClusterTables(records.layout, records.frames, records.engine)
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
        if self._has_both(*ids):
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

    def _has_both(self, left_id: str, right_id: str) -> bool:
        records = self.linked.records
        is_left, is_right = records[ID] == left_id, records[ID] == right_id
        if self.tables.layout.ids_clash:
            sides = records.iloc[:, -1]
            is_left, is_right = is_left & (sides == "left"), is_right & (sides == "right")
        return bool(is_left.any() and is_right.any())

    def _read(self, flow: Flow, ids: tuple[str, str]) -> list[tuple[int, pd.DataFrame]]:
        layout = self.tables.layout
        return [
            (table, layout.aligned(table, records))
            for table, frame in enumerate(self.tables.frames)
            for records in flow.ask(_report_named, (layout.sources[table], ids), runs_of(frame))
        ]


def _with_id(found: list[tuple[int, pd.DataFrame]], id: str) -> tuple[int, pd.DataFrame]:
    for table, records in found:
        if (records[ID] == id).any():
            return table, records[records[ID] == id]
    raise InputError(f"No record has the id '{id}'. Take ids from result.records['id'].")


def _report_named(
    shared: tuple[TableReader, tuple[str, str]], key: int, rows: list[Any]
) -> Iterator[Message]:
    source, ids = shared
    records = source.read(key, rows[0])
    if len(places := np.flatnonzero(records[ID].isin(ids))):
        yield report(records.take(places))
