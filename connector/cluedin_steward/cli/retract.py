from pathlib import Path

import click

from cluedin_steward.cli.options import PATH


@click.command("retract")
@click.argument("job", type=PATH)
@click.option("--write", is_flag=True, help="Remove them. Without this, only the plan is shown.")
@click.option("--out", type=PATH, metavar="FILE", help="Save the whole plan, as CSV.")
def command(job: Path, write: bool, out: Path | None) -> None:
    """Remove every label that a job wrote."""
    from cluedin_steward.atomic import replacing
    from cluedin_steward.job import parse_job
    from cluedin_steward.overwriting import refuse_to_overwrite
    from cluedin_steward.publisher.csv_reports import write_report_csv
    from cluedin_steward.publisher.labels import retract

    parsed = parse_job(job)
    refuse_to_overwrite([out], parsed.files)
    plan = retract(parsed, write=write)
    click.echo(plan)
    if out:
        with replacing(out) as draft:
            write_report_csv(plan.changes, draft)
