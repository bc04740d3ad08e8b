"""The golden report's files, and the output folder's memory of entity ids."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as parquet

from cluedin_steward.errors import InputError
from cluedin_steward.figures import GoldenCounts
from cluedin_steward.frames import ID, text_frame
from cluedin_steward.golden.entities import MOVES_COLUMNS
from cluedin_steward.golden.entity_memory import ENTITY_ID, Memory, is_outdated, upgraded
from cluedin_steward.golden.relations import RELATED_ID
from cluedin_steward.job import Job
from cluedin_steward.loader.files import read_table
from cluedin_steward.matcher.matching import Matching
from cluedin_steward.publisher import file_names
from cluedin_steward.publisher.csv_reports import table_writers


def read_memory(matching: Matching, folder: Path) -> Memory | None:
    if not (folder / file_names.ENTITY_IDS).exists() or matching.figures.is_partial:
        return None
    return Memory(matching, read_memory_table(folder, matching.job))


def read_related_ids(folder: Path) -> pa.Table | None:
    path = folder / file_names.RELATED_IDS
    return _read_ids(path, "households and companies") if path.exists() else None


def golden_writers(matching: Matching, as_parquet: bool) -> dict[str, Callable[[Path], None]]:
    from cluedin_steward.golden.golden_tables import GoldenTables

    if matching.cluster_tables:
        raise InputError(
            "Most records of a Spark or Dask frame stay on its cluster, so the golden report cannot be saved "
            "here. Write result.golden() and result.crosswalk() with the engine instead."
        )
    tables = GoldenTables(matching)
    moves, moved = tables.moves()
    golden = tables.golden()
    relations, related_ids = tables.relations(golden, matching.related_ids)
    counts = relations.groupby("relation")[RELATED_ID].nunique()
    matching.golden_counts = GoldenCounts(tables.entity_count, moved, {k: int(n) for k, n in counts.items()})
    frames = (golden, tables.crosswalk(), tables.sources(), relations, moves)
    writers = table_writers(dict(zip(file_names.GOLDEN, frames, strict=True)), as_parquet)
    if not matching.figures.is_partial:
        writers[file_names.ENTITY_IDS] = partial(write_memory, tables.memory())
        writers[file_names.RELATED_IDS] = partial(write_memory, related_ids)
    return writers


def memory_writer(matching: Matching) -> dict[str, Callable[[Path], None]]:
    from cluedin_steward.golden.golden_tables import GoldenTables

    return {file_names.ENTITY_IDS: partial(write_memory, GoldenTables(matching).memory())}


def memory_upgrade(matching: Matching, folder: Path) -> dict[str, Callable[[Path], None]]:
    """For a run with no golden report: a writer of the folder's memory, if that has an outdated form."""
    if matching.entity_memory is None:
        return {}
    if not is_outdated(parquet.read_schema(folder / file_names.ENTITY_IDS)):
        return {}
    return {file_names.ENTITY_IDS: partial(write_memory, read_memory_table(folder, matching.job))}


def _read_ids(path: Path, whose: str) -> pa.Table:
    try:
        memory = parquet.read_table(path)
        memory.field(ENTITY_ID)
    except (OSError, ValueError, KeyError) as error:
        is_closed = isinstance(error, PermissionError)
        raise InputError(
            f"{path} cannot be read ({error}). {'Ask its owner to share' if is_closed else 'Restore'} it to "
            f"keep the ids of the {whose}, or delete it to start afresh."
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
