"""What only the whole table knows of a field's values: how many there are, and which came first."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from cluedin_steward.engines.flow import Channel, Flow, Message, report
from cluedin_steward.engines.partitioned.pieces import Batch
from cluedin_steward.engines.partitioned.sorting import rows_by_key
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.frames import Flags
from cluedin_steward.kinds.comparing.spelling import Hashes
from cluedin_steward.matcher.order import text_hashes

Fields = dict[str, FieldValues]
Appearances = tuple[str, Hashes, np.ndarray, Flags]
"""A field's name, and for some values their hashes, their places in the table and whether they are wanted."""


def count_distinct(
    flow: Flow, batches: Channel, choose: Callable[[Fields], Fields], shards: int
) -> Counter[str]:
    """The number of distinct values in each of the chosen fields."""
    hashed = flow.run(_route_hashes, (choose, shards), batches)
    counts: Counter[str] = Counter()
    for name, count in flow.run(_count_hashes, None, hashed["hashes"]).reports:
        counts[name] += count
    flow.release(hashed)
    return counts


def route_appearances(field: FieldValues, wanted: FieldValues, part: int, shards: int) -> Iterator[Message]:
    """`field` is one part's, and `wanted` that of the part's records which go to the driver."""
    hashes = text_hashes(field.values)
    is_wanted = np.isin(hashes, text_hashes(wanted.values))
    for shard, places in rows_by_key(hashes % np.uint64(shards)):
        yield Message(
            "appearances", shard, (field.name, hashes[places], part << 32 | places, is_wanted[places])
        )


def in_order_of_appearance(flow: Flow, appearances: Channel, fields: Mapping[str, FieldValues]) -> Fields:
    """The fields, with their values in the order that one machine gives them."""
    found, ordered = flow.run(_report_first_places, None, appearances).reports, {}
    for name, field in fields.items():
        if own := [arrays for other, *arrays in found if other == name]:
            hashes, places = map(np.concatenate, zip(*own, strict=True))
            by_hash = np.argsort(hashes)
            at = by_hash[np.searchsorted(hashes[by_hash], text_hashes(field.values))]
            ordered[name] = field.in_order(np.argsort(places[at]))
    return ordered


def _route_hashes(
    shared: tuple[Callable[[Fields], Fields], int], key: int, batches: list[Batch]
) -> Iterator[Message]:
    choose, shards = shared
    for name, field in choose(batches[0].fields).items():
        hashes = text_hashes(field.values)
        for shard, places in rows_by_key(hashes % np.uint64(shards)):
            yield Message("hashes", shard, (name, hashes[places]))


def _count_hashes(_: None, key: int, pieces: list[tuple[str, Hashes]]) -> Iterator[Message]:
    for name in dict(pieces):
        yield report((name, len(np.unique(np.concatenate([own for field, own in pieces if field == name])))))


def _report_first_places(_: None, shard: int, pieces: list[Appearances]) -> Iterator[Message]:
    for name in dict.fromkeys(piece[0] for piece in pieces):
        own = [piece[1:] for piece in pieces if piece[0] == name]
        hashes, places, is_wanted = map(np.concatenate, zip(*own, strict=True))
        distinct, first = np.unique(hashes, return_index=True)
        kept = np.isin(distinct, hashes[is_wanted])
        yield report((name, distinct[kept], places[first[kept]]))
