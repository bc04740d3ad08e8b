"""The decisions file as several stewards, tabs and commands share it."""

import getpass
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import Timeout

from cluedin_steward.clock import now
from cluedin_steward.decisions.decisions_file import DecisionsFile
from cluedin_steward.decisions.durable import lock_beside
from cluedin_steward.decisions.verdicts import Standing, Verdict
from cluedin_steward.errors import InputError, SafeguardError

_SECONDS_TO_WAIT_FOR_THE_LOCK = 60


def current_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        # A container may run as a user id that has no name.
        return ""


def existing(path: Path) -> Path:
    path = path.expanduser()
    if not path.is_file():
        raise InputError(
            f"The decisions file {path} does not exist. Check the path, or create the file with "
            "`steward review` or `steward decide`."
        )
    return path


def read_history(path: Path) -> list[Verdict]:
    """Every verdict in a file that must exist, oldest first."""
    file = DecisionsFile(existing(path))
    history, _ = file.read()
    if not history:
        file.require_a_fresh_start()
    return history


class Ledger:
    def __init__(self, path: Path) -> None:
        if path.suffix.lower() in {".xlsx", ".xls", ".parquet", ".json", ".gz"}:
            raise InputError(f"The decisions file is a plain CSV, so it cannot be {path}. Name a .csv file.")
        self.path = path.expanduser()
        self.history: list[Verdict] = []
        """Only ever added to, but replaced by a new list when someone edits the file."""
        self.standing = Standing()
        self._file = DecisionsFile(self.path)

    def refresh(self) -> None:
        """Take in what others have written."""
        verdicts, was_edited = self._file.read()
        if was_edited:
            self.history, self.standing = [], Standing()
        self._remember(verdicts)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other writers out, and catch up with them. `add` belongs inside."""
        try:
            with lock_beside(self.path).acquire(_SECONDS_TO_WAIT_FOR_THE_LOCK, 0.005):
                self.refresh()
                yield
        except Timeout:
            raise SafeguardError(f"Another command is still writing {self.path}. Try again.") from None

    def prepare(self) -> None:
        """Create the file if need be, and find out before any work is done whether it can be written."""
        with self.locked():
            self.add([])

    def add(self, verdicts: Iterable[Verdict]) -> list[Verdict]:
        """Append the verdicts that say something new, and return them. A contradiction refuses them all."""
        last_on_each_pair = {verdict.pair: verdict for verdict in verdicts}
        who, when = current_user(), now()
        new = [
            verdict._replace(who=verdict.who or who, when=verdict.when or when)
            for verdict in last_on_each_pair.values()
            if self._is_new(verdict)
        ]
        self.standing.check(new)
        try:
            self._file.append(new)
        except PermissionError:
            raise InputError(
                f"{self.path} cannot be written. Close it if it is open in Excel, or check its permissions."
            ) from None
        self._remember(new)
        return new

    def _is_new(self, verdict: Verdict) -> bool:
        earlier = self.standing.on(*verdict.pair)
        if earlier is None or earlier.verdict != verdict.verdict:
            return True
        return (
            verdict.seen not in ({}, earlier.seen)
            or verdict.workbook not in ("", earlier.workbook)
            or verdict.is_withdrawal != earlier.is_withdrawal
        )

    def _remember(self, verdicts: list[Verdict]) -> None:
        self.history += verdicts
        self.standing.update(verdicts)
