from pathlib import Path

import click

from cluedin_steward.cli.options import PATH, engine_option, file_options


@click.command("prepare")
@click.argument("file", type=PATH)
@click.option("--job", type=PATH, metavar="JOB", help="The job file. With none, the fields are worked out.")
@click.option("--out", type=PATH, metavar="FILE", required=True, help="Its ending picks the format.")
@file_options
@engine_option
def command(
    file: Path,
    job: Path | None,
    out: Path,
    id_column: str | None,
    sheet: str | None,
    encoding: str | None,
    engine: str | None,
) -> None:
    """Write the records' fields as they are compared.

    Each record has its id and a column for each field: cleaned, or a model's label.
    """
    from cluedin_steward.engines import check_engine, open_workers
    from cluedin_steward.fields.preparation import prepared_table
    from cluedin_steward.job import parse_job
    from cluedin_steward.loader.files import read_table
    from cluedin_steward.loader.records import as_records
    from cluedin_steward.loader.references import read_crosswalks, with_entity_ids
    from cluedin_steward.matcher.stages import with_inferred_fields
    from cluedin_steward.overwriting import refuse_to_overwrite
    from cluedin_steward.publisher.data_files import check_ending, write_table
    from cluedin_steward.run_inputs import expected_columns

    check_ending(out)
    if engine:
        check_engine(engine)
    parsed = parse_job(job)
    id_column = id_column or parsed.id_column
    refuse_to_overwrite([out], [file, *parsed.files])
    table = read_table(file, sheet=sheet, encoding=encoding, expected=expected_columns(parsed, id_column))
    records, _ = as_records(table, id_column)
    loaded = parsed.checked(list(records.columns))
    records = with_entity_ids(records, read_crosswalks(loaded, records))
    with open_workers(engine) as workers:
        prepared = prepared_table(
            records, loaded if loaded.fields else with_inferred_fields(loaded, records), workers
        )
    write_table(prepared, out)
    click.echo(f"Saved {len(prepared):,} records in {out}")
