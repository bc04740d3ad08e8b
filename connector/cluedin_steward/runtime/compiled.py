"""Compiles kernels with numba, and keeps the machine code wherever it safely can."""

import hashlib
import inspect
import os
import stat
import sys
import tempfile
from collections.abc import Callable, Iterator
from enum import EnumMeta
from functools import cache, wraps
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import overload

from cluedin_steward.runtime.progress import log

Function = TypeVar("Function", bound=Callable[..., Any])

# The shortcut below uses numba's internals, so later releases go the slow way until they have been tried.
# tests/benchmarks/start_up.py measures what it saves.
_KNOWN_CACHE = numba.version_info.short <= (0, 68)
_OPTIONS: Any = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_kernel_modules: set[str] = set()

dispatchers: dict[str, Any] = {}
"""What compiles and runs each kernel for Python, by the kernel's full name."""


def kernel(function: Function) -> Function:
    """Compile on first use. Kernels release the GIL, so plain threads run them side by side."""

    @wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        return dispatcher(*arguments, **named)

    dispatcher = dispatchers[f"{function.__module__}.{function.__name__}"] = _jit(function)
    # Other kernels get a copy that Python cannot call, which is quicker to compile.
    overload(call, _OPTIONS, strict=False)(lambda *arguments, **named: function)
    return cast(Function, call)


def inlined(function: Function) -> Function:
    """A small kernel for hot loops, where passing arrays to a real call costs more than the work."""
    return _jit(function, inline="always")


def read_only(array: np.ndarray) -> np.ndarray:
    """numba compiles a kernel, and all that it calls, anew for each mix of writable and read-only arrays."""
    view = array.view()
    view.flags.writeable = False
    return view


def _jit(function: Callable[..., Any], **options: Any) -> Any:
    # numba checks only a kernel's own file, though its machine code holds the kernels that it calls and the
    # constants that it reads. Cached code is filed by name, so the name carries a digest of all of those.
    _kernel_modules.add(function.__module__)
    function.__qualname__ += f"_{_digest_of_inputs(function.__module__)}"

    def jit(cached: bool) -> Any:
        dispatcher = numba.njit(cache=cached, **_OPTIONS, **options)(function)
        if cached and _KNOWN_CACHE and hasattr(dispatcher, "_cache"):
            _load_without_the_compiler(dispatcher._cache)
        return dispatcher

    try:
        return jit(cached=True)
    except RuntimeError:
        # Neither the install nor the home folder is writable, as in a locked-down container.
        folder = _private_temporary_folder()
        if folder is not None:
            numba.config.CACHE_DIR = str(folder)  # type: ignore[attr-defined]
        return jit(cached=folder is not None)


class _Announcer(event.Listener):
    """Says once why the run waits."""

    has_spoken = False

    def on_start(self, started: Any) -> None:
        if not self.has_spoken and started.data["dispatcher"].py_func.__module__ in _kernel_modules:
            self.has_spoken = True
            log.info("Compiling the matcher for this machine. Later runs reuse the code, and start sooner")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


def _digest_of_inputs(module: str) -> str:
    """A digest of the source and numbers of the module, and of every kernel module that it reaches."""
    digest = hashlib.sha256(_source_digest(__name__))
    reached = [module]
    for name in reached:
        digest.update(_source_digest(name))
        for value in list(vars(sys.modules[name]).values()):
            home = _kernel_module_of(value)
            if home and home not in reached:
                reached.append(home)
            digest.update(b"".join(_numbers_in(value)))
    return digest.hexdigest()[:12]


def _kernel_module_of(value: object) -> str | None:
    """Where a kernel or an intrinsic was written, or the name of a module that holds kernels."""
    if isinstance(value, ModuleType):
        return value.__name__ if value.__name__ in _kernel_modules else None
    home = getattr(getattr(value, "__wrapped__", None), "__module__", None)
    is_numbas = type(value).__module__.startswith("numba.")
    return home if home in (sys.modules if is_numbas else _kernel_modules) else None


def _numbers_in(value: object) -> Iterator[bytes]:
    if isinstance(value, int | float | np.number):
        yield f"{value!r},".encode()
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield value.tobytes()
    elif isinstance(value, type) and issubclass(value, tuple):  # a named tuple's fields are read by position
        yield repr(getattr(value, "_fields", ())).encode()
    elif isinstance(value, tuple | EnumMeta):
        for item in value:
            yield from _numbers_in(item)


@cache
def _source_digest(module: str) -> bytes:
    return hashlib.sha256(inspect.getsource(sys.modules[module]).encode()).digest()


def _load_without_the_compiler(saved: Any) -> None:
    """Makes a kernel load its cached code without importing numba's compiler.

    numba imports its whole compiler before it loads saved code, which is a fifth of a small run.
    """

    def load_overload(signature: Any, context: Any) -> Any:
        from numba.core.runtime import rtsys

        rtsys.initialize(context)
        with saved._guard_against_spurious_io_errors():
            return saved._load_overload(signature, context)

    saved.load_overload = load_overload


@cache
def _private_temporary_folder() -> Path | None:
    """A temporary folder that only this user can write to, or None.

    The cache holds code that will run, so a folder that anyone else can write to is not used.
    """
    if not hasattr(os, "getuid"):
        return None
    try:
        folder = Path(tempfile.gettempdir()) / f"cluedin-steward-{os.getuid()}"
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
    except OSError:
        return None
    is_private = stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and not status.st_mode & 0o077
    return folder if is_private and os.access(folder, os.W_OK) else None
