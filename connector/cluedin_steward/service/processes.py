"""Several processes that each hold the index, because one Python process can use only one core."""

import logging
import multiprocessing
import signal
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from werkzeug.exceptions import InternalServerError, ServiceUnavailable

from cluedin_steward.errors import InputError
from cluedin_steward.progress import log
from cluedin_steward.service.live_index import LiveIndex, Outcome
from cluedin_steward.web import as_http_error


class IndexProcesses:
    """Stands for a LiveIndex. Each call goes to the first process that is free."""

    def __init__(self, path: Path, count: int) -> None:
        self._path, self._free, self._is_latest = path, SimpleQueue[Any](), True
        self._in_turn = ThreadPoolExecutor(count)
        for pipe in [self._start(tells_of_renewals=not number) for number in range(count)]:
            self._receive(pipe)
            self._free.put(pipe)

    @property
    def is_latest(self) -> bool:
        if not self._free.empty():  # Otherwise replies keep it current.
            self.run(len)
        return self._is_latest

    def run(self, function: Callable[..., Outcome], *arguments: Any) -> Outcome:
        return self._in_turn.submit(self._call, function, arguments).result()

    def _call(self, function: Callable[..., Outcome], arguments: tuple[Any, ...]) -> Outcome:
        pipe = self._free.get()
        try:
            try:
                pipe.send((function, arguments))
                return self._receive(pipe)
            except (EOFError, OSError):
                log.warning("A look-up process has ended, perhaps for lack of memory. Starting another.")
                pipe = self._start(tells_of_renewals=True)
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

    def _start(self, tells_of_renewals: bool) -> Any:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        level = log.getEffectiveLevel() if tells_of_renewals else logging.ERROR
        settings = theirs, self._path, level, [handler.formatter for handler in log.handlers]
        with theirs:
            context.Process(target=_work, args=settings, daemon=True).start()
        return ours

    def _receive(self, pipe: Any) -> Any:
        self._is_latest, failure, outcome = pipe.recv()
        if failure:
            raise failure(outcome)
        return outcome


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
