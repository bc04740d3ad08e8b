"""The sets that verdicts join, checked against the records as they are now."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from cluedin_steward.columns.names import column_key
from cluedin_steward.decisions.seen import ENTITY_TYPE, changed_since, columns_seen
from cluedin_steward.decisions.verdicts import SAME, ContradictionError, PastMerges, Pick, Standing, Verdict
from cluedin_steward.errors import InputError
from cluedin_steward.job import Job
from cluedin_steward.publisher.merge.live_records import Found, LiveRecord
from cluedin_steward.publisher.merge.merge_plan import CONFIRMED_UNSEEN, SameSet, merge_of

# Finds the records that may be merged, because stewards confirmed them as they now stand.
#
# Two records are merged only if a chain of standing `same` verdicts joins them, and every record on that
# chain is as its steward saw it. A verdict on bare ids showed nothing, so nothing can have changed.


@dataclass(frozen=True)
class Chain:
    """Records that are in CluedIn, and that verdicts join."""

    ids: list[str]
    changed: dict[str, list[str]]
    """The columns that are not as a steward saw them, by record. Any of these stops the merge."""
    unseen: list[str]
    """The records of which no verdict recorded the values."""


class Confirmation:
    def __init__(self, records: Mapping[str, LiveRecord], job: Job) -> None:
        self._records, self._job = records, job

    def chains(self, verdicts: list[Verdict]) -> list[Chain]:
        """The chains that verdicts make. Every record is in one, if only by itself.

        An outdated verdict between two records holds up all that it joins, until a steward answers again.
        One about a record that has gone cannot be answered again, so it just joins nothing.
        """
        changes = {verdict: self._changes(verdict) for verdict in verdicts}
        holding = [verdict for verdict in verdicts if not changes[verdict]]
        links = Standing(self._through_gone_records(holding))
        set_of = {id: number for number, ids in enumerate(links.same_sets(self._records)) for id in ids}
        outdated = [
            verdict
            for verdict in verdicts
            if changes[verdict]
            and set(verdict.pair) <= self._records.keys()
            and set_of[verdict.left_id] != set_of[verdict.right_id]
        ]
        links.update(outdated)
        changed = {id: columns for verdict in outdated for id, columns in changes[verdict].items()}
        sightings: defaultdict[str, list[Verdict]] = defaultdict(list)
        for verdict in holding + outdated:
            for id in verdict.seen:
                sightings[id].append(verdict)
        sets = (sorted(id for id in ids if id in self._records) for ids in links.same_sets(self._records))
        return [self._chain(ids, changed, sightings) for ids in sets]

    def _chain(
        self, ids: list[str], changed: dict[str, list[str]], sightings: Mapping[str, list[Verdict]]
    ) -> Chain:
        edits = {id: changed[id] for id in ids if id in changed}
        return Chain(ids, self._retyped(ids, sightings) | edits, [id for id in ids if id not in sightings])

    def _changes(self, verdict: Verdict) -> dict[str, list[str]]:
        present = (self._records[id] for id in verdict.seen if id in self._records)
        changes = {record.id: self._changed_columns(verdict, record) for record in present}
        return {id: columns for id, columns in changes.items() if columns}

    def _changed_columns(self, verdict: Verdict, record: LiveRecord) -> list[str]:
        changed = changed_since(verdict, record.id, record.values, self._job)
        changed = [column for column in changed if not self._is_foreign(column)]
        if ENTITY_TYPE not in columns_seen(verdict, self._job) and not self._is_of_the_source(record):
            changed.append(ENTITY_TYPE)
        return changed

    def _is_foreign(self, column: str) -> bool:
        """A column that the steward's table had and CluedIn has not, such as one added in a notebook."""
        job = self._job
        loaded = [*job.compared_columns, *(job.source.include if job.source else ())]
        held = [name for record in self._records.values() for name in record.values]
        return bool(job.fields) and column_key(column) not in map(column_key, loaded + held)

    def _is_of_the_source(self, record: LiveRecord) -> bool:
        wanted = self._job.source.entity_type if self._job.source else None
        return not wanted or f"{record.values.get(ENTITY_TYPE, wanted)}/".startswith(f"{wanted}/")

    def _retyped(self, ids: list[str], sightings: Mapping[str, list[Verdict]]) -> dict[str, list[str]]:
        """Records whose steward was shown no entity types, if the set turns out to have several."""
        assumed = [
            id
            for id in ids
            if id in sightings
            and not any(ENTITY_TYPE in columns_seen(each, self._job) for each in sightings[id])
        ]
        types = {self._records[id].values.get(ENTITY_TYPE) for id in ids}
        return {id: [ENTITY_TYPE] for id in assumed} if len(types) > 1 else {}

    def _through_gone_records(self, verdicts: list[Verdict]) -> list[Verdict]:
        """The verdicts, with a record that has gone split into one id for each state in which it was seen."""
        states: defaultdict[str, set[str]] = defaultdict(set)
        for verdict in verdicts:
            for id, seen in verdict.seen.items():
                states[id].add(seen)

        def as_seen(id: str, verdict: Verdict) -> str:
            return id if id in self._records or len(states[id]) < 2 else f"{id}\0{verdict.seen.get(id)}"

        return [v._replace(left_id=as_seen(v.left_id, v), right_id=as_seen(v.right_id, v)) for v in verdicts]


# A merge is hard to undo, and so large a set is more likely a mistake than one customer.
MOST_RECORDS_IN_A_MERGE = 100

_CONFIRM_AGAIN = "If they are still the same, sync and confirm the group in `steward review`."


def same_sets(standing: Standing) -> list[list[str]]:
    if contradictions := standing.contradictions(standing.records()):
        raise ContradictionError(
            f"The decisions cannot all be true: {'; '.join(standing.describe(contradictions[0]))}. "
            "Add a later verdict that corrects one of them."
        )
    return sorted(sorted(ids) for ids in standing.same_sets(standing.records()) if len(ids) > 1)


class SetCheck:
    def __init__(
        self, standing: Standing, picks: Sequence[Pick], job: Job, past: PastMerges, include_bulk: bool
    ) -> None:
        self._standing, self._picks, self._job, self._past = standing, picks, job, past
        self._include_bulk = include_bulk

    def left_out_unread(self, ids: list[str]) -> list[SameSet]:
        """The set, if it is left out whatever its records now hold."""
        is_unseen = all(each.is_in_bulk for each in self._standing.among(ids) if each.verdict == SAME)
        return [_in_bulk(ids)] if is_unseen and not self._include_bulk else []

    def __call__(self, ids: list[str], found: Found) -> list[SameSet]:
        """What becomes of one set. It falls apart where a verdict no longer joins anything."""
        if found.unreadable:
            if not found.records:
                raise next(iter(found.unreadable.values()))
            return [
                SameSet(
                    ids,
                    obstacle=f"CluedIn gives an error for {', '.join(found.unreadable)}. Run again later.",
                )
            ]
        same = [verdict for verdict in self._standing.among(ids) if verdict.verdict == SAME]
        undone = self._past.undone_verdicts(found.records, same)
        # A survivor's inherited copy of a `same` verdict was never given about the survivor.
        verdicts = [verdict for verdict in same if not verdict.passed_on_from and verdict not in undone]
        seen = [verdict for verdict in verdicts if not verdict.is_in_bulk]
        confirmation = Confirmation(found.records, self._job)
        chains = seen_chains = confirmation.chains(seen)
        if self._include_bulk and len(seen) < len(verdicts):
            chains = confirmation.chains(verdicts)
        gone = [id for id in ids if id not in found.records and id not in self._past.merged_away]
        absence = (f"Not in CluedIn, so deleted or merged already: {', '.join(gone)}.",) if gone else ()
        # A GUID in another letter case is the same record, which must not be merged into itself.
        joined = [chain for chain in chains if len({id.lower() for id in chain.ids}) > 1]
        sets = [
            self._set_of(chain, found, verdicts if self._include_bulk else seen, absence) for chain in joined
        ]
        seen_ids = [chain.ids for chain in seen_chains]
        sets = [replace(each, is_in_bulk=each.is_ready and each.ids not in seen_ids) for each in sets]
        if undone:
            named = sorted({id for verdict in undone for id in verdict.pair if id in found.records})
            obstacle = (
                "Their merge was undone in CluedIn, so the verdicts behind it are withdrawn. "
                "The next sync offers them for review."
            )
            return [*sets, SameSet(named, obstacle=obstacle, undone=tuple(undone))]
        if len(chains) > 1 and len(seen) < len(verdicts) and not self._include_bulk:
            return [*sets, _in_bulk(sorted(found.records))]
        if len(chains) > 1 and (alone := [id for chain in chains if chain not in joined for id in chain.ids]):
            cause = "Joined only through a record that has gone, and changed since the steward saw them."
            return [*sets, SameSet(alone, obstacle=" ".join([cause, *absence, _CONFIRM_AGAIN]))]
        return sets or [SameSet(ids, obstacle=line) for line in absence]

    def _set_of(
        self, chain: Chain, found: Found, verdicts: list[Verdict], remarks: tuple[str, ...]
    ) -> SameSet:
        records = list({id.lower(): found.records[id] for id in chain.ids}.values())
        if obstacle := _obstacle(chain, len(records)):
            return SameSet(chain.ids, obstacle=obstacle)
        try:
            merge = merge_of(records, self._job, self._picks)
        except InputError as error:
            return SameSet(chain.ids, obstacle=str(error))
        if chain.unseen:
            remarks += (
                f"Not checked for changes, as no verdict recorded the values: {', '.join(chain.unseen)}.",
            )
        if merge.not_emptied:
            remarks += (f"A merge empties nothing, so others fill in: {', '.join(merge.not_emptied)}.",)
        if merge.not_combined:
            remarks += (
                f"A merge neither sums nor lists, so one value stays: {', '.join(merge.not_combined)}.",
            )
        (reached,) = Standing(verdicts).same_sets(chain.ids[:1])
        followed = tuple(verdict for verdict in verdicts if verdict.left_id in set(reached))
        return SameSet(chain.ids, merge, remarks=remarks, verdicts=followed)


def _in_bulk(ids: list[str]) -> SameSet:
    return SameSet(ids, obstacle=CONFIRMED_UNSEEN, is_in_bulk=True)


def _obstacle(chain: Chain, size: int) -> str:
    if chain.changed:
        columns = dict.fromkeys(column for columns in chain.changed.values() for column in columns)
        hint = " To confirm records of two types, list entityType under the source's `include`."
        return (
            f"Changed since the steward saw it: {', '.join(chain.changed)}. Look at {', '.join(columns)}. "
            f"{_CONFIRM_AGAIN}{hint * ('entityType' in columns)}"
        )
    if size > MOST_RECORDS_IN_A_MERGE:
        return (
            f"These are {size:,} records, and at most {MOST_RECORDS_IN_A_MERGE} are merged at once. A set "
            "this large is seldom one entity, and CluedIn may quarantine the data of an over-merged record."
        )
    return ""
