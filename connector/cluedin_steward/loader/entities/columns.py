"""GraphQL entries -> columns of text."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import orjson
import pyarrow as pa

from cluedin_steward.columns.frames import ID, TEXT
from cluedin_steward.job.definition import SEVERAL_IDS
from cluedin_steward.loader.cell_text import empty_as_null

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


def ends_of_edges(entries: Sequence[Entry], alias: str) -> pa.Array:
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
