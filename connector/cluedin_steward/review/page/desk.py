"""One run's questions and one decisions file, shared by every open tab."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from cluedin_steward.decisions.fingerprint import fingerprint, pack
from cluedin_steward.decisions.ledger import Ledger
from cluedin_steward.decisions.verdicts import DIFFERENT, UNSURE, Verdict
from cluedin_steward.errors import InputError
from cluedin_steward.frames import Flags
from cluedin_steward.review.page.agenda import Agenda, State, undecided_members
from cluedin_steward.review.page.answers import pairs_to_judge, pairs_to_split
from cluedin_steward.review.page.findings import Findings

Answer = Literal["same", "different", "unsure", "split"]


@dataclass(frozen=True)
class Filter:
    state: Literal["open", "unsure", "decided"] = "open"
    kind: Literal["", "pairs", "groups"] = ""
    rule: str = ""
    search: str = ""


@dataclass(frozen=True)
class Case:
    """A question as a tab shows it. An answer is about these records and no others."""

    question: int
    records: list[str]
    verdicts_known: int
    """The length of the decisions file at the time, which tells a tab that has fallen behind."""


@dataclass(frozen=True)
class _Step:
    question: int
    written: list[Verdict]
    undoing: list[Verdict]


class Desk:
    """Not for several threads at once."""

    def __init__(self, findings: Findings, ledger: Ledger) -> None:
        self.findings, self.ledger = findings, ledger
        ledger.prepare()
        self._steps: list[_Step] = []
        self._admitted = lru_cache(maxsize=8)(self._admit)
        self._start_agenda()

    def refresh(self) -> None:
        self.ledger.refresh()
        self._update_agenda()

    def state(self, question: int) -> State:
        return State(self._agenda.states[question])

    def counts(self, chosen: Filter) -> dict[str, int]:
        """How many of the questions that pass the filter's other parts are in each state."""
        admitted = self._admitted(chosen.kind, chosen.rule, chosen.search)
        states = self._agenda.states
        return {
            state.name.lower(): int(np.count_nonzero(admitted & (states == state.value))) for state in State
        }

    def find(self, chosen: Filter, start: int, backwards: bool = False) -> Case | None:
        """The first question from `start` on that passes the filter, going round at the end."""
        admitted = self._admitted(chosen.kind, chosen.rule, chosen.search)
        passing = np.flatnonzero(admitted & (self._agenda.states == State[chosen.state.upper()].value))
        if not len(passing):
            return None
        place = np.searchsorted(passing, start, "right") - 1 if backwards else np.searchsorted(passing, start)
        return self.case(int(passing[place % len(passing)]))

    def case(self, question: int) -> Case:
        records = self.findings.records_of(question)
        if not self.findings.is_pair(question):
            records = undecided_members(records, self.ledger.standing) or records
        return Case(question, records, len(self.ledger.history))

    def after(self, case: Case, answer: Answer, chosen: Filter) -> Case | None:
        """What to show next. A group stays until each of its members has been placed."""
        if answer != UNSURE and self.state(case.question) in (State.OPEN, State.UNSURE):
            return self.case(case.question)
        return self.find(chosen, case.question + 1)

    def answer(self, case: Case, answer: Answer, leaving: list[str]) -> int:
        """Put the answer's verdicts on disk. Returns the number with which to undo it."""
        is_asked = (
            0 <= case.question < self.findings.count and len(set(case.records)) == len(case.records) > 1
        )
        if not is_asked or not set(leaving) <= set(case.records) <= set(
            self.findings.records_of(case.question)
        ):
            raise InputError("These records are not a question of this run. Reload the page.")
        with self.ledger.locked():
            standing = self.ledger.standing
            verdicts = self._verdicts_of(case, answer, leaving)
            self._refuse_overruling_unseen(case, verdicts)
            earlier = {new.pair: standing.on(*new.pair) or new.withdrawal() for new in verdicts}
            written = self.ledger.add(verdicts)
        self._update_agenda()
        undoing = [earlier[new.pair]._replace(who="", when="") for new in written]
        self._steps.append(_Step(case.question, written, undoing))
        return len(self._steps) - 1

    def undo(self, number: int) -> Case:
        """Append the verdicts that stood before an answer."""
        if not 0 <= number < len(self._steps):
            raise InputError("There is nothing to undo.")
        step = self._steps[number]
        with self.ledger.locked():
            now = (self.ledger.standing.on(*own.pair) or own for own in step.written)
            if any(last.verdict != own.verdict for last, own in zip(now, step.written, strict=True)):
                raise InputError("That answer has since been changed elsewhere, so it was not undone.")
            self.ledger.add(step.undoing)
        self._update_agenda()
        return self.case(step.question)

    def fingerprints(self, records: list[str], columns: tuple[str, ...]) -> dict[str, str]:
        values = self.findings.values(records)
        rows = zip(*(values.get(name, [None] * len(records)) for name in columns), strict=True)
        return dict(zip(records, map(fingerprint, rows), strict=False))

    def _verdicts_of(self, case: Case, answer: Answer, leaving: list[str]) -> list[Verdict]:
        if answer == "split":
            verdict, pairs = DIFFERENT, pairs_to_split(leaving, case.records)
        else:
            verdict, pairs = answer, pairs_to_judge(answer, case.records, self.ledger.standing)
        columns = self.findings.job.compared_columns
        seen, packed = self.fingerprints(case.records, columns), pack(columns)
        return [
            Verdict(left, right, verdict, left_seen=seen[left], right_seen=seen[right], seen_columns=packed)
            for left, right in pairs
        ]

    def _refuse_overruling_unseen(self, case: Case, verdicts: list[Verdict]) -> None:
        unseen = {verdict.pair: verdict for verdict in self.ledger.history[case.verdicts_known :]}
        for verdict in verdicts:
            other = unseen.get(verdict.pair)
            if other and other.verdict not in (verdict.verdict, UNSURE):
                raise InputError(
                    f"While this was open, {other.who or 'someone'} decided that {other}. "
                    "Nothing was saved. To overrule that, answer again."
                )

    def _start_agenda(self) -> None:
        self._history, self._taken_in = self.ledger.history, len(self.ledger.history)
        self._agenda = Agenda(self.findings, self.ledger.standing)

    def _update_agenda(self) -> None:
        if self.ledger.history is not self._history:
            self._start_agenda()
        self._agenda.update(record for verdict in self._history[self._taken_in :] for record in verdict.pair)
        self._taken_in = len(self._history)

    def _admit(self, kind: str, rule: str, search: str) -> Flags:
        admitted = np.ones(self.findings.count, bool)
        admitted[: self.findings.pair_count] = kind != "groups"
        admitted[self.findings.pair_count :] = kind != "pairs"
        if rule:
            admitted &= self.findings.found_by(rule)
        if words := search.split():
            admitted &= self.findings.mentioning(words)
        return admitted
