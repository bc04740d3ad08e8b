"""Options that several commands share, among them those that set how much is logged."""

import logging
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from cluedin_steward.runtime.progress import log

Command = TypeVar("Command", bound=Callable[..., Any])


class _NamedPath(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        # What a script's unset variable gives. As a path, it would mean the working directory.
        if value == "":
            self.fail("It is empty. Name a file or folder.", param, ctx)
        return super().convert(Path(value).expanduser(), param, ctx)


PATH = _NamedPath(path_type=Path, readable=False)
PORT = click.IntRange(0, 65535)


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


# Log lines on standard error, and the options that set how many.


class _TerminalFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        prefix = f"{record.levelname.capitalize()}: " if record.levelno >= logging.WARNING else ""
        return prefix + record.getMessage()


class _PlainFormatter(logging.Formatter):
    """Starts every line with the time and the level, because log collectors take each line for an event."""

    def format(self, record: logging.LogRecord) -> str:
        when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(record.created))
        return "\n".join(f"{when} {record.levelname} {line}" for line in record.getMessage().splitlines())


def _start_logging(level: int) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_TerminalFormatter() if sys.stderr.isatty() else _PlainFormatter())
    log.handlers = [handler]
    # Libraries would otherwise print their own lines, or give the root logger a handler that repeats ours.
    logging.basicConfig(handlers=[logging.NullHandler()])
    log.setLevel(level)


def _on_verbose(ctx: click.Context, option: click.Parameter, given: bool) -> None:
    _start_logging(logging.DEBUG if given else logging.INFO)


def _on_quiet(ctx: click.Context, option: click.Parameter, given: bool) -> None:
    if given:
        log.setLevel(logging.WARNING)


_OPTIONS = [
    click.Option(
        ["--verbose", "-v"],
        is_flag=True,
        is_eager=True,
        expose_value=False,
        callback=_on_verbose,
        help="Also log each rule's plan and each stage's time.",
    ),
    click.Option(
        ["--quiet", "-q"],
        is_flag=True,
        expose_value=False,
        callback=_on_quiet,
        help="Log only warnings and errors.",
    ),
]


def add_log_options(command: click.Command) -> click.Command:
    command.params += _OPTIONS
    return command
