"""A random sample of the grouped pairs, and the answers that stewards have given to it."""

import hashlib
import json
from collections.abc import Container, Iterator
from itertools import islice
from numbers import Integral
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from cluedin_steward.decisions.ledger import Ledger, read_ledger
from cluedin_steward.decisions.seen import with_fingerprints
from cluedin_steward.decisions.verdicts import Pair, pair_of
from cluedin_steward.errors import InputError
from cluedin_steward.frames import ID, text_array, text_frame
from cluedin_steward.job import Job
from cluedin_steward.matcher.matching import Matching
from cluedin_steward.publisher.result_rows import Rows, group_starts
from cluedin_steward.quality import Quality, quality_of

Sampled = Container[frozenset[str]]

_DRAWS_AT_A_TIME = 1024
_WHAT_DECIDES_GROUPS = {"fields", "rules", "score", "keep_apart", "max_group_size"}


def draw_spot_checks(matching: Matching, count: int) -> pd.DataFrame:
    check_can_be_asked(matching, count)
    mark, decisions = mark_of(matching.given_job), matching.job.decisions
    answered = spot_check_answers(read_ledger(decisions), mark) if decisions else {}
    ids, starts = text_array(matching.groups[ID]), group_starts(matching.groups)
    drawn = (
        (ids[starts[group] + first].as_py(), ids[starts[group] + second].as_py())
        for group, first, second in random_pairs(np.diff(starts), mark)
    )
    pairs = list(islice((pair for pair in drawn if pair_of(*pair) not in answered), count))
    sample = text_frame(
        {
            "left_id": [left for left, _ in pairs],
            "right_id": [right for _, right in pairs],
            "spot_check": [mark] * len(pairs),
        }
    )
    return with_fingerprints(sample, matching.records, matching.job)


def check_can_be_asked(matching: Matching, count: int) -> None:
    if not isinstance(count, Integral) or count < 0:
        raise InputError(f"The count of pairs is a whole number, such as 100, not {count!r}.")
    if not matching.has_real_ids:
        raise InputError(
            "Answers refer to records by id, and these records have no ids of their own, or share them with "
            "the other table. Match again with id=, naming a column that is different for every record."
        )


def measure_quality(
    matching: Matching, decisions: str | PathLike[str] | None = None, sampled: Sampled = ()
) -> Quality:
    """Measure the precision from the answered spot checks, and note it in the run's figures."""
    if (path := decisions or matching.job.decisions) is None:
        raise InputError("Name the decisions file that holds the answers, as in quality('decisions.csv').")
    answers = spot_check_answers(read_ledger(Path(path)), mark_of(matching.given_job), sampled)
    quality = quality_of(answers.values())
    matching.measured_quality = quality if quality.answered else None
    return quality


def mark_of(job: Job) -> str:
    """What the answers to a spot check of this job carry. Under other rules they no longer count."""
    settings = job.model_dump(mode="json", include=_WHAT_DECIDES_GROUPS, exclude_defaults=True)
    return "s" + hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:8]


def random_pairs(sizes: Rows, seed: str) -> Iterator[tuple[int, int, int]]:
    """Every pair within a group once, in random order: the group, and the places in it of two members."""
    pairs = sizes.astype(np.int64) * (sizes - 1) // 2
    ends, drawn = np.cumsum(pairs), set[int]()
    # Unlike default_rng, this gives the same numbers in every version of numpy.
    chance = np.random.RandomState(list(seed.encode()))
    while len(ends) and len(drawn) < ends[-1]:
        for number in chance.randint(ends[-1], size=_DRAWS_AT_A_TIME, dtype=np.int64).tolist():
            if number not in drawn:
                drawn.add(number)
                group = int(np.searchsorted(ends, number, "right"))
                # Members stand in a ring, where each is paired with the next, then the next but one.
                gap, first = divmod(number - int(ends[group] - pairs[group]), int(sizes[group]))
                second = (first + gap + 1) % int(sizes[group])
                yield group, min(first, second), max(first, second)


def spot_check_answers(ledger: Ledger, mark: str, sampled: Sampled = ()) -> dict[Pair, str]:
    """The standing verdict on each pair that was answered with this mark, or is known to be `sampled`.

    A pair still counts once its verdict has parted it. Without those, every later run would look perfect.
    """
    pairs = (row.pair for row in ledger.history if row.spot_check == mark or frozenset(row.pair) in sampled)
    standing = (ledger.standing.on(*pair) for pair in pairs)
    return {last.pair: last.verdict for last in standing if last and not last.is_withdrawal}
