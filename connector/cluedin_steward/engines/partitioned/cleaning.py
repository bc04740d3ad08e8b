"""Cleans each part where it lies. Variants of one value share a stem, and so a shard."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from cluedin_steward.columns.arrays import among, encode_filled
from cluedin_steward.columns.frames import Indexes, text_array
from cluedin_steward.engines.flow import Channel, Flow, Message, Step, report
from cluedin_steward.engines.partitioned.layout import Layout, PartitionedRecords
from cluedin_steward.engines.partitioned.pieces import Batch, by_shard
from cluedin_steward.engines.partitioned.stand_in_shards import find_stand_ins
from cluedin_steward.fields.alternatives import Alternatives, alternatives_of, sampled_rows
from cluedin_steward.fields.field_plan import CleanedRun, FieldPlan, plan_field, spellings_in
from cluedin_steward.fields.finishing import (
    CanonicalForms,
    canonical_field,
    finish_field,
    finish_variants,
)
from cluedin_steward.fields.preparation import Cleaner, pinned_models
from cluedin_steward.fields.stand_ins import without_names
from cluedin_steward.fields.values import FieldValues, commonest_first
from cluedin_steward.job import Job
from cluedin_steward.kinds.registry import kind_named
from cluedin_steward.runtime.workers import ThisThread

Plans = Mapping[str, FieldPlan]


class _Variants(NamedTuple):
    """Some of one part's distinct values of one field, with their places among them all."""

    name: str
    part: int
    places: Indexes
    values: pa.Array


class _Standardised(NamedTuple):
    name: str
    places: Indexes
    forms: CanonicalForms
    placeholders: list[str]
    """The variants that proved to be other spellings of the job's placeholders."""


@dataclass(frozen=True)
class PartitionedFields:
    cleaner: Cleaner
    batches: Channel
    """A Batch of every field for each part."""
    filled: dict[str, int]
    placeholders: dict[str, dict[str, int]]


def clean_parts(records: PartitionedRecords, job: Job) -> PartitionedFields:
    flow, layout = records.flow, records.layout
    models = pinned_models(job)
    cleaner = Cleaner(_plans(records, job), models)
    finished = flow.run(_clean_part, (cleaner, layout), records.parts)
    if any(plan.needs_whole_column for plan in cleaner.plans.values()):
        standardised = _standardise_shards(flow, cleaner.plans, finished["variants"])
        finished = flow.run(_finish_part, (cleaner, layout), finished["runs"], standardised["standardised"])
        del standardised
    filled, placeholders = _totals(job, finished)
    stand_ins: dict[str, list[str]] = {name: [] for name in job.fields}
    like = cleaner.fields_of([layout.heading.records], [0])
    for found in find_stand_ins(records, cleaner.plans, like, finished["batches"], filled):
        stand_ins[found.field].append(found.name)
        placeholders[found.field][found.written] = found.frequency
    if models or any(stand_ins.values()):
        finished = flow.run(_complete, (cleaner, stand_ins), finished["batches"])
        filled, _ = _totals(job, finished)
    ordered = {name: commonest_first(counts) for name, counts in placeholders.items()}
    return PartitionedFields(cleaner, finished["batches"], filled, ordered)


def _totals(job: Job, step: Step) -> tuple[dict[str, int], dict[str, Counter[str]]]:
    filled = dict.fromkeys(job.fields, 0)
    placeholders: dict[str, Counter[str]] = {name: Counter() for name in job.fields}
    for name, count, found in step.reports:
        filled[name] += count
        placeholders[name].update(found)
    return filled, placeholders


def _plans(records: PartitionedRecords, job: Job) -> dict[str, FieldPlan]:
    layout = records.layout
    sample = records.fetch(sampled_rows(layout.size), job.compared_columns)
    alternatives = {name: alternatives_of(name, job, sample) for name in job.fields}
    tables = len(layout.sources)
    no_rows = {name: text_array([]) for name in job.compared_columns}
    found = {
        name: [[spellings_in(no_rows, job.fields[name], of_field)] for _ in range(tables)]
        for name, of_field in alternatives.items()
    }
    unsettled = {
        name: of_field
        for name, of_field in alternatives.items()
        if kind_named(job.fields[name].type).readings
    }
    if unsettled:
        for part, name, spellings in records.flow.ask(_spellings, (job, unsettled), records.parts):
            found[name][layout.table_of(part)].append(spellings)
    return {
        name: plan_field(name, job, of_field, sample, list(map(_distinct_spellings, found.pop(name))))
        for name, of_field in alternatives.items()
    }


def _distinct_spellings(parts: list[list[pa.Array]]) -> list[pa.Array]:
    return [pa.chunked_array(of_alternative).unique() for of_alternative in zip(*parts, strict=True)]


def _spellings(
    shared: tuple[Job, dict[str, Alternatives]], part: int, frames: list[pd.DataFrame]
) -> Iterator[Message]:
    job, alternatives = shared
    columns = {name: text_array(frames[0][name]) for name in job.compared_columns}
    for name, of_field in alternatives.items():
        yield report((part, name, spellings_in(columns, job.fields[name], of_field)))


def _clean_part(shared: tuple[Cleaner, Layout], part: int, frames: list[pd.DataFrame]) -> Iterator[Message]:
    cleaner, layout = shared
    runs = cleaner.clean(cleaner.columns_of(frames[0]), len(frames[0]), layout.table_of(part))
    if waiting := [plan for plan in cleaner.plans.values() if plan.needs_whole_column]:
        yield Message("runs", part, runs)
        for plan in waiting:
            yield from _route_variants(plan, runs[plan.name], part, layout.part_count)
    else:
        yield from _finish_part(shared, part, [runs], [])


def _finish_part(
    shared: tuple[Cleaner, Layout],
    part: int,
    runs: list[dict[str, CleanedRun]],
    standardised: list[_Standardised],
) -> Iterator[Message]:
    (cleaner, layout), fields = shared, {}
    for name, plan in cleaner.plans.items():
        run, answers = runs[0][name], [answer for answer in standardised if answer.name == name]
        fields[name] = _field_from(plan, run, answers) if answers else finish_field(plan, [run])
    yield from _as_batch(part, Batch(layout.rows_of(part), fields))


def _complete(
    shared: tuple[Cleaner, dict[str, list[str]]], part: int, batches: list[Batch]
) -> Iterator[Message]:
    (cleaner, stand_ins), (rows, fields) = shared, batches[0]
    fields = {name: without_names(field, stand_ins[name]) for name, field in fields.items()}
    yield from _as_batch(part, Batch(rows, cleaner.with_models(fields, ThisThread())))


def _as_batch(part: int, batch: Batch) -> Iterator[Message]:
    """The placeholders go to the driver, so that they need not travel with every piece of the batch."""
    for name, field in batch.fields.items():
        yield report((name, int(field.is_filled.sum()), field.placeholders))
    bare = {name: replace(field, placeholders={}) for name, field in batch.fields.items()}
    yield Message("batches", part, batch._replace(fields=bare))


def _route_variants(plan: FieldPlan, run: CleanedRun, part: int, shards: int) -> Iterator[Message]:
    # The job's placeholders belong in the census too.
    variants = pa.concat_arrays([encode_filled(run.values, run.codes)[0], plan.recipe.cleaned_missing()])
    stem = kind_named(plan.field.type).stem if plan.recipe.uses_type_steps else None
    routes = by_shard(stem(variants), shards) if stem and len(variants) else [(0, np.arange(len(variants)))]
    for shard, places in routes:
        yield Message(
            "variants", shard, _Variants(plan.name, part, places.astype(np.int32), variants.take(places))
        )


def _standardise_shards(flow: Flow, plans: Plans, variants: Channel) -> Step:
    """The channel "standardised" has the answers for each part."""
    censuses: dict[str, Counter[int]] = {
        name: Counter() for name, plan in plans.items() if kind_named(plan.field.type).census
    }
    for name, counts in flow.ask(_take_census, plans, variants) if censuses else ():
        censuses[name] += counts
    return flow.run(_standardise, (plans, censuses), variants)


def _field_from(plan: FieldPlan, run: CleanedRun, answers: Sequence[_Standardised]) -> FieldValues:
    """One part's field, as `finish_field` would give it beside all the other parts."""
    variants, codes = encode_filled(run.values, run.codes)
    order = np.argsort(np.concatenate([answer.places for answer in answers]))[: len(variants)]
    forms = CanonicalForms.joined(*(answer.forms for answer in answers)).take(order)
    is_listed = among(variants, [variant for answer in answers for variant in answer.placeholders])
    listed = Counter(variants.take(codes[np.append(is_listed, False)[codes]]).to_pylist())
    return replace(canonical_field(plan, run, codes, forms), placeholders=run.placeholders + listed)


def _by_field(pieces: list[_Variants]) -> Iterator[tuple[str, list[_Variants], pa.Array]]:
    for name in dict.fromkeys(piece.name for piece in pieces):
        of_field = [piece for piece in pieces if piece.name == name]
        yield name, of_field, pa.concat_arrays([piece.values for piece in of_field])


def _take_census(plans: Plans, shard: int, pieces: list[_Variants]) -> Iterator[Message]:
    for name, _, variants in _by_field(pieces):
        if census := kind_named(plans[name].field.type).census:
            yield report((name, census(variants)))


def _standardise(
    shared: tuple[Plans, dict[str, Counter[int]]], shard: int, pieces: list[_Variants]
) -> Iterator[Message]:
    plans, censuses = shared
    for name, of_field, variants in _by_field(pieces):
        finished = finish_variants(plans[name], variants, censuses.get(name))
        forms, end = CanonicalForms.of(variants, finished), 0
        for piece in of_field:
            start, end = end, end + len(piece.places)
            answer = forms.take(np.arange(start, end, dtype=np.int32))
            yield Message(
                "standardised",
                piece.part,
                _Standardised(name, piece.places, answer, [*finished.placeholders]),
            )
