"""One request on the wire. Nothing that leaves this module holds a secret, or follows a redirect."""

import re
from html import escape
from typing import Any
from urllib.parse import quote, quote_plus, urljoin, urlsplit

import requests
from requests import PreparedRequest, Response

from cluedin_steward.api.context_file import TIMEOUT_VARIABLE, Settings
from cluedin_steward.api.retries import NoAnswerError, Silence, retry_after_seconds
from cluedin_steward.errors import CluedInError
from cluedin_steward.progress import log

_CONNECT_TIMEOUT = 10.0
_LONGEST_QUOTE = 300
_SILENCES: dict[int, Silence] = {408: "timed_out", 429: "turned_away", 503: "turned_away", 504: "timed_out"}


class Transport:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._session = requests.Session()
        self._secrets: set[str] = set()
        self.keep_secret(settings.password)
        self.keep_secret(settings.token)
        if settings.verify_tls is False:
            log.warning("verify_tls is false, so anyone on the network path can read the login and the data.")

    def close(self) -> None:
        self._session.close()

    def keep_secret(self, secret: str | None) -> None:
        if secret:
            self._secrets.add(secret)

    def quote(self, text: str) -> str:
        """A server's words, made fit for a log: no secrets, one line, short."""
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = re.sub("".join(map(_any_spelling, secret)), "***", text)
        return re.sub(r"[\s\x00-\x1f\x7f]+", " ", text[:_LONGEST_QUOTE]).strip()

    def describe(self, response: Response) -> str:
        body = (
            "a web page" if is_web_page(response) else self.quote(response.content.decode(errors="replace"))
        )
        return f"HTTP {response.status_code}" + (f" ({body})" if body else "")

    def post(self, url: str, token: str | None = None, **request: Any) -> Response:
        return self._request("POST", url, token, **request)

    def get(self, url: str, token: str | None = None, **request: Any) -> Response:
        return self._request("GET", url, token, **request)

    def _request(
        self, method: str, url: str, token: str | None, is_write: bool = False, **request: Any
    ) -> Response:
        # Given as `auth`, because requests would otherwise put a login from ~/.netrc in the token's place.
        def authorize(prepared: PreparedRequest) -> PreparedRequest:
            if token:
                prepared.headers["Authorization"] = f"Bearer {token}"
            return prepared

        timeout = self._settings.write_timeout if is_write else self._settings.timeout
        try:
            response = self._session.request(
                method,
                url,
                auth=authorize,
                allow_redirects=False,
                timeout=(min(_CONNECT_TIMEOUT, timeout), timeout),
                verify=self._settings.verify_tls,
                **request,
            )
        except requests.RequestException as error:
            raise self._explained(error, urlsplit(url).netloc, timeout, is_write) from None
        log.debug("%s %s: %d in %.2f s", method, url, response.status_code, response.elapsed.total_seconds())
        if 300 <= response.status_code < 400:
            target = urlsplit(urljoin(url, response.headers.get("Location", "")))
            place = self.quote(f"{target.scheme}://{target.netloc.rpartition('@')[2]}{target.path}")
            raise CluedInError(
                f"{url} redirects to {place}, and a login is never sent on. Set org_url to CluedIn's own "
                "address, with no sign-in proxy before it."
            )
        return response

    def raise_passing_fault(self, response: Response) -> None:
        status = response.status_code
        if status in (408, 429) or status >= 500:
            pause = retry_after_seconds(response.headers.get("Retry-After"))
            raise NoAnswerError(
                f"CluedIn answered {self.describe(response)}.", _SILENCES.get(status, "failed"), pause
            )
        if response.ok and is_web_page(response):
            raise NoAnswerError(f"{response.url} gave a web page, such as a login page, in place of data.")

    def _explained(
        self, error: requests.RequestException, host: str, timeout: float, is_write: bool
    ) -> CluedInError:
        cause = self.quote(str(_root_cause(error)))
        if isinstance(error, requests.exceptions.SSLError) and re.search(r"(?i)certificate|x509|pem", cause):
            return CluedInError(
                f"The TLS certificate of {host} is not trusted: {cause}. Set verify_tls to the path of your "
                "CA file. Only `verify_tls: false` in a context file or dict turns the check off."
            )
        if isinstance(error, requests.ReadTimeout):
            remedy = f"more seconds in {TIMEOUT_VARIABLE}" + ("" if is_write else ", or a smaller page_size")
            return NoAnswerError(
                f"{host} did not answer in {timeout:g} s (a slow CluedIn needs {remedy}).", "timed_out"
            )
        return NoAnswerError(f"The connection to {host} failed: {cause}.")


def is_web_page(response: Response) -> bool:
    return response.content[:200].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")


def _any_spelling(letter: str) -> str:
    """A pattern for one letter of a secret, however it is escaped.

    Servers echo requests in their errors, escaped as in a form, JSON or HTML.
    """
    if letter.isascii() and letter.isalnum():
        return letter
    units = letter.encode("utf-16-be", "replace").hex(" ", 2).split()
    spellings = (
        "".join(f"\\u{unit}" for unit in units),
        f"\\{letter}",
        quote(letter, safe=""),
        quote_plus(letter),
        escape(letter),
        letter,
    )
    return f"(?i:{'|'.join(map(re.escape, dict.fromkeys(spellings)))})"


def _root_cause(error: BaseException) -> BaseException:
    while deeper := error.__cause__ or error.__context__:
        error = deeper
    return error
