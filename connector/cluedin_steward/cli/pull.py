from pathlib import Path

import click

from cluedin_steward.cli.options import PATH


@click.command("pull")
@click.argument("job", type=PATH)
@click.option("--out", required=True, type=PATH, metavar="FILE", help="The format follows the ending.")
def command(job: Path, out: Path) -> None:
    """Save a job's records, to work on them offline."""
    from cluedin_steward.api import connect
    from cluedin_steward.job import parse_job
    from cluedin_steward.loader.entities import load_source
    from cluedin_steward.overwriting import refuse_to_overwrite
    from cluedin_steward.publisher.data_files import check_ending, write_table

    parsed = parse_job(job)
    checked = parsed.checked()
    refuse_to_overwrite([out], parsed.files)
    check_ending(out)
    with connect() as client:
        records = load_source(checked, client)
    write_table(records, out)
    click.echo(f"Saved {len(records):,} records in {out}")
