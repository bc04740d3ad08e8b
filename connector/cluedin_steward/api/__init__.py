"""CLUEDIN_CONTEXT, login, and one HTTP client with retries."""

from cluedin_steward.api.client import Client, RefusedQueryError, connect, is_held_for_approval
from cluedin_steward.api.context_file import ContextLike
from cluedin_steward.api.transport import NoAnswerError

__all__ = ["Client", "ContextLike", "NoAnswerError", "RefusedQueryError", "connect", "is_held_for_approval"]
