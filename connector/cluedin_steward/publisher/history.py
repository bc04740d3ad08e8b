"""history.csv: a row for each run of an output folder, with figures of its summary."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from cluedin_steward.errors import InputError
from cluedin_steward.frames import text_array, text_frame
from cluedin_steward.loader.files import read_table
from cluedin_steward.matcher.matching import Matching
from cluedin_steward.overwriting import refuse_to_overwrite
from cluedin_steward.progress import log
from cluedin_steward.publisher.last_run import started_of
from cluedin_steward.publisher.run_summary import summary_of
from cluedin_steward.spreadsheet_text import restore

_FINDINGS = ("groups", "grouped_records", "duplicates", "review_pairs")
_CHANGES = ("new_groups", "changed_groups", "dissolved_groups")
_ESTIMATES = ("precision", "missed")


def add_to_history(
    matching: Matching, path: Path, last_summary: Mapping[str, Any], inputs: Iterable[object]
) -> None:
    """A file of that name which is not a history, or is one of the run's inputs, is left alone."""
    try:
        refuse_to_overwrite([path], inputs)
        matching.history = _extended(path, summary_of(matching), last_summary)
    except InputError as error:
        # The reports show the warning and are mailed, so it has no path.
        warning = f"{path.name} is not a history of runs, so this run is not in it. Mend it or move it."
        log.warning("%s %s", error, warning)
        matching.history, matching.warnings = None, (*matching.warnings, warning)


def _extended(path: Path, summary: Mapping[str, Any], last_summary: Mapping[str, Any]) -> pd.DataFrame:
    """The file's rows, with any columns that someone has added, and then this run's."""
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
