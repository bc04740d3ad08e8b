"""Rows as GraphQL entries.

graphql-core is too slow to resolve each of a million entries. So it resolves one stand-in, whose every
field gives its own name. What comes back says which fields were chosen, under which aliases, and the
real entries are built from that a column at a time.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from cluedin_steward.simulator.query_strings import code_of
from cluedin_steward.simulator.store import EDITED, SOURCE_DATES, USUAL_DATE, SearchIndex
from cluedin_steward.simulator.switches import Switches

_DATES = ("discoveryDate", "createdDate", "modifiedDate", "lastProcessedDate", "sortDate")
_FIELDS = (
    "id",
    "name",
    "displayName",
    "description",
    "entityType",
    "originEntityCode",
    "codes",
    "tags",
    *_DATES,
)

STAND_IN = {
    **{field: field for field in _FIELDS},
    "properties": lambda info, propertyNames=None: {"keys": propertyNames},
    "edges": {
        "outgoingOfType": lambda info, entityType, edgeType: {"entries": [{"id": (edgeType, entityType)}]}
    },
}


def build_entries(
    chosen: Mapping[str, Any], index: SearchIndex, rows: Sequence[int], switches: Switches
) -> list[dict]:
    entries: list[dict] = [{} for _ in rows]
    for alias, field in chosen.items():
        if isinstance(field, dict) and list(field) == ["keys"]:
            values = _properties(index, rows, field["keys"], switches)
        elif isinstance(field, dict):
            values = [{name: _ends(ends, index, row) for name, ends in field.items()} for row in rows]
        else:
            values = _field(index, rows, field, switches)
        for entry, value in zip(entries, values, strict=True):
            entry[alias] = value
    return entries


def _field(index: SearchIndex, rows: Sequence[int], field: str, switches: Switches) -> list[Any]:
    if column := {"id": index.ids, "name": index.names, "entityType": index.types}.get(field):
        return [column[row] for row in rows]
    if field == "originEntityCode":
        return [code_of(index, row) for row in rows]
    if field == "codes":
        return [[code_of(index, row)] for row in rows]
    if field == "tags":
        return [_shaped(index.tags[row], switches) for row in rows]
    if field in _DATES:
        return [_date(index.dates.get(row), field) for row in rows]
    return [None if field in _FIELDS else field] * len(rows)  # what is no field is __typename


def _ends(chosen: Mapping[str, Any], index: SearchIndex, row: int) -> dict | None:
    """Null, and no empty list, if the record has no such edge."""
    ((entries, (end,)),) = chosen.items()
    ((alias, sort),) = end.items()
    ids = index.edges.get((index.ids[row], *sort))
    return {entries: [{alias: id} for id in ids]} if ids else None


def _date(own: Mapping[str, str] | None, field: str) -> str | None:
    if not own or field == "lastProcessedDate":
        return USUAL_DATE
    if EDITED in own and field in ("modifiedDate", "sortDate"):
        return own[EDITED]
    if field == "sortDate":
        return next(own[name] for name in SOURCE_DATES if name in own)
    return own.get(field, min(own.values()) if field == "discoveryDate" else None)


def _shaped(tags: Sequence[str], switches: Switches) -> object:
    if switches.tag_shape == "objects":
        return [{"name": tag} for tag in tags] or None
    return ", ".join(tags) if switches.tag_shape == "text" else tags


def _properties(
    index: SearchIndex, rows: Sequence[int], keys: list[str] | None, switches: Switches
) -> list[Any]:
    objects: list[dict[str, str | None]] = [{"attribute-type": "/Metadata/KeyValue"} for _ in rows]
    shows_unset = bool(keys) and switches.unset_keys == "null"
    for key in keys or index.properties:
        wire_key, column = f"property-{key}", index.properties.get(key)
        for properties, row in zip(objects, rows, strict=True):
            if (value := column and column[row]) or shows_unset:
                properties[wire_key] = value or None
    if switches.empty_properties == "null":
        return [properties if len(properties) > 1 else None for properties in objects]
    return objects
