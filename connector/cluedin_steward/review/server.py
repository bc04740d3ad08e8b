"""Serves the review page."""

import gc
import mimetypes
import re
import secrets
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from flask import Flask, Request, Response, abort, redirect, render_template, request
from pydantic import TypeAdapter, ValidationError

from cluedin_steward.decisions.ledger import Ledger
from cluedin_steward.errors import InputError, StewardError
from cluedin_steward.publisher.reports.markup import asset, isolated
from cluedin_steward.review.card import MOST_LISTED
from cluedin_steward.review.findings import read_findings
from cluedin_steward.review.screens import (
    Answered,
    FromTab,
    Look,
    Open,
    Picked,
    Screen,
    Screens,
    Stay,
    TakeBack,
    Undo,
)
from cluedin_steward.review.session import ReviewSession
from cluedin_steward.runtime.progress import log
from cluedin_steward.runtime.web import LOOPBACK, Server, as_http_error, is_secret, secret_in
from cluedin_steward.runtime.wording import readable

_PROXY_SECRET = "STEWARD_PROXY_SECRET"
# An answer lists the ids of its whole group.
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
    session = ReviewSession(read_findings(folder), Ledger(decisions))
    server = Server(create_app(session, secret, who, job_file, user_header or ""), host, port)
    log.info("Left to do: %s.", session.left())
    return server, f"{server.address}/" if lasting else f"{server.address}/{secret}/"


def create_app(
    session: ReviewSession, secret: str, who: str = "", job_file: Path | None = None, user_header: str = ""
) -> Flask:
    run, decisions = LatestRun(session, job_file), session.ledger.path.name
    # Python would take these from the Windows registry, where they may be plain text, which browsers refuse.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app = Flask(__name__, static_folder="assets", template_folder="assets")
    app.wsgi_app = Gate(app.wsgi_app, secret, user_header)  # type: ignore[method-assign]
    app.config["MAX_CONTENT_LENGTH"] = _MOST_BYTES_IN_A_REQUEST
    app.jinja_env.filters.update(isolated=isolated, readable=readable, count="{:,}".format)
    app.jinja_env.globals.update(
        name_of=lambda record: run.screens.session.findings.name_of(record), most_listed=MOST_LISTED
    )
    app.after_request(_add_headers)
    app.register_error_handler(StewardError, lambda error: ({"problem": str(error)}, 409))
    app.register_error_handler(OSError, lambda error: ({"problem": f"Nothing was saved: {error}."}, 507))
    app.register_error_handler(Exception, as_http_error)

    @app.get("/")
    def page() -> str:
        return render_template(
            "review.html",
            findings=run.screens.session.findings,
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


# Who may reach the review page: the steward's own tabs, or whoever a sign-in proxy has let through.


_SECRET_HEADER = "X-Steward-Secret"
_SIGNED_IN = "steward.signed_in"
# The page's links are relative, so the end of a path names the route, whatever prefix a proxy leaves on it.
_ROUTE = re.compile(r"(/assets(?=/.))?/[^/]*$")
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Gate:
    """WSGI middleware. The secret goes no further, so that no reply or error can show it."""

    app: Callable[..., Iterable[bytes]]
    secret: str
    user_header: str = ""

    def __call__(self, environ: dict[str, Any], start_response: Callable[..., Any]) -> Iterable[bytes]:
        request = Request(environ, populate_request=False)
        is_in_path = is_secret(request.path.split("/")[1], self.secret)
        if refusal := (self._proxy_refusal if self.user_header else _local_refusal)(request, is_in_path):
            return Response(refusal, 403, mimetype="text/plain")(environ, start_response)
        if not self.user_header and request.path.count("/") == 1:
            return redirect(f"{request.path}/")(environ, start_response)
        route = _ROUTE.search(request.path.removeprefix(f"/{self.secret}") or "/")
        inner = {"PATH_INFO": route[0] if route and route[0].isascii() else "/missing", "SCRIPT_NAME": ""}
        return self.app(environ | inner | {_SIGNED_IN: self._name_in(request)}, start_response)

    def _proxy_refusal(self, request: Request, has_secret_in_path: bool) -> str:
        if not (has_secret_in_path or is_secret(request.headers.get(_SECRET_HEADER, ""), self.secret)):
            return "This request lacks the sign-in proxy's secret. Open the page at the proxy's address."
        if not 0 < len(self._name_in(request)) <= _LONGEST_NAME:
            return f"The sign-in proxy sent no name of 1 to {_LONGEST_NAME} characters in {self.user_header}."
        if request.method == "POST" and _is_from_another_site(request):
            return "This request came from another site, or the proxy does not pass on the Host header."
        return ""

    def _name_in(self, request: Request) -> str:
        name = request.headers.get(self.user_header, "")
        with suppress(UnicodeError):  # WSGI reads headers as Latin-1, but most proxies send UTF-8.
            name = name.encode("latin-1").decode()
        return " ".join(name.split())


def signed_in(request: Request) -> str:
    """The name that the proxy vouches for. Empty if there is no proxy."""
    return request.environ[_SIGNED_IN]


def _local_refusal(request: Request, has_secret_in_path: bool) -> str:
    # Another site can point its name at this machine, but the browser still tells its Host and Origin.
    is_loopback = request.host.split(":")[0] in (LOOPBACK, "localhost")
    if has_secret_in_path and is_loopback and request.origin in (None, f"http://{request.host}"):
        return ""
    return "Open the whole address that `steward review` printed. It is new at every start."


def _is_from_another_site(request: Request) -> bool:
    """A browser also signs the requests of other sites in. Only over HTTPS does it say whose they are."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site != "same-origin"
    host = request.headers.get("X-Forwarded-Host", request.host).partition(",")[0]
    try:
        origin, served = urlsplit(request.origin or f"//{host}"), urlsplit(f"//{host}")
        return origin.hostname != served.hostname or served.port not in (None, origin.port, 80, 443)
    except ValueError:
        return True


# Takes up each new run of the output folder while the page is open, and carries the tabs over to it.


_CHANGED = "These records are no longer as you saw them, so nothing was saved. Here is the case as it is now."
_GONE = "These records are no longer one case, so nothing was saved. Here is the next."


class LatestRun:
    def __init__(self, session: ReviewSession, job_file: Path | None = None) -> None:
        self.screens, self._job_file = Screens(session, job_file), job_file
        self._lock, self._next_try, self._trouble = threading.Lock(), 0.0, ""

    def reply(self, handler: str, sent: FromTab) -> Screen:
        """`handler` names a method of Screens."""
        with self._lock:
            if self._take_up_a_newer_run() and gc.get_freeze_count():
                # The command keeps the run from the collector, which alone can free the old one.
                gc.unfreeze()
                gc.collect()
                gc.freeze()
            screens, findings = self.screens, self.screens.session.findings
            is_current = sent.session_id in ("", screens.session_id)
            screen = getattr(screens, handler)(sent) if is_current else _carried_over(screens, handler, sent)
            notice, started = "", readable(findings.started)
            if self._trouble:
                notice = f"This is the run of {started}. {self._trouble}"
            elif sent.session_id and not sent.session_id.startswith(findings.run_key):
                notice = f"A newer run has arrived, of {started}. Your answers still count."
            return screen | {"notice": notice}

    def _take_up_a_newer_run(self) -> bool:
        old = self.screens.session
        if not old.findings.is_superseded or (start := time.monotonic()) < self._next_try:
            return False
        try:
            session = ReviewSession(read_findings(old.findings.folder), old.ledger)
        except (InputError, OSError) as error:
            if self._trouble != (trouble := f"A newer one cannot be shown yet. {error}"):
                log.warning("The newer run cannot be shown yet. %s", error)
            # Reading a large run is slow, so trying again may take only a tenth of the stewards' time.
            self._trouble, self._next_try = trouble, start + 10 * (time.monotonic() - start)
            return False
        session.undo_log.take_over(
            old.undo_log, lambda question: session.question_of(old.records_of(question))
        )
        self.screens, self._trouble = Screens(session, self._job_file), ""
        log.info("Took up the run of %s. Left to do: %s.", readable(session.findings.started), session.left())
        return True


def _carried_over(screens: Screens, handler: str, sent: FromTab) -> Screen:
    """The tab's numbers are of another run or start. Its answer holds if the records are as they were."""
    session = screens.session
    if sent.filter.rule not in session.findings.rules:
        sent = replace(sent, filter=replace(sent.filter, rule=""))
    if isinstance(sent, Look):
        sent = replace(sent, start=None)
    elif isinstance(sent, Stay):
        sent = replace(sent, question=None)
    elif isinstance(sent, Open):
        sent = replace(sent, question=session.question_of(sent.records))
    elif isinstance(sent, Answered | Picked):
        records = sent.case.records
        question = session.question_of(records)
        if question is None or sent.case.values_seen != session.case(question, records).values_seen:
            tab = {name: getattr(sent, name) for name in FromTab.__dataclass_fields__}
            screen = screens.open(Open(**tab, question=question, records=[] if question is None else records))
            return screen | {"problem": _GONE if question is None else _CHANGED}
        sent = replace(sent, case=replace(sent.case, question=question))
    return getattr(screens, handler)(sent)
