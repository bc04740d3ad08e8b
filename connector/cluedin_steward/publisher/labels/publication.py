"""`publish` and `retract`, and the plans that they make."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice

import pandas as pd

from cluedin_steward.api import Client, ContextLike, connect
from cluedin_steward.columns.frames import ID, text_array
from cluedin_steward.errors import InputError, JobError
from cluedin_steward.golden.entities import keep_group_ids
from cluedin_steward.job import JobSource, load_job, require_writable
from cluedin_steward.loader.entities.entries import (
    RECORD_FIELDS,
    IncompleteLoadError,
    key_of,
    properties_of,
    read_completely,
    read_entry,
    read_entry_if_allowed,
    search_ids,
)
from cluedin_steward.loader.entities.sources import Receipt, SourceQuery, find_receipt, selection_of
from cluedin_steward.matcher.changes import GROUP_ID, compare_groups, ids_of_job
from cluedin_steward.publisher.labels.label_plan import (
    Label,
    Plan,
    absent_from,
    find_changes,
    labels_of_job,
    read_labels,
    read_labels_and_stray_tags,
)
from cluedin_steward.publisher.labels.read_back import settled_labels
from cluedin_steward.publisher.labels.write_back import apply_plan
from cluedin_steward.publisher.run import AnyRun, Run, update_in_place


def publish(
    result: Run, *, write: bool = False, force: bool = False, context: ContextLike | Client = None
) -> Plan:
    """Plan the labels of a result's groups, and with `write` apply the plan. `force` lifts `max_removed`.

    The result must cover every record of one `load`, whose context is used unless another is given. Its
    groups take over the ids that their records already have in CluedIn.
    """
    if not isinstance(result, Run):
        raise InputError(f"publish takes the Result that `match` returns, not a {type(result).__name__}.")
    settings = _whole_load_of(result).settings
    if write:
        require_writable(result.given_job)
    with Client(settings) if context is None and settings else connect(context) as client:
        labelled, plan = plan_labels(result, client)
        update_in_place(result, labelled)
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


def plan_labels(run: AnyRun, client: Client, labels: dict[str, Label] | None = None) -> tuple[AnyRun, Plan]:
    """Read the job's labels unless they are given, let the groups take their ids, and find what differs."""
    job, receipt = run.job, _whole_load_of(run)
    if receipt.url != client.settings.graphql_url:
        raise InputError(
            f"These records came from {receipt.url}, but the context is for {client.settings.graphql_url}. "
            "Pass the context that `load` used."
        )
    ids = text_array(run.groups[ID]).to_pylist()
    labels = settled_labels(client, job, read_labels(client, job) if labels is None else labels, ids)
    of_job = labels_of_job(labels, job)
    absent = absent_from(run.records, of_job)
    # A job that has a source keeps its labels there, even if it is given a narrower load.
    for source in {receipt.selection, selection_of(job) if job.source else receipt.selection}:
        _confirm_departures(client, source, job.label_property, absent)
    _confirm_blanks(client, run.records, job.compared_columns, of_job)
    earlier = ids_of_job({id: label.value for id, label in of_job.items() if label.value}, job.title)
    run = keep_group_ids(run, earlier, run.entity_memory)
    if not earlier.empty:
        run = replace(run, group_changes=compare_groups(run.groups, earlier))
    wanted = dict(zip(ids, text_array(run.groups[GROUP_ID]).to_pylist(), strict=True))
    steps = find_changes(client, job, labels, wanted)
    return run, Plan(
        job, steps, wanted, len(of_job), run.records, run.merged_records, _have_date_notes(labels)
    )


def _have_date_notes(labels: dict[str, Label]) -> bool:
    return any(label.date_note for label in labels.values())


# Checks that a load is whole, made before a record loses its label for being absent from it.


# Each costs a request, and a page that lost its values blanks all of its records.
_MOST_BLANKS_CHECKED = 20


def _whole_load_of(run: Run) -> Receipt:
    """The receipt of the load that was matched. Raises unless all of that load was matched.

    Any record left out of a run would lose its label, and its duplicates theirs.
    """
    receipt = find_receipt(run.origin)
    if run.figures.is_partial:
        problem = "This result is of a sample, or of one table against another."
    elif receipt is None:
        problem = "These records are not the frame that `load` returned."
    elif not receipt.covers(run.records):
        problem = f"These {len(run.records):,} records are not the {receipt.records:,} that `load` returned."
    else:
        return receipt
    raise InputError(
        f"{problem} Labels are only published for every record of one load: match all of it, and choose "
        "records with its query."
    )


def _confirm_departures(client: Client, source: SourceQuery, key: str, absent: Mapping[str, Label]) -> None:
    """Raises if one of the absent records is still in the source, which proves the load incomplete."""
    if not absent:
        return
    still_found = set(read_completely(client, search_ids(source.having(key)))[ID].to_pylist())
    for id, label in absent.items():
        is_suspect = id in still_found or (source.entity_type and label.entity_type == source.entity_type)
        # The index may be behind, so the record itself has the last word.
        entry = read_entry(client, id) if is_suspect else None
        if entry and (source.entity_type is None or entry.get("entityType") == label.entity_type):
            raise IncompleteLoadError(
                f"it lacks record {id}, which has a label and is still in {source.query}"
            )


def _confirm_blanks(
    client: Client, records: pd.DataFrame, columns: Sequence[str], labels: Mapping[str, Label]
) -> None:
    """Raises if a labelled record came without values that it really has.

    Null `properties` is how a record without any may look, and also a page that lost them.
    """
    if not (compared := [column for column in columns if column not in RECORD_FIELDS]):
        return
    blank = records[ID][records[compared].isna().all(axis="columns")]
    for id in islice(filter(labels.__contains__, blank), _MOST_BLANKS_CHECKED):
        properties = properties_of(read_entry_if_allowed(client, id) or {})
        if any(properties.get(key_of(column)) for column in compared):
            raise IncompleteLoadError(f"it lacks the values of record {id}, which has a label")
