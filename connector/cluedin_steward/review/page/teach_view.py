"""The page's Teach view: the questions that would improve the score most, and what the answers changed."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from cluedin_steward.decisions.decisions import standing_verdicts
from cluedin_steward.decisions.verdicts import DIFFERENT, Pair, Verdict, pair_of
from cluedin_steward.errors import InputError
from cluedin_steward.job import Score
from cluedin_steward.job.definition import Entity
from cluedin_steward.publisher import file_names
from cluedin_steward.review.page.desk import Desk
from cluedin_steward.review.page.filters import Filter
from cluedin_steward.review.page.taught_job import TaughtJob

if TYPE_CHECKING:
    from cluedin_steward.matcher.scoring.forecast import Forecast, Forecaster
    from cluedin_steward.matcher.scoring.teacher import Lesson

_QUESTIONS_IN_STOCK = 60
_SECONDS_TO_WAIT_FOR_A_LESSON = 0.5
_GROUPS_THAT_MATTER = 5


class _Round(NamedTuple):
    lesson: "Lesson"
    forecast: "Forecast"
    is_enough: bool
    questions: list[Pair]


class TeachView:
    """The Teach view. It learns in a thread of its own, so that the next question need not wait."""

    def __init__(self, desk: Desk, job_file: Path | None = None) -> None:
        self._desk, self._job = desk, TaughtJob.for_run(desk.findings, job_file, desk.ledger.path)
        self._learner = ThreadPoolExecutor(1)
        self._learning: Future[_Round] | None = None
        self._learned_from: list[Verdict] | None = None
        self._round: _Round | None = None
        self._drawn: set[Pair] = set()
        self._saved: Score | None = None
        self._backup: Path | None = None
        self._command = ""

    def questions(self, chosen: Filter) -> Iterator[int]:
        if self._desk.findings.scored_pairs is None or self._about_the_entity():
            return iter(())
        latest = self._catch_up(_SECONDS_TO_WAIT_FOR_A_LESSON)
        if not any(map(self._is_open, latest.questions)):
            latest = self._catch_up()
        return (self._desk.question_about(*pair) for pair in latest.questions if self._is_open(pair))

    def panel(self, chosen: Filter) -> dict[str, Any]:
        as_run = self._job.as_run.score
        if self._desk.findings.scored_pairs is None:
            return {"lesson": None, "is_scored": as_run is not None}
        if about_the_entity := self._about_the_entity():
            return about_the_entity
        # `questions` has usually just waited for this lesson, but not after an undo.
        has_waited = self._learning is not None
        lesson, forecast, is_enough, _ = self._catch_up(0 if has_waited else _SECONDS_TO_WAIT_FOR_A_LESSON)
        return {
            "lesson": lesson,
            "forecast": forecast,
            "is_enough": is_enough,
            "job": self._job.path,
            "is_saved": lesson.score == self._saved,
            "backup": self._backup,
            "command": self._command,
        }

    def number_for(self, records: list[str]) -> str:
        """The number that marks an answer as one to a question. A case opened by choice gets none."""
        if len(records) != 2 or (pair := pair_of(*records)) not in self._drawn:
            return ""
        ledger = self._desk.ledger
        numbers = {
            verdict.pair: int(verdict.question_number)
            for verdict in ledger.history
            if verdict.question_number.isdecimal()
            and (last := ledger.standing.on(*verdict.pair))
            and not last.is_withdrawal
        }
        return str(numbers.get(pair) or max(numbers.values(), default=0) + 1)

    def save(self) -> str:
        """Returns the name of the job file."""
        if self._desk.findings.scored_pairs is None or not (lesson := self._catch_up().lesson).answers:
            raise InputError("Nothing has been learned yet. Answer some questions first.")
        self._backup, self._saved = self._job.save(lesson.score), lesson.score
        self._command = self._job.next_command()
        return self._job.path.name

    def save_entity(self, entity: Entity) -> str:
        self._job.save_entity(entity)
        return self._job.path.name

    def _about_the_entity(self) -> dict[str, Any]:
        """The panel that asks what an entity is, or for a run by site. Every other answer rests on that."""
        hinging = self._desk.findings.summary.get("entity", {}).get("hinging_groups", 0)
        if self._job.as_run.entity or hinging < _GROUPS_THAT_MATTER or self._job.entity == "company":
            return {}
        command = self._job.next_command() if self._job.entity else ""
        return {"hinging": hinging, "job": self._job.path, "command": command}

    def _is_open(self, pair: Pair) -> bool:
        if not all(record in self._desk.findings.row_of for record in pair):
            return False
        standing = self._desk.ledger.standing
        if (old := standing.on(*pair)) and not old.is_withdrawal:
            return False
        ones, *others = standing.same_sets(pair)
        apart = {other for record in ones for other in standing.linked(record, DIFFERENT)}
        return bool(others) and apart.isdisjoint(others[0])

    def _catch_up(self, seconds: float | None = None) -> _Round:
        """Learn from the verdicts as they now stand. After `seconds`, an earlier round will do."""
        history = self._desk.ledger.history
        while True:
            if self._learning and self._learning.done():
                learning, self._learning = self._learning, None
                self._round = learning.result()
            if self._round and not self._learning and history == self._learned_from:
                return self._round
            if not self._learning:
                self._learned_from = list(history)
                self._learning = self._learner.submit(self._learn, self._learned_from)
            if not wait([self._learning], seconds if self._round else None).done and self._round:
                return self._round

    def _learn(self, history: list[Verdict]) -> _Round:
        verdicts, forecaster = standing_verdicts(history), self._forecaster
        asked = forecaster.teacher.questions(verdicts, _QUESTIONS_IN_STOCK)
        questions = list(zip(asked["left_id"], asked["right_id"], strict=True))
        self._drawn.update(pair_of(*pair) for pair in questions)
        lesson = forecaster.teacher.lesson(verdicts)
        forecast = forecaster.forecast(lesson.score, verdicts, self._job.as_run)
        return _Round(lesson, forecast, forecaster.teacher.has_settled(verdicts), questions)

    @cached_property
    def _forecaster(self) -> "Forecaster":
        from cluedin_steward.matcher.scoring.forecast import Forecaster

        try:
            return Forecaster.from_table(pq.read_table(pa.BufferReader(self._desk.findings.scored_pairs)))
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(f"{file_names.SCORED_PAIRS} is damaged. Run the job again.") from None
