"""An engine's errors in plain words, and the check that a worker runs the driver's code."""

import pickle
import re
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from cluedin_steward.errors import InputError, StewardError
from cluedin_steward.runtime.installation import source_digest
from cluedin_steward.runtime.progress import log

_NAMED_CAUSE = re.compile(r"\b\w*(?:Error|Exception): .+")
_OTHER_VERSION = re.compile(r"A worker on \S+ has (?:no|another version of) cluedin-steward")


def for_workers(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, refusing to run where the package differs. Other code might quietly find other groups."""
    expected, pickled = source_digest(), pickle.dumps(function, pickle.HIGHEST_PROTOCOL)

    # Engines send an inner function whole, so this also runs on a worker that has none of our code.
    def checked(*arguments: Any) -> Any:
        try:
            # Imported here, or the worker would need our code merely to unpickle this function.
            from cluedin_steward.runtime.installation import source_digest as own_digest

            is_same = own_digest() == expected
        except ImportError:
            is_same = False
        if not is_same:
            which = "another version of" if find_spec("cluedin_steward") else "no"
            raise RuntimeError(f"A worker on {socket.gethostname()} has {which} cluedin-steward")
        return pickle.loads(pickled)(*arguments)

    return checked


@contextmanager
def explained_failures(engine: str) -> Iterator[None]:
    try:
        yield
    except StewardError:
        raise
    except Exception as error:
        log.debug("The %s engine failed", engine, exc_info=True)
        if other_version := _OTHER_VERSION.search(str(error)):
            raise InputError(
                f"{other_version[0]}. Install the very one that the driver has on every worker, and restart "
                "the workers."
            ) from None
        raise StewardError(
            f"The {engine} engine failed: {_root_cause(error)}. Check that the cluster is up, and that every "
            "worker has memory to spare and the same libraries installed; or run without an engine."
        ) from error


def _root_cause(error: Exception) -> str:
    """The first error that an engine's message names. Such messages quote whole stack traces."""
    named = _NAMED_CAUSE.search(str(error))
    cause = named[0] if named else f"{type(error).__name__}: {error}".splitlines()[0]
    return cause[:400].rstrip(".: ")
