"""The simulator's one account, and the tokens that it is given."""

import base64
import json
import secrets
import time
from collections import Counter
from uuid import uuid4

from cluedin_steward.simulator.exchange import Reply, Request, json_reply, refusal
from cluedin_steward.simulator.switches import Switches

ORG_NAME = "simulator"
USER_EMAIL = "steward@simulator.example"
_LIFETIME = 3600


class Logins:
    def __init__(self, switches: Switches, issuer: str) -> None:
        self.password = secrets.token_urlsafe(12)
        self._switches, self._issuer = switches, issuer
        self._uses: Counter[str] = Counter()
        self._api_tokens: set[str] = set()
        self._refresh_tokens: set[str] = set()

    def new_api_token(self) -> str:
        token = self._new_token()
        self._api_tokens.add(token)
        return token

    def log_in(self, request: Request) -> Reply:
        form = request.body
        if form.get("client_id") != ORG_NAME:
            return json_reply({"error": "invalid_client"}, 400)
        is_known = {
            "password": (form.get("username"), form.get("password")) == (USER_EMAIL, self.password),
            "refresh_token": form.get("refresh_token") in self._refresh_tokens,
        }
        if not is_known.get(form.get("grant_type")):
            return json_reply(
                {"error": "invalid_grant", "error_description": "invalid_username_or_password"}, 400
            )
        token, refresh_token = self._new_token(), secrets.token_hex(16)
        self._uses[token] = 0
        self._refresh_tokens.add(refresh_token)
        return json_reply({"access_token": token, "refresh_token": refresh_token, "token_type": "Bearer"})

    def refuse(self, request: Request) -> Reply | None:
        """The reply to a request whose token is missing, unknown or used up."""
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        if token in self._api_tokens:
            return None
        if token in self._uses:
            self._uses[token] += 1
            if self._uses[token] <= (self._switches.token_uses or self._uses[token]):
                return None
        return refusal(401, "The token is missing, wrong or expired.")

    def revoke_all(self) -> None:
        self._uses.clear()
        self._api_tokens.clear()

    def _new_token(self) -> str:
        if self._switches.token == "opaque":
            return secrets.token_hex(24)
        claims = {
            "iss": self._issuer,
            "ClientId": ORG_NAME,
            "OrganizationId": "00000000-0000-4000-8000-000000000001",
            "jti": str(uuid4()),
            "exp": int(time.time()) + _LIFETIME,
        }
        if self._switches.token == "base64url":
            claims["name"] = "Юлия 山田 ???>>>???"  # encodes to the two letters in which base64url differs
        parts = (b'{"alg":"HS256"}', json.dumps(claims, ensure_ascii=False).encode(), secrets.token_bytes(32))
        return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)
