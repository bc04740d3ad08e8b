"""The job file into which a steward saves what their answers have taught, and the run that uses it."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cluedin_steward.errors import InputError
from cluedin_steward.job import Job, Score, dump_job, load_job
from cluedin_steward.job.definition import Entity
from cluedin_steward.publisher import file_names
from cluedin_steward.review.job_editing import save_into_job
from cluedin_steward.review.page.findings import RunFindings
from cluedin_steward.shell import command_line

# No answer changes these, but the user may have done so since the run.
_USERS_SETTINGS = {"match", "review", "action"}


@dataclass(frozen=True)
class TaughtJob:
    path: Path
    run: RunFindings
    decisions: Path

    @classmethod
    def for_run(cls, run: RunFindings, file: Path | None, decisions: Path) -> "TaughtJob":
        """The job file of a run. A run that had none gets one beside its decisions."""
        named = file or run.summary.get("job_file") or decisions.with_name(f"{run.job.title}.yaml")
        return cls(Path(named).expanduser().absolute(), run, decisions.absolute())

    @property
    def as_run(self) -> Job:
        return self.run.job

    @property
    def entity(self) -> Entity | None:
        """As the run had it, or else as the file has been given it since."""
        with suppress(InputError):
            return self.as_run.entity or load_job(self.path).entity
        return None

    def save_entity(self, entity: Entity) -> Path | None:
        """Saves nothing else, as the weights for sites are not those for companies."""
        if self.path.exists() and load_job(self.path).title != self.as_run.title:
            raise InputError(f"{self.path} is another job's. Name a new file with `steward review --job`.")
        settings = () if self.path.exists() else ("name", "source", "references")
        kept = {key: value for key, value in dump_job(self.as_run).items() if key in settings}
        return save_into_job(self.path, kept | {"entity": entity})

    def save(self, score: Score) -> Path | None:
        """Returns the copy that was kept of the old file, if there was one."""
        job, section = dump_job(self.as_run), score.model_dump(mode="json", exclude_none=True)
        is_near = self.decisions.is_relative_to(self.path.parent)
        decisions = self.decisions.relative_to(self.path.parent) if is_near else self.decisions
        # Weights are saved by field, so fields that were inferred must not change any more.
        needed = {"id": self._input.get("id"), "decisions": decisions.as_posix(), "fields": job["fields"]}
        needed = {
            key: value for key, value in (needed | {"references": job.get("references")}).items() if value
        }
        if not self.path.exists():
            job.pop("score", None)
            return save_into_job(self.path, job | needed | {"score": section})
        saved = load_job(self.path)
        if saved.title != self.as_run.title or (saved.fields and _meanings(saved) != _meanings(self.as_run)):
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

    @property
    def _input(self) -> dict[str, str]:
        return self.run.summary.get("input", {})


def _meanings(job: Job) -> dict[str, str]:
    return {name: field.type for name, field in job.fields.items()}
