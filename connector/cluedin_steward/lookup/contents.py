"""All that an index holds at one moment, and its best candidates for a query.

It never changes, so any number of threads may read it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import lengths
from cluedin_steward.columns.frames import Flags, Indexes, Scores
from cluedin_steward.errors import InputError
from cluedin_steward.fields.values import Fields
from cluedin_steward.job import Job
from cluedin_steward.job.definition import SEVERAL_IDS
from cluedin_steward.lookup.by_rules import RuleSearch, separating_fields
from cluedin_steward.lookup.by_score import (
    Learned,
    learn_table,
    nearest_places,
    probe_of,
    score_candidates,
    scoring_entries,
)
from cluedin_steward.lookup.known import (
    CleanedRecords,
    KnownRecords,
    Segment,
    Shown,
    ValueSources,
    entity_ids_of,
    id_entries,
)
from cluedin_steward.lookup.postings import MOST_RECORDS, Postings
from cluedin_steward.lookup.reader import RecordReader, neighbour_entries
from cluedin_steward.runtime.workers import ThisThread, Threads, Workers

# Starting threads costs more than filing fewer records, as `add` mostly does.
_WORTH_THREADS = 10_000


@dataclass(frozen=True)
class Contents:
    job: Job
    columns: tuple[str, ...]
    """All those of the indexed table, compared or not, but for its ids."""
    id_column: str
    last_row_number: int | None
    """If the records had no ids of their own: the highest number that one of them has been given."""
    reader: RecordReader
    rules: RuleSearch
    learned: Learned
    known: KnownRecords
    value_sources: ValueSources
    has_entities: bool = False
    """Whether a run has grouped the records. Otherwise each is an entity by itself."""
    entity_ids: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For each column that refers to another run, the entity id of each of its records."""

    def as_compared(self, column: str, value: str) -> str:
        if not (known := self.entity_ids.get(column)):
            return value
        return SEVERAL_IDS.join(known.get(id, id) for id in value.split(SEVERAL_IDS))

    def with_only(self, records: CleanedRecords) -> "Contents":
        """With these records in place of all the others."""
        return replace(self, known=KnownRecords((self._segment_of(records),)))

    def with_added(self, records: CleanedRecords) -> "Contents":
        """The contents with more records. Once their number has doubled, the weights are learned again."""
        replaced, earlier = self.known.shown_of(records.ids)
        if len(replaced):
            shown = records.shown.in_place_of(earlier, pc.index_in(records.ids, replaced))
            records = records._replace(shown=shown)
        known = self.known.without(replaced)
        check_record_count(known.starts[-1] + len(records.ids))
        if known.count + len(records.ids) <= 2 * self.learned.records:
            contents = replace(self, known=known.with_added(records, self._segment_of))
        else:
            contents = self.learned_from(CleanedRecords.stacked([known.all_records(), records]))
        return contents._without_golden_values_of(earlier)

    def learned_from(self, records: CleanedRecords) -> "Contents":
        """With these records in place of all the others, and the weights and keys made anew."""
        learned = learn_table(self.learned.given, self.job.entity, records)
        return replace(self, learned=learned).with_only(records)

    def without(self, ids: pa.Array) -> "Contents":
        _, gone = self.known.shown_of(ids)
        return replace(self, known=self.known.without(ids))._without_golden_values_of(gone)

    def _without_golden_values_of(self, gone: Shown) -> "Contents":
        """With nothing of these records left among the golden values of their entities."""
        if not len(groups := gone.entity_ids.filter(pa.array(lengths(gone.values) > 0)).unique()):
            return self
        others = self.known.records_where(lambda segment: segment.rows_of_entities(groups))
        # A variant may be how the record that has gone spelt a value.
        variants = {
            name: replace(others.fields[name], is_person=None, sexes=None) for name in others.variants
        }
        others = others._replace(variants=variants, shown=others.shown.with_only_held_values())
        return replace(self, known=self.known.without(others.ids).with_added(others, self._segment_of))

    def erased(self) -> "Contents":
        """With nothing left of the removed records."""
        segments = (
            segment if segment.is_removed is None else self._segment_of(segment.present_records())
            for segment in self.known.segments
        )
        return replace(self, known=KnownRecords(tuple(segments)))

    def _segment_of(self, records: CleanedRecords) -> Segment:
        workers: Workers = Threads() if len(records.ids) >= _WORTH_THREADS else ThisThread()
        entries = [
            *id_entries(records),
            *scoring_entries(self.learned, records.fields, workers),
            *self.rules.entries(records.fields),
        ]
        for name, variants in records.variants.items():
            entries += neighbour_entries(records.fields[name], variants)
        return Segment(records, Postings.of(entries), self.rules.traits(records.fields, workers))


def check_record_count(count: int) -> None:
    if count >= MOST_RECORDS:
        raise InputError(
            f"An index holds fewer than {MOST_RECORDS:,} records, and this would have {count:,}. "
            "Make several, such as one for each country."
        )


# The best candidates for one query, each with its score, action and reason.


ACTIONS = ("match", "review", "none")
_MATCH, _REVIEW, _NONE = range(3)
_SPARE_CANDIDATES = 27
"""This many more are scored than are asked for, because shared keys give only a rough order."""


class Candidate(NamedTuple):
    id: str
    score: float
    action: str
    reason: str
    entity_id: str
    place: int


def best_candidates(contents: Contents, query: Fields, limit: int) -> list[Candidate]:
    """The best record of each entity. Matches come first, then those for review, each in order of score."""
    job, (nearest, close) = contents.job, _nearest_first(contents, query, limit)
    if not len(nearest):
        return []
    places = np.sort(nearest)
    fields = contents.known.below(query, places)
    scored = score_candidates(
        contents.learned, job.entity, fields, places.searchsorted(nearest[:close]).astype(np.int32)
    )
    ruled, apart = contents.rules.apply(fields, len(places)), separating_fields(job, fields, len(places))

    is_scoring = bool(job.score or not job.rules)
    by_score = np.where(scored.is_match, _MATCH, np.where(scored.is_review, _REVIEW, _NONE))
    by_score = by_score if is_scoring else np.full(len(places), _NONE)
    by_rule = np.where(ruled.is_match, _MATCH, _REVIEW)
    rule_wins = (ruled.rules >= 0) & (by_rule <= by_score)
    actions = np.where(apart >= 0, _NONE, np.where(rule_wins, by_rule, by_score))
    scores = np.where(rule_wins, ruled.scores, _capped(scored.chances, scored.is_exact, actions))
    order = np.lexsort((-scored.weights, ~scored.is_exact, -scores, actions))
    of_entities: dict[str, int] = {}
    for candidate in order.tolist():
        (entity_id,) = contents.known.texts_at([int(places[candidate])], entity_ids_of)
        of_entities.setdefault(entity_id, candidate)
        if len(of_entities) == limit:
            break
    best = np.array(list(of_entities.values()))

    def obstacle(candidate: int) -> str:
        if apart[candidate] >= 0:
            return f"keep_apart separates their values of {job.keep_apart[apart[candidate]]}"
        return "" if rule_wins[candidate] else scored.doubt(candidate) if is_scoring else "no rule holds"

    ids, found = contents.known.texts_at(places[best].tolist(), attrgetter("ids")), []
    for (entity_id, at), id, reason in zip(of_entities.items(), ids, scored.reasons(best), strict=True):
        reason = ruled.reason(at) if rule_wins[at] else reason or "no field has a value in both"
        reason = "; but ".join(filter(None, [reason, obstacle(at)]))
        score = round(float(scores[at]), 4)
        found.append(Candidate(id, score, ACTIONS[actions[at]], reason, entity_id, int(places[at])))
    return found


def _capped(chances: Scores, is_exact: Flags, actions: np.ndarray) -> Scores:
    """The chances, with none above that of a record of the same action that repeats the query exactly.

    On little evidence the model may prefer a near name, which is rarer, to the very same one.
    """
    capped = chances.copy()
    for action in set(actions[is_exact].tolist()):
        has_action = actions == action
        capped[has_action] = np.minimum(chances[has_action], chances[has_action & is_exact].max())
    return capped


def _nearest_first(contents: Contents, query: Fields, limit: int) -> tuple[Indexes, int]:
    """The distinct places of the records to score, which in a small index are all, and how many are close."""
    known, count = contents.known, limit + _SPARE_CANDIDATES
    if not any(len(field.values) for field in query.values()):
        return np.empty(0, np.int32), 0
    nearest, close = nearest_places(known, probe_of(contents.learned, query), count)
    found = [nearest]
    if known.count <= count:
        found.append(known.places(lambda segment: np.arange(len(segment), dtype=np.int32)))
    else:
        found.append(contents.rules.places(known, query, count))
    return np.array(list(dict.fromkeys(np.concatenate(found).tolist())), np.int32), close
