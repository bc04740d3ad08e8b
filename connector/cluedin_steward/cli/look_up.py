"""The commands that make an index and look records up in it."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from cluedin_steward.cli.options import PATH, PORT, file_options, host_option
from cluedin_steward.errors import InputError


@click.command("index")
@click.argument("file", type=PATH, required=False)
@click.option("--job", type=PATH, metavar="JOB", help="The job file. With none, records are scored.")
@click.option("--out", type=PATH, metavar="INDEX", required=True, help="The file to save the index in.")
@click.option("--decisions", type=PATH, metavar="FILE", help="Stewards' verdicts, to improve the weights.")
@file_options
def index_command(
    file: Path | None, job: Path | None, out: Path, id_column: str | None, **options: Any
) -> None:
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


@click.command("look-up")
@click.argument("index", type=PATH)
@click.argument("values", nargs=-1, required=True, metavar="COLUMN=VALUE...")
@click.option(
    "--limit", type=click.IntRange(min=1), default=5, show_default=True, metavar="N", help="The most to show."
)
@click.option("--json", "as_json", is_flag=True, help="Print the candidates as JSON, for a program to read.")
def look_up_command(index: Path, values: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Find the known records that are most like a new one.

    INDEX is a file that `--index` or `steward index` made. Give any of its fields or columns.
    """
    record = _record(values)
    from cluedin_steward.lookup.record_index import open_index

    found = open_index(index).look_up(record, limit).to_dict("records")
    if as_json:
        click.echo(json.dumps(found, ensure_ascii=False, indent=2))
    elif not found:
        click.echo("No known record is like this one.")
    else:
        heading = "entity_id" if "entity_id" in found[0] else "id"
        ids = [_printable(each[heading]) for each in found]
        width = max(map(len, [heading, *ids]))
        click.echo(f"{heading:{width}}  score  action  reason")
        for shown, each in zip(ids, found, strict=True):
            records = f" [{', '.join(map(_printable, each['ids']))}]" if "ids" in each else ""
            click.echo(f"{shown:{width}}  {each['score']:.3f}  {each['action']:6}  {each['reason']}{records}")


def _printable(id: str) -> str:
    return id if id.isprintable() else repr(id)


def _record(values: tuple[str, ...]) -> dict[str, str]:
    record = {}
    for given in values:
        column, equals, value = given.partition("=")
        if not equals or not column.strip():
            raise InputError(
                f"'{given}' is not COLUMN=VALUE. Put quotes around a value with spaces: name=\"Ada Hall\""
            )
        if column in record:
            raise InputError(f"The column '{column}' is given twice. Leave one out.")
        record[column] = value
    return record


@click.command("serve")
@click.argument("index", type=PATH)
@host_option
@click.option("--port", type=PORT, default=8410, show_default=True, help="0 for any free one.")
@click.option(
    "--processes",
    type=click.IntRange(1, 64),
    default=lambda: min(os.cpu_count() or 1, 2),
    metavar="N",
    help="How many look-ups run at once. Each holds the index in memory. Default: 2.",
)
def serve_command(index: Path, host: str, port: int, processes: int) -> None:
    """Answer look-ups over HTTP.

    INDEX is a file that `--index` or `steward index` made, and is read again whenever it is renewed.
    Callers need the key that is in STEWARD_API_KEY.
    """
    from cluedin_steward.service.app import look_up_server

    server = look_up_server(index, host, port, processes)
    with suppress(KeyboardInterrupt):
        click.echo(server.address)
        server.serve_forever()
