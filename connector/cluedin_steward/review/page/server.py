"""Serves the review page on loopback, to the steward's own tabs and to nothing else."""

import logging
import secrets
import socket
import threading
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from flask import Blueprint, Flask, Response, abort, render_template, request
from pydantic import TypeAdapter, ValidationError
from werkzeug.serving import BaseWSGIServer, make_server

from cluedin_steward.clock import readable
from cluedin_steward.decisions.ledger import Ledger
from cluedin_steward.errors import InputError, StewardError
from cluedin_steward.progress import log
from cluedin_steward.publisher.reports.markup import asset, isolated
from cluedin_steward.review.page.card import MOST_LISTED
from cluedin_steward.review.page.desk import Desk
from cluedin_steward.review.page.findings import read_findings
from cluedin_steward.review.page.messages import Answered, FromTab, Look, Open, Picked, Stay, TakeBack, Undo
from cluedin_steward.review.page.screens import Screen, Screens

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
# Each is posted to the path of its name, and handled by the method of Screens of that name.
_MESSAGES = {
    "look": Look,
    "open": Open,
    "answer": Answered,
    "confirm": FromTab,
    "undo": Undo,
    "take_back": TakeBack,
    "stay": Stay,
    "pick": Picked,
    "save": FromTab,
}
_reader = cache(TypeAdapter)


def review_server(
    folder: Path, decisions: Path, port: int = 0, who: str = "", job_file: Path | None = None
) -> tuple[BaseWSGIServer, str]:
    """A server that is ready for `serve_forever`, and the page's address, which holds its secret."""
    findings = read_findings(folder)
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise InputError(f"Port {port} cannot be used: {error.strerror}. Choose another, or none.") from None
    with listener:
        # In the path and not in a cookie, which the browser would also send to other servers on this machine.
        secret = secrets.token_urlsafe(24)
        desk = Desk(findings, Ledger(decisions))
        log.info("Left to do: %s.", desk.left())
        app = create_app(desk, secret, who, job_file)
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        server = make_server(_LOOPBACK, port, app, threaded=True, fd=listener.fileno())
        return server, f"http://{_LOOPBACK}:{listener.getsockname()[1]}/{secret}/"


def create_app(desk: Desk, secret: str, who: str = "", job_file: Path | None = None) -> Flask:
    app = Flask(
        __name__, static_folder="assets", static_url_path=f"/{secret}/assets", template_folder="assets"
    )
    app.config["MAX_CONTENT_LENGTH"] = _MOST_BYTES_IN_A_REQUEST
    app.jinja_env.filters.update(isolated=isolated, readable=readable, count="{:,}".format)
    app.jinja_env.globals.update(name_of=desk.findings.name_of, most_listed=MOST_LISTED)
    app.register_blueprint(_routes(Screens(desk, who, job_file)), url_prefix=f"/{secret}")
    app.before_request(lambda: _refuse_strangers(secret))
    app.after_request(_add_headers)
    app.register_error_handler(StewardError, lambda error: ({"problem": str(error)}, 409))
    app.register_error_handler(OSError, lambda error: ({"problem": f"Nothing was saved: {error}."}, 507))
    return app


def _routes(screens: Screens) -> Blueprint:
    routes, desk = Blueprint("desk", __name__), screens.desk
    turn = threading.Lock()

    @routes.get("/")
    def page() -> str:
        return render_template(
            "review.html", findings=desk.findings, decisions=desk.ledger.path.name, who=screens.who
        )

    @routes.get("/steward.css")
    def shared_stylesheet() -> Response:
        return Response(asset("steward.css") + asset("cards.css"), mimetype="text/css")

    def reply(handler: Callable[[Any], Screen], reader: TypeAdapter) -> Screen:
        try:
            sent = reader.validate_python(request.get_json())
        except ValidationError:
            abort(400)
        with turn:
            return handler(sent)

    for name, message in _MESSAGES.items():
        routes.add_url_rule(
            f"/{name}", name, partial(reply, getattr(screens, name), _reader(message)), methods=["POST"]
        )
    return routes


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
