import shlex
from pathlib import Path

import click

from cluedin_steward.cli.options import PATH

_RECORDS = 2000


@click.command("demo")
@click.option(
    "--out", type=PATH, metavar="DIR", default="steward-demo", show_default=True, help="Where to save."
)
def command(out: Path) -> None:
    """Run a whole job on made-up customers, in a simulated CluedIn."""
    import yaml

    from cluedin_steward.pipeline import sync
    from cluedin_steward.publisher import file_names
    from cluedin_steward.shipped import shipped_text
    from cluedin_steward.simulator import Simulator
    from cluedin_steward.simulator.made_up import customers

    job_text = shipped_text("config", "customers.yaml")
    job, (records, truth) = yaml.safe_load(job_text), customers(_RECORDS)
    click.echo(f"Serving {len(records):,} made-up customers from a simulated CluedIn on this machine.\n")
    with Simulator(records, "/Customer") as simulator:
        result = sync(job, write=True, out=out, report="html,xlsx", context=simulator.context)
        click.echo(f"{result}\n{result.plan}\n\nA second run:")
        click.echo(sync(job, write=True, context=simulator.context).plan)

    # Files that are there already may have been edited, or be the user's own.
    to_try = {
        "customers.yaml": job_text,
        "customers.csv": records.to_csv(index=False, lineterminator="\n"),
        "truth.csv": truth.to_csv(index=False, lineterminator="\n"),
    }
    for name, text in to_try.items():
        if not (out / name).exists():
            (out / name).write_text(text, encoding="utf-8")

    def path(name: str = "") -> str:
        return shlex.quote((out / name).as_posix())

    known = records[["customer.firstName", "customer.lastName", "customer.birthDate"]].dropna().iloc[0]
    someone = shlex.join(f"{column}={value}" for column, value in known.items())
    click.echo(
        f"\nOpen {path(file_names.REPORTS['html'])} in a browser. Then try:\n"
        f"  steward review {path()} --decisions {path('decisions.csv')}\n"
        f"  steward match {path('customers.csv')} --out {path('no-rules')}\n"
        f"  steward match {path('customers.csv')} --job {path('customers.yaml')} --out {path('golden')}"
        " --report golden\n"
        f"  steward evaluate {path('no-rules')} --truth {path('truth.csv')}\n"
        f"  steward index {path('customers.csv')} --out {path('customers.index')}\n"
        f"  steward look-up {path('customers.index')} {someone}"
    )
