"""A search read in full: tells an early end from records that others add and delete meanwhile.

`totalResults` cannot do so alone, because it moves with those changes and may be capped. When it does
not agree with the rows, the ids are read again. A record that exists between the two passes was there
for the whole of one of them, so together they must hold as many records as CluedIn counts at that moment.
"""

from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.api import Client
from cluedin_steward.frames import ID, Flags
from cluedin_steward.loader.entities.by_id import read_entry
from cluedin_steward.loader.entities.pages import (
    LARGEST_PAGE,
    IncompleteLoadError,
    PagedSearch,
    Pass,
    join_tables,
    read_pass,
)
from cluedin_steward.progress import log

_MOST_CHECKS_BY_ID = 20


def read_completely(client: Client, search: PagedSearch) -> pa.Table:
    """Every record that the search selected from start to end, or else an IncompleteLoadError."""
    first = read_pass(client, search)
    if _agrees_with_its_totals(first):
        return first.rows
    log.debug(
        "Read %d records; CluedIn counted %s. Reading the ids again.", len(first.rows), set(first.totals)
    )
    second = read_pass(client, search.for_ids())
    is_missed = ~is_among(second.rows[ID], first.rows[ID])
    _check_against_the_count(first, second, is_missed)
    totals = first.totals + second.totals
    # A count that dips and comes back, as when a part of the index is away for a while, has not grown.
    if is_missed.sum() <= (max(totals) - totals[0] if totals else 0):
        return first.rows
    growth = sum(max(0, later - earlier) for earlier, later in pairwise(totals))
    _check_the_end(first, second, is_missed, growth)
    return _with_missed_records(client, search, first.rows, second.rows[ID].filter(is_missed))


def is_among(ids: pa.Array | pa.ChunkedArray, others: pa.Array | pa.ChunkedArray) -> Flags:
    return np.asarray(pc.is_in(ids, others), dtype=bool)


def _agrees_with_its_totals(read: Pass) -> bool:
    # A small count that is a whole number of pages is also what an early end looks like under a cap.
    may_be_a_cap = read.ends_on_a_full_page and len(read.rows) <= LARGEST_PAGE
    return set(read.totals) == {len(read.rows)} and not may_be_a_cap


def _check_against_the_count(first: Pass, second: Pass, is_missed: Flags) -> None:
    if len(first.rows) and not len(second.rows):
        raise IncompleteLoadError(f"after {len(first.rows):,} records CluedIn stopped finding any")
    added = int(is_missed.sum())
    # Records that came and went escape both passes. They are taken to be fewer than those that stayed.
    if second.totals and len(first.rows) + 2 * added < second.totals[0]:
        raise IncompleteLoadError(f"it ended after {len(first.rows):,} of {second.totals[0]:,} records")


def _check_the_end(first: Pass, second: Pass, is_missed: Flags, growth: int) -> None:
    """Raises if the first pass ended early.

    Records after the load's last one are new only if the count grew, or deletions made room for them.
    """
    after_the_end = len(is_missed) if is_missed.all() else int(np.argmin(is_missed[::-1]))
    deleted = len(first.rows) - int((~is_missed).sum())
    if after_the_end > growth + deleted and len(first.rows) < min(first.totals, default=0):
        raise IncompleteLoadError(f"it ended after {len(first.rows):,} of {len(second.rows):,} records")


def _with_missed_records(
    client: Client, search: PagedSearch, rows: pa.Table, missed: pa.ChunkedArray
) -> pa.Table:
    """The rows, with the records that only the second pass found.

    Nothing shows whether these records are new or were skipped, so they are fetched.
    """
    log.info("Reading again, for %s records that were added or skipped during the load.", f"{len(missed):,}")
    again = read_pass(client, search).rows
    still_missed = missed.filter(~is_among(missed, again[ID]))
    if any(read_entry(client, id) for id in still_missed[:_MOST_CHECKS_BY_ID].to_pylist()):
        raise IncompleteLoadError(f"two passes both left out {len(still_missed):,} records")
    return join_tables([rows, again.filter(~is_among(again[ID], rows[ID]))])
