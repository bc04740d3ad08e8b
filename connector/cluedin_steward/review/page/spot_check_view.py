"""The page's spot check: its two samples, and what the answers so far show."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from cluedin_steward.decisions.verdicts import Pair, pair_of
from cluedin_steward.frames import ID, text_frame
from cluedin_steward.matcher.group_ids import GROUP_ID
from cluedin_steward.publisher.missed_checks import RunSize, draw_missed, measure_missed, weighed_for_checks
from cluedin_steward.publisher.spot_checks import SpotCheck, mark_of, missed_answers, unanswered
from cluedin_steward.review.page.desk import Desk
from cluedin_steward.review.page.filters import Filter
from cluedin_steward.workers import Threads

_MOST_ASKED = 1000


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


class MissedView:
    def __init__(self, desk: Desk) -> None:
        run, self._desk = desk.findings, desk
        mark = run.summary.get("spot_check_mark") or mark_of(run.job)
        self._size = RunSize(mark, *(run.summary.get(key, len(run.ids)) for key in ("records", "duplicates")))

    def questions(self, chosen: Filter) -> Iterator[int]:
        sample = unanswered(self._sample.items(), self._size, self._desk.ledger)
        return (self._desk.question_about(*pair) for pair, _ in sample)

    def panel(self, chosen: Filter) -> dict[str, Any]:
        run, answers = self._desk.findings, missed_answers(self._desk.ledger, {})
        return {
            "missed": measure_missed(answers, self._size, run.frame, run.job),
            "answered": sum(mark.startswith(self._size.sample_name) for mark in answers.values()),
            "obstacle": self._obstacle,
        }

    def mark_for(self, records: list[str]) -> str:
        return self._sample.get(pair_of(*records), "") if len(records) == 2 else ""

    @property
    def _obstacle(self) -> str:
        run = self._desk.findings
        if "sample" in run.summary or "against" in run.summary:
            return "Only a full run can be checked for what it missed."
        if run.scored_pairs is None and len(run.ids) < self._size.records:
            return "In a run this large, the check needs a score. Add `score: {action: review}` to the job."
        return ""

    @cached_property
    def _sample(self) -> dict[Pair, str]:
        from cluedin_steward.fields.preparation import prepare_fields
        from cluedin_steward.matcher.scoring.forecast import Forecaster

        run = self._desk.findings
        if self._obstacle or not run.job.fields:
            return {}
        if run.scored_pairs is None:
            teacher = weighed_for_checks(run.job, run.frame, prepare_fields(run.frame, run.job, Threads()))
        else:
            teacher = Forecaster.from_table(pq.read_table(pa.BufferReader(run.scored_pairs))).teacher
        groups = text_frame({GROUP_ID: run.group_ids.repeat(run.group_sizes), ID: run.grouped_ids})
        drawn = islice(draw_missed(teacher, groups, self._size, self._desk.ledger), _MOST_ASKED)
        return {pair: mark for pair, mark in drawn if all(record in run.row_of for record in pair)}
