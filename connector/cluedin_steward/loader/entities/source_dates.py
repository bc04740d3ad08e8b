"""The Modified Date that a record's sources gave it, in a CluedIn where writing a label moves that date.

There, each such edit also stores a note: a digest of the record's data, and the date that it had. The note
holds for as long as the data is the same. After a real change, CluedIn's own date is right again.
"""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import orjson
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.api import Client
from cluedin_steward.frames import ID, TEXT
from cluedin_steward.loader.entities.columns import DATE_NOTE, Entry, properties_of
from cluedin_steward.loader.entities.completeness import read_completely
from cluedin_steward.loader.entities.pages import PagedSearch, search_columns
from cluedin_steward.loader.entities.source_query import SourceQuery, has_property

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


def with_source_dates(rows: pa.Table, client: Client, source: SourceQuery) -> pa.Table:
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
