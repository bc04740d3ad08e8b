"""Compiles the kernels of a first scored run on the other cores, as one process compiles one at a time.

precompiling.json lists those kernels and their arguments' types, in the order of their use. The run compiles
from the top as it goes, and helper processes from the bottom. They meet through numba's cache. The list only
saves time: whatever is missing or wrong in it is compiled on first use.
"""

import atexit
import gc
import json
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from functools import cache, partial
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from typing import Any

from numba import types

from cluedin_steward.runtime.compiled import dispatchers
from cluedin_steward.runtime.workers import usable_cores

# Each takes 0.3 GB, and with more the run would only wait for its longest kernel.
_MOST_HELPERS = 5
# The longest kernel compiles in a few seconds, so a helper that takes this long has hung.
_LONGEST_WAIT_SECONDS = 60
_HELPER = (
    "import sys; _, locks, *sys.path = sys.argv; "
    f"import {__name__} as precompiling; precompiling.compile_listed(locks)"
)


@cache
def start_helpers() -> None:
    """Does nothing on one core, or once the kernels are cached."""
    count = min(usable_cores() - 1, _MOST_HELPERS)
    kernels = {name: dispatcher for name in listed() if (dispatcher := _dispatcher_of(name))}
    # Some tables never need some kernels, so a few stay missing.
    if not count or 2 * sum(map(_is_missing, kernels.values())) <= len(kernels):
        return
    with suppress(OSError):
        locks = tempfile.mkdtemp(prefix="steward-")
        atexit.register(shutil.rmtree, locks, ignore_errors=True)
        for name, dispatcher in kernels.items():
            dispatcher.compile = partial(_compile_in_turn, dispatcher.compile, Path(locks, name))
        command = [sys.executable or "", "-c", _HELPER, locks, *map(str, sys.path)]
        nowhere = subprocess.DEVNULL
        for _ in range(count):
            atexit.register(_stop, subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere))


def compile_listed(locks: str) -> None:
    gc.disable()  # The compiler makes many objects, and this process is short-lived.
    for name, signatures in reversed(listed().items()):
        # Another process has this kernel in hand, or the list is out of date.
        with suppress(Exception), _lock(Path(locks, name), 0):
            for signature in signatures:
                _dispatcher_of(name).compile(tuple(map(_type_of, signature)))


def listed() -> dict[str, list[list[Any]]]:
    return json.loads(files("cluedin_steward.runtime").joinpath("precompiling.json").read_bytes())


def _compile_in_turn(compile_or_load: Any, lock: Path, signature: Any) -> Any:
    with ExitStack() as turn:
        with suppress(OSError, NotImplementedError):  # A helper hangs, or the folder has no locks.
            turn.enter_context(_lock(lock, _LONGEST_WAIT_SECONDS))
        return compile_or_load(signature)


def _lock(file: Path, seconds: float) -> Any:
    from filelock import FileLock

    return FileLock(file, seconds)


def _dispatcher_of(name: str) -> Any:
    with suppress(ModuleNotFoundError):
        import_module(name.rpartition(".")[0])
    return dispatchers.get(name)


def _is_missing(dispatcher: Any) -> bool:
    """False also where nothing can be cached, as no helper could hand its work over."""
    folder, python = dispatcher.stats.cache_path, "{}{}".format(*sys.version_info)
    return bool(folder) and not any(
        Path(folder).glob(f"*.{dispatcher.py_func.__qualname__}-*py{python}*.nbi")
    )


def _type_of(described: Any) -> Any:
    """`int64` is a number, `uint8 2 C read-only` an array, and a list is a tuple's class and its members."""
    if isinstance(described, list):
        module, _, name = described[0].rpartition(".")
        members = [_type_of(member) for member in described[1:]]
        return types.BaseTuple.from_types(members, getattr(import_module(module), name))
    item, *array = described.split()
    if not array:
        return getattr(types, item)
    return types.Array(getattr(types, item), int(array[0]), array[1], readonly="read-only" in array)


def _stop(helper: "subprocess.Popen[bytes]") -> None:
    helper.kill()
    helper.wait()
