"""The page's spot check: grouped pairs in random order, and the precision that the answers so far show."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from cluedin_steward.decisions.verdicts import pair_of
from cluedin_steward.publisher.spot_checks import SpotCheck, mark_of
from cluedin_steward.review.page.desk import Desk
from cluedin_steward.review.page.filters import Filter


class SpotCheckView:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    def questions(self, chosen: Filter) -> Iterator[int]:
        return (self._desk.question_about(*pair) for pair in self._check.unanswered())

    def panel(self, chosen: Filter) -> dict[str, Any]:
        return {"quality": self._check.quality()}

    def mark_for(self, records: list[str]) -> str:
        """The spot check's mark for an answer. A case that the steward opened by choice gets none."""
        return self._check.mark if len(records) == 2 and self._check.has_drawn(pair_of(*records)) else ""

    @cached_property
    def _check(self) -> SpotCheck:
        run = self._desk.findings
        mark = run.summary.get("spot_check_mark") or mark_of(run.job)
        return SpotCheck(mark, run.grouped_ids, run.group_sizes, run.frame, run.job, self._desk.ledger)
