"""The commands that find duplicates, prepare for that, or measure it."""

from pathlib import Path
from typing import Any

import click

from cluedin_steward.cli.options import PATH, engine_option, file_options, run_options
from cluedin_steward.errors import InputError


@click.command("match")
@click.argument("file", type=PATH)
@click.option("--job", type=PATH, metavar="JOB", help="The job file. With none, pairs are scored.")
@click.option("--out", type=PATH, metavar="DIR", required=True, help="The folder for the groups and reports.")
@click.option("--against", type=PATH, metavar="FILE", help="Find only pairs across the two files.")
@file_options
@run_options
def match_command(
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
    from cluedin_steward.publisher.reports import load_page_ahead
    from cluedin_steward.publisher.run_files import report_kinds
    from cluedin_steward.result import index_renewal

    parsed = parse_job(job)
    kinds = report_kinds(report, parsed.if_valid, options["sample"] is not None)
    inputs = [file, options["against"], options["decisions"], *parsed.files]
    with open_folder(out, inputs, baseline) as folder:
        renew_index = index_renewal(index, folder, inputs, bool(options["sample"] or options["against"]))
        load_page_ahead(kinds)
        result = match(file, parsed, id=id_column, follows=folder.earlier, **options)
        result = folder.save(result, kinds)
        renew_index(result)
    click.echo(f"{result}\nSaved in {out}")


@click.command("sync")
@click.argument("job", type=PATH)
@click.option("--write", is_flag=True, help="Apply the planned labels.")
@click.option("--force", is_flag=True, help="Remove more labels than max_removed allows.")
@click.option("--out", type=PATH, metavar="DIR", help="The folder for the groups, reports and plan.")
@run_options
def sync_command(job: Path, out: Path | None, **options: Any) -> None:
    """Find the duplicates in CluedIn, and show or write their labels."""
    from cluedin_steward.pipeline import sync

    result = sync(job, out=out, **options)
    click.echo(result)
    if result.plan is not None:
        click.echo(result.plan)
    if out:
        click.echo(f"Saved in {out}")


@click.command("suggest")
@click.argument("file", type=PATH, required=False)
@click.option("--entity-type", metavar="TYPE", help="Read these records from CluedIn, in place of a file.")
@click.option(
    "--job", "job_file", type=PATH, metavar="JOB", help="Keep this job, and learn its weights anew."
)
@click.option("--decisions", type=PATH, metavar="FILE", help="Stewards' verdicts, to improve the weights.")
@file_options
def suggest_command(
    file: Path | None, entity_type: str | None, job_file: Path | None, id_column: str | None, **options: Any
) -> None:
    """Print a commented job, worked out from the records."""
    from cluedin_steward.job import load_job
    from cluedin_steward.suggestion import job_as_yaml, job_name, suggest

    if file is not None and entity_type is not None:
        raise InputError("Give a FILE or --entity-type, not both.")
    job = load_job(job_file)
    if entity_type is not None:
        settings = {"page_size", "include", "edges"}
        kept = job.source.model_dump(include=settings, exclude_unset=True) if job.source else {}
        source = load_job({"source": {**kept, "entity_type": entity_type}}).source
        job = job.model_copy(update={"source": source})
    if file is not None:
        records, origin = file, file.name.split(".")[0]
    elif job.source is not None:
        from cluedin_steward.api import connect
        from cluedin_steward.loader.entities import load_source

        with connect() as client:
            records, origin = load_source(job, client), job.source.entity_type or ""
    else:
        raise InputError("Say which records to read: a FILE, --entity-type TYPE, or a --job with a source.")
    job = suggest(records, job, id=id_column, **options)
    click.echo(job_as_yaml(job.model_copy(update={"name": job.name or job_name(origin)})), nl=False)


@click.command("prepare")
@click.argument("file", type=PATH)
@click.option("--job", type=PATH, metavar="JOB", help="The job file. With none, the fields are worked out.")
@click.option("--out", type=PATH, metavar="FILE", required=True, help="Its ending picks the format.")
@file_options
@engine_option
def prepare_command(
    file: Path, job: Path | None, out: Path, id_column: str | None, engine: str | None, **options: Any
) -> None:
    """Write the records' fields as they are compared.

    Each record has its id and a column for each field: cleaned, or a model's label.
    """
    from cluedin_steward.disk.user_files import refuse_to_overwrite
    from cluedin_steward.engines import check_engine, open_workers
    from cluedin_steward.fields.preparation import prepared_table
    from cluedin_steward.fields.references import with_entity_ids
    from cluedin_steward.job import parse_job
    from cluedin_steward.loader.crosswalks import read_crosswalks
    from cluedin_steward.loader.files import read_table
    from cluedin_steward.loader.records import as_records
    from cluedin_steward.matcher.stages import with_inferred_fields
    from cluedin_steward.publisher.table_files import check_ending, write_table
    from cluedin_steward.run_inputs import expected_columns

    check_ending(out)
    if engine:
        check_engine(engine)
    parsed = parse_job(job)
    id_column = id_column or parsed.id_column
    refuse_to_overwrite([out], [file, *parsed.files])
    table = read_table(file, expected=expected_columns(parsed, id_column), **options)
    records, _ = as_records(table, id_column)
    loaded = parsed.checked(list(records.columns))
    records = with_entity_ids(records, read_crosswalks(loaded, records))
    with open_workers(engine) as workers:
        prepared = prepared_table(
            records, loaded if loaded.fields else with_inferred_fields(loaded, records), workers
        )
    write_table(prepared, out)
    click.echo(f"Saved {len(prepared):,} records in {out}")


@click.command("evaluate")
@click.argument("folder", metavar="DIR", type=PATH)
@click.option(
    "--truth",
    type=PATH,
    metavar="FILE",
    required=True,
    help="A table of id and cluster, or a decisions file.",
)
def evaluate_command(folder: Path, truth: Path) -> None:
    """Measure a run's groups against what is known to be true.

    DIR is the output folder of a match or sync. Prints precision, recall and F1, overall and by rule,
    what other thresholds would give, and the worst errors.
    """
    from cluedin_steward.evaluation import evaluate

    click.echo(evaluate(folder, truth))
