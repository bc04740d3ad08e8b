"""The files that a run writes, each with the function that writes it.

The folder's memory of entity ids is also read back here, as its upgrade is both a read and a write.
"""

import json
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as parquet

from cluedin_steward.columns.arrays import among
from cluedin_steward.columns.frames import ID, Flags, ends_of, text_array, text_frame
from cluedin_steward.errors import InputError
from cluedin_steward.golden.entities import MOVES_COLUMNS, refuse_a_sample
from cluedin_steward.golden.entity_memory import ENTITY_ID, Memory, is_outdated, upgraded
from cluedin_steward.golden.relations import RELATED_ID
from cluedin_steward.job import Job, dump_job
from cluedin_steward.job.loading import with_paths_from
from cluedin_steward.loader.files import read_table
from cluedin_steward.matcher.changes import GroupChanges
from cluedin_steward.matcher.matching import with_unique_ids
from cluedin_steward.publisher import file_names
from cluedin_steward.publisher.file_names import Writers
from cluedin_steward.publisher.last_run import changes_table
from cluedin_steward.publisher.reports import check_reports, write_report
from cluedin_steward.publisher.reports.card_facts import compared_codes
from cluedin_steward.publisher.run import GoldenCounts, Rows, Run
from cluedin_steward.publisher.spot_checks import draw_missed_checks
from cluedin_steward.publisher.table_files import table_writers, write_report_csv
from cluedin_steward.runtime.workers import once

# Up to here every record is saved, so that `evaluate` can also show the pairs that a run missed.
_MOST_RECORDS_SAVED_WHOLE = 100_000
# The review page can ask only about saved records. This is far more than the 100 answers that a check needs.
_MOST_MISSED_CHECKS = 2000


def report_kinds(report: str | Iterable[str], job: Job | None = None, is_sample: bool = False) -> list[str]:
    """The kinds of report asked for, checked against the job too if its fields are known yet."""
    named = report.split(",") if isinstance(report, str) else report or ()
    kinds = list(dict.fromkeys(kind.strip().lower() for kind in named if kind.strip()))
    check_reports(kinds, job if job and job.fields else None)
    refuse_a_sample(is_sample and file_names.GOLDEN_REPORT in kinds)
    return kinds


def file_writers(
    run: Run, kinds: Collection[str], plan: pd.DataFrame | None, history: pd.DataFrame | None
) -> Writers:
    shown, saved_rows = with_unique_ids(run), once(lambda: _rows_to_save(shown))
    as_parquet = file_names.PARQUET_REPORT in kinds
    writers: Writers = {
        file_names.PAIRS: partial(write_report_csv, run.pairs),
        **{
            file_names.REPORTS[kind]: partial(write_report, kind, shown, history=history)
            for kind in kinds
            if kind in file_names.REPORTS
        },
        file_names.LINKED_RECORDS: lambda path: _write_linked_records(shown, saved_rows(), path),
        **table_writers({file_names.GROUPS: run.groups}, as_parquet),
        file_names.JOB_AS_RUN: partial(_write_job, run.job),
    }
    if (forecaster := run.forecaster) and run.has_real_ids:
        writers[file_names.SCORED_PAIRS] = lambda path: _write_parquet(forecaster.as_table(), path)
    if run.group_changes and run.has_real_ids:
        writers[file_names.EVENTS] = partial(_write_events, run.group_changes)
    if run.group_changes:
        writers[file_names.CHANGES] = partial(write_report_csv, changes_table(run))
    if history is not None:
        writers[file_names.HISTORY] = partial(write_report_csv, history)
    if plan is not None:
        writers[file_names.PLAN] = partial(write_report_csv, plan)
    if run.has_real_ids:
        writers[file_names.COMPARED_CODES] = lambda path: _write_parquet(
            compared_codes(shown, saved_rows()), path
        )
    return writers


def _write_linked_records(run: Run, rows: Rows, path: Path) -> None:
    records = pa.table({name: text_array(values) for name, values in run.records.items()})
    _write_parquet(records if len(rows) == len(records) else records.take(rows), path)


def _rows_to_save(run: Run) -> Rows:
    if len(run.records) <= _MOST_RECORDS_SAVED_WHOLE:
        return np.arange(len(run.records))
    return np.flatnonzero(run.is_linked | _are_of_interest(run) | _may_be_asked_about(run))


def _are_of_interest(run: Run) -> Flags:
    """The records that a steward may look up although nothing links them."""
    tables = [changes.dissolved for changes in (run.group_changes, run.pair_changes) if changes]
    if run.job.decisions and run.job.decisions.is_file():
        from cluedin_steward.decisions.decisions import read_verdicts

        tables.append(read_verdicts(run.job.decisions))
    named = [
        text_array(table[name]) for table in tables for name in (ID, "left_id", "right_id") if name in table
    ]
    if run.group_changes:
        named.append(text_array(_all_events(run.group_changes)["other"]))
    return _are_named(run, named)


def _may_be_asked_about(run: Run) -> Flags:
    """The records of the questions for teaching, and of the check for missed duplicates."""
    if not run.forecaster:
        return run.is_linked
    teacher = run.forecaster.teacher
    # Questions are drawn from the weighed pairs. Where those add few records, saving all spares the drawing.
    # They are found by id, as a cluster's run keeps fewer records than its teacher knows.
    has_pair = _are_named(run, [text_array(teacher.ids.filter(pa.array(teacher.has_pair)))])
    if np.count_nonzero(has_pair & ~run.is_linked) <= _MOST_RECORDS_SAVED_WHOLE:
        return has_pair
    named = [text_array(teacher.askable_ids())]
    if run.has_real_ids and not run.figures.is_partial:
        named.append(ends_of(draw_missed_checks(run, _MOST_MISSED_CHECKS)))
    return _are_named(run, named)


def _are_named(run: Run, ids: list[pa.Array]) -> Flags:
    if not ids:
        return np.zeros(len(run.records), np.bool_)
    return among(text_array(run.records[ID]), pa.concat_arrays(ids))


def _all_events(changes: GroupChanges) -> pd.DataFrame:
    return pd.concat([changes.unanswered, changes.events.fillna({"since": changes.since})])


def _write_events(changes: GroupChanges, path: Path) -> None:
    _write_parquet({name: text_array(values) for name, values in _all_events(changes).items()}, path)


def _write_parquet(columns: pa.Table | dict, path: Path) -> None:
    parquet.write_table(pa.table(columns), path, use_dictionary=False, write_statistics=False)


def _write_job(job: Job, path: Path) -> None:
    job = with_paths_from(Path.cwd(), job)
    path.write_text(json.dumps(dump_job(job), indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


# The golden report's files, and the output folder's memory of entity ids.


def read_memory(run: Run, folder: Path) -> Memory | None:
    if not (folder / file_names.ENTITY_IDS).exists() or run.figures.is_partial:
        return None
    return Memory(run, read_memory_table(folder, run.job))


def read_related_ids(folder: Path) -> pa.Table | None:
    path = folder / file_names.RELATED_IDS
    return _read_ids(path, "households and companies") if path.exists() else None


def golden_writers(run: Run, as_parquet: bool) -> tuple[Writers, GoldenCounts]:
    from cluedin_steward.golden.golden_tables import GoldenTables

    if run.cluster_tables:
        raise InputError(
            "Most records of a Spark or Dask frame stay on its cluster, so the golden report cannot be saved "
            "here. Write result.golden() and result.crosswalk() with the engine instead."
        )
    tables = GoldenTables(run, run.entity_memory)
    moves, moved = tables.moves()
    golden = tables.golden()
    relations, related_ids = tables.relations(golden, run.related_ids)
    counts = relations.groupby("relation")[RELATED_ID].nunique()
    frames = (golden, tables.crosswalk(), tables.sources(), relations, moves)
    writers = table_writers(dict(zip(file_names.GOLDEN, frames, strict=True)), as_parquet)
    if not run.figures.is_partial:
        writers[file_names.ENTITY_IDS] = partial(write_memory, tables.memory())
        writers[file_names.RELATED_IDS] = partial(write_memory, related_ids)
    return writers, GoldenCounts(tables.entity_count, moved, {name: int(n) for name, n in counts.items()})


def memory_writer(run: Run) -> Writers:
    from cluedin_steward.golden.golden_tables import GoldenTables

    return {file_names.ENTITY_IDS: partial(write_memory, GoldenTables(run, run.entity_memory).memory())}


def memory_upgrade(run: Run, folder: Path) -> Writers:
    """For a run with no golden report: a writer of the folder's memory, if that has an outdated form."""
    if run.entity_memory is None:
        return {}
    if not is_outdated(parquet.read_schema(folder / file_names.ENTITY_IDS)):
        return {}
    return {file_names.ENTITY_IDS: partial(write_memory, read_memory_table(folder, run.job))}


def _read_ids(path: Path, of_what: str) -> pa.Table:
    try:
        memory = parquet.read_table(path)
        memory.field(ENTITY_ID)
    except (OSError, ValueError, KeyError) as error:
        is_closed = isinstance(error, PermissionError)
        raise InputError(
            f"{path} cannot be read ({error}). {'Ask its owner to share' if is_closed else 'Restore'} it to "
            f"keep the ids of the {of_what}, or delete it to start afresh."
        ) from None
    return memory


def read_memory_table(folder: Path, job: Job) -> pa.Table:
    memory = _read_ids(folder / file_names.ENTITY_IDS, "entities")
    if not is_outdated(memory.schema):
        return memory
    records, moves = text_frame({ID: []}), text_frame({name: [] for name in MOVES_COLUMNS})
    with suppress(OSError, ValueError, KeyError):
        saved = parquet.read_table(folder / file_names.LINKED_RECORDS)
        records = text_frame({name: saved[name] for name in (ID, *saved.column_names)})
    with suppress(InputError, KeyError):
        moves = read_table(folder / file_names.GOLDEN[-1])[list(MOVES_COLUMNS)]
    return upgraded(memory, records, moves, job)


def write_memory(memory: pa.Table, path: Path) -> None:
    numbers = [field.name for field in memory.schema if pa.types.is_int32(field.type)]
    parquet.write_table(memory, path, use_dictionary=numbers, write_statistics=False)
