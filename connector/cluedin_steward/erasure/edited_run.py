"""The files of one run in an output folder, as erasure reads them and notes their replacements."""

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from cluedin_steward.columns.arrays import among, texts
from cluedin_steward.columns.frames import ID, SIDES, Flags, text_array, text_frame
from cluedin_steward.golden.entities import MOVES_COLUMNS
from cluedin_steward.golden.entity_memory import ENTITY_ID
from cluedin_steward.golden.relations import RELATED_ID
from cluedin_steward.matcher.changes import GROUP_ID
from cluedin_steward.matcher.selection import OTHER_TABLE
from cluedin_steward.publisher import file_names as names
from cluedin_steward.publisher.saved_run import SavedRun
from cluedin_steward.publisher.summary_text import counted
from cluedin_steward.publisher.table_files import write_report_csv, write_report_parquet

GOLDEN, CROSSWALK, SOURCES, RELATIONS, MOVES = names.GOLDEN
TABLES = {
    names.LINKED_RECORDS: [ID],
    names.PLAN: [ID],
    names.EVENTS: [ID, "other"],
    names.GROUPS: [GROUP_ID, ID],
    names.PAIRS: [*SIDES, "action", "score"],
    names.CHANGES: ["change", GROUP_ID, ID, "other_id"],
    CROSSWALK: [ID, ENTITY_ID],
    GOLDEN: [ENTITY_ID],
    SOURCES: [ENTITY_ID],
    RELATIONS: [ENTITY_ID, RELATED_ID],
    MOVES: list(MOVES_COLUMNS),
}
"""The tables that erasure edits, with the columns that it needs."""


class EditedRun(SavedRun):
    REMEDY = "Nothing was erased. Restore or delete it."

    def __init__(self, folder: Path, ids: set[str], copies: Mapping[str, str]) -> None:
        super().__init__(folder, copies)
        self.ids = ids | {OTHER_TABLE + id for id in ids if "against" in self.summary}
        self.found: set[str] = set()
        self.writers: dict[str, Callable[[Path], None]] = {}
        self.changes: dict[str, str] = {}
        """By file, in words. One that has no writer is removed."""
        self.figures: dict[str, object] = {}
        """Those of the summary that change."""
        self._tables: dict[str, pd.DataFrame | None] = {}

    @cached_property
    def records(self) -> pd.DataFrame:
        """Those that were saved, which in a large run are only the linked ones."""
        saved = self.table(names.LINKED_RECORDS)
        return text_frame({ID: []}) if saved is None else saved

    @property
    def may_hold_them(self) -> bool:
        """A run's reports may show something of a record that none of its tables lists."""
        lists_all = self.table(CROSSWALK) is not None or len(self.records) >= self.summary.get("records", 0)
        return bool(self.found) or not lists_all

    def table(self, name: str) -> pd.DataFrame | None:
        """As it was before the erasure."""
        if name not in self._tables:
            saved = next(filter(self.path, (name, names.AS_PARQUET.get(name, name))), None)
            self._tables[name] = self.read(saved, TABLES[name]) if saved else None
        return self._tables[name]

    def names_them(self, table: pd.DataFrame, columns: Iterable[str] = (ID,)) -> Flags:
        is_named = np.zeros(len(table), bool)
        for ids in (text_array(table[column]) for column in columns):
            is_erased = among(ids, texts(self.ids))
            self.found.update(
                id.removeprefix(OTHER_TABLE) for id in ids.filter(pa.array(is_erased)).to_pylist()
            )
            is_named |= is_erased
        return is_named

    def replace(self, name: str, table: pd.DataFrame, is_dropped: Flags, remade: int = 0) -> None:
        """Note a new form of a table, also for its Parquet copy, if any row is dropped or remade."""
        changes = [f"{counted(int(is_dropped.sum()), 'row')} out"] * bool(is_dropped.any())
        changes += [f"{counted(remade, 'row')} made anew"] * bool(remade)
        for path in filter(None, map(self.path, {name, names.AS_PARQUET.get(name, name)} if changes else ())):
            write = write_report_parquet if path.suffix == ".parquet" else write_report_csv
            self.writers[path.name] = partial(write, table[~is_dropped])
            self.changes[path.name] = ", ".join(changes)


def decisions_of(folder: Path) -> Path | None:
    """The decisions file of the folder's run, if it still exists."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        return Path(json.loads((folder / names.JOB_AS_RUN).read_bytes())["decisions"]).resolve(strict=True)
    return None
