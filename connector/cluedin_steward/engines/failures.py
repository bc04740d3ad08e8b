"""Errors on a cluster: ours cross back unchanged, and an engine's are put in plain words."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from cluedin_steward.errors import StewardError
from cluedin_steward.progress import log

Outcome = TypeVar("Outcome")

_NAMED_CAUSE = re.compile(r"\b\w*(?:Error|Exception): .+")


def attempt(function: Callable[..., Outcome], *arguments: Any) -> Outcome | StewardError:
    """Run a task. Our own error is returned and not raised, or an engine would retry it and wrap it."""
    try:
        return function(*arguments)
    except StewardError as error:
        return error


def unwrap(attempted: Outcome | StewardError) -> Outcome:
    if isinstance(attempted, StewardError):
        raise attempted
    return attempted


@contextmanager
def explained_failures(engine: str) -> Iterator[None]:
    try:
        yield
    except StewardError:
        raise
    except Exception as error:
        log.debug("The %s engine failed", engine, exc_info=True)
        raise StewardError(
            f"The {engine} engine failed: {_root_cause(error)}. Check that the cluster is up, and that every "
            "worker has memory to spare and the same cluedin-steward installed; or run without an engine."
        ) from error


def _root_cause(error: Exception) -> str:
    """The first error that an engine's message names. Such messages quote whole stack traces."""
    named = _NAMED_CAUSE.search(str(error))
    cause = named[0] if named else f"{type(error).__name__}: {error}".splitlines()[0]
    return cause[:400].rstrip(".: ")
