"""Chooses and opens an engine: Dask, Spark or Ray. Importing this package imports none of them."""

import os
import shutil
import signal
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from cluedin_steward.engines.flow import explained_failures
from cluedin_steward.errors import InputError, nearest_hint
from cluedin_steward.runtime.workers import Threads, Workers

_MODULES_NEEDED = {"dask": ("dask", "distributed"), "spark": ("pyspark",), "ray": ("ray",)}
# Set by spark-submit and for Spark Connect: a cluster is chosen, though no session is open yet.
SIGNS_OF_A_SPARK_CLUSTER = {"PYSPARK_GATEWAY_PORT", "SPARK_REMOTE"}
NO_SPARK = (
    "No Spark session is open, and SPARK_REMOTE is not set. A local one needs Java 17 or later (on Debian: "
    "apt-get install default-jre-headless), on the PATH or in JAVA_HOME, and the whole of pyspark."
)
_HANDLES = {
    "dask": ("distributed.Client",),
    "spark": ("pyspark.sql.SparkSession", "pyspark.sql.connect.session.SparkSession"),
}
_FRAMES = {
    "dask": ("dask.dataframe.DataFrame", "dask.dataframe.Series"),
    "spark": ("pyspark.sql.DataFrame", "pyspark.sql.connect.dataframe.DataFrame", "pyspark.pandas.DataFrame"),
}


def is_distributed(table: object) -> bool:
    """Whether this is a Spark or Dask frame."""
    return engine_of_frame(table) is not None


def engine_of_frame(table: object) -> str | None:
    return _engine_of(table, _FRAMES)


def check_engine(engine: object) -> str:
    """The engine's name, or an InputError if it is unknown or not installed. Starts nothing."""
    name = engine.strip().lower() if isinstance(engine, str) else _engine_of(engine, _HANDLES)
    if name is None:
        raise InputError(
            f"An engine is a name ({', '.join(_MODULES_NEEDED)}), a Spark session or a Dask client, "
            f"not this {type(engine).__name__}."
        )
    if name not in _MODULES_NEEDED:
        raise InputError(f"There is no engine '{engine}'. {nearest_hint(name, _MODULES_NEEDED)}")
    if missing := [module for module in _MODULES_NEEDED[name] if find_spec(module) is None]:
        raise InputError(
            f"The {name} engine needs {', '.join(missing)}. "
            f"Add the extra: pip install 'cluedin-steward[{name}]'"
        )
    if name == "spark" and isinstance(engine, str) and not (_has_spark_cluster() or _has_java()):
        raise InputError(NO_SPARK)
    return name


def open_workers(engine: object = None) -> AbstractContextManager[Workers]:
    """This machine's cores, or an engine: its name, a Spark session or a Dask client."""
    return nullcontext(Threads()) if engine is None else open_engine(engine)


@contextmanager
def open_engine(engine: object) -> Iterator[Any]:
    """The engine's `Cluster`. Afterwards its steps are dropped, and it is stopped if it had to be started."""
    name = check_engine(engine)
    with neutral_main(), ExitStack() as stack:
        with explained_failures(name), _restored_signal_handlers():
            module = import_module(f"cluedin_steward.engines.{name}_cluster")
            cluster = stack.enter_context(module.open_cluster(None if isinstance(engine, str) else engine))
        yield cluster


def _engine_of(value: object, classes_by_engine: dict[str, tuple[str, ...]]) -> str | None:
    """The engine that a value belongs to. Only libraries that are already imported are asked."""
    for engine, classes in classes_by_engine.items():
        for module, _, name in (path.rpartition(".") for path in classes):
            if isinstance(value, getattr(sys.modules.get(module), name, ())):
                return engine
    return None


def _has_spark_cluster() -> bool:
    with suppress(Exception):  # PySpark is not imported, or has no session.
        return bool(sys.modules["pyspark.sql"].SparkSession.active())
    return bool(SIGNS_OF_A_SPARK_CLUSTER & set(os.environ))


def _has_java() -> bool:
    home = os.environ.get("JAVA_HOME")
    return bool(shutil.which("java", path=Path(home, "bin") if home else None))


# Settings that the engines read from the process rather than from arguments, changed for a while.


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
def _restored_signal_handlers() -> Iterator[None]:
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
