"""Reads the crosswalks of the runs that a job refers to. A crosswalk gives each record's id its entity id."""

from pathlib import Path

import pandas as pd
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import among
from cluedin_steward.columns.frames import ID, text_array, text_frame
from cluedin_steward.disk.spreadsheet_text import restore
from cluedin_steward.errors import InputError
from cluedin_steward.job import Job
from cluedin_steward.job.definition import SEVERAL_IDS
from cluedin_steward.loader.files import read_table
from cluedin_steward.runtime.progress import log

_CROSSWALK = "crosswalk.csv"
# One known id among these shows that the folder is the right one.
_SAMPLED_VALUES = 500


def read_crosswalks(job: Job, records: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """A crosswalk for each column that refers to a run. `records` serve only as a check, so a few will do."""
    crosswalks = {column: _read(column, folder) for column, folder in job.referenced_folders.items()}
    for column, crosswalk in crosswalks.items():
        ids = pc.split_pattern(
            text_array(records[column]).drop_null()[:_SAMPLED_VALUES], SEVERAL_IDS
        ).flatten()
        if len(ids) and not any(among(text_array(known), ids).any() for _, known in crosswalk.items()):
            log.warning(
                "The ids in '%s', such as '%s', are not those of the run in %s. Is that the right folder?",
                *(column, ids[0], job.references[column]),
            )
    return crosswalks


def _read(column: str, folder: Path) -> pd.DataFrame:
    if not (path := folder.expanduser() / _CROSSWALK).is_file():
        raise InputError(
            f"The column '{column}' refers to the run in {folder}, which has no {_CROSSWALK}. "
            "Match those records first, with --report golden and that folder as --out."
        )
    table = read_table(path, expected=(ID, "entity_id")).rename(columns=str.lower)
    if not {ID, "entity_id"} <= set(table):
        raise InputError(
            f"{path} lacks the columns id and entity_id. Run its job again, with --report golden."
        )
    return text_frame({name: restore(text_array(table[name])) for name in (ID, "entity_id")})
