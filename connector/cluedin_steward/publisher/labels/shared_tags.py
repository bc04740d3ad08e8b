"""A tag that several jobs share stays on a record until the last of their labels goes.

CluedIn does not say who added a tag, so it is worked out from where the other jobs' labels are.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pyarrow as pa

from cluedin_steward.api import Client
from cluedin_steward.frames import ID, TEXT
from cluedin_steward.job import Job
from cluedin_steward.loader.entities.columns import Entry, properties_of
from cluedin_steward.loader.entities.completeness import read_completely
from cluedin_steward.loader.entities.pages import PagedSearch
from cluedin_steward.publisher.labels.stored import SEARCHABLE, Label, default_tag, label_search, read_labels

_GROUP_ID = re.compile(r"([\w-]+)\.[0-9a-f]{12}")
_COLUMNS = pa.schema({ID: TEXT, "others": pa.list_(pa.list_(TEXT))})


def needed_by_other_jobs(client: Client, job: Job, losing_the_tag: Mapping[str, Label]) -> set[str]:
    if not losing_the_tag or job.label_tag in (None, default_tag(job.title)):
        return set()
    search = label_search(job)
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
    their_default = default_tag(name)
    if any(their_default in label.tags for label in theirs.values()):
        return False
    if theirs_alone := [label for id, label in theirs.items() if id not in labelled]:
        return 2 * sum(job.label_tag in label.tags for label in theirs_alone) > len(theirs_alone)
    # Each of their records is also ours. The tag is theirs too, unless they all carry another.
    return not theirs or set.intersection(*(set(label.tags) for label in theirs.values())) <= {job.label_tag}
