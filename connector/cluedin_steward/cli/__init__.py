"""The `steward` command: finds the subcommand, and turns errors and signals into exit codes.

Each subcommand parses its arguments, calls the library and prints the result.
"""

import atexit
import gc
import signal
import sys
from types import FrameType
from typing import Any

import click

from cluedin_steward.cli import cluedin, look_up, matching, simulation, stewarding
from cluedin_steward.cli.options import add_log_options
from cluedin_steward.errors import StewardError, Terminated, exit_code_of, nearest_hint
from cluedin_steward.runtime.installation import explained_imports
from cluedin_steward.runtime.progress import log

# Each imports what it needs only when it runs, because start-up is much of a small run.
COMMANDS = {
    str(command.name): add_log_options(command)
    for command in (
        simulation.demo_command,
        matching.match_command,
        matching.sync_command,
        matching.suggest_command,
        cluedin.check_command,
        cluedin.pull_command,
        matching.prepare_command,
        stewarding.review_command,
        stewarding.decide_command,
        matching.evaluate_command,
        cluedin.merge_command,
        cluedin.retract_command,
        stewarding.forget_command,
        look_up.index_command,
        look_up.look_up_command,
        look_up.serve_command,
        simulation.simulate_command,
    )
}


class Steward(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in COMMANDS and not ctx.resilient_parsing:
            ctx.fail(f"No such command '{args[0]}'. {nearest_hint(args[0], COMMANDS)}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (StewardError, OSError, KeyboardInterrupt) as error:
            log.error("%s", _message(error))
            ctx.exit(exit_code_of(error))


def _message(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "Stopped. Run the same command again to finish the work."
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror or error}. Check the path, its permissions and the free space."
    return str(error)


@click.group(cls=Steward, commands=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="cluedin-steward")
def steward() -> None:
    """Find duplicate records in CluedIn or in a file. Try `steward demo` first."""


def _terminate(number: int, frame: FrameType | None) -> None:
    raise Terminated


def main() -> None:
    # Searching the libraries' objects for cycles, as they load and again at exit, is a fifth of a small run.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    # After each short NumPy call, a thread waits this long for one that runs plain Python. By default, 5 ms.
    sys.setswitchinterval(0.0002)
    signal.signal(signal.SIGTERM, _terminate)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        with explained_imports():
            steward()
    except StewardError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(error.exit_code)
