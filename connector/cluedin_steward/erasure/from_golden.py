"""Erases records from the golden tables, and from the memory of entity ids."""

from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.arrays import among, encode, places_of, texts
from cluedin_steward.decisions.ledger import read_ledger
from cluedin_steward.erasure.saved_run import (
    CROSSWALK,
    GOLDEN,
    MOVES,
    RELATIONS,
    SOURCES,
    TABLES,
    SavedRun,
    decisions_of,
)
from cluedin_steward.frames import ID, text_array, text_frame, text_series
from cluedin_steward.golden.entity_memory import ENTITY_ID, without_records
from cluedin_steward.golden.rules import Rules
from cluedin_steward.golden.survival import Outcome, surviving_values
from cluedin_steward.matcher.selection import unused_name
from cluedin_steward.publisher import file_names as names
from cluedin_steward.publisher.golden_files import read_memory_table, read_related_ids, write_memory
from cluedin_steward.publisher.summary_text import counted


def erase_golden(run: SavedRun) -> set[str]:
    """An entity that keeps some records gets the values that those give. Returns the ids of the others."""
    if (crosswalk := run.table(CROSSWALK)) is None:
        return set()
    is_erased, entities = run.names_them(crosswalk), text_array(crosswalk[ENTITY_ID])
    is_record = np.arange(len(crosswalk)) < run.summary["records"]  # and not merged away
    touched = entities.filter(pa.array(is_erased & is_record)).unique()
    staying = crosswalk[among(entities, touched) & is_record & ~is_erased]
    gone, sizes = set(touched.to_pylist()) - set(staying[ENTITY_ID]), staying[ENTITY_ID].value_counts()
    run.replace(CROSSWALK, crosswalk, is_erased | among(entities, texts(gone)))
    if not len(touched):
        return gone
    run.figures["records"] = int((is_record & ~is_erased).sum())
    run.figures["golden"] = run.summary["golden"] | {"entities": len(entities.unique()) - len(gone)}
    ids, outcomes = _golden_values(run, staying)
    for name, dropped in ((GOLDEN, gone), (SOURCES, {*gone, *sizes.index[sizes < 2]})):
        if (table := run.table(name)) is None:
            continue
        is_dropped, places = (
            among(text_array(table[ENTITY_ID]), texts(dropped)),
            places_of(table[ENTITY_ID], ids),
        )
        table, is_remade = table.copy(), places >= 0
        # The entity ids in a reference cannot be made again without the run.
        for heading in table.columns[1:].difference(list(run.job.references)) if len(ids) else ():
            values, sources, *_ = outcomes.get(heading) or [pa.nulls(len(ids), ids.type)] * 2
            new = values if name == GOLDEN else pc.if_else(values.is_valid(), sources, None)
            old = text_array(table[heading])
            table[heading] = text_series(
                pc.replace_with_mask(old, pa.array(is_remade), new.take(places[is_remade]))
            )
        run.replace(name, table, is_dropped, int((is_remade & ~is_dropped).sum()))
    return gone


def erase_memory(run: SavedRun, full_run: SavedRun, gone: set[str]) -> None:
    """Also the moves and relations of the ids that are `gone`, or that the memory then no longer has."""
    if (run.folder / names.ENTITY_IDS).exists():
        memory = read_memory_table(run.folder, run.job)
        if ID in memory.column_names:
            run.names_them(text_frame({ID: memory[ID]}))
        kept = without_records(memory, run.ids, _erased_records(full_run, gone))
        if len(kept) < len(memory):
            run.writers[names.ENTITY_IDS] = partial(write_memory, kept)
            run.changes[names.ENTITY_IDS] = f"{counted(len(memory) - len(kept), 'row')} out"
            had = text_array(memory[ENTITY_ID])
            gone = gone.union(
                had.filter(pa.array(places_of(had, text_array(kept[ENTITY_ID])) < 0)).to_pylist()
            )
    for name in (MOVES, RELATIONS):
        if (table := run.table(name)) is not None:
            run.replace(name, table, table[TABLES[name]].isin(gone).any(axis=1).to_numpy(bool))
    if (related := read_related_ids(run.folder)) and (
        is_gone := among(text_array(related[ENTITY_ID]), texts(gone))
    ).any():
        run.writers[names.RELATED_IDS] = partial(write_memory, related.filter(pa.array(~is_gone)))
        run.changes[names.RELATED_IDS] = f"{counted(int(is_gone.sum()), 'row')} out"


def _golden_values(run: SavedRun, staying: pd.DataFrame) -> tuple[pa.Array, dict[str, Outcome]]:
    (ids, groups), records = encode(text_array(staying[ENTITY_ID])), run.records
    if not len(ids):
        return ids, {}
    if (rows := places_of(staying[ID], records[ID])).min() < 0:
        raise run.damaged(GOLDEN, f"{names.LINKED_RECORDS} lacks its records")
    picks = read_ledger(decisions).picks if (decisions := decisions_of(run.folder)) else []
    outcomes = surviving_values(records, rows.astype(np.int32), groups, Rules(records, run.job), picks)
    return ids, {
        unused_name(name, records) if name == ENTITY_ID else name: outcomes[name] for name in outcomes
    }


def _erased_records(run: SavedRun, gone: set[str]) -> pd.DataFrame:
    """Of a large run's lone records, only golden.csv has the values."""
    tables = [run.records[run.names_them(run.records)]]
    if (
        len(run.records) < run.summary.get("records", 0)
        and gone
        and (golden := run.table(GOLDEN)) is not None
    ):
        tables.append(golden[golden[ENTITY_ID].isin(gone)])
    return text_frame(
        {
            name: pa.concat_arrays([text_array(table.get(name, [None] * len(table))) for table in tables])
            for name in run.records
        }
    )
