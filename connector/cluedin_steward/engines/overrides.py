"""Settings that the engines read from the process rather than from arguments, changed for a while."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec


@contextmanager
def environment(**variables: str) -> Iterator[None]:
    """Set environment variables for a block. What an engine sets meanwhile is undone too."""
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)


@contextmanager
def own_signal_handlers() -> Iterator[None]:
    """Put back the handlers that an engine replaces as it starts, so that Ctrl-C and SIGTERM stop cleanly."""
    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        with suppress(ValueError):  # outside the main thread, where no engine can have set one
            for number, handler in before.items():
                signal.signal(number, handler or signal.SIG_DFL)


@contextmanager
def neutral_main() -> Iterator[None]:
    """Describe `__main__` as a module that is not to be imported again.

    Otherwise each worker that Dask spawns runs the user's script from the top; and PySpark takes a
    `__main__` with no file for a doctest, and ends the process.
    """
    main = sys.modules["__main__"]
    before = getattr(main, "__spec__", None)  # debuggers and some notebooks leave it out
    main.__spec__ = ModuleSpec("__main__", None)
    try:
        yield
    finally:
        main.__spec__ = before
