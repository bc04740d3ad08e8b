"""What a run found, read from its output folder as numbered questions: review pairs first, then groups."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from cluedin_steward.columns.arrays import among, places_of
from cluedin_steward.columns.frames import ID, Flags, text_array
from cluedin_steward.decisions.seen import columns_to_fingerprint
from cluedin_steward.disk.atomic import FileSet
from cluedin_steward.errors import InputError
from cluedin_steward.golden.rules import Rules
from cluedin_steward.matcher.changes import (
    EDITED,
    GROUP_ID,
    GROUPED,
    PAIRED,
    Change,
    earlier_run,
    event_table,
)
from cluedin_steward.matcher.links import SUSPENDED, pack_unordered
from cluedin_steward.publisher import file_names
from cluedin_steward.publisher.reports.card_facts import FactValues, facts_of, record_names
from cluedin_steward.publisher.reports.cards import ShownLink
from cluedin_steward.publisher.reports.record_search import SearchableRecords
from cluedin_steward.publisher.run_summary import started_of
from cluedin_steward.publisher.saved_run import PAIR_COLUMNS, SavedRun, scores_in
from cluedin_steward.runtime.wording import readable

if TYPE_CHECKING:
    from cluedin_steward.matcher.scoring.forecast import Forecaster

NO_GROUP = -1
_TABLES = (file_names.GROUPS, file_names.PAIRS, file_names.LINKED_RECORDS)


class RunFindings:
    """One run's review pairs and groups. A record is known by its row in `records`."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._stamp, run = folder.absolute(), _stamp_of(folder), SavedRun(folder)
        run.require(*_TABLES, file_names.SUMMARY, file_names.JOB_AS_RUN)
        if run.summary.get("row_number_ids"):
            raise InputError(
                f"The records in {folder} have no ids of their own, so a decision could not find them again. "
                "Run the job again with --id, naming a column that is different for every record."
            )
        self.job, self.summary, self.started = run.job, run.summary, started_of(run.summary)
        self.frame = run.read(file_names.LINKED_RECORDS, [ID])
        self.records = pa.table({name: text_array(values) for name, values in self.frame.items()})
        self.ids: list[str] = self.records[ID].to_pylist()
        self.row_of = {record: row for row, record in enumerate(self.ids)}
        self.seen_columns = columns_to_fingerprint(self.job, self.frame)
        self.facts = facts_of(self.job, self.frame, [name for name in self.frame if name != ID])
        self.changes = run.read(file_names.CHANGES) if run.path(file_names.CHANGES) else None
        self.events = event_table(EDITED, text_array([])) if (events := run.events()) is None else events
        self._codes = _read_codes(run, len(self.ids))
        self._scored_pairs: pa.Buffer | None = None
        # Read now, because a later run may replace the file before anyone teaches.
        if path := run.path(file_names.SCORED_PAIRS):
            with pa.OSFile(str(path)) as file:
                self._scored_pairs = file.read_buffer()

        groups = run.read(file_names.GROUPS, (GROUP_ID, ID))
        group_numbers, self.group_ids = pd.factorize(groups[GROUP_ID])
        members = self._rows_of(groups[ID])
        self.group_of = np.full(len(self.ids), NO_GROUP)
        self.group_of[members] = group_numbers
        self._members = _Buckets(members, group_numbers, len(self.group_ids))
        self.group_sizes = np.bincount(group_numbers, minlength=len(self.group_ids))

        pairs = run.read(file_names.PAIRS, PAIR_COLUMNS)
        self._links = pa.table({name: text_array(pairs[name]) for name in pairs})
        left, right = self._rows_of(pairs["left_id"]), self._rows_of(pairs["right_id"])
        is_review = (pairs["action"] == "review").to_numpy(bool)
        self.left, self.right = left[is_review], right[is_review]
        self.pair_count = len(self.left)
        self.count = self.pair_count + len(self.group_ids)
        self._question_of_link = np.where(
            is_review, np.cumsum(is_review) - 1, self.pair_count + self.group_of[left]
        )
        self._links_of = _Buckets(np.arange(len(pairs)), self._question_of_link, self.count)
        self._review_pairs = pd.Index(pack_unordered(self.left, self.right))
        self.rules: list[str] = self._links["rule"].unique().to_pylist()

    @property
    def since(self) -> str:
        """The run that the changes are measured from, in words."""
        started = readable(self.summary.get("changes_since") or "")
        return ", ".join(filter(None, [earlier_run(self.summary.get("baseline")), started]))

    @property
    def run_key(self) -> str:
        """Tells this run from the others of its folder."""
        return f"{hash(self._stamp or 0):x}-"

    @property
    def is_superseded(self) -> bool:
        """Whether a later run has written into the folder."""
        return _stamp_of(self.folder) not in (self._stamp, None)

    @property
    def grouped_ids(self) -> pa.Array:
        """The members of each group in turn."""
        return text_array(self.records[ID]).take(self._members.items)

    @property
    def has_scored_pairs(self) -> bool:
        return self._scored_pairs is not None

    def read_forecaster(self) -> "Forecaster":
        """From the run's scored pairs."""
        from cluedin_steward.matcher.scoring.forecast import Forecaster

        try:
            return Forecaster.from_table(pq.read_table(pa.BufferReader(self._scored_pairs)))
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(f"{file_names.SCORED_PAIRS} is damaged. Run the job again.") from None

    def is_pair(self, question: int) -> bool:
        return question < self.pair_count

    def records_of(self, question: int) -> list[str]:
        if self.is_pair(question):
            return [self.ids[self.left[question]], self.ids[self.right[question]]]
        return self.members(question - self.pair_count)

    def members(self, group: int) -> list[str]:
        return [self.ids[row] for row in self._members[group].tolist()]

    def group_holding(self, record: str) -> int:
        return int(self.group_of[self.row_of[record]]) if record in self.row_of else NO_GROUP

    def grouped_with(self, record: str) -> list[str]:
        """The members of the record's group, or else the record alone."""
        group = self.group_holding(record)
        return [record] if group == NO_GROUP else self.members(group)

    def review_pair_of(self, one: str, other: str) -> int | None:
        """The question that asks about just these two records, if there is one."""
        if one not in self.row_of or other not in self.row_of:
            return None
        key = pack_unordered(np.array([self.row_of[one]]), np.array([self.row_of[other]]))[0]
        return int(np.r_[self._review_pairs.get_loc(key)][0]) if key in self._review_pairs else None

    def links(self, question: int, by_score: bool = True) -> list[ShownLink]:
        """The rows of pairs.csv behind a question: weakest first, or in the order in which they joined."""
        rows = self._links_of[question]
        rows = rows[np.argsort(self._scores[rows], kind="stable")] if by_score else rows
        links, scores = self._links.take(rows).to_pylist(), self._scores[rows].tolist()
        return [
            ShownLink(row["left_id"], row["right_id"], row["action"], score, row["rule"], row["reason"] or "")
            for row, score in zip(links, scores, strict=True)
        ]

    def values(self, records: Iterable[str]) -> dict[str, list[str | None]]:
        """The values of these records. One that the run did not save has none."""
        return self.records.take(pa.array(map(self.row_of.get, records), pa.int64())).to_pydict()

    def shown_facts(self, records: Sequence[str]) -> list[FactValues]:
        columns, rows = self.values(records), [self.row_of.get(record, 0) for record in records]
        codes = {name: values[rows] for name, values in self._codes.items() if len(values)}
        return [fact.shown(columns, codes) for fact in self.facts]

    def name_of(self, record: str) -> str:
        """Empty if the record has left the data."""
        return "".join(record_names(self.facts, self.job, self.values([record])))

    def found_by(self, rule: str) -> Flags:
        """For each question, whether this rule gave one of its links."""
        found = np.zeros(self.count, bool)
        found[self._question_of_link[pc.equal(self._links["rule"], rule).to_numpy()]] = True
        return found

    @cached_property
    def suspended(self) -> list[int]:
        """The pairs that ask again about a `same` verdict."""
        return np.flatnonzero(self.found_by(SUSPENDED)[: self.pair_count]).tolist()

    @cached_property
    def weakest_scores(self) -> np.ndarray:
        """For each question, the score of its weakest link."""
        scores = np.ones(self.count)
        np.minimum.at(scores, self._question_of_link, self._scores)
        return scores

    @cached_property
    def unanswered_changes(self) -> np.ndarray:
        """For each question, a bit for each Change that it has had since a steward last answered it."""
        events, ids = self.events, self.records[ID]
        rows, others = (
            places_of(text_array(events[name]).fill_null(""), text_array(ids)).astype(np.int32)
            for name in (ID, "other")
        )
        is_paired, is_grouped, is_edit = (
            among(text_array(events["event"]), [event]) & (rows >= 0) for event in (PAIRED, GROUPED, EDITED)
        )
        found = np.zeros(self.count, np.int8)
        of_pairs, of_groups = np.split(found, [self.pair_count])
        of_pairs[np.isin(self.left, rows[is_edit]) | np.isin(self.right, rows[is_edit])] = Change.CHANGED
        of_pairs[self._review_pairs.isin(pack_unordered(rows[is_paired], others[is_paired]))] = Change.NEW
        for change, chosen in ((Change.CHANGED, ~is_paired & (rows >= 0)), (Change.NEW, is_grouped)):
            groups = self.group_of[rows[chosen]]
            of_groups[groups[groups != NO_GROUP]] = change
        return found | self.change_of

    @cached_property
    def change_of(self) -> np.ndarray:
        """For each question, how it differs from the run before."""
        found = np.zeros(self.count, np.int8)
        for change in (Change.NEW, Change.CHANGED) if self.changes is not None else ():
            pairs = self.changed("pair", change)
            keys = pack_unordered(self._rows_of(pairs[ID]), self._rows_of(pairs["other_id"]))
            found[: self.pair_count][self._review_pairs.isin(keys)] = change
            found[self.pair_count + self.group_of[self._rows_of(self.changed("group", change)[ID])]] = change
        return found

    def changed(self, kind: str, change: Change) -> pd.DataFrame:
        """Rows of the file of changes."""
        assert self.changes is not None
        return self.changes[(self.changes["kind"] == kind) & (self.changes["change"] == change.word)]

    @cached_property
    def golden_rules(self) -> Rules:
        return Rules(self.frame, self.job)

    @cached_property
    def searchable(self) -> SearchableRecords:
        return SearchableRecords(self.records.columns)

    @cached_property
    def _scores(self) -> np.ndarray:
        return scores_in(self._links["score"].to_pandas()).fillna(0).to_numpy()

    def _rows_of(self, ids: pd.Series) -> np.ndarray:
        rows = pc.index_in(text_array(ids), text_array(self.records[ID]))
        if rows.null_count:
            raise InputError(
                f"The record '{ids.iloc[pc.index(rows.is_null(), True).as_py()]}' is not one that the run "
                f"wrote, so {file_names.GROUPS} or {file_names.PAIRS} has been changed. Run the job again."
            )
        return rows.to_numpy().astype(np.intp)


class _Buckets:
    """Items by the number of their bucket, in flat arrays because there may be a million buckets."""

    def __init__(self, items: np.ndarray, buckets: np.ndarray, count: int) -> None:
        self.items = items[np.argsort(buckets, kind="stable")]
        self._starts = np.concatenate([[0], np.cumsum(np.bincount(buckets, minlength=count))])

    def __getitem__(self, bucket: int) -> np.ndarray:
        return self.items[self._starts[bucket] : self._starts[bucket + 1]]


def read_findings(folder: Path) -> RunFindings:
    """If a run replaces the files while they are read, they are read again."""
    while True:
        findings = RunFindings(folder)
        FileSet(folder).require_complete()
        if not findings.is_superseded:
            return findings


def _read_codes(run: SavedRun, count: int) -> dict[str, np.ndarray]:
    """Without them, the cards compare the values as they are written."""
    if path := run.path(file_names.COMPARED_CODES):
        with suppress(OSError, ValueError):
            if len(table := pq.read_table(path)) == count:
                return {name: table[name].to_numpy() for name in table.column_names}
    return {}


def _stamp_of(folder: Path) -> tuple[int, int] | None:
    """Every run replaces this file, and nobody opens it in a spreadsheet."""
    try:
        status = (folder / file_names.JOB_AS_RUN).stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns
