"""Spot checks: a random sample of the grouped pairs, and what stewards' answers to it say about a run.

Each pair has a *place* in the order of asking that depends only on its ids and on a seed. An answer's
*mark*, in the `spot_check` column, names the job and that seed. So a later run can tell which of its pairs
belong in an earlier sample, and whether those have all been answered.

The functions that take a `Run` serve this check and the one for missed duplicates in missed_checks.py.
"""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from numbers import Integral
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from cluedin_steward.columns.arrays import places_of
from cluedin_steward.columns.frames import ID, text_array, text_frame
from cluedin_steward.decisions.ledger import Ledger, read_ledger
from cluedin_steward.decisions.seen import outdated, with_fingerprints
from cluedin_steward.decisions.verdicts import Pair, Verdict, pair_of
from cluedin_steward.errors import InputError
from cluedin_steward.job import Job
from cluedin_steward.publisher.missed_checks import (
    MARK_START,
    RunSize,
    draw_missed,
    measure_missed,
    weighed_for_checks,
)
from cluedin_steward.publisher.quality import Quality, quality_of
from cluedin_steward.publisher.run import AnyRun, Rows, Run, group_keys, group_starts, id_hashes
from cluedin_steward.runtime.bits import scrambled

# So many that two pairs seldom share a place, yet a group's number times this fits in 64 bits.
_PLACES = 1 << 36
# The pairs that are listed at first. Each later draw doubles their number.
_FIRST_DRAW = 256
_WHAT_DECIDES_GROUPS = {"fields", "rules", "score", "keep_apart", "max_group_size"}
# Of the job, the seed, and the number of pairs that were grouped.
_MARK = re.compile(r"(s\w+)-([0-9a-f]{1,12})-([1-9][0-9]*)")
# Within these shares, the pairs that were measured still stand for those of today.
_MOST_UNCHECKED, _LEAST_SHARE_LEFT = 0.05, 0.8
# Each costs a sort of the grouped records, and an older one is ever less likely to hold.
_MOST_SAMPLES_TRIED = 3


class SpotCheck:
    """The latest sample that holds for a run's groups, or else a new one."""

    def __init__(
        self,
        job_mark: str,
        members: pa.Array,
        sizes: Rows,
        records: pd.DataFrame,
        job: Job,
        ledger: Ledger | None,
        drawn: Mapping[Pair, str] | None = None,
    ) -> None:
        """`members` are group by group. `drawn` has the marks of answers that may have lost theirs."""
        self._job_mark, self._members, self._sizes = job_mark, members, sizes.astype(np.int64)
        self._records, self._job, self._ledger, self._drawn = records, job, ledger, drawn or {}
        self._hashes, self._pairs = id_hashes(members), int((self._sizes * (self._sizes - 1) // 2).sum())
        first_seed = int(group_keys(self._hashes, self._sizes).sum()) >> 32 << 16
        self._seeds_of_these_groups = range(first_seed, first_seed + (1 << 16))
        self._orders: dict[int, tuple[list[tuple[int, Pair]], Iterator[tuple[int, int, int]]]] = {}
        self._is_outdated: dict[Verdict, bool] = {}
        samples = self._samples()
        latest = list(samples)[::-1][:_MOST_SAMPLES_TRIED]
        still_valid = (seed for seed in latest if self._measure(seed, samples[seed]).answered)
        unused = (seed for seed in self._seeds_of_these_groups if seed not in samples)
        self._seed = next(chain(still_valid, unused))

    @property
    def mark(self) -> str:
        return f"{self._job_mark}-{self._seed:x}-{self._pairs}"

    def unanswered(self) -> Iterator[Pair]:
        answers = self._answers(self._samples().get(self._seed, {}))
        order = (pair for _, pair in self._order(self._seed))
        return (pair for pair in order if pair not in answers or self._is_outdated[answers[pair]])

    def has_drawn(self, pair: Pair) -> bool:
        return self._seed in self._orders and any(pair == drawn for _, drawn in self._orders[self._seed][0])

    def quality(self) -> Quality:
        if samples := self._samples():
            seed = self._seed if self._seed in samples else list(samples)[-1]
            return self._measure(seed, samples[seed])
        marks = [
            mark for mark, _ in _marked_answers(self._ledger, self._drawn) if not mark.startswith(MARK_START)
        ]
        if not marks:
            return Quality()
        is_of_the_job = any(mark.startswith(self._job_mark) for mark in marks)
        return _no_figure(
            "it does not say which groups it measured" if is_of_the_job else "the job has changed since"
        )

    def _samples(self) -> dict[int, dict[Pair, int]]:
        """By seed, the answered pairs, each with the number of pairs that it was drawn from."""
        samples: defaultdict[int, dict[Pair, int]] = defaultdict(dict)
        for mark, row in _marked_answers(self._ledger, self._drawn):
            if (parts := _MARK.fullmatch(mark)) and parts[1] == self._job_mark:
                samples[int(parts[2], 16)][row.pair] = int(parts[3])
        return dict(samples)

    def _answers(self, sample: Mapping[Pair, int]) -> dict[Pair, Verdict]:
        answers = {pair: self._ledger.answers_on(pair)[-1] for pair in sample} if self._ledger else {}
        if new := [verdict for verdict in answers.values() if verdict not in self._is_outdated]:
            ids = [record for verdict in new for record in verdict.pair]
            rows = zip(ids, places_of(text_array(ids), self._records[ID]).tolist(), strict=True)
            changed = outdated(new, self._records, {id: row for id, row in rows if row >= 0}, self._job)
            self._is_outdated |= {verdict: verdict in changed for verdict in new}
        return answers

    def _measure(self, seed: int, sample: Mapping[Pair, int]) -> Quality:
        """What one sample's answers say about today's groups.

        An answered pair still counts after a verdict or a merge has removed it from the groups, because it
        stands for similar pairs that nobody saw.
        """
        answers, unchecked = self._answers(sample), 0
        ends = _keys(id_hashes(text_array([record for pair in sample for record in pair])), seed)
        last_place = (ends.reshape(-1, 2).sum(axis=1) % _PLACES).max()
        for place, pair in self._order(seed):
            if place > last_place:
                break
            if pair in answers and self._is_outdated[answers[pair]]:
                del answers[pair]
            elif pair in answers or seed in self._seeds_of_these_groups:
                continue
            unchecked += 1
            if unchecked > _MOST_UNCHECKED * (len(answers) + unchecked):
                return _no_figure("too many of the grouped pairs are new or have changed since")
        share_left = self._pairs * len(answers) / (len(answers) + unchecked) / max(sample.values())
        if share_left < _LEAST_SHARE_LEFT:
            return _no_figure("too many of the pairs that it measured are no longer grouped")
        quality = quality_of(answer.verdict for answer in answers.values())
        return replace(quality, unchecked=unchecked, share_left=min(share_left, 1))

    def _order(self, seed: int) -> Iterator[tuple[int, Pair]]:
        listed, rest = self._orders.setdefault(seed, ([], random_pairs(self._hashes, self._sizes, seed)))
        for number in range(self._pairs):
            if number == len(listed):
                place, one, other = next(rest)
                listed.append((place, pair_of(self._members[one].as_py(), self._members[other].as_py())))
            yield listed[number]


def _marked_answers(ledger: Ledger | None, drawn: Mapping[Pair, str]) -> Iterator[tuple[str, Verdict]]:
    """The answers to any spot check that have not been undone, with their marks."""
    if ledger:
        for row in ledger.history:
            mark = row.spot_check or (drawn and drawn.get(row.pair))
            if mark and row in (answers := ledger.answers_on(row.pair)) and not answers[-1].is_withdrawal:
                yield mark, row


def missed_answers(ledger: Ledger | None, drawn: Mapping[Pair, str]) -> dict[Verdict, str]:
    """The standing verdict of each pair that a check for missed duplicates has asked, with its mark."""
    asked = ((mark, row.pair) for mark, row in _marked_answers(ledger, drawn) if mark.startswith(MARK_START))
    return {ledger.answers_on(pair)[-1]: mark for mark, pair in asked} if ledger else {}


def unanswered(
    sample: Iterable[tuple[Pair, str]], size: RunSize, ledger: Ledger | None
) -> Iterator[tuple[Pair, str]]:
    done = {old.pair for old, mark in missed_answers(ledger, {}).items() if mark.startswith(size.sample_name)}
    return (drawn for drawn in sample if drawn[0] not in done)


def draw_spot_checks(run: Run, count: int) -> pd.DataFrame:
    check_can_be_asked(run, count)
    check = _spot_check_of(run, _ledger_of(run))
    return _as_sample([(pair, check.mark) for pair in islice(check.unanswered(), count)], run)


def draw_missed_checks(run: Run, count: int) -> pd.DataFrame:
    check_can_be_asked(run, count)
    teacher = run.forecaster.teacher if run.forecaster else None
    size, ledger = _size_of(run), _ledger_of(run)
    if run.figures.is_partial:
        raise InputError("Only a full run can be checked for what it missed. Leave out sample= and against=.")
    if not teacher and run.cluster_tables:
        raise InputError(
            "On a cluster, this check needs the run's scores. Add `score: {action: review}` to the job."
        )
    if not teacher and run.fields:
        teacher = weighed_for_checks(run.job, run.records, run.fields)
    sample = unanswered(draw_missed(teacher, run.groups, size, ledger), size, ledger) if teacher else ()
    return _as_sample(list(islice(sample, count)), run)


def _as_sample(drawn: list[tuple[Pair, str]], run: Run) -> pd.DataFrame:
    sample = text_frame(
        {
            "left_id": [left for (left, _), _ in drawn],
            "right_id": [right for (_, right), _ in drawn],
            "spot_check": [mark for _, mark in drawn],
        }
    )
    return with_fingerprints(sample, run.records, run.job)


def _ledger_of(run: Run) -> Ledger | None:
    return read_ledger(run.job.decisions) if run.job.decisions else None


def _size_of(run: Run) -> RunSize:
    return RunSize(mark_of(run.given_job), run.figures.records, run.figures.duplicates)


def check_can_be_asked(run: Run, count: int) -> None:
    if not isinstance(count, Integral) or count < 0:
        raise InputError(f"The count of pairs is a whole number, such as 100, not {count!r}.")
    if not run.has_real_ids:
        raise InputError(
            "Answers refer to records by id, and these records have no ids of their own, or share them with "
            "the other table. Match again with id=, naming a column that is different for every record."
        )


def measure_quality(
    run: Run, decisions: str | PathLike[str] | None = None, drawn: Mapping[Pair, str] | None = None
) -> Quality:
    """Measure the run by the answered spot checks."""
    if (path := decisions or run.job.decisions) is None:
        raise InputError("Name the decisions file that holds the answers, as in quality('decisions.csv').")
    ledger, quality = read_ledger(Path(path)), Quality()
    if drawn or any(row.spot_check for row in ledger.history):
        quality = _spot_check_of(run, ledger, drawn).quality()
        answers = {} if run.figures.is_partial else missed_answers(ledger, drawn or {})
        quality = replace(quality, misses=measure_missed(answers, _size_of(run), run.records, run.job))
    return quality


def with_quality(run: AnyRun, quality: Quality) -> AnyRun:
    has_news = quality.answered or quality.why_none or str(quality.misses)
    return replace(run, measured_quality=quality if has_news else None)


def mark_of(job: Job) -> str:
    """What the marks of this job's spot checks start with. Under other rules the answers no longer count."""
    settings = job.model_dump(mode="json", include=_WHAT_DECIDES_GROUPS, exclude_defaults=True)
    return "s" + hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:8]


def random_pairs(hashes: np.ndarray, sizes: Rows, seed: int) -> Iterator[tuple[int, int, int]]:
    """Every pair within a group once, in random order: its place, and the numbers of its two members.

    The place is the sum of the members' keys, which wraps round. So sorted keys give the first pairs
    without a look at the others.
    """
    keys, starts = _keys(hashes, seed), np.repeat(np.arange(len(sizes)) * _PLACES, sizes)
    members = np.argsort(starts + keys)
    keys, numbers = keys[members], np.arange(len(keys))
    ordered = starts + keys
    low, high = 0, max(_FIRST_DRAW * _PLACES // max(int((sizes * (sizes - 1) // 2).sum()), 1), 1)
    while low < _PLACES:
        high, found = min(high, _PLACES), []
        for wrap in (0, _PLACES):
            bounds = (starts + np.clip(wrap + bound - keys, 0, _PLACES) for bound in (low, high))
            first, end = (np.maximum(np.searchsorted(ordered, bound), numbers + 1) for bound in bounds)
            one = numbers.repeat(counts := end - first)
            other = np.arange(len(one)) + (end - counts.cumsum())[one]
            found += np.column_stack(
                [(keys[one] + keys[other]) % _PLACES, members[one], members[other]]
            ).tolist()
        yield from map(tuple, sorted(found))
        low, high = high, 2 * high


def _keys(hashes: np.ndarray, seed: int) -> Rows:
    return (scrambled(hashes ^ np.uint64(seed)) % np.uint64(_PLACES)).astype(np.int64)


def _no_figure(cause: str) -> Quality:
    return Quality(
        why_none=f"The last spot check gives no precision for this run, because {cause}. "
        "Answer a new one in `steward review`."
    )


def _spot_check_of(run: Run, ledger: Ledger | None, drawn: Mapping[Pair, str] | None = None) -> SpotCheck:
    members, sizes = text_array(run.groups[ID]), np.diff(group_starts(run.groups))
    return SpotCheck(mark_of(run.given_job), members, sizes, run.records, run.job, ledger, drawn)
