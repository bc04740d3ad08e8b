"""The golden report's files, and the output folder's memory of entity ids."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as parquet

from cluedin_steward.errors import InputError
from cluedin_steward.figures import GoldenCounts
from cluedin_steward.frames import text_frame
from cluedin_steward.golden.entities import ENTITY_ID, ROW, adopt_entity_ids
from cluedin_steward.golden.entity_memory import is_outdated, rows_today, upgraded
from cluedin_steward.matcher.matching import Matching
from cluedin_steward.publisher import file_names
from cluedin_steward.publisher.csv_reports import table_writers


def recall_entity_ids(matching: Matching, folder: Path) -> None:
    """Let groups take the ids of the folder's last golden report. Labels and groups.csv outrank those."""
    path = folder / file_names.ENTITY_IDS
    if not path.exists() or matching.figures.is_partial:
        matching.earlier_entities = None
        return
    memory = _read_memory(matching, folder)
    rows = rows_today(memory, matching.records, matching.has_real_ids)
    matching.earlier_entities = text_frame({ENTITY_ID: memory[ENTITY_ID]}).assign(**{ROW: rows})
    adopt_entity_ids(matching)


def golden_writers(matching: Matching, as_parquet: bool) -> dict[str, Callable[[Path], None]]:
    from cluedin_steward.golden.golden_tables import GoldenTables

    if matching.cluster_tables:
        raise InputError(
            "Most records of a Spark or Dask frame stay on its cluster, so the golden report cannot be saved "
            "here. Write result.golden() and result.crosswalk() with the engine instead."
        )
    tables = GoldenTables(matching)
    moves = tables.moves()
    matching.golden_counts = GoldenCounts(tables.entity_count, moves.iloc[:, 0].nunique())
    frames = (tables.golden(), tables.crosswalk(), tables.sources(), moves)
    writers = table_writers(dict(zip(file_names.GOLDEN, frames, strict=True)), as_parquet)
    if not matching.figures.is_partial:
        writers[file_names.ENTITY_IDS] = partial(_write_memory, tables.memory())
    return writers


def memory_upgrade(matching: Matching, folder: Path) -> dict[str, Callable[[Path], None]]:
    """For a run with no golden report: a writer of the folder's memory, if that has an outdated form."""
    if matching.earlier_entities is None:
        return {}
    if not is_outdated(parquet.read_schema(folder / file_names.ENTITY_IDS)):
        return {}
    return {file_names.ENTITY_IDS: partial(_write_memory, _read_memory(matching, folder))}


def _read_memory(matching: Matching, folder: Path) -> pa.Table:
    path = folder / file_names.ENTITY_IDS
    try:
        memory = parquet.read_table(path)
        memory.field(ENTITY_ID)
    except (OSError, ValueError, KeyError) as error:
        is_closed = isinstance(error, PermissionError)
        raise InputError(
            f"{path} cannot be read ({error}). {'Ask its owner to share' if is_closed else 'Restore'} it to "
            "keep the entity ids, or delete it to start afresh."
        ) from None
    if not is_outdated(memory.schema):
        return memory
    headings = [list(matching.records.columns)]
    with suppress(OSError, ValueError):
        headings.insert(0, parquet.read_schema(folder / file_names.LINKED_RECORDS).names)
    return upgraded(memory, headings, matching.job)


def _write_memory(memory: pa.Table, path: Path) -> None:
    parquet.write_table(memory, path, use_dictionary=False, write_statistics=False)
