"""Finds the known records for which a rule holds with a query. Like a full run, it misses none."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from cluedin_steward.arrays import MISSING
from cluedin_steward.frames import Flags, Indexes, Scores
from cluedin_steward.job import Condition, Field, Job, Rule
from cluedin_steward.kinds.comparing.spelling import Hashes
from cluedin_steward.lookup.known import KnownRecords, Segment, Traits
from cluedin_steward.lookup.sieves import KeySieve, RangeSieve, Sieve
from cluedin_steward.lookup.stacking import Fields, entry_records
from cluedin_steward.matcher.rules.comparisons import comparison_for
from cluedin_steward.matcher.rules.comparisons.base import FAILS, Comparison
from cluedin_steward.workers import ThisThread, Workers

_FEW_ROWS = 8
"""Checking this many records costs less than another sieve."""


class RuledCandidates(NamedTuple):
    """What the rules make of a query's candidates. The first three members have an entry for each."""

    rules: Indexes
    """The place of the first rule that holds, where one that matches goes before one that asks; or -1."""
    scores: Scores
    is_match: Flags
    comparisons: list[list[Comparison]]

    def reason(self, candidate: int) -> str:
        ends = np.zeros(1, np.int32), np.array([candidate + 1], np.int32)
        own = self.comparisons[self.rules[candidate]]
        return "; ".join(each.findings(*each.closest_values(*ends))[0].as_py() for each in own)


class RuleSearch:
    def __init__(self, job: Job) -> None:
        self.job, self.rules = job, sorted(job.enabled_rules, key=lambda rule: rule.action != "match")
        conditions = dict.fromkeys(condition for rule in self.rules for condition in rule.all)
        self.sieves = {
            condition: _sieve_for(f"condition {number}", condition, job.fields[condition.field])
            for number, condition in enumerate(conditions)
        }

    def entries(self, fields: Fields) -> Iterator[Hashes]:
        for condition, sieve in self.sieves.items():
            yield from sieve.entries(fields[condition.field])

    def traits(self, fields: Fields, workers: Workers) -> Traits:
        own = (sieve.traits(fields[condition.field], workers) for condition, sieve in self.sieves.items())
        return {name: array for traits in own for name, array in traits.items()}

    def places(self, known: KnownRecords, query: Fields, most: int) -> Indexes:
        """Records among which are, for each rule, the `most` for which it holds best."""
        found = [np.empty(0, np.int32)]
        for rule in self.rules:
            if all(len(query[condition.field].values) for condition in rule.all):
                places = known.places(partial(self._sift, rule, query))
                found.append(places if len(places) <= most else self._best(rule, known, query, places, most))
        return np.concatenate(found)

    def apply(self, fields: Fields, count: int) -> RuledCandidates:
        """Test the rules. The query is record 0 of `fields`, and candidate `c` is record `c + 1`."""
        ruled = RuledCandidates(
            np.full(count, -1), np.zeros(count, np.float32), np.zeros(count, np.bool_), []
        )
        prepared: dict[Condition, Comparison] = {}
        for number, rule in enumerate(self.rules):
            holders, scores = _holding(rule, fields, np.flatnonzero(ruled.rules < 0), prepared)
            ruled.rules[holders], ruled.scores[holders] = number, scores
            ruled.is_match[holders] = rule.action == "match"
            ruled.comparisons.append([prepared[condition] for condition in rule.all] if len(holders) else [])
        return ruled

    def _sift(self, rule: Rule, query: Fields, segment: Segment) -> Indexes:
        def cost(condition: Condition) -> tuple[int, int]:
            sieve, own = self.sieves[condition], query[condition.field]
            return sieve.cost, sieve.block_size(segment, own) if isinstance(sieve, KeySieve) else 0

        first, *others = sorted(rule.all, key=cost) if len(rule.all) > 1 else rule.all
        rows = self.sieves[first].sift(segment, query[first.field], None)
        for condition in others:
            if len(rows) > _FEW_ROWS:
                rows = self.sieves[condition].sift(segment, query[condition.field], rows)
        return rows

    def _best(self, rule: Rule, known: KnownRecords, query: Fields, places: Indexes, most: int) -> Indexes:
        names = {*(condition.field for condition in rule.all), *self.job.keep_apart}
        fields = known.below({name: query[name] for name in names}, places)
        allowed = np.flatnonzero(separating_fields(self.job, fields, len(places)) < 0)
        holders, scores = _holding(rule, fields, allowed, {})
        return known.few_of_each_entity(places[holders[np.argsort(-scores, kind="stable")]], most)


def _sieve_for(name: str, condition: Condition, field: Field) -> Sieve:
    if condition.compare in KeySieve.COMPARISONS:
        return KeySieve(name, condition)
    if condition.compare in ("levenshtein", "jaro_winkler", "contains", "tokens", "simhash"):
        from cluedin_steward.lookup.signature_sieve import SignatureSieve

        return SignatureSieve(name, condition)
    has_plain_figures = condition.compare == "within" and field.normalize is None and not field.model
    return (RangeSieve if has_plain_figures else Sieve)(name, condition)


def separating_fields(job: Job, fields: Fields, count: int) -> Indexes:
    """For each candidate, the place in `keep_apart` of a field that parts it from the query, or -1."""
    places = np.full(count, -1, np.int32)
    for place, name in enumerate(job.keep_apart):
        field = fields[name]
        if field.codes[0] != MISSING:
            records, is_apart = entry_records(field), field.is_filled
            is_apart[records[np.isin(field.entry_codes, field.entry_codes[records == 0])]] = False
            places[is_apart[1:]] = place
    return places


def _holding(
    rule: Rule, fields: Fields, candidates: np.ndarray, prepared: dict[Condition, Comparison]
) -> tuple[np.ndarray, Scores]:
    """The candidates for which the rule holds, each scored by its weakest condition."""
    scores = np.ones(len(candidates), np.float32)
    for condition in rule.all:
        if not len(candidates) or fields[condition.field].codes[0] == MISSING:
            return candidates[:0], scores[:0]
        if condition not in prepared:
            prepared[condition] = comparison_for(condition, fields[condition.field], ThisThread())
        comparison, records = prepared[condition], (candidates + 1).astype(np.int32)
        ours, theirs = comparison.closest_values(np.zeros_like(records), records)
        usable = np.flatnonzero(comparison.can_compare(ours) & comparison.can_compare(theirs))
        similarity = comparison.similarity(ours[usable], theirs[usable])
        holds = similarity != FAILS
        candidates = candidates[usable[holds]]
        scores = np.minimum(scores[usable[holds]], similarity[holds], dtype=np.float32)
    return candidates, scores
