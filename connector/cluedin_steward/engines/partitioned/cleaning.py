"""Cleans each part where it lies. Only the mending that needs a field's distinct values sees them all."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from cluedin_steward.engines.flow import Channel, Message, report
from cluedin_steward.engines.partitioned.layout import Layout, PartitionedRecords
from cluedin_steward.engines.partitioned.pieces import Batch, FieldPiece
from cluedin_steward.fields.alternatives import Alternatives, alternatives_of, sampled_rows
from cluedin_steward.fields.field_plan import CleanedRun, FieldPlan, plan_field, spellings_in
from cluedin_steward.fields.finishing import country_field, finish_field, with_countries
from cluedin_steward.fields.models.pinning import PinnedModel, pin
from cluedin_steward.fields.models.running import apply_model
from cluedin_steward.fields.stand_ins import identifies_people, may_hold_stand_ins, without_stand_ins
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.frames import text_array
from cluedin_steward.job import Job
from cluedin_steward.kinds.registry import kind_named
from cluedin_steward.workers import Threads


@dataclass(frozen=True)
class Cleaner:
    """All that cleaning needs besides the records."""

    plans: Mapping[str, FieldPlan]
    models: Mapping[str, PinnedModel]

    def clean(self, records: pd.DataFrame, table: int) -> dict[str, CleanedRun]:
        columns = {name: text_array(values) for name, values in records.items()}
        runs = {name: plan.clean(columns, table) for name, plan in self.plans.items()}
        if (country := country_field(self.plans)) is None:
            return runs
        return {name: with_countries(self.plans[name], run, runs[country]) for name, run in runs.items()}

    def fields_of(self, frames: Sequence[pd.DataFrame], tables: Sequence[int]) -> dict[str, FieldValues]:
        """A few records from these tables, on their own: no other record's spelling mends their values."""
        runs = [self.clean(records, table) for records, table in zip(frames, tables, strict=True)]
        fields = (finish_field(plan, [own[name] for own in runs]) for name, plan in self.plans.items())
        return {field.name: self.with_model(field) for field in fields}

    def with_model(self, field: FieldValues) -> FieldValues:
        model = self.models.get(field.name)
        return field if model is None else apply_model(field, model, Threads(1))


class FieldTotals(NamedTuple):
    name: str
    filled: int
    placeholders: dict[str, int]


@dataclass(frozen=True)
class PartitionedFields:
    cleaner: Cleaner
    batches: Channel
    """A Batch of every field for each part."""
    totals: Mapping[str, FieldTotals]


def clean_parts(records: PartitionedRecords, job: Job) -> PartitionedFields:
    flow, layout = records.flow, records.layout
    models = {name: pin(field.model) for name, field in job.fields.items() if field.model}
    cleaner = Cleaner(_plans(records, job), models)
    cleaned = flow.run(_clean_part, (cleaner, layout), records.parts)
    finished = flow.run(_finish, (cleaner, layout), cleaned["runs"])
    steps = [finished]
    if any(map(_waits, cleaner.plans.values())):
        steps.append(
            flow.run(_drop_stand_ins, layout, finished["names"], finished["others"], cleaned["written"])
        )
    batches = flow.run(_assemble, (cleaner, layout), *(step["pieces"] for step in steps))
    flow.release(cleaned, *steps)
    totals = {name: FieldTotals(name, 0, {}) for name in job.fields}
    totals |= {own.name: own for step in steps for own in step.reports}
    return PartitionedFields(cleaner, batches["batches"], totals)


def _plans(records: PartitionedRecords, job: Job) -> dict[str, FieldPlan]:
    layout = records.layout
    sample = records.fetch(sampled_rows(layout.size), job.compared_columns)
    alternatives = {name: alternatives_of(name, job, sample) for name in job.fields}
    tables = len(layout.sources)
    no_rows = {name: text_array([]) for name in job.compared_columns}
    spellings = {
        name: [spellings_in(no_rows, job.fields[name], own)] * tables for name, own in alternatives.items()
    }
    unsettled = {
        name: own for name, own in alternatives.items() if kind_named(job.fields[name].type).readings
    }
    if unsettled:
        for part, name, found in records.flow.run(_spellings, (job, unsettled), records.parts).reports:
            table = layout.table_of(part)
            known = spellings[name][table]
            spellings[name][table] = [
                pa.concat_arrays(both).unique() for both in zip(known, found, strict=True)
            ]
    return {name: plan_field(name, job, own, sample, spellings[name]) for name, own in alternatives.items()}


def _spellings(
    shared: tuple[Job, dict[str, Alternatives]], part: int, frames: list[pd.DataFrame]
) -> Iterator[Message]:
    job, alternatives = shared
    columns = {name: text_array(frames[0][name]) for name in job.compared_columns}
    for name, own in alternatives.items():
        yield report((part, name, spellings_in(columns, job.fields[name], own)))


def _waits(plan: FieldPlan) -> bool:
    """Whether the field is done only when it has been set beside the others."""
    return may_hold_stand_ins(plan.field.type)


def _clean_part(shared: tuple[Cleaner, Layout], part: int, frames: list[pd.DataFrame]) -> Iterator[Message]:
    cleaner, layout = shared
    runs = cleaner.clean(frames[0], layout.table_of(part))
    for key, (name, plan) in enumerate(cleaner.plans.items()):
        yield Message("runs", key, runs[name])
        if _waits(plan):
            yield Message("written", key, [text_array(frames[0][column]) for column in plan.columns])


def _finish(shared: tuple[Cleaner, Layout], key: int, runs: list[CleanedRun]) -> Iterator[Message]:
    cleaner, layout = shared
    plans = list(cleaner.plans.values())
    field = finish_field(plans[key], runs)
    runs.clear()
    # Stand-ins show in which records agree, so the other fields' values need not travel.
    bare = FieldValues(field.name, field.type, pa.nulls(len(field.values)), field.codes, role=field.role)
    for other, plan in enumerate(plans):
        if _waits(plan) and identifies_people(field):
            yield Message("others", other, bare)
    if _waits(plans[key]):
        yield Message("names", key, field)
    else:
        yield from _scattered(field, layout)


def _drop_stand_ins(
    layout: Layout,
    key: int,
    names: list[FieldValues],
    others: list[FieldValues],
    written: list[list[pa.Array]],
) -> Iterator[Message]:
    (field,) = names
    columns = [pa.chunked_array(chunks) for chunks in zip(*written, strict=True)]
    fields = without_stand_ins({own.name: own for own in (field, *others)}, {field.name: columns})
    yield from _scattered(fields[field.name], layout)


def _scattered(field: FieldValues, layout: Layout) -> Iterator[Message]:
    yield report(FieldTotals(field.name, int(field.is_filled.sum()), field.placeholders))
    whole = FieldPiece(replace(field, placeholders={}), np.arange(1, len(field.values) + 1, dtype=np.int32))
    for part in np.flatnonzero(np.diff(layout.starts)).tolist():
        yield Message("pieces", part, whole.take(layout.rows_of(part)))


def _assemble(shared: tuple[Cleaner, Layout], part: int, *inboxes: Sequence[FieldPiece]) -> Iterator[Message]:
    cleaner, layout = shared
    pieces = {piece.field.name: piece for inbox in inboxes for piece in inbox}
    for name, model in cleaner.models.items():
        field = cleaner.with_model(pieces[name].field)
        ranks = pieces[name].ranks if model.gives_vectors else np.zeros(len(field.values), np.int32)
        pieces[name] = FieldPiece(field, ranks)
    yield Message(
        "batches", part, Batch(layout.rows_of(part), {name: pieces[name] for name in cleaner.plans})
    )
