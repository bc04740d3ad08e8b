"""The differences between the labels that CluedIn has and those that it should have."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from cluedin_steward.api import Client
from cluedin_steward.errors import InputError
from cluedin_steward.job import Job
from cluedin_steward.loader.entities.columns import DATE_NOTE
from cluedin_steward.publisher.labels.shared_tags import needed_by_other_jobs
from cluedin_steward.publisher.labels.stored import NO_LABEL, Label, own_labels, own_tags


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
    own, tag, outdated = own_labels(labels, job), job.label_tag, own_tags(job)[1:]
    changes = []
    for id, group_id in wanted.items():
        old, tags, *_ = labels.get(id, NO_LABEL)
        if old and id not in own:
            raise _not_ours(job, id)
        add_tag = None if tag in tags else tag
        remove_tags = tuple(t for t in outdated if t in tags) if outdated else ()
        if old != group_id or add_tag or remove_tags:
            changes.append(LabelChange(id, old, group_id, add_tag, remove_tags))
    return changes + _removals(client, job, {id: label for id, label in own.items() if id not in wanted})


def _removals(client: Client, job: Job, stale: Mapping[str, Label]) -> list[LabelChange]:
    shared, tags = needed_by_other_jobs(client, job, stale), own_tags(job)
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
