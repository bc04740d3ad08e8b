from pathlib import Path
from typing import Any

import click

from cluedin_steward.cli.options import PATH


@click.command("merge")
@click.argument("job", type=PATH)
@click.option("--write", is_flag=True, help="Merge the records. Without it, only show the plan.")
@click.option("--decisions", type=PATH, metavar="FILE", help="Stewards' verdicts, in place of the job's.")
@click.option("--audit", type=PATH, metavar="FILE", help="The audit file. Default: beside the decisions.")
@click.option("--resend", is_flag=True, help="Also send merges that CluedIn accepted and then dropped.")
@click.option("--include-bulk", is_flag=True, help="Also merge the groups that were confirmed in bulk.")
def command(job: Path, write: bool, **options: Any) -> None:
    """Merge, in CluedIn, the records that `same` verdicts join."""
    from cluedin_steward.publisher.merge import merge

    plan = merge(job, write=write, show=click.echo, **options)
    if write:
        click.echo(f"Sets merged: {len(plan.merged):,}.")
    elif plan.ready:
        click.echo("Nothing was changed. Add --write to merge.")
