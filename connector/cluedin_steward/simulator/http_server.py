"""HTTP on loopback, with keep-alive and gzip."""

import gzip
import re
import socket
import ssl
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import Any, Literal
from urllib.parse import parse_qsl, urlsplit

import orjson

from cluedin_steward.errors import InputError

Route = Literal["login", "search", "entity", "schema", "modify", "merge", "other"]


@dataclass
class Request:
    route: Route
    path: str
    params: Mapping[str, str]
    headers: Mapping[str, str] = field(repr=False)
    body: Any = field(repr=False)
    """The JSON or the form, parsed; None if it is neither."""
    connection: int
    """Requests that shared a connection share this number."""
    status: int | None = None


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict)
    cut: Literal["before", "midway"] | None = None
    """Where the connection is dropped."""
    stalls: bool = False
    """Nothing is sent until the caller gives up."""


def json_reply(content: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Reply:
    return Reply(status, orjson.dumps(content), {"Content-Type": "application/json", **(headers or {})})


def refusal(status: int, message: str) -> Reply:
    return json_reply({"message": message}, status)


_LARGEST_BODY = 64_000_000
_SMALLEST_GZIPPED = 1000
_MODIFY = "/api/api/v1/entityModification/ModifyEntityPropertiesByEntityId"
_SCHEMA = "/api/api/entity/schema"
_ROUTES: dict[str, Route] = {
    "/auth/connect/token": "login",
    "/api/api/graphql": "search",
    "/public/api/v1/graphql": "search",
    _SCHEMA: "schema",
    _MODIFY: "modify",
    _MODIFY + "s": "modify",
    "/api/api/v1/entity/mergeEntities": "merge",
}


class Server(ThreadingHTTPServer):
    def __init__(self, answer: Callable[[Request], Reply], port: int, tls: ssl.SSLContext | None) -> None:
        self.answer = answer
        self.connections: set[socket.socket] = set()
        self.connection_numbers = count(1)
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise InputError(f"Cannot listen on port {port}: {error.strerror}. Choose another.") from None
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def stop(self) -> None:
        self.shutdown()
        self.server_close()
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def handle_error(self, request: Any, client_address: Any) -> None:
        # A caller that hangs up, or distrusts the certificate, is nothing to report.
        if not isinstance(sys.exc_info()[1], OSError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def handle(self) -> None:
        self._number = next(self.server.connection_numbers)
        self.server.connections.add(self.connection)
        try:
            super().handle()
        finally:
            self.server.connections.discard(self.connection)

    def log_message(self, format: str, *args: Any) -> None:
        """`Simulator.requests` is the log."""

    def do_GET(self) -> None:
        if urlsplit(self.path).path == _SCHEMA:
            self._send(self.server.answer(self._request(b"")))
        else:
            self._send(refusal(405, "This is the CluedIn simulator. It has no pages to show."))

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "0")
        if length.isdecimal() and int(length) <= _LARGEST_BODY:
            self._send(self.server.answer(self._request(self.rfile.read(int(length)))))
        else:
            self._send(refusal(413, "The body is too large."))
            self.close_connection = True

    def _request(self, content: bytes) -> Request:
        # Not `self.path`, from which a doubled leading slash has been taken.
        url = urlsplit("//host" + self.requestline.split()[1])
        route = _ROUTES.get(url.path, "other")
        body = dict(parse_qsl(content.decode(errors="replace"))) if route == "login" else _json(content)
        if (
            route == "search"
            and isinstance(body, dict)
            and re.search(r"\bentity\s*\(", str(body.get("query")))
        ):
            route = "entity"
        headers = {name.lower(): value for name, value in self.headers.items()}
        return Request(route, url.path, dict(parse_qsl(url.query)), headers, body, self._number)

    def _send(self, reply: Reply) -> None:
        if reply.stalls:
            self.rfile.read(1)
        if reply.stalls or reply.cut:
            self.close_connection = True
            if reply.cut != "midway":
                return
        body, headers = reply.body, dict(reply.headers)
        if len(body) >= _SMALLEST_GZIPPED and "gzip" in self.headers.get("Accept-Encoding", ""):
            body, headers["Content-Encoding"] = gzip.compress(body, compresslevel=1), "gzip"
        self.send_response(reply.status)
        for name, value in {**headers, "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if reply.cut else body)


def _json(content: bytes) -> Any:
    try:
        return orjson.loads(content)
    except orjson.JSONDecodeError:
        return None
