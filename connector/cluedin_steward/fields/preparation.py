"""Turns the records' columns into each field's comparable values."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from cluedin_steward.columns.arrays import MISSING, texts
from cluedin_steward.columns.frames import ID, TEXT, text_array, text_frame
from cluedin_steward.errors import InputError
from cluedin_steward.fields.alternatives import alternatives_of
from cluedin_steward.fields.field_plan import CleanedRun, Columns, FieldPlan, plan_field, spellings_in
from cluedin_steward.fields.finishing import country_field, finish_field, with_countries
from cluedin_steward.fields.models import PinnedModel, apply_model, pin
from cluedin_steward.fields.stand_ins import without_stand_ins
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job.definition import Job
from cluedin_steward.runtime.progress import track
from cluedin_steward.runtime.workers import ThisThread, Threads, Workers

# A value that recurs is cleaned once in each part, so parts are as large as keeps every worker busy.
# The smallest hides the cost of a call into Arrow, and the largest bounds memory and shows progress.
_SMALLEST_PART, _LARGEST_PART = 20_000, 500_000


@dataclass(frozen=True)
class Cleaner:
    """All that cleaning needs besides the records. A local run, a cluster and a look-up clean through it."""

    plans: Mapping[str, FieldPlan]
    models: Mapping[str, PinnedModel]

    def clean(
        self, columns: Columns, count: int, table: int = 0, workers: Workers | None = None
    ) -> dict[str, CleanedRun]:
        """Each field of `count` records from one table of the run. A column that is left out is empty."""
        cleaned = (workers or ThisThread()).map(_clean_field, (columns, count, table), self.plans.values())
        runs = dict(zip(self.plans, cleaned, strict=True))
        if (country := country_field(self.plans)) is None:
            return runs
        return {name: with_countries(self.plans[name], run, runs[country]) for name, run in runs.items()}

    def finish(self, runs: Sequence[dict[str, CleanedRun]], workers: Workers) -> dict[str, FieldValues]:
        """The fields of a table that consists of these runs, which are emptied to save memory."""
        fields = workers.map(_finish_field, runs, self.plans.values())
        return dict(zip(self.plans, fields, strict=True))

    def with_models(self, fields: Mapping[str, FieldValues], workers: Workers) -> dict[str, FieldValues]:
        return {
            name: apply_model(field, self.models[name], workers) if name in self.models else field
            for name, field in fields.items()
        }

    def fields_of(self, frames: Sequence[pd.DataFrame], tables: Sequence[int]) -> dict[str, FieldValues]:
        """A few records from these tables, on their own: no other record's spelling changes their values."""
        runs = [
            self.clean(self.columns_of(records), len(records), table)
            for records, table in zip(frames, tables, strict=True)
        ]
        return self.with_models(self.finish(runs, ThisThread()), ThisThread())

    def columns_of(self, records: pd.DataFrame) -> dict[str, pa.Array]:
        return {name: text_array(records[name]) for plan in self.plans.values() for name in plan.columns}


def cleaner_for(records: pd.DataFrame, job: Job, *, shown: bool = False, second_table: int = 0) -> Cleaner:
    """`shown` says that the values themselves are the result, so that an ambiguous column is an error.

    `second_table` is the row at which another table starts, which may write dates and numbers its own way.
    """
    models, tables = pinned_models(job), _tables(records, second_table)
    return Cleaner({name: _plan(name, job, records, tables, shown) for name in job.fields}, models)


def prepare_fields(
    records: pd.DataFrame, job: Job, workers: Workers, *, shown: bool = False, second_table: int = 0
) -> dict[str, FieldValues]:
    """Clean a whole table. The options are those of `cleaner_for`."""
    cleaner = cleaner_for(records, job, shown=shown, second_table=second_table)
    columns, runs = cleaner.columns_of(records), []
    spans = list(_spans(_tables(records, second_table), workers.count))
    parts = ((_copy(columns, rows), len(rows), table) for table, rows in spans)
    with track("Cleaning", len(records), "records") as advance:
        for run, (_, rows) in zip(workers.map(_clean_part, cleaner, parts), spans, strict=True):
            runs.append(run)
            advance(len(rows))
    fields = without_stand_ins(cleaner.finish(runs, Threads()), cleaner.plans, columns)
    return cleaner.with_models(fields, workers)


def prepared_table(records: pd.DataFrame, job: Job, workers: Workers) -> pd.DataFrame:
    """Each record's id and a column for each field, null where the value is missing."""
    if ID in job.fields:
        raise InputError(f"The field '{ID}' would take the place of the records' ids. Give it another name.")
    fields = prepare_fields(records, job, workers, shown=True)
    everyone = np.arange(len(records), dtype=np.int32)
    columns = {name: field.all_of_records(everyone) for name, field in fields.items()}
    return text_frame({ID: text_array(records[ID]), **columns})


def pinned_models(job: Job) -> dict[str, PinnedModel]:
    return {name: pin(field.model) for name, field in job.fields.items() if field.model}


def _tables(records: pd.DataFrame, second_table: int) -> list[range]:
    return [rows for rows in (range(second_table), range(second_table, len(records))) if rows] or [range(0)]


def _plan(name: str, job: Job, records: pd.DataFrame, tables: Sequence[range], shown: bool) -> FieldPlan:
    alternatives = alternatives_of(name, job, records)
    columns = {column: text_array(records[column]) for column in job.columns_of(name)}
    by_table = [{key: values[rows.start : rows.stop] for key, values in columns.items()} for rows in tables]
    spellings = [spellings_in(table_columns, job.fields[name], alternatives) for table_columns in by_table]
    return plan_field(name, job, alternatives, records, spellings, shown)


def _spans(tables: Sequence[range], workers: int) -> Iterator[tuple[int, range]]:
    """Each part's table and rows. Even a table with no rows has a part."""
    for table, rows in enumerate(tables):
        rounds = math.ceil(len(rows) / (workers * _LARGEST_PART)) or 1
        size = max(math.ceil(len(rows) / (workers * rounds)), _SMALLEST_PART)
        yield from ((table, rows[start : start + size]) for start in range(0, len(rows) or 1, size))


def _copy(columns: Columns, rows: range) -> Columns:
    """Not a slice, which would take its whole column to a cluster's worker when pickled."""
    return {name: pa.concat_arrays([values[rows.start : rows.stop]]) for name, values in columns.items()}


def _clean_part(cleaner: Cleaner, part: tuple[Columns, int, int]) -> dict[str, CleanedRun]:
    return cleaner.clean(*part)


def _clean_field(part: tuple[Columns, int, int], plan: FieldPlan) -> CleanedRun:
    columns, count, table = part
    if not any(name in columns for name in plan.columns):
        return CleanedRun(texts([]), np.full(count, MISSING, np.int32), None, Counter(), None)
    return plan.clean({name: columns.get(name) or pa.nulls(count, TEXT) for name in plan.columns}, table)


def _finish_field(runs: Sequence[dict[str, CleanedRun]], plan: FieldPlan) -> FieldValues:
    return finish_field(plan, [run.pop(plan.name) for run in runs])
