import gc
import os
import sys
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import click

from cluedin_steward.cli.options import PATH
from cluedin_steward.progress import log


@click.command("review")
@click.argument("folder", metavar="DIR", type=PATH)
@click.option(
    "--decisions", type=PATH, metavar="FILE", required=True, help="The decisions file, created if need be."
)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: any free port.")
@click.option("--as", "who", metavar="NAME", default="", help="The steward's name. Default: the login name.")
@click.option("--job", type=PATH, metavar="JOB", help="Where Teach saves. Default: the run's job file.")
def command(folder: Path, decisions: Path, port: int, who: str, job: Path | None) -> None:
    """Decide on a run's pairs and groups, in a page on this machine.

    DIR is the output folder of a match or sync.
    """
    from cluedin_steward.overwriting import refuse_to_overwrite
    from cluedin_steward.publisher.folder import files_of_a_run
    from cluedin_steward.review.page.server import review_server

    refuse_to_overwrite([decisions], files_of_a_run(folder))
    server, address = review_server(folder, decisions, port, who, job)
    # Otherwise the collector goes through a million records now and then, in the middle of a verdict.
    gc.freeze()
    with server, suppress(KeyboardInterrupt):
        click.echo(address)
        log.info(
            "Open that address to review. Each verdict is saved at once. Press Ctrl-C when you are done."
        )
        if _has_a_browser():
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.serve_forever()


def _has_a_browser() -> bool:
    """Whether there is a desktop. Without one, Python would start a text browser in this terminal."""
    has_desktop = sys.platform != "linux" or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ
    return has_desktop and sys.stdout.isatty()
