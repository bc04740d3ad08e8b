"""Columns that hold the ids of records: this table's parents, or the records of another run."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import among, flags, matches, places_of
from cluedin_steward.columns.frames import ID, TEXT, text_array, text_series
from cluedin_steward.job import Job
from cluedin_steward.job.definition import SEVERAL_IDS
from cluedin_steward.kinds.headings import last_part, words_of

Crosswalks = Mapping[str, pd.DataFrame]
"""For each column that refers to records, a table of their ids and, beside those, their entity ids."""

# Every column is tried as the parents' column, so each is judged by its first values only.
_SAMPLED_VALUES = 500
_NAMES_A_PARENT = re.compile("parent|mother|mutter|moeder|headoffice|headquarter|^hq|belongsto|partof")
_NAMES_A_DUPLICATE = re.compile(
    "dup|master|merge|surviv|golden|same|orig|prev|old|legacy|replac|success|prim"
)


def with_entity_ids(records: pd.DataFrame, crosswalks: Crosswalks) -> pd.DataFrame:
    """The records, with each id that they refer to replaced by its entity's. An unknown id stays as it is."""
    replaced = {
        column: text_series(_as_entity_ids(text_array(records[column]), crosswalk)).array
        for column, crosswalk in crosswalks.items()
    }
    return records.assign(**replaced) if replaced else records


def with_parent_entities(
    records: pd.DataFrame, column: str, crosswalk: pd.DataFrame, entity_ids: pa.Array
) -> pd.DataFrame:
    """The records, with each parent's id replaced by its entity's. `entity_ids` are the records' own.

    A record whose parent is in the same entity has no parent.
    """
    parents = _as_entity_ids(text_array(records[column]), crosswalk)
    parents = pc.if_else(pc.equal(parents, entity_ids), None, parents)
    return records.assign(**{column: text_series(parents).array})


def parent_column_of(job: Job, records: pd.DataFrame) -> str | None:
    """The column with the id of each record's parent.

    It is the one that the job names, or else one that is seen to hold other records' ids. A job with
    `references: {}` has none.
    """
    if job.parent_column or ("references" in job.model_fields_set and not job.references):
        return job.parent_column
    ids, samples = text_array(records[ID]), {}
    for name in records.columns.drop([ID, *job.references]):
        rows = np.flatnonzero(flags(text_array(records[name]).is_valid()))[:_SAMPLED_VALUES]
        values = text_array(records[name]).take(rows)
        samples[name] = values, flags(pc.not_equal(values, ids.take(rows)))
    known = ids.filter(pa.array(among(ids, pa.concat_arrays([ids[:0], *(v for v, _ in samples.values())]))))

    def fitness(name: str) -> float:
        values, is_another = samples[name]
        share = float((among(values, known) & is_another).sum()) / max(len(values), 1)
        heading = "".join(words_of(last_part(name)))
        if _NAMES_A_PARENT.search(heading):
            return (share > 0) + share
        # With no such heading, nearly all values must be ids. Even that is not enough if they are numbers, as
        # a count or an age is often some record's id, or if the heading says that they point to a duplicate.
        is_plain = share > 0.9 and not matches(values, r"^\d+$").any()
        return share if is_plain and not _NAMES_A_DUPLICATE.search(heading) else 0

    return max(filter(fitness, samples), key=fitness, default=None)


def _as_entity_ids(cells: pa.Array, crosswalk: pd.DataFrame) -> pa.Array:
    lists = pc.split_pattern(cells.fill_null(""), SEVERAL_IDS)
    ids, (known, entity_ids) = lists.flatten(), (text_array(column) for _, column in crosswalk.items())
    places = places_of(ids, known)
    found = pc.coalesce(entity_ids.take(pa.array(places, mask=places < 0)), ids)
    joined = pc.binary_join(pa.ListArray.from_arrays(lists.offsets, found), pa.scalar(SEVERAL_IDS, TEXT))
    return pc.if_else(cells.is_valid(), joined, cells)
