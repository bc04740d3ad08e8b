from pathlib import Path

import click

from cluedin_steward.cli.options import PATH
from cluedin_steward.progress import log


@click.command("check")
@click.argument("job", type=PATH)
def command(job: Path) -> None:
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
