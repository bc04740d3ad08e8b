"""Carries a plan out: a trial on a few records, then the rest, then a check that all of it shows."""

from collections.abc import Mapping
from dataclasses import replace

from cluedin_steward.api import Client, RefusedQueryError
from cluedin_steward.errors import (
    CluedInError,
    HeldForApprovalError,
    JobError,
    SafeguardError,
    UnfinishedWriteError,
)
from cluedin_steward.job import Job
from cluedin_steward.loader.entities.schema import read_schema
from cluedin_steward.progress import log
from cluedin_steward.publisher.labels.batches import Sender
from cluedin_steward.publisher.labels.date_keeping import DateKeeper
from cluedin_steward.publisher.labels.label_changes import LabelChange, find_changes
from cluedin_steward.publisher.labels.label_plan import Plan
from cluedin_steward.publisher.labels.read_back import NotShownError, ReadBack, mapped_key_remedy
from cluedin_steward.publisher.labels.stored import Label, absent_from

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
