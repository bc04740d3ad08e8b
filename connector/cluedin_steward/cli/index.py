from pathlib import Path
from typing import Any

import click

from cluedin_steward.cli.options import PATH, file_options
from cluedin_steward.errors import InputError


@click.command("index")
@click.argument("file", type=PATH, required=False)
@click.option("--job", type=PATH, metavar="JOB", help="The job file. With none, records are scored.")
@click.option("--out", type=PATH, metavar="INDEX", required=True, help="The file to save the index in.")
@click.option("--decisions", type=PATH, metavar="FILE", help="Stewards' verdicts, to improve the weights.")
@file_options
def command(file: Path | None, job: Path | None, out: Path, id_column: str | None, **options: Any) -> None:
    """Save an index of known records, for `steward look-up`.

    With no FILE, the records are loaded from the job's source in CluedIn.
    """
    from cluedin_steward.job import load_job, parse_job
    from cluedin_steward.lookup.building import index
    from cluedin_steward.lookup.index_file import check_destination

    parsed = parse_job(job)
    check_destination(out, [file, options["decisions"], *parsed.files])
    records: Any = file
    if file is None:
        from cluedin_steward.api import connect
        from cluedin_steward.loader.entities import load_source

        if (checked := load_job(parsed)).source is None:
            raise InputError("Say which records to index: a FILE, or a --job with a source.")
        with connect() as client:
            records = load_source(checked, client)
    made = index(records, parsed, id=id_column, **options)
    made.save(out)
    click.echo(f"{made}\nSaved in {out}")
