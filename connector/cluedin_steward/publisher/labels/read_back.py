"""Checks that written labels arrive. Writes are asynchronous, and search shows them later still."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice

from cluedin_steward.api import Client, RefusedQueryError
from cluedin_steward.errors import CluedInError, SafeguardError
from cluedin_steward.job import Job
from cluedin_steward.loader.entities.entries import (
    Entry,
    IncompleteLoadError,
    properties_of,
    read_entry,
    read_entry_if_allowed,
)
from cluedin_steward.publisher.labels.label_plan import (
    NO_LABEL,
    SEARCHABLE,
    Label,
    LabelChange,
    Plan,
    label_of,
    read_labels,
    read_labels_among,
    read_labels_and_stray_tags,
)
from cluedin_steward.runtime.progress import log

# In seconds. Labels often show at once, and a slow instance should not be asked all the more.
_FIRST_PAUSE, _PAUSE_GROWTH, _LONGEST_PAUSE = 0.2, 1.6, 20.0
# Seconds without progress, and seconds in all. After either, the next run completes the write.
_PATIENCE = 55.0
_SECONDS_BEFORE_A_CLOSER_LOOK = 3.0
_SECONDS_BEFORE_NAMING_A_CAUSE = 10.0
_LONGEST_WAIT = 1800
# Reading by id does not wait for the search index, but costs a request for each record.
_MOST_READ_BY_ID = 500
# An index that is behind lacks the first labels that were written, so a few records show it.
_SPOT_CHECKS = 3
# Their values all go into the filter of one search.
_POLLED_AT_ONCE = 50


class NotShownError(CluedInError):
    """CluedIn accepted changes that do not show, and nothing says why."""


class Waiting:
    """Pauses that grow, until a minute passes without progress. A long queue that moves is waited for."""

    def __init__(self, client: Client) -> None:
        self._client, self._pause = client, _FIRST_PAUSE
        self.seconds = self.idle_seconds = 0.0

    @property
    def is_over(self) -> bool:
        patience = max(_PATIENCE, self._client.settings.timeout)
        return self.idle_seconds >= patience or self.seconds >= max(_LONGEST_WAIT, patience)

    def pause(self) -> None:
        self._client.sleep(self._pause)
        self.seconds += self._pause
        self.idle_seconds += self._pause
        self._pause = min(_LONGEST_PAUSE, _PAUSE_GROWTH * self._pause)

    def note_progress(self) -> None:
        self.idle_seconds = 0.0


def settled_labels(
    client: Client, job: Job, labels: dict[str, Label], grouped_ids: Sequence[str]
) -> dict[str, Label]:
    """`labels`, read again until search shows those that the records themselves have.

    Planning from an index that is behind, as after a killed run, would give groups new ids. Labels are
    written in the order of the groups, so the first records that seem to have none are the ones to check.
    """
    waiting = Waiting(client)
    while True:
        unlabelled = islice((id for id in grouped_ids if id not in labels), _SPOT_CHECKS)
        entries = (read_entry_if_allowed(client, id) for id in unlabelled)
        if not any(entry and label_of(entry, job).value for entry in entries):
            return labels
        if waiting.is_over:
            raise CluedInError(
                f"Records have labels in {job.label_property} that search does not find, so nothing was "
                "written. Run again later. If it lasts, check that the key is in a vocabulary."
            )
        log.info("Waiting for earlier labels to show in CluedIn's search.")
        waiting.pause()
        labels = read_labels(client, job)


class ReadBack:
    """Waits for a plan's changes to show, and names the cause if they never will."""

    def __init__(self, plan: Plan, client: Client) -> None:
        self._plan, self._job, self._client = plan, plan.job, client
        self._seen_on_records = 0

    def on_records(self, changes: Sequence[LabelChange]) -> None:
        """Wait until a few changes show on the records themselves, however far behind search is."""
        waiting, pending = Waiting(self._client), self._not_skipped(changes)
        while missing := self._missing_on_records(pending):
            if len(missing) < len(pending):
                waiting.note_progress()
            if waiting.idle_seconds >= _SECONDS_BEFORE_NAMING_A_CAUSE:
                self._raise_a_known_cause(missing, waiting)
            pending = list(missing)
            if waiting.is_over:
                raise _not_shown(pending, waiting)
            waiting.pause()
        self._seen_on_records = len(changes)

    def in_search(self, changes: Sequence[LabelChange]) -> dict[str, Label] | None:
        """Wait until search shows the changes. Gives all the labels, or None if search stays behind."""
        waiting, pending = Waiting(self._client), self._not_skipped(changes)
        fewest_pending = len(pending) - self._seen_on_records
        while True:
            self._wait_for_a_sample(pending, waiting)
            labels = self._labels_if_steady()
            pending = self._not_skipped(pending if labels is None else _not_in(labels, pending))
            if not pending:
                return labels
            if len(pending) < fewest_pending:
                fewest_pending = len(pending)
                waiting.note_progress()
            if waiting.is_over:
                self._confirm_on_records(pending, waiting)
                return None
            log.info("Waiting for %s changes to show in CluedIn's search.", f"{len(pending):,}")
            waiting.pause()

    def _wait_for_a_sample(self, pending: Sequence[LabelChange], waiting: Waiting) -> None:
        """Poll a few changes from all over the queue, so that the labels are read in full only at the end."""
        step = len(pending) // _POLLED_AT_ONCE + 1
        spread = dict.fromkeys([*pending[::step], *pending[-1:]])
        sample = [each for each in spread if SEARCHABLE.fullmatch(each.new or each.old or "")]
        has_looked_closer = False
        while sample and not waiting.is_over:
            values = sorted({change.new or change.old or "" for change in sample})
            try:
                missing = _not_in(read_labels_among(self._client, self._job, values), sample)
            except (RefusedQueryError, IncompleteLoadError) as error:
                log.debug("Labels cannot be searched by value: %s", error)
                return
            if len(missing) < len(sample):
                waiting.note_progress()
            elif waiting.idle_seconds >= _SECONDS_BEFORE_A_CLOSER_LOOK and not has_looked_closer:
                has_looked_closer = True
                with suppress(RefusedQueryError):  # search may still show them all
                    self._missing_on_records(missing)  # which skips deleted records
                log.info("Waiting for the changes to show in CluedIn's search.")
            if sample := self._not_skipped(missing):
                waiting.pause()

    def _labels_if_steady(self) -> dict[str, Label] | None:
        read = read_labels_and_stray_tags if self._plan.records is None else read_labels
        try:
            return read(self._client, self._job)
        except IncompleteLoadError as error:
            log.debug("The labels changed while they were read: %s", error)
            return None

    def _confirm_on_records(self, pending: Sequence[LabelChange], waiting: Waiting) -> None:
        is_few = len(pending) <= _MOST_READ_BY_ID
        missing = self._missing_on_records(pending if is_few else pending[:_POLLED_AT_ONCE])
        self._raise_a_known_cause(missing, waiting)
        if missing or not is_few:
            raise _not_shown(list(missing) if is_few else pending, waiting)
        if unseen := len(self._not_skipped(pending)):
            log.warning("The labels are on the records, but CluedIn's search does not show %d yet.", unseen)

    def _missing_on_records(self, changes: Sequence[LabelChange]) -> dict[LabelChange, Entry]:
        """The changes that their records do not show, with those records. Deleted ones are skipped."""
        missing = {}
        for change in changes:
            entry = read_entry(self._client, change.id)
            if entry is None:
                self._plan.skip(change.id)
            elif not change.shows_in(label_of(entry, self._job)):
                missing[change] = entry
        return missing

    def _raise_a_known_cause(self, missing: Mapping[LabelChange, Entry], waiting: Waiting) -> None:
        for change, entry in missing.items():
            if cause := _cause(change, entry, self._job, waiting.is_over):
                raise SafeguardError(
                    f"CluedIn does not keep the label of record {change.id}: {cause} The run stopped after "
                    f"{self._plan.written:,} of {len(self._plan.steps):,} changes, and another would end the "
                    "same way."
                )

    def _not_skipped(self, changes: Sequence[LabelChange]) -> list[LabelChange]:
        return [change for change in changes if change.id not in self._plan.skipped]


def _not_in(labels: Mapping[str, Label], changes: Sequence[LabelChange]) -> list[LabelChange]:
    return [change for change in changes if not change.shows_in(labels.get(change.id, NO_LABEL))]


def _cause(change: LabelChange, entry: Entry, job: Job, has_waited_in_full: bool) -> str | None:
    """Why a change does not show on its record, if the record tells.

    One edit sets both parts of a label, so a record that shows only one of them has been processed.
    """
    label, key = label_of(entry, job), job.label_property
    lacks_the_tag = change.add_tag is not None and change.add_tag not in label.tags
    if change.new is None:
        return None
    if label.value == change.new:
        if lacks_the_tag and (change.sets_value or has_waited_in_full):
            return (
                f"it has the property but not the tag {change.add_tag}, as when a rule removes tags after "
                "each edit. Make that rule spare this tag, or put `tag: null` under `publish` in the job."
            )
        return None
    if other := next((name for name, value in properties_of(entry).items() if value == change.new), None):
        return f"its value is stored under {other}. {mapped_key_remedy(key, other)}"
    if change.add_tag is not None and not lacks_the_tag:
        return (
            f"it has the tag but not the value in {key}, as when that key is mapped to another, or a rule "
            "changes it. Give publish.property a key that is left alone."
        )
    return None


def mapped_key_remedy(key: str, target: str) -> str:
    return (
        f"The key {key} is mapped to it, or was renamed. If {target} is meant for these labels, set "
        "publish.property to it. Otherwise remove the mapping, or choose another key."
    )


def _not_shown(pending: Sequence[LabelChange], waiting: Waiting) -> NotShownError:
    return NotShownError(
        f"CluedIn accepted {len(pending):,} changes that do not show after {waiting.seconds:.0f} s, such as "
        f"the one to record {pending[0].id}. It may still be processing them."
    )
