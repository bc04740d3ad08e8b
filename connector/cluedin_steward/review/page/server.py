"""Serves the review page."""

import mimetypes
import re
import secrets
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from flask import Flask, Response, abort, render_template, request
from pydantic import TypeAdapter, ValidationError

from cluedin_steward.clock import readable
from cluedin_steward.decisions.ledger import Ledger
from cluedin_steward.errors import InputError, StewardError
from cluedin_steward.progress import log
from cluedin_steward.publisher.reports.markup import asset, isolated
from cluedin_steward.review.page.card import MOST_LISTED
from cluedin_steward.review.page.desk import Desk
from cluedin_steward.review.page.findings import read_findings
from cluedin_steward.review.page.gate import Gate, signed_in
from cluedin_steward.review.page.latest_run import LatestRun
from cluedin_steward.review.page.messages import Answered, FromTab, Look, Open, Picked, Stay, TakeBack, Undo
from cluedin_steward.review.page.screens import Screen
from cluedin_steward.web import LOOPBACK, Server, as_http_error, secret_in

_PROXY_SECRET = "STEWARD_PROXY_SECRET"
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
    "by_company": FromTab,
    "by_site": FromTab,
}
_reader = cache(TypeAdapter)


def review_server(
    folder: Path,
    decisions: Path,
    port: int = 0,
    who: str = "",
    job_file: Path | None = None,
    user_header: str | None = None,
    host: str = LOOPBACK,
) -> tuple[Server, str]:
    """A server that is ready for `serve_forever`, and the page's address, with any secret that is new."""
    if user_header is None and host != LOOPBACK:
        raise InputError("Only a page behind a sign-in proxy may leave this machine. Add --user-header.")
    if user_header is not None and not re.fullmatch("[A-Za-z0-9-]+", user_header):
        raise InputError("--user-header takes a name of letters, digits and hyphens, such as X-Remote-User.")
    if user_header and who:
        raise InputError("With --user-header the proxy names each steward. Leave --as out.")
    lasting = secret_in(_PROXY_SECRET) if user_header else ""
    # In the path and not in a cookie, which the browser would also send to other servers on this machine.
    secret = lasting or secrets.token_urlsafe(24)
    desk = Desk(read_findings(folder), Ledger(decisions))
    server = Server(create_app(desk, secret, who, job_file, user_header or ""), host, port)
    log.info("Left to do: %s.", desk.left())
    return server, f"{server.address}/" if lasting else f"{server.address}/{secret}/"


def create_app(
    desk: Desk, secret: str, who: str = "", job_file: Path | None = None, user_header: str = ""
) -> Flask:
    run, decisions = LatestRun(desk, job_file), desk.ledger.path.name
    # Python would take these from the Windows registry, where they may be plain text, which browsers refuse.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app = Flask(__name__, static_folder="assets", template_folder="assets")
    app.wsgi_app = Gate(app.wsgi_app, secret, user_header)  # type: ignore[method-assign]
    app.config["MAX_CONTENT_LENGTH"] = _MOST_BYTES_IN_A_REQUEST
    app.jinja_env.filters.update(isolated=isolated, readable=readable, count="{:,}".format)
    app.jinja_env.globals.update(
        name_of=lambda record: run.screens.desk.findings.name_of(record), most_listed=MOST_LISTED
    )
    app.after_request(_add_headers)
    app.register_error_handler(StewardError, lambda error: ({"problem": str(error)}, 409))
    app.register_error_handler(OSError, lambda error: ({"problem": f"Nothing was saved: {error}."}, 507))
    app.register_error_handler(Exception, as_http_error)

    @app.get("/")
    def page() -> str:
        return render_template(
            "review.html",
            findings=run.screens.desk.findings,
            decisions=decisions,
            who=who.strip(),
            signed_in=signed_in(request),
        )

    @app.get("/steward.css")
    def shared_stylesheet() -> Response:
        return Response(asset("steward.css") + asset("cards.css"), mimetype="text/css")

    def reply(handler: str, reader: TypeAdapter) -> Screen:
        try:
            sent = reader.validate_python(request.get_json())
        except (ValidationError, RecursionError):
            abort(400)
        name = signed_in(request)
        return run.reply(handler, replace(sent, who=name or sent.who, is_signed_in=bool(name)))

    for name, message in _MESSAGES.items():
        app.add_url_rule(f"/{name}", name, partial(reply, name, _reader(message)), methods=["POST"])
    return app


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response
