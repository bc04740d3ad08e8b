"""Joins the stages: a table or CluedIn in, a Result, reports and labels out."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cluedin_steward.decisions.seen import with_fingerprints
from cluedin_steward.disk.user_files import named_files
from cluedin_steward.engines import check_engine, is_distributed, open_workers
from cluedin_steward.errors import InputError, StewardError
from cluedin_steward.job import Job, JobSource, load_job, parse_job, require_writable
from cluedin_steward.matcher.matching import Matching
from cluedin_steward.matcher.selection import (
    Selection,
    check_shared_columns,
    select_all,
    select_sample,
)
from cluedin_steward.matcher.stages import Linking, link_records, match_linked
from cluedin_steward.publisher.file_names import GOLDEN_REPORT
from cluedin_steward.publisher.folder import OutputFolder, open_folder
from cluedin_steward.publisher.last_run import checked_baseline, read_scored_pairs
from cluedin_steward.publisher.run_files import report_kinds
from cluedin_steward.publisher.spot_checks import measure_quality, with_quality
from cluedin_steward.result import Result, index_renewal
from cluedin_steward.run_inputs import (
    FilePath,
    RunDecisions,
    as_table,
    described_input,
    expected_columns,
    select_records,
    with_decisions,
    with_references,
)
from cluedin_steward.runtime.progress import log, timed
from cluedin_steward.runtime.workers import Workers, in_background

if TYPE_CHECKING:
    from cluedin_steward.api import Client
    from cluedin_steward.publisher.labels import Plan


def match(
    records: Any,
    job: JobSource = None,
    *,
    id: str | None = None,
    against: Any = None,
    decisions: FilePath | None = None,
    engine: Any = None,
    sample: int | None = None,
    allow_slow: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
    follows: FilePath | None = None,
) -> Result:
    """Find the duplicates in a table, which is left as it is.

    Args:
        records: A pandas, Spark or Dask frame, rows as dicts, or the path of a file.
        job: A Job, the path of a job file, or a dict. With none, the fields and weights are worked out.
        id: The column that identifies a record. By default the job's, or one named `id`, else row numbers.
        against: A second table. Only pairs across the two are found, with `records` on the left.
        decisions: A decisions file, in place of the job's.
        engine: "dask", "spark" or "ray", a Spark session or a Dask client, to share the work out.
        sample: Find the matches of only this many records, and estimate the totals.
        allow_slow: Run a rule even if it would take hours.
        sheet: The sheet to read, if `records` is a workbook.
        encoding: The encoding of text files, if it is not UTF-8, UTF-16 or Windows-1252.
        follows: The last run's output folder. With saved weights, unchanged pairs then keep their scores.
    """
    if against is not None and sample is not None:
        raise InputError("A run is either against another table or on a sample. Leave one of the two out.")
    if engine is not None:
        check_engine(engine)
    job = parse_job(job)
    _compile_ahead(job.if_valid)
    id, inputs = id or job.id_column, named_files(records, against, decisions, *job.files)
    seconds: dict[str, float] = {}
    with timed(seconds, "load"):
        expected = expected_columns(job, id)
        tables = [as_table(records, sheet, encoding, expected)]
        if against is not None:
            tables.append(as_table(against, None, encoding, expected))
        selection = None if any(map(is_distributed, tables)) else select_records(id, *tables)
    job = with_decisions(load_job(job, selection.columns if selection else None), decisions)
    last_run = None if follows is None else Path(follows).expanduser()
    run = _MatchSettings(job, _decisions_of(job), sample, allow_slow, last_run)
    if selection is None:
        matching = run.on_cluster(tables, id, engine)
    else:
        with open_workers(engine) as workers:
            matching = run.on_selection(selection, workers)
    described = described_input(records, against, id=id, sheet=sheet, encoding=encoding)
    return _as_result(replace(matching, input=described), seconds, inputs)


def sync(
    job: JobSource,
    *,
    write: bool = False,
    force: bool = False,
    out: FilePath | None = None,
    report: str | Iterable[str] = "html",
    baseline: FilePath | None = None,
    index: FilePath | None = None,
    context: Any = None,
    decisions: FilePath | None = None,
    engine: Any = None,
    sample: int | None = None,
    allow_slow: bool = False,
) -> Result:
    """Load the job's source from CluedIn, match it, and plan its labels as `result.plan`.

    Args:
        job: A Job, the path of a job file, or a dict.
        write: Apply the plan.
        force: Apply it even if it removes more labels than `max_removed` allows.
        out: A folder for the groups, pairs, reports and plan. With none, nothing touches the disk.
        report: Any of html, xlsx, json, golden and parquet.
        baseline: Another output folder, to compare the run with in place of the last one in `out`.
        index: A file in which to save an index of the run's entities.
        context: A `cluedin.Context`, a dict or a path, in place of CLUEDIN_CONTEXT.

    The other arguments are those of `match`.
    """
    from cluedin_steward.api import connect
    from cluedin_steward.loader.entities import load_source
    from cluedin_steward.publisher.labels import plan_labels, read_labels

    if write and sample is not None:
        raise InputError(
            "A sample misses most groups, so it cannot be written. Leave out --sample or --write."
        )
    if engine is not None:
        check_engine(engine)
    job, baseline = parse_job(job), checked_baseline(baseline, out)
    inputs = named_files(context, decisions, *job.files)
    _compile_ahead(job.if_valid)
    with nullcontext() if out is None else open_folder(out, inputs, baseline) as folder:
        job = with_decisions(load_job(job), decisions)
        if write:
            require_writable(job)
        kinds = report_kinds(report, job, sample is not None)
        renew_index = index_renewal(index, folder, inputs, sample is not None)
        run = _MatchSettings(job, _decisions_of(job), sample, allow_slow, folder.earlier if folder else None)
        seconds: dict[str, float] = {}
        with connect(context) as client:
            if folder and sample is None:
                folder.read_ahead()
            with timed(seconds, "load"):
                selection = select_all(
                    load_source(job, client, GOLDEN_REPORT in kinds or bool(index)), has_real_ids=True
                )
            # The client is not used again until the labels have come.
            labels = in_background(read_labels, client, job) if sample is None else None
            with open_workers(engine) as workers:
                result = _as_result(run.on_selection(selection, workers), seconds, inputs)
            if write and run.decisions:
                run.decisions.withdraw_undone()
            if folder:
                result = folder.with_entity_ids(result)
            if labels is not None:
                with timed(seconds, "plan"):
                    result, plan = plan_labels(result, client, labels.result())
                result = replace(result, plan=plan, label_counts=plan.counts)
            return _save_and_write(result, folder, kinds, client if write else None, force, renew_index)


def _compile_ahead(job: Job | None) -> None:
    if job and (job.score or not job.rules):
        from cluedin_steward.runtime.precompiling import start_helpers

        start_helpers()


def _save_and_write(
    result: Result,
    folder: OutputFolder | None,
    kinds: list[str],
    writer: "Client | None",
    force: bool,
    renew_index: Callable[[Result], None],
) -> Result:
    """The files come first, so that they outlast a write that fails. With no changes, none can fail."""
    plan = result.plan
    if writer and plan and not plan.steps:
        result, writer = _write_back(result, plan, writer, force, folder), None
    if folder:
        result = folder.save(result, kinds, plan.changes if plan else None, "writing" if writer else "done")
    # A load that the safeguard is about to distrust must not reach the look-up service either.
    if force or not (writer and plan and plan.counts.over_max_removed):
        renew_index(result)
    if writer and plan:
        result = _write_back(result, plan, writer, force, folder)
        if folder:
            result = folder.finish(result)
    return result


def _write_back(
    result: Result, plan: "Plan", client: "Client", force: bool, folder: OutputFolder | None
) -> Result:
    from cluedin_steward.publisher.labels import apply_plan

    try:
        with timed(result.seconds, "write"):
            apply_plan(plan, client, force=force)
    except StewardError:
        log.info("%s", plan)
        raise
    finally:
        if folder:
            folder.note_labels(plan.counts)
    return replace(result, label_counts=plan.counts)


def _decisions_of(job: Job) -> "RunDecisions | None":
    if job.decisions is None:
        return None

    return RunDecisions(job.decisions)


@dataclass(frozen=True)
class _MatchSettings:
    """All that a match needs besides its records."""

    job: Job
    decisions: "RunDecisions | None"
    sample: int | None
    allow_slow: bool
    last_run: Path | None

    def on_selection(self, selection: Selection, workers: Workers) -> Matching:
        self._check(selection)
        if self.sample is not None:
            selection = select_sample(selection, self.sample)
        log.info("Matching %s records", f"{len(selection.records):,}")
        return self._grouped(
            link_records(with_references(selection, self.job), self.job, workers, self.allow_slow)
        )

    def _check(self, selection: Selection) -> None:
        if self.decisions and not selection.has_real_ids:
            raise InputError(
                "Decisions refer to records by id, and these records have no ids of their own, or share "
                "them with the other table. Name a column of unique ids with --id."
            )
        check_shared_columns(selection, self.job)

    def _grouped(self, linking: Linking) -> Matching:
        selection = linking.selection
        if linking.inferred and self.job.survivorship:  # which may name the inferred fields
            load_job(linking.job, selection.columns)
        verdicts, doubts = (
            self.decisions.for_records(selection.records, self.job) if self.decisions else (None, [])
        )
        is_steadied = self.job.score and self.job.score.weights and selection.has_real_ids
        last_run = read_scored_pairs(self.last_run) if self.last_run and is_steadied else None
        in_file = self.decisions.verdicts if self.decisions else None
        matching = match_linked(linking, self.job, verdicts, doubts, in_file, last_run)
        if self.decisions:
            matching = replace(
                matching,
                merged_records=self.decisions.merges.records,
                merged_into=self.decisions.survivors(selection.records),
                warnings=matching.warnings + self.decisions.warnings(selection.records),
            )
        if selection.has_real_ids:
            shown = selection.records.loc[matching.is_linked, selection.shared_columns]
            matching = replace(matching, pairs=with_fingerprints(matching.pairs, shown, matching.job))
        return replace(matching, warnings=(*matching.warnings, *check_shared_columns(selection, self.job)))

    def on_cluster(self, tables: list[Any], id: str | None, engine: Any) -> Matching:
        from cluedin_steward.engines.partitioned.frame_match import (
            as_cluster_result,
            link_partitioned,
            on_cluster,
        )

        with on_cluster(tables, id, engine) as records:
            run = replace(self, job=load_job(self.job, records.layout.heading.columns))
            run._check(records.layout.heading)
            if self.sample is not None:
                records = replace(records, layout=records.layout.with_sample(self.sample))
            log.info("Matching %s records", f"{records.layout.size:,}")
            verdicts = self.decisions.verdicts if self.decisions else None
            linking = link_partitioned(records, run.job, verdicts, self.allow_slow)
        return as_cluster_result(run._grouped(linking), records, linking)


def _as_result(matching: Matching, seconds: dict[str, float], inputs: tuple[Path, ...]) -> Result:
    seconds.update(matching.seconds)
    result = Result(**vars(replace(matching, seconds=seconds)), input_files=inputs)
    if result.job.decisions:
        result = with_quality(result, measure_quality(result))
    for warning in result.warnings:
        log.warning("%s", warning)
    return result
