"""The output folder: locked for a run, and replaced only once every new file is complete."""

import errno
import os
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from cluedin_steward.disk.atomic import (
    FileSet,
    NoLocksError,
    copy_permissions,
    holding,
    keep_to_writers,
    remedy_for,
    share_with_writers,
)
from cluedin_steward.disk.user_files import refuse_to_overwrite
from cluedin_steward.errors import (
    InputError,
    SafeguardError,
)
from cluedin_steward.golden.entities import keep_group_ids
from cluedin_steward.publisher import file_names
from cluedin_steward.publisher.file_names import Writers
from cluedin_steward.publisher.last_run import (
    LastRun,
    checked_baseline,
    compare_with_last_run,
    copies_of_last_full_run,
    outdated_copies,
    read_last_run,
)
from cluedin_steward.publisher.run import AnyRun, LabelCounts, Run, SavedFiles
from cluedin_steward.publisher.run_files import (
    file_writers,
    golden_writers,
    memory_upgrade,
    memory_writer,
    read_memory,
    read_related_ids,
    report_kinds,
)
from cluedin_steward.publisher.run_summary import (
    extended_history,
    read_summary,
    summary_of,
    write_failure,
    write_summary,
)
from cluedin_steward.runtime.progress import log, timed
from cluedin_steward.runtime.wording import now
from cluedin_steward.runtime.workers import on_another_core

_LOCK = ".steward-lock"
_USUAL_FILES = {
    file_names.GROUPS,
    file_names.PAIRS,
    file_names.SUMMARY,
    file_names.LINKED_RECORDS,
    file_names.JOB_AS_RUN,
}
_OPTIONAL_FILES = {*file_names.REPORTS.values(), file_names.PLAN, file_names.CHANGES, file_names.SCORED_PAIRS}
_OPTIONAL_FILES |= {file_names.EVENTS, file_names.COMPARED_CODES}
_TABLES = {*file_names.GOLDEN, *file_names.AS_PARQUET.values()}


@contextmanager
def open_folder(
    path: str | PathLike[str], inputs: Iterable[object] = (), baseline: str | PathLike[str] | None = None
) -> Iterator["OutputFolder"]:
    """Hold the folder for a run. If the run fails, summary.json says so and the other files stay.

    `inputs` are the run's sources. None of them may be among the files that it writes. The run is compared
    with the one in `baseline`, and takes its ids from there, in place of the folder's own last run.
    """
    inputs = list(inputs)
    folder = OutputFolder(Path(path).expanduser(), inputs, checked_baseline(baseline, path))
    refuse_to_overwrite(files_of_a_run(folder.path), inputs)
    with _locked(folder):
        try:
            FileSet(folder.path).clear_up()
            yield folder
        except BaseException as error:
            folder.record_failure(error)
            raise


@contextmanager
def holding_folder(path: Path) -> Iterator["OutputFolder"]:
    """Hold the folder to edit its files, which is no run."""
    with _locked(folder := OutputFolder(path)):
        FileSet(path).clear_up()
        try:
            yield folder
        finally:
            FileSet(path).clear_up()


@contextmanager
def _locked(folder: "OutputFolder") -> Iterator[None]:
    path = folder.path
    with ExitStack() as stack:
        try:
            _make_folder(path)
            stack.enter_context(holding(path / _LOCK, 0))
        except TimeoutError:
            raise SafeguardError(
                f"Another run is using the output folder {path}. Wait for it to end, or choose another."
            ) from None
        except NoLocksError:
            log.info("%s is on a file system without locks, so nothing keeps a second run out of it.", path)
        except OSError as error:
            refusal = folder.unwritable(error)
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                folder.record_failure(refusal)
            raise refusal from None
        yield


def _make_folder(path: Path) -> None:
    if not path.is_dir():
        path.mkdir(parents=True, exist_ok=True)
        share_with_writers(path)
    if not os.access(path, os.W_OK):  # Found out now, and not after the run's work.
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))


def files_of_a_run(folder: Path) -> list[Path]:
    """Every file that a run may write or remove in its output folder."""
    return [folder / name for name in (*_USUAL_FILES, *_OPTIONAL_FILES)]


def _tables_of(kinds: Collection[str]) -> list[str]:
    golden = file_names.GOLDEN if file_names.GOLDEN_REPORT in kinds else ()
    as_parquet = (file_names.GROUPS, *golden) if file_names.PARQUET_REPORT in kinds else ()
    return [*golden, *(file_names.AS_PARQUET[name] for name in as_parquet)]


class OutputFolder:
    def __init__(self, path: Path, inputs: Iterable[object] = (), baseline: Path | None = None) -> None:
        self.path, self._inputs, self.baseline = path, inputs, baseline
        self.earlier = baseline or path
        """The folder of the run that this one follows."""
        self.keeps_entity_ids = False
        """Even with no golden report, as an index needs."""
        self._files = FileSet(path)
        self._started = now()
        self._saved: Run | None = None
        self._history: pd.DataFrame | None = None
        self._has_read_entity_ids = False
        self._last_run: Future[LastRun | None] | None = None

    def read_ahead(self) -> None:
        """Start to read the last run's files, for a run that is about to wait for CluedIn."""
        self._last_run = on_another_core(read_last_run, self.earlier)

    def with_entity_ids(self, run: AnyRun) -> AnyRun:
        """A run that plans labels calls this first, so that they are the ids of the folder's entities."""
        memory, self._has_read_entity_ids = read_memory(run, self.earlier), True
        return replace(
            run, entity_memory=memory, related_ids=read_related_ids(self.earlier) if memory else None
        )

    def save(
        self,
        run: AnyRun,
        report: str | Iterable[str],
        plan: pd.DataFrame | None = None,
        outcome: str = "done",
    ) -> AnyRun:
        """Returns the run as it was saved: with the folder's ids, and with what has changed."""
        kinds = report_kinds(report, run.job)
        run.seconds.pop("report", None)
        last = read_summary(self.path / file_names.SUMMARY)
        # A user may have a golden.csv of their own here, so these count only once they are in play.
        tables = {*_tables_of(kinds), *_TABLES.intersection(last.get("files", ()))}
        refuse_to_overwrite([self.path / name for name in sorted(tables)], self._inputs)
        saved = SavedFiles(self._started, outcome)
        with timed(run.seconds, "report"):
            run = self._beside_last_run(run if self._has_read_entity_ids else self.with_entity_ids(run))
            run, self._history = self._add_to_history(replace(run, saved=saved), last)
            kept = set()
            if warning := self._workbook_in_use(run):
                run = replace(run, warnings=(*run.warnings, warning))
                kept.add(file_names.REPORTS["xlsx"])
            golden: Writers = {}
            if file_names.GOLDEN_REPORT in kinds:
                golden, counts = golden_writers(run, file_names.PARQUET_REPORT in kinds)
                run = replace(run, golden_counts=counts)
            writers = file_writers(run, kinds, plan, self._history) | golden
            writers = {name: write for name, write in writers.items() if name not in kept}
            # summary.json does not list these.
            unlisted = copies_of_last_full_run(self.path, run.figures.is_partial, last)
            if file_names.ENTITY_IDS not in writers:
                unlisted |= self._memory_without_a_golden_report(run)
            self._stage(writers | unlisted)
        stale = {*_OPTIONAL_FILES, *tables}.intersection(last.get("files", ())) - writers.keys() - kept
        stale |= outdated_copies(run.figures.is_partial)
        run = replace(run, saved=replace(saved, files=tuple(sorted({*writers, *kept}))))
        self._replace(run, [*writers, *unlisted], stale)
        self._saved = run
        return run

    def note_labels(self, counts: LabelCounts) -> None:
        """How far a write-back came, for the summary of a run that then fails."""
        self._saved = self._saved and replace(self._saved, label_counts=counts)

    def finish(self, run: AnyRun) -> AnyRun:
        """Say that a run whose files were saved before its write-back is done."""
        assert run.saved
        pages = {file_names.REPORTS["html"]}.intersection(run.saved.files)
        run = replace(run, saved=replace(run.saved, outcome="done"))
        self._stage({page: file_writers(run, ["html"], None, self._history)[page] for page in pages})
        self._replace(run, pages)
        return run

    def edit(self, writers: Writers, removed: Collection[str]) -> None:
        """Replace some files and remove others, all or none."""
        self._stage(writers)
        self._files.replace(writers, removed)

    def unwritable(self, error: OSError) -> InputError:
        remedy = (
            "Choose another."
            if error.errno in (errno.EEXIST, errno.ENOTDIR)
            else remedy_for(error, self.path)
        )
        return InputError(f"Cannot write to the folder {self.path}: {error.strerror or error}. {remedy}")

    def record_failure(self, error: BaseException) -> None:
        """Says in summary.json how the run failed.

        The figures in summary.json go on describing the files beside it, whichever run wrote them.
        """
        with suppress(OSError, InputError):
            self._files.clear_up()
        with suppress(OSError):
            path = self.path / file_names.SUMMARY
            last = summary_of(self._saved) if self._saved else read_summary(path)
            write_failure(error, self._started, last, path)

    def _beside_last_run(self, run: AnyRun) -> AnyRun:
        read_ahead, self._last_run = self._last_run, None
        if run.figures.is_partial:
            if self.baseline:
                raise InputError(
                    "Only a full run can be compared. Leave out --baseline, or --sample and --against."
                )
        elif last_run := read_ahead.result() if read_ahead else read_last_run(self.earlier):
            return compare_with_last_run(run, last_run, self.baseline)
        elif run.label_counts is None:
            return keep_group_ids(run, {}, run.entity_memory)
        return run

    def _add_to_history(
        self, run: AnyRun, last_summary: dict[str, Any]
    ) -> tuple[AnyRun, pd.DataFrame | None]:
        """The rows for history.csv. If that file is an input or no history, the run gets a warning."""
        path = self.path / file_names.HISTORY
        try:
            refuse_to_overwrite([path], self._inputs)
            return run, extended_history(path, summary_of(run), last_summary)
        except InputError as error:
            # The reports show the warning and are mailed, so it has no path.
            warning = f"{path.name} is not a history of runs, so this run is not in it. Mend it or move it."
            log.warning("%s %s", error, warning)
            return replace(run, warnings=(*run.warnings, warning)), None

    def _memory_without_a_golden_report(self, run: Run) -> Writers:
        if self.keeps_entity_ids:
            return memory_writer(run)
        return {} if self.baseline else memory_upgrade(run, self.path)

    def _workbook_in_use(self, run: Run) -> str | None:
        """The warning that the workbook is left as it is, if it holds verdicts."""
        workbook = self.path / file_names.REPORTS["xlsx"]
        if not workbook.exists():
            return None
        from cluedin_steward.decisions.decisions import pending_verdicts

        try:
            if not (pending := pending_verdicts(workbook, run.job.decisions)):
                return None
            reason = (
                f"it holds {pending:,} verdicts that are not in this run's decisions file. "
                "Import them with `steward decide` and run with that file, or move it."
            )
        except InputError as error:
            log.warning("%s", error)
            reason = "it cannot be read, and may hold verdicts. Mend it or move it."
        # The reports show the warning and are mailed, so it has no path.
        warning = f"{workbook.name} was left as it is, because {reason}"
        log.warning("%s", warning)
        return warning

    def _stage(self, writers: Writers) -> None:
        staging = self._files.staging
        try:
            # Closed to readers until each file has its own permissions. Any writer may have to clear it up.
            staging.mkdir(mode=0o700, exist_ok=True)
            keep_to_writers(staging, self.path, granted=0o777)
            with ThreadPoolExecutor(2) as pool:
                list(pool.map(lambda name: writers[name](staging / name), writers))
        except OSError as error:
            raise self.unwritable(error) from None
        for name in writers:
            copy_permissions(self.path / name, staging / name)
        if file_names.ENTITY_IDS in writers:
            keep_to_writers(staging / file_names.ENTITY_IDS, self.path)

    def _replace(self, run: Run, staged: Collection[str], stale: Collection[str] = ()) -> None:
        self._stage({file_names.SUMMARY: partial(write_summary, summary_of(run))})
        self._files.replace([*staged, file_names.SUMMARY], stale)
