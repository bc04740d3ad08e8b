"""Keeps a model's answers on disk, by a hash of the text, so that no text is put to it twice."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from cluedin_steward.fields.models.pinning import PinnedModel
from cluedin_steward.runtime.progress import log

_SECONDS_TO_WAIT_FOR_ANOTHER_RUN = 30


class AnswerCache:
    """A model's saved answers. If the cache cannot be read or written, the run goes on without it."""

    def __init__(self, model: PinnedModel) -> None:
        from huggingface_hub import constants

        digest = _hash(f"{model.task}\n{model.name}\n{model.revision}").hex()
        self._path = Path(constants.HF_ASSETS_CACHE) / "cluedin-steward" / f"{digest}.sqlite"
        self._is_usable = True

    def look_up(self, texts: list[str]) -> list[bytes | None]:
        found: list[bytes | None] = [None] * len(texts)
        if self._is_usable:
            with self._failing_softly(), self._transaction() as database:
                for at, text in enumerate(texts):
                    row = database.execute("SELECT answer FROM answers WHERE text_hash = ?", (_hash(text),))
                    (found[at],) = row.fetchone() or (None,)
        return found

    def keep(self, texts: list[str], answers: list[bytes]) -> None:
        if self._is_usable:
            with self._failing_softly(), self._transaction() as database:
                rows = zip(map(_hash, texts), answers, strict=True)
                database.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?)", rows)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (
            closing(sqlite3.connect(self._path, timeout=_SECONDS_TO_WAIT_FOR_ANOTHER_RUN)) as database,
            database,
        ):
            database.execute("CREATE TABLE IF NOT EXISTS answers (text_hash BLOB PRIMARY KEY, answer BLOB)")
            yield database

    @contextmanager
    def _failing_softly(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            self._is_usable = False
            log.warning(
                "The model's answers are not being kept in %s (%s), so the next run works them out again. "
                "Delete that file, or set HF_ASSETS_CACHE to a folder that can be written.",
                self._path,
                error,
            )


def _hash(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()
