"""An index that follows its file, in one process or several."""

import gc
import logging
import multiprocessing
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from werkzeug.exceptions import InternalServerError, ServiceUnavailable

from cluedin_steward.errors import InputError, StewardError
from cluedin_steward.lookup.record_index import RecordIndex, open_index
from cluedin_steward.runtime.progress import log
from cluedin_steward.runtime.web import as_http_error
from cluedin_steward.runtime.workers import Outcome

# Looking often is cheap, as it only asks for the status of the file.
_SECONDS_BETWEEN_LOOKS = 0.5


class LiveIndex:
    def __init__(self, path: Path) -> None:
        self._path, self._stamp = path, _stamp_of(path)
        self.index, self.is_latest = _ready(path), True
        # Look-ups side by side would only slow each other, and a lock would not take them in order.
        self._executor = ThreadPoolExecutor(1)

    def run(self, function: Callable[..., Outcome], *arguments: Any) -> Outcome:
        """Call `function(index, *arguments)`. It has one index throughout, even if a new one arrives."""
        return self._executor.submit(function, self.index, *arguments).result()

    def renew(self) -> None:
        """Take up the file if it has changed. If it cannot be used, the index stays as it is."""
        if (stamp := _stamp_of(self._path)) == self._stamp:
            return
        self._stamp = stamp
        try:
            self.index, self.is_latest = _ready(self._path), True
            log.info("Took up the renewed index, of %s records.", f"{len(self.index):,}")
        except Exception as error:
            self.is_latest = False
            # Only our own messages are known to hold no values.
            cause = error if isinstance(error, StewardError) else f"It failed with {type(error).__name__}."
            log.warning("The changed index cannot be used, so the last one still answers. %s", cause)

    def follow(self) -> None:
        """Renew it from now on, for as long as the process lasts."""

        def keep_looking() -> None:
            while True:
                # By the clock, so that several processes change over together.
                time.sleep(_SECONDS_BETWEEN_LOOKS - time.time() % _SECONDS_BETWEEN_LOOKS)
                self.renew()

        # Otherwise the collector goes through the libraries' objects now and then, during a request.
        gc.freeze()
        threading.Thread(target=keep_looking, daemon=True).start()


def _ready(path: Path) -> RecordIndex:
    index = open_index(path)
    index.warm_up()
    return index


def _stamp_of(path: Path) -> tuple[int, ...] | None:
    """It also changes with the permissions, so a file that could not be read is tried again once it can."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


# Several processes that each hold the index, because one Python process can use only one core.


class IndexProcesses:
    """Stands for a LiveIndex. Each call goes to the first process that is free."""

    def __init__(self, path: Path, count: int) -> None:
        self._path, self._free, self._is_latest = path, SimpleQueue[Any](), True
        self._executor = ThreadPoolExecutor(count)
        for pipe in [self._start(logs_renewals=not number) for number in range(count)]:
            self._receive(pipe)
            self._free.put(pipe)

    @property
    def is_latest(self) -> bool:
        if not self._free.empty():  # Otherwise replies keep it current.
            self.run(len)
        return self._is_latest

    def run(self, function: Callable[..., Outcome], *arguments: Any) -> Outcome:
        return self._executor.submit(self._call, function, arguments).result()

    def _call(self, function: Callable[..., Outcome], arguments: tuple[Any, ...]) -> Outcome:
        pipe = self._free.get()
        try:
            try:
                pipe.send((function, arguments))
                return self._receive(pipe)
            except (EOFError, OSError):
                log.warning("A look-up process has ended, perhaps for lack of memory. Starting another.")
                pipe = self._start(logs_renewals=True)
                with suppress(InputError):  # Then it has ended too, and the next call tries again.
                    self._receive(pipe)
                pipe.send((function, arguments))
                return self._receive(pipe)
        except (EOFError, OSError):
            raise ServiceUnavailable(
                "A look-up process has ended, and cannot be started. Try again."
            ) from None
        finally:
            self._free.put(pipe)

    def _start(self, logs_renewals: bool) -> Any:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        level = log.getEffectiveLevel() if logs_renewals else logging.ERROR
        settings = theirs, self._path, level, [handler.formatter for handler in log.handlers]
        with theirs:
            context.Process(target=_work, args=settings, daemon=True).start()
        return ours

    def _receive(self, pipe: Any) -> Any:
        self._is_latest, failure, outcome = pipe.recv()
        if failure:
            raise failure(outcome)
        return outcome


ServedIndex = LiveIndex | IndexProcesses


def _work(pipe: Any, path: Path, level: int, formatters: list[logging.Formatter]) -> None:
    """Ends when the server does, as that closes the pipe."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    log.setLevel(level)
    for formatter in formatters:
        log.addHandler(handler := logging.StreamHandler())
        handler.setFormatter(formatter)
    with suppress(EOFError, OSError):
        try:
            live = LiveIndex(path)
        except InputError as error:
            return pipe.send((False, InputError, str(error)))
        live.follow()
        pipe.send((True, None, None))
        while True:
            function, arguments = pipe.recv()
            reply: tuple[type[Exception] | None, Any]
            try:
                reply = None, function(live.index, *arguments)
            except InputError as error:
                reply = InputError, str(error)
            except Exception as error:
                reply = InternalServerError, as_http_error(error).description
            pipe.send((live.is_latest, *reply))
