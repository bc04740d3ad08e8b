"""`load` and the load of a job's source: which records it selects, and the receipt that it leaves."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any
from uuid import uuid4

import orjson
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.api import Client, ContextLike, connect
from cluedin_steward.api.context_file import Settings
from cluedin_steward.columns.frames import ID, TEXT, VocabularyKey, text_array, text_frame, vocabulary_attrs
from cluedin_steward.errors import CluedInError, InputError, JobError, nearest_hint
from cluedin_steward.job import Job, Source, load_job
from cluedin_steward.job.definition import CLUEDIN_DATES, LARGEST_PAGE
from cluedin_steward.loader.entities.entries import (
    DATE_NOTE,
    RECORD_FIELDS,
    Entry,
    PagedSearch,
    column_of,
    key_of,
    properties_of,
    read_completely,
    read_pages,
    search_columns,
)
from cluedin_steward.runtime.progress import log

# Queries keep to the forms that CluedIn documents.


_CLAUSE = re.compile(r'(?:[^\s"]|"[^"]*")+')


@dataclass(frozen=True)
class SourceQuery:
    query: str
    entity_type: str | None = None

    def having(self, key: str) -> str:
        """A query for those of the records that have the property, or failing that for all of them.

        What CluedIn makes of unmarked clauses beside marked ones is unknown, so they are never mixed.
        """
        clauses = _CLAUSE.findall(self.query)
        if self.query == "*":
            return has_property(key)
        if len(clauses) == 1 and re.match(r"[\w.]+:", self.query):
            return f"+{self.query} {has_property(key)}"
        if all(clause[0] in "+-" for clause in clauses):
            return f"{self.query} {has_property(key)}"
        return self.query


def select(entity_type: str | None, query: str | None) -> SourceQuery:
    entity_type, query = (entity_type or "").strip(), (query or "").strip()
    if bool(entity_type) == bool(query):
        raise InputError("Give either an entity type, such as /Customer, or a query, but not both.")
    if query:
        one_type = re.fullmatch(r"\+?entityType:(/[\w/.-]+)", query)
        return SourceQuery(query, one_type[1] if one_type else None)
    if not re.fullmatch(r'/[^"\\*]+', entity_type):
        raise InputError(
            f"'{entity_type}' is not an entity type. One looks like /Customer; give anything else as a query."
        )
    value = entity_type if re.fullmatch(r"[\w/.-]+", entity_type) else f'"{entity_type}"'
    return SourceQuery(f"entityType:{value}", entity_type)


def has_property(key: str) -> str:
    return f"+properties.{key}:*"


# What a complete load leaves in its frame's `attrs`, so that labels are only written from one.


_ATTRIBUTE = "cluedin_load"
# Frames get pickled and saved, so the login stays here and a receipt only names it.
_connections: dict[Settings, str] = {}


@dataclass(frozen=True)
class Receipt:
    url: str
    query: str
    entity_type: str | None
    records: int
    ids_digest: str
    connection: str

    @property
    def selection(self) -> SourceQuery:
        return SourceQuery(self.query, self.entity_type)

    @property
    def settings(self) -> Settings | None:
        """The context of the load, if it ran in this process."""
        return next((settings for settings, name in _connections.items() if name == self.connection), None)

    def covers(self, records: pd.DataFrame) -> bool:
        return len(records) == self.records and _ids_digest(records[ID]) == self.ids_digest


def _leave_receipt(records: pd.DataFrame, client: Client, selection: SourceQuery) -> None:
    receipt = Receipt(
        url=client.settings.graphql_url,
        query=selection.query,
        entity_type=selection.entity_type,
        records=len(records),
        ids_digest=_ids_digest(records[ID]),
        connection=_connections.setdefault(client.settings, uuid4().hex),
    )
    records.attrs[_ATTRIBUTE] = asdict(receipt)


def find_receipt(attrs: Mapping[str, Any]) -> Receipt | None:
    return Receipt(**attrs[_ATTRIBUTE]) if _ATTRIBUTE in attrs else None


def _ids_digest(ids: pd.Series) -> str:
    texts = text_array(ids)
    if pc.any(pc.greater(texts[:-1], texts[1:])).as_py():  # CluedIn sends them in order
        texts = texts.take(pc.sort_indices(texts))
    ordered = pa.LargeListArray.from_arrays([0, len(texts)], texts)
    return hashlib.sha256(pc.binary_join(ordered, pa.scalar("\n", TEXT))[0].as_buffer()).hexdigest()


# Loading.


# The records whose keys are suggested for a misspelt one: a single, quick page.
_SAMPLE = 1000


def load(
    entity_type: str | None = None,
    *,
    query: str | None = None,
    properties: Iterable[str] | None = None,
    page_size: int = LARGEST_PAGE,
    context: ContextLike | Client = None,
) -> pd.DataFrame:
    """Read every record of an entity type, or every record that a query selects.

    The frame has a row for each record, the column `id`, and a column of text for each of `properties`:
    by default all of them, and the record's `name`. `context` is a `cluedin.Context`, a dict or a path,
    and defaults to the file that CLUEDIN_CONTEXT names. An incomplete load raises CluedInError.
    """
    selection = select(entity_type, query)
    if not isinstance(page_size, int) or not 1 <= page_size <= LARGEST_PAGE:
        raise InputError(f"page_size must be a whole number from 1 to {LARGEST_PAGE:,}.")
    keys = [properties] if isinstance(properties, str) else list(properties or ())
    # A key such as `name` may mean the record's own field or a property, so it gets whichever exist.
    columns = list(dict.fromkeys(column for key in keys for column in (key, column_of(key))))
    search = search_columns(selection.query, columns or ["name"], all_properties=properties is None)
    with connect(context) as client:
        rows = _read_records(client, replace(search, page_size=page_size), selection)
        filled = _filled_columns(rows)
        if absent := [key for key in keys if key not in filled and column_of(key) not in filled]:
            known = _known_columns(client, selection, filled)
            raise InputError("\n".join(_absences(client, absent, known)))
        records = _frame(rows, [c for c in columns or sorted(filled) if c in filled], client, selection)
        return _with_vocabulary(records, client)


def load_source(job: Job, client: Client, for_golden: bool = False) -> pd.DataFrame:
    """The records of the job's source, with the columns that it needs: all of them if it has no fields."""
    is_dated = not job.survivorship.updated if job.survivorship else for_golden
    dates = CLUEDIN_DATES if is_dated else ()
    selection = selection_of(job)
    rows = _read_records(client, _search_for(job, dates), selection)
    filled = _filled_columns(rows)
    _refuse_absent_edges(job, filled)
    if not set(_needed_columns(job)) <= set(filled):
        _refuse_mapped_columns(job, client, filled)
        known = _known_columns(client, selection, filled)
        respelt = load_job(job, known)
        if _needed_columns(respelt) != _needed_columns(job):
            return load_source(respelt, client, for_golden)
        # A compared column that no record has would match nothing, and so take every label away.
        load_job(job, filled)
        for problem in _absences(client, set(_needed_columns(job)) - set(filled), known):
            log.warning("%s", problem)
    if job.fields:
        return _frame(rows, [*_needed_columns(job), *(d for d in dates if d in filled)], client, selection)
    columns = [column for column in sorted(filled) if column != job.label_property]
    return _with_vocabulary(_frame(rows, columns, client, selection), client)


def check_source(job: Job, client: Client) -> int | None:
    """Read no more than it takes to see each of the job's columns. Gives CluedIn's count of the records."""
    selection = selection_of(job)
    search = _search_for(job)
    filled: set[str] = set()
    for page in read_pages(client, search):
        if not page.entries:
            raise _no_records(selection.query)
        filled.update(_filled_columns(search.flatten(page.entries)))
        if set(_needed_columns(job)) <= filled:
            return page.total
    _refuse_absent_edges(job, filled)
    _refuse_mapped_columns(job, client, filled)
    known = _known_columns(client, selection, filled)
    if absent := set(_needed_columns(load_job(job, known))) - set(known):
        raise JobError(*_absences(client, absent, known))
    return page.total


def selection_of(job: Job) -> SourceQuery:
    source = _source_of(job)
    return select(source.entity_type, source.query)


def _source_of(job: Job) -> Source:
    if job.source is None:
        raise JobError("The job has no source. Add one, such as `source: {entity_type: /Customer}`.")
    return job.source


def _needed_columns(job: Job) -> list[str]:
    named = job.survivorship.named_columns(job.fields) if job.survivorship else ()
    # A job with no fields loads every property, and its other names may be those of inferred fields.
    for_survivorship = (name for name in named if job.fields or name in RECORD_FIELDS)
    source = _source_of(job)
    columns = (*job.compared_columns, *source.include, *source.edges, *job.references, *for_survivorship)
    return list(dict.fromkeys(columns))


def _search_for(job: Job, dates: Sequence[str] = ()) -> PagedSearch:
    source = _source_of(job)
    columns = [*([] if job.fields else ["name"]), *_needed_columns(job), *dates]
    columns = [column for column in columns if column not in source.edges]
    search = search_columns(selection_of(job).query, columns, all_properties=not job.fields)
    return replace(search, page_size=source.page_size).with_edges(source.edges)


def _read_records(client: Client, search: PagedSearch, selection: SourceQuery) -> pa.Table:
    rows = read_completely(client, search)
    if not len(rows):
        raise _no_records(search.query)
    log.info("Loaded %s records for %s", f"{len(rows):,}", search.query)
    return _with_source_dates(rows, client, selection)


def _no_records(query: str) -> CluedInError:
    return CluedInError(
        f"CluedIn found no records for '{query}'. Check its spelling, case included, and that the account "
        "may see them."
    )


def _filled_columns(rows: pa.Table) -> list[str]:
    return [column for column in rows.column_names if rows[column].null_count < len(rows)]


def _known_columns(client: Client, selection: SourceQuery, filled: Iterable[str]) -> list[str]:
    """Names to suggest: CluedIn has no list of the keys in use, so they come from the first records."""
    search = replace(search_columns(selection.query, RECORD_FIELDS, all_properties=True), page_size=_SAMPLE)
    sample = search.flatten(next(read_pages(client, search)).entries)
    return sorted({*filled, *_filled_columns(sample)}, key=lambda column: (column in RECORD_FIELDS, column))


def _absences(client: Client, columns: Iterable[str], known: Sequence[str]) -> list[str]:
    mapped = _mapped_columns(client, columns)
    return [
        mapped.get(column) or f"No record has '{column}'. {nearest_hint(column, known)}"
        for column in sorted(columns)
    ]


def _refuse_absent_edges(job: Job, filled: Collection[str]) -> None:
    for column, edge in _source_of(job).edges.items():
        if column not in filled:
            raise JobError(
                f"No record has an edge {edge.type} to a record of type {edge.to}, so '{column}' is empty. "
                "Check both under source.edges. An edge is read from the record at which it starts."
            )


def _refuse_mapped_columns(job: Job, client: Client, filled: Iterable[str]) -> None:
    if mapped := _mapped_columns(client, set(job.compared_columns).difference(filled)):
        raise JobError(*mapped.values())


def _mapped_columns(client: Client, empty_columns: Iterable[str]) -> dict[str, str]:
    """A message for each column that is empty because CluedIn stores its values under another key."""
    schema = read_schema(client)
    return {
        column: f"No record has '{column}', because CluedIn maps it to '{key.maps_to}'. Use that key."
        for column in sorted(empty_columns)
        if (key := schema.get(key_of(column))) and key.maps_to
    }


def _with_vocabulary(records: pd.DataFrame, client: Client) -> pd.DataFrame:
    schema = read_schema(client)
    keys = {column: key_of(column) for column in records.columns if column not in RECORD_FIELDS}
    if known := {column: schema[key] for column, key in keys.items() if key in schema}:
        records.attrs.update(vocabulary_attrs(known))
    return records


def _frame(rows: pa.Table, columns: Sequence[str], client: Client, selection: SourceQuery) -> pd.DataFrame:
    records = text_frame({column: rows[column] for column in dict.fromkeys((ID, *columns))})
    _leave_receipt(records, client, selection)
    return records


# The vocabulary keys that CluedIn lists at `/entity/schema`.


def read_schema(client: Client) -> dict[str, VocabularyKey]:
    """Every key, or none if the route does not answer. It gives only hints, so no run fails for it."""
    try:
        response = client.get("/entity/schema")
        listed = orjson.loads(response.content) if response.ok else None
    except (CluedInError, orjson.JSONDecodeError) as error:
        log.debug("The vocabulary keys cannot be read: %s", error)
        return {}
    entries = {
        key: entry
        for entry in (listed if isinstance(listed, list) else ())
        if isinstance(entry, dict) and (key := _text(entry.get("Key")))
    }
    mappings = {key: to for key, entry in entries.items() if (to := _key_name(entry.get("MapsToOtherKey")))}
    targets = {key: target for key in mappings if (target := _end_of_chain(key, mappings)) != key}
    sources = defaultdict(list)
    for key, target in targets.items():
        sources[target].append(key)
    # A type that comes as a number is dropped, because the order of CluedIn's types is not documented.
    return {
        key: VocabularyKey(_text(entry.get("DataType")), targets.get(key), tuple(sorted(sources[key])))
        for key, entry in entries.items()
    }


def _end_of_chain(key: str, mappings: Mapping[str, str]) -> str:
    seen = set()
    while key in mappings and key not in seen:
        seen.add(key)
        key = mappings[key]
    return key


def _key_name(mapped: object) -> str | None:
    """The key that a mapping points to, whether it is given as a name or as a whole entry."""
    return _text(mapped.get("Key") if isinstance(mapped, dict) else mapped)


def _text(value: object) -> str | None:
    return value if isinstance(value, str) and value else None


# The Modified Date that a record's sources gave it, in a CluedIn where writing a label moves that date.
#
# There, each such edit also stores a note: a digest of the record's data, and the date that it had. The note
# holds for as long as the data is the same. After a real change, CluedIn's own date is right again.


MODIFIED = "modifiedDate"
# Any job's label, under whichever key it chose.
_LABEL = re.compile(r"[\w.-]+\.[0-9a-f]{12}")


def source_date(entry: Entry) -> str | None:
    digest, _, date = str(properties_of(entry).get(DATE_NOTE) or "").partition(" ")
    return (date or None) if digest and digest == _digest(entry) else entry.get(MODIFIED)


def date_note(entry: Entry) -> str:
    return f"{_digest(entry)} {source_date(entry) or ''}".strip()


def has_only_moved(before: Entry, after: Entry) -> bool:
    return before.get(MODIFIED) != after.get(MODIFIED) and _digest(before) == _digest(after)


def _with_source_dates(rows: pa.Table, client: Client, source: SourceQuery) -> pa.Table:
    if MODIFIED not in rows.column_names:
        return rows
    narrowed = source.having(DATE_NOTE)
    query = has_property(DATE_NOTE) if narrowed == source.query else narrowed
    noted = read_completely(client, search_whole_records(query, source_date))
    places = pc.index_in(rows[ID], noted[ID].combine_chunks())
    dates = pc.if_else(places.is_valid(), noted["value"].take(places), rows[MODIFIED])
    return rows.set_column(rows.column_names.index(MODIFIED), MODIFIED, dates)


def search_whole_records(query: str, read: Callable[[Entry], str | None]) -> PagedSearch:
    """A search that gives each record's `id`, and as `value` what `read` makes of the record."""

    def table(entries: Sequence[Entry]) -> pa.Table:
        columns = {ID: [entry[ID] for entry in entries], "value": list(map(read, entries))}
        return pa.table({name: pa.array(values, TEXT) for name, values in columns.items()})

    search = search_columns(query, ["name", MODIFIED], all_properties=True)
    return replace(search, flatten=table, label="Reading dates")


def _digest(entry: Entry) -> str:
    data = {
        key: value
        for key, value in properties_of(entry).items()
        if value and key not in (DATE_NOTE, "attribute-type") and not _LABEL.fullmatch(str(value))
    }
    text = orjson.dumps([entry.get("name"), data], option=orjson.OPT_SORT_KEYS)
    return hashlib.blake2b(text, digest_size=6).hexdigest()
