"""A random sample of entities with their likeliest outside records, and how many duplicates it shows missed.

The sample is stratified. Each band of the score has two strata: the pairs that are the likeliest of both
their entities, and those that are the likeliest of only one. An answer's *mark*, in the `spot_check` column,
says what it was drawn from, so a later run can estimate from the decisions file alone.
"""

import re
import zlib
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from cluedin_steward.columns.arrays import encode, places_of
from cluedin_steward.columns.frames import ID, text_array
from cluedin_steward.decisions.ledger import Ledger
from cluedin_steward.decisions.seen import outdated
from cluedin_steward.decisions.verdicts import DIFFERENT, SAME, VERDICTS, Pair, Verdict, pair_of
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job import Job, Score
from cluedin_steward.matcher.changes import GROUP_ID
from cluedin_steward.matcher.links import pack_unordered
from cluedin_steward.publisher.quality import USUAL_SHARES, Missed, estimate_missed
from cluedin_steward.publisher.run import id_hashes
from cluedin_steward.runtime.bits import scrambled

if TYPE_CHECKING:
    from cluedin_steward.matcher.scoring.teacher import Teacher

MARK_START = "m"
# The run's job, records and duplicates; the number of strata; this stratum, its pairs, and their rivals in %.
_MARK = re.compile(r"m(\w+)-([1-9]\d{0,11})-(\d{1,12})-(\d{1,2})-(\d)-([1-9]\d{0,11})-(\d{1,3})")
_BAND_EDGES = (-6, -4, -2, 0)
"""In bits. The lowest band starts at the least weight of a link."""
# An entity's next likeliest records. Their chances fall off quickly, so a few stand for them all.
_MOST_RIVALS = 3
# Each costs a pass over the records, and an older one is ever less likely to hold.
_MOST_SAMPLES_TRIED = 5
# After more change than this, the answers describe another table.
_MOST_DRIFT = 0.2


class RunSize(NamedTuple):
    """What a sample was drawn from. A run with another job or other counts gets a new sample."""

    job_mark: str
    records: int
    duplicates: int

    @property
    def sample_name(self) -> str:
        return f"{MARK_START}{self.job_mark}-{self.records}-{self.duplicates}-"


def weighed_for_checks(job: Job, records: pd.DataFrame, fields: dict[str, FieldValues]) -> "Teacher":
    """For a job that has only rules: the score finds the near misses that they pass over."""
    from cluedin_steward.matcher.scoring.fitted import weigh_records
    from cluedin_steward.matcher.scoring.scored import score_links

    return score_links(weigh_records(Score(), job.entity, fields), text_array(records[ID])).teacher


def draw_missed(
    teacher: "Teacher", groups: pd.DataFrame, size: RunSize, ledger: Ledger | None
) -> Iterator[tuple[Pair, str]]:
    """Every entity's likeliest pair once, with its mark. Any first few of them are a fair sample."""
    group_of = np.append(encode(text_array(groups[GROUP_ID]))[1], -1)[places_of(teacher.ids, groups[ID])]
    entity_of = np.where(group_of < 0, len(groups) + np.arange(len(group_of)), group_of)
    pairs = _likeliest(_links_between(teacher, entity_of), _told_apart(teacher, entity_of, size, ledger))
    ends = [teacher.ids.take(pairs[side].to_numpy()) for side in ("record", "other_record")]
    seed = np.uint64(zlib.crc32(size.sample_name.encode()))
    strata = pairs["stratum"].to_numpy()
    random_keys = pd.Series(scrambled(id_hashes(ends[0]) + id_hashes(ends[1]) ^ seed) >> np.uint64(11))
    nth, counts = random_keys.groupby(strata).rank(method="first").to_numpy(), np.bincount(strata)
    rivals = np.bincount(strata, pairs["rivals"]) / counts.clip(1)
    # Each stratum gets one question, and then its share of the rest by the variance that it adds (Neyman).
    spread = counts[strata] * (strata % 2 + 1) * np.sqrt(USUAL_SHARES * (1 - USUAL_SHARES))[strata]
    for place in np.lexsort((-strata, (nth - 0.5) / spread * (nth > 1))):
        stratum = strata[place]
        design = f"{np.count_nonzero(counts)}-{stratum}-{counts[stratum]}-{round(100 * rivals[stratum])}"
        yield pair_of(*(side[place].as_py() for side in ends)), size.sample_name + design


def _links_between(teacher: "Teacher", entity_of: np.ndarray) -> pd.DataFrame:
    """Each link between two entities, from both of its ends. Equal records may be in several entities."""
    from cluedin_steward.matcher.scoring.context import LEAST_LINK

    left, right, weights = (part[teacher.pairs.weights >= LEAST_LINK] for part in teacher.pairs[:3])
    linked = np.flatnonzero(np.isin(teacher.node_of, np.r_[left, right]))
    records = pd.DataFrame({"node": teacher.node_of[linked], "entity": entity_of[linked], "record": linked})
    records = records.drop_duplicates(["node", "entity"])
    links = pd.DataFrame(
        {"node": np.r_[left, right], "other_node": np.r_[right, left], "weight": np.r_[weights, weights]}
    )
    links = links.merge(records).merge(records.groupby("node").head(2).add_prefix("other_"))
    return links[links["entity"] != links["other_entity"]]


def _told_apart(
    teacher: "Teacher", entity_of: np.ndarray, size: RunSize, ledger: Ledger | None
) -> np.ndarray:
    """The pairs of entities that need no asking. Answers to this sample must not change the sample."""
    standing = ledger.standing.among(ledger.standing.records()) if ledger else ()
    named = [
        record
        for old in standing
        if old.verdict == DIFFERENT and not old.spot_check.startswith(size.sample_name)
        for record in old.pair
    ]
    places = places_of(text_array(named), teacher.ids).reshape(-1, 2)
    return pack_unordered(*entity_of[places[(places >= 0).all(axis=1)]].T)


def _likeliest(links: pd.DataFrame, told_apart: np.ndarray) -> pd.DataFrame:
    """A row for each pair that is the best of one of its entities, or of both."""
    links = links.assign(pair=pack_unordered(links["entity"].to_numpy(), links["other_entity"].to_numpy()))
    links = links[~links["pair"].isin(told_apart)].sort_values("weight", ascending=False, kind="stable")
    links = links.drop_duplicates(["entity", "other_entity"]).groupby("entity").head(1 + _MOST_RIVALS)
    chances = 1 / (1 + np.exp2(-links["weight"]))
    # How many times as likely as the best the next few are, together.
    links = links.assign(rivals=chances.groupby(links["entity"]).transform("sum") / chances - 1)
    best = links.drop_duplicates("entity")
    best = best.assign(
        rivals=best.groupby("pair")["rivals"].transform("mean"),
        stratum=2 * np.digitize(best["weight"], _BAND_EDGES) + best["pair"].duplicated(keep=False),
    )
    return best.drop_duplicates("pair")


def measure_missed(answers: Mapping[Verdict, str], size: RunSize, records: pd.DataFrame, job: Job) -> Missed:
    """By the sample that says most about this run. `answers` has each one's mark."""
    samples: dict[RunSize, dict[Verdict, list[int]]] = {}
    for answer, mark in answers.items():
        if parts := _MARK.fullmatch(mark):
            drawn_from = RunSize(parts[1], int(parts[2]), int(parts[3]))
            samples.setdefault(drawn_from, {})[answer] = list(map(int, parts.groups()[3:]))
    found = [
        _measure(samples[then], then, size, records, job)
        for then in list(samples)[::-1][:_MOST_SAMPLES_TRIED]
    ]
    widths = [np.inf if each.interval is None else each.interval[1] - each.interval[0] for each in found]
    return found[int(np.argmin(widths))] if found else Missed()


def _measure(
    sample: dict[Verdict, list[int]], then: RunSize, now: RunSize, records: pd.DataFrame, job: Job
) -> Missed:
    if then.job_mark != now.job_mark:
        return _no_figure("the job has changed since")
    ids = [record for answer in sample for record in answer.pair]
    row_of = {
        id: row for id, row in zip(ids, places_of(text_array(ids), records[ID]), strict=True) if row >= 0
    }
    # A merge removes one record of a pair, but never both.
    lapsed = {
        *outdated(sample, records, row_of, job),
        *(old for old in sample if not row_of.keys() & old.pair),
    }
    growth = max(now.records / then.records, 1)
    joins = max(growth * (then.records - then.duplicates) - (now.records - now.duplicates), 0)
    if len(lapsed) > _MOST_DRIFT * len(sample) or abs(now.records / then.records - 1) > _MOST_DRIFT:
        return _no_figure("too many of the records are new, changed or gone since")
    pairs, rivals, *counts = np.zeros((2 + len(VERDICTS), len(USUAL_SHARES)), np.int64)
    for answer, (_, stratum, *design) in sample.items():
        pairs[stratum], rivals[stratum] = design
        counts[VERDICTS.index(answer.verdict)][stratum] += 1
    if np.count_nonzero(pairs) < (strata := min(design[0] for design in sample.values())):
        return Missed(
            len(sample), why_none=f"The check for missed duplicates needs its first {strata} answers."
        )
    count, low, high = (growth * figure for figure in estimate_missed(pairs, rivals / 100, *counts))
    # Joining two entities leaves one or two fewer with a duplicate, but only the answered joins are sure.
    sure = min(joins, counts[VERDICTS.index(SAME)].sum())
    figures = np.array([count - 1.5 * joins, low - 2 * joins, high - sure]).clip(
        0, now.records - now.duplicates
    )
    count, low, high = map(int, figures.round())
    return Missed(len(sample), count, (low, high), is_carried_over=then != now)


def _no_figure(cause: str) -> Missed:
    return Missed(
        why_none=f"The last check for missed duplicates gives no figure for this run, because {cause}. "
        "Answer a new one in `steward review`."
    )
