"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


class _NamedPath(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        # What a script's unset variable gives. As a path, it would mean the working directory.
        if value == "":
            self.fail("It is empty. Name a file or folder.", param, ctx)
        return super().convert(Path(value).expanduser(), param, ctx)


PATH = _NamedPath(path_type=Path, readable=False)


def _together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


file_options = _together(
    click.option("--id", "id_column", metavar="COLUMN", help="The column that identifies a record."),
    click.option("--sheet", metavar="NAME", help="The sheet to read from a workbook."),
    click.option("--encoding", metavar="NAME", help="The file's encoding, such as cp1251."),
)

host_option = click.option(
    "--host", default="127.0.0.1", show_default=True, metavar="ADDRESS", help="The address to listen on."
)

engine_option = click.option(
    "--engine",
    type=click.Choice(["dask", "spark", "ray"], case_sensitive=False),
    help="Share the work over a cluster.",
)

run_options = _together(
    click.option("--decisions", type=PATH, metavar="FILE", help="Stewards' verdicts, in place of the job's."),
    click.option(
        "--report",
        default="html",
        show_default=True,
        metavar="KINDS",
        help="Any of html,xlsx,json,golden,parquet.",
    ),
    click.option(
        "--baseline", type=PATH, metavar="DIR", help="Compare with this folder's run, not the last."
    ),
    click.option(
        "--index", type=PATH, metavar="FILE", help="Also save an index of the entities, for look-ups."
    ),
    click.option(
        "--sample",
        type=click.IntRange(min=1),
        metavar="N",
        help="Find the matches of N records only, and estimate the totals.",
    ),
    click.option("--allow-slow", is_flag=True, help="Run a rule even if it would take hours."),
    engine_option,
)
