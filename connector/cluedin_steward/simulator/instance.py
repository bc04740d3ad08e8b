"""One simulated CluedIn: its records, its server, and the means to look at and disturb them."""

import base64
import json
import secrets
import ssl
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, get_type_hints
from uuid import NAMESPACE_OID, uuid4, uuid5

import pandas as pd
from pydantic import NonNegativeInt, TypeAdapter, ValidationError

from cluedin_steward.columns.frames import ID, text_array
from cluedin_steward.disk.atomic import replacing
from cluedin_steward.errors import InputError, nearest_hint
from cluedin_steward.loader.entities.entries import RECORD_FIELDS, key_of
from cluedin_steward.simulator.http_server import Reply, Request, Route, Server, json_reply, refusal
from cluedin_steward.simulator.reading import answer_graphql
from cluedin_steward.simulator.store import SOURCE_DATES, Record, SearchIndex, Store, Writing
from cluedin_steward.simulator.switches import FAULTS, Fault, Scheduled, Switches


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
        login = {"user_email": _USER_EMAIL, "user_password": self.tokens.password}
        return {"org_url": self.url, "org_name": _ORG_NAME, **login}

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


# What `steward simulate` needs: switches and faults from text, and a context file.


_TIMING = {"route": Route | None, "after": NonNegativeInt, "times": NonNegativeInt | None}


def parse_switches(texts: Iterable[str]) -> dict[str, Any]:
    return _parse(texts, get_type_hints(Switches, include_extras=True))


def parse_fault(text: str) -> dict[str, Any]:
    """The arguments of `Simulator.fail`."""
    fault, *timing = text.split(",")
    return {"fault": fault.strip(), **_parse(timing, _TIMING)}


def write_context(simulator: Simulator, path: Path) -> None:
    if path.exists() and _USER_EMAIL.encode() not in path.read_bytes():
        raise InputError(f"{path} exists and is not the simulator's. Name another file with --context.")
    with replacing(path) as temporary:
        temporary.touch(mode=0o600)
        temporary.write_text(json.dumps(simulator.context, indent=2) + "\n", encoding="utf-8")


def _parse(texts: Iterable[str], types: Mapping[str, Any]) -> dict[str, Any]:
    parsed = {}
    for text in texts:
        name, _, value = (part.strip() for part in text.partition("="))
        if name not in types:
            raise InputError(f"There is no setting '{name}'. {nearest_hint(name, types)}")
        try:
            parsed[name] = TypeAdapter(types[name]).validate_python(None if value == "all" else value)
        except ValidationError as error:
            raise InputError(f"{name} cannot be '{value}'. {error.errors()[0]['msg']}.") from None
    return parsed


# The simulator's one account, and the tokens that it is given.


_ORG_NAME = "simulator"
_USER_EMAIL = "steward@simulator.example"
_LIFETIME = 3600


class Logins:
    def __init__(self, switches: Switches, issuer: str) -> None:
        self.password = secrets.token_urlsafe(12)
        self._switches, self._issuer = switches, issuer
        self._uses: Counter[str] = Counter()
        self._api_tokens: set[str] = set()
        self._refresh_tokens: set[str] = set()

    def new_api_token(self) -> str:
        token = self._new_token()
        self._api_tokens.add(token)
        return token

    def log_in(self, request: Request) -> Reply:
        form = request.body
        if form.get("client_id") != _ORG_NAME:
            return json_reply({"error": "invalid_client"}, 400)
        is_known = {
            "password": (form.get("username"), form.get("password")) == (_USER_EMAIL, self.password),
            "refresh_token": form.get("refresh_token") in self._refresh_tokens,
        }
        if not is_known.get(form.get("grant_type")):
            return json_reply(
                {"error": "invalid_grant", "error_description": "invalid_username_or_password"}, 400
            )
        token, refresh_token = self._new_token(), secrets.token_hex(16)
        self._uses[token] = 0
        self._refresh_tokens.add(refresh_token)
        return json_reply({"access_token": token, "refresh_token": refresh_token, "token_type": "Bearer"})

    def refuse(self, request: Request) -> Reply | None:
        """The reply to a request whose token is missing, unknown or used up."""
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        if token in self._api_tokens:
            return None
        if token in self._uses:
            self._uses[token] += 1
            if self._uses[token] <= (self._switches.token_uses or self._uses[token]):
                return None
        return refusal(401, "The token is missing, wrong or expired.")

    def revoke_all(self) -> None:
        self._uses.clear()
        self._api_tokens.clear()

    def _new_token(self) -> str:
        if self._switches.token == "opaque":
            return secrets.token_hex(24)
        claims = {
            "iss": self._issuer,
            "ClientId": _ORG_NAME,
            "OrganizationId": "00000000-0000-4000-8000-000000000001",
            "jti": str(uuid4()),
            "exp": int(time.time()) + _LIFETIME,
        }
        if self._switches.token == "base64url":
            claims["name"] = "Юлия 山田 ???>>>???"  # encodes to the two letters in which base64url differs
        parts = (b'{"alg":"HS256"}', json.dumps(claims, ensure_ascii=False).encode(), secrets.token_bytes(32))
        return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)
