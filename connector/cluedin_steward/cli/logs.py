"""Log lines on standard error, and the options that set how many."""

import logging
import sys
import time

import click

from cluedin_steward.progress import log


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
    command.params += [option for option in _OPTIONS if option not in command.params]
    return command
