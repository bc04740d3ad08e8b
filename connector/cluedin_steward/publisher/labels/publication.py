"""`publish` and `retract`, and the plans that they make."""

from cluedin_steward.api import Client, ContextLike, connect
from cluedin_steward.errors import InputError, JobError
from cluedin_steward.frames import ID, text_array
from cluedin_steward.golden.entities import keep_group_ids
from cluedin_steward.job import JobSource, load_job, require_writable
from cluedin_steward.loader.entities.sources import selection_of
from cluedin_steward.matcher.group_ids import GROUP_ID, compare_groups, ids_of_job
from cluedin_steward.matcher.matching import Matching
from cluedin_steward.publisher.labels.label_changes import find_changes
from cluedin_steward.publisher.labels.label_plan import Plan
from cluedin_steward.publisher.labels.load_checks import confirm_blanks, confirm_departures, whole_load_of
from cluedin_steward.publisher.labels.read_back import settled_labels
from cluedin_steward.publisher.labels.stored import (
    Label,
    absent_from,
    own_labels,
    read_labels,
    read_labels_and_stray_tags,
)
from cluedin_steward.publisher.labels.write_back import apply_plan


def publish(
    result: Matching, *, write: bool = False, force: bool = False, context: ContextLike | Client = None
) -> Plan:
    """Plan the labels of a result's groups, and with `write` apply the plan. `force` lifts `max_removed`.

    The result must cover every record of one `load`, whose context is used unless another is given. Its
    groups take over the ids that their records already have in CluedIn.
    """
    if not isinstance(result, Matching):
        raise InputError(f"publish takes the Result that `match` returns, not a {type(result).__name__}.")
    settings = whole_load_of(result).settings
    if write:
        require_writable(result.given_job)
    with Client(settings) if context is None and settings else connect(context) as client:
        plan = plan_labels(result, client)
        return apply_plan(plan, client, force) if write else plan


def retract(job: JobSource, *, write: bool = False, context: ContextLike | Client = None) -> Plan:
    """Plan the removal of every label that a job wrote, and with `write` remove them."""
    job = load_job(job)
    if not job.name:
        raise JobError("The job has no 'name', so it has no labels. Give the name that it wrote under.")
    with connect(context) as client:
        labels = read_labels_and_stray_tags(client, job)
        steps = find_changes(client, job, labels, {})
        plan = Plan(job, steps, {}, len(steps), None, do_dates_move=_have_date_notes(labels))
        return apply_plan(plan, client) if write else plan


def plan_labels(matching: Matching, client: Client, labels: dict[str, Label] | None = None) -> Plan:
    """Read the job's labels unless they are given, let the groups take their ids, and find what differs."""
    job, receipt = matching.job, whole_load_of(matching)
    if receipt.url != client.settings.graphql_url:
        raise InputError(
            f"These records came from {receipt.url}, but the context is for {client.settings.graphql_url}. "
            "Pass the context that `load` used."
        )
    ids = text_array(matching.groups[ID]).to_pylist()
    labels = settled_labels(client, job, read_labels(client, job) if labels is None else labels, ids)
    own = own_labels(labels, job)
    absent = absent_from(matching.records, own)
    # A job that has a source keeps its labels there, even if it is given a narrower load.
    for source in {receipt.selection, selection_of(job) if job.source else receipt.selection}:
        confirm_departures(client, source, job.label_property, absent)
    confirm_blanks(client, matching.records, job.compared_columns, own)
    earlier = ids_of_job({id: label.value for id, label in own.items() if label.value}, job.title)
    keep_group_ids(matching, earlier)
    if not earlier.empty:
        matching.group_changes = compare_groups(matching.groups, earlier)
    wanted = dict(zip(ids, text_array(matching.groups[GROUP_ID]).to_pylist(), strict=True))
    steps = find_changes(client, job, labels, wanted)
    return Plan(
        job, steps, wanted, len(own), matching.records, matching.merged_records, _have_date_notes(labels)
    )


def _have_date_notes(labels: dict[str, Label]) -> bool:
    return any(label.date_note for label in labels.values())
