"""Finds the known records for which a rule holds with a query. Like a full run, it misses none.

Each condition has a filter: a quick test that passes every known value for which the condition holds.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import MISSING, texts
from cluedin_steward.columns.frames import Flags, Indexes, Scores
from cluedin_steward.fields.values import Fields, FieldValues
from cluedin_steward.job import Condition, Field, Job, Rule
from cluedin_steward.kinds.comparing.spelling import Hashes
from cluedin_steward.lookup.known import KnownRecords, Segment, Traits
from cluedin_steward.lookup.postings import Blocks, entries_of_values, hashes_of_texts, keys_in
from cluedin_steward.matcher.flat_text import Offsets, flat_text, word_sets
from cluedin_steward.matcher.rules.comparisons import comparison_for
from cluedin_steward.matcher.rules.comparisons.base import FAILS, Comparison
from cluedin_steward.matcher.rules.comparisons.jaro_winkler import JaroWinkler
from cluedin_steward.matcher.rules.comparisons.levenshtein import Levenshtein
from cluedin_steward.matcher.rules.comparisons.simhash import SimHash
from cluedin_steward.matcher.rules.comparisons.tokens import Tokens
from cluedin_steward.matcher.rules.indexes import Sizes
from cluedin_steward.runtime.bits import popcount
from cluedin_steward.runtime.compiled import kernel
from cluedin_steward.runtime.workers import ThisThread, Workers

# Of latitude, rounded down, so that no near place is filtered out.
_LEAST_METRES_IN_A_DEGREE = 110_000
_ROOM_FOR_ROUNDING = 1e-9


class Filter:
    """A quick test for one condition. This base class passes every value."""

    cost = 3

    def __init__(self, name: str, condition: Condition) -> None:
        self.name, self.condition = name, condition

    def entries(self, field: FieldValues) -> Iterator[Hashes]:
        return iter(())

    def traits(self, field: FieldValues, workers: Workers) -> Traits:
        return {}

    def select(self, segment: Segment, query: FieldValues, rows: Indexes | None) -> Indexes:
        """Those of the sorted rows that pass, where None stands for all."""
        field = segment.records.fields[query.name]
        if rows is None:
            passes = np.append(self._passes(segment, query, slice(None)), False)[field.entry_codes]
            return np.unique(field.entry_records()[passes]) if field.further else _rows(passes)
        places, entries = field.entries_of(rows)
        codes = field.entry_codes[entries]
        is_filled = codes != MISSING
        return rows[np.unique(places[is_filled][self._passes(segment, query, codes[is_filled])])]

    def _passes(self, segment: Segment, query: FieldValues, codes: Indexes | slice) -> Flags:
        return np.ones(len(segment.records.fields[query.name].values), np.bool_)[codes]


class KeyFilter(Filter):
    """Passes the known values that share a key with the query's."""

    COMPARISONS = ("exact", "phonetic", "first_token", "nickname", "starts_with", "ends_with")
    cost = 0

    def entries(self, field: FieldValues) -> Iterator[Hashes]:
        keys = np.column_stack([self._hashed(keys_of_values) for keys_of_values in self._keys(field.values)])
        yield entries_of_values(field, keys)

    def select(self, segment: Segment, query: FieldValues, rows: Indexes | None) -> Indexes:
        keys = pa.concat_arrays(self._keys(query.values))
        if self.condition.compare == "nickname":
            keys = texts(
                name for word in keys.to_pylist() for name in (word, *_related_names().get(word, ()))
            )
        blocks = segment.postings.blocks(self._hashed(keys))
        return _distinct_rows(blocks) if rows is None else blocks.among(rows)

    def block_size(self, segment: Segment, query: FieldValues) -> int:
        blocks = segment.postings.blocks(self._hashed(self._keys(query.values)[0]))
        return int((blocks.ends - blocks.starts).sum())

    def _hashed(self, keys: pa.Array) -> Hashes:
        return keys_in(self.name, hashes_of_texts(keys))

    def _keys(self, values: pa.Array) -> list[pa.Array]:
        compare, length = self.condition.compare, min(self.condition.min_length or 1, 1000)
        if compare == "exact":
            return [values]
        if compare == "starts_with":
            return [pc.utf8_slice_codeunits(values, 0, length)]
        if compare == "ends_with":
            return [pc.utf8_slice_codeunits(pc.utf8_reverse(values), 0, length)]
        if compare == "phonetic":
            from cluedin_steward.matcher.rules.comparisons.phonetic import sound_codes

            return [
                sound_codes(values, alternate) for alternate in (False, True)[: 1 + self.condition.alternate]
            ]
        from cluedin_steward.matcher.rules.comparisons.first_token import first_words

        return [pc.utf8_lower(first_words(values))]


class RangeFilter(Filter):
    """Passes the numbers, days or latitudes that are near the query's."""

    cost = 1

    def traits(self, field: FieldValues, workers: Workers) -> Traits:
        if field.type == "location":
            latitudes = pc.list_element(pc.split_pattern(field.values, " "), 0).cast(pa.float64())
            return {self.name: latitudes.to_numpy() * _LEAST_METRES_IN_A_DEGREE}
        if field.type == "number":
            return {self.name: field.values.cast(pa.float64()).to_numpy()}
        from cluedin_steward.matcher.rules.comparisons.within import Within

        return {self.name: Within(self.condition, field).units.astype(np.float64)}

    def _passes(self, segment: Segment, query: FieldValues, codes: Indexes | slice) -> Flags:
        positions, distance = segment.traits[self.name][codes], self.condition.distance or 0
        passes = np.zeros(len(positions), np.bool_)
        for position in self.traits(query, ThisThread())[self.name].tolist():
            reach = distance + (distance + abs(position)) * _ROOM_FOR_ROUNDING
            passes |= (positions >= position - reach) & (positions <= position + reach)
        return passes


def _distinct_rows(blocks: Blocks) -> Indexes:
    rows = blocks.rows()[0]
    return rows if len(blocks.starts) == 1 else np.unique(rows)


def _rows(chosen: Flags) -> Indexes:
    return np.flatnonzero(chosen).astype(np.int32)


@cache
def _related_names() -> dict[str, set[str]]:
    from cluedin_steward.kinds.comparing.given_names import nickname_pairs

    related = defaultdict(set)
    for name, nickname in nickname_pairs():
        related[name].add(nickname)
        related[nickname].add(name)
    return dict(related)


_FEW_ROWS = 8
"""Checking this many records costs less than another filter."""


class RuledCandidates(NamedTuple):
    """What the rules make of a query's candidates. The first three members have an entry for each."""

    rules: Indexes
    """The place of the first rule that holds, where one that matches goes before one that asks; or -1."""
    scores: Scores
    is_match: Flags
    comparisons: list[list[Comparison]]

    def reason(self, candidate: int) -> str:
        ends = np.zeros(1, np.int32), np.array([candidate + 1], np.int32)
        conditions = self.comparisons[self.rules[candidate]]
        return "; ".join(each.findings(*each.closest_values(*ends))[0].as_py() for each in conditions)


class RuleSearch:
    def __init__(self, job: Job) -> None:
        self.job, self.rules = job, sorted(job.enabled_rules, key=lambda rule: rule.action != "match")
        conditions = dict.fromkeys(condition for rule in self.rules for condition in rule.all)
        self.filters = {
            condition: _filter_for(f"condition {number}", condition, job.fields[condition.field])
            for number, condition in enumerate(conditions)
        }

    def entries(self, fields: Fields) -> Iterator[Hashes]:
        for condition, test in self.filters.items():
            yield from test.entries(fields[condition.field])

    def traits(self, fields: Fields, workers: Workers) -> Traits:
        by_filter = (
            test.traits(fields[condition.field], workers) for condition, test in self.filters.items()
        )
        return {name: array for traits in by_filter for name, array in traits.items()}

    def places(self, known: KnownRecords, query: Fields, most: int) -> Indexes:
        """Records among which are, for each rule, the `most` for which it holds best."""
        found = [np.empty(0, np.int32)]
        for rule in self.rules:
            if all(len(query[condition.field].values) for condition in rule.all):
                places = known.places(partial(self._select, rule, query))
                found.append(places if len(places) <= most else self._best(rule, known, query, places, most))
        return np.concatenate(found)

    def apply(self, fields: Fields, count: int) -> RuledCandidates:
        """Test the rules. The query is record 0 of `fields`, and candidate `c` is record `c + 1`."""
        ruled = RuledCandidates(
            np.full(count, -1), np.zeros(count, np.float32), np.zeros(count, np.bool_), []
        )
        prepared: dict[Condition, Comparison] = {}
        for number, rule in enumerate(self.rules):
            passing, scores = _holding(rule, fields, np.flatnonzero(ruled.rules < 0), prepared)
            ruled.rules[passing], ruled.scores[passing] = number, scores
            ruled.is_match[passing] = rule.action == "match"
            ruled.comparisons.append([prepared[condition] for condition in rule.all] if len(passing) else [])
        return ruled

    def _select(self, rule: Rule, query: Fields, segment: Segment) -> Indexes:
        def cost(condition: Condition) -> tuple[int, int]:
            test, field = self.filters[condition], query[condition.field]
            return test.cost, test.block_size(segment, field) if isinstance(test, KeyFilter) else 0

        first, *others = sorted(rule.all, key=cost) if len(rule.all) > 1 else rule.all
        rows = self.filters[first].select(segment, query[first.field], None)
        for condition in others:
            if len(rows) > _FEW_ROWS:
                rows = self.filters[condition].select(segment, query[condition.field], rows)
        return rows

    def _best(self, rule: Rule, known: KnownRecords, query: Fields, places: Indexes, most: int) -> Indexes:
        names = {*(condition.field for condition in rule.all), *self.job.keep_apart}
        fields = known.below({name: query[name] for name in names}, places)
        allowed = np.flatnonzero(separating_fields(self.job, fields, len(places)) < 0)
        passing, scores = _holding(rule, fields, allowed, {})
        return known.few_of_each_entity(places[passing[np.argsort(-scores, kind="stable")]], most)


def _filter_for(name: str, condition: Condition, field: Field) -> Filter:
    if condition.compare in KeyFilter.COMPARISONS:
        return KeyFilter(name, condition)
    if condition.compare in ("levenshtein", "jaro_winkler", "contains", "tokens", "simhash"):
        return SignatureFilter(name, condition)
    has_plain_figures = condition.compare == "within" and field.normalize is None and not field.model
    return (RangeFilter if has_plain_figures else Filter)(name, condition)


def separating_fields(job: Job, fields: Fields, count: int) -> Indexes:
    """For each candidate, the place in `keep_apart` of a field that parts it from the query, or -1."""
    places = np.full(count, -1, np.int32)
    for place, name in enumerate(job.keep_apart):
        field = fields[name]
        if field.codes[0] != MISSING:
            records, is_apart = field.entry_records(), field.is_filled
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


# The filter for conditions on spelling and wording, which glances at 64 bits of every known value.


class SignatureFilter(Filter):
    """Passes the values whose signature differs from the query's in few enough bits.

    Each character or word flips a bit of a signature, and a pair's two sizes limit how many may differ.
    """

    cost = 2

    def traits(self, field: FieldValues, workers: Workers) -> Traits:
        if self.condition.compare == "simhash":
            signatures = SimHash(self.condition, field, workers).hashes
            sizes = np.ones(len(signatures), np.int32)
        else:
            offsets, parts = (word_sets if self.condition.compare == "tokens" else flat_text)(field.values)
            sizes, signatures = np.diff(offsets).astype(np.int32), _signatures(offsets, parts)
        return {f"{self.name} sizes": sizes, f"{self.name} signatures": signatures}

    def _passes(self, segment: Segment, query: FieldValues, codes: Indexes | slice) -> Flags:
        of_query = self.traits(query, ThisThread())
        sizes, signatures = (segment.traits[name][codes] for name in of_query)
        passes, others = np.zeros(len(sizes), np.bool_), np.arange(1, sizes.max(initial=0) + 1)
        comparison = comparison_for(self.condition, query, ThisThread())
        for size, signature in zip(*of_query.values(), strict=True):
            budgets = np.append(-1, _most_unshared(comparison, int(size), others)).astype(np.int64)
            _mark_near(sizes, signatures, signature, budgets, passes)
        return passes


def _most_unshared(comparison: Comparison, size: int, others: Sizes) -> Sizes:
    """For each other size, the most bits in which the signatures of a pair that passes differ, or -1."""
    gaps = np.abs(size - others)
    if isinstance(comparison, Levenshtein):
        edits = comparison.edits_between(size, others)
        return np.where(edits < 0, -1, 2 * edits - gaps)
    if isinstance(comparison, JaroWinkler):
        return comparison.indexes()[0].most_unshared(size, others).max(axis=0)
    if isinstance(comparison, Tokens):
        unshared = size + others - 2 * comparison.least_shared(size, others)
        return np.where(unshared < gaps, -1, unshared)
    if isinstance(comparison, SimHash):
        return np.full(len(others), comparison.max_bits)
    return gaps  # One contains the other.


@kernel
def _signatures(offsets: Offsets, parts: np.ndarray) -> Hashes:
    """Each value's signature. A repeated item has a bit of its own, so that it does not undo the first."""
    signatures, seen = np.zeros(len(offsets) - 1, np.uint64), np.zeros(64, np.uint64)
    for value in range(len(signatures)):
        seen[:] = 0
        for place in range(offsets[value], offsets[value + 1]):
            kind = np.uint64(parts[place]) & np.uint64(63)
            signatures[value] ^= np.uint64(1) << (kind + seen[kind] * np.uint64(27) & np.uint64(63))
            seen[kind] += np.uint64(1)
    return signatures


@kernel
def _mark_near(
    sizes: Indexes, signatures: Hashes, wanted: np.uint64, budgets: Offsets, passes: Flags
) -> None:
    for value in range(len(sizes)):
        passes[value] |= popcount(signatures[value] ^ wanted) <= budgets[np.uint32(sizes[value])]
