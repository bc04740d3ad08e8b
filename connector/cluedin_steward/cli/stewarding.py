"""The commands for stewards' decisions, and for erasing records."""

import gc
import os
import sys
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

import click

from cluedin_steward.cli.options import PATH, PORT, host_option
from cluedin_steward.runtime.progress import log

_decisions_option = click.option(
    "--decisions", type=PATH, metavar="FILE", required=True, help="The decisions file, created if need be."
)


@click.command("review")
@click.argument("folder", metavar="DIR", type=PATH)
@_decisions_option
@click.option("--port", type=PORT, default=0, help="Default: any free port.")
@click.option("--as", "who", metavar="NAME", default="", help="The name that each tab starts with.")
@click.option("--job", type=PATH, metavar="JOB", help="Where Teach saves. Default: the run's job file.")
@click.option("--user-header", metavar="NAME", help="The header in which a sign-in proxy names the steward.")
@host_option
def review_command(
    folder: Path, decisions: Path, port: int, who: str, job: Path | None, user_header: str | None, host: str
) -> None:
    """Decide on a run's pairs and groups, in a web page.

    DIR is the output folder of a match or sync.
    """
    from cluedin_steward.decisions.ledger import current_user
    from cluedin_steward.disk.user_files import refuse_to_overwrite
    from cluedin_steward.publisher.folder import files_of_a_run
    from cluedin_steward.review.server import review_server

    refuse_to_overwrite([decisions], files_of_a_run(folder))
    server, address = review_server(folder, decisions, port, who, job, user_header, host)
    # Otherwise the collector goes through a million records now and then, in the middle of a verdict.
    gc.freeze()
    with suppress(KeyboardInterrupt):
        click.echo(address)
        first = (
            "Have the proxy pass requests to that address" if user_header else "Open that address to review"
        )
        log.info("%s. Each verdict is saved at once. Press Ctrl-C when you are done.", first)
        if not user_header and _has_a_browser():
            named_tab = f"{address}#{urlencode({'as': current_user()})}"
            threading.Thread(target=webbrowser.open, args=[named_tab], daemon=True).start()
        server.serve_forever()


def _has_a_browser() -> bool:
    """Whether there is a desktop. Without one, Python would start a text browser in this terminal."""
    has_desktop = sys.platform != "linux" or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ
    return has_desktop and sys.stdout.isatty()


@click.command("decide")
@click.argument("file", type=PATH)
@_decisions_option
@click.option("--as", "who", metavar="NAME", help="The steward's name. Default: the login name.")
def decide_command(file: Path, decisions: Path, who: str | None) -> None:
    """Add verdicts from a CSV, or from the filled-in workbook.

    FILE has the columns left_id, right_id and verdict: same, different or unsure. It may have a note.
    """
    from cluedin_steward.decisions.decisions import decide

    added = decide(file, decisions=decisions, who=who)["verdict"]
    if added.empty:
        click.echo(f"{file} holds no new verdict for {decisions}.")
        return
    counts = ", ".join(f"{count:,} {verdict}" for verdict, count in added.value_counts().items())
    click.echo(f"Added to {decisions}: {counts}. They apply from the next match or sync.")


class _Forget(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """In `ID --from A B`, B is a place too. Taken for an id, it would be left as it is."""
        spelt_out: list[str] = []
        has_ids = has_places = False
        for at, word in enumerate(args):
            is_place = bool(at) and args[at - 1] == "--from"
            if word == "--":
                return super().parse_args(ctx, spelt_out + args[at:])
            if not is_place and not word.startswith("-"):
                spelt_out += ["--from"] * has_places
                has_ids = True
            has_places |= has_ids and (is_place or word.startswith("--from="))
            spelt_out.append(word)
        return super().parse_args(ctx, spelt_out)


@click.command("forget", cls=_Forget)
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@click.option(
    "--from", "paths", type=PATH, multiple=True, required=True, metavar="PATH...",
    help="Output folders, indexes and decisions files.",
)  # fmt: skip
@click.option("--write", is_flag=True, help="Erase. Without it, only show the plan.")
def forget_command(ids: tuple[str, ...], paths: tuple[Path, ...], write: bool) -> None:
    """Erase records from everything that has been stored about them."""
    from cluedin_steward.erasure.forgetting import forget

    click.echo(forget(ids, paths, write=write))
