"""Explains the import errors of libraries that pip has installed in versions that do not work together."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from traceback import walk_tb

from cluedin_steward.errors import InputError


@contextmanager
def explained_imports() -> Iterator[None]:
    """Turn a failed import of pyarrow into an error that names the remedy.

    pyarrow does not declare which NumPy it needs, so pip may pick one that cannot be imported.
    """
    try:
        yield
    except ImportError as error:
        importers = {frame.f_globals.get("__name__") for frame, _ in walk_tb(error.__traceback__)}
        if "pyarrow" not in importers or "numpy" not in str(error).lower() or "numpy" not in sys.modules:
            raise
        numpy = sys.modules["numpy"].__version__
        fitting = "pyarrow<26" if numpy.startswith("1.") else "pyarrow>=16"
        raise InputError(
            f"The installed pyarrow does not work with NumPy {numpy}. To mend it, run: "
            f'pip install "{fitting}" (in a notebook, then restart Python).'
        ) from None
