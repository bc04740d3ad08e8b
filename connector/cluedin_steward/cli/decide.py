from pathlib import Path

import click

from cluedin_steward.cli.options import PATH
from cluedin_steward.decisions.decisions import decide


@click.command("decide")
@click.argument("file", type=PATH)
@click.option(
    "--decisions", type=PATH, metavar="FILE", required=True, help="The decisions file, created if need be."
)
@click.option("--as", "who", metavar="NAME", help="The steward's name. Default: the login name.")
def command(file: Path, decisions: Path, who: str | None) -> None:
    """Add verdicts from a CSV, or from the filled-in workbook.

    FILE has the columns left_id, right_id and verdict: same, different or unsure. It may have a note.
    """
    added = decide(file, decisions=decisions, who=who)["verdict"]
    if added.empty:
        click.echo(f"{file} holds no new verdict for {decisions}.")
        return
    counts = ", ".join(f"{count:,} {verdict}" for verdict, count in added.value_counts().items())
    click.echo(f"Added to {decisions}: {counts}. They apply from the next match or sync.")
