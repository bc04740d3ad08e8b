"""Each field's part in a pair's weight, and those parts in words."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.frames import TEXT, Scores
from cluedin_steward.kinds.comparing.comparer import Levels
from cluedin_steward.kinds.comparing.levels import Level
from cluedin_steward.matcher.explanation import Evidence, ScoreOutcome
from cluedin_steward.matcher.scoring.comparisons import PairComparisons
from cluedin_steward.matcher.scoring.features import as_matrix, pair_features
from cluedin_steward.matcher.scoring.model import contributions
from cluedin_steward.matcher.scoring.scorer import Scorer
from cluedin_steward.matcher.scoring.weights import Profile, probability_of

_NOTABLE_RARITY = 2
_MOST_FIELDS_IN_A_REASON = 8
_LEVELS = list(Level)


class ScoreParts(NamedTuple):
    """For each pair, these add up to its weight."""

    prior: Scores
    fields: Scores
    """A row for each field."""
    context: Scores
    taught: Scores


def field_parts(scorer: Scorer, found: PairComparisons) -> tuple[Scores, Scores]:
    """The model's weight, as a prior and a row for each field.

    A feature that several fields feed is shared among those whose evidence points its way. What no field
    with a value accounts for, such as the kind of table, is part of the prior.
    """
    features, evidence = pair_features(scorer.profile, scorer.weights, found), scorer.weights.evidence(found)
    credited = contributions(scorer.model.pair, as_matrix(features, evidence.shape[1]))
    by_rows: dict[tuple[int, ...], Scores] = {}
    for feature, part in zip(features, credited, strict=True):
        rows = tuple(scorer.profile.rows(feature.topics))
        by_rows[rows] = by_rows.get(rows, 0) + part
    parts, is_known = np.zeros_like(evidence), found.levels != Level.MISSING
    for rows, part in by_rows.items():
        claims = (evidence[list(rows)] * np.sign(part)).clip(0) + np.float32(1e-3) * is_known[list(rows)]
        parts[list(rows)] += part * claims / claims.sum(axis=0).clip(1e-9)
    return scorer.model.pair.baseline + credited.sum(axis=0) - parts.sum(axis=0), parts


def outcomes(profile: Profile, found: PairComparisons, parts: ScoreParts) -> list[ScoreOutcome]:
    chances = probability_of(parts.prior + parts.fields.sum(axis=0) + parts.context + parts.taught).tolist()
    columns = (own.T.tolist() for own in (*parts, found.levels, found.rarity))
    return [
        ScoreOutcome(
            (
                Evidence("prior", "what is usual for a candidate pair in such a table", prior),
                *(
                    Evidence(field.name, _finding(level, rare), weight)
                    for field, level, rare, weight in zip(profile.fields, levels, rarity, fields, strict=True)
                ),
                *(
                    [Evidence("other records", "their rivals and their common matches", context)]
                    * bool(context)
                ),
                *([Evidence("stewards", "what verdicts on similar pairs taught", taught)] * bool(taught)),
            ),
            chance,
        )
        for chance, prior, fields, context, taught, levels, rarity in zip(chances, *columns, strict=True)
    ]


def reason_texts(profile: Profile, levels: Levels, parts: Scores) -> pa.Array:
    """Such as "name: the same but for a typo (+4); born: the same (+5); email: different (-1)"."""
    if len(parts) > _MOST_FIELDS_IN_A_REASON:
        levels = levels * (np.abs(parts) >= np.sort(np.abs(parts), axis=0)[-_MOST_FIELDS_IN_A_REASON])
    clauses = _clauses([field.name for field in profile.fields], levels, parts)
    return pc.ascii_ltrim(pc.binary_join_element_wise(*clauses, pa.scalar("", TEXT)), "; ")


def _finding(level: int, rarity: float) -> str:
    remark = (
        " (a rare value)"
        if rarity > _NOTABLE_RARITY
        else " (a common value)" * (rarity < -2 * _NOTABLE_RARITY)
    )
    return _LEVELS[level].finding + remark


def _clauses(fields: list[str], levels: Levels, parts: Scores) -> list[pa.Array]:
    """An array for each field. Each distinct field, level and whole weight is put into words once."""
    numbers = (np.rint(parts).astype(np.int64) * 256 + levels) * len(fields) + np.arange(len(fields))[:, None]
    encoded, wordings = pa.array(numbers.ravel()).dictionary_encode(), []
    for number in encoded.dictionary.to_pylist():
        weight, level = divmod(number // len(fields), 256)
        wording = f"; {fields[number % len(fields)]}: {_LEVELS[level].finding} ({weight:+d})"
        wordings.append(wording if level else "")
    clauses, count = pa.array(wordings, TEXT).take(encoded.indices), levels.shape[1]
    return [clauses.slice(row * count, count) for row in range(len(fields))]
