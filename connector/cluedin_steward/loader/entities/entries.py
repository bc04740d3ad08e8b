"""CluedIn's records as GraphQL gives them: searches read in full, records read by id, and their columns."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.api import Client, RefusedQueryError
from cluedin_steward.columns.arrays import encode
from cluedin_steward.columns.frames import ID, TEXT, Flags, text_array
from cluedin_steward.errors import CluedInError, JobError
from cluedin_steward.job.definition import LARGEST_PAGE, SEVERAL_IDS, Edge
from cluedin_steward.loader.cell_text import empty_as_null
from cluedin_steward.runtime.installation import shipped_text
from cluedin_steward.runtime.progress import log, track

Entry = Mapping[str, Any]

RECORD_FIELDS = (
    ID, "name", "displayName", "description", "entityType", "originEntityCode", "codes", "tags",
    "discoveryDate", "createdDate", "modifiedDate", "lastProcessedDate",
)  # fmt: skip
DATE_NOTE = "dedup.sourceModifiedDate"
"""A property of ours, and no data. See sources.py."""
_WIRE_PREFIX = "property-"
_CLASH_PREFIX = "properties."


def column_of(key: str) -> str:
    """The column of a property. It never takes the place of a field of the record."""
    return _CLASH_PREFIX + key if key in RECORD_FIELDS else key


def key_of(column: str) -> str:
    key = column.removeprefix(_CLASH_PREFIX)
    return key if key in RECORD_FIELDS else column


def flatten(entries: Sequence[Entry], fields: Iterable[str], keys: Iterable[str] | None) -> pa.Table:
    """A row for each entry: the given fields, then the given properties, or all if `keys` is None."""
    properties = [entry.get("properties") or {} for entry in entries]
    if keys is None:
        found = sorted(set().union(*properties) - {_WIRE_PREFIX + DATE_NOTE})
        keys = [key.removeprefix(_WIRE_PREFIX) for key in found if key.startswith(_WIRE_PREFIX)]
    columns = {field: _texts(entries, field) for field in fields}
    return pa.table(columns | {column_of(key): _texts(properties, _WIRE_PREFIX + key) for key in keys})


def _ends_of_edges(entries: Sequence[Entry], alias: str) -> pa.Array:
    """For each entry, the ids that its edges under this alias lead to, in order."""
    found = (((entry.get("edges") or {}).get(alias) or {}).get("entries") or () for entry in entries)
    ids = (sorted({end[ID] for end in ends if end and end.get(ID)}) for ends in found)
    return pa.array([SEVERAL_IDS.join(targets) or None for targets in ids], TEXT)


def properties_of(entry: Entry) -> dict[str, Any]:
    return {key.removeprefix(_WIRE_PREFIX): value for key, value in (entry.get("properties") or {}).items()}


def tags_of(tags: object) -> list[str]:
    """The names of a record's tags.

    The shape of `tags` is undocumented: names, objects that hold names, or one text of them all.
    """
    if isinstance(tags, str):
        return [tag for part in re.split(r'[,;|"\[\]]', tags) if (tag := part.strip())]
    if isinstance(tags, dict):
        return [
            text for value in tags.values() for text in tags_of([value] if isinstance(value, str) else value)
        ]
    if isinstance(tags, list):
        return [text for tag in tags for text in ([tag] if isinstance(tag, str) else tags_of(tag))]
    return []


def _texts(rows: Sequence[Entry], key: str) -> pa.Array:
    values = [row.get(key) for row in rows]
    try:
        texts = pa.array(values, TEXT)
    except (pa.ArrowTypeError, pa.ArrowInvalid):
        texts = pa.array([_as_text(value) for value in values], TEXT)
    return empty_as_null(texts)


def _as_text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, list):
        return ", ".join(text for item in value if (text := _as_text(item)))
    return orjson.dumps(value).decode()


# A search, page by page.


_PAGE_SIZE = re.compile(r"(?i)page.?size")


class IncompleteLoadError(CluedInError):
    """A load that lacks records or values. Its argument says what was found, as a clause."""

    def __str__(self) -> str:
        return f"The load is incomplete, so it was not used: {self.args[0]}. Run again when CluedIn is well."


@dataclass(frozen=True)
class PagedSearch:
    query: str
    document: str
    """The name of a file in `queries/`. A user's search only ever travels in the variables."""
    keys: Sequence[str] | None
    """The properties to ask for, if the document takes any."""
    flatten: Callable[[Sequence[Entry]], pa.Table]
    page_size: int = LARGEST_PAGE
    label: str = "Loading"
    filter: str | None = None
    """A further condition in Lucene's syntax, for the documents that take one."""

    further_fields: str = ""
    """More to select on each entry."""

    def with_edges(self, edges: Mapping[str, Edge]) -> "PagedSearch":
        """With a column for each. They go into the query's text, as a variable needs a documented type."""
        if not edges:
            return self
        selections = " ".join(
            f"e{at}: outgoingOfType(entityType: {json.dumps(edge.to)}, edgeType: {json.dumps(edge.type)}) "
            "{ entries { id } }"
            for at, edge in enumerate(edges.values())
        )

        def flatten(entries: Sequence[Entry]) -> pa.Table:
            table = self.flatten(entries)
            for at, column in enumerate(edges):
                if column in table.column_names:
                    raise JobError(f"The records have a '{column}' of their own. Give the edge another name.")
                table = table.append_column(column, _ends_of_edges(entries, f"e{at}"))
            return table

        return replace(self, flatten=flatten, further_fields=f"edges {{ {selections} }}")

    def for_ids(self) -> "PagedSearch":
        return replace(search_ids(self.query), filter=self.filter, label=f"{self.label}, second look")


@dataclass(frozen=True)
class Page:
    entries: list[Entry]
    total: int | None


@dataclass(frozen=True)
class Pass:
    rows: pa.Table
    totals: list[int]
    """What each page gave as `totalResults`."""
    ends_on_a_full_page: bool


def search_ids(query: str) -> PagedSearch:
    return PagedSearch(query, "ids", None, lambda entries: flatten(entries, [ID], []))


def search_columns(query: str, columns: Sequence[str], *, all_properties: bool = False) -> PagedSearch:
    """The lightest search that gives `id` and these columns."""
    fields = list(dict.fromkeys([ID, *(column for column in columns if column in RECORD_FIELDS)]))
    keys = None if all_properties else [key_of(column) for column in columns if column not in RECORD_FIELDS]
    if all_properties:
        document = "all_properties" if set(fields) <= {ID, "name"} else "all_properties_and_fields"
    else:
        document = "chosen_properties" if fields == [ID] else "chosen_properties_and_fields"
    return PagedSearch(query, document, keys, lambda entries: flatten(entries, fields, keys))


def read_pages(client: Client, search: PagedSearch) -> Iterator[Page]:
    """The first page, then every later one that has entries.

    A short page need not be the last. The last one's cursor may be new, null, empty or the same again.
    """
    document = shipped_text("queries", f"{search.document}.graphql")
    document = document.replace("entries {", f"entries {{ {search.further_fields}".rstrip(), 1)
    variables: dict[str, Any] = {"query": search.query, "pageSize": search.page_size, "cursor": None}
    if search.keys is not None:
        variables["propertyNames"] = list(search.keys)
    if search.filter is not None:
        variables["filter"] = search.filter
    last_ids: set[str] = set()
    while True:
        found = _ask(client, document, variables)
        page, cursor = _checked_page(found), found.get("cursor")
        if not page.entries and last_ids:
            return
        if page.entries and page.entries[-1][ID] in last_ids:
            raise IncompleteLoadError("CluedIn sent the same page twice")
        yield page
        if not page.entries or not cursor or cursor == variables["cursor"]:
            return
        last_ids.add(page.entries[-1][ID])
        variables["cursor"] = cursor


def read_pass(client: Client, search: PagedSearch) -> Pass:
    pages = read_pages(client, search)
    first = next(pages)
    tables: list[Future[pa.Table]] = []
    totals, sizes = [], []
    # Requests stay on this thread, where Ctrl-C can stop them. The other flattens the page before.
    with track(search.label, first.total) as advance, ThreadPoolExecutor(1) as flattener:
        for page in chain([first], pages):
            wait(tables[-1:])  # so that raw pages never pile up
            tables.append(flattener.submit(search.flatten, page.entries))
            totals += [] if page.total is None else [page.total]
            sizes.append(len(page.entries))
            advance(len(page.entries))
    rows = _join_tables([table.result() for table in tables])
    is_full = sizes[-1] == (sizes[0] if len(sizes) > 1 else search.page_size)
    return Pass(_once_each(rows), totals, is_full)


def _join_tables(tables: Sequence[pa.Table]) -> pa.Table:
    return pa.concat_tables(tables, promote_options="default")


def _ask(client: Client, document: str, variables: dict[str, Any]) -> dict[str, Any]:
    """One page of a search.

    If the first page is refused for its size, `variables` is left with one that CluedIn accepts.
    """
    while True:
        try:
            return client.graphql(document, variables).get("search") or {}
        except RefusedQueryError as error:
            if variables["cursor"] or variables["pageSize"] == 1 or not _PAGE_SIZE.search(error.said):
                raise
            variables["pageSize"] //= 2


def _checked_page(found: dict[str, Any]) -> Page:
    entries, total = found.get("entries"), found.get("totalResults")
    if not isinstance(entries, list):
        raise IncompleteLoadError("CluedIn gave null in place of a page")
    if not all(isinstance(entry, dict) and entry.get(ID) for entry in entries):
        raise IncompleteLoadError("CluedIn gave null in place of a record")
    return Page(entries, total if isinstance(total, int) else None)


def _once_each(rows: pa.Table) -> pa.Table:
    """The rows without repeated ids.

    Pages may overlap when others add records during the pass.
    """
    distinct, _ = encode(text_array(rows[ID]))
    return rows if len(distinct) == len(rows) else rows.take(pc.index_in(distinct, rows[ID]))


# A search read in full: tells an early end from records that others add and delete meanwhile.
#
# `totalResults` cannot do so alone, because it moves with those changes and may be capped. When it does
# not agree with the rows, the ids are read again. A record that exists between the two passes was there
# for the whole of one of them, so together they must hold as many records as CluedIn counts at that moment.


# Each costs a request, and a search that ended early shows in the first few.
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
    is_missed = ~_is_among(second.rows[ID], first.rows[ID])
    _check_against_the_count(first, second, is_missed)
    totals = first.totals + second.totals
    # A count that dips and comes back, as when a part of the index is away for a while, has not grown.
    if is_missed.sum() <= (max(totals) - totals[0] if totals else 0):
        return first.rows
    growth = sum(max(0, later - earlier) for earlier, later in pairwise(totals))
    _check_the_end(first, second, is_missed, growth)
    return _with_missed_records(client, search, first.rows, second.rows[ID].filter(is_missed))


def _is_among(ids: pa.Array | pa.ChunkedArray, others: pa.Array | pa.ChunkedArray) -> Flags:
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
    still_missed = missed.filter(~_is_among(missed, again[ID]))
    if any(read_entry(client, id) for id in still_missed[:_MOST_CHECKS_BY_ID].to_pylist()):
        raise IncompleteLoadError(f"two passes both left out {len(still_missed):,} records")
    return _join_tables([rows, again.filter(~_is_among(again[ID], rows[ID]))])


# Records read one by one, which does not depend on the search index.


_PLACEHOLDER = '"00000000-0000-0000-0000-000000000000"'
# How CluedIn reports an unknown id is not documented: null is likely, and an error possible.
_NOT_FOUND = re.compile(r"(?i)not found|not exist|no such|could not (be )?f(ou|i)nd")


def read_entry(client: Client, id: str) -> Entry | None:
    """The record as CluedIn gives it, or None if it was deleted or merged into another."""
    try:
        return ask_for_entry(client, id)
    except RefusedQueryError as error:
        said = error.said.lower()
        if _NOT_FOUND.search(said) and any(word in said for word in (id.lower(), "entity", "record")):
            return None
        raise


def ask_for_entry(client: Client, id: str) -> Entry | None:
    """As `read_entry`, but it raises RefusedQueryError for any error, whatever that seems to say."""
    data = client.graphql(shipped_text("queries", "record.graphql").replace(_PLACEHOLDER, json.dumps(id)))
    if "entity" not in data:
        raise CluedInError(f"CluedIn did not say whether record {id} exists. Run again later.")
    entry = data["entity"]
    return entry if entry and str(entry.get(ID)).lower() == id.lower() else None


def read_entry_if_allowed(client: Client, id: str) -> Entry | None:
    """As `read_entry`, but a refusal gives None too. For checks that only look for proof of a fault."""
    try:
        return read_entry(client, id)
    except RefusedQueryError as error:
        log.debug("Record %s cannot be read by id: %s", id, error.said)
        return None
