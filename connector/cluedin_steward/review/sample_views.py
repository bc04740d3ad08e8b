"""The page's two views of random samples: confirming in bulk, and the spot check."""

import random
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice
from math import ceil, sqrt
from typing import Any

import numpy as np

from cluedin_steward.columns.frames import ID, text_frame
from cluedin_steward.decisions.verdicts import SAME, Pair, Standing, pair_of
from cluedin_steward.errors import InputError
from cluedin_steward.matcher.changes import GROUP_ID
from cluedin_steward.matcher.links import CONFIRMED_IN_BULK
from cluedin_steward.publisher.missed_checks import RunSize, draw_missed, measure_missed, weighed_for_checks
from cluedin_steward.publisher.saved_run import is_trial
from cluedin_steward.publisher.spot_checks import SpotCheck, mark_of, missed_answers, unanswered
from cluedin_steward.review.agenda import State
from cluedin_steward.review.batches import Batch, name_for
from cluedin_steward.review.filters import Filter
from cluedin_steward.review.findings import RunFindings
from cluedin_steward.review.session import ReviewSession, Signature
from cluedin_steward.runtime.workers import Threads

# A sample has the square root of the groups. A clean one of 30 shows that at most about a tenth are wrong.
_SMALLEST_SAMPLE, _LARGEST_SAMPLE = 5, 30


class BulkView:
    """The batch of this name, or else that of the groups which the filters show."""

    def __init__(self, session: ReviewSession, name: str, chosen: Filter) -> None:
        self._session, self._batches = session, session.batches
        self._batch = self._batches.begun.get(name) if name else self._batch_shown(chosen)
        self.name = self._batch.name if self._batch else name

    def questions(self) -> list[int]:
        if not self._batch:
            return []
        session, sample = self._session, self._sample(self._batch).tolist()
        if self._batches.has_failed(self._batch):
            # A group that was split is finished even though the sample has failed.
            return [
                each
                for each in sample
                if session.agenda.is_doubted[each] and session.state(each) == State.OPEN
            ]
        return [question for question in sample if not self._is_right(session.records_of(question))]

    def panel(self) -> dict[str, Any]:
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
        return self._session.confirm(rest, Signature(who, f"{remark}: {note}" if note else remark))

    def _batch_shown(self, chosen: Filter) -> Batch | None:
        """The same groups always get the same sample, so a luckier one cannot be drawn."""
        session = self._session
        if chosen.state != "open" or not len(shown := session.untouched(session.queue(chosen))):
            return None
        admitted = session.admitted(replace(chosen, state="open"))
        for batch in reversed(self._batches.begun.values()):
            is_shown, sample = np.isin(self._waiting(batch.keys), shown), self._sample(batch)
            if self._batches.has_failed(batch):
                shows_the_fault = admitted[sample[session.agenda.is_doubted[sample]]].any()
                if is_shown.any() and (is_shown.all() or shows_the_fault):
                    return batch
            elif len(is_shown) == len(shown) and is_shown.all() and self._can_be_finished(batch):
                return batch
        keys = sorted(self._batches.keys_of(shown))
        random.Random(name := name_for(np.array(keys, "<u8").tobytes())).shuffle(keys)
        size = min(max(_SMALLEST_SAMPLE, ceil(sqrt(len(keys)))), _LARGEST_SAMPLE)
        sampled = [
            session.records_of(question) for question in self._batches.questions_of(keys[:size]).tolist()
        ]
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
        return self._session.untouched(self._batches.questions_of(keys))

    def _is_right(self, group: list[str]) -> bool:
        """Whether a steward has seen and confirmed it."""
        verdicts = self._session.agenda.standing.among(group)
        seen = Standing(old for old in verdicts if old.verdict == SAME and not old.is_in_bulk)
        return len(list(seen.same_sets(group))) == 1


# The page's spot check: its two samples, and what the answers so far show.


# The sample is drawn at once, so it ends well beyond the hundred or so pairs that a check takes.
_MOST_ASKED = 1000


def _mark_of(run: RunFindings) -> str:
    return run.summary.get("spot_check_mark") or mark_of(run.job)


class SpotCheckView:
    def __init__(self, session: ReviewSession) -> None:
        self._session = session

    def questions(self) -> Iterator[int]:
        return (self._session.question_about(*pair) for pair in self._check.unanswered())

    def panel(self) -> dict[str, Any]:
        return {"quality": self._check.quality()}

    def mark_for(self, records: list[str]) -> str:
        """The spot check's mark for an answer. A case that the steward opened by choice gets none."""
        return self._check.mark if len(records) == 2 and self._check.has_drawn(pair_of(*records)) else ""

    @cached_property
    def _check(self) -> SpotCheck:
        run = self._session.findings
        return SpotCheck(
            _mark_of(run), run.grouped_ids, run.group_sizes, run.frame, run.job, self._session.ledger
        )


class MissedView:
    def __init__(self, session: ReviewSession) -> None:
        run, self._session = session.findings, session
        counts = (run.summary.get(key, len(run.ids)) for key in ("records", "duplicates"))
        self._size = RunSize(_mark_of(run), *counts)

    def questions(self) -> Iterator[int]:
        sample = unanswered(self._sample.items(), self._size, self._session.ledger)
        return (self._session.question_about(*pair) for pair, _ in sample)

    def panel(self) -> dict[str, Any]:
        run, answers = self._session.findings, missed_answers(self._session.ledger, {})
        return {
            "missed": measure_missed(answers, self._size, run.frame, run.job),
            "answered": sum(mark.startswith(self._size.sample_name) for mark in answers.values()),
            "obstacle": self._obstacle,
        }

    def mark_for(self, records: list[str]) -> str:
        return self._sample.get(pair_of(*records), "") if len(records) == 2 else ""

    @property
    def _obstacle(self) -> str:
        run = self._session.findings
        if is_trial(run.summary):
            return "Only a full run can be checked for what it missed."
        if not run.has_scored_pairs and len(run.ids) < self._size.records:
            return "In a run this large, the check needs a score. Add `score: {action: review}` to the job."
        return ""

    @cached_property
    def _sample(self) -> dict[Pair, str]:
        from cluedin_steward.fields.preparation import prepare_fields

        run = self._session.findings
        if self._obstacle or not run.job.fields:
            return {}
        if run.has_scored_pairs:
            teacher = run.read_forecaster().teacher
        else:
            teacher = weighed_for_checks(run.job, run.frame, prepare_fields(run.frame, run.job, Threads()))
        groups = text_frame({GROUP_ID: run.group_ids.repeat(run.group_sizes), ID: run.grouped_ids})
        drawn = islice(draw_missed(teacher, groups, self._size, self._session.ledger), _MOST_ASKED)
        return {pair: mark for pair, mark in drawn if all(record in run.row_of for record in pair)}
