"""Reports for stewards: a web page, a workbook, and duplicates by value."""

from collections.abc import Collection, Iterable
from importlib import import_module
from pathlib import Path

import pandas as pd

from cluedin_steward.errors import InputError, nearest_hint
from cluedin_steward.job import Job
from cluedin_steward.publisher.file_names import GOLDEN_REPORT, PARQUET_REPORT, REPORTS
from cluedin_steward.publisher.run import Run
from cluedin_steward.runtime.workers import on_another_core


def check_reports(kinds: Iterable[str], job: Job | None) -> None:
    """Refuse, before the work starts, a report that does not exist or that this job cannot give."""
    for kind in kinds:
        if kind not in (known := (*REPORTS, GOLDEN_REPORT, PARQUET_REPORT)):
            raise InputError(f"There is no '{kind}' report. {nearest_hint(kind, known)}")
        if kind == "json" and job is not None and len(job.fields) != 1:
            raise InputError(
                f"{REPORTS[kind]} lists duplicates by value, so it needs a job with one field, and this "
                f"one has {len(job.fields)}. Give a job with one field, or leave json out of the reports."
            )


def load_page_ahead(kinds: Collection[str]) -> None:
    """Load the page's libraries and template on another core, while the records are read and matched."""
    if "html" in kinds:
        on_another_core(lambda: import_module(f"{__name__}.page").load_template())


def write_report(kind: str, run: Run, path: Path, history: pd.DataFrame | None = None) -> None:
    """`history` has the rows of history.csv, whose trend the page draws."""
    check_reports([kind], run.job)
    # Imported late, because each writer brings libraries that would slow every start.
    if kind == "html":
        from cluedin_steward.publisher.reports.page import write_page

        write_page(run, history, path)
    elif kind == "xlsx":
        from cluedin_steward.publisher.reports.report_workbook import write_workbook

        write_workbook(run, path)
    else:
        from cluedin_steward.publisher.reports.by_value import write_duplicates

        write_duplicates(run, path)
