import os
from contextlib import suppress
from pathlib import Path

import click

from cluedin_steward.cli.options import PATH, host_option


@click.command("serve")
@click.argument("index", type=PATH)
@host_option
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8410, show_default=True, help="0 for any free one."
)
@click.option(
    "--processes",
    type=click.IntRange(1, 64),
    default=lambda: min(os.cpu_count() or 1, 2),
    metavar="N",
    help="How many look-ups run at once. Each holds the index in memory. Default: 2.",
)
def command(index: Path, host: str, port: int, processes: int) -> None:
    """Answer look-ups over HTTP.

    INDEX is a file that `--index` or `steward index` made, and is read again whenever it is renewed.
    Callers need the key that is in STEWARD_API_KEY.
    """
    from cluedin_steward.service.app import look_up_server

    server = look_up_server(index, host, port, processes)
    with suppress(KeyboardInterrupt):
        click.echo(server.address)
        server.serve_forever()
