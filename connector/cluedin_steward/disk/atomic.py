"""Files that change whole or not at all: replaced alone or as a set, or added to."""

import errno
import json
import os
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from cluedin_steward.disk.sharing import (
    NoLocksError,
    copy_permissions,
    holding,
    remedy_for,
    share_with_writers,
)
from cluedin_steward.errors import InputError, SafeguardError

# Long enough for a virus scanner or a preview to let go, and too short to hang on an open spreadsheet.
_PAUSES_FOR_A_READER = (0.05, 0.1, 0.25, 0.5, 1, 2, 4)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to. It takes the place of `path` only if the block finishes."""
    if path.exists() and not path.is_file():  # a pipe or a device is written to, never replaced
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".draft-{os.getpid()}-{path.name}")
    try:
        if path.exists():
            temporary.touch(mode=0o600)
        yield temporary
        copy_permissions(path, temporary)
        _when_free(temporary.replace, path)
    finally:
        temporary.unlink(missing_ok=True)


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
