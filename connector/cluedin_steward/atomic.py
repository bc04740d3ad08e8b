"""Files that are replaced whole or not at all, and keep their permissions."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to. It takes the place of `path` only if the block finishes."""
    if path.exists() and not path.is_file():  # a pipe or a device is written to, never replaced
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{os.getpid()}-{path.name}")
    try:
        if path.exists():
            draft.touch(mode=0o600)
        yield draft
        move_into_place(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def move_into_place(draft: Path, path: Path) -> None:
    copy_permissions(path, draft)
    draft.replace(path)


def copy_permissions(source: Path, target: Path) -> None:
    """Does nothing if there is no source, or on a file system without permissions, such as a cloud mount."""
    with suppress(OSError):
        status = source.stat()
        if hasattr(os, "chown"):
            with suppress(OSError):  # only root may give a file away
                os.chown(target, -1, status.st_gid)
                os.chown(target, status.st_uid, -1)
        target.chmod(stat.S_IMODE(status.st_mode))
