"""Makes an index from a table and a job, or from a run."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from cluedin_steward.columns.frames import ID, text_array
from cluedin_steward.disk.user_files import named_files
from cluedin_steward.engines import is_distributed
from cluedin_steward.errors import InputError
from cluedin_steward.fields.references import Crosswalks, with_entity_ids
from cluedin_steward.fields.values import values_at
from cluedin_steward.golden.golden_tables import GoldenTables
from cluedin_steward.golden.survival import lone_values
from cluedin_steward.job import Job, JobSource, parse_job
from cluedin_steward.lookup.by_rules import RuleSearch
from cluedin_steward.lookup.by_score import Learned, learn_table
from cluedin_steward.lookup.contents import Contents, check_record_count
from cluedin_steward.lookup.known import CleanedRecords, KnownRecords, Shown, ValueSources, as_one_text
from cluedin_steward.lookup.reader import settle_reader
from cluedin_steward.lookup.record_index import RecordIndex
from cluedin_steward.matcher.stages import given_score, infer, with_fields_of
from cluedin_steward.publisher.run import Run
from cluedin_steward.run_inputs import job_for, read_selection, verdicts_that_hold, with_references
from cluedin_steward.runtime.progress import log

_NO_FIELDS = "No column of these records can be compared. Give a job that names their fields."


def index(
    records: Any,
    job: JobSource = None,
    *,
    id: str | None = None,
    decisions: str | PathLike[str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> RecordIndex:
    """Make an index of known records, in which new ones can be looked up before they are created.

    Args:
        records: A pandas frame, rows as dicts, or the path of a file.
        job: A Job, the path of a job file, or a dict. With none, the fields and weights are worked out.
        id: The column that identifies a record. By default a column or index named `id`, else row numbers.
        decisions: A decisions file, in place of the job's. Its verdicts improve the weights.
        sheet: The sheet to read, if `records` is a workbook.
        encoding: The encoding of a text file, if it is not UTF-8, UTF-16 or Windows-1252.
    """
    if is_distributed(records):
        raise InputError(
            "An index is made on this machine. Pass frame.toPandas() for Spark or frame.compute() for Dask."
        )
    job = parse_job(job)
    inputs = named_files(records, decisions, *job.files)
    id = id or job.id_column
    selection = read_selection(records, job, id, sheet, encoding)
    job = job_for(job, decisions, selection)
    selection, verdicts = with_references(selection, job), verdicts_that_hold(job, selection.records)
    table = selection.compared
    check_record_count(len(table))
    log.info("Indexing %s records", f"{len(table):,}")
    inferred = None if job.fields else infer(job, table)
    job = with_fields_of(inferred, job)
    if not job.fields:
        raise InputError(_NO_FIELDS)
    sources: ValueSources = {name: ((name,),) for name in job.compared_columns}
    shown = Shown.alone(text_array(table[ID]), {name: text_array(table[name]) for name in sources}, sources)
    learn = partial(learn_table, given_score(job, inferred), job.entity, verdicts=verdicts)
    contents = _contents(table, job, id, selection.has_real_ids, shown, sources, learn)
    return RecordIndex(replace(contents, entity_ids=_entity_ids(selection.crosswalks)), inputs)


def index_of_run(run: Run) -> RecordIndex:
    """An index that knows the run's entities, and scores as the run did."""
    if run.cluster_tables:
        raise InputError(
            "An index is made on this machine. Match frame.toPandas() or frame.compute() for it."
        )
    job, table = run.job, with_entity_ids(run.records, run.crosswalks)
    if not job.fields:
        raise InputError(_NO_FIELDS)
    check_record_count(len(table))
    log.info("Indexing %s records", f"{len(table):,}")
    shown, sources = _shown_of_run(run)
    learn = partial(learn_table, given_score(run.given_job, run.inferred), job.entity, score=job.score)
    id = run.input.get("id")
    contents = _contents(table, job, id, run.has_real_ids, shown, sources, learn)
    return RecordIndex(replace(contents, has_entities=True, entity_ids=_entity_ids(run.crosswalks)))


def _entity_ids(crosswalks: Crosswalks) -> dict[str, dict[str, str]]:
    return {column: dict(table.itertuples(index=False)) for column, table in crosswalks.items()}


def _shown_of_run(run: Run) -> tuple[Shown, ValueSources]:
    tables = GoldenTables(run, run.entity_memory)
    (_, entity_ids), *golden = ((name, text_array(values)) for name, values in tables.golden().items())
    entities = tables.entities
    of_members = lone_values(tables.records, entities.members, tables.rules)
    places = np.full(len(run.records), -1)
    places[entities.members] = np.arange(len(entities.members))
    shown = Shown(
        entity_ids.take(entities.of_record),
        as_one_text(values for _, values in golden).take(entities.of_record),
        values_at(as_one_text(of_members.values()), places).fill_null(""),
    )
    return shown, {
        name: tables.rules.sources_of(heading) for (name, _), heading in zip(golden, of_members, strict=True)
    }


def _contents(
    table: pd.DataFrame,
    job: Job,
    id: str | None,
    has_real_ids: bool,
    shown: Shown,
    sources: ValueSources,
    learn: Callable[[CleanedRecords], Learned],
) -> Contents:
    reader, cleaned = settle_reader(table, job, shown)
    columns, last_row_number = tuple(table.columns[1:]), None if has_real_ids else len(table)
    parts = reader, RuleSearch(job), learn(cleaned), KnownRecords(()), sources
    return Contents(job, columns, str(id or ID), last_row_number, *parts).with_only(cleaned)
