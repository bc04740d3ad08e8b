"""How the simulator can be made to differ: in what CluedIn's documentation leaves open, and by faults."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import orjson
from pydantic import NonNegativeInt, PositiveInt

from cluedin_steward.simulator.http_server import Reply, Request, Route, json_reply, refusal


@dataclass(slots=True)
class Switches:
    last_cursor: Literal["new", "null", "empty", "repeated"] = "new"
    """The cursor on the last page that has entries."""
    largest_page: PositiveInt = 10_000
    short_pages: bool = False
    """Every other page is half as long, without being the last."""
    oversized_page: Literal["clamp", "refuse"] = "clamp"
    total_cap: PositiveInt | None = None
    """`totalResults` is never more than this."""
    default_operator: Literal["or", "and"] = "or"
    subtypes_match: bool = False
    unset_keys: Literal["omitted", "null"] = "omitted"
    empty_properties: Literal["object", "null"] = "object"
    tag_shape: Literal["names", "objects", "text"] = "names"
    missing_record: Literal["null", "error", "vague_error"] = "null"
    merged_id: Literal["missing", "survivor"] = "missing"
    """What `entity(id)` gives for a record that was merged into another."""
    schema: Literal["listed", "forbidden", "missing"] = "listed"
    """What `/entity/schema` answers."""

    token: Literal["jwt", "base64url", "opaque"] = "jwt"
    token_uses: PositiveInt | None = None
    """A token from a login runs out after this many requests."""
    may_write: bool = True
    may_tag: bool = True
    """Whether the account has the Administration.Data claim, which tags and merges need."""
    needs_approval: bool = False

    batch_limit: PositiveInt | None = None
    batch_limit_refusal: Literal["too_large", "bad_request"] = "too_large"
    partial_batches: bool = False
    """A batch that fails with 404 is applied up to the missing record."""
    job_handle: Literal["object", "string", "none"] = "object"
    strips_tags: bool = False
    """A rule removes all of a record's tags after each edit."""
    edits_move_dates: bool = False
    """An edit sets the record's Modified Date to now."""
    index_lag: NonNegativeInt = 0
    """A change shows in search only after this many searches have begun without it."""

    queue_merges: bool = False
    """Merges wait for `Simulator.run_merges`."""
    empty_merge_body: Literal["accept", "refuse"] = "accept"
    merge_choices: Literal["apply", "ignore", "refuse"] = "apply"


# Things that go wrong, and when.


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
