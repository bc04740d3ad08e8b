"""What is installed: a digest of our code, the files shipped with it, and libraries that clash."""

import hashlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from pathlib import Path
from traceback import walk_tb
from typing import Any

from cluedin_steward.errors import InputError


@cache
def source_digest(package: str = "cluedin_steward") -> str:
    """Tells apart two installs, also of one version number. It is the same on every system."""
    digest = hashlib.sha256()
    for source in _sources(files(package)):
        digest.update(source.replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]


def _sources(folder: Any) -> Iterator[bytes]:
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.is_dir():
            yield from _sources(entry)
        elif entry.name.endswith((".py", ".yml", ".json")):
            yield entry.read_bytes()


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
            f"The installed pyarrow does not work with NumPy {numpy}. To fix it, run: "
            f'pip install "{fitting}" (in a notebook, then restart Python).'
        ) from None


# The repository's `queries/` and `config/`, which the wheel carries beside the package.


_PACKAGES = Path(__file__).parents[2]
# A checkout reads its own files, because the copies that an editable install makes go stale.
SHIPPED = _PACKAGES.parent if _PACKAGES.name == "connector" else _PACKAGES / "cluedin_steward_files"


def shipped_text(folder: str, name: str) -> str:
    return (SHIPPED / folder / name).read_text(encoding="utf-8")
