"""A request and its reply, apart from HTTP."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import orjson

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
