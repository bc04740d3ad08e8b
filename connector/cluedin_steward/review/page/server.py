"""Serves the review page on loopback, to the steward's own tabs and to nothing else."""

import logging
import secrets
import socket
import threading
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

from flask import Blueprint, Flask, Response, abort, render_template, request
from pydantic import TypeAdapter, ValidationError
from werkzeug.serving import BaseWSGIServer, make_server

from cluedin_steward.decisions.ledger import Ledger
from cluedin_steward.errors import InputError, StewardError
from cluedin_steward.publisher.reports.markup import asset, isolated
from cluedin_steward.review.page.card import card_of
from cluedin_steward.review.page.desk import Answer, Case, Desk, Filter
from cluedin_steward.review.page.findings import read_findings

_LOOPBACK = "127.0.0.1"
_MOST_BYTES_IN_A_REQUEST = 10_000_000
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


@dataclass(frozen=True)
class _Look:
    filter: Filter = field(default_factory=Filter)
    start: int = 0
    way: Literal["on", "back", "stay"] = "on"


@dataclass(frozen=True)
class _Answered:
    case: Case
    answer: Answer
    leaving: list[str] = field(default_factory=list)
    filter: Filter = field(default_factory=Filter)


@dataclass(frozen=True)
class _Undo:
    step: int
    filter: Filter = field(default_factory=Filter)


Message = TypeVar("Message")
_READERS: dict[type, TypeAdapter] = {kind: TypeAdapter(kind) for kind in (_Look, _Answered, _Undo)}


def review_server(folder: Path, decisions: Path, port: int = 0) -> tuple[BaseWSGIServer, str]:
    """A server that is ready for `serve_forever`, and the page's address, which holds its secret."""
    findings = read_findings(folder)
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise InputError(f"Port {port} cannot be used: {error.strerror}. Choose another, or none.") from None
    with listener:
        # In the path and not in a cookie, which the browser would also send to other servers on this machine.
        secret = secrets.token_urlsafe(24)
        app = create_app(Desk(findings, Ledger(decisions)), secret)
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        server = make_server(_LOOPBACK, port, app, threaded=True, fd=listener.fileno())
        return server, f"http://{_LOOPBACK}:{listener.getsockname()[1]}/{secret}/"


def create_app(desk: Desk, secret: str) -> Flask:
    app = Flask(
        __name__, static_folder="assets", static_url_path=f"/{secret}/assets", template_folder="assets"
    )
    app.config["MAX_CONTENT_LENGTH"] = _MOST_BYTES_IN_A_REQUEST
    app.jinja_env.filters.update(isolated=isolated, count="{:,}".format)
    app.register_blueprint(_routes(desk), url_prefix=f"/{secret}")
    app.before_request(lambda: _refuse_strangers(secret))
    app.after_request(_add_headers)
    app.register_error_handler(StewardError, lambda error: ({"problem": str(error)}, 409))
    app.register_error_handler(OSError, lambda error: ({"problem": f"Nothing was saved: {error}."}, 507))
    return app


def _routes(desk: Desk) -> Blueprint:
    routes = Blueprint("desk", __name__)
    turn = threading.Lock()

    @routes.get("/")
    def page() -> str:
        return render_template("review.html", findings=desk.findings, decisions=desk.ledger.path.name)

    @routes.get("/steward.css")
    def shared_stylesheet() -> Response:
        return Response(asset("steward.css"), mimetype="text/css")

    @routes.post("/look")
    def look() -> dict[str, Any]:
        sent = _read(_Look)
        with turn:
            desk.refresh()
            if sent.way == "stay" and 0 <= sent.start < desk.findings.count:
                return _screen(desk, desk.case(sent.start), sent.filter)
            return _screen(desk, desk.find(sent.filter, sent.start, sent.way == "back"), sent.filter)

    @routes.post("/answer")
    def answer() -> dict[str, Any]:
        sent = _read(_Answered)
        with turn:
            step = desk.answer(sent.case, sent.answer, sent.leaving)
            return {
                **_screen(desk, desk.after(sent.case, sent.answer, sent.filter), sent.filter),
                "step": step,
            }

    @routes.post("/undo")
    def undo() -> dict[str, Any]:
        sent = _read(_Undo)
        with turn:
            return _screen(desk, desk.undo(sent.step), sent.filter)

    return routes


def _screen(desk: Desk, case: Case | None, chosen: Filter) -> dict[str, Any]:
    counts = desk.counts(chosen)
    if case is None:
        return {
            "case": None,
            "counts": counts,
            "html": render_template("empty.html", chosen=chosen, counts=counts),
        }
    return {
        "case": asdict(case),
        "counts": counts,
        "html": render_template("card.html", **card_of(desk, case)),
    }


def _read(kind: type[Message]) -> Message:
    try:
        return _READERS[kind].validate_python(request.get_json())
    except ValidationError:
        abort(400)


def _refuse_strangers(secret: str) -> None:
    # Another site can point its name at this machine, but the browser still tells its Host and Origin.
    is_own_host = request.host.split(":")[0] in (_LOOPBACK, "localhost")
    is_own_origin = request.origin in (None, f"http://{request.host}")
    has_secret = secrets.compare_digest(request.path.split("/")[1].encode(), secret.encode())
    if not (is_own_host and is_own_origin and has_secret):
        abort(403, "Open the whole address that `steward review` printed. It is new at every start.")


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response
