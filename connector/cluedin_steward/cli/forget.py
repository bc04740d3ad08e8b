from pathlib import Path

import click

from cluedin_steward.cli.options import PATH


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
def command(ids: tuple[str, ...], paths: tuple[Path, ...], write: bool) -> None:
    """Erase records from everything that has been stored about them."""
    from cluedin_steward.erasure.forgetting import forget

    click.echo(forget(ids, paths, write=write))
