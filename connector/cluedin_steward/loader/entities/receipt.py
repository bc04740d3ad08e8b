"""What a complete load leaves in its frame's `attrs`, so that labels are only written from one."""

import hashlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any
from uuid import uuid4

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.api import Client
from cluedin_steward.api.context_file import Settings
from cluedin_steward.frames import ID, TEXT, text_array
from cluedin_steward.loader.entities.source_query import SourceQuery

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
