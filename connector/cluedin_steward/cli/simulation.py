"""The commands that run on a simulated CluedIn."""

import time
from pathlib import Path

import click

from cluedin_steward.cli.options import PATH, PORT, file_options
from cluedin_steward.errors import InputError
from cluedin_steward.runtime.wording import assignment, command_line

# Enough to learn weights from, and few enough that the demo takes seconds.
_RECORDS = 2000


@click.command("demo")
@click.option(
    "--out", type=PATH, metavar="DIR", default="steward-demo", show_default=True, help="Where to save."
)
def demo_command(out: Path) -> None:
    """Run a whole job on made-up customers, in a simulated CluedIn."""
    import yaml

    from cluedin_steward.pipeline import sync
    from cluedin_steward.runtime.installation import shipped_text
    from cluedin_steward.simulator import Simulator
    from cluedin_steward.simulator.made_up import customers, messy_export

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


@click.command("simulate")
@click.argument("file", type=PATH, required=False)
@file_options
@click.option("--entity-type", default="/Customer", show_default=True, help="The records' type.")
@click.option("--port", type=PORT, default=0, help="By default, any free one.")
@click.option(
    "--context",
    "context_file",
    type=PATH,
    default="simulator.context.json",
    show_default=True,
    metavar="FILE",
    help="Where to write the context.",
)
@click.option("--set", "switches", multiple=True, metavar="SWITCH=VALUE", help="Such as index_lag=3.")
@click.option(
    "--fault",
    "faults",
    multiple=True,
    metavar="FAULT[,KEY=VALUE...]",
    help="Such as throttled,route=modify,after=2,times=3.",
)
@click.option(
    "--edge",
    "edges",
    multiple=True,
    nargs=3,
    metavar="COLUMN TYPE TO",
    help="Serve a column of ids as edges, such as: employer /WorksFor /Organization.",
)
def simulate_command(
    file: Path | None,
    id_column: str | None,
    sheet: str | None,
    encoding: str | None,
    entity_type: str,
    port: int,
    context_file: Path,
    switches: tuple[str, ...],
    faults: tuple[str, ...],
    edges: tuple[tuple[str, str, str], ...],
) -> None:
    """Serve FILE, or made-up customers, as a local CluedIn."""
    from cluedin_steward.job.definition import SEVERAL_IDS
    from cluedin_steward.loader.files import read_table
    from cluedin_steward.loader.records import as_records
    from cluedin_steward.simulator import Simulator
    from cluedin_steward.simulator.instance import parse_fault, parse_switches, write_context
    from cluedin_steward.simulator.made_up import customers

    chosen, planned = parse_switches(switches), [parse_fault(fault) for fault in faults]
    if file is None:
        records, _ = customers(_RECORDS)
    else:
        table = read_table(file, sheet=sheet, encoding=encoding, expected=[id_column or "id"])
        records, has_real_ids = as_records(table, id_column)
        records = records if has_real_ids else records.drop(columns="id")
    if lacking := [name for name, *_ in edges if not {name, "id"} <= set(records)]:
        raise InputError(f"--edge needs a column of ids and the column '{lacking[0]}'. Check their names.")

    properties = records.drop(columns=[name for name, *_ in edges])
    with Simulator(properties, entity_type, port=port, **chosen) as simulator:
        for column, edge_type, to_type in edges:
            for id, ends in records[["id", column]].dropna().itertuples(index=False):
                simulator.link(id, edge_type, to_type, *ends.split(SEVERAL_IDS))
        for fault in planned:
            simulator.fail(**fault)
        write_context(simulator, context_file)
        click.echo(f"Serving {len(records):,} records of type {entity_type} at {simulator.url}")
        click.echo(f"In another terminal:\n  {assignment('CLUEDIN_CONTEXT', context_file.absolute())}")
        click.echo(
            f"  steward suggest --entity-type {entity_type} > job.yaml\n  steward sync job.yaml --out out"
        )
        click.echo("Changes are kept in memory only. Stop with Ctrl-C.")
        try:
            while True:
                time.sleep(1)
                simulator.requests.clear()  # nobody reads the log here, and it would only grow
        except KeyboardInterrupt:
            click.echo("Stopped.")
