"""A file, a dict or a Job -> a checked Job, and back to plain data."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from cluedin_steward.column_names import column_key, find_column
from cluedin_steward.errors import InputError, JobError
from cluedin_steward.job.checks import check_columns_exist, check_meaning
from cluedin_steward.job.model import Job
from cluedin_steward.job.origin import Mistake, Origin
from cluedin_steward.job.part import Part
from cluedin_steward.job.structure import Structure
from cluedin_steward.user_files import decode, read_bytes, without_code_fence

JobSource = Job | str | os.PathLike[str] | Mapping[str, Any] | None


def load_job(source: JobSource, columns: Sequence[str] | None = None) -> Job:
    """Read and check a job. Raises JobError, which lists every mistake.

    With `columns`, the job's columns must be among them, and come back spelt as they are there.
    """
    data, origin, mistakes = _read(source)
    structure = Structure(data, origin)
    mistakes += _mistakes_in(structure, columns)
    if mistakes or structure.job is None:
        raise origin.error(mistakes)
    job = structure.job
    job._origin = origin
    if job.decisions and origin.file and not isinstance(source, Job):
        job = job.model_copy(update={"decisions": origin.file.absolute().parent / job.decisions.expanduser()})
    return job if columns is None else _spelt_as(job, list(columns))


def check_columns(job: Job, columns: Sequence[str]) -> Job:
    """The job with its columns spelt as in `columns`. Raises JobError for those that are not there."""
    return load_job(job, columns)


def dump_job(job: Job) -> dict[str, Any]:
    """Plain data that `load_job` reads back. It holds only the keys that were given."""
    return job.model_dump(mode="json", exclude_unset=True, by_alias=True)


def require_writable(job: Job) -> None:
    """Labels must mean the same from night to night, so nothing about a job that writes is inferred."""
    needs = {
        "a 'name', which tells its labels from other jobs'": job.name,
        "'fields'": job.fields,
        "'rules' or a 'score' section": job.rules or job.score,
    }
    remedy = "`steward suggest` prints a complete job."
    lacking = [what for what, given in needs.items() if not given]
    if lacking:
        raise job._origin.error(
            Mistake((), f"To write to CluedIn, the job needs {what}. {remedy}") for what in lacking
        )


def _read(source: JobSource) -> tuple[Any, Origin, list[Mistake]]:
    if isinstance(source, Job):
        return source, source._origin, []
    if source is None or isinstance(source, Mapping):
        return source, Origin(), []
    if not isinstance(source, str | os.PathLike):
        raise JobError(f"A job is a Job, a dict or the path of a YAML file, not a {type(source).__name__}.")
    if "\n" in str(source):
        raise JobError(
            "A job given as text is the path of its file. Save the YAML and pass the path, or a dict."
        )
    from cluedin_steward.job import syntax

    path = Path(source).expanduser()
    if path.is_fifo():
        raise JobError(
            f"{path} is a pipe, which can be read only once. Save the job to a file, and name that."
        )
    try:
        content = read_bytes(path, syntax.MAX_BYTES + 1)
    except InputError as error:
        raise JobError(str(error)) from None
    if len(content) > syntax.MAX_BYTES:
        raise JobError(
            f"{path} is over {syntax.MAX_BYTES:,} bytes, the limit for a job. Is it a file of records?"
        )
    origin = Origin(path)
    data, mistakes = syntax.parse(without_code_fence(decode(content, path)), origin)
    return data, origin, mistakes


def _mistakes_in(structure: Structure, columns: Sequence[str] | None) -> list[Mistake]:
    job = Part(structure.data)
    mistakes = [*structure.mistakes, *check_meaning(job)]
    if columns is not None:
        mistakes += check_columns_exist(job, list(columns))
    explained = {mistake.place for mistake in mistakes}
    return mistakes + [mistake for mistake in structure.bad_values if mistake.place not in explained]


def _spelt_as(job: Job, columns: Sequence[str]) -> Job:
    fields = dict(job.fields)
    for name, field in job.fields.items():
        spelt = tuple(find_column(column, columns) for column in job.columns_of(name))
        if field.any_of:
            any_of = tuple(tuple(find_column(column, columns) for column in own) for own in field.any_of)
            fields[name] = field.model_copy(update={"any_of": any_of})
        elif spelt != job.columns_of(name):
            fields[name] = field.model_copy(update={"column": spelt})
    changes: dict[str, Any] = {"fields": fields} if fields != job.fields else {}
    if job.source and job.source.include:
        # A file need not have the columns that the job loads from CluedIn for its reports.
        by_key = {column_key(column): column for column in columns}
        include = [
            name if name in columns else by_key.get(column_key(name), name) for name in job.source.include
        ]
        changes["source"] = job.source.model_copy(update={"include": tuple(include)})
    return job.model_copy(update=changes)
