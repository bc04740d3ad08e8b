from pathlib import Path

import click

from cluedin_steward.cli.options import PATH


@click.command("check")
@click.argument("job", type=PATH)
def command(job: Path) -> None:
    """Check a job, the login, and that its columns exist."""
    from cluedin_steward.api import connect
    from cluedin_steward.decisions.decisions import read_verdicts
    from cluedin_steward.job import load_job
    from cluedin_steward.loader.entities import check_source

    checked = load_job(job)
    if checked.decisions:
        read_verdicts(checked.decisions)
    click.echo(f"{job} is a valid job.")
    if checked.source is None:
        click.echo("It has no source, so it is for files, and CluedIn was not contacted.")
        return
    with connect() as client:
        count = check_source(checked, client)
    click.echo(f"The login works at {client.settings.graphql_url}")
    click.echo(
        f"The source has {f'{count:,} ' if count else ''}records, and every column that the job names."
    )
