"""Finds a query's candidates by the scorer's keys, and scores them with the steps of a full run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from cluedin_steward.columns.arrays import MISSING
from cluedin_steward.columns.frames import Flags, Indexes, Scores
from cluedin_steward.fields.values import Fields
from cluedin_steward.job import Score
from cluedin_steward.job.definition import Entity
from cluedin_steward.kinds.comparing.comparer import AGREEMENT, NO_KEY, Comparer, Levels
from cluedin_steward.kinds.comparing.counts import Counts, Numbers
from cluedin_steward.kinds.comparing.levels import SUBJECTS, Level
from cluedin_steward.kinds.comparing.phrases import Phrases
from cluedin_steward.kinds.comparing.spelling import Hashes
from cluedin_steward.kinds.comparing.words import split_words
from cluedin_steward.lookup.known import CleanedRecords, KnownRecords, Segment
from cluedin_steward.lookup.postings import (
    Blocks,
    entries_of_values,
    hashes_of_texts,
    keys_in,
    vote,
    vote_among,
)
from cluedin_steward.matcher.links import pack_unordered, unpack
from cluedin_steward.matcher.scoring.blocking import telling_fields
from cluedin_steward.matcher.scoring.comparisons import compare_pairs
from cluedin_steward.matcher.scoring.context import Surroundings
from cluedin_steward.matcher.scoring.decision import DOUBTS
from cluedin_steward.matcher.scoring.facts import Fact, combined_fields, facts_of
from cluedin_steward.matcher.scoring.fitted import FittedMatcher, weigh_records, with_facts
from cluedin_steward.matcher.scoring.reasons import reason_texts
from cluedin_steward.matcher.scoring.table import Statistics, Table, comparer_of, make_table
from cluedin_steward.matcher.scoring.weighed_pairs import WeighedPairs
from cluedin_steward.matcher.scoring.weights import Profile
from cluedin_steward.runtime.workers import Workers

# It bounds the keys of a record, and so the size of a wide table's index.
_MOST_TELLING_FIELDS = 12


@dataclass(frozen=True)
class Learned:
    """What the scorer learns from the indexed table, and keeps for every look-up."""

    given: Score
    """What the job and its stewards said, which is kept when the rest is learned anew."""
    score: Score
    statistics: Statistics
    telling: tuple[str, ...]
    """The facts that are filed under all their keys. The others are filed under their first key set."""
    records: int

    @cached_property
    def _fitted(self) -> list[FittedMatcher]:
        return []

    def fitted(self, table: Table, entity: Entity | None) -> FittedMatcher:
        """It is the same for every query's table, so the first one makes it."""
        if not self._fitted:
            self._fitted.append(FittedMatcher(self.score, self.statistics, Profile.of(table, entity)))
        return self._fitted[0]

    def facts(self, fields: Fields) -> list[Fact]:
        return facts_of(combined_fields(fields), self.score.subject)


def learn_table(
    given: Score,
    entity: Entity | None,
    records: CleanedRecords,
    verdicts: pd.DataFrame | None = None,
    score: Score | None = None,
) -> Learned:
    """With the `score` that a run of these records has learned, no pair needs weighing again."""
    from cluedin_steward.matcher.scoring.scored import score_links

    if score:
        table = make_table(with_facts(score, records.fields)[1])
    else:
        weighing = weigh_records(given, entity, records.fields)
        table, score = weighing.table, score_links(weighing, records.ids, verdicts).fitted.score
    given = given.model_copy(update={"taught": score.taught})
    few = len(table.fields) <= _MOST_TELLING_FIELDS
    places = range(len(table.fields)) if few else telling_fields(table, _MOST_TELLING_FIELDS)
    telling = tuple(table.fields[place].name for place in places)
    return Learned(given, score, table.statistics, telling, len(records.ids))


# Scores a query against its candidates with the steps of a full run, on a table of just those records.


# A query singles a record out if at most 2**4 records would agree so well by chance.
_BITS_OF_A_FEW = 4
_RIVALS = 12
"""Up to this many of the close candidates are also compared with each other, for the pairs' surroundings."""


class ScoredCandidates(NamedTuple):
    """What the score makes of a query's candidates."""

    weights: Scores
    chances: Scores
    is_match: Flags
    is_review: Flags
    is_exact: Flags
    """Whether it has the same value in every field that the query has."""
    doubts: np.ndarray
    pairs: WeighedPairs
    """Weighed by themselves."""
    fitted: FittedMatcher

    def reasons(self, candidates: np.ndarray) -> list[str]:
        return reason_texts(self.fitted, self.pairs.take(candidates)).to_pylist()

    def doubt(self, candidate: int) -> str:
        return DOUBTS[self.doubts[candidate]]


def score_candidates(
    learned: Learned, entity: Entity | None, fields: Fields, close: Indexes
) -> ScoredCandidates:
    """Score the candidates. The query is record 0 of `fields`, and candidate `c` is record `c + 1`."""
    facts = learned.facts(fields)
    table = make_table(facts, _statistics_with_query(learned.statistics, facts))
    query, nodes = table.node_of[:1], table.node_of[1:]
    rivals = nodes[close[:_RIVALS]]
    one, other = np.nonzero(rivals[:, None] < rivals)
    wanted = pack_unordered(query.repeat(len(nodes)), nodes)
    packed = np.unique(np.concatenate([wanted, pack_unordered(rivals[one], rivals[other])]))
    left, right = unpack(packed)

    fitted = learned.fitted(table, entity)
    alone = fitted.weigh(left, right, compare_pairs(table, left, right))
    pairs = fitted.in_context(alone, Surroundings.of(len(table), alone))
    decided, places = fitted.decide(len(table), pairs), packed.searchsorted(wanted)
    alone, weights = alone.take(places), pairs.as_taught(fitted.score.taught, fitted.fields).weights[places]
    levels = alone.levels[[row for row, fact in enumerate(facts) if fact.field.codes[0] != MISSING]]
    is_exact, is_match = (levels == Level.SAME).all(axis=0), decided.is_match[places]
    is_review = decided.is_review[places] | _singles_out(fitted, alone, levels)
    # If a record that only resembles the query is worth a look, so is one that repeats it.
    is_review = (is_review | (is_exact & is_review.any())) & ~is_match
    outcomes = weights, decided.chances[places], is_match, is_review, is_exact, decided.doubts[places]
    return ScoredCandidates(*outcomes, alone, fitted)


def _singles_out(fitted: FittedMatcher, pairs: WeighedPairs, levels: Levels) -> Flags:
    """Whether all that the query has agrees, and few records would agree so well by chance.

    The model counts every missing value against a pair, so an email alone scores low. But whoever is about
    to create a record should see one that has that email.
    """
    all_agrees = (AGREEMENT[levels] >= Level.TYPO.agreement).all(axis=0)
    least = max(fitted.profile.size_in_bits - _BITS_OF_A_FEW, _BITS_OF_A_FEW)
    return all_agrees & (pairs.evidence.sum(axis=0) >= least)


# Finds the known records that share the most, and the rarest, of the scorer's keys with a query.
#
# A full run pairs up key sets, and chooses the pairs for whole records. A query may have any few columns, so
# here each key set is filed by itself, and the keys that a record shares with the query vote for it.


_ENTRIES_READ = 12_000
"""The rarest keys' blocks are read whole, up to this many records in all."""
_SHORT_LIST = 200
"""The commoner keys only vote among this many records that the rarer ones put first."""
# Each takes an entry for every record with that value, and a long text may have many.
_MOST_LONE_WORDS = 4
# A candidate with a smaller share of the best one's votes is too unlike the query to be a rival.
_NEARLY = 0.4


class Probe(NamedTuple):
    keys: Hashes
    fields: Hashes
    """For each key, a bit for its field."""


def scoring_entries(learned: Learned, fields: Fields, workers: Workers) -> Iterator[Hashes]:
    return workers.map(_entries_of_fact, learned, learned.facts(fields))


def probe_of(learned: Learned, query: Fields) -> Probe:
    keys, bits = [np.empty(0, np.uint64)], [np.empty(0, np.uint64)]
    for place, fact in enumerate(learned.facts(query)):
        if len(fact.field.values):
            comparer = comparer_of(learned.statistics, fact)
            hashes = {key for key_set in _keys(learned, fact, comparer) for key in key_set.ravel().tolist()}
            # A known value may be filed under any of the query's words.
            hashes.update(comparer.words.hashes.tolist() if isinstance(comparer, Phrases) else ())
            keys.append(keys_in(_space(fact), np.array(sorted(hashes - {0}), np.uint64)))
            bits.append(np.full(len(keys[-1]), 1 << place % 64, np.uint64))
    return Probe(np.concatenate(keys), np.concatenate(bits))


def nearest_places(known: KnownRecords, probe: Probe, count: int) -> tuple[Indexes, int]:
    """The places of up to `count` records that share keys with the query, the nearest first.

    Also says how many are nearly as near as the first.
    """
    blocks = [segment.postings.blocks(probe.keys) for segment in known.segments]
    sizes = np.sum([found.ends - found.starts for found in blocks], axis=0)
    order = np.argsort(sizes, kind="stable")[np.count_nonzero(sizes == 0) :]
    weights = np.log2(1 + known.starts[-1] / sizes[order]).astype(np.float32)
    places, votes = [], []
    for segment, of_segment, start in zip(known.segments, blocks, known.starts, strict=False):
        rows, voted = _most_voted(
            segment, of_segment.take(order), weights, probe.fields[order], max(count, _SHORT_LIST)
        )
        places.append(rows + np.int32(start))
        votes.append(voted)
    found, voted = np.concatenate(places), np.concatenate(votes)
    close = int(np.count_nonzero(voted >= _NEARLY * voted.max(initial=0)))
    return known.few_of_each_entity(found[np.lexsort((found, -voted))], count), close


def _most_voted(
    segment: Segment, blocks: Blocks, weights: Scores, fields: Hashes, count: int
) -> tuple[Indexes, Scores]:
    sizes = blocks.ends - blocks.starts
    before, room = sizes.cumsum() - sizes, max(_ENTRIES_READ, count)
    # A block that is too large is still read in part, if the rarer keys leave too few records.
    read = np.count_nonzero((before + sizes <= room) | (before < count))
    entries, starts, ends = blocks
    rare = Blocks(entries, starts[:read], np.minimum(ends[:read], starts[:read] + room))
    rows, votes, met = vote(rare, weights[:read], fields[:read])
    kept = np.arange(len(rows)) if segment.is_removed is None else np.flatnonzero(~segment.is_removed[rows])
    if len(kept) > count:
        kept = kept[np.argsort(-votes[kept], kind="stable")[:count]]
    rows, votes, met = rows[kept], votes[kept], met[kept]
    vote_among(Blocks(entries, starts[read:], ends[read:]), weights[read:], fields[read:], rows, votes, met)
    return rows, votes


def _entries_of_fact(learned: Learned, fact: Fact) -> Hashes:
    if not len(fact.field.values):
        return np.empty(0, np.uint64)
    comparer = comparer_of(learned.statistics, fact)
    keys = _keys(learned, fact, comparer)
    if isinstance(comparer, Phrases) and fact.field.name in learned.telling:
        keys.append(_lone_words(comparer))
    return entries_of_values(fact.field, keys_in(_space(fact), np.column_stack(keys)))


def _keys(learned: Learned, fact: Fact, comparer: Comparer) -> list[Hashes]:
    codes = np.arange(len(fact.field.values), dtype=np.int32)
    key_sets = comparer.KEY_SETS if fact.field.name in learned.telling else comparer.KEY_SETS[:1]
    return [comparer.keys(key_set, codes) for key_set in key_sets]


def _lone_words(phrases: Phrases) -> Hashes:
    """The words that no other value has. They find nothing within a table, but a query may have one."""
    first = phrases.words.first
    lone = np.flatnonzero(phrases.counts == 1)
    values = first.searchsorted(lone, side="right") - 1
    nth = np.arange(len(lone)) - values.searchsorted(values)
    keys, kept = np.full((len(first) - 1, _MOST_LONE_WORDS), NO_KEY), nth < _MOST_LONE_WORDS
    keys[values[kept], nth[kept]] = phrases.words.hashes[lone[kept]]
    return keys


def _space(fact: Fact) -> str:
    return f"keys of {fact.field.name}"


# The table's statistics with the query counted in, as they would be in a full run that included it.
#
# Otherwise a value that the query shares with one record would seem to be used only once, and so be
# several times rarer than any that the model has seen two records share.


class _WithQuery(Counts):
    value: np.uint64

    def of(self, hashes: Hashes, absent: int = 1) -> Numbers:
        return super().of(hashes, absent) + (hashes == self.value)


class _WithNewValue(Counts):
    """The words to count are those of the new value, and then those of the candidates' values."""

    word_count: int

    def of(self, hashes: Hashes, absent: int = 1) -> Numbers:
        numbers, is_same = super().of(hashes, absent), hashes[:, None] == hashes[: self.word_count]
        # The counts do not tell a word that one value has from one that none has, but the candidates do.
        is_known = (numbers[: self.word_count] > 1) | is_same[self.word_count :].any(axis=0)
        return numbers + is_same[:, is_known].any(axis=1)


def _statistics_with_query(statistics: Statistics, facts: Sequence[Fact]) -> Statistics:
    """The statistics with the query counted in. It is the first record of the facts."""
    codes = np.array([fact.field.codes for fact in facts])
    is_same = codes[:, 1:] == codes[:, :1]
    if is_same.all(axis=0).any():  # Records with the same values count once.
        return statistics
    has_subject = facts[0].topic in SUBJECTS and codes[0, 0] != MISSING
    is_shared, by_a_namesake = is_same.any(axis=1), (is_same & is_same[0]).any(axis=1) & has_subject
    fields = dict(statistics.fields)
    for row, (field, _) in enumerate(facts):
        counted, value = fields[field.name], field.values[:1]
        if codes[row, 0] != 0:  # The query's value is the first, if it has one.
            continue
        if is_shared[row] and not (row and by_a_namesake[row]):
            frequencies = _WithQuery(*counted.frequencies)
            frequencies.value = hashes_of_texts(value)[0]
            fields[field.name] = counted._replace(frequencies=frequencies)
        elif not is_shared[row] and counted.words:
            words = _WithNewValue(*counted.words.words)
            words.word_count = len(split_words(value).hashes)
            fields[field.name] = counted._replace(words=counted.words._replace(words=words))
    return statistics._replace(fields=fields)
