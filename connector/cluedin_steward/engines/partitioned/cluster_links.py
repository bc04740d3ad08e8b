"""The links of a table on a cluster, with the records that they join."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from cluedin_steward.engines.partitioned.cleaning import Cleaner, PartitionedFields, clean_parts
from cluedin_steward.engines.partitioned.layout import Layout, PartitionedRecords
from cluedin_steward.engines.partitioned.linked_records import Linked, fetch_linked
from cluedin_steward.engines.partitioned.tile_pairs import TilePairs, pairs_of_nodes
from cluedin_steward.engines.partitioned.tiles import find_tile_pairs
from cluedin_steward.fields.inference.inferred import Inferred
from cluedin_steward.job import Job, Score
from cluedin_steward.job.definition import Entity
from cluedin_steward.matcher.links import Links, Scope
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
from cluedin_steward.matcher.totals import Totals
from cluedin_steward.progress import timed
from cluedin_steward.workers import Threads

if TYPE_CHECKING:
    from cluedin_steward.engines.partitioned.cluster_scores import ClusterScores


@dataclass(frozen=True)
class ClusterLinking(Linking):
    cleaner: Cleaner


def link_partitioned(
    records: PartitionedRecords, job: Job, verdicts: pd.DataFrame | None, allow_slow: bool
) -> ClusterLinking:
    """Find the links on the cluster, and fetch the linked records and those that verdicts name."""
    flow, layout = records.flow, records.layout
    seconds: dict[str, float] = {}
    with timed(seconds, "clean"):
        inferred = infer_partitioned(records, job)
        job = with_fields_of(inferred, job)
        fields = clean_parts(records, job)
    with timed(seconds, "match"):
        rules = job.enabled_rules
        tiles = find_tile_pairs(flow, layout, fields.batches, rules, allow_slow) if rules else []
        scores = (
            _score(records, fields, given_score(job, inferred), job.entity)
            if is_scored(job) and layout.size
            else None
        )
        rows = [*(tile.rows for tile in tiles), *(scores.rows if scores else ())]
        linked = fetch_linked(records, fields, rows, verdicts, job.keep_apart)
        selection = layout.selection_of(linked.rows, linked.records)
        links = _rule_links(job, linked, selection.scope, tiles)
        weighing = (
            scores.weighing(linked.fields) if scores else weigh(job, inferred, linked.fields, Threads())
        )
    totals = _totals(layout, fields)
    return ClusterLinking(
        selection, job, inferred, linked.fields, links, weighing, totals, seconds, fields.cleaner
    )


def infer_partitioned(records: PartitionedRecords, job: Job) -> Inferred | None:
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


def _rule_links(job: Job, linked: Linked, scope: Scope, tiles: Sequence[TilePairs]) -> list[Links]:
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
