"""Each field's part in a pair's weight, and those parts in words."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import texts
from cluedin_steward.columns.frames import TEXT, Indexes, Scores
from cluedin_steward.kinds.comparing.comparer import AGREEMENT, Levels
from cluedin_steward.kinds.comparing.levels import Level
from cluedin_steward.matcher.explanation import Evidence, ScoreOutcome
from cluedin_steward.matcher.links import pack_unordered, unpack
from cluedin_steward.matcher.scoring.comparisons import compare_pairs
from cluedin_steward.matcher.scoring.context import Surroundings
from cluedin_steward.matcher.scoring.decision import DOUBTS, FIRST_CONFLICT, standing_conflicts
from cluedin_steward.matcher.scoring.fitted import FittedMatcher
from cluedin_steward.matcher.scoring.table import Table
from cluedin_steward.matcher.scoring.weighed_pairs import WeighedPairs
from cluedin_steward.matcher.scoring.weights import probability_of

# In bits: a value four times as rare as usual is worth a remark.
_NOTABLE_RARITY = 2
# A reason is read in one cell of a sheet, so a wide table gives only the weightiest fields.
_MOST_FIELDS_IN_A_REASON = 8
# For so few, Arrow would take longer to start than Python takes.
_FEW_PAIRS = 20
_LEVELS = list(Level)


def field_parts(fitted: FittedMatcher, pairs: WeighedPairs) -> tuple[Scores, Scores]:
    """The weights of pairs by themselves, as a prior and a row for each field.

    Each field starts from its evidence, and counts for a match if it agrees and against one if it does not.
    What is for is then multiplied, and what is against is divided, by one factor, to make the weight.
    """
    agreement = AGREEMENT[pairs.levels]
    claims = np.sign(agreement) * np.maximum(np.sign(agreement) * pairs.evidence, np.abs(agreement))
    in_favour, against = claims.clip(0).sum(axis=0), -claims.clip(max=0).sum(axis=0)
    needed = pairs.weights - np.float32(fitted.weights.prior)
    factor = (needed + np.sqrt(needed**2 + 4 * in_favour * against)) / (2 * in_favour).clip(1e-6)
    factor = np.where(in_favour > 0, factor.clip(0.1, 10), 1)
    parts = np.where(claims > 0, claims * factor, claims / factor).astype(np.float32)
    return pairs.weights - parts.sum(axis=0), parts


def explain_pairs(
    fitted: FittedMatcher,
    table: Table,
    surroundings: Surroundings,
    left: Indexes,
    right: Indexes,
    of_the_run: WeighedPairs | None = None,
) -> list[ScoreOutcome]:
    """For any pairs of the table's records, whether they were candidates or not."""
    ends = unpack(pack_unordered(table.node_of[left], table.node_of[right]))
    found = compare_pairs(table, *ends)
    alone = fitted.weigh(*ends, found)
    among_others = fitted.in_context(alone, surroundings)
    if of_the_run:
        near = np.flatnonzero(np.isin(of_the_run.left, ends[0]))
        among_others = among_others.steadied_by(of_the_run.take(near))
    taught = among_others.as_taught(fitted.score.taught, fitted.fields)
    (priors, parts), doubts = (
        field_parts(fitted, alone),
        FIRST_CONFLICT[standing_conflicts(taught, fitted.score)],
    )
    columns = (
        priors, parts.T, found.levels.T, found.rarity.T, among_others.weights - alone.weights,
        taught.weights - among_others.weights, probability_of(taught.weights), doubts,
    )  # fmt: skip
    outcomes = []
    for prior, weights, levels, rarities, context, lesson, chance, doubt in zip(
        *(np.asarray(column).tolist() for column in columns), strict=True
    ):
        evidence = [Evidence("prior", "how seldom two records of this table are the same", prior)]
        evidence += map(Evidence, fitted.fields, map(_finding, levels, rarities), weights)
        evidence += [Evidence("other records", "their rivals and their common matches", context)] * bool(
            context
        )
        evidence += [Evidence("stewards", "what verdicts on similar pairs taught", lesson)] * bool(lesson)
        outcomes.append(ScoreOutcome(tuple(evidence), chance, DOUBTS[doubt]))
    return outcomes


def reason_texts(fitted: FittedMatcher, pairs: WeighedPairs) -> pa.Array:
    """Such as "name: the same but for a typo (+9); born: the same (+8); email: different (-2)"."""
    levels, parts = pairs.levels, field_parts(fitted, pairs)[1]
    if len(parts) > _MOST_FIELDS_IN_A_REASON:
        levels = levels * (np.abs(parts) >= np.sort(np.abs(parts), axis=0)[-_MOST_FIELDS_IN_A_REASON])
    if levels.shape[1] <= _FEW_PAIRS:
        rows = zip(levels.T.tolist(), np.rint(parts).astype(int).T.tolist(), strict=True)
        return texts("".join(map(_clause, fitted.fields, *row))[2:] for row in rows)
    clauses = _clauses(fitted.fields, levels, parts)
    return pc.ascii_ltrim(pc.binary_join_element_wise(*clauses, pa.scalar("", TEXT)), "; ")


def _finding(level: int, rarity: float) -> str:
    remark = (
        " (a rare value)"
        if rarity > _NOTABLE_RARITY
        else " (a common value)" * (rarity < -2 * _NOTABLE_RARITY)
    )
    return _LEVELS[level].finding + remark


def _clause(field: str, level: int, weight: int) -> str:
    return f"; {field}: {_LEVELS[level].finding} ({weight:+d})" if level else ""


def _clauses(fields: list[str], levels: Levels, parts: Scores) -> list[pa.Array]:
    """An array for each field. Each distinct field, level and whole weight is put into words once."""
    numbers = (np.rint(parts).astype(np.int64) * 256 + levels) * len(fields) + np.arange(len(fields))[:, None]
    encoded, wordings = pa.array(numbers.ravel()).dictionary_encode(), []
    for number in encoded.dictionary.to_pylist():
        weight, level = divmod(number // len(fields), 256)
        wordings.append(_clause(fields[number % len(fields)], level, weight))
    clauses, count = pa.array(wordings, TEXT).take(encoded.indices), levels.shape[1]
    return [clauses.slice(row * count, count) for row in range(len(fields))]
