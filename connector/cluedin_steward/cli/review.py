import gc
import os
import sys
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

import click

from cluedin_steward.cli.options import PATH, host_option
from cluedin_steward.progress import log


@click.command("review")
@click.argument("folder", metavar="DIR", type=PATH)
@click.option(
    "--decisions", type=PATH, metavar="FILE", required=True, help="The decisions file, created if need be."
)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: any free port.")
@click.option("--as", "who", metavar="NAME", default="", help="The name that each tab starts with.")
@click.option("--job", type=PATH, metavar="JOB", help="Where Teach saves. Default: the run's job file.")
@click.option("--user-header", metavar="NAME", help="The header in which a sign-in proxy names the steward.")
@host_option
def command(
    folder: Path, decisions: Path, port: int, who: str, job: Path | None, user_header: str | None, host: str
) -> None:
    """Decide on a run's pairs and groups, in a web page.

    DIR is the output folder of a match or sync.
    """
    from cluedin_steward.decisions.ledger import current_user
    from cluedin_steward.overwriting import refuse_to_overwrite
    from cluedin_steward.publisher.folder import files_of_a_run
    from cluedin_steward.review.page.server import review_server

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
            own_tab = f"{address}#{urlencode({'as': current_user()})}"
            threading.Thread(target=webbrowser.open, args=[own_tab], daemon=True).start()
        server.serve_forever()


def _has_a_browser() -> bool:
    """Whether there is a desktop. Without one, Python would start a text browser in this terminal."""
    has_desktop = sys.platform != "linux" or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ
    return has_desktop and sys.stdout.isatty()
