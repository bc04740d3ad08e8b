"""Carries a plan out: a trial on a few records, then the rest, then a check that all of it shows."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import dropwhile

from requests import Response

from cluedin_steward.api import Client, NoAnswerError, RefusedQueryError, is_held_for_approval
from cluedin_steward.columns.frames import ID
from cluedin_steward.errors import (
    CluedInError,
    HeldForApprovalError,
    JobError,
    SafeguardError,
    UnfinishedWriteError,
)
from cluedin_steward.job import Job
from cluedin_steward.loader.entities.entries import DATE_NOTE, Entry, read_completely, read_entry_if_allowed
from cluedin_steward.loader.entities.sources import (
    date_note,
    find_receipt,
    has_only_moved,
    has_property,
    read_schema,
    search_whole_records,
)
from cluedin_steward.publisher.labels.label_plan import (
    Label,
    LabelChange,
    Plan,
    absent_from,
    find_changes,
    label_of,
)
from cluedin_steward.publisher.labels.read_back import NotShownError, ReadBack, Waiting, mapped_key_remedy
from cluedin_steward.runtime.progress import log, track

Batch = Sequence[LabelChange]

_ROUTE = "/v1/entityModification/ModifyEntityPropertiesByEntityIds"
# CluedIn documents no limit, so batches shrink from this size if it refuses one or times out.
_BATCH = 500
# A deleted record and a wrong address both give 404, but few records are deleted during one run.
_MISSES_THAT_PUT_THE_ROUTE_IN_DOUBT = 8
_MOST_SILENCES_IN_A_ROW = 5
_PAUSES_AFTER_A_SILENCE = 4
_SHRINKING = 4
# A time-out on so few changes says little about the size that CluedIn can take.
_SMALL_BATCH = 50


class RefusedChangeError(CluedInError):
    """CluedIn would give the same answer to another try."""


class Sender:
    """Sends a plan's changes, and keeps the plan's counts right however the run ends."""

    def __init__(self, plan: Plan, client: Client) -> None:
        self._plan, self._client = plan, client
        self._largest_batch = _BATCH
        self._are_really_deleted = False
        self._silences = 0
        self._sent_early: set[str] = set()
        self._date_notes: Mapping[str, str] = {}
        self.may_have_written = False
        self.unanswered = 0
        """Changes that got no answer while others were held for approval, and were not sent again."""

    def send(self, changes: Batch, date_notes: Mapping[str, str]) -> None:
        self._date_notes = date_notes
        batches = deque(_split(changes, _BATCH))
        with track("Writing labels", len(changes), "labels") as advance:
            while batches:
                batch = [change for change in batches.popleft() if change.id not in self._sent_early]
                fits = 0 < len(batch) <= self._largest_batch
                parts = self._send(batch) if fits else _split(batch, self._largest_batch)
                batches.extendleft(reversed(parts))
                advance(len(batch) - sum(map(len, parts)))
        self._check_the_route(after_misses=1)

    def _send(self, batch: Batch) -> list[Batch]:
        """Sends one batch. Gives the smaller batches to send in its place, if any."""
        key = self._plan.job.label_property
        body = [change.as_request(key, self._date_notes.get(change.id)) for change in batch]
        try:
            response = self._client.post(_ROUTE, body)
        except NoAnswerError as error:
            if error.silence == "turned_away":
                raise
            return self._after_silence(batch, error)
        self._silences = 0
        return self._after_answer(batch, response)

    def _after_answer(self, batch: Batch, response: Response) -> list[Batch]:
        status, half = response.status_code, (len(batch) + 1) // 2
        if is_held_for_approval(response):
            self._plan.held += len(batch)
        elif response.ok:
            self._plan.written += len(batch)
            self.may_have_written = True
        elif status == 404 and len(batch) == 1:
            log.debug("Record %s was deleted, and is skipped.", batch[0].id)
            self._plan.skipped.add(batch[0].id)
            self._check_the_route(after_misses=_MISSES_THAT_PUT_THE_ROUTE_IN_DOUBT)
        elif status == 404:
            return _split(batch, half)
        elif status in (400, 413) and len(batch) > 1:
            # No limit is documented, nor how it would be reported.
            self._largest_batch = half
            return _split(batch, half)
        else:
            raise self._refusal(response, batch)
        return []

    def _after_silence(self, batch: Batch, error: NoAnswerError) -> list[Batch]:
        """What to send in place of a batch that got no answer.

        CluedIn may have applied the batch, or be holding it for approval. Neither is sent again.
        """
        self.may_have_written = True
        self._silences += 1
        log.info("%s Looking at the records before anything is sent again.", error)
        size = max(1, len(batch) // _SHRINKING) if error.silence == "timed_out" else len(batch)
        if size < len(batch) > _SMALL_BATCH:
            self._largest_batch = size
        rest = self._not_applied(batch)
        self._plan.written += len(batch) - len(rest)
        if len(rest) < len(batch):
            self._silences = 0
        if self._silences >= _MOST_SILENCES_IN_A_ROW:
            raise CluedInError(f"{error} Gave up after {self._silences} tries.")
        if rest and not (self._plan.written or self._plan.held):
            self._find_out_about_approval(batch)
        if self._plan.held:
            self.unanswered += len(rest)
            return []
        return _split(rest, size)

    def _not_applied(self, batch: Batch) -> Batch:
        waiting = Waiting(self._client)
        for _ in range(_PAUSES_AFTER_A_SILENCE + self._silences):
            waiting.pause()
            if self._shows(batch[-1]) and self._shows(batch[0]):
                return []
        return list(dropwhile(self._shows, batch))

    def _shows(self, change: LabelChange) -> bool:
        entry = read_entry_if_allowed(self._client, change.id)
        if entry is None:
            return False
        label = label_of(entry, self._plan.job)
        return change.shows_in(label) and self._date_notes.get(change.id) in (None, label.date_note)

    def _find_out_about_approval(self, unanswered: Batch) -> None:
        """Sends one other change, to learn whether edits are held. A held batch looks like a lost one."""
        if self._sent_early:
            return
        taken = self._plan.skipped | {change.id for change in unanswered}
        if other := next((change for change in self._plan.steps if change.id not in taken), None):
            self._sent_early.add(other.id)
            batches: list[Batch] = [[other]]
            while batches:
                batches = self._send(batches[0])

    def _check_the_route(self, after_misses: int) -> None:
        """Raises if the records that seem deleted all exist.

        A CluedIn without this route answers 404 too, and would seem to have lost every record.
        """
        plan = self._plan
        if plan.written or plan.held or len(plan.skipped) < after_misses or self._are_really_deleted:
            return
        if all(read_entry_if_allowed(self._client, id) for id in plan.skipped):
            plan.skipped.clear()
            raise CluedInError(
                f"{self._client.settings.api_url}{_ROUTE} answers 404 for records that exist. Check that "
                "api_url ends in /api/api, and that this version of CluedIn has the route."
            )
        self._are_really_deleted = True

    def _refusal(self, response: Response, batch: Batch) -> CluedInError:
        if response.status_code != 403:
            remedy = f"Check that the vocabulary key {self._plan.job.label_property} exists."
        elif any(change.add_tag or change.remove_tags for change in batch):
            remedy = (
                "Tags need the permission Admin > Data Management (the claim Administration.Data), which "
                "also reaches and can delete every record. Grant it, or put `tag: null` under `publish` in "
                "the job to write the property alone."
            )
        else:
            remedy = "The account needs permission to edit records. With an API token, try a user's login."
        return RefusedChangeError(
            f"CluedIn refused to change record {batch[0].id}: {self._client.describe(response)}. {remedy}"
        )


def _split(changes: Batch, size: int) -> list[Batch]:
    return [changes[start : start + size] for start in range(0, len(changes), size)]


# The steps of a write-back.


# If CluedIn stores labels wrongly, so few are quickly put right by hand.
_TRIAL_SIZE = 10


def apply_plan(plan: Plan, client: Client, force: bool = False) -> Plan:
    """Write the plan's changes and read them back. `force` lifts `max_removed`."""
    if plan.objection and not force:
        raise SafeguardError(f"Nothing was written. {plan.objection}")
    if any(step.sets_value for step in plan.steps):
        check_label_key(plan.job, client)
    plan.is_begun = True
    sender = Sender(plan, client)
    try:
        if plan.steps:
            _write(plan, sender, client, force)
    except CluedInError as error:
        if plan.held:
            raise _held(plan, sender, f" The rest could not be sent: {error}") from None
        if sender.may_have_written:
            raise UnfinishedWriteError(
                f"{error} The write-back is unfinished; running again completes it."
            ) from None
        raise CluedInError(f"{error} Nothing was written.") from None
    plan.is_applied = True
    return plan


def check_label_key(job: Job, client: Client) -> bool | None:
    """Refuse a key that CluedIn maps to another. Says whether a vocabulary has it, or None if unknown."""
    schema, key = read_schema(client), job.label_property
    if key in schema and (target := schema[key].maps_to):
        raise JobError(f"CluedIn would store the labels under {target}. {mapped_key_remedy(key, target)}")
    return key in schema if schema else None


def _write(plan: Plan, sender: Sender, client: Client, force: bool) -> None:
    def send(changes: list[LabelChange]) -> None:
        sender.send(changes, dates.notes_for(changes))
        if plan.held:
            raise _held(plan, sender)

    log.info("Writing %s changes to labels", f"{len(plan.steps):,}")
    read_back = ReadBack(plan, client)
    trial, rest = _split_off_trial(plan.steps)
    dates = DateKeeper(plan, client, trial)
    sender.send(trial, dates.notes_for(trial))
    # Held changes prove nothing. The rest are sent too, because no run should follow to send them.
    if rest and not plan.held:
        _prove(trial, plan, read_back)
        dates.learn_from_trial()
    send(rest)
    labels = read_back.in_search(plan.steps)
    dates.learn_from_trial()
    if labels is not None and (late := _late_differences(plan, labels, client, force)):
        send(late)
        read_back.in_search(late)


def _split_off_trial(steps: list[LabelChange]) -> tuple[list[LabelChange], list[LabelChange]]:
    """The first few changes, among them one that sets the property and one that adds the tag."""
    trial = {step.id for step in steps[:_TRIAL_SIZE]}
    trial.add(next((step.id for step in steps if step.sets_value), steps[0].id))
    trial.add(next((step.id for step in steps if step.add_tag), steps[0].id))
    return [step for step in steps if step.id in trial], [step for step in steps if step.id not in trial]


def _prove(trial: list[LabelChange], plan: Plan, read_back: ReadBack) -> None:
    try:
        try:
            read_back.on_records(trial)
        except RefusedQueryError:  # the account may not read records by id
            read_back.in_search(trial)
    except NotShownError:
        # Earlier labels have held, so CluedIn is only slow, and stopping would write ten labels a run.
        if not plan.labels_before:
            raise


def _late_differences(
    plan: Plan, labels: Mapping[str, Label], client: Client, force: bool
) -> list[LabelChange]:
    """Changes that are needed for labels that search shows only now.

    What a run that was killed just before this one wrote may only now have reached the index.
    """
    left_alone = plan.skipped | {step.id for step in plan.steps}
    if plan.records is not None:
        left_alone |= absent_from(plan.records, labels).keys()
    late = [step for step in find_changes(client, plan.job, labels, plan.wanted) if step.id not in left_alone]
    if replace(plan, steps=late, labels_before=len(labels)).objection and not force:
        raise CluedInError(f"Search now finds {len(late):,} labels that the plan did not know of.")
    return late


def _held(plan: Plan, sender: Sender, more: str = "") -> HeldForApprovalError:
    if sender.unanswered:
        more = f" It may also hold {sender.unanswered:,} that got no answer, and were not sent again.{more}"
    return HeldForApprovalError(
        f"CluedIn holds {plan.held:,} of the {len(plan.steps):,} changes for approval. Have them approved in "
        f"Power Automate, and do not run again before: that would ask a second time.{more}"
    )


# Saves the records' Modified Dates, if this CluedIn proves to move them when a label is written.


# Each costs a request. For more, one search of the whole source is used.
_MOST_READ_BY_ID = 200


class DateKeeper:
    def __init__(self, plan: Plan, client: Client, trial: Sequence[LabelChange]) -> None:
        """Make it before the trial is sent."""
        self._plan, self._client = plan, client
        self._before_trial = [] if plan.do_dates_move else self._read(trial)

    def notes_for(self, changes: Sequence[LabelChange]) -> dict[str, str]:
        """What to store with each of these changes, by the record's id."""
        if not self._plan.do_dates_move:
            return {}
        if len(changes) <= _MOST_READ_BY_ID:
            return {entry[ID]: date_note(entry) for entry in self._read(changes)}
        receipt = None if self._plan.records is None else find_receipt(self._plan.records.attrs)
        query = receipt.query if receipt else has_property(self._plan.job.label_property)
        notes = read_completely(self._client, search_whole_records(query, date_note))
        return dict(zip(*(column.to_pylist() for column in notes.columns), strict=True))

    def learn_from_trial(self) -> None:
        """Call it once the trial shows. If that moved the dates, its records get their notes now."""
        entries, self._before_trial = self._before_trial, []
        pairs = ((entry, read_entry_if_allowed(self._client, entry[ID])) for entry in entries[:2])
        if not any(after and has_only_moved(before, after) for before, after in pairs):
            return
        log.info("Labels move a record's Modified Date here, so %s keeps the one it had.", DATE_NOTE)
        labels = {entry[ID]: self._plan.wanted.get(entry[ID]) for entry in entries}
        changes = [LabelChange(id, label, label, None, ()) for id, label in labels.items()]
        sender = Sender(Plan(self._plan.job, changes, {}, 0, None), self._client)
        try:
            sender.send(changes, {entry[ID]: date_note(entry) for entry in entries})
            self._plan.do_dates_move = True
        except RefusedChangeError:
            log.warning(
                "Labels move a record's Modified Date, and CluedIn refuses to keep the old one in %s. Add "
                "that key to a vocabulary, or name a date of your own under survivorship.updated.",
                DATE_NOTE,
            )

    def _read(self, changes: Sequence[LabelChange]) -> list[Entry]:
        return list(filter(None, (read_entry_if_allowed(self._client, change.id) for change in changes)))
