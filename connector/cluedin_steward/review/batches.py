"""Batches: fixed lists of groups that are confirmed together.

Their lists and samples are kept in a file beside the decisions. Each verdict's note names its batch, so a
confirmed one can be found and taken back from the decisions alone.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from cluedin_steward.columns.frames import Flags
from cluedin_steward.decisions.ledger import Ledger
from cluedin_steward.decisions.verdicts import Pair, Verdict
from cluedin_steward.disk.atomic import copy_permissions, replace_durably
from cluedin_steward.publisher.run import group_keys, id_hashes
from cluedin_steward.review.agenda import is_a_doubt
from cluedin_steward.review.findings import NO_GROUP, RunFindings

_NAME = re.compile(r"batch-[0-9a-f]{8}")
# Each filter that a steward tries begins a batch. Those whose sample has failed are dropped last.
_MOST_KEPT = 20


class Batch(NamedTuple):
    name: str
    filters: str
    """In words."""
    sample: list[list[str]]
    """The records of each sampled group. Their verdicts outlast the group."""
    keys: list[int]
    """Of all its groups, those of the sample first."""


_BATCHES = TypeAdapter(list[Batch])


def name_for(content: bytes) -> str:
    return f"batch-{zlib.crc32(content):08x}"


def batch_of(verdict: Verdict) -> str:
    """Empty for a verdict that was not given in bulk. Earlier releases gave their batches no names."""
    if not verdict.is_in_bulk:
        return ""
    named = _NAME.search(verdict.note.partition(":")[0])
    return named[0] if named else name_for(f"{verdict.who} {verdict.note} {verdict.when[:13]}".encode())


class Batches:
    def __init__(self, findings: RunFindings, ledger: Ledger) -> None:
        self._findings, self._ledger, decisions = findings, ledger, ledger.path.resolve()
        self._path = decisions.with_name(f".{decisions.name}.batches")
        self._stamp: object = None
        self._begun: dict[str, Batch] = {}
        self._name_of: dict[Pair, str] = {}
        self.confirmed: defaultdict[str, dict[Pair, Verdict]] = defaultdict(dict)
        """The standing verdicts of each batch."""

    def take_in(self, verdicts: Iterable[Verdict]) -> None:
        for verdict in verdicts:
            if name := self._name_of.pop(verdict.pair, ""):
                del self.confirmed[name][verdict.pair]
            answers = self._ledger.answers_on(verdict.pair) if verdict.is_in_bulk else []
            if answers and answers[-1].is_in_bulk:
                self._name_of[verdict.pair] = name = batch_of(answers[-1])
                self.confirmed[name][verdict.pair] = answers[-1]

    def forget_verdicts(self) -> None:
        self.confirmed.clear()
        self._name_of.clear()

    @property
    def begun(self) -> dict[str, Batch]:
        """By name, oldest first."""
        try:
            status = self._path.stat()
            if (stamp := (status.st_ino, status.st_mtime_ns)) != self._stamp:
                batches = _BATCHES.validate_json(self._path.read_bytes())
                self._stamp, self._begun = stamp, {batch.name: batch for batch in batches}
        except (FileNotFoundError, ValueError):
            self._begun = {}
        return self._begun

    def begin(self, batch: Batch) -> None:
        with self._ledger.locked():
            kept = sorted(self.begun.values(), key=self.has_failed)[-_MOST_KEPT:]
            replace_durably(self._path, _BATCHES.dump_json([*kept, batch]))
            copy_permissions(self._ledger.path, self._path)

    def has_failed(self, batch: Batch) -> bool:
        return any(is_a_doubt(old) for group in batch.sample for old in self._ledger.standing.among(group))

    def keys_of(self, questions: np.ndarray) -> list[int]:
        return self._keys[questions - self._findings.pair_count].tolist()

    def questions_of(self, keys: list[int]) -> np.ndarray:
        """Of the groups that this run has too."""
        groups = self._keys.get_indexer(np.array(keys, np.uint64))
        return groups[groups >= 0] + self._findings.pair_count

    def questions_in(self, name: str) -> Flags | None:
        """None if no batch has this name."""
        if not _NAME.fullmatch(name) or (name not in self.begun and name not in self.confirmed):
            return None
        found = np.zeros(self._findings.count, bool)
        groups = {self._findings.group_holding(pair[0]) for pair in self.confirmed.get(name, ())} - {NO_GROUP}
        found[[self._findings.pair_count + group for group in groups]] = True
        found[self.questions_of(self.begun[name].keys if name in self.begun else [])] = True
        return found

    @cached_property
    def _keys(self) -> pd.Index:
        return pd.Index(group_keys(id_hashes(self._findings.grouped_ids), self._findings.group_sizes))
