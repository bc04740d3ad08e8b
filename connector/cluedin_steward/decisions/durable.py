"""Files that several processes add to, with each addition on disk before it returns."""

import errno
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from cluedin_steward.atomic import replacing
from cluedin_steward.errors import InputError, SafeguardError
from cluedin_steward.locks import NoLocksError, holding
from cluedin_steward.permissions import remedy_for, share_with_writers

# How volumes that are mounted from object storage, as on Databricks, refuse what a disk can do.
_UNSUPPORTED = {errno.EOPNOTSUPP, errno.ENOTSUP, errno.ENOSYS, errno.ESPIPE, errno.EINVAL}


@contextmanager
def locked(path: Path, seconds: float, when_busy: str) -> Iterator[None]:
    """Hold the lock of a file that may not exist yet. Its folder is created."""
    path = path.resolve()
    with ExitStack() as stack:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(holding(path.with_name(f".{path.name}.lock"), seconds))
            except NoLocksError:
                from filelock import SoftFileLock

                # Here the file itself is the lock, so a killed command leaves it behind.
                marker = path.with_name(f".{path.name}.held")
                when_busy += f" If none is running, delete {marker}."
                stack.enter_context(SoftFileLock(marker, timeout=seconds))
        except TimeoutError:
            raise SafeguardError(when_busy) from None
        except OSError as error:
            raise _unwritable(path, error) from None
        yield


def append_durably(path: Path, data: bytes, after: int) -> None:
    """Write `data` after the file's first `after` bytes, and wait for the disk. A failure leaves no part."""
    try:
        if not after:
            replace_durably(path, data)
        elif not _appended(path, data, after):
            replace_durably(path, path.read_bytes()[:after] + data)
    except OSError as error:
        raise _unwritable(path, error) from None


def replace_durably(path: Path, data: bytes) -> None:
    try:
        with replacing(path.resolve()) as draft, draft.open("wb") as file:
            file.write(data)
            file.flush()
            _flush(file.fileno())
            if not path.exists():
                share_with_writers(draft)
        # A new file is on disk only once its folder is. Windows has no such call, and needs none.
        if os.name == "posix":
            folder = os.open(path.resolve().parent, os.O_RDONLY)
            try:
                _flush(folder)
            finally:
                os.close(folder)
    except OSError as error:
        raise _unwritable(path, error) from None


def _appended(path: Path, data: bytes, after: int) -> bool:
    """Try to append, and say whether that worked. Some volumes take only whole files."""
    try:
        with path.open("ab", buffering=0) as file:
            file.truncate(after)
            try:
                while data:
                    data = data[file.write(data) :]
                _flush(file.fileno())
            except BaseException:
                file.truncate(after)
                raise
    except OSError as error:
        if error.errno in _UNSUPPORTED:
            return False
        raise
    return True


def _flush(descriptor: int) -> None:
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(f"{path} cannot be written ({error.strerror or error}). {remedy_for(error, path)}")
