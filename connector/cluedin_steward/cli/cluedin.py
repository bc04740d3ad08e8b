"""The commands that read or change CluedIn, and do no matching."""

from pathlib import Path
from typing import Any

import click

from cluedin_steward.cli.options import PATH
from cluedin_steward.runtime.progress import log


@click.command("check")
@click.argument("job", type=PATH)
def check_command(job: Path) -> None:
    """Check a job, the login, and the keys that it names."""
    from cluedin_steward.api import connect
    from cluedin_steward.decisions.decisions import read_verdicts
    from cluedin_steward.job import load_job
    from cluedin_steward.loader.entities import check_source
    from cluedin_steward.publisher.labels import check_label_key

    checked = load_job(job)
    if checked.decisions:
        read_verdicts(checked.decisions)
    click.echo(f"{job} is a valid job.")
    if checked.source is None:
        click.echo("It has no source, so it is for files, and CluedIn was not contacted.")
        return
    with connect() as client:
        count = check_source(checked, client)
        is_in_a_vocabulary = check_label_key(checked, client) if checked.name else None
    click.echo(f"The login works at {client.settings.graphql_url}")
    click.echo(
        f"The source has {f'{count:,} ' if count else ''}records, and every column that the job names."
    )
    if is_in_a_vocabulary:
        click.echo(f"The key for the labels, {checked.label_property}, is in a vocabulary and is not mapped.")
    elif is_in_a_vocabulary is not None:
        log.warning(
            "No vocabulary has the key %s. Create it as Text before labels are written, so that stewards "
            "can filter by it.",
            checked.label_property,
        )


@click.command("pull")
@click.argument("job", type=PATH)
@click.option("--out", required=True, type=PATH, metavar="FILE", help="The format follows the ending.")
def pull_command(job: Path, out: Path) -> None:
    """Save a job's records, to work on them offline."""
    from cluedin_steward.api import connect
    from cluedin_steward.disk.user_files import refuse_to_overwrite
    from cluedin_steward.job import parse_job
    from cluedin_steward.loader.entities import load_source
    from cluedin_steward.publisher.table_files import check_ending, write_table

    parsed = parse_job(job)
    checked = parsed.checked()
    refuse_to_overwrite([out], parsed.files)
    check_ending(out)
    with connect() as client:
        records = load_source(checked, client)
    write_table(records, out)
    click.echo(f"Saved {len(records):,} records in {out}")


@click.command("retract")
@click.argument("job", type=PATH)
@click.option("--write", is_flag=True, help="Remove them. Without this, only the plan is shown.")
@click.option("--out", type=PATH, metavar="FILE", help="Save the whole plan, as CSV.")
def retract_command(job: Path, write: bool, out: Path | None) -> None:
    """Remove every label that a job wrote."""
    from cluedin_steward.disk.atomic import replacing
    from cluedin_steward.disk.user_files import refuse_to_overwrite
    from cluedin_steward.job import parse_job
    from cluedin_steward.publisher.labels import retract
    from cluedin_steward.publisher.table_files import write_report_csv

    parsed = parse_job(job)
    refuse_to_overwrite([out], parsed.files)
    plan = retract(parsed, write=write)
    click.echo(plan)
    if out:
        with replacing(out) as temporary:
            write_report_csv(plan.changes, temporary)


@click.command("merge")
@click.argument("job", type=PATH)
@click.option("--write", is_flag=True, help="Merge the records. Without it, only show the plan.")
@click.option("--decisions", type=PATH, metavar="FILE", help="Stewards' verdicts, in place of the job's.")
@click.option("--audit", type=PATH, metavar="FILE", help="The audit file. Default: beside the decisions.")
@click.option("--resend", is_flag=True, help="Also send merges that CluedIn accepted and then dropped.")
@click.option("--include-bulk", is_flag=True, help="Also merge the groups that were confirmed in bulk.")
def merge_command(job: Path, write: bool, **options: Any) -> None:
    """Merge, in CluedIn, the records that `same` verdicts join."""
    from cluedin_steward.publisher.merge import merge

    plan = merge(job, write=write, show=click.echo, **options)
    if write:
        click.echo(f"Sets merged: {len(plan.merged):,}.")
    elif plan.ready:
        click.echo("Nothing was changed. Add --write to merge.")
