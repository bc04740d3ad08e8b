"""Confirming all the groups that a filter shows, once a random sample of them has been found right."""

import random
from dataclasses import dataclass, replace
from math import ceil, sqrt
from typing import Any

from cluedin_steward.errors import InputError
from cluedin_steward.matcher.links import CONFIRMED_IN_BULK
from cluedin_steward.review.page.agenda import State
from cluedin_steward.review.page.desk import Desk, Signature
from cluedin_steward.review.page.filters import Filter

_SMALLEST_SAMPLE, _LARGEST_SAMPLE = 5, 30


@dataclass(frozen=True)
class _SampledGroups:
    sample: list[int]
    rest: list[int]


class BulkView:
    """The view that confirms in bulk. Each filter keeps its sample, so a luckier one cannot be drawn."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._batches: dict[Filter, _SampledGroups] = {}

    def questions(self, chosen: Filter) -> list[int]:
        sample = self._batch(chosen).sample
        waiting = [question for question in sample if self._desk.state(question) == State.OPEN]
        # A group that was split is finished even though the sample has failed.
        started = [question for question in waiting if self._is_doubted(question)]
        return started if any(map(self._is_doubted, sample)) else waiting

    def panel(self, chosen: Filter) -> dict[str, Any]:
        batch = self._batch(chosen)
        return {
            "sampled": len(batch.sample),
            "right": sum(map(self._is_right, batch.sample)),
            "has_failed": any(map(self._is_doubted, batch.sample)),
            "rest": len(self._desk.untouched(batch.rest)),
        }

    def confirm(self, chosen: Filter, who: str, note: str) -> tuple[int, int]:
        """Returns the step with which to undo it, and the number of groups."""
        batch = self._batch(chosen)
        if not all(map(self._is_right, batch.sample)):
            raise InputError("These groups can be confirmed at once only when their whole sample is right.")
        remark = f"{CONFIRMED_IN_BULK} after a sample of {len(batch.sample)}"
        return self._desk.confirm(batch.rest, Signature(who, f"{remark}: {note}" if note else remark))

    def _batch(self, chosen: Filter) -> _SampledGroups:
        chosen = replace(chosen, state="open", kind="groups")
        if chosen not in self._batches:
            # A dissolved group is one that the run no longer vouches for.
            shown = self._desk.queue(chosen)
            groups = self._desk.untouched(shown[shown < self._desk.findings.count].tolist())
            random.shuffle(groups)
            size = min(max(_SMALLEST_SAMPLE, ceil(sqrt(len(groups)))), _LARGEST_SAMPLE)
            self._batches[chosen] = _SampledGroups(groups[:size], sorted(groups[size:]))
        return self._batches[chosen]

    def _is_right(self, question: int) -> bool:
        return len(list(self._desk.ledger.standing.same_sets(self._desk.records_of(question)))) == 1

    def _is_doubted(self, question: int) -> bool:
        return not self._is_right(question) and not self._desk.untouched([question])
