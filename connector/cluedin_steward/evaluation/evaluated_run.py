"""The run that is being evaluated, from a Result or from its output folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson
import pandas as pd

from cluedin_steward.atomic import FileSet
from cluedin_steward.errors import InputError
from cluedin_steward.frames import ID
from cluedin_steward.loader.files import read_table
from cluedin_steward.matcher.group_ids import GROUP_ID
from cluedin_steward.publisher import file_names

_PAIR_COLUMNS = ("left_id", "right_id", "action", "score", "rule", "reason")


@dataclass(frozen=True)
class EvaluatedRun:
    groups: pd.DataFrame
    pairs: pd.DataFrame
    records: pd.DataFrame
    """Every record of a small run; of a large one's folder, only those in a group or a pair."""
    summary: dict[str, Any]

    @property
    def has_every_record(self) -> bool:
        return len(self.records) == self.summary.get("records")


def read_run(folder: Path) -> EvaluatedRun:
    FileSet(folder).require_whole()
    groups = _read_report(folder / file_names.GROUPS, (GROUP_ID, ID))
    pairs = _read_report(folder / file_names.PAIRS, _PAIR_COLUMNS)
    # A spreadsheet may have saved the scores with a decimal comma.
    pairs["score"] = pd.to_numeric(pairs["score"].str.replace(",", "."), errors="coerce").astype(float)
    records_file = folder / file_names.LINKED_RECORDS
    records = read_table(records_file) if records_file.is_file() else groups.iloc[:, 1:]
    return EvaluatedRun(groups, pairs, records, _read_summary(folder / file_names.SUMMARY))


def _read_report(path: Path, columns: tuple[str, ...]) -> pd.DataFrame:
    if not path.is_file():
        raise InputError(f"{path.parent} has no {path.name}. Give the --out folder of a match or a sync.")
    table = read_table(path, expected=columns)
    if absent := [name for name in columns if name not in table.columns]:
        raise InputError(f"{path} has lost its column {absent[0]}. Run the match again.")
    return table


def _read_summary(path: Path) -> dict[str, Any]:
    try:
        return orjson.loads(path.read_bytes()) if path.is_file() else {}
    except orjson.JSONDecodeError as error:
        raise InputError(f"{path} is damaged ({error}). Run the match again.") from None
