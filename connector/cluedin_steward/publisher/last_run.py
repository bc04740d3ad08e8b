"""The groups and review pairs that the last full run left in an output folder."""

import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd
import pyarrow.parquet as pq

from cluedin_steward.arrays import places_of
from cluedin_steward.atomic import FileSet
from cluedin_steward.errors import InputError
from cluedin_steward.frames import ID, SIDES, ends_of, text_frame
from cluedin_steward.loader.files import read_table
from cluedin_steward.matcher.changes import Event
from cluedin_steward.matcher.group_ids import GROUP_ID
from cluedin_steward.permissions import copy_permissions
from cluedin_steward.publisher import file_names
from cluedin_steward.publisher.result_rows import Rows
from cluedin_steward.publisher.summary_file import read_summary

if TYPE_CHECKING:
    from cluedin_steward.matcher.scoring.teacher import Teacher

# A trial with --sample or --against must not cost the folder the memory of its last full run.
OF_LAST_FULL_RUN = {
    file_names.GROUPS: ".groups-of-last-full-run.csv",
    file_names.PAIRS: ".pairs-of-last-full-run.csv",
    file_names.LINKED_RECORDS: ".records-of-last-full-run.parquet",
    file_names.EVENTS: ".events-of-last-full-run.parquet",
    file_names.SUMMARY: ".summary-of-last-full-run.json",
}


class EarlierPairs(NamedTuple):
    records: pd.DataFrame
    rows: Rows
    """Two rows of `records` for each review pair."""


@dataclass(frozen=True)
class LastRun:
    groups_file: Path
    groups: pd.DataFrame | InputError
    """Or why they cannot be read. Whether that stops a run depends on where else its ids are kept."""
    pairs: EarlierPairs | None
    """None if they cannot be read."""
    has_row_number_ids: bool
    started: str
    events: pd.DataFrame | None


def read_scored_pairs(folder: Path) -> "Teacher | None":
    """None if the folder has none that can be read. They only steady the next run's scores."""
    from cluedin_steward.matcher.scoring.forecast import Forecaster

    with suppress(OSError, ValueError, KeyError, TypeError):
        return Forecaster.from_table(pq.read_table(folder / file_names.SCORED_PAIRS)).teacher
    return None


def checked_baseline(baseline: str | PathLike[str] | None, out: str | PathLike[str] | None) -> Path | None:
    """Refuses, before the work starts, a folder that a run cannot be compared with."""
    if baseline is None:
        return None
    folder = Path(baseline).expanduser().absolute()
    summary = read_summary(folder / file_names.SUMMARY) if folder.is_dir() else {}
    groups = OF_LAST_FULL_RUN[file_names.GROUPS] if _was_partial(summary) else file_names.GROUPS
    if not (folder / groups).is_file():
        raise InputError(
            f"The baseline {baseline} holds no full run. Name the output folder of a match or sync."
        )
    if out is None or (Path(out).expanduser().exists() and folder.samefile(Path(out).expanduser())):
        raise InputError(
            "The baseline is left as it is, so the run needs another folder. Name one with --out."
        )
    FileSet(folder).require_whole()
    return folder


def read_last_run(folder: Path) -> LastRun | None:
    summary = read_summary(folder / file_names.SUMMARY)
    names = OF_LAST_FULL_RUN.values() if _was_partial(summary) else OF_LAST_FULL_RUN
    groups, pairs, records, events, summary_file = (folder / name for name in names)
    summary = read_summary(summary_file) if _was_partial(summary) else summary
    if not groups.exists():
        return None
    found: pd.DataFrame | InputError
    try:
        found = _read_groups(groups)
    except InputError as error:
        found = error
    return LastRun(
        groups,
        found,
        _read_pairs(pairs, records),
        bool(summary.get("row_number_ids")),
        started_of(summary),
        read_events(events) if file_names.EVENTS in summary.get("files", ()) else None,
    )


def started_of(summary: Mapping[str, Any]) -> str:
    """When the run started whose files are in the folder, even if a later one has failed."""
    return summary.get("files_from") or summary.get("started") or ""


def read_events(path: Path) -> pd.DataFrame | None:
    try:
        table = pq.read_table(path)
        return text_frame({name: table[name] for name in Event._fields})
    except (OSError, ValueError, KeyError):
        return None


def copies_of_last_full_run(
    folder: Path, is_partial: bool, last_summary: dict[str, Any]
) -> dict[str, Callable[[Path], None]]:
    """The copies that a trial must make before it replaces the files of a full run, with their writers."""
    if not is_partial or _was_partial(last_summary):
        return {}
    present = (name for name in OF_LAST_FULL_RUN if (folder / name).exists())
    return {OF_LAST_FULL_RUN[name]: partial(_copy, folder / name) for name in present}


def outdated_copies(is_partial: bool) -> set[str]:
    return set() if is_partial else set(OF_LAST_FULL_RUN.values())


def _copy(source: Path, target: Path) -> None:
    shutil.copyfile(source, target)
    copy_permissions(source, target)


def _was_partial(summary: dict[str, Any]) -> bool:
    return "sample" in summary or "against" in summary


def _read_groups(path: Path) -> pd.DataFrame:
    remedy = "Restore it to keep the groups' ids, or move it away to start afresh."
    try:
        groups = read_table(path, expected=(GROUP_ID, ID))
    except InputError as error:
        raise InputError(f"Cannot read the last run's groups. {error}\n{remedy}") from None
    groups = groups.rename(columns=dict(zip(groups.columns[:2], groups.columns[:2].str.lower(), strict=True)))
    if not {GROUP_ID, ID} <= set(groups.columns):
        raise InputError(
            f"{path} lacks the columns {GROUP_ID} and {ID}, so it is not a run's output. {remedy}"
        )
    return groups.dropna(subset=[ID, GROUP_ID]).drop_duplicates(ID)


def _read_pairs(pairs_file: Path, records_file: Path) -> EarlierPairs | None:
    try:
        pairs = read_table(pairs_file, expected=SIDES)[[*SIDES, "action"]]
        pairs = pairs[(pairs["action"] == "review").fillna(False).to_numpy(bool)]
        table = pq.read_table(records_file)
        records = text_frame(dict(zip(table.column_names, table.columns, strict=True)))
        rows = places_of(ends_of(pairs), records[ID]).reshape(2, -1).T
    except (InputError, OSError, ValueError, KeyError):
        return None
    return EarlierPairs(records, rows[(rows >= 0).all(axis=1)])
