"""Finds the known records that share the most, and the rarest, of the scorer's keys with a query.

A full run pairs up key sets, and chooses the pairs for whole records. A query may have any few columns, so
here each key set is filed by itself, and the keys that a record shares with the query vote for it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cluedin_steward.frames import Indexes, Scores
from cluedin_steward.kinds.comparing.comparer import NO_KEY, Comparer
from cluedin_steward.kinds.comparing.phrases import Phrases
from cluedin_steward.kinds.comparing.spelling import Hashes
from cluedin_steward.lookup.known import KnownRecords, Segment
from cluedin_steward.lookup.learned import Learned
from cluedin_steward.lookup.postings import Blocks, entries_of_values, keys_in, vote, vote_among
from cluedin_steward.lookup.stacking import Fields
from cluedin_steward.matcher.scoring.facts import Fact
from cluedin_steward.matcher.scoring.table import comparer_of
from cluedin_steward.workers import Workers

_ENTRIES_READ = 12_000
"""The rarest keys' blocks are read whole, up to this many records in all."""
_SHORT_LIST = 200
"""The commoner keys only vote among this many records that the rarer ones put first."""
_MOST_LONE_WORDS = 4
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
            hashes = {key for own in _keys(learned, fact, comparer) for key in own.ravel().tolist()}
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
    sizes = np.sum([own.ends - own.starts for own in blocks], axis=0)
    order = np.argsort(sizes, kind="stable")[np.count_nonzero(sizes == 0) :]
    weights = np.log2(1 + known.starts[-1] / sizes[order]).astype(np.float32)
    places, votes = [], []
    for segment, own, start in zip(known.segments, blocks, known.starts, strict=False):
        rows, voted = _elect(segment, own.take(order), weights, probe.fields[order], max(count, _SHORT_LIST))
        places.append(rows + np.int32(start))
        votes.append(voted)
    found, voted = np.concatenate(places), np.concatenate(votes)
    close = int(np.count_nonzero(voted >= _NEARLY * voted.max(initial=0)))
    return known.few_of_each_entity(found[np.lexsort((found, -voted))], count), close


def _elect(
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
