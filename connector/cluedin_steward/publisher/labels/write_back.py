"""Carries a plan out: a trial on a few records, then the rest, then a check that all of it shows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from cluedin_steward.api import Client, RefusedQueryError
from cluedin_steward.columns.frames import ID
from cluedin_steward.errors import (
    CluedInError,
    HeldForApprovalError,
    JobError,
    SafeguardError,
    UnfinishedWriteError,
)
from cluedin_steward.job import Job
from cluedin_steward.loader.entities.columns import DATE_NOTE, Entry
from cluedin_steward.loader.entities.pages import read_completely, read_entry_if_allowed
from cluedin_steward.loader.entities.receipt import find_receipt, has_property
from cluedin_steward.loader.entities.sources import (
    date_note,
    has_only_moved,
    read_schema,
    search_whole_records,
)
from cluedin_steward.publisher.labels.batches import RefusedChangeError, Sender
from cluedin_steward.publisher.labels.label_plan import Plan
from cluedin_steward.publisher.labels.read_back import NotShownError, ReadBack, mapped_key_remedy
from cluedin_steward.publisher.labels.stored import Label, LabelChange, absent_from, find_changes
from cluedin_steward.runtime.progress import log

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
        sender.date_notes = dates.notes_for(changes)
        sender.send(changes)
        if plan.held:
            raise _held(plan, sender)

    log.info("Writing %s changes to labels", f"{len(plan.steps):,}")
    read_back = ReadBack(plan, client)
    trial, rest = _split_off_trial(plan.steps)
    dates = DateKeeper(plan, client, trial)
    sender.date_notes = dates.notes_for(trial)
    sender.send(trial)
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
        sender.date_notes = {entry[ID]: date_note(entry) for entry in entries}
        try:
            sender.send(changes)
            self._plan.do_dates_move = True
        except RefusedChangeError:
            log.warning(
                "Labels move a record's Modified Date, and CluedIn refuses to keep the old one in %s. Add "
                "that key to a vocabulary, or name a date of your own under survivorship.updated.",
                DATE_NOTE,
            )

    def _read(self, changes: Sequence[LabelChange]) -> list[Entry]:
        return list(filter(None, (read_entry_if_allowed(self._client, change.id) for change in changes)))
