"""Confirming all the groups of a batch, once a random sample of them has been found right."""

import random
from dataclasses import replace
from math import ceil, sqrt
from typing import Any

import numpy as np

from cluedin_steward.decisions.verdicts import SAME, Standing
from cluedin_steward.errors import InputError
from cluedin_steward.matcher.links import CONFIRMED_IN_BULK
from cluedin_steward.review.page.agenda import State
from cluedin_steward.review.page.batches import Batch, name_for
from cluedin_steward.review.page.desk import Desk, Signature
from cluedin_steward.review.page.filters import Filter

_SMALLEST_SAMPLE, _LARGEST_SAMPLE = 5, 30


class BulkView:
    """The batch of this name, or else that of the groups which the filters show."""

    def __init__(self, desk: Desk, name: str, chosen: Filter) -> None:
        self._desk, self._batches = desk, desk.batches
        self._batch = self._batches.begun.get(name) if name else self._batch_shown(chosen)
        self.name = self._batch.name if self._batch else name

    def questions(self, chosen: Filter) -> list[int]:
        if not self._batch:
            return []
        desk, sample = self._desk, self._sample(self._batch).tolist()
        if self._batches.has_failed(self._batch):
            # A group that was split is finished even though the sample has failed.
            return [
                each for each in sample if desk.agenda.is_doubted[each] and desk.state(each) == State.OPEN
            ]
        return [question for question in sample if not self._is_right(desk.records_of(question))]

    def panel(self, chosen: Filter) -> dict[str, Any]:
        begun, batch = self._batches.begun, self._batch
        confirmed = [
            {
                "name": name,
                "groups": len({verdict.left_id for verdict in verdicts.values()}),
                "filters": begun[name].filters if name in begun else "",
                "verdict": next(iter(verdicts.values())),
            }
            for name, verdicts in reversed(self._batches.confirmed.items())
            if verdicts
        ]
        if not batch:
            return {"batch": None, "name": self.name, "confirmed": confirmed}
        return {
            "batch": batch,
            "right": sum(map(self._is_right, batch.sample)),
            "has_failed": self._batches.has_failed(batch),
            "rest": len(self._waiting(batch.keys[len(batch.sample) :])),
            "confirmed": confirmed,
        }

    def confirm(self, who: str, note: str) -> tuple[int, int]:
        """Returns the step with which to undo it, and the number of groups."""
        batch = self._batch
        if not batch or self._batches.has_failed(batch) or not all(map(self._is_right, batch.sample)):
            raise InputError("These groups can be confirmed at once only when their whole sample is right.")
        remark = f"{CONFIRMED_IN_BULK} after a sample of {len(batch.sample)}, in {batch.name}"
        rest = self._batches.questions_of(batch.keys[len(batch.sample) :])
        return self._desk.confirm(rest, Signature(who, f"{remark}: {note}" if note else remark))

    def _batch_shown(self, chosen: Filter) -> Batch | None:
        """The same groups always get the same sample, so a luckier one cannot be drawn."""
        desk = self._desk
        if chosen.state != "open" or not len(shown := desk.untouched(desk.queue(chosen))):
            return None
        admitted = desk.admitted(replace(chosen, state="open"))
        for batch in reversed(self._batches.begun.values()):
            is_shown, sample = np.isin(self._waiting(batch.keys), shown), self._sample(batch)
            if self._batches.has_failed(batch):
                shows_the_fault = admitted[sample[desk.agenda.is_doubted[sample]]].any()
                if is_shown.any() and (is_shown.all() or shows_the_fault):
                    return batch
            elif len(is_shown) == len(shown) and is_shown.all() and self._can_be_finished(batch):
                return batch
        keys = sorted(self._batches.keys_of(shown))
        random.Random(name := name_for(np.array(keys, "<u8").tobytes())).shuffle(keys)
        size = min(max(_SMALLEST_SAMPLE, ceil(sqrt(len(keys)))), _LARGEST_SAMPLE)
        sampled = [desk.records_of(question) for question in self._batches.questions_of(keys[:size]).tolist()]
        self._batches.begin(batch := Batch(name, str(chosen), sampled, keys))
        return batch

    def _can_be_finished(self, batch: Batch) -> bool:
        """Whether this run still has the sampled groups that nobody has answered."""
        unanswered = [
            key for key, group in zip(batch.keys, batch.sample, strict=False) if not self._is_right(group)
        ]
        return len(self._batches.questions_of(unanswered)) == len(unanswered)

    def _sample(self, batch: Batch) -> np.ndarray:
        return self._batches.questions_of(batch.keys[: len(batch.sample)])

    def _waiting(self, keys: list[int]) -> np.ndarray:
        return self._desk.untouched(self._batches.questions_of(keys))

    def _is_right(self, group: list[str]) -> bool:
        """Whether a steward has seen and confirmed it."""
        verdicts = self._desk.agenda.standing.among(group)
        seen = Standing(old for old in verdicts if old.verdict == SAME and not old.is_in_bulk)
        return len(list(seen.same_sets(group))) == 1
