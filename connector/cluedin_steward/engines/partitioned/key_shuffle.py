"""Scoring's candidates on the cluster: nodes emit their keys, and the engine brings equal ones together."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cluedin_steward.columns.frames import Indexes
from cluedin_steward.engines.flow import Flow, Message, Step, report
from cluedin_steward.engines.partitioned.node_parts import Members, NodeBatch, NodeParts
from cluedin_steward.engines.partitioned.sorting import rows_by_key
from cluedin_steward.kinds.comparing.spelling import Hashes
from cluedin_steward.matcher.links import Pairs, distinct_pairs, pack, unpack
from cluedin_steward.matcher.scoring.blocking import (
    ROW_BITS,
    Blocking,
    Search,
    block_entries,
    key_rows,
    keys_of,
    keys_of_pass,
    least_bits,
    pairs_of_entries,
    sketches_of,
)
from cluedin_steward.matcher.scoring.table import Statistics

_ROW_BITS = np.uint64(ROW_BITS)
_BUCKETS_FOR_A_PART = 2


class _Entries(NamedTuple):
    """Keys of one pass, each with what the search in its block needs to know of its node."""

    blocking_pass: int
    keys: Hashes
    nodes: Indexes
    turns: np.ndarray
    """0 for the keys of a node's first values, 1 for those of its second, and so on."""
    sketches: Hashes


@dataclass(frozen=True)
class _Shuffle:
    starts: np.ndarray
    blocking: Blocking
    least_bits: float

    def by_left_part(self, pairs: Pairs) -> Iterator[Message]:
        for part, places in rows_by_key(np.searchsorted(self.starts, unpack(pairs)[0], side="right") - 1):
            yield Message("pairs", part, pairs[places])


def shuffle_candidates(
    flow: Flow, parts: NodeParts, subject: str | None, statistics: Statistics, blocking: Blocking
) -> Step:
    """The channel "pairs" has the pairs whose left node lies in each part, and "asked" their nodes.

    Each report is a part's number of pairs.
    """
    shuffle = _Shuffle(parts.starts, blocking, least_bits(statistics))
    keyed = flow.run(_emit_keys, (shuffle, subject, statistics), parts.nodes, parts.members)
    searched = flow.run(_search_blocks, shuffle, keyed["keys"])
    return flow.run(_merge_pairs, parts.starts, keyed["pairs"], searched["pairs"])


def _emit_keys(
    shared: tuple[_Shuffle, str | None, Statistics], part: int, nodes: list[NodeBatch], members: list[Members]
) -> Iterator[Message]:
    shuffle, subject, statistics = shared
    first, table = int(shuffle.starts[part]), nodes[0].table(subject, statistics)
    repeated = first + np.flatnonzero(np.unique(members[0].hashes, return_counts=True)[1] > 1).astype(
        np.int32
    )
    yield from shuffle.by_left_part(pack(repeated, repeated))
    rows = key_rows(table)
    sketches, turns = sketches_of(table, rows), np.cumsum(np.diff(rows.nodes, prepend=-1) <= 0)
    sources = {source for blocking_pass in shuffle.blocking.passes for source in blocking_pass.sources}
    keys = {
        source: keys_of(table.fields[source.field], source.key_set, rows.codes[source.field])
        for source in sources
    }
    buckets = np.uint64(_BUCKETS_FOR_A_PART * (len(shuffle.starts) - 1))
    for number, blocking_pass in enumerate(shuffle.blocking.passes):
        entries = np.sort(block_entries(*keys_of_pass(keys, blocking_pass, len(rows.nodes))))
        if not blocking_pass.searches_crowds:
            entries = _without_surplus(entries, shuffle.blocking.block_limit + 1)
        blocks, row = (
            entries >> _ROW_BITS,
            (entries & ((np.uint64(1) << _ROW_BITS) - np.uint64(1))).astype(np.int64),
        )
        for bucket, places in rows_by_key(blocks % buckets):
            at = row[places]
            sent = _Entries(
                number, blocks[places], first + rows.nodes[at], turns[at].astype(np.uint8), sketches[at]
            )
            yield Message("keys", bucket, sent)


def _without_surplus(entries: Hashes, enough: int) -> Hashes:
    """The entries, with a crowded key's cut down to as many as show that it must be skipped."""
    blocks = entries >> _ROW_BITS
    return entries[np.arange(len(blocks)) - np.searchsorted(blocks, blocks) < enough]


def _search_blocks(shuffle: _Shuffle, key: int, pieces: list[_Entries]) -> Iterator[Message]:
    found = []
    for number in {piece.blocking_pass for piece in pieces}:
        of_pass = [piece[1:] for piece in pieces if piece.blocking_pass == number]
        keys, nodes, turns, sketches = map(np.concatenate, zip(*of_pass, strict=True))
        # Ties in a crowded block go by the order of one machine's rows.
        order = np.argsort(pack(turns, nodes))
        entries = keys[order] << _ROW_BITS | np.arange(len(order), dtype=np.uint64)
        search = Search(sketches[order], nodes[order], shuffle.blocking.block_limit, shuffle.least_bits)
        found.append(pairs_of_entries(search, shuffle.blocking.passes[number], entries))
    yield from shuffle.by_left_part(distinct_pairs(np.concatenate(found)))


def _merge_pairs(starts: np.ndarray, part: int, *inboxes: list[Pairs]) -> Iterator[Message]:
    pairs = distinct_pairs(np.concatenate([sent for inbox in inboxes for sent in inbox]))
    yield Message("pairs", part, pairs)
    yield report(len(pairs))
    nodes = np.unique(np.concatenate(unpack(pairs)))
    for owner, places in rows_by_key(np.searchsorted(starts, nodes, side="right") - 1):
        yield Message("asked", owner, (part, nodes[places]))
