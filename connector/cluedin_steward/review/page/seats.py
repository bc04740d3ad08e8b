"""Which case each open tab has, so that stewards on one decisions file are given different ones.

The seats are kept in a file beside the decisions, because each steward may run a server of their own.
"""

import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from pydantic import TypeAdapter

from cluedin_steward.decisions.ledger import Ledger
from cluedin_steward.errors import StewardError

# A tab renews its seat three times a minute, or once a minute while the browser holds it in the background.
_SECONDS_KEPT = 150


class Seat(NamedTuple):
    case: str
    who: str
    since: float


_SEATS = TypeAdapter(dict[str, Seat])


class Seats:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._decisions = ledger, ledger.path.resolve()
        self._path = self._decisions.with_name(f".{self._decisions.name}.seats")
        self._by_tab: dict[str, Seat] = {}
        self._is_saved = True

    @contextmanager
    def by_tab(self) -> Iterator[dict[str, Seat]]:
        """The seats, to read and change. Without a usable file, this server's tabs still take turns."""
        with ExitStack() as stack:
            with suppress(OSError, ValueError, StewardError):
                stack.enter_context(self._ledger.locked())
                if self._is_saved:
                    self._by_tab = _SEATS.validate_json(self._path.read_bytes())
            now = time.time()
            self._by_tab = {
                tab: seat for tab, seat in self._by_tab.items() if abs(now - seat.since) < _SECONDS_KEPT
            }
            yield self._by_tab
            self._is_saved = False
            with suppress(OSError):
                self._save()
                self._is_saved = True

    def _save(self) -> None:
        if not self._path.exists():
            self._path.touch(0o600)
            shutil.copymode(self._decisions, self._path)
        self._path.write_bytes(_SEATS.dump_json(self._by_tab))
