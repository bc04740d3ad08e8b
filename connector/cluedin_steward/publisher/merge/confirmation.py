"""Finds the records that may be merged, because stewards confirmed them as they now stand.

Two records are merged only if a chain of standing `same` verdicts joins them, and every record on that
chain is as its steward saw it. A verdict on bare ids showed nothing, so nothing can have changed.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from cluedin_steward.column_names import column_key
from cluedin_steward.decisions.seen import ENTITY_TYPE, changed_since, columns_seen
from cluedin_steward.decisions.verdicts import Standing, Verdict
from cluedin_steward.job import Job
from cluedin_steward.publisher.merge.live_records import LiveRecord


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
        own = {id: changed[id] for id in ids if id in changed}
        return Chain(ids, self._retyped(ids, sightings) | own, [id for id in ids if id not in sightings])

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
