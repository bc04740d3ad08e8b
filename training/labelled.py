"""Labelled tables from a folder, and variants of them that show the same records in other circumstances."""

import random
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from cluedin_steward.job import dump_job, load_job
from cluedin_steward.loader.records import as_records
from cluedin_steward.matcher.stages import with_inferred_fields

_MOST_RECORDS_IN_A_VARIANT = 8000


class LabelledTable(NamedTuple):
    name: str
    source: str | None
    """The public table that it is, or is a variant of. A made-up table has none."""
    records: pd.DataFrame
    clusters: pd.Series
    """By id."""
    job: dict[str, Any]
    hard_cases: pd.Series | None = None
    """By id: the number of the hard case that a record is in, or -1."""


def public_tables(folder: Path, sites: Collection[str] = ()) -> Iterator[LabelledTable]:
    """Each is a folder with records.csv.gz and truth.csv.gz, and gets the fields that inference finds.

    `sites` names those whose labels tell the sites of one company apart.
    """
    for path in sorted(folder.glob("*/truth.csv.gz")):
        records, truth = (
            pd.read_csv(file, dtype=str, keep_default_na=False)
            for file in (path.with_name("records.csv.gz"), path)
        )
        job = dump_job(with_inferred_fields(load_job(None), as_records(records, None)[0]))
        name = path.parent.name
        job |= {"entity": "site"} if name in sites else {}
        yield LabelledTable(name, name, records, truth.set_index("id")["cluster"], job)


def variants_of(table: LabelledTable, seed: int) -> Iterator[LabelledTable]:
    """With few duplicates, as most real tables have; and with fewer columns to go by."""
    rng = random.Random(f"{seed} {table.name}")
    shuffled = table.records.sample(frac=1, random_state=seed)
    clusters = table.clusters[shuffled["id"]].to_numpy()
    draws = pd.Series(clusters).map({cluster: rng.random() for cluster in sorted(set(clusters))}).to_numpy()
    is_repeat = pd.Series(clusters).duplicated().to_numpy()
    share = _MOST_RECORDS_IN_A_VARIANT / len(shuffled)
    sparse = shuffled[(draws < 2 * share) & (~is_repeat | (draws < 0.25 * min(1, 2 * share)))]
    yield table._replace(name=f"{table.name}, few duplicates", records=sparse)
    subject, *others = fields = table.job["fields"]
    if others:
        kept = [subject, *rng.sample(others, len(others) // 2)]
        job = table.job | {"fields": {name: fields[name] for name in kept}}
        part = shuffled[draws > 1 - share].iloc[: int(0.8 * len(shuffled))]
        yield table._replace(name=f"{table.name}, fewer columns", records=part, job=job)
