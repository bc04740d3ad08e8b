"""Which records a source selects, and the receipt that a complete load of them leaves in its frame.

The queries keep to the forms that CluedIn documents.
"""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any
from uuid import uuid4

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.api import Client
from cluedin_steward.api.context_file import Settings
from cluedin_steward.columns.frames import ID, TEXT, text_array
from cluedin_steward.errors import InputError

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
        return len(records) == self.records and _digest(records[ID]) == self.ids_digest


def leave_receipt(records: pd.DataFrame, client: Client, selection: SourceQuery) -> None:
    receipt = Receipt(
        url=client.settings.graphql_url,
        query=selection.query,
        entity_type=selection.entity_type,
        records=len(records),
        ids_digest=_digest(records[ID]),
        connection=_connections.setdefault(client.settings, uuid4().hex),
    )
    records.attrs[_ATTRIBUTE] = asdict(receipt)


def find_receipt(attrs: Mapping[str, Any]) -> Receipt | None:
    return Receipt(**attrs[_ATTRIBUTE]) if _ATTRIBUTE in attrs else None


def _digest(ids: pd.Series) -> str:
    texts = text_array(ids)
    if pc.any(pc.greater(texts[:-1], texts[1:])).as_py():  # CluedIn sends them in order
        texts = texts.take(pc.sort_indices(texts))
    ordered = pa.LargeListArray.from_arrays([0, len(texts)], texts)
    return hashlib.sha256(pc.binary_join(ordered, pa.scalar("\n", TEXT))[0].as_buffer()).hexdigest()
