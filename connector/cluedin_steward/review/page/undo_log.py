"""Answers as steps that can be undone, without taking back what anyone has said since."""

from dataclasses import dataclass

from cluedin_steward.decisions.ledger import Ledger
from cluedin_steward.decisions.verdicts import Pair, Verdict
from cluedin_steward.errors import InputError

# No two rows on one pair have the same time.
_RowKey = tuple[Pair, str, str]


@dataclass(frozen=True)
class _UndoStep:
    question: int
    written: list[Verdict]
    earlier: dict[Pair, Verdict | None]


@dataclass(frozen=True)
class Undone:
    question: int
    taken_back: int
    answered_since: list[Verdict]
    """Later verdicts on the step's pairs, which were left standing."""


class UndoLog:
    """Writes answers and undoes them. Call both methods inside the ledger's lock."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._steps: list[_UndoStep] = []
        self._original_of: dict[_RowKey, _RowKey] = {}

    def write(self, question: int, verdicts: list[Verdict]) -> int:
        """Returns the number with which to undo it."""
        earlier = {new.pair: self._ledger.standing.on(*new.pair) for new in verdicts}
        # Agreement is written too, or the first steward's undo would take the second one's answer with it.
        self._steps.append(_UndoStep(question, self._ledger.add(verdicts, repeating=True), earlier))
        return len(self._steps) - 1

    def undo(self, number: int, who: str) -> Undone:
        """Append the verdicts that stood before, each under the name of the steward who gave it."""
        if not 0 <= number < len(self._steps):
            raise InputError("There is nothing to undo.")
        step, restoring, answered_since = self._steps[number], [], []
        for own in step.written:
            last = self._ledger.standing.on(*own.pair) or own
            if self._key(last) == self._key(own):
                restoring.append(step.earlier[own.pair] or own.withdrawal()._replace(who=who))
            else:
                answered_since.append(last)
        for copy, original in zip(self._ledger.add(restoring, repeating=True), restoring, strict=True):
            self._original_of[self._key(copy)] = self._key(original)
        return Undone(step.question, len(restoring), answered_since)

    def _key(self, row: Verdict) -> _RowKey:
        """What identifies a row. One that an undo has put back counts as the row that it copies."""
        key = (row.pair, row.verdict, row.when)
        return self._original_of.get(key, key)
