"""Reads what a run is given: its tables, and the job's decisions."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from cluedin_steward.columns.arrays import places_of
from cluedin_steward.columns.frames import ID, ends_of, text_array
from cluedin_steward.decisions.audit import audits_beside, past_merges
from cluedin_steward.decisions.decisions import standing_verdicts
from cluedin_steward.decisions.ledger import read_ledger
from cluedin_steward.decisions.seen import with_doubts
from cluedin_steward.decisions.verdicts import PSEUDONYM_PREFIX, Verdict
from cluedin_steward.errors import InputError, StewardError
from cluedin_steward.job import Job, JobSource, load_job, parse_job
from cluedin_steward.loader.crosswalks import read_crosswalks
from cluedin_steward.loader.files import read_table
from cluedin_steward.loader.records import as_records, id_of_second_table
from cluedin_steward.matcher.selection import Selection, select_across, select_all
from cluedin_steward.matcher.suspension import Doubt
from cluedin_steward.runtime.progress import log

FilePath = str | PathLike[str]


def read_selection(
    records: Any, job: JobSource, id: str | None, sheet: str | None, encoding: str | None
) -> Selection:
    """All the records of a frame or a file."""
    return select_records(id, as_table(records, sheet, encoding, expected_columns(job, id)))


def as_table(source: Any, sheet: str | None, encoding: str | None, expected: list[str]) -> Any:
    is_file = isinstance(source, str | PathLike)
    return read_table(source, sheet=sheet, encoding=encoding, expected=expected) if is_file else source


def select_records(id: str | None, table: Any, other: Any = None) -> Selection:
    selection = select_all(*as_records(table, id))
    if other is None:
        return selection
    return select_across(selection, select_all(*as_records(other, id_of_second_table(id, other))))


def with_references(selection: Selection, job: Job) -> Selection:
    return replace(selection, crosswalks=read_crosswalks(job, selection.records))


def described_input(records: Any, against: Any, **options: str | None) -> dict[str, str]:
    """The files that a run read and how, by the names of the command's options."""
    tables = {"file": records, "against": against}
    files = {name: table for name, table in tables.items() if isinstance(table, str | PathLike)}
    paths = {name: str(Path(file).expanduser().absolute()) for name, file in files.items()}
    return paths | {name: value for name, value in options.items() if value}


def expected_columns(job: JobSource, id: str | None) -> list[str]:
    """The headers to look for in a file. A job's mistakes wait, to be reported with its unknown columns."""
    valid = parse_job(job).if_valid
    columns = list(valid.compared_columns) if valid else []
    return [*columns, id] if id else columns


def with_decisions(job: Job, decisions: FilePath | None) -> Job:
    if decisions is None:
        return job
    if not isinstance(decisions, str | PathLike):
        raise InputError(
            f"`decisions` is the path of a file, not a {type(decisions).__name__}. "
            "Save verdicts there with `steward.decide`."
        )
    return job.model_copy(update={"decisions": Path(decisions).expanduser()})


def job_for(source: JobSource, decisions: FilePath | None, selection: Selection) -> Job:
    job = with_decisions(load_job(source, selection.shared_columns), decisions)
    if job.decisions is not None and not selection.has_real_ids:
        raise InputError("Decisions refer to records by id. Name a column of unique ids with --id.")
    return job


# A job's decisions as one run applies them: without those that edits or undone merges put in doubt.


def verdicts_that_hold(job: Job, records: pd.DataFrame) -> pd.DataFrame | None:
    return RunDecisions(job.decisions).for_records(records, job)[0] if job.decisions else None


class RunDecisions:
    """A decisions file, with the past merges that the audit files beside it record."""

    def __init__(self, path: Path) -> None:
        self._ledger = read_ledger(path)
        self.verdicts = standing_verdicts(self._ledger.history)
        self.merges = past_merges(self._ledger, audits_beside(self._ledger))
        self._undone: list[Verdict] = []
        self._restored: set[str] = set()

    def for_records(self, records: pd.DataFrame, job: Job) -> tuple[pd.DataFrame, list[Doubt]]:
        """The verdicts that hold as they are, and the doubts about the others."""
        if not self.merges.merged_away:
            return with_doubts(self.verdicts, records, job)
        from cluedin_steward.publisher.merge.merging import undone_merges

        self._restored, self._undone, parted = undone_merges(records, job, self.merges, self._ledger.standing)
        dropped = {verdict.pair for verdict in self._undone}
        kept = standing_verdicts([verdict for verdict in self._ledger.history if verdict.pair not in dropped])
        verdicts, doubts = with_doubts(kept, records, job)
        return verdicts, [*doubts, *(Doubt(*pair, (), False, was_unmerged=True) for pair in parted)]

    def survivors(self, records: pd.DataFrame) -> dict[str, str]:
        """For each absent record that a merge removed, the one among these that it is now part of."""
        merged_away = self.merges.merged_away
        named = text_array(sorted(self.merges.records))
        present = set(named.filter(pa.array(places_of(named, records[ID]) >= 0)).to_pylist())
        survivors: dict[str, str] = {}
        # An undone merge, whose verdicts are withdrawn, says nothing of a record that is deleted later.
        for members in map(set, self._ledger.standing.same_sets(sorted(merged_away.keys() - present))):
            for record in members.intersection(merged_away) - present:
                # Follow its merges breadth first, as a survivor may have been merged away in its turn.
                reached = [record]
                for each in (each for each in reached if each not in present):
                    followers = (merge.ids[0] for merge in reversed(merged_away.get(each, ())))
                    reached += [id for id in followers if id in members and id not in reached]
                survivors.update((record, id) for id in reversed(reached) if id in present)
        return {id: survivors[id] for id in sorted(survivors) if not id.startswith(PSEUDONYM_PREFIX)}

    def warnings(self, records: pd.DataFrame) -> tuple[str, ...]:
        """Warn if most verdicts name unknown records, which suggests the wrong file or mangled ids."""
        named = ends_of(self.verdicts).unique()
        absent = named.filter(pa.array(places_of(named, records[ID]) < 0)).to_pylist()
        unknown = [
            id for id in absent if id not in self.merges.records and not id.startswith(PSEUDONYM_PREFIX)
        ]
        if len(unknown) <= len(named) / 2:
            return ()
        return (
            f"{len(unknown):,} of the {len(named):,} ids in the decisions, such as {unknown[0]}, belong "
            "to no record of this run. Check that the file is the right one, and that its ids are intact.",
        )

    def withdraw_undone(self) -> None:
        """Withdraw, in the decisions file, the verdicts whose merges were undone.

        A read-only file stops no run, because the next run notices the same merges again.
        """
        from cluedin_steward.publisher.merge.merging import take_decisions_back

        try:
            if self._undone:
                take_decisions_back(self._ledger, self._undone, self._restored)
        except StewardError as error:
            log.info("The verdicts behind the undone merges are set aside, but not withdrawn. %s", error)
