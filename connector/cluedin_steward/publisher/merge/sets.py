"""The sets that verdicts join, checked against the records as they are now."""

from collections.abc import Collection, Mapping

from cluedin_steward.api import Client
from cluedin_steward.decisions.seen import changed_since
from cluedin_steward.decisions.verdicts import SAME, ContradictionError, Standing, Verdict
from cluedin_steward.job import Job
from cluedin_steward.loader.entities.by_id import read_entries
from cluedin_steward.publisher.merge.golden import Record, merge_of
from cluedin_steward.publisher.merge.plan import SameSet


def unmerged_sets(standing: Standing, merged_into: Mapping[str, str]) -> list[list[str]]:
    """The ids of each set, less those that were merged before. A merge undone in CluedIn stays undone."""
    if contradictions := standing.contradictions(standing.records()):
        raise ContradictionError(
            f"The decisions cannot all be true: {'; '.join(standing.describe(contradictions[0]))}. "
            "Add a later verdict that corrects one of them."
        )
    sets = []
    for members in map(set, standing.same_sets(standing.records())):
        sets.append(sorted(record for record in members if merged_into.get(record) not in members))
    return sorted(ids for ids in sets if len(ids) > 1)


def read_set(ids: list[str], standing: Standing, job: Job, client: Client) -> SameSet:
    records = {id: Record(id, entry) for id, entry in read_entries(client, ids).items()}
    gone = [id for id in ids if id not in records]
    absence = f"Not in CluedIn, so deleted or merged already: {', '.join(gone)}."
    # A GUID in another letter case is the same record, which must not be merged into itself.
    distinct = list({id.lower(): record for id, record in records.items()}.values())
    if len(distinct) < 2:
        return SameSet(ids, obstacle=absence)
    merge = merge_of(distinct, job.label_property)
    sightings = {id: _sightings(id, standing, records) for id in records}
    changed = [id for id in records if any(_differs(records[id], seen, job) for seen in sightings[id])]
    if changed:
        remedy = "If they are still the same, sync and confirm the group in `steward review`, under Decided."
        return SameSet(ids, merge, f"Changed since the steward saw it: {', '.join(changed)}. {remedy}")
    remarks = [absence] if gone else []
    if unseen := [id for id in records if not sightings[id]]:
        remarks.append(f"Not checked for changes, as no verdict recorded the values: {', '.join(unseen)}.")
    return SameSet(ids, merge, remarks=tuple(remarks))


def _sightings(id: str, standing: Standing, present: Collection[str]) -> list[Verdict]:
    """The `same` verdicts that recorded what the steward saw of a record.

    One shared with a record that is gone cannot be given again, and a merge may have changed the survivor
    since. So it counts only for a record that has no other verdict.
    """
    others = standing.linked(id, SAME)
    verdicts = (standing.about(id)[other] for other in [o for o in others if o in present] or others)
    return [verdict for verdict in verdicts if id in verdict.seen]


def _differs(record: Record, verdict: Verdict, job: Job) -> bool:
    return bool(changed_since(verdict, record.id, record.values, job))
