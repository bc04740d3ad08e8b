"""The labels that a job has in CluedIn now, and the changes that would make them right."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import pandas as pd
import pyarrow as pa

from cluedin_steward.api import Client
from cluedin_steward.columns.arrays import places_of
from cluedin_steward.columns.frames import ID, TEXT, text_array
from cluedin_steward.errors import InputError
from cluedin_steward.job import Job
from cluedin_steward.loader.entities.columns import DATE_NOTE, Entry, flatten, properties_of, tags_of
from cluedin_steward.loader.entities.pages import LARGEST_PAGE, PagedSearch, read_completely, read_pass
from cluedin_steward.loader.entities.receipt import has_property
from cluedin_steward.runtime.workers import in_background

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
    return _with_a_value(read_completely(client, _label_search(job)))


def start_reading_labels(client: Client, job: Job) -> "Future[dict[str, Label]]":
    """`read_labels` in the background. The client must not be used until the result has come."""
    return in_background(read_labels, client, job)


def read_labels_among(client: Client, job: Job, values: Iterable[str]) -> dict[str, Label]:
    """The labels that have one of these values. Nothing checks that the answer is complete."""
    either = " OR ".join(f'properties.{job.label_property}:"{value}"' for value in values)
    return _with_a_value(read_pass(client, replace(_label_search(job), filter=either)).rows)


def read_labels_and_stray_tags(client: Client, job: Job) -> dict[str, Label]:
    """The labels, and the records that have one of the job's tags but have lost its property."""
    stray: dict[str, Label] = {}
    for tag in _own_tags(job):
        search = replace(_label_search(job), query="*", filter=f"tags:{tag}")
        found = _labels(read_completely(client, search))
        stray |= {id: label for id, label in found.items() if tag in label.tags and not label.value}
    return stray | read_labels(client, job)


def _label_search(job: Job) -> PagedSearch:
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


def _own_tags(job: Job) -> list[str]:
    """The job's tag, then the default one if the job has chosen another. With `tag: null` there are none."""
    return list(dict.fromkeys([job.label_tag, _default_tag(job.title)])) if job.label_tag else []


def _default_tag(job_name: str) -> str:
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


# The differences between the labels that CluedIn has and those that it should have.


class LabelChange(NamedTuple):
    id: str
    old: str | None
    new: str | None
    add_tag: str | None
    remove_tags: tuple[str, ...]

    @property
    def action(self) -> Literal["add", "change", "remove"]:
        return "remove" if self.new is None else "add" if self.old is None else "change"

    @property
    def sets_value(self) -> bool:
        return self.new not in (None, self.old)

    def as_request(self, key: str, date_note: str | None = None) -> dict[str, Any]:
        values = {key: self.new if self.sets_value else None, DATE_NOTE: date_note}
        members = {
            "tagsToAdd": [self.add_tag] if self.add_tag else None,
            "tagsToRemove": self.remove_tags,
            "propertiesToAddOrUpdate": [
                {"key": key, "value": value} for key, value in values.items() if value
            ],
            "propertyKeysToRemove": [key] if self.old and not self.new else None,
        }
        return {
            "entityId": self.id,
            "modifications": {name: value for name, value in members.items() if value},
        }

    def shows_in(self, label: Label) -> bool:
        has_the_tag = self.add_tag is None or self.add_tag in label.tags
        return (
            label.value == self.new and has_the_tag and not any(tag in label.tags for tag in self.remove_tags)
        )


def find_changes(
    client: Client, job: Job, labels: Mapping[str, Label], wanted: Mapping[str, str]
) -> list[LabelChange]:
    """The changes that turn `labels` into `wanted`.

    Removals come last, so that a run that is cut short has not yet freed an id for reuse.
    """
    of_job, tag, outdated = own_labels(labels, job), job.label_tag, _own_tags(job)[1:]
    changes = []
    for id, group_id in wanted.items():
        old, tags, *_ = labels.get(id, NO_LABEL)
        if old and id not in of_job:
            raise _not_ours(job, id)
        add_tag = None if tag in tags else tag
        remove_tags = tuple(t for t in outdated if t in tags) if outdated else ()
        if old != group_id or add_tag or remove_tags:
            changes.append(LabelChange(id, old, group_id, add_tag, remove_tags))
    return changes + _removals(client, job, {id: label for id, label in of_job.items() if id not in wanted})


def _removals(client: Client, job: Job, stale: Mapping[str, Label]) -> list[LabelChange]:
    shared, tags = _needed_by_other_jobs(client, job, stale), _own_tags(job)
    removals = []
    for id, label in stale.items():
        # With the property, the tag goes whether or not it shows: no later sync would look at the record.
        remove_tags = tuple(
            tag
            for tag in tags
            if (tag in label.tags or (label.value and tag == job.label_tag))
            and not (tag == job.label_tag and id in shared)
        )
        if label.value or remove_tags:
            removals.append(LabelChange(id, label.value, None, None, remove_tags))
    return removals


def _not_ours(job: Job, id: str) -> InputError:
    return InputError(
        f"Record {id} already has a value in {job.label_property} that the job '{job.title}' did not write. "
        "Give publish.property a key of its own. If the job was renamed, first run `steward retract` under "
        "its old name."
    )


# A tag that several jobs share stays on a record until the last of their labels goes.
#
# CluedIn does not say who added a tag, so it is worked out from where the other jobs' labels are.


_GROUP_ID = re.compile(r"([\w-]+)\.[0-9a-f]{12}")
_COLUMNS = pa.schema({ID: TEXT, "others": pa.list_(pa.list_(TEXT))})


def _needed_by_other_jobs(client: Client, job: Job, losing_the_tag: Mapping[str, Label]) -> set[str]:
    if not losing_the_tag or job.label_tag in (None, _default_tag(job.title)):
        return set()
    search = _label_search(job)
    labelled, records_by_job = _other_jobs(client, job, search)
    if not all(label.value for label in losing_the_tag.values()):
        _, records_by_job = _other_jobs(
            client, job, replace(search, query="*", filter=f"tags:{job.label_tag}")
        )
    needed: set[str] = set()
    for (name, key), records in records_by_job.items():
        at_stake = records.intersection(losing_the_tag)
        if at_stake and _uses_the_tag(client, name, key, job, labelled):
            needed |= at_stake
    return needed


def _other_jobs(
    client: Client, job: Job, search: PagedSearch
) -> tuple[set[str], dict[tuple[str, str], set[str]]]:
    """The records that the search finds, and those of them that each other job, by name and key, labels."""

    def flatten(entries: Sequence[Entry]) -> pa.Table:
        others = [_other_labels(entry, job) for entry in entries]
        return pa.table([[entry[ID] for entry in entries], others], schema=_COLUMNS)

    found = read_completely(
        client, replace(search, document="all_properties", keys=None, flatten=flatten)
    ).to_pydict()
    records_by_job = defaultdict(set)
    for id, others in zip(found[ID], found["others"], strict=True):
        for name, key in others:
            records_by_job[name, key].add(id)
    return set(found[ID]), records_by_job


def _other_labels(entry: Entry, job: Job) -> list[list[str]]:
    return [
        [group_id[1], key]
        for key, value in properties_of(entry).items()
        if (group_id := _GROUP_ID.fullmatch(str(value)))
        and key != job.label_property
        and group_id[1] != job.title
        and SEARCHABLE.fullmatch(key)
    ]


def _uses_the_tag(client: Client, name: str, key: str, job: Job, labelled: set[str]) -> bool:
    theirs = read_labels(client, Job.model_validate({"name": name, "publish": {"property": key}}))
    their_default = _default_tag(name)
    if any(their_default in label.tags for label in theirs.values()):
        return False
    if theirs_alone := [label for id, label in theirs.items() if id not in labelled]:
        return 2 * sum(job.label_tag in label.tags for label in theirs_alone) > len(theirs_alone)
    # Each of their records is also ours. The tag is theirs too, unless they all carry another.
    return not theirs or set.intersection(*(set(label.tags) for label in theirs.values())) <= {job.label_tag}
