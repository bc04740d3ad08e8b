"""The labels that a job has in CluedIn now."""

import re
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from cluedin_steward.api import Client
from cluedin_steward.arrays import places_of
from cluedin_steward.frames import ID, TEXT, text_array
from cluedin_steward.job import Job
from cluedin_steward.loader.entities.columns import DATE_NOTE, Entry, flatten, tags_of
from cluedin_steward.loader.entities.completeness import read_completely
from cluedin_steward.loader.entities.pages import LARGEST_PAGE, PagedSearch, read_pass
from cluedin_steward.loader.entities.source_query import has_property
from cluedin_steward.workers import in_background

# CluedIn's escaping rules are not documented, so only text of this form goes into a search.
SEARCHABLE = re.compile(r"[\w.-]+")


class Label(NamedTuple):
    value: str | None
    tags: Sequence[str]
    """All of the record's tags."""
    entity_type: str | None
    date_note: str | None = None


NO_LABEL = Label(None, (), None)


def read_labels(client: Client, job: Job) -> dict[str, Label]:
    """Every record that has the job's property, by id, whatever the job's source selects."""
    return _with_a_value(read_completely(client, label_search(job)))


def start_reading_labels(client: Client, job: Job) -> "Future[dict[str, Label]]":
    """`read_labels` in the background. The client must not be used until the result has come."""
    return in_background(read_labels, client, job)


def read_labels_among(client: Client, job: Job, values: Iterable[str]) -> dict[str, Label]:
    """The labels that have one of these values. Nothing checks that the answer is complete."""
    either = " OR ".join(f'properties.{job.label_property}:"{value}"' for value in values)
    return _with_a_value(read_pass(client, replace(label_search(job), filter=either)).rows)


def read_labels_and_stray_tags(client: Client, job: Job) -> dict[str, Label]:
    """The labels, and the records that have one of the job's tags but have lost its property."""
    stray: dict[str, Label] = {}
    for tag in own_tags(job):
        search = replace(label_search(job), query="*", filter=f"tags:{tag}")
        found = _labels(read_completely(client, search))
        stray |= {id: label for id, label in found.items() if tag in label.tags and not label.value}
    return stray | read_labels(client, job)


def label_search(job: Job) -> PagedSearch:
    key, page_size = job.label_property, job.source.page_size if job.source else LARGEST_PAGE
    return PagedSearch(
        has_property(key),
        "labels",
        [key, DATE_NOTE],
        lambda entries: _table(entries, key),
        page_size,
        "Reading labels",
    )


def label_of(entry: Entry, job: Job) -> Label:
    return _labels(_table([entry], job.label_property))[entry[ID]]


def own_labels(labels: Mapping[str, Label], job: Job) -> Mapping[str, Label]:
    """The labels that this job wrote.

    The default property bears the job's name. One chosen by hand may also hold others' labels, or data.
    """
    if job.label_property == f"dedup.{job.title}":
        return labels
    prefix = f"{job.title}."
    return {id: label for id, label in labels.items() if not label.value or label.value.startswith(prefix)}


def own_tags(job: Job) -> list[str]:
    """The job's tag, then the default one if the job has chosen another. With `tag: null` there are none."""
    return list(dict.fromkeys([job.label_tag, default_tag(job.title)])) if job.label_tag else []


def default_tag(job_name: str) -> str:
    return str(Job(name=job_name).label_tag)


def absent_from(records: pd.DataFrame, labels: Mapping[str, Label]) -> dict[str, Label]:
    ids = text_array(list(labels))
    is_absent = places_of(ids, records[ID]) < 0
    return {id: labels[id] for id in ids.filter(pa.array(is_absent)).to_pylist()}


def _table(entries: Sequence[Entry], key: str) -> pa.Table:
    tags = pa.array([tags_of(entry.get("tags")) for entry in entries], pa.list_(TEXT))
    return (
        flatten(entries, [ID, "entityType"], [key, DATE_NOTE])
        .rename_columns([ID, "entityType", "value", "note"])
        .append_column("tags", tags)
    )


def _labels(table: pa.Table) -> dict[str, Label]:
    rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
    return {id: Label(value, tags, entity_type, note) for id, entity_type, value, note, tags in rows}


def _with_a_value(table: pa.Table) -> dict[str, Label]:
    return _labels(table.filter(table["value"].is_valid()))
