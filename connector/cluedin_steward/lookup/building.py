"""Makes an index from a table and a job."""

from os import PathLike
from typing import Any

from cluedin_steward.engines import is_distributed
from cluedin_steward.errors import InputError
from cluedin_steward.frames import ID
from cluedin_steward.job import JobSource, parse_job
from cluedin_steward.lookup.by_rules import RuleSearch
from cluedin_steward.lookup.contents import Contents, check_record_count
from cluedin_steward.lookup.known import KnownRecords
from cluedin_steward.lookup.learned import learn_table
from cluedin_steward.lookup.reader import settle_reader
from cluedin_steward.lookup.record_index import RecordIndex
from cluedin_steward.matcher.stages import given_score, infer, with_fields_of
from cluedin_steward.overwriting import named_files
from cluedin_steward.progress import log
from cluedin_steward.run_decisions import verdicts_that_hold
from cluedin_steward.run_inputs import job_for, read_selection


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
    table, job = selection.records, job_for(job, decisions, selection)
    verdicts = verdicts_that_hold(job, table)
    check_record_count(len(table))
    log.info("Indexing %s records", f"{len(table):,}")
    inferred = None if job.fields else infer(job, table)
    job = with_fields_of(inferred, job)
    if not job.fields:
        raise InputError("No column of these records can be compared. Give a job that names their fields.")
    reader, cleaned = settle_reader(table, job)
    contents = Contents(
        job,
        tuple(table.columns[1:]),
        str(id or ID),
        None if selection.has_real_ids else len(table),
        reader,
        RuleSearch(job),
        learn_table(given_score(job, inferred), job.entity, cleaned, verdicts),
        KnownRecords(()),
    )
    return RecordIndex(contents.holding(cleaned), inputs)
