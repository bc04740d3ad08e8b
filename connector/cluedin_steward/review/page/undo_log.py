"""Answers and picks as steps that can be undone, without taking back what anyone else has said."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from cluedin_steward.decisions.ledger import Ledger
from cluedin_steward.decisions.picks import Pick
from cluedin_steward.decisions.verdicts import SAME, Verdict
from cluedin_steward.review.page.merges import Merges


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
