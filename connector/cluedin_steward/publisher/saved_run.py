"""Reads a run back from its output folder, for the next run, the review page, evaluation and erasure."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as parquet

from cluedin_steward.columns.arrays import texts
from cluedin_steward.columns.frames import text_array, text_frame
from cluedin_steward.disk.atomic import FileSet
from cluedin_steward.disk.spreadsheet_text import restore
from cluedin_steward.errors import InputError
from cluedin_steward.job import Job, load_job
from cluedin_steward.loader.files import read_table
from cluedin_steward.matcher.changes import Event
from cluedin_steward.publisher import file_names
from cluedin_steward.publisher.run_summary import read_summary

# A trial with --sample or --against must not cost the folder the memory of its last full run.
OF_LAST_FULL_RUN = {
    file_names.GROUPS: ".groups-of-last-full-run.csv",
    file_names.PAIRS: ".pairs-of-last-full-run.csv",
    file_names.LINKED_RECORDS: ".records-of-last-full-run.parquet",
    file_names.EVENTS: ".events-of-last-full-run.parquet",
    file_names.SUMMARY: ".summary-of-last-full-run.json",
}
PAIR_COLUMNS = ("left_id", "right_id", "action", "score", "rule", "reason")
"""Those that pairs.csv has in every release."""
_OF_EVERY_RUN = (
    file_names.GROUPS, file_names.PAIRS, file_names.LINKED_RECORDS, file_names.SUMMARY, file_names.JOB_AS_RUN,
)  # fmt: skip


class SavedRun:
    REMEDY = "Run the job again."

    def __init__(self, folder: Path, copies: Mapping[str, str] | None = None) -> None:
        """`copies` has the files' names, for a full run that a trial has set aside."""
        self.folder, self.copies = folder, copies or {}
        self.summary = read_summary(folder / self.copies.get(file_names.SUMMARY, file_names.SUMMARY))

    def path(self, name: str) -> Path | None:
        """None if the run has no such file. A user may have a golden.csv of their own here."""
        path = self.folder / self.copies.get(name, name)
        is_of_the_run = name in (self.copies or (*_OF_EVERY_RUN, *self.summary.get("files", ())))
        return path if is_of_the_run and path.exists() else None

    def require(self, *names: str) -> None:
        """Refuses a run that is half replaced, lacks one of these files, or has a damaged summary."""
        FileSet(self.folder).require_complete()
        if lacking := [name for name in names if not self.path(name)]:
            raise InputError(
                f"{self.folder} has no {lacking[0]}. "
                "Name the folder that `steward match` or `sync` wrote with --out."
            )
        if not self.summary and self.path(file_names.SUMMARY):
            raise self.damaged(file_names.SUMMARY, "it does not say how a run ended")

    def read(self, name: str, columns: Sequence[str] = ()) -> pd.DataFrame:
        """A table of text, which must have these columns, without the apostrophes that guard spreadsheets."""
        path = self.folder / self.copies.get(name, name)
        try:
            if path.suffix == ".parquet":
                saved = parquet.read_table(path)
                table = text_frame({column: saved[column] for column in saved.column_names})
            else:
                table = read_table(path, expected=columns)
        except (InputError, OSError, ValueError) as error:
            raise self.damaged(path.name, error) from None
        if lost := [column for column in columns if column not in table]:
            raise self.damaged(path.name, f"it has no column {lost[0]}")
        if path.suffix == ".parquet" or name in (file_names.GROUPS, file_names.PAIRS):
            return table  # read_table knows these two by their headings
        headings = restore(texts(table.columns)).to_pylist()
        return text_frame(
            {new: restore(text_array(table[old])) for new, old in zip(headings, table, strict=True)}
        )

    @cached_property
    def job(self) -> Job:
        try:
            return load_job(json.loads((self.folder / file_names.JOB_AS_RUN).read_bytes()))
        except FileNotFoundError:
            return Job()
        except ValueError as error:
            raise self.damaged(file_names.JOB_AS_RUN, error) from None

    def events(self) -> pd.DataFrame | None:
        """What changed in the cases that nobody has answered. A run can do without them."""
        if file_names.EVENTS in self.summary.get("files", ()):
            with suppress(InputError):
                return self.read(file_names.EVENTS, Event._fields)
        return None

    def damaged(self, name: str, problem: object) -> InputError:
        return InputError(f"{self.folder / name} is damaged ({problem}). {self.REMEDY}")


def last_full_run(folder: Path) -> SavedRun:
    latest = SavedRun(folder)
    return SavedRun(folder, OF_LAST_FULL_RUN) if is_trial(latest.summary) else latest


def is_trial(summary: Mapping[str, Any]) -> bool:
    return "sample" in summary or "against" in summary


def scores_in(cells: pd.Series) -> pd.Series:
    """The scores of pairs.csv, which a spreadsheet may have saved with decimal commas."""
    return pd.to_numeric(cells.str.replace(",", "."), errors="coerce").astype(float)
