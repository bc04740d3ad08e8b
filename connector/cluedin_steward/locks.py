"""Locks that any account can take, and that end with their process however it ends."""

import errno
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_NO_LOCKS = {errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP, errno.EINVAL}
_SECONDS_BETWEEN_TRIES = 0.005


class NoLocksError(OSError):
    """The file system has no locks, as some network and cloud mounts have not."""


@contextmanager
def holding(lock_file: Path, seconds: float) -> Iterator[None]:
    """Raises TimeoutError if someone else holds the lock for that long."""
    if sys.platform == "win32":
        from filelock import FileLock

        with FileLock(lock_file).acquire(seconds, _SECONDS_BETWEEN_TRIES):
            yield
        return
    # Not filelock, which cannot lock a file that only another account may write.
    descriptor, deadline = _open(lock_file), time.monotonic() + seconds
    try:
        while not _try_to_lock(descriptor):
            if time.monotonic() >= deadline:
                raise TimeoutError
            time.sleep(_SECONDS_BETWEEN_TRIES)
        yield
    finally:
        os.close(descriptor)


if sys.platform != "win32":
    import fcntl

    def _open(lock_file: Path) -> int:
        with suppress(FileExistsError):
            descriptor = os.open(lock_file, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o666)
            with suppress(OSError):  # The file stays empty, and NFS locks only what may be written.
                os.fchmod(descriptor, 0o666)
            return descriptor
        with suppress(PermissionError):
            return os.open(lock_file, os.O_RDWR | os.O_NOFOLLOW)
        return os.open(lock_file, os.O_RDONLY | os.O_NOFOLLOW)

    def _try_to_lock(descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            return False
        except OSError as error:
            if error.errno in _NO_LOCKS:
                raise NoLocksError(*error.args) from None
            raise
        return True
