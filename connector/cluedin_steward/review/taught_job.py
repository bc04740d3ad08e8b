"""The job file into which a steward saves what their answers have taught."""

from dataclasses import dataclass
from pathlib import Path

from cluedin_steward.errors import InputError
from cluedin_steward.job import Job, Score, dump_job, load_job
from cluedin_steward.review.job_editing import save_into_job

# No answer changes these, but the user may have done so since the run.
_USERS_SETTINGS = {"match", "review", "action"}


@dataclass(frozen=True)
class TaughtJob:
    path: Path
    as_run: Job
    decisions: Path

    @classmethod
    def for_run(cls, as_run: Job, file: str | Path | None, decisions: Path) -> "TaughtJob":
        """The job file of a run. A run that had none gets one beside its decisions."""
        beside = decisions.with_name(f"{as_run.title}.yaml")
        return cls(Path(file or beside).expanduser().absolute(), as_run, decisions.absolute())

    def save(self, score: Score) -> Path | None:
        """Returns the copy that was kept of the old file, if there was one."""
        job, section = dump_job(self.as_run), score.model_dump(mode="json", exclude_none=True)
        if not self.path.exists():
            is_beside = self.decisions.parent == self.path.parent
            job.pop("score", None)
            decisions = self.decisions.name if is_beside else str(self.decisions)
            return save_into_job(self.path, job | {"decisions": decisions, "score": section})
        saved = load_job(self.path)
        if saved.title != self.as_run.title or (saved.fields and _meanings(saved) != _meanings(self.as_run)):
            raise InputError(
                f"{self.path} does not have the name and fields that this run had, so it was left as it is. "
                "Run that job and review its output, or name a new file with `steward review --job`."
            )
        if saved.score:
            section |= saved.score.model_dump(mode="json", include=_USERS_SETTINGS, exclude_unset=True)
        # Weights are saved by field, so fields that were inferred must not change any more.
        return save_into_job(
            self.path, ({} if saved.fields else {"fields": job["fields"]}) | {"score": section}
        )


def _meanings(job: Job) -> dict[str, str]:
    return {name: field.type for name, field in job.fields.items()}
