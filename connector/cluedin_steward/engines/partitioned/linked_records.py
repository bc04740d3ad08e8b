"""Brings the records that grouping needs from the cluster to the driver."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from cluedin_steward.arrays import among
from cluedin_steward.engines.flow import Message, report
from cluedin_steward.engines.partitioned.cleaning import PartitionedFields
from cluedin_steward.engines.partitioned.layout import Layout, PartitionedRecords
from cluedin_steward.engines.partitioned.pieces import Batch, joined_batches
from cluedin_steward.engines.partitioned.sorting import bits_at, stacked_frames
from cluedin_steward.engines.partitioned.value_shards import in_order_of_appearance, route_appearances
from cluedin_steward.fields.models.running import in_alphabetical_order
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.frames import ID, Indexes, ends_of, text_array


@dataclass(frozen=True)
class Linked:
    rows: Indexes
    records: pd.DataFrame
    fields: dict[str, FieldValues]


class _Wanted(NamedTuple):
    layout: Layout
    row_bits: np.ndarray
    ids: pa.Array
    ordered_fields: list[str]


def fetch_linked(
    records: PartitionedRecords,
    fields: PartitionedFields,
    rows: Sequence[Indexes],
    verdicts: pd.DataFrame | None,
    keep_apart: Sequence[str],
) -> Linked:
    """The records in these rows, and those that the verdicts name.

    Grouping breaks ties by the order of the `keep_apart` values, so they get the order of a local run.
    """
    flow, layout, cleaner = records.flow, records.layout, fields.cleaner
    is_wanted = np.zeros(layout.size, bool)
    for own in rows:
        is_wanted[own] = True
    labelled = [name for name, model in cleaner.models.items() if not model.gives_vectors]
    ordered = [name for name in keep_apart if name not in labelled]
    named = text_array([]) if verdicts is None else ends_of(verdicts).unique()
    wanted = _Wanted(layout, np.packbits(is_wanted), named, ordered)
    step = flow.run(_report_linked, wanted, records.parts, fields.batches)
    if not step.reports:
        no_records = layout.heading.records
        return Linked(np.empty(0, np.int32), no_records, cleaner.fields_of([no_records], [0]))
    found_rows, found = joined_batches([own for _, own in step.reports])
    found |= {name: in_alphabetical_order(found[name]) for name in labelled}
    if ordered:
        found |= in_order_of_appearance(flow, step["appearances"], {name: found[name] for name in ordered})
    whole = {name: replace(field, placeholders=fields.placeholders[name]) for name, field in found.items()}
    return Linked(found_rows, stacked_frames([frame for frame, _ in step.reports]), whole)


def _report_linked(
    wanted: _Wanted, part: int, frames: list[pd.DataFrame], batches: list[Batch]
) -> Iterator[Message]:
    (records,), (batch,), layout = frames, batches, wanted.layout
    is_wanted = bits_at(wanted.row_bits, layout.rows_of(part)) | among(text_array(records[ID]), wanted.ids)
    places = np.flatnonzero(is_wanted)
    linked = batch.take(places)
    yield report((records.take(places), linked))
    for name in wanted.ordered_fields:
        yield from route_appearances(batch.fields[name], linked.fields[name], part, layout.part_count)
