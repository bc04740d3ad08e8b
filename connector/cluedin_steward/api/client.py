"""The one client through which everything reaches CluedIn."""

import base64
import json
import time
from collections.abc import Mapping
from typing import Any

import orjson
from requests import Response

from cluedin_steward.api.context_file import ContextLike, Settings, read_settings
from cluedin_steward.api.transport import NoAnswerError, Sleep, Transport, is_web_page, with_retries
from cluedin_steward.errors import CluedInError

_HEADERS = {"Content-Type": "application/json", "Accept": "application/json"}


class RefusedQueryError(CluedInError):
    """The reply was a refusal, or held `errors`. Any data beside them is partial, and is dropped."""

    def __init__(self, said: str, remedy: str = "Check the job's source, or run again later.") -> None:
        super().__init__(said, remedy)
        self.said = said

    def __str__(self) -> str:
        return "CluedIn did not answer the query: {}. {}".format(*self.args)


class Client:
    """Keeps its connection open between requests. Close it, or use it in a `with` block."""

    def __init__(self, settings: Settings, sleep: Sleep | None = None) -> None:
        self.settings = settings
        self.sleep = sleep or time.sleep
        self._transport = Transport(settings)
        self._login = Login(settings, self._transport)

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    def graphql(self, document: str, variables: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """The `data` of a reply that holds no errors."""
        body = {"query": document, "variables": variables or {}}
        reply = with_retries(lambda: self._graphql_reply(body), self.sleep)
        if errors := reply.get("errors"):
            raise RefusedQueryError(self._transport.quote(_messages(errors)).rstrip("."))
        if not isinstance(reply.get("data"), dict):
            raise CluedInError("CluedIn's reply holds neither data nor an error. Run again later.")
        return reply["data"]

    def get(self, path: str) -> Response:
        """GET `{api_url}{path}`, once."""
        return self._send("GET", self.settings.api_url + path)

    def post(self, path: str, body: object) -> Response:
        """POST JSON to `{api_url}{path}`, again only if it was turned away. Refusals (4xx) are returned."""
        return with_retries(lambda: self.post_once(path, body), self.sleep, only="turned_away")

    def post_once(self, path: str, body: object, params: Mapping[str, str] | None = None) -> Response:
        """The same with no second try: any passing fault is a NoAnswerError."""
        url = self.settings.api_url + path
        return self._send("POST", url, data=orjson.dumps(body), params=params, is_write=True)

    def describe(self, response: Response) -> str:
        """The status and the start of the body, with no secret in it."""
        return self._transport.describe(response)

    def _graphql_reply(self, body: object) -> dict[str, Any]:
        response = self._send("POST", self.settings.graphql_url, data=orjson.dumps(body))
        if not response.ok:
            remedy = {
                400: "Check the job's source.",
                403: "The account needs permission to search these records.",
            }.get(response.status_code, f"Check that {response.url} is CluedIn's GraphQL address.")
            raise RefusedQueryError(self.describe(response), remedy)
        try:
            reply = orjson.loads(response.content)
        except orjson.JSONDecodeError:
            raise NoAnswerError("CluedIn's reply was cut short, or is not JSON.") from None
        return reply if isinstance(reply, dict) else {}

    def _send(self, method: str, url: str, **request: Any) -> Response:
        def send() -> Response:
            return self._transport.request(method, url, self._login.token(), headers=_HEADERS, **request)

        response = send()
        # A request whose token was refused did nothing, so even a merge can go again.
        if self._login.is_refused_by(response) and self._login.forget():
            response = send()
        if self._login.is_refused_by(response):
            raise self._login.refusal(response)
        if response.ok and is_web_page(response):
            self._login.forget()  # a gateway may show its login page once the token has run out
        self._transport.raise_passing_fault(response)
        return response


def connect(context: ContextLike | Client = None) -> Client:
    """A client for a `cluedin.Context`, a dict, or a context file: by default the one in CLUEDIN_CONTEXT.

    Nothing is sent until the first request. A client is returned as it is.
    """
    return context if isinstance(context, Client) else Client(read_settings(context))


def is_held_for_approval(response: Response) -> bool:
    """Whether the reply says that the request waits for approval.

    Any other 202 only means that the work is queued.
    """
    return (
        response.ok and response.headers.get("X-CluedIn-SentForPowerAutomateApproval", "").lower() == "true"
    )


def _messages(errors: object) -> str:
    listed = errors if isinstance(errors, list) else [errors]
    return "; ".join(
        str(error.get("message", error) if isinstance(error, dict) else error) for error in listed
    )


class Login:
    """The token: given in the context, or got with the password and renewed when it runs out."""

    def __init__(self, settings: Settings, transport: Transport) -> None:
        self._settings = settings
        self._transport = transport
        self._token = settings.token

    def token(self) -> str:
        if self._token is None:
            self._token = self._log_in()
        return self._token

    def forget(self) -> bool:
        """Drop the token if the password can get another, and say whether it did."""
        if self._settings.can_log_in:
            self._token = None
        return self._settings.can_log_in

    def is_refused_by(self, response: Response) -> bool:
        return response.status_code == 401 or (response.status_code == 403 and _has_expired(self.token()))

    def refusal(self, response: Response) -> CluedInError:
        remedy = (
            "The login itself worked, so check that auth_url and api_url belong to the same CluedIn."
            if self._settings.can_log_in
            else "access_token is wrong, expired or revoked. Put a new one in the context, or add user_email "
            "and user_password so that it can be renewed."
        )
        return CluedInError(f"CluedIn refused the token: {self._transport.describe(response)}. {remedy}")

    def _log_in(self) -> str:
        form = {
            "grant_type": "password",
            "username": self._settings.user_email,
            "password": self._settings.password,
            "client_id": self._settings.org_name,
        }
        response = self._transport.request("POST", f"{self._settings.auth_url}/connect/token", data=form)
        self._transport.raise_passing_fault(response)
        if not response.ok:
            raise CluedInError(
                f"CluedIn refused the login: {self._transport.describe(response)}. "
                f"Check {_settings_to_check(response)} in the context."
            )
        try:
            token = response.json()["access_token"].strip()
        except (ValueError, LookupError, TypeError, AttributeError):
            token = None
        if not token:
            raise CluedInError(f"The reply from {response.url} has no access_token. Check auth_url.")
        self._transport.keep_secret(token)
        return token


def _settings_to_check(refusal: Response) -> str:
    if b"invalid_client" in refusal.content:
        return "org_name"
    if refusal.status_code in (404, 405):
        return "org_url, or auth_url (which ends in /auth),"
    return "user_email and user_password"


def _has_expired(token: str) -> bool:
    """Whether the token's own `exp` claim has passed. A token with no such claim has not expired."""
    try:
        claims = json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))
        return float(claims["exp"]) <= time.time()
    except (ValueError, LookupError, TypeError):
        return False
