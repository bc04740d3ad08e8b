"""The page's Teach view: the questions that would improve the score most, and what the answers changed."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from cluedin_steward.decisions.decisions import standing_verdicts
from cluedin_steward.decisions.verdicts import DIFFERENT, Pair, Verdict, pair_of
from cluedin_steward.errors import InputError
from cluedin_steward.job import Job, Score, dump_job, load_job
from cluedin_steward.job.definition import Entity
from cluedin_steward.publisher import file_names
from cluedin_steward.review.findings import RunFindings
from cluedin_steward.review.job_editing import save_into_job
from cluedin_steward.review.session import ReviewSession
from cluedin_steward.runtime.wording import command_line

if TYPE_CHECKING:
    from cluedin_steward.matcher.scoring.forecast import Forecast
    from cluedin_steward.matcher.scoring.teacher import Lesson


# In a large run a lesson takes longer than an answer, so each round draws questions to ask meanwhile.
_QUESTIONS_IN_STOCK = 60
# After this, the next question comes from the round before.
_SECONDS_TO_WAIT_FOR_A_LESSON = 0.5
# Stewards are asked what an entity is only if the answer would change this many groups.
_GROUPS_THAT_MATTER = 5


class _Round(NamedTuple):
    lesson: "Lesson"
    forecast: "Forecast"
    is_enough: bool
    questions: list[Pair]


class TeachView:
    """The Teach view. It learns in a thread of its own, so that the next question need not wait."""

    def __init__(self, session: ReviewSession, job_file: Path | None = None) -> None:
        self._session, self._job = session, TaughtJob(session.findings, job_file, session.ledger.path)
        self._forecaster = cache(session.findings.read_forecaster)
        self._learner = ThreadPoolExecutor(1)
        self._learning: Future[_Round] | None = None
        self._learned_from: list[Verdict] | None = None
        self._round: _Round | None = None
        self._drawn: set[Pair] = set()
        self._saved: Score | None = None
        self._backup: Path | None = None
        self._command = ""

    def questions(self) -> Iterator[int]:
        if not self._session.findings.has_scored_pairs or self._about_the_entity():
            return iter(())
        latest = self._catch_up(_SECONDS_TO_WAIT_FOR_A_LESSON)
        if not any(map(self._is_open, latest.questions)):
            latest = self._catch_up()
        return (self._session.question_about(*pair) for pair in latest.questions if self._is_open(pair))

    def panel(self) -> dict[str, Any]:
        as_run = self._job.as_run.score
        if not self._session.findings.has_scored_pairs:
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
        ledger = self._session.ledger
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
        if not self._session.findings.has_scored_pairs or not (lesson := self._catch_up().lesson).answers:
            raise InputError("Nothing has been learned yet. Answer some questions first.")
        self._backup, self._saved = self._job.save(lesson.score), lesson.score
        self._command = self._job.next_command()
        return self._job.path.name

    def save_entity(self, entity: Entity) -> str:
        self._job.save_entity(entity)
        return self._job.path.name

    def _about_the_entity(self) -> dict[str, Any]:
        """The panel that asks what an entity is, or for a run by site. Every other answer rests on that."""
        hinging = self._session.findings.summary.get("entity", {}).get("hinging_groups", 0)
        if self._job.as_run.entity or hinging < _GROUPS_THAT_MATTER or self._job.entity == "company":
            return {}
        command = self._job.next_command() if self._job.entity else ""
        return {"hinging": hinging, "job": self._job.path, "command": command}

    def _is_open(self, pair: Pair) -> bool:
        if not all(record in self._session.findings.row_of for record in pair):
            return False
        standing = self._session.ledger.standing
        if (old := standing.on(*pair)) and not old.is_withdrawal:
            return False
        ones, *others = standing.same_sets(pair)
        apart = {other for record in ones for other in standing.linked(record, DIFFERENT)}
        return bool(others) and apart.isdisjoint(others[0])

    def _catch_up(self, seconds: float | None = None) -> _Round:
        """Learn from the verdicts as they now stand. After `seconds`, an earlier round will do."""
        history = self._session.ledger.history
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
        verdicts, forecaster = standing_verdicts(history), self._forecaster()
        asked = forecaster.teacher.questions(verdicts, _QUESTIONS_IN_STOCK)
        questions = list(zip(asked["left_id"], asked["right_id"], strict=True))
        self._drawn.update(pair_of(*pair) for pair in questions)
        lesson = forecaster.teacher.lesson(verdicts)
        forecast = forecaster.forecast(lesson.score, verdicts, self._job.as_run)
        return _Round(lesson, forecast, forecaster.teacher.has_settled(verdicts), questions)


# The job file into which a steward saves what their answers have taught, and the run that uses it.


# No answer changes these, but the user may have done so since the run.
_USERS_SETTINGS = {"match", "review", "action"}


class TaughtJob:
    def __init__(self, run: RunFindings, file: Path | None, decisions: Path) -> None:
        """A run that had no job file gets one beside its decisions."""
        named = file or run.summary.get("job_file") or decisions.with_name(f"{run.job.title}.yaml")
        self.path, self.decisions = Path(named).expanduser().absolute(), decisions.absolute()
        self.run, self.as_run, self._input = run, run.job, run.summary.get("input", {})

    @property
    def entity(self) -> Entity | None:
        """As the run had it, or else as the file has been given it since."""
        with suppress(InputError):
            return self.as_run.entity or load_job(self.path).entity
        return None

    def save_entity(self, entity: Entity) -> None:
        """Saves nothing else, as the weights for sites are not those for companies."""
        if self.path.exists() and load_job(self.path).title != self.as_run.title:
            raise InputError(f"{self.path} is another job's. Name a new file with `steward review --job`.")
        settings = () if self.path.exists() else ("name", "source", "references")
        kept = {key: value for key, value in dump_job(self.as_run).items() if key in settings}
        save_into_job(self.path, kept | {"entity": entity})

    def save(self, score: Score) -> Path | None:
        """Returns the copy that was kept of the old file, if there was one."""
        job, section = dump_job(self.as_run), score.model_dump(mode="json", exclude_none=True)
        is_near = self.decisions.is_relative_to(self.path.parent)
        decisions = self.decisions.relative_to(self.path.parent) if is_near else self.decisions
        # Weights are saved by field, so fields that were inferred must not change any more.
        needed = {"id": self._input.get("id"), "decisions": decisions.as_posix(), "fields": job["fields"]}
        needed["references"] = job.get("references")
        needed = {key: value for key, value in needed.items() if value}
        if not self.path.exists():
            job.pop("score", None)
            return save_into_job(self.path, job | needed | {"score": section})
        saved = load_job(self.path)
        if saved.title != self.as_run.title or (
            saved.fields and _field_types(saved) != _field_types(self.as_run)
        ):
            raise InputError(
                f"{self.path} does not have the name and fields that this run had, so it was left as it is. "
                "Run that job and review its output, or name a new file with `steward review --job`."
            )
        if saved.score:
            section |= saved.score.model_dump(mode="json", include=_USERS_SETTINGS, exclude_unset=True)
        lacking = {key: value for key, value in needed.items() if not getattr(saved, key)}
        return save_into_job(self.path, lacking | {"score": section})

    def next_command(self) -> str:
        """The command that repeats the run with the saved job. What is not known is in capitals."""
        saved, files = load_job(self.path), self.run.summary.get("files", ())
        reports = file_names.REPORTS | {file_names.GOLDEN_REPORT: file_names.GOLDEN[0]}
        reports[file_names.PARQUET_REPORT] = file_names.AS_PARQUET[file_names.GROUPS]
        kinds = ",".join(kind for kind, name in reports.items() if name in files)
        has_these_decisions = saved.decisions and saved.decisions.resolve() == self.decisions.resolve()
        options = {
            **{name: self._input.get(name) for name in ("against", "sheet", "encoding")},
            "id": self._input.get("id") != saved.id and self._input.get("id"),
            "decisions": not has_these_decisions and self.decisions,
            "report": kinds != "html" and kinds,
            "out": self.run.folder,
        }
        if "labels" in self.run.summary:
            words = ["steward", "sync", str(self.path)]
        else:
            words = ["steward", "match", self._input.get("file", "FILE"), "--job", str(self.path)]
        words += [word for name, value in options.items() if value for word in (f"--{name}", str(value))]
        return command_line(*words)


def _field_types(job: Job) -> dict[str, str]:
    return {name: field.type for name, field in job.fields.items()}
