"""The labels that a job has in CluedIn now, and the plan of changes that would make them right."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.api import Client
from cluedin_steward.columns.arrays import places_of
from cluedin_steward.columns.frames import ID, TEXT, text_array, text_frame
from cluedin_steward.errors import InputError
from cluedin_steward.job import Job
from cluedin_steward.job.definition import LARGEST_PAGE
from cluedin_steward.loader.entities.entries import (
    DATE_NOTE,
    Entry,
    PagedSearch,
    flatten,
    properties_of,
    read_completely,
    read_pass,
    tags_of,
)
from cluedin_steward.loader.entities.sources import has_property
from cluedin_steward.publisher.run import LabelCounts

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


def read_labels_among(client: Client, job: Job, values: Iterable[str]) -> dict[str, Label]:
    """The labels that have one of these values. Nothing checks that the answer is complete."""
    either = " OR ".join(f'properties.{job.label_property}:"{value}"' for value in values)
    return _with_a_value(read_pass(client, replace(_label_search(job), filter=either)).rows)


def read_labels_and_stray_tags(client: Client, job: Job) -> dict[str, Label]:
    """The labels, and the records that have one of the job's tags but have lost its property."""
    stray: dict[str, Label] = {}
    for tag in _tags_of_job(job):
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


def labels_of_job(labels: Mapping[str, Label], job: Job) -> Mapping[str, Label]:
    """The labels that this job wrote.

    The default property bears the job's name. One chosen by hand may also hold others' labels, or data.
    """
    if job.label_property == f"dedup.{job.title}":
        return labels
    prefix = f"{job.title}."
    return {id: label for id, label in labels.items() if not label.value or label.value.startswith(prefix)}


def _tags_of_job(job: Job) -> list[str]:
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
    of_job, tag, outdated = labels_of_job(labels, job), job.label_tag, _tags_of_job(job)[1:]
    changes = []
    for id, group_id in wanted.items():
        old, tags, *_ = labels.get(id, NO_LABEL)
        if old and id not in of_job:
            raise _not_ours(job, id)
        add_tag = None if tag in tags else tag
        remove_tags = tuple(old_tag for old_tag in outdated if old_tag in tags)
        if old != group_id or add_tag or remove_tags:
            changes.append(LabelChange(id, old, group_id, add_tag, remove_tags))
    return changes + _removals(client, job, {id: label for id, label in of_job.items() if id not in wanted})


def _removals(client: Client, job: Job, stale: Mapping[str, Label]) -> list[LabelChange]:
    shared, tags = _needed_by_other_jobs(client, job, stale), _tags_of_job(job)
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


# What a run would write to CluedIn, and afterwards what it did.


# Among few labels, ordinary changes would exceed any share.
_ALWAYS_REMOVABLE = 20
_EXAMPLES = 3
_DESCRIBING_COLUMNS = 3
_LONGEST_DESCRIPTION = 80


@dataclass(repr=False, eq=False)
class Plan:
    """Labels to add, change and remove. `changes` has them in full, and `summary` counts them."""

    job: Job
    steps: list[LabelChange]
    wanted: Mapping[str, str]
    """The group id that each grouped record should end up with."""
    labels_before: int
    records: pd.DataFrame | None
    """The records that were matched. None for a retraction, to which `max_removed` does not apply."""
    merged_records: Collection[str] = ()
    """Those that `merge` has dealt with. That explains the loss of their labels."""
    do_dates_move: bool = False
    """Whether labels are known to move their records' Modified Dates."""
    is_begun: bool = False
    is_applied: bool = False
    written: int = 0
    held: int = 0
    skipped: set[str] = field(default_factory=set)
    """Records that were deleted before their label could be written."""

    def skip(self, id: str) -> None:
        """Count a change that CluedIn accepted as skipped, because its record has been deleted since."""
        self.written -= 1
        self.skipped.add(id)

    @cached_property
    def changes(self) -> pd.DataFrame:
        """`action`, `id`, `old_group_id`, `new_group_id`, `add_tag`, `remove_tag` and `record`."""
        ids = text_array([step.id for step in self.steps])
        columns = {
            "action": [step.action for step in self.steps],
            ID: ids,
            "old_group_id": [step.old for step in self.steps],
            "new_group_id": [step.new for step in self.steps],
            "add_tag": [step.add_tag for step in self.steps],
            "remove_tag": [" ".join(step.remove_tags) or None for step in self.steps],
            "record": self._describe(ids),
        }
        return text_frame(columns)

    @property
    def summary(self) -> dict[str, Any]:
        return asdict(self.counts)

    @property
    def counts(self) -> LabelCounts:
        add, change, remove = (self._counts[action] for action in ("add", "change", "remove"))
        return LabelCounts(
            property=self.job.label_property,
            tag=self.job.label_tag,
            add=add,
            change=change,
            remove=remove,
            unchanged=self.labels_before - change - remove,
            over_max_removed=self.objection is not None,
            applied=self.is_applied,
            written=self.written,
            skipped=len(self.skipped),
            held_for_approval=self.held,
        )

    @property
    def objection(self) -> str | None:
        """Why the plan is only written with `force`, if so."""
        explained = sum(step.new is None and step.id in self.merged_records for step in self.steps)
        removed, labels = self._counts["remove"] - explained, self.labels_before - explained
        limit = self.job.publish.max_removed
        if self.records is None or removed <= _ALWAYS_REMOVABLE or removed / labels <= limit:
            return None
        return (
            f"This would remove {removed:,} of the job's {labels:,} labels, which is more than "
            f"max_removed ({limit:g}) allows. If the plan is right, write it with --force."
        )

    def __repr__(self) -> str:
        lines = [self._heading()]
        for action, examples in self._examples().groupby("action", sort=False):
            lines.append(f"  To {action}, such as:")
            for row in examples.fillna("").itertuples():
                move = " -> ".join(filter(None, dict.fromkeys((row.old_group_id, row.new_group_id))))
                record = "".join(letter if letter.isprintable() else " " for letter in row.record)
                lines.append(f"    {row.id}  {move}  {record}".rstrip())
        return "\n".join([*lines, self._standing()])

    def _repr_html_(self) -> str:
        from html import escape

        examples = self._examples().dropna(axis="columns", how="all").fillna("")
        table = examples.to_html(index=False, border=0) if len(examples) else ""
        body = f"<p><b>{escape(self._heading())}</b></p>{table}<p>{escape(self._standing())}</p>"
        # The classes keep MathJax from reading $...$ in users' text as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(step.action for step in self.steps)

    def _heading(self) -> str:
        counts = "{add:,} to add, {change:,} to change, {remove:,} to remove, {unchanged:,} unchanged"
        tag = f" and the tag {self.job.label_tag}" if self.job.label_tag else ""
        return f"Labels in {self.job.label_property}{tag}: {counts.format(**self.summary)}."

    def _standing(self) -> str:
        if not self.steps:
            return "CluedIn is up to date; there is nothing to write."
        if self.is_applied:
            skipped = f" Skipped {len(self.skipped):,} records that had been deleted." if self.skipped else ""
            return f"Wrote {self.written:,} changes and read them back.{skipped}"
        if self.is_begun:
            held = f", and holds {self.held:,} for approval" if self.held else ""
            return f"Unfinished: CluedIn accepted {self.written:,} changes{held}."
        return f"Nothing is written yet. {self.objection or 'To apply the plan, use --write, or write=True.'}"

    def _examples(self) -> pd.DataFrame:
        return self.changes.groupby("action", sort=False).head(_EXAMPLES)

    def _describe(self, ids: pa.Array) -> pa.Array:
        if self.records is None:
            return pa.nulls(len(ids), TEXT)
        places = places_of(ids, self.records[ID])
        rows = pa.array(places, mask=places < 0)
        compared = self.job.compared_columns
        joined, found = pa.repeat(pa.scalar("", TEXT), len(ids)), np.zeros(len(ids), int)
        # The first values that each record has, which need not be in the first columns.
        for column in [*compared, *(name for name in self.records.columns[1:] if name not in compared)]:
            values = text_array(self.records[column]).take(rows)
            is_taken = values.is_valid().to_numpy(zero_copy_only=False) & (found < _DESCRIBING_COLUMNS)
            joined = pc.if_else(
                is_taken, pc.binary_join_element_wise(joined, values, pa.scalar(" ", TEXT)), joined
            )
            found += is_taken
            if column == compared[-1]:
                found[found > 0] = _DESCRIBING_COLUMNS
        joined = pc.utf8_trim_whitespace(joined)
        short = pc.utf8_slice_codeunits(joined, 0, _LONGEST_DESCRIPTION)
        return pc.if_else(pc.equal(short, ""), pa.scalar(None, TEXT), short)
