"""One run's questions and one decisions file, shared by every open tab."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cluedin_steward.decisions.fingerprint import fingerprints, pack
from cluedin_steward.decisions.ledger import Ledger
from cluedin_steward.decisions.verdicts import DIFFERENT, SAME, UNSURE, Pair, Verdict
from cluedin_steward.errors import InputError
from cluedin_steward.frames import text_frame
from cluedin_steward.publisher.reports.record_search import NOT_FOUND
from cluedin_steward.review.page.agenda import Agenda, State, undecided_members
from cluedin_steward.review.page.answer_pairs import pairs_to_judge, pairs_to_split
from cluedin_steward.review.page.filters import Filter, QuestionSieve
from cluedin_steward.review.page.findings import RunFindings
from cluedin_steward.review.page.other_cases import OtherCases
from cluedin_steward.review.page.undo_log import UndoLog, Undone

Answer = Literal["same", "different", "unsure", "split"]
Way = Literal["here", "on", "back"]


@dataclass(frozen=True)
class Case:
    """A question as a tab shows it. An answer is about these records and no others."""

    question: int
    records: list[str]
    verdicts_known: int
    """The length of the decisions file at the time, which tells a tab that has fallen behind."""


@dataclass(frozen=True)
class Signature:
    """What each verdict of an answer bears."""

    who: str = ""
    note: str = ""
    spot_check: str = ""


_UNSIGNED = Signature()


class UnseenVerdictsError(InputError):
    """An answer would overrule verdicts that came after its case was shown."""

    def __init__(self, verdicts: Iterable[Verdict]) -> None:
        super().__init__("These records were decided otherwise while they were open here. Nothing was saved.")
        self.verdicts = tuple(verdicts)


class Desk:
    """Asks one run's questions and saves the answers. It is not safe for several threads at once."""

    def __init__(self, findings: RunFindings, ledger: Ledger) -> None:
        self.findings, self.ledger = findings, ledger
        ledger.prepare()
        self._undo_log = UndoLog(ledger)
        self._others = OtherCases(findings, lambda records: self.agenda.state_of(records))
        self._sieve = QuestionSieve(findings, self._others)
        self._start_agenda()

    def refresh(self) -> None:
        self.ledger.refresh()
        self._update_agenda()

    def has(self, question: int) -> bool:
        return 0 <= question < self.findings.count + len(self._others.records)

    def records_of(self, question: int) -> list[str]:
        place = question - self.findings.count
        return self.findings.records_of(question) if place < 0 else self._others.records[place]

    def question_about(self, one: str, other: str) -> int:
        question = self.findings.review_pair_of(one, other)
        return self._others.question_about([one, other]) if question is None else question

    def state(self, question: int) -> State:
        is_own = question < self.findings.count
        return (
            State(self.agenda.states[question]) if is_own else self.agenda.state_of(self.records_of(question))
        )

    def counts(self, chosen: Filter) -> dict[str, int]:
        """How many of the questions that pass the filter's other parts are in each state."""
        admitted = self._sieve.fits(chosen) != NOT_FOUND
        states = self._states()
        return {
            state.name.lower(): int(np.count_nonzero(admitted & (states == state.value))) for state in State
        }

    def queue(self, chosen: Filter, start: int | None = None, way: Way = "here") -> np.ndarray:
        """The questions that pass the filter, best fit first, from `start` on and going round at the end."""
        fits = self._sieve.fits(chosen)
        passing = np.flatnonzero((fits != NOT_FOUND) & (self._states() == State[chosen.state.upper()].value))
        order = np.sort(fits[passing] * np.int64(len(fits)) + passing) if chosen.search else passing
        place = 0
        if start is not None and self.has(start):
            key = int(fits[start]) * len(fits) + start if chosen.search else start
            place = int(np.searchsorted(order, key, "right" if way == "on" else "left"))
        questions = np.roll(order % len(fits) if chosen.search else order, -place)
        return questions[::-1] if way == "back" else questions

    def case(self, question: int, records: Sequence[str] = ()) -> Case:
        """Unless `records` says which to show, those of a group that have been split off are set aside."""
        members = self.records_of(question)
        if not (len(set(records)) == len(records) > 1 and set(records) <= set(members)):
            records = undecided_members(members, self.ledger.standing) or members
        return Case(question, list(records), len(self.ledger.history))

    def check(self, case: Case, ticked: Sequence[str] = ()) -> None:
        """Refuse a case that no tab can have been shown."""
        is_asked = self.has(case.question) and self.case(case.question, case.records).records == case.records
        if not is_asked or not set(ticked) <= set(case.records):
            raise InputError("These records are not a question of this run. Reload the page.")

    def answer(self, case: Case, answer: Answer, leaving: list[str], signature: Signature = _UNSIGNED) -> int:
        """Put the answer's verdicts on disk. Returns the number with which to undo it."""
        self.check(case, leaving)
        with self.ledger.locked():
            self._update_agenda()
            verdicts = self._verdicts_of(case, answer, leaving, signature)
            self._refuse_overruling_unseen(case, verdicts)
            step = self._undo_log.write(case.question, verdicts)
        self._update_agenda()
        return step

    def confirm(self, questions: Sequence[int], signature: Signature) -> tuple[int, int]:
        """Confirm those of these groups that are still untouched, as one step. Returns it and their count."""
        with self.ledger.locked():
            self._update_agenda()
            if not (groups := self.untouched(questions)):
                raise InputError("These groups have all been answered in the meantime.")
            pairs: list[Pair] = []
            for question in groups:
                first, *others = (own[0] for own in self.ledger.standing.same_sets(self.records_of(question)))
                pairs += [(first, other) for other in others]
            step = self._undo_log.write(groups[0], self._signed(pairs, SAME, signature))
        self._update_agenda()
        return step, len(groups)

    def untouched(self, questions: Iterable[int]) -> list[int]:
        """The open ones among these questions in which no record has been told from another."""
        standing = self.ledger.standing
        return [
            question
            for question in questions
            if self.state(question) == State.OPEN
            and all(verdict.verdict != DIFFERENT for verdict in standing.among(self.records_of(question)))
        ]

    def undo(self, step: int, who: str = "") -> Undone:
        with self.ledger.locked():
            undone = self._undo_log.undo(step, who)
        self._update_agenda()
        return undone

    def _states(self) -> np.ndarray:
        return np.concatenate([self.agenda.states, self._others.states])

    def _verdicts_of(
        self, case: Case, answer: Answer, leaving: list[str], signature: Signature
    ) -> list[Verdict]:
        if answer == "split":
            return self._signed(pairs_to_split(leaving, case.records), DIFFERENT, signature)
        pairs = pairs_to_judge(answer, case.records, self.ledger.standing)
        # The card of a pair lists the verdicts that keep its two sides apart, and says that Same ends them.
        behind = self.agenda.verdicts_behind(*case.records) if answer == SAME and not case.records[2:] else []
        ended = [old.withdrawal()._replace(who=signature.who) for old in behind if old.verdict == DIFFERENT]
        return self._signed(pairs, answer, signature) + ended

    def _signed(self, pairs: list[Pair], verdict: str, signature: Signature) -> list[Verdict]:
        records = list({record for pair in pairs for record in pair if record in self.findings.row_of})
        columns = self.findings.seen_columns
        seen = fingerprints(text_frame(self.findings.values(records)), columns).to_pylist()
        seen_of, packed = dict(zip(records, seen, strict=True)), pack(columns)
        signed = Verdict("", "", verdict, seen_columns=packed)._replace(**vars(signature))
        return [
            signed._replace(
                left_id=left,
                right_id=right,
                left_seen=seen_of.get(left, ""),
                right_seen=seen_of.get(right, ""),
            )
            for left, right in pairs
        ]

    def _refuse_overruling_unseen(self, case: Case, verdicts: list[Verdict]) -> None:
        unseen = {verdict.pair: verdict for verdict in self.ledger.history[case.verdicts_known :]}
        overruled = [
            other
            for verdict in verdicts
            if (other := unseen.get(verdict.pair)) and other.verdict not in (verdict.verdict, UNSURE)
        ]
        if overruled:
            raise UnseenVerdictsError(dict.fromkeys(overruled))

    def _start_agenda(self) -> None:
        self._history, self._taken_in = self.ledger.history, len(self.ledger.history)
        self.agenda = Agenda(self.findings, self.ledger.standing)
        named = (records[0] for records in self._others.records)
        self._others.take_in(self.ledger.standing.among(self.ledger.standing.records()), named)

    def _update_agenda(self) -> None:
        if self.ledger.history is not self._history:
            self._start_agenda()
        new, self._taken_in = self._history[self._taken_in :], len(self._history)
        touched = self.agenda.update(record for verdict in new for record in verdict.pair)
        self._others.take_in(new, touched)
