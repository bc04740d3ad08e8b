"""A job's decisions as one run applies them: without those that edits or undone merges put in doubt."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from cluedin_steward.arrays import places_of
from cluedin_steward.decisions.audit import audits_beside, past_merges
from cluedin_steward.decisions.changed_records import with_doubts
from cluedin_steward.decisions.decisions import standing_verdicts
from cluedin_steward.decisions.ledger import read_ledger
from cluedin_steward.decisions.verdicts import PSEUDONYM_PREFIX, Verdict
from cluedin_steward.errors import StewardError
from cluedin_steward.frames import ID, ends_of, text_array
from cluedin_steward.job import Job
from cluedin_steward.matcher.suspension import Doubt
from cluedin_steward.progress import log


def verdicts_that_hold(job: Job, records: pd.DataFrame) -> pd.DataFrame | None:
    return RunDecisions(job.decisions).for_records(records, job)[0] if job.decisions else None


class RunDecisions:
    def __init__(self, path: Path) -> None:
        self._ledger = read_ledger(path)
        self.verdicts = standing_verdicts(self._ledger.history)
        self.merges = past_merges(self._ledger, audits_beside(self._ledger))
        self._undone: list[Verdict] = []
        self._back: set[str] = set()

    def for_records(self, records: pd.DataFrame, job: Job) -> tuple[pd.DataFrame, list[Doubt]]:
        """The verdicts that hold as they are, and the doubts about the others."""
        if not self.merges.merged_away:
            return with_doubts(self.verdicts, records, job)
        from cluedin_steward.publisher.merge.undoing import undone_merges

        self._back, self._undone, parted = undone_merges(records, job, self.merges, self._ledger.standing)
        dropped = {verdict.pair for verdict in self._undone}
        kept = standing_verdicts([verdict for verdict in self._ledger.history if verdict.pair not in dropped])
        verdicts, doubts = with_doubts(kept, records, job)
        return verdicts, [*doubts, *(Doubt(*pair, (), False, was_unmerged=True) for pair in parted)]

    def survivors(self, records: pd.DataFrame) -> dict[str, str]:
        """For each merged-away record that is not back, the one among these that it ended up in."""
        merged_away = self.merges.merged_away
        named = text_array(sorted(self.merges.records))
        present = set(named.filter(pa.array(places_of(named, records[ID]) >= 0)).to_pylist())
        survivors: dict[str, str] = {}
        # An undone merge, whose verdicts are withdrawn, says nothing of a record that is deleted later.
        for members in map(set, self._ledger.standing.same_sets(sorted(merged_away.keys() - present))):
            for record in members.intersection(merged_away) - present:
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
        strangers = [
            id for id in absent if id not in self.merges.records and not id.startswith(PSEUDONYM_PREFIX)
        ]
        if len(strangers) <= len(named) / 2:
            return ()
        return (
            f"{len(strangers):,} of the {len(named):,} ids in the decisions, such as {strangers[0]}, belong "
            "to no record of this run. Check that the file is the right one, and that its ids are intact.",
        )

    def withdraw_undone(self) -> None:
        """Say so in the file too. One that is read-only stops no run, as the next notices the same again."""
        from cluedin_steward.publisher.merge.inheritance import take_decisions_back

        try:
            if self._undone:
                take_decisions_back(self._ledger, self._undone, self._back)
        except StewardError as error:
            log.info("The verdicts behind the undone merges are set aside, but not withdrawn. %s", error)
