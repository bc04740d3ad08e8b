"""Files that change whole or not at all, also where several accounts and processes share them."""

import errno
import glob
import json
import os
import shutil
import signal
import stat
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from cluedin_steward.errors import InputError, SafeguardError

# Long enough for a virus scanner or a preview to let go, and too short to hang on an open spreadsheet.
_PAUSES_FOR_A_READER = (0.05, 0.1, 0.25, 0.5, 1, 2, 4)
# Erasure knows by this the copies that killed commands have left, also those of earlier releases.
_TEMPORARY_PREFIX = ".draft-"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to. It takes the place of `path` only if the block finishes."""
    if path.exists() and not path.is_file():  # a pipe or a device is written to, never replaced
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f"{_TEMPORARY_PREFIX}{os.getpid()}-{path.name}")
    try:
        if path.exists():
            temporary.touch(mode=0o600)
        yield temporary
        copy_permissions(path, temporary)
        _when_free(temporary.replace, path)
    finally:
        temporary.unlink(missing_ok=True)


def unfinished_copies(path: Path) -> list[Path]:
    """The temporary files of commands that were killed while they replaced this one."""
    return sorted(path.parent.glob(f"{_TEMPORARY_PREFIX}[0-9]*-{glob.escape(path.name)}"))


class FileSet:
    """Replaces several files of a folder, all or none. The caller holds the folder's lock.

    The old files are kept, with a list of them, until the last new one is in place. So they can be put back
    after an error, and also by the next run if this one is killed.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.staging = folder / ".steward-draft"
        """Where the new files are written."""
        self._list = folder / ".steward-replacing"

    def require_complete(self) -> None:
        if self._list.exists():
            raise InputError(
                f"The files in {self._folder} are not all of one run: a run is replacing them, or was killed "
                "while it did. Wait for it to end, or run the job again."
            )

    def replace(self, written: Collection[str], removed: Collection[str] = ()) -> None:
        existed = {name: (self._folder / name).exists() for name in (*written, *removed)}
        with _signals_held():
            for name in filter(existed.get, existed):
                with self._naming(name):
                    self._keep(name)
            with replacing(self._list) as temporary:
                temporary.write_text(
                    json.dumps({"existed": existed, "removed": list(removed)}), encoding="utf-8"
                )
            try:
                for name in existed:
                    with self._naming(name):
                        if name in written:
                            _when_free((self.staging / name).replace, self._folder / name)
                        else:
                            _when_free((self._folder / name).unlink, missing_ok=True)
                _when_free(self._list.unlink)
            finally:
                self.clear_up()

    def clear_up(self) -> None:
        """Put the old files back if a replacement was left unfinished, and discard the staged ones."""
        if self._list.exists():
            listed = json.loads(self._list.read_bytes() or b"{}")
            for name, existed in listed.get("existed", {}).items():
                with self._naming(name):
                    self._put_back(Path(name).name, existed, name in listed["removed"])
            self._list.unlink()
        shutil.rmtree(self.staging, ignore_errors=True)

    def _keep(self, name: str) -> None:
        path, kept = self._folder / name, self._kept(name)
        kept.unlink(missing_ok=True)
        try:
            os.link(path, kept)
        except OSError:
            shutil.copyfile(path, kept)
            copy_permissions(path, kept)

    def _put_back(self, name: str, existed: bool, is_removal: bool) -> None:
        path = self._folder / name
        if (path if is_removal else self.staging / name).exists():
            return  # Its turn had not come.
        if not existed:
            path.unlink(missing_ok=True)
        elif self._kept(name).exists():
            _when_free(self._kept(name).replace, path)

    def _kept(self, name: str) -> Path:
        return self.staging / f"old-{name}"

    @contextmanager
    def _naming(self, name: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            path = self._folder / name
            raise InputError(f"Cannot replace {path}: {error.strerror}. {remedy_for(error, path)}") from None


def _when_free(change: Callable[..., object], *arguments: object, **options: object) -> None:
    """Windows cannot replace or delete an open file, as when the review page or a virus scanner reads it."""
    for seconds in _PAUSES_FOR_A_READER if sys.platform == "win32" else ():
        try:
            change(*arguments, **options)
            return
        except PermissionError:
            time.sleep(seconds)
    change(*arguments, **options)


@contextmanager
def _signals_held() -> Iterator[None]:
    """Let the few renames finish before Ctrl-C or SIGTERM acts."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[int] = []
    stops = [number for number in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(number) is not None]
    handlers = {number: signal.signal(number, lambda number, _: received.append(number)) for number in stops}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if received:
        signal.raise_signal(received[0])


# Files that several processes add to, with each addition on disk before it returns.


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
        with replacing(path.resolve()) as temporary, temporary.open("wb") as file:
            file.write(data)
            file.flush()
            _flush(file.fileno())
            if not path.exists():
                share_with_writers(temporary)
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


# Permissions. Those of a folder say who shares it.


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
# A file is mostly locked for a moment only, and a steward's click waits for it.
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
