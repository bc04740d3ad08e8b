"""Turns the records' columns into each field's comparable values."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from cluedin_steward.columns.frames import ID, text_array, text_frame
from cluedin_steward.errors import InputError
from cluedin_steward.fields.alternatives import alternatives_of
from cluedin_steward.fields.field_plan import CleanedRun, Columns, FieldPlan, plan_field, spellings_in
from cluedin_steward.fields.finishing import country_field, finish_field, with_countries
from cluedin_steward.fields.models import PinnedModel, apply_model, pin
from cluedin_steward.fields.stand_ins import without_stand_ins
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job.definition import Job
from cluedin_steward.runtime.progress import track
from cluedin_steward.runtime.workers import Threads, Workers

# Large enough to hide the cost of a call into Arrow, and small enough to share out and to show progress.
_PART_SIZE = 100_000


def prepare_fields(
    records: pd.DataFrame, job: Job, workers: Workers, *, shown: bool = False, second_table: int = 0
) -> dict[str, FieldValues]:
    """`shown` says that the values themselves are the result, so that an ambiguous column is an error.

    `second_table` is the row at which another table starts, which may write dates and numbers its own way.
    """
    models = pinned_models(job)
    columns = {name: text_array(records[name]) for name in job.compared_columns}
    plans = plan_fields(records, job, shown=shown, second_table=second_table)
    runs = _clean(plans, columns, _tables(records, second_table), workers)
    countries = runs[country] if (country := country_field(plans)) else None

    def finish(_: None, plan: FieldPlan) -> FieldValues:
        of_field = runs.pop(plan.name)
        if countries:
            of_field = [with_countries(plan, *both) for both in zip(of_field, countries, strict=True)]
        return finish_field(plan, of_field)

    fields = {values.name: values for values in Threads().map(finish, None, plans.values())}
    written = {name: [columns[column] for column in plan.columns] for name, plan in plans.items()}
    fields = without_stand_ins(fields, written)
    return fields | {name: apply_model(fields[name], model, workers) for name, model in models.items()}


def prepared_table(records: pd.DataFrame, job: Job, workers: Workers) -> pd.DataFrame:
    """Each record's id and a column for each field, null where the value is missing."""
    if ID in job.fields:
        raise InputError(f"The field '{ID}' would take the place of the records' ids. Give it another name.")
    fields = prepare_fields(records, job, workers, shown=True)
    everyone = np.arange(len(records), dtype=np.int32)
    columns = {name: field.all_of_records(everyone) for name, field in fields.items()}
    return text_frame({ID: text_array(records[ID]), **columns})


def plan_fields(
    records: pd.DataFrame, job: Job, *, shown: bool = False, second_table: int = 0
) -> dict[str, FieldPlan]:
    return {name: _plan(name, job, records, _tables(records, second_table), shown) for name in job.fields}


def pinned_models(job: Job) -> dict[str, PinnedModel]:
    return {name: pin(field.model) for name, field in job.fields.items() if field.model}


def _tables(records: pd.DataFrame, second_table: int) -> list[range]:
    return [rows for rows in (range(second_table), range(second_table, len(records))) if rows] or [range(1)]


def _plan(name: str, job: Job, records: pd.DataFrame, tables: Sequence[range], shown: bool) -> FieldPlan:
    alternatives = alternatives_of(name, job, records)
    columns = {column: text_array(records[column]) for column in job.columns_of(name)}
    by_table = [{key: values[rows.start : rows.stop] for key, values in columns.items()} for rows in tables]
    spellings = [spellings_in(table_columns, job.fields[name], alternatives) for table_columns in by_table]
    return plan_field(name, job, alternatives, records, spellings, shown)


def _clean(
    plans: dict[str, FieldPlan], columns: Columns, tables: Sequence[range], workers: Workers
) -> dict[str, list[CleanedRun]]:
    spans = [
        (table, rows[start : start + _PART_SIZE])
        for table, rows in enumerate(tables)
        for start in range(0, len(rows), _PART_SIZE)
    ]

    def parts() -> Iterator[tuple[str, int, Columns]]:
        for name, plan in plans.items():
            for table, rows in spans:
                # A copy, because a pickled slice would take its whole column to a cluster's worker.
                copies = {
                    key: pa.concat_arrays([columns[key][rows.start : rows.stop]]) for key in plan.columns
                }
                yield name, table, copies

    runs: dict[str, list[CleanedRun]] = {name: [] for name in plans}
    with track("Cleaning", sum(map(len, tables)) * len(plans), "values") as advance:
        outcomes = workers.map(_clean_part, plans, parts())
        for run, name in zip(outcomes, (name for name in plans for _ in spans), strict=True):
            runs[name].append(run)
            advance(run.size)
    return runs


def _clean_part(plans: dict[str, FieldPlan], part: tuple[str, int, Columns]) -> CleanedRun:
    name, table, columns = part
    return plans[name].clean(columns, table)
