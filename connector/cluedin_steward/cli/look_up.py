import json
from pathlib import Path

import click

from cluedin_steward.cli.options import PATH
from cluedin_steward.errors import InputError


@click.command("look-up")
@click.argument("index", type=PATH)
@click.argument("values", nargs=-1, required=True, metavar="COLUMN=VALUE...")
@click.option(
    "--limit", type=click.IntRange(min=1), default=5, show_default=True, metavar="N", help="The most to show."
)
@click.option("--json", "as_json", is_flag=True, help="Print the candidates as JSON, for a program to read.")
def command(index: Path, values: tuple[str, ...], limit: int, as_json: bool) -> None:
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
