"""Answers and picks as steps that can be undone, without taking back what anyone else has said."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from cluedin_steward.decisions.audit import audits_beside, past_merges
from cluedin_steward.decisions.ledger import Ledger
from cluedin_steward.decisions.verdicts import SAME, Pick, SentMerge, Standing, Verdict, is_earlier
from cluedin_steward.review.findings import RunFindings


class Merges:
    """Which records `steward merge` has made one, also while the page was open."""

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


@dataclass(frozen=True)
class Step:
    question: int | None
    verdicts: list[Verdict] = field(default_factory=list)
    picks: list[Pick] = field(default_factory=list)

    @property
    def who(self) -> str:
        return self.verdicts[-1].who if self.verdicts else self.picks[-1].who if self.picks else ""


@dataclass(frozen=True)
class Undone:
    step: Step
    taken_back: int
    """The verdicts of the step that stood until now."""
    answered_since: list[Verdict]
    """Later verdicts on the step's pairs, which were left standing."""
    merged: list[Verdict]
    """The step's verdicts that stay, because their records have been merged."""


class UndoLog:
    def __init__(self, ledger: Ledger, merges: Merges) -> None:
        self._ledger, self._merges = ledger, merges
        self._steps: dict[int, Step] = {}

    def keep(self, step: Step) -> int:
        """Returns the number with which to undo it. No other tab or later start comes to that number."""
        self._steps[number := secrets.randbits(52)] = step
        return number

    def has(self, number: int, who: str | None = None) -> bool:
        step = self._steps.get(number)
        return step is not None and (who is None or step.who == who)

    def take_over(self, earlier: "UndoLog", renumbered: Callable[[int], int | None]) -> None:
        """Keep the steps that were taken on an earlier run, whose questions had other numbers."""
        for number, step in earlier._steps.items():
            question = None if step.question is None else renumbered(step.question)
            self._steps[number] = replace(step, question=question)

    def undo(self, number: int, who: str) -> Undone:
        """Belongs inside the ledger's lock."""
        step, ledger = self._steps[number], self._ledger
        merged = dict.fromkeys(self.merged(step.verdicts))
        answers = {given: ledger.answers_on(given.pair) for given in step.verdicts if given not in merged}
        last = {given: known[-1] for given, known in answers.items() if given in known}
        ledger.undo(last, who)
        if step.picks:
            ledger.add_picks([pick.withdrawal(who)._replace(undoes=pick.when) for pick in step.picks])
        later = [stands for given, stands in last.items() if stands != given]
        return Undone(step, len(last) - len(later), later, list(merged))

    def merged(self, verdicts: list[Verdict]) -> list[Verdict]:
        return [old for old in verdicts if old.verdict == SAME and self._merges.are_merged(*old.pair)]
