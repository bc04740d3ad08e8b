"""The golden report's files, and the output folder's memory of entity ids."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as parquet

from cluedin_steward.errors import InputError
from cluedin_steward.figures import GoldenCounts
from cluedin_steward.frames import text_array, text_frame
from cluedin_steward.golden.entities import ENTITY_ID, KEY, adopt_entity_ids
from cluedin_steward.matcher.matching import Matching
from cluedin_steward.publisher import file_names
from cluedin_steward.publisher.csv_reports import write_report_csv


def recall_entity_ids(matching: Matching, folder: Path) -> None:
    """Let groups take the ids of the folder's last golden report. Labels and groups.csv outrank those."""
    path = folder / file_names.ENTITY_IDS
    if not path.exists() or matching.figures.is_partial:
        matching.earlier_entities = None
        return
    try:
        table = parquet.read_table(path, columns=[KEY, ENTITY_ID])
    except (OSError, ValueError) as error:
        raise InputError(
            f"{path} cannot be read ({error}). "
            "Restore it to keep the entity ids, or delete it to start afresh."
        ) from None
    matching.earlier_entities = text_frame(dict(zip(table.column_names, table.columns, strict=True)))
    adopt_entity_ids(matching)


def golden_writers(matching: Matching) -> dict[str, Callable[[Path], None]]:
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
    writers: dict[str, Callable[[Path], None]] = {
        name: partial(write_report_csv, frame) for name, frame in zip(file_names.GOLDEN, frames, strict=True)
    }
    if not matching.figures.is_partial:
        writers[file_names.ENTITY_IDS] = partial(_write_memory, tables.memory())
    return writers


def _write_memory(memory: pd.DataFrame, path: Path) -> None:
    table = pa.table({name: text_array(values) for name, values in memory.items()})
    parquet.write_table(table, path, use_dictionary=False, write_statistics=False)
