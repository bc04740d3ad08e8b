"""A file, a dict or a Job -> a checked Job, and back to plain data."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cluedin_steward.columns.names import column_key, find_column
from cluedin_steward.disk.user_files import decode, read_bytes, without_code_fence
from cluedin_steward.errors import InputError, JobError
from cluedin_steward.job.checks import check_columns_exist, check_meaning
from cluedin_steward.job.definition import Job
from cluedin_steward.job.origin import Mistake, Origin, Part
from cluedin_steward.job.structure import Validated, validate


@dataclass(frozen=True)
class ParsedJob:
    """A job that has been read once, with its mistakes. They wait, to be reported with unknown columns."""

    origin: Origin
    validated: Validated
    unreadable: JobError | None = None

    @property
    def if_valid(self) -> Job | None:
        return None if self.validated.mistakes else self.validated.job

    @property
    def id_column(self) -> str | None:
        return self.validated.job.id if self.validated.job else None

    @property
    def files(self) -> tuple[Path, ...]:
        """The job's own file and its decisions file, which no output may replace."""
        job = self.validated.job
        return tuple(filter(None, [self.origin.file, job.decisions if job else None]))

    def checked(self, columns: Sequence[str] | None = None) -> Job:
        if self.unreadable:
            raise self.unreadable
        data, job, mistakes, bad_values = self.validated
        if columns is not None:
            mistakes = [*mistakes, *check_columns_exist(Part(data), list(columns))]
        if mistakes or job is None:
            explained = {mistake.place for mistake in mistakes}
            raise self.origin.error(
                [*mistakes, *(each for each in bad_values if each.place not in explained)]
            )
        return job if columns is None else _spelt_as(job, list(columns))


JobSource = Job | ParsedJob | str | os.PathLike[str] | Mapping[str, Any] | None


def load_job(source: JobSource, columns: Sequence[str] | None = None) -> Job:
    """Read and check a job. Raises JobError, which lists every mistake.

    With `columns`, the job's columns must be among them, and come back spelt as they are there.
    """
    return parse_job(source).checked(columns)


def parse_job(source: JobSource) -> ParsedJob:
    """Read a job without raising its mistakes. Pass the result on, since a pipe cannot be read again."""
    if isinstance(source, ParsedJob):
        return source
    try:
        data, origin, mistakes = _read(source)
    except InputError as error:
        origin = Origin(Path(source).expanduser() if isinstance(source, str | os.PathLike) else None)
        unreadable = error if isinstance(error, JobError) else JobError(str(error))
        return ParsedJob(origin, Validated(None, None, [], []), unreadable)
    validated = validate(data, origin)
    mistakes += [*validated.mistakes, *check_meaning(Part(validated.data))]
    if job := validated.job:
        job._origin = origin
        if origin.file and not isinstance(source, Job):
            job = with_paths_from(_folder_of(origin.file), job)
    return ParsedJob(origin, validated._replace(job=job, mistakes=mistakes))


def with_paths_from(folder: Path, job: Job) -> Job:
    """The job with the paths in it made absolute."""
    changes: dict[str, Any] = {"decisions": folder / job.decisions.expanduser()} if job.decisions else {}
    if folders := {name: str(folder / path.expanduser()) for name, path in job.referenced_folders.items()}:
        changes["references"] = job.references | folders
    return job.model_copy(update=changes)


def with_apart_names_resolved(job: Job) -> Job:
    """The job, with each column that `keep_apart` names replaced by the field that was inferred from it."""
    if not job.keep_apart:
        return job
    by_key = {column_key(column): name for name in job.fields for column in job.columns_of(name)}
    by_key |= {column_key(name): name for name in job.fields}
    remedy = f"The inferred fields are: {', '.join(job.fields)}. `steward suggest` prints a job to edit."
    mistakes = [
        Mistake(("keep_apart", at), f"'keep_apart' names '{name}', which is not compared. {remedy}")
        for at, name in enumerate(job.keep_apart)
        if column_key(name) not in by_key
    ]
    if mistakes:
        raise job._origin.error(mistakes)
    return job.model_copy(update={"keep_apart": tuple(by_key[column_key(name)] for name in job.keep_apart)})


def dump_job(job: Job) -> dict[str, Any]:
    """Plain data that `load_job` reads back. It holds only the keys that were given."""
    return job.model_dump(mode="json", exclude_unset=True)


def require_writable(job: Job) -> None:
    """Raises unless the job is complete enough to write labels.

    Labels must mean the same from night to night, so nothing about a job that writes is inferred.
    """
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
    content = read_bytes(path, syntax.MAX_BYTES + 1)
    if len(content) > syntax.MAX_BYTES:
        raise JobError(
            f"{path} is over {syntax.MAX_BYTES:,} bytes, the limit for a job. Is it a file of records?"
        )
    origin = Origin(path)
    data, mistakes = syntax.parse(without_code_fence(decode(content, path)), origin)
    return data, origin, mistakes


def _folder_of(file: Path) -> Path:
    """The folder that a job's paths start from: its file's, or the working one if it came through a pipe."""
    is_stream = not file.is_file() or file.absolute().parent in (Path("/dev"), Path("/dev/fd"))
    return Path.cwd() if is_stream else file.absolute().parent


def _spelt_as(job: Job, columns: Sequence[str]) -> Job:
    fields = dict(job.fields)
    for name, field in job.fields.items():
        spelt = tuple(find_column(column, columns) for column in job.columns_of(name))
        if field.any_of:
            any_of = tuple(
                tuple(find_column(column, columns) for column in alternative) for alternative in field.any_of
            )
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
    if job.references:
        changes["references"] = {find_column(name, columns): to for name, to in job.references.items()}
    if job.survivorship:
        changes["survivorship"] = job.survivorship.spelt_as(columns)
    return job.model_copy(update=changes)
