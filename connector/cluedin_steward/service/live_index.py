"""An index that follows its file."""

import gc
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol, TypeVar

from cluedin_steward.errors import StewardError
from cluedin_steward.lookup.record_index import RecordIndex, open_index
from cluedin_steward.progress import log

_SECONDS_BETWEEN_LOOKS = 0.5


Outcome = TypeVar("Outcome")


class ServedIndex(Protocol):
    @property
    def is_latest(self) -> bool: ...

    def run(self, function: Callable[..., Outcome], *arguments: Any) -> Outcome:
        """Call `function(index, *arguments)`. It has one index throughout, even if a new one arrives."""


class LiveIndex:
    def __init__(self, path: Path) -> None:
        self._path, self._stamp = path, _stamp_of(path)
        self.index, self.is_latest = _ready(path), True
        # Look-ups side by side would only slow each other, and a lock would not take them in order.
        self._in_turn = ThreadPoolExecutor(1)

    def run(self, function: Callable[..., Outcome], *arguments: Any) -> Outcome:
        return self._in_turn.submit(function, self.index, *arguments).result()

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
