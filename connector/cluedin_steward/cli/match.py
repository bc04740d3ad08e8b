from pathlib import Path
from typing import Any

import click

from cluedin_steward.cli.options import PATH, file_options, run_options


@click.command("match")
@click.argument("file", type=PATH)
@click.option("--job", type=PATH, metavar="JOB", help="The job file. With none, pairs are scored.")
@click.option("--out", type=PATH, metavar="DIR", required=True, help="The folder for the groups and reports.")
@click.option("--against", type=PATH, metavar="FILE", help="Find only pairs across the two files.")
@file_options
@run_options
def command(
    file: Path,
    job: Path | None,
    out: Path,
    id_column: str | None,
    report: str,
    baseline: Path | None,
    index: Path | None,
    **options: Any,
) -> None:
    """Find the duplicates in a file.

    FILE is CSV, TSV, XLSX, Parquet, JSON or JSON Lines.
    """
    from cluedin_steward.job import parse_job
    from cluedin_steward.pipeline import match
    from cluedin_steward.publisher.folder import open_folder
    from cluedin_steward.publisher.reports import loading_ahead
    from cluedin_steward.publisher.run_files import report_kinds
    from cluedin_steward.result import index_renewal

    parsed = parse_job(job)
    kinds = report_kinds(report, parsed.if_valid, options["sample"] is not None)
    inputs = [file, options["against"], options["decisions"], *parsed.files]
    with open_folder(out, inputs, baseline) as folder:
        renew_index = index_renewal(index, folder, inputs, bool(options["sample"] or options["against"]))
        with loading_ahead(kinds):
            result = match(file, parsed, id=id_column, follows=folder.earlier, **options)
        folder.save(result, kinds)
        renew_index(result)
    click.echo(f"{result}\nSaved in {out}")
