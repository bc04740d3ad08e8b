"""What the review page and the look-up service share: a web server, and the secrets that guard them."""

import os
import re
import secrets
import socket
import traceback
from typing import Any

from flask import Flask
from waitress import create_server, wasyncore
from werkzeug.exceptions import HTTPException, InternalServerError

from cluedin_steward.errors import InputError
from cluedin_steward.runtime.progress import log

LOOPBACK = "127.0.0.1"
# These characters stand in an address, a header and a proxy's settings as they are.
_SECRET = re.compile(r"[A-Za-z0-9._~+=-]{16,500}")
_HOW_TO_MAKE_ONE = 'python -c "import secrets; print(secrets.token_urlsafe())" makes one.'
# Above each application's own limit, so that its clearer refusal usually comes first.
_MOST_BYTES_RECEIVED = 16_000_000
# Well below the 1,024 open files that a process is usually allowed.
_MOST_CONNECTIONS = 500


class Server:
    """Listens from the moment that it is made, and answers while `serve_forever` runs."""

    def __init__(self, app: Flask, host: str, port: int, threads: int = 4) -> None:
        if not host.strip():  # A script's unset variable would otherwise mean every address.
            raise InputError("--host is empty. Name an address, such as 127.0.0.1.")
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            listener = socket.create_server((host, port), family=family)
        except (OSError, TypeError) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"Port {port} of {host} cannot be used: {cause}. Choose another.") from None
        self.address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        self._sockets: dict[int, Any] = {}
        self._waitress: Any = create_server(
            app,
            self._sockets,
            sockets=[listener],
            threads=threads,
            connection_limit=_MOST_CONNECTIONS,
            max_request_body_size=_MOST_BYTES_RECEIVED,
            asyncore_use_poll=True,
            clear_untrusted_proxy_headers=False,
            # Those lines name the request's path, which may hold a secret.
            log_socket_errors=False,
        )

    def serve_forever(self) -> None:
        """Returns after Ctrl-C or `shutdown`, once the requests that have begun are answered."""
        try:
            self._waitress.run()
        finally:
            self.close()

    def shutdown(self) -> None:
        """For another thread than the one that serves."""
        self._waitress.task_dispatcher.shutdown()
        self._waitress.trigger.pull_trigger(self.close)

    def close(self) -> None:
        self._waitress.task_dispatcher.shutdown()
        wasyncore.close_all(self._sockets)


def secret_in(variable: str, is_required: bool = False) -> str:
    """The secret in an environment variable, or nothing if that is not set."""
    secret = os.environ.get(variable, "").strip()
    if (is_required or variable in os.environ) and not _SECRET.fullmatch(secret):
        raise InputError(
            f"Set {variable} to a secret of at least 16 letters, digits or any of . _ ~ + = -. "
            + _HOW_TO_MAKE_ONE
        )
    return secret


def is_secret(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def as_http_error(error: Exception) -> HTTPException:
    """A fault is logged by its kind and place, because its message and the path may hold users' values."""
    if isinstance(error, HTTPException):
        return error
    place = traceback.extract_tb(error.__traceback__)[-1]
    log.error("A request failed with %s at %s:%s.", type(error).__name__, place.filename, place.lineno)
    return InternalServerError("The request failed. The server's log says where.")
