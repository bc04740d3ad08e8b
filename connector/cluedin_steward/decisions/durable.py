"""Files that several processes add to, with each addition on disk before it returns."""

import os
from pathlib import Path

from filelock import FileLock


def lock_beside(path: Path) -> FileLock:
    """The lock of a file that may not exist yet. Its folder is created."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path.with_name(f".{path.name}.lock"))


def append_durably(path: Path, data: bytes, after: int) -> None:
    """Write `data` after the file's first `after` bytes, and wait for the disk. A failure leaves no part."""
    with path.open("ab", buffering=0) as file:
        file.truncate(after)
        try:
            while data:
                data = data[file.write(data) :]
            os.fsync(file.fileno())
        except BaseException:
            file.truncate(after)
            raise
    if not after:
        flush_folder(path)


def flush_folder(path: Path) -> None:
    """A new file is on disk only once its folder is. Windows has no such call, and needs none."""
    if os.name == "posix":
        folder = os.open(path.resolve().parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
