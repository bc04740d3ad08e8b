"""A run's summary and its source: `Result.summary`, summary.json (also after a failure) and history.csv."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import pandas as pd

from cluedin_steward.columns.frames import text_array, text_frame
from cluedin_steward.disk.atomic import replacing
from cluedin_steward.disk.spreadsheet_text import restore
from cluedin_steward.errors import (
    HeldForApprovalError,
    InputError,
    SafeguardError,
    StewardError,
    exit_code_of,
)
from cluedin_steward.loader.files import read_table
from cluedin_steward.matcher.figures import GroupCounts, MatchFigures
from cluedin_steward.publisher.run import Run
from cluedin_steward.publisher.spot_checks import mark_of


def summary_of(run: Run) -> dict[str, Any]:
    job_file, quality = run.given_job.file, run.measured_quality
    summary = {
        "job": run.job.title,
        **_of_the_match(run.figures),
        "inferred": run.inferred and run.inferred.as_summary(),
        "changes": run.group_changes and run.group_changes.summary,
        "quality": quality.summary if quality and quality.has_figures else None,
        "row_number_ids": not run.has_real_ids,
        "record_url": record_url_of(run),
        "spot_check_mark": mark_of(run.given_job),
        "job_file": str(job_file.absolute()) if job_file else None,
        "warnings": list(run.warnings),
        "seconds": dict(run.seconds),
    }
    if quality and (causes := " ".join(filter(None, [quality.why_none, quality.misses.why_none]))):
        summary["why_no_quality"] = causes
    if run.group_changes:
        summary["changes_since"] = run.group_changes.since or None
    if run.group_changes and run.group_changes.baseline:
        summary["baseline"] = run.group_changes.baseline
    if run.pair_changes:
        summary["pair_changes"] = run.pair_changes.summary
    if run.label_counts:
        summary["labels"] = asdict(run.label_counts)
    if run.golden_counts:
        summary["golden"] = asdict(run.golden_counts)
    if saved := run.saved:
        exit_code = 0 if saved.outcome == "done" else None
        summary |= asdict(saved) | {
            "files": list(saved.files),
            "exit_code": exit_code,
            "input": run.input,
            "source": source_of(run),
        }
    return summary


def _of_the_match(figures: MatchFigures) -> dict[str, Any]:
    scoring = figures.scoring
    summary = {
        "records": figures.records,
        **_of_groups(figures),
        "largest_group": figures.largest_group,
        "review_pairs_left_out": figures.review_pairs_left_out,
        "rules": list(map(asdict, figures.rules)),
        "oversized_groups": list(map(asdict, figures.oversized_groups)),
        "placeholders": {field: dict(values) for field, values in figures.placeholders.items()},
        "completeness": dict(figures.completeness),
        "scoring": asdict(scoring) | {"waived": list(scoring.waived), "lifted": list(scoring.lifted)}
        if scoring
        else None,
    }
    if figures.entity:
        summary["entity"] = asdict(figures.entity)
    if figures.against:
        summary["against"] = asdict(figures.against)
    if sample := figures.sample:
        summary["sample"] = {"records": sample.records, "estimated": _of_groups(sample.estimated)}
    return summary


def _of_groups(counts: GroupCounts) -> dict[str, int]:
    return {
        "groups": counts.groups,
        "grouped_records": counts.grouped_records,
        "duplicates": counts.duplicates,
        "review_pairs": counts.review_pairs,
    }


# Where a run's records come from, and the address of each one's page in CluedIn.


_API_PATH = "/api/api/graphql"


def source_of(run: Run) -> str:
    """The files by their names alone, because reports are mailed. Or the search and its server."""
    given, source = run.input, "a data frame"
    if "file" in given:
        source = Path(given["file"]).name + (f", sheet {given['sheet']}" if "sheet" in given else "")
    elif run.origin:
        from cluedin_steward.loader.entities.sources import find_receipt

        if receipt := find_receipt(run.origin):
            source = f"{receipt.entity_type or receipt.query} in CluedIn at {urlsplit(receipt.url).hostname}"
    if run.figures.against:
        source += f" against {Path(given['against']).name if 'against' in given else 'a data frame'}"
    return source


def record_url_of(run: Run) -> str | None:
    """The address with `{id}` in place of the record's id. None for records that are not CluedIn's."""
    source = run.job.source
    if not run.has_real_ids:
        return None
    if source and source.record_url:
        return source.record_url
    if not run.origin:
        return None
    from cluedin_steward.loader.entities.sources import find_receipt

    if (receipt := find_receipt(run.origin)) is None:
        return None
    api = urlsplit(receipt.url)
    if api.scheme not in ("http", "https"):
        return None
    path = api.path.removesuffix(_API_PATH) if api.path.endswith(_API_PATH) else ""
    return f"{api.scheme}://{api.netloc.rpartition('@')[2]}{path}/entity/{{id}}"


# Reads and writes summary.json, also after a failure and on a full disk.


def read_summary(path: Path) -> dict[str, Any]:
    """Empty if there is no such file, or if it is not one of ours."""
    try:
        summary = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    return summary if isinstance(summary, dict) and "outcome" in summary else {}


def started_of(summary: Mapping[str, Any]) -> str:
    """When the run started whose files are in the folder, even if a later one has failed."""
    return summary.get("files_from") or summary.get("started") or ""


def write_summary(summary: dict[str, Any], path: Path) -> None:
    with replacing(path) as temporary:
        temporary.write_text(json.dumps(summary, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def write_failure(error: BaseException, started: str, last: dict[str, Any], path: Path) -> None:
    """Write the `last` summary again, with how the run that began at `started` has ended."""
    if not last and path.exists():
        return  # not ours
    outcome = "stopped" if isinstance(error, KeyboardInterrupt | SafeguardError) else "failed"
    ending = {
        "started": started,
        "outcome": "held_for_approval" if isinstance(error, HeldForApprovalError) else outcome,
        "exit_code": exit_code_of(error),
        # Only our own messages are known to hold no secrets.
        "error": str(error) if isinstance(error, StewardError) else type(error).__name__,
        "files_from": last.get("files_from", last.get("started")),
    }
    try:
        write_summary(last | ending, path)
    except OSError:
        _overwrite_in_place(last, ending, path)


def _overwrite_in_place(last: dict[str, Any], ending: dict[str, Any], path: Path) -> None:
    """Writes a failed run's summary over the old one, in place.

    On a full disk, the old summary's own space is all there is. It must not go on saying `done`.
    """
    essentials = {key: last[key] for key in ("files", "sample", "against") if key in last}
    for summary in (last | ending, essentials | ending):
        with suppress(OSError), path.open("r+b") as file:
            file.write(json.dumps(summary, separators=(",", ":")).encode())
            file.truncate()
            return
    path.unlink(missing_ok=True)


# history.csv: a row for each run of an output folder, with figures of its summary.


_FINDINGS = ("groups", "grouped_records", "duplicates", "review_pairs")
_CHANGES = ("new_groups", "changed_groups", "dissolved_groups")
_ESTIMATES = ("precision", "missed")


def extended_history(path: Path, summary: Mapping[str, Any], last_summary: Mapping[str, Any]) -> pd.DataFrame:
    """The file's rows, with any columns that someone has added, and then a row for this run."""
    rows = [_row(summary)]
    if path.exists() and path.stat().st_size:
        earlier = read_table(path, expected=("started", "records"))
        if not {"started", "records", "duplicates"} <= set(earlier.columns):
            raise InputError(f"{path} lacks the columns started, records and duplicates.")
        columns = {name: restore(text_array(values)).to_pylist() for name, values in earlier.items()}
        rows[:0] = (dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True))
    elif "records" in last_summary and path.name not in last_summary.get("files", ()):
        rows.insert(0, _row(last_summary))  # of a release that kept no history
    names = dict.fromkeys([*rows[0], *rows[-1]])
    return text_frame({name: [row.get(name) for row in rows] for name in names})


def _row(summary: Mapping[str, Any]) -> dict[str, str | None]:
    """A trial finds only some of the duplicates, so its findings are left out of the trend."""
    sample, against = (summary.get(name, {}).get("records") for name in ("sample", "against"))
    found = summary if sample is None and against is None else {}
    changes, quality = found.get("changes") or {}, found.get("quality") or {}
    row = {"started": started_of(summary), "job": summary.get("job"), "records": summary["records"]}
    row |= {name: found.get(name) for name in _FINDINGS}
    row |= {name: None if "baseline" in summary else changes.get(name) for name in _CHANGES}
    for name in _ESTIMATES:
        low, high = (None, None) if quality.get(name) is None else quality[f"{name}_interval"]
        row |= {name: quality.get(name), f"{name}_low": low, f"{name}_high": high}
    row |= {"sample": sample, "against": against, "spot_check_mark": summary.get("spot_check_mark")}
    return {name: _cell(value) for name, value in row.items()}


def _cell(value: object) -> str | None:
    return None if value is None else str(round(value, 4) if isinstance(value, float) else value)
