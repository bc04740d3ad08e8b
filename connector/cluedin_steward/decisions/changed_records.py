"""The `same` verdicts whose records may have become somebody else."""

import re
from collections.abc import Mapping
from difflib import SequenceMatcher
from functools import cache

import pandas as pd

from cluedin_steward.decisions.seen import changed_since, columns_seen
from cluedin_steward.decisions.verdicts import SAME, Standing, Verdict
from cluedin_steward.folding import fold_one
from cluedin_steward.frames import ID, text_array
from cluedin_steward.job import Job
from cluedin_steward.kinds.headings import read_heading
from cluedin_steward.matcher.suspension import Doubt

Values = Mapping[str, str | None]

# Types of field, and meanings of headings.
_NAMES = {"person_name", "organization", "party", "name", "given_name", "family_name", "title"}
_LIFELONG = {"birth_date", "birth_year", "tax_id", "product_code"}
_SAYING_NOTHING = {"text", "raw", None}
_LEAST_LIKENESS_OF_WORDS = 0.75


def with_doubts(verdicts: pd.DataFrame, records: pd.DataFrame, job: Job) -> tuple[pd.DataFrame, list[Doubt]]:
    """The verdicts that hold as they are, and the doubts about the others."""
    rows = [Verdict(*row) for row in zip(*(verdicts[name].tolist() for name in Verdict._fields), strict=True)]
    standing = Standing(row for row in rows if row.verdict == SAME)
    named = records[records[ID].isin(list(standing.records()))]
    cells = zip(*(text_array(named[name]).to_pylist() for name in named), strict=True)
    values = {row[ID]: row for row in (dict(zip(named, own, strict=True)) for own in cells)}
    judge = _Judge(standing, values, job)
    found = {at: doubt for at, row in enumerate(rows) if row.verdict == SAME and (doubt := judge.doubt(row))}
    return verdicts.drop(verdicts.index[list(found)]), list(found.values())


class _Judge:
    def __init__(self, standing: Standing, values: Mapping[str, Values], job: Job) -> None:
        self._standing, self._values, self._job = standing, values, job
        self._types = {
            column: field.type for name, field in job.fields.items() for column in job.columns_of(name)
        }
        self._meanings = cache(self._meanings_of)

    def doubt(self, verdict: Verdict) -> Doubt | None:
        for record, other in (verdict.pair, verdict.pair[::-1]):
            if record in self._values and (
                changed := changed_since(verdict, record, self._values[record], self._job)
            ):
                names, lifelong = self._telling(columns_seen(verdict, self._job))
                telling = [column for column in changed if column in names + lifelong]
                doubts = [
                    self._against(record, partner, telling, names)
                    for partner in self._partners(other, record)
                ]
                if doubts and all(doubts):
                    return doubts[0]
        return None

    def _against(self, record: str, partner: str, changed: list[str], names: list[str]) -> Doubt | None:
        own, theirs = self._values[record], self._values[partner]
        if not (unlike := [name for name in changed if not all(_agreements(own, theirs, [name]))]):
            return None
        has_another_name = bool(set(unlike) & set(names)) and not any(_agreements(own, theirs, names))
        return Doubt(record, partner, tuple(unlike), has_another_name)

    def _partners(self, start: str, record: str) -> list[str]:
        """`start`, or if that has left the source, the records that verdicts join to it."""
        reached = [start]
        for each in reached:
            if each not in self._values:
                reached += [o for o in self._standing.about(each) if o != record and o not in reached]
        return [each for each in reached if each in self._values]

    def _telling(self, columns: tuple[str, ...]) -> tuple[list[str], list[str]]:
        """The columns that name a record, and those that hold for life, such as a birth date."""
        names = [column for column in columns if self._meanings(column) & _NAMES]
        lifelong = [column for column in columns if self._meanings(column) & _LIFELONG]
        compared = [column for column in columns if column in self._types or not self._types]
        unclear = [column for column in compared if self._meanings(column) <= _SAYING_NOTHING]
        return names or unclear or compared, lifelong

    def _meanings_of(self, column: str) -> set[str | None]:
        heading = read_heading(column)
        is_anothers = heading.owner == "related_person"
        return {"related"} if is_anothers else {heading.meaning, self._types.get(column)}


def _agreements(own: Values, theirs: Values, columns: list[str]) -> list[bool]:
    """For each word of the shorter side, whether the other has one like it."""
    sides = (fold_one(" ".join(values.get(name) or "" for name in columns)) for values in (own, theirs))
    shorter, longer = sorted((re.findall(r"\w+", side)[:50] for side in sides), key=len)
    return [any(_are_alike(word[:50], other[:50]) for other in longer) for word in shorter]


def _are_alike(word: str, other: str) -> bool:
    if word.isdigit() or other.isdigit():
        return word.lstrip("0") == other.lstrip("0")
    is_shortened = word.startswith(other) or other.startswith(word)
    return is_shortened or SequenceMatcher(None, word, other).ratio() >= _LEAST_LIKENESS_OF_WORDS
