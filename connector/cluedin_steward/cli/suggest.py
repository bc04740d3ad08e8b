from pathlib import Path

import click

from cluedin_steward.cli.options import PATH, file_options
from cluedin_steward.errors import InputError


@click.command("suggest")
@click.argument("file", type=PATH, required=False)
@click.option("--entity-type", metavar="TYPE", help="Read these records from CluedIn, in place of a file.")
@click.option(
    "--job", "job_file", type=PATH, metavar="JOB", help="Keep this job, and learn its weights anew."
)
@click.option("--decisions", type=PATH, metavar="FILE", help="Stewards' verdicts, to improve the weights.")
@file_options
def command(
    file: Path | None,
    entity_type: str | None,
    job_file: Path | None,
    decisions: Path | None,
    id_column: str | None,
    sheet: str | None,
    encoding: str | None,
) -> None:
    """Print a commented job, worked out from the records."""
    from cluedin_steward.job import load_job
    from cluedin_steward.suggestion import job_as_yaml, job_name, suggest

    if file is not None and entity_type is not None:
        raise InputError("Give a FILE or --entity-type, not both.")
    job = load_job(job_file)
    if entity_type is not None:
        kept = (
            job.source.model_dump(include={"page_size", "include", "edges"}, exclude_unset=True)
            if job.source
            else {}
        )
        source = load_job({"source": {**kept, "entity_type": entity_type}}).source
        job = job.model_copy(update={"source": source})
    if file is not None:
        records, origin = file, file.name.split(".")[0]
    elif job.source is not None:
        from cluedin_steward.api import connect
        from cluedin_steward.loader.entities import load_source

        with connect() as client:
            records, origin = load_source(job, client), job.source.entity_type or ""
    else:
        raise InputError("Say which records to read: a FILE, --entity-type TYPE, or a --job with a source.")
    job = suggest(records, job, id=id_column, decisions=decisions, sheet=sheet, encoding=encoding)
    click.echo(job_as_yaml(job.model_copy(update={"name": job.name or job_name(origin)})), nl=False)
