"""Where CluedIn is and how to log in, read from a context in the SDK's format."""

import json
import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import urlsplit

from cluedin import Context

from cluedin_steward.disk.user_files import decode, read_bytes, without_code_fence
from cluedin_steward.errors import InputError, nearest_hint

ContextLike: TypeAlias = Context | Mapping[str, Any] | str | os.PathLike[str] | None

CONTEXT_VARIABLE = "CLUEDIN_CONTEXT"
TIMEOUT_VARIABLE = "STEWARD_TIMEOUT_SECONDS"
# In seconds. A request that hangs is then tried again, and does not hold up the night.
_DEFAULT_TIMEOUT = 30.0
# A write that is given up on may still be applied, so it is worth a longer wait than a read.
_WRITE_TIMEOUT_FACTOR = 10
# Far more than any context. It keeps a file of records, named by mistake, from being read whole.
_LARGEST_FILE = 1_000_000
_ADDRESS_KEYS = ("protocol", "domain", "org_name", "org_url", "auth_url", "api_url", "gql_api_url")
_LOGIN_KEYS = ("user_email", "user_password", "access_token")
_UNUSED_KEYS = ("gql_url", "gql_org_url", "public_api_url")
_KEYS = (*_ADDRESS_KEYS, *_LOGIN_KEYS, "verify_tls")


@dataclass(frozen=True)
class Settings:
    auth_url: str
    api_url: str
    graphql_url: str
    org_name: str | None
    user_email: str | None
    password: str | None = field(repr=False)
    token: str | None = field(repr=False)
    verify_tls: bool | str
    timeout: float

    @property
    def write_timeout(self) -> float:
        return _WRITE_TIMEOUT_FACTOR * self.timeout

    @property
    def can_log_in(self) -> bool:
        return bool(self.user_email and self.password)


def read_settings(context: ContextLike = None) -> Settings:
    if isinstance(context, Context):
        # The SDK turns a CA file, 1 or "yes" into False, so False here does not prove a wish for no check.
        given = {key: getattr(context, key) for key in _KEYS} | {"verify_tls": context.verify_tls or True}
        return _checked(given, "The context", Path())
    if isinstance(context, Mapping):
        return _checked(context, "The context", Path())
    path = _context_path(context)
    return _checked(_read_file(path), str(path), path.parent)


def _context_path(given: object) -> Path:
    if not isinstance(given, str | os.PathLike | None):
        raise InputError("context= takes a cluedin.Context, a dict, or the path of a JSON file.")
    text = os.environ.get(CONTEXT_VARIABLE, "") if given is None else os.fspath(given)
    setting = CONTEXT_VARIABLE if given is None else "context="
    if not text.strip():
        raise InputError(
            f"{setting} is not set. Set it to the path of a JSON file with org_name, domain, and either "
            "access_token or user_email and user_password. `steward simulate` writes one to try."
        )
    # What is not a path may be the secret itself, so it is never repeated.
    if "{" in text or text.startswith("eyJ"):
        raise InputError(f"{setting} must be the path of a JSON file, not the file's content or a token.")
    return Path(text.strip().strip('"')).expanduser()


def _read_file(path: Path) -> Mapping[str, Any]:
    try:
        keys = json.loads(without_code_fence(decode(read_bytes(path, _LARGEST_FILE), path)) or "null")
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}:{error.lineno}: the context is not valid JSON ({error.msg}, column {error.colno}). "
            "Use straight double quotes, double each backslash, and leave out comments and a last comma."
        ) from None
    except RecursionError:
        keys = None
    if not isinstance(keys, dict):
        raise InputError(f'{path}: the context must be one JSON object, such as {{"org_name": "acme", ...}}.')
    return keys


def _checked(given: Mapping[str, Any], place: str, folder: Path) -> Settings:
    keys = {str(key).strip().lower(): value for key, value in given.items()}
    texts = {key: _text(key, keys.get(key), place) for key in (*_ADDRESS_KEYS, *_LOGIN_KEYS)}
    if problem := _what_is_lacking(texts):
        unknown = [key for key in keys if key not in (*_KEYS, *_UNUSED_KEYS)]
        hints = "".join(f" '{key}' is no context key. {nearest_hint(key, _KEYS)}" for key in unknown[:3])
        raise InputError(f"{place}: {problem}{hints}")
    # The SDK only works out the URLs. It never sees the token, which it may fail to decode.
    urls = Context.from_dict({key: text.rstrip("/") for key in _ADDRESS_KEYS if (text := texts[key])})
    return Settings(
        auth_url=_url(urls.auth_url, place),
        api_url=_url(urls.api_url, place),
        graphql_url=_url(urls.gql_api_url, place),
        org_name=texts["org_name"],
        user_email=texts["user_email"],
        password=texts["user_password"],
        token=_token(texts["access_token"], place),
        verify_tls=_verify_tls(keys.get("verify_tls"), place, folder),
        timeout=_timeout(),
    )


def _text(key: str, value: object, place: str) -> str | None:
    if value is None:
        return None
    if not isinstance(value, str):
        raise InputError(f"{place}: {key} must be text. Put it in double quotes.")
    return (value if key == "user_password" else value.strip()) or None


def _what_is_lacking(texts: Mapping[str, str | None]) -> str | None:
    logs_in = texts["user_email"] and texts["user_password"]
    has_host = texts["org_url"] or (texts["org_name"] and texts["domain"])
    has_each_url = texts["api_url"] and (texts["auth_url"] or not logs_in)
    # An SDK Context made without an address holds URLs with the word None in their host.
    has_blanks = re.search(r"//None\.|\.None/", texts["api_url"] or "")
    if has_blanks or not (has_host or has_each_url):
        return "there is no address. Set org_name and domain, or org_url."
    if not (logs_in or texts["access_token"]):
        return "there is no login. Set access_token, or user_email and user_password."
    return None


def _url(url: str, place: str) -> str:
    try:
        parts = urlsplit(url)
        is_plain = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        is_plain = is_plain and not re.search(r"[@\s?#]|://", url.partition("://")[2])
    except ValueError:
        is_plain = False
    if not is_plain:
        raise InputError(
            f"{place}: the address is not a plain URL. org_url looks like https://acme.example.com, with no "
            "user or password in it; domain looks like example.com."
        )
    return url


def _token(text: str | None, place: str) -> str | None:
    token = text and re.sub(r"(?i)^bearer\s+", "", text)
    if token and not re.fullmatch(r"[!-~]+", token):
        raise InputError(f"{place}: access_token holds spaces or odd characters. Copy it again, on one line.")
    return token


def _verify_tls(value: object, place: str, folder: Path) -> bool | str:
    word = str(value).strip()
    if word.lower() == "false":
        return False
    if word.lower() in ("true", "none", "", "1", "yes"):
        return True
    authority = folder / Path(word).expanduser()
    if not authority.exists():
        raise InputError(
            f"{place}: verify_tls must be true, false or the path of a CA file. There is no {authority}."
        )
    return str(authority.resolve())


def _timeout() -> float:
    try:
        seconds = float(os.environ.get(TIMEOUT_VARIABLE) or _DEFAULT_TIMEOUT)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds <= 86_400:
        raise InputError(f"{TIMEOUT_VARIABLE} must be a number of seconds, such as 120.")
    return seconds
