"""The token: given in the context, or got with the password and renewed when it runs out."""

import base64
import json
import time

from requests import Response

from cluedin_steward.api.context_file import Settings
from cluedin_steward.api.transport import Transport
from cluedin_steward.errors import CluedInError


class Login:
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
        response = self._transport.post(f"{self._settings.auth_url}/connect/token", data=form)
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
