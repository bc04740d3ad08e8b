"""Reads what a run is given: its tables, and the job's decisions."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from cluedin_steward.errors import InputError
from cluedin_steward.job import Job, JobSource, load_job, parse_job
from cluedin_steward.loader.files import read_table
from cluedin_steward.loader.records import as_records, id_of_second_table
from cluedin_steward.loader.references import read_crosswalks
from cluedin_steward.matcher.selection import Selection, select_across, select_all

FilePath = str | PathLike[str]


def read_selection(
    records: Any, job: JobSource, id: str | None, sheet: str | None, encoding: str | None
) -> Selection:
    """All the records of a frame or a file."""
    return select_records(id, as_table(records, sheet, encoding, expected_columns(job, id)))


def as_table(source: Any, sheet: str | None, encoding: str | None, expected: list[str]) -> Any:
    is_file = isinstance(source, str | PathLike)
    return read_table(source, sheet=sheet, encoding=encoding, expected=expected) if is_file else source


def select_records(id: str | None, table: Any, other: Any = None) -> Selection:
    selection = select_all(*as_records(table, id))
    if other is None:
        return selection
    return select_across(selection, select_all(*as_records(other, id_of_second_table(id, other))))


def with_references(selection: Selection, job: Job) -> Selection:
    return replace(selection, crosswalks=read_crosswalks(job, selection.records))


def described_input(records: Any, against: Any, **options: str | None) -> dict[str, str]:
    """The files that a run read and how, by the names of the command's options."""
    tables = {"file": records, "against": against}
    files = {name: table for name, table in tables.items() if isinstance(table, str | PathLike)}
    paths = {name: str(Path(file).expanduser().absolute()) for name, file in files.items()}
    return paths | {name: value for name, value in options.items() if value}


def expected_columns(job: JobSource, id: str | None) -> list[str]:
    """The headers to look for in a file. A job's mistakes wait, to be reported with its unknown columns."""
    valid = parse_job(job).if_valid
    columns = list(valid.compared_columns) if valid else []
    return [*columns, id] if id else columns


def with_decisions(job: Job, decisions: FilePath | None) -> Job:
    if decisions is None:
        return job
    if not isinstance(decisions, str | PathLike):
        raise InputError(
            f"`decisions` is the path of a file, not a {type(decisions).__name__}. "
            "Save verdicts there with `steward.decide`."
        )
    return job.model_copy(update={"decisions": Path(decisions).expanduser()})


def job_for(source: JobSource, decisions: FilePath | None, selection: Selection) -> Job:
    job = with_decisions(load_job(source, selection.shared_columns), decisions)
    if job.decisions is not None and not selection.has_real_ids:
        raise InputError("Decisions refer to records by id. Name a column of unique ids with --id.")
    return job
