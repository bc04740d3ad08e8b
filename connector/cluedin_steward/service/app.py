"""The service's routes, its key, and its refusals."""

import re
import threading
from pathlib import Path
from typing import Any

from anyascii import anyascii
from flask import Flask, Response, abort, g, request
from pydantic import TypeAdapter
from werkzeug.middleware.proxy_fix import ProxyFix

from cluedin_steward.errors import InputError
from cluedin_steward.lookup.record_index import RecordIndex
from cluedin_steward.runtime.progress import log
from cluedin_steward.runtime.web import Server, as_http_error, is_secret, secret_in
from cluedin_steward.service.live_index import IndexProcesses, LiveIndex, ServedIndex
from cluedin_steward.service.messages import MOST_BYTES, Enrich, LookUp, openapi_document, parsed
from cluedin_steward.service.reconciliation import reconciliation_routes

_OPEN_TO_ALL = ("health", "openapi")
# About a second of work, which is within the two seconds that CluedIn gives an enricher's script.
_MOST_WAITING = 250
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_CORS = {"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "Content-Type"}
_ADVICE = {
    404: "There is no such route. /openapi.json lists them.",
    405: "This route does not take that method. /openapi.json lists those that it does.",
    413: f"The body has over {MOST_BYTES:,} bytes. Send fewer or shorter values.",
}
_LOOK_UP, _ENRICH = TypeAdapter(LookUp), TypeAdapter(Enrich)


def look_up_server(path: Path, host: str, port: int, processes: int) -> Server:
    key = secret_in("STEWARD_API_KEY", is_required=True)
    served: ServedIndex
    if processes > 1:
        served = IndexProcesses(path, processes)
    else:
        (served := LiveIndex(path)).follow()
    log.info("Serving %s records. Press Ctrl-C to stop.", f"{served.run(len):,}")
    # With threads to spare, a refusal never waits behind the look-ups.
    return Server(create_app(served, key), host, port, threads=_MOST_WAITING + 8)


def create_app(served: ServedIndex, key: str) -> Flask:
    room = threading.Semaphore(_MOST_WAITING)
    app = Flask(__name__, static_folder=None, template_folder=".")
    app.config.update(MAX_CONTENT_LENGTH=MOST_BYTES, MAX_FORM_MEMORY_SIZE=MOST_BYTES)
    app.json.sort_keys = app.url_map.merge_slashes = False  # type: ignore[attr-defined]
    # A proxy's headers shape only the addresses in the manifest, which goes back to whoever sent them.
    app.wsgi_app = ProxyFix(app.wsgi_app, x_for=0, x_proto=1, x_host=1, x_prefix=1)  # type: ignore[method-assign]
    app.register_blueprint(reconciliation_routes(served))
    app.register_error_handler(Exception, _refusal)
    app.after_request(_add_headers)

    @app.before_request
    def admit() -> None:
        if request.endpoint in (None, *_OPEN_TO_ALL):
            return
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        in_path = (request.view_args or {}).get("key")
        if not is_secret(in_path or (token.strip() if scheme.lower() == "bearer" else ""), key):
            place = "in the path, as /reconcile/KEY" if in_path else "as Authorization: Bearer KEY"
            abort(401, f"The key is missing or wrong. Send it {place}.")
        g.has_room = room.acquire(blocking=False)
        if not g.has_room:
            abort(429, f"{_MOST_WAITING} requests are waiting already. Try again in a second.")

    @app.teardown_request
    def leave(error: BaseException | None) -> None:
        if g.pop("has_room", False):
            room.release()

    @app.get("/health")
    def health() -> dict[str, Any]:
        return {"status": "ok", "is_latest": served.is_latest}

    @app.get("/openapi.json")
    def openapi() -> dict[str, Any]:
        return openapi_document()

    @app.post("/look-up")
    def look_up() -> dict[str, Any]:
        sent = parsed(_LOOK_UP, request.get_data(), "The body")
        return {"candidates": served.run(RecordIndex.candidates, sent.record, sent.limit)}

    @app.post("/enrich")
    def enrich() -> list[dict[str, Any]]:
        return served.run(_enrichments, parsed(_ENRICH, request.get_data(), "The body"))

    return app


def _refusal(error: Exception) -> tuple[dict[str, str], int, dict[str, str]]:
    if isinstance(error, InputError):
        return {"status": "error", "error": str(error)}, 400, {}
    refused = as_http_error(error)
    status, is_stock = refused.code or 500, refused.description == type(refused).description
    headers = {name: value for name, value in refused.get_headers() if name == "Allow"}
    headers |= {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}.get(status, {})
    cause = (is_stock and _ADVICE.get(status)) or str(refused.description)
    return {"status": "error", "error": cause}, status, headers


def _add_headers(response: Response) -> Response:
    # The Reconciliation API must be open to every site. A key for the other routes belongs in no page.
    response.headers.update(_HEADERS | _CORS if request.path.startswith("/reconcile/") else _HEADERS)
    return response


# The reply that CluedIn's REST enricher reads.


# They become one property of the record, and an entity may have thousands.
_MOST_IDS = 100


def _enrichments(index: RecordIndex, sent: Enrich) -> list[dict[str, Any]]:
    """CluedIn writes every result onto the record, so there is one only for a match that has no equal."""
    if sent.properties is None and sent.record is None:
        raise InputError("The body has neither Properties nor a record. Send one of them.")
    record = {given.key: given.value for given in sent.properties or ()} | (sent.record or {})
    # The enricher leaves out the keys that a record lacks, and takes any status but 200 for a failure.
    candidates = index.candidates(record, 2, may_be_empty=True)
    matches = [found for found in candidates if found["action"] == "match"]
    if not matches or (matches[1:] and matches[1]["score"] >= matches[0]["score"]):
        return []
    best = matches[0]
    data = {
        "entityId": best["entity_id"],
        "ids": ", ".join(best["ids"][:_MOST_IDS]),
        "reason": best["reason"],
    }
    for key, value in zip(_keys(list(best["values"])), best["values"].values(), strict=True):
        data |= {f"golden.{key}": value} if value else {}
    # Under a prefix of their own, the values replace none of the record's.
    return [
        {"Data": {f"steward.{key}": text for key, text in data.items()}, "Score": round(100 * best["score"])}
    ]


def _keys(columns: list[str]) -> list[str]:
    """CluedIn keeps only a key's letters, digits and dots. Columns that would then clash are numbered."""
    keys: dict[str, str] = {}
    for column in columns:
        words = re.sub(r"[^A-Za-z0-9.]+(\w?)", lambda gap: gap[1].upper(), anyascii(column).strip("_ "))
        key = ".".join(filter(None, words.split("."))) or "value"
        numbered = (f"{key}{number}" for number in range(2, len(columns) + 2))
        key = next(name for name in (key, *numbered) if name.lower() not in keys)
        keys[key.lower()] = key
    return list(keys.values())
