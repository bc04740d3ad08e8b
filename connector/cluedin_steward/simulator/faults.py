"""Things that go wrong, and when."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import orjson

from cluedin_steward.simulator.exchange import Reply, Request, Route, json_reply, refusal

Answer = Callable[[Request], Reply]
Fault = Callable[[Request, Answer], Reply]
"""Gives the reply to a request. It takes effect only if the fault passes it to the normal answer."""

_HTML = {"Content-Type": "text/html"}
_ERRORS = [{"message": "A shard failed."}]


@dataclass
class Scheduled:
    fault: Fault
    route: Route | None
    after: int
    times: int | None

    def strikes(self, request: Request) -> bool:
        """Whether this fault spoils the request. It also counts the requests on its route."""
        if self.route not in (None, request.route):
            return False
        self.after -= 1
        return self.after < 0 and (self.times is None or -self.after <= self.times)


def _instead(reply: Reply) -> Fault:
    return lambda request, answer: reply


def _afterwards(reply: Reply) -> Fault:
    def fault(request: Request, answer: Answer) -> Reply:
        answer(request)
        return reply

    return fault


def _in_search(change: Callable[[dict[str, Any]], dict[str, Any]], **beside: object) -> Fault:
    def fault(request: Request, answer: Answer) -> Reply:
        reply = answer(request)
        if request.route != "search" or reply.status != 200:
            return reply
        found = (orjson.loads(reply.body)["data"] or {}).get("search")
        return json_reply({"data": {"search": found | change(found)}, **beside}) if found else reply

    return fault


def _with_cursor(request: Request, cursor: object) -> Request:
    return replace(request, body=request.body | {"variables": request.body["variables"] | {"cursor": cursor}})


def _first_page_again(request: Request, answer: Answer) -> Reply:
    return answer(_with_cursor(request, None) if request.route == "search" else request)


def _skip_page(request: Request, answer: Answer) -> Reply:
    reply = answer(request)
    if request.route != "search" or reply.status != 200:
        return reply
    return answer(_with_cursor(request, orjson.loads(reply.body)["data"]["search"]["cursor"]))


def _half_a_batch(request: Request, answer: Answer) -> Reply:
    if request.route == "modify" and isinstance(request.body, list):
        answer(replace(request, body=request.body[: len(request.body) // 2]))
    return refusal(500, "The batch failed part of the way through.")


FAULTS: dict[str, Fault] = {
    "throttled": _instead(Reply(429, headers={"Retry-After": "1"})),
    "server_error": _instead(refusal(500, "Something failed.")),
    "unavailable": _instead(Reply(503)),
    "gateway_page": _instead(Reply(502, b"<html><h1>502 Bad Gateway</h1></html>", _HTML)),
    "login_page": _instead(Reply(200, b"<!DOCTYPE html><html><form>Sign in</form></html>", _HTML)),
    "redirect": _instead(Reply(302, headers={"Location": "/signin"})),
    "unauthorized": _instead(refusal(401, "The token has expired.")),
    "forbidden": _instead(refusal(403, "The account lacks a claim.")),
    "not_found": _instead(refusal(404, "Nothing is here.")),
    "dropped": _instead(Reply(cut="before")),
    "cut_short": lambda request, answer: replace(answer(request), cut="midway"),
    "stalled": _instead(Reply(stalls=True)),
    "applied_then_dropped": _afterwards(Reply(cut="before")),
    "applied_then_stalled": _afterwards(Reply(stalls=True)),
    "applied_then_504": _afterwards(Reply(504)),
    "half_applied": _half_a_batch,
    "accepted_but_lost": _instead(Reply(200)),
    "errors": _instead(json_reply({"errors": _ERRORS})),
    "errors_beside_data": _in_search(lambda found: {}, errors=_ERRORS),
    "null_data": _instead(json_reply({"data": None})),
    "null_search": _instead(json_reply({"data": {"search": None}})),
    "null_entries": _in_search(lambda found: {"entries": None}),
    "null_record": _in_search(lambda found: {"entries": [*found["entries"][1:], None]}),
    "repeated_page": _first_page_again,
    "skipped_page": _skip_page,
    "early_end": _in_search(lambda found: {"entries": []}),
    "lost_cursor": _in_search(lambda found: {"cursor": None}),
    "no_records": _in_search(lambda found: {"entries": [], "totalResults": 0}),
}
