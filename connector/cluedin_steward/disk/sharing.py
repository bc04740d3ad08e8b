"""Files that several accounts and processes share: their permissions and their locks.

A folder's own permissions say who shares it.
"""

import errno
import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_OWNER, _GROUP, _OTHERS = stat.S_IRWXU, stat.S_IRWXG, stat.S_IRWXO


def copy_permissions(source: Path, target: Path) -> None:
    """Does nothing if there is no source, or on a file system without permissions, such as a cloud mount."""
    with suppress(OSError):
        status = source.stat()
        _give_to_owners_of(status, target)
        target.chmod(stat.S_IMODE(status.st_mode))


def share_with_writers(new: Path) -> None:
    """Let those who may read a new file or folder also write it, if they could replace it anyway."""
    with suppress(OSError):
        status, folder = new.stat(), new.parent.stat()
        if (writers := _writers(folder)) != _OWNER:
            _give_to_owners_of(folder, new)
            if new.stat().st_gid == folder.st_gid or writers & _OTHERS:
                new.chmod(stat.S_IMODE(status.st_mode) | (status.st_mode & writers & 0o444) >> 1)


def keep_to_writers(path: Path, folder: Path, granted: int = 0) -> None:
    """Withhold a file from those who cannot write to the folder, and so never run a job in it."""
    with suppress(OSError):
        status = folder.stat()
        _give_to_owners_of(status, path)
        path.chmod((stat.S_IMODE(path.stat().st_mode) | granted) & (_writers(status) | stat.S_ISGID))


def remedy_for(error: OSError, path: Path) -> str:
    """What to do about a file that cannot be written."""
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "Free some space."
    if error.errno not in (errno.EACCES, errno.EPERM, errno.EBUSY):
        return "Keep it in a folder that allows files to be locked and changed, such as one on a local disk."
    refused = Path(error.filename or path)
    places = (refused, refused.parent, path, path.parent)
    closed = [place for place in places if os.path.lexists(place) and not os.access(place, os.R_OK | os.W_OK)]
    if closed:
        return f"This account needs permission to read and write {closed[0]}. Ask its owner for that."
    return "Close it if it is open in another program, or check its permissions."


def _writers(folder: os.stat_result) -> int:
    """The permission bits of the owner, and of the group and the others if they may replace files."""
    if folder.st_mode & stat.S_ISVTX:
        return _OWNER
    return _OWNER | sum(bits for bits in (_GROUP, _OTHERS) if folder.st_mode & bits & 0o222)


def _give_to_owners_of(status: os.stat_result, path: Path) -> None:
    if hasattr(os, "chown"):
        with suppress(OSError):  # only root may give a file away
            os.chown(path, -1, status.st_gid)
            os.chown(path, status.st_uid, -1)


# Locks that any account can take, and that end with their process however it ends.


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
