"""The page's spot check: grouped pairs in random order, and the precision that the answers so far show."""

from collections.abc import Iterator
from itertools import count
from typing import Any

from cluedin_steward.decisions.verdicts import Pair, pair_of
from cluedin_steward.publisher.spot_checks import mark_of, random_pairs, spot_check_answers
from cluedin_steward.quality import quality_of
from cluedin_steward.review.page.desk import Case, Desk
from cluedin_steward.review.page.filters import Filter


class SpotCheckView:
    def __init__(self, desk: Desk) -> None:
        self._desk, findings = desk, desk.findings
        self._mark: str = findings.summary.get("spot_check_mark") or mark_of(findings.job)
        self._undrawn = random_pairs(findings.group_sizes, self._mark)
        self._drawn: list[Pair] = []

    def questions(self, chosen: Filter) -> Iterator[int]:
        answered = spot_check_answers(self._desk.ledger, self._mark)
        return (self._desk.question_about(*pair) for pair in self._sample() if pair not in answered)

    def panel(self, chosen: Filter) -> dict[str, Any]:
        return {"quality": quality_of(spot_check_answers(self._desk.ledger, self._mark).values())}

    def mark_for(self, case: Case) -> str:
        """The spot check's mark for an answer. A case that the steward opened by choice gets none."""
        is_drawn = len(case.records) == 2 and pair_of(*case.records) in self._drawn
        return self._mark if is_drawn else ""

    def _sample(self) -> Iterator[Pair]:
        for place in count():
            if place == len(self._drawn):
                if (drawn := next(self._undrawn, None)) is None:
                    return
                group, first, second = drawn
                members = self._desk.findings.members(group)
                self._drawn.append(pair_of(members[first], members[second]))
            yield self._drawn[place]
