"""One simulated CluedIn: its records, its server, and the means to look at and disturb them."""

import ssl
import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any
from uuid import NAMESPACE_OID, uuid5

import pandas as pd

from cluedin_steward.errors import InputError, nearest_hint
from cluedin_steward.frames import ID, text_array
from cluedin_steward.loader.entities.columns import RECORD_FIELDS, key_of
from cluedin_steward.simulator.exchange import Reply, Request, Route, refusal
from cluedin_steward.simulator.faults import FAULTS, Fault, Scheduled
from cluedin_steward.simulator.http_server import Server
from cluedin_steward.simulator.logins import ORG_NAME, USER_EMAIL, Logins
from cluedin_steward.simulator.reading import answer_graphql
from cluedin_steward.simulator.store import SOURCE_DATES, Record, SearchIndex, Store
from cluedin_steward.simulator.switches import Switches
from cluedin_steward.simulator.writing import Writing


class Simulator:
    """Serves a frame on a free loopback port, until its `with` block ends.

    The columns `id`, `name` and the `SOURCE_DATES` are the record's own, and the others are its properties.
    Without `id`, records get GUIDs. Further keywords set `Switches`, which may be changed while it runs.
    """

    def __init__(
        self,
        records: pd.DataFrame,
        entity_type: str = "/Customer",
        *,
        port: int = 0,
        tls: ssl.SSLContext | None = None,
        **switches: Any,
    ) -> None:
        self.entity_type = entity_type
        self.switches = Switches(**switches)
        self.requests: list[Request] = []
        self.before_request: Callable[[Request], object] = lambda request: None
        """Called as each request arrives: the place to change records in the middle of a load or write."""
        self._lock = threading.RLock()
        self._faults: list[Scheduled] = []
        self._store = Store(_index_of(records, entity_type), self.switches)
        self._writing = Writing(self._store, self.switches)
        with self._lock:
            self._server = Server(self._receive, port, tls)
            self.url = self._server.url
            self.tokens = Logins(self.switches, self.url)

    def __enter__(self) -> "Simulator":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._server.stop()

    @property
    def context(self) -> dict[str, Any]:
        """A context that logs in with a password."""
        login = {"user_email": USER_EMAIL, "user_password": self.tokens.password}
        return {"org_url": self.url, "org_name": ORG_NAME, **login}

    @property
    def held(self) -> list[Request]:
        """The requests that wait for approval."""
        return self._writing.held

    def requests_to(self, route: Route) -> list[Request]:
        return [request for request in self.requests if request.route == route]

    def fail(
        self, fault: str | Fault, route: Route | None = "search", after: int = 0, times: int | None = 1
    ) -> None:
        """Let `after` requests on the route (None: any) pass, then spoil the next `times` (None: all)."""
        if isinstance(fault, str) and fault not in FAULTS:
            raise InputError(f"There is no fault '{fault}'. {nearest_hint(fault, FAULTS)}")
        self._faults.append(
            Scheduled(FAULTS[fault] if isinstance(fault, str) else fault, route, after, times)
        )

    def heal(self) -> None:
        """Cancel the faults that are still to come."""
        self._faults = []

    def record(self, id: str) -> Record | None:
        with self._lock:
            return self._store.get(id)

    def records(self) -> dict[str, Record]:
        """A copy of every record as it is now, whatever search shows."""
        with self._lock:
            return {id: record for id in self._store.ids() if (record := self._store.get(id))}

    def values(self, key: str) -> dict[str, str]:
        """The value of one property, for each record that has it."""
        return {
            id: record.properties[key] for id, record in self.records().items() if key in record.properties
        }

    def put(
        self,
        id: str,
        properties: Mapping[str, str | None] | None = None,
        *,
        tags: Iterable[str] | None = None,
        entity_type: str | None = None,
        modified: str | None = None,
    ) -> None:
        """Add or change a record. A property given as None is removed. `modified` is the source's date."""
        with self._lock:
            record = self._store.get(id) or Record(id, self.entity_type)
            values = {
                key: value for key, value in {**record.properties, **(properties or {})}.items() if value
            }
            record = replace(record, properties=values, entity_type=entity_type or record.entity_type)
            if modified:
                dates = {name: date for name, date in record.dates.items() if name in SOURCE_DATES}
                record.dates = dates | {"modifiedDate": modified}
            self._store.put(id, record if tags is None else replace(record, tags=list(tags)))

    def link(self, id: str, edge_type: str, to_type: str, *to_ids: str) -> None:
        """Set the ids that a record's edges of one type lead to. Those records need not be here."""
        with self._lock:
            self._store.index.edges[id, edge_type, to_type] = list(to_ids)

    def define_key(self, key: str, data_type: str = "Text", maps_to: str | None = None) -> None:
        """Add a vocabulary key, or change one. Later edits of a mapped key are stored under `maps_to`."""
        with self._lock:
            self._store.vocabularies.define(key, data_type, maps_to)

    def delete(self, *ids: str) -> None:
        with self._lock:
            for id in ids:
                self._store.put(id, None)

    def catch_up(self) -> None:
        """Let a lagging index show every change."""
        with self._lock:
            self._store.catch_up()

    def run_merges(self) -> None:
        with self._lock:
            self._writing.run_merges()

    def undo_merge(self, survivor: str) -> None:
        """Put the records of the last merge into this one back as they were."""
        with self._lock:
            self._writing.undo_merge(survivor)

    def _receive(self, request: Request) -> Reply:
        with self._lock:
            self.requests.append(request)
            self.before_request(request)
            due = [scheduled.fault for scheduled in self._faults if scheduled.strikes(request)]
            reply = due[0](request, self._answer) if due else self._answer(request)
            request.status = None if reply.stalls or reply.cut else reply.status
            return reply

    def _answer(self, request: Request) -> Reply:
        if request.route == "other":
            return refusal(404, "There is no such route.")
        if request.route == "login":
            return self.tokens.log_in(request)
        if unauthorized := self.tokens.refuse(request):
            return unauthorized
        if request.route == "schema":
            return self._store.vocabularies.answer(self.switches)
        if request.route == "modify":
            return self._writing.modify(request)
        if request.route == "merge":
            return self._writing.merge(request)
        return answer_graphql(request.body, self._store, self.switches)


def _index_of(records: pd.DataFrame, entity_type: str) -> SearchIndex:
    columns = {
        str(name): text_array(values).to_numpy(zero_copy_only=False).tolist()
        for name, values in records.items()
    }
    ids = columns.get(ID) or [str(uuid5(NAMESPACE_OID, str(row))) for row in range(len(records))]
    properties = {key_of(name): values for name, values in columns.items() if name not in RECORD_FIELDS}
    index = SearchIndex(ids, entity_type, columns.get("name") or [None] * len(ids), properties)
    for name in columns.keys() & SOURCE_DATES:
        for row, date in enumerate(columns[name]):
            if date:
                index.dates.setdefault(row, {})[name] = date
    return index
