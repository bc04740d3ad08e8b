"""The output folder: locked for a run, and replaced only once every new file is complete."""

import errno
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path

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
from cluedin_steward.matcher.figures import LabelCounts, SavedFiles
from cluedin_steward.matcher.matching import AnyMatching, Matching
from cluedin_steward.publisher import file_names
from cluedin_steward.publisher.last_run import (
    LastRun,
    checked_baseline,
    compare_with_last_run,
    copies_of_last_full_run,
    outdated_copies,
    read_last_run,
)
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
    add_to_history,
    read_summary,
    summary_of,
    write_failure,
    write_summary,
)
from cluedin_steward.runtime.progress import log, timed
from cluedin_steward.runtime.wording import now
from cluedin_steward.runtime.workers import in_background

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
        self._saved: Matching | None = None
        self._has_recalled = False
        self._last_run: Future[LastRun | None] | None = None

    def read_ahead(self) -> None:
        """Start to read the last run's files, for a run that is about to wait for CluedIn."""
        self._last_run = in_background(read_last_run, self.earlier)

    def with_entity_ids(self, matching: AnyMatching) -> AnyMatching:
        """A run that plans labels calls this first, so that they are the ids of the folder's entities."""
        memory, self._has_recalled = read_memory(matching, self.earlier), True
        return replace(
            matching, entity_memory=memory, related_ids=read_related_ids(self.earlier) if memory else None
        )

    def save(
        self,
        matching: AnyMatching,
        report: str | Iterable[str],
        plan: pd.DataFrame | None = None,
        outcome: str = "done",
    ) -> AnyMatching:
        """Returns the run as it was saved: with the folder's ids, its changes and its history."""
        kinds = report_kinds(report, matching.job)
        matching.seconds.pop("report", None)
        last = read_summary(self.path / file_names.SUMMARY)
        # A user may have a golden.csv of their own here, so these count only once they are in play.
        tables = {*_tables_of(kinds), *_TABLES.intersection(last.get("files", ()))}
        refuse_to_overwrite([self.path / name for name in sorted(tables)], self._inputs)
        saved, kept = SavedFiles(self._started, outcome), set()
        writers: dict[str, Callable[[Path], None]] = {}
        with timed(matching.seconds, "report"):
            matching = self._beside_last_run(
                matching if self._has_recalled else self.with_entity_ids(matching)
            )
            matching = add_to_history(
                replace(matching, saved=saved), self.path / file_names.HISTORY, last, self._inputs
            )
            if warning := self._workbook_in_use(matching):
                matching, kept = (
                    replace(matching, warnings=(*matching.warnings, warning)),
                    {file_names.REPORTS["xlsx"]},
                )
            if file_names.GOLDEN_REPORT in kinds:
                writers, counts = golden_writers(matching, file_names.PARQUET_REPORT in kinds)
                matching = replace(matching, golden_counts=counts)
            writers = {
                name: write
                for name, write in (file_writers(matching, kinds, plan) | writers).items()
                if name not in kept
            }
            hidden = copies_of_last_full_run(self.path, matching.figures.is_partial, last)
            if self.keeps_entity_ids and file_names.ENTITY_IDS not in writers:
                hidden |= memory_writer(matching)
            elif file_names.ENTITY_IDS not in writers and not self.baseline:
                hidden |= memory_upgrade(matching, self.path)
            self._stage(writers | hidden)
        stale = {*_OPTIONAL_FILES, *tables}.intersection(last.get("files", ())) - writers.keys() - kept
        matching = replace(matching, saved=replace(saved, files=tuple(sorted({*writers, *kept}))))
        stale |= outdated_copies(matching.figures.is_partial)
        self._replace(matching, [*writers, *hidden], stale)
        self._saved = matching
        return matching

    def note_labels(self, counts: LabelCounts) -> None:
        """How far a write-back came, for the summary of a run that then fails."""
        self._saved = self._saved and replace(self._saved, label_counts=counts)

    def finish(self, matching: AnyMatching) -> AnyMatching:
        """Say that a run whose files were saved before its write-back is done."""
        assert matching.saved
        pages = {file_names.REPORTS["html"]}.intersection(matching.saved.files)
        matching = replace(matching, saved=replace(matching.saved, outcome="done"))
        self._stage({page: file_writers(matching, ["html"], None)[page] for page in pages})
        self._replace(matching, pages)
        return matching

    def edit(self, writers: dict[str, Callable[[Path], None]], removed: Collection[str]) -> None:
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

    def _beside_last_run(self, matching: AnyMatching) -> AnyMatching:
        read_ahead, self._last_run = self._last_run, None
        if matching.figures.is_partial:
            if self.baseline:
                raise InputError(
                    "Only a full run can be compared. Leave out --baseline, or --sample and --against."
                )
        elif last_run := read_ahead.result() if read_ahead else read_last_run(self.earlier):
            return compare_with_last_run(matching, last_run, self.baseline)
        elif matching.label_counts is None:
            return keep_group_ids(matching, {})
        return matching

    def _workbook_in_use(self, matching: Matching) -> str | None:
        """The warning that the workbook is left as it is, if it holds verdicts."""
        workbook = self.path / file_names.REPORTS["xlsx"]
        if not workbook.exists():
            return None
        from cluedin_steward.decisions.decisions import pending_verdicts

        try:
            if not (pending := pending_verdicts(workbook, matching.job.decisions)):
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

    def _stage(self, writers: dict[str, Callable[[Path], None]]) -> None:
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

    def _replace(self, matching: Matching, staged: Collection[str], stale: Collection[str] = ()) -> None:
        self._stage({file_names.SUMMARY: partial(write_summary, summary_of(matching))})
        self._files.replace([*staged, file_names.SUMMARY], stale)
