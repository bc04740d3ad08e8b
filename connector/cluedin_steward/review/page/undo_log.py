"""Answers and picks as steps that can be undone, without taking back what anyone else has said."""

from dataclasses import dataclass, field

from cluedin_steward.decisions.ledger import Ledger
from cluedin_steward.decisions.picks import Pick
from cluedin_steward.decisions.verdicts import SAME, Verdict
from cluedin_steward.errors import InputError
from cluedin_steward.review.page.merges import Merges


@dataclass(frozen=True)
class Step:
    question: int | None
    verdicts: list[Verdict] = field(default_factory=list)
    picks: list[Pick] = field(default_factory=list)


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
        self._steps: list[Step] = []

    def keep(self, step: Step) -> int:
        """Returns the number with which to undo it."""
        self._steps.append(step)
        return len(self._steps) - 1

    def undo(self, number: int, who: str) -> Undone:
        """Belongs inside the ledger's lock."""
        if not 0 <= number < len(self._steps):
            raise InputError("There is nothing to undo.")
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
