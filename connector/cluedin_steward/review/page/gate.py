"""Who may reach the review page: the steward's own tabs, or whoever a sign-in proxy has let through."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from flask import Request, Response, redirect

from cluedin_steward.web import LOOPBACK, is_secret

SECRET_HEADER = "X-Steward-Secret"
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
        if not (has_secret_in_path or is_secret(request.headers.get(SECRET_HEADER, ""), self.secret)):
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
    is_own_host = request.host.split(":")[0] in (LOOPBACK, "localhost")
    if has_secret_in_path and is_own_host and request.origin in (None, f"http://{request.host}"):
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
