"""The links of a table on a cluster, with the records that they join."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from cluedin_steward.columns.arrays import among
from cluedin_steward.columns.frames import ID, Indexes, ends_of, text_array
from cluedin_steward.engines.flow import Channel, Flow, Message, report
from cluedin_steward.engines.partitioned.cleaning import Cleaner, PartitionedFields, clean_parts
from cluedin_steward.engines.partitioned.layout import Layout, PartitionedRecords
from cluedin_steward.engines.partitioned.pieces import Batch, joined_batches
from cluedin_steward.engines.partitioned.sorting import bits_at, stacked_frames
from cluedin_steward.engines.partitioned.tiles import TilePairs, find_tile_pairs, pairs_of_nodes
from cluedin_steward.fields.inference.schema import Inferred
from cluedin_steward.fields.models import in_alphabetical_order
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job import Job, Score
from cluedin_steward.job.definition import Entity
from cluedin_steward.loader.crosswalks import read_crosswalks
from cluedin_steward.matcher.links import Links, Scope
from cluedin_steward.matcher.match_figures import Totals
from cluedin_steward.matcher.order import text_hashes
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

_APPEARANCES = pa.schema({"value": pa.int64(), "place": pa.int64()})


class _Linked(NamedTuple):
    rows: Indexes
    records: pd.DataFrame
    fields: dict[str, FieldValues]


@dataclass(frozen=True)
class ClusterLinking(Linking):
    cleaner: Cleaner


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
        scores = (
            _score(records, fields, given_score(job, inferred), job.entity)
            if is_scored(job) and layout.size
            else None
        )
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
    records: PartitionedRecords, fields: PartitionedFields, given: Score, entity: Entity | None
) -> "ClusterScores":
    from cluedin_steward.engines.partitioned.cluster_scores import score_on_cluster

    like = fields.cleaner.fields_of([records.layout.heading.records], [0])
    return score_on_cluster(records.flow, fields.batches, records.layout.part_count, given, entity, like)


def _rule_links(job: Job, linked: _Linked, scope: Scope, tiles: Sequence[TilePairs]) -> list[Links]:
    runs = rule_runs(job.enabled_rules, linked.fields, scope, Threads())
    pairs = [
        pairs_of_nodes(run, linked.rows, [tile for tile in tiles if tile.rule == number])
        for number, run in enumerate(runs)
    ]
    return as_links(runs, pairs, job.max_group_size)


def _totals(layout: Layout, fields: PartitionedFields) -> Totals:
    wanted = (
        layout.first_table_size if layout.is_across else 0 if layout.sample is None else len(layout.sample)
    )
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
    whole = {name: replace(field, placeholders=fields.placeholders[name]) for name, field in found.items()}
    return _Linked(found_rows, stacked_frames([frame for frame, _ in parts]), whole)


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
    for values, first_places in flow.ask(_report_columns, None, first):
        places[order[values]] = first_places
    return field.in_order(np.argsort(places))


def _appearances(shared: tuple[str, np.ndarray], part: int, batches: list[Batch]) -> Iterator[list[Any]]:
    name, wanted = shared
    _, values, places = np.intersect1d(
        wanted, text_hashes(batches[0].fields[name].values), return_indices=True
    )
    yield [values, part << 32 | places]


def _report_columns(_: None, key: int, rows: list[Any]) -> Iterator[Message]:
    yield report([np.asarray(rows[0][name]) for name in _APPEARANCES.names])
