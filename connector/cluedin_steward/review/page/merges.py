"""Which records `steward merge` has made one, also while the page was open."""

from cluedin_steward.decisions.audit import audits_beside, past_merges
from cluedin_steward.decisions.chronology import is_earlier
from cluedin_steward.decisions.ledger import Ledger
from cluedin_steward.decisions.past_merges import SentMerge
from cluedin_steward.decisions.verdicts import SAME, Standing, Verdict
from cluedin_steward.review.page.findings import RunFindings


class Merges:
    def __init__(self, findings: RunFindings, ledger: Ledger) -> None:
        self._findings, self._ledger = findings, ledger
        self._stamp: object = None
        # The run asks about the pairs that an undone merge has parted.
        asked = {record for pair in findings.suspended for record in findings.records_of(pair)}
        merged_away = past_merges(ledger, audits_beside(ledger)).merged_away if asked else {}
        self._undone: dict[str, list[SentMerge]] = {}
        """By each record that they or their verdicts name."""
        for merge in (merge for record in asked for merge in merged_away.get(record, ())):
            if not is_earlier(findings.started, merge.when):
                for record in set(merge.ids).union(*(merge.verdicts or ())):
                    self._undone.setdefault(record, []).append(merge)
        self._joined = Standing()

    def was_undone(self, verdict: Verdict) -> bool:
        """Whether the run has set the verdict aside, because the merge that followed it was undone."""
        return any(
            merge.followed(verdict) for record in verdict.pair for merge in self._undone.get(record, ())
        )

    def are_merged(self, *records: str) -> bool:
        """Whether any two are. A merge that is still on its way counts, as it cannot be called back."""
        return len(list(self._joined.same_sets(records))) < len(records)

    def refresh(self) -> None:
        files = self._ledger.path.parent.glob("*.jsonl")
        stamp = len(self._ledger.merge_notes), sorted((file, file.stat().st_size) for file in files)
        if stamp == self._stamp:
            return
        audits = audits_beside(self._ledger)
        done = past_merges(self._ledger, audits).merged_away.items()
        links = [
            (record, merge.ids[0])
            for record, merges in done
            for merge in merges
            if not self._is_back(record, merge)
        ]
        sent = (request for audit in audits for request in audit.requests("sending", "queued", "held"))
        links += [(record, request[0]) for request in sent for record in request[1:]]
        self._stamp, self._joined = stamp, Standing(Verdict(*link, SAME) for link in links)

    def _is_back(self, record: str, merge: SentMerge) -> bool:
        is_in_a_later_run = record in self._findings.row_of and is_earlier(merge.when, self._findings.started)
        return is_in_a_later_run or merge in self._undone.get(record, ())
