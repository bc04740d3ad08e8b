from pathlib import Path

import click

from cluedin_steward.cli.options import PATH
from cluedin_steward.shell import command_line

_RECORDS = 2000


@click.command("demo")
@click.option(
    "--out", type=PATH, metavar="DIR", default="steward-demo", show_default=True, help="Where to save."
)
def command(out: Path) -> None:
    """Run a whole job on made-up customers, in a simulated CluedIn."""
    import yaml

    from cluedin_steward.pipeline import sync
    from cluedin_steward.shipped import shipped_text
    from cluedin_steward.simulator import Simulator
    from cluedin_steward.simulator.made_up import customers
    from cluedin_steward.simulator.two_systems import messy_export

    job_text = shipped_text("config", "customers.yaml")
    job, (records, truth) = yaml.safe_load(job_text), customers(_RECORDS)
    click.echo(f"Serving {len(records):,} made-up customers from a simulated CluedIn on this machine.\n")
    with Simulator(records, "/Customer") as simulator:
        result = sync(job, write=True, out=out / "cluedin", report="html,xlsx", context=simulator.context)
        click.echo(f"{result}\n{result.plan}\n\nA second run:")
        click.echo(sync(job, write=True, context=simulator.context).plan)

    export, export_truth = messy_export(_RECORDS, seed=1)
    tables = {
        "cluedin/customers": records,
        "cluedin/truth": truth,
        "export/export": export,
        "export/truth": export_truth,
    }
    texts = {f"{name}.csv": table.to_csv(index=False, lineterminator="\n") for name, table in tables.items()}
    (out / "export").mkdir(exist_ok=True)
    for name, text in {"cluedin/customers.yaml": job_text, **texts}.items():
        # Files that are there already may have been edited, or be the user's own.
        if not (out / name).exists():
            (out / name).write_text(text, encoding="utf-8")

    known = records[["customer.firstName", "customer.lastName", "customer.birthDate"]].dropna().iloc[0]
    click.echo(_next_steps(out, command_line(*(f"{column}={value}" for column, value in known.items()))))


def _next_steps(out: Path, someone: str) -> str:
    def path(name: str) -> str:
        return command_line((out / name).as_posix())

    return f"""
Open {path("cluedin/report.html")} in a browser.
That run followed the rules in {path("cluedin/customers.yaml")}.

Next, match a messy export with no rules, measure the result, and teach it on the review page:
  steward match {path("export/export.csv")} --out {path("export/out")} --report html,golden
  steward evaluate {path("export/out")} --truth {path("export/truth.csv")}
  steward review {path("export/out")} --decisions {path("export/export.decisions.csv")}
Or look a customer up:
  steward index {path("cluedin/customers.csv")} --out {path("cluedin/customers.index")}
  steward look-up {path("cluedin/customers.index")} {someone}
The tutorial, docs/tutorial.md, takes that export on to golden records and labels."""
