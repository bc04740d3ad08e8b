"""One request on the wire. Nothing that leaves this module holds a secret, or follows a redirect.

A request is retried after a temporary fault, with growing pauses.
"""

import random
import re
import time
from collections.abc import Callable
from email.utils import mktime_tz, parsedate_tz
from html import escape
from typing import Any, Literal, TypeVar
from urllib.parse import quote, quote_plus, urljoin, urlsplit

import requests
from requests import PreparedRequest, Response
from tenacity import RetryCallState, Retrying, retry_if_exception

from cluedin_steward.api.context_file import TIMEOUT_VARIABLE, Settings
from cluedin_steward.errors import CluedInError
from cluedin_steward.runtime.progress import log

Outcome = TypeVar("Outcome")
Sleep = Callable[[float], object]
# Only a request that was turned away is known to have had no effect.
Silence = Literal["turned_away", "timed_out", "failed"]

# Seconds of retrying: enough for a short outage, after which the scheduler should be told.
_PATIENCE = 45.0
_LONGEST_BACK_OFF = 10.0
# A server that asks for a longer pause is better tried again by the next run.
LONGEST_RETRY_AFTER = 120.0


class NoAnswerError(CluedInError):
    """No usable answer came. CluedIn may or may not have acted on the request."""

    def __init__(self, message: str, silence: Silence = "failed", retry_after: float = 0) -> None:
        super().__init__(message)
        self.silence = silence
        self.retry_after = retry_after


def with_retries(attempt: Callable[[], Outcome], sleep: Sleep, only: Silence | None = None) -> Outcome:
    """Try again after any NoAnswerError, or only after those of one kind."""
    retrying = Retrying(
        retry=retry_if_exception(
            lambda error: isinstance(error, NoAnswerError) and only in (None, error.silence)
        ),
        wait=_wait,
        stop=_is_out_of_patience,
        sleep=sleep,  # type: ignore[arg-type]
        before_sleep=_log_retry,
        retry_error_callback=_give_up,
    )
    return retrying(attempt)


def _retry_after_seconds(header: str | None) -> float:
    """The pause that a `Retry-After` header asks for, whether it holds seconds or a date."""
    try:
        return max(0.0, float(header or 0))
    except ValueError:
        date = parsedate_tz(header)
        return max(0.0, mktime_tz(date) - time.time()) if date else 0.0


def _fault(state: RetryCallState) -> NoAnswerError:
    fault = state.outcome and state.outcome.exception()
    assert isinstance(fault, NoAnswerError)
    return fault


def _wait(state: RetryCallState) -> float:
    back_off = min(_LONGEST_BACK_OFF, 0.25 * 2**state.attempt_number) * random.uniform(0.8, 1)
    return _fault(state).retry_after + back_off / 10 if _fault(state).retry_after else back_off


def _is_out_of_patience(state: RetryCallState) -> bool:
    if _fault(state).retry_after > LONGEST_RETRY_AFTER:
        return True
    # Even a time-out that is longer than our patience gets a second try.
    return state.attempt_number > 1 and max(state.seconds_since_start or 0, state.idle_for) >= _PATIENCE


def _log_retry(state: RetryCallState) -> None:
    log.info("%s Trying again in %.1f s.", _fault(state), state.next_action.sleep if state.next_action else 0)


def _give_up(state: RetryCallState) -> None:
    fault = _fault(state)
    if fault.retry_after > LONGEST_RETRY_AFTER:
        raise NoAnswerError(
            f"{fault} It asks for a pause of {fault.retry_after:,.0f} s. Run again after it.", fault.silence
        )
    raise NoAnswerError(
        f"{fault} Gave up after {state.attempt_number} tries. Check that CluedIn is up and that the "
        "context's address is right.",
        fault.silence,
    )


# A long time-out is for slow answers. A host that is up accepts a connection at once.
_CONNECT_TIMEOUT = 10.0
# Enough for a server's message, without a whole stack trace in the log.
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

    def request(
        self, method: str, url: str, token: str | None = None, is_write: bool = False, **request: Any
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
            pause = _retry_after_seconds(response.headers.get("Retry-After"))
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
