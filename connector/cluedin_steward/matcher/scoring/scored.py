"""The last step of scoring: from weighed pairs and verdicts to links for grouping, each with its reason."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from cluedin_steward.figures import ScoringFigures
from cluedin_steward.frames import Flags, Indexes
from cluedin_steward.job.score import Score
from cluedin_steward.matcher.explanation import ScoreOutcome
from cluedin_steward.matcher.links import SCORE, Links
from cluedin_steward.matcher.scoring.comparisons import compare_pairs
from cluedin_steward.matcher.scoring.context import Surroundings
from cluedin_steward.matcher.scoring.decision import (
    DOUBTS,
    Decided,
    in_context,
    surroundings_of,
    without_strays,
)
from cluedin_steward.matcher.scoring.learning import taught_parts
from cluedin_steward.matcher.scoring.reasons import ScoreParts, field_parts, outcomes, reason_texts
from cluedin_steward.matcher.scoring.scorer import Scorer
from cluedin_steward.matcher.scoring.section import is_complete, unused_levels
from cluedin_steward.matcher.scoring.teacher import Teacher
from cluedin_steward.matcher.scoring.thin_evidence import warn_of_thin_evidence
from cluedin_steward.matcher.scoring.vetoes import RULING_OUT, VETOES, bits_of
from cluedin_steward.matcher.scoring.waivers import find_waivers
from cluedin_steward.matcher.scoring.weighing import Weighing
from cluedin_steward.workers import Threads

_REASONS_IN_A_PART = 8192
_LEAST_RECALL = 0.8


@dataclass(frozen=True)
class Scored:
    weighing: Weighing
    scorer: Scorer
    surroundings: Surroundings
    teacher: Teacher

    @property
    def score(self) -> Score:
        """The complete section. A job that holds it scores these records in the same way."""
        return self.teacher.as_run

    @cached_property
    def links(self) -> list[Links]:
        """The matches, and then the pairs for review, apart by their doubt."""
        decided = self.teacher.decide(self.score)
        links = [self._links(decided, decided.is_match)]
        for doubt in np.unique(decided.doubts[decided.is_review]):
            own = self._links(decided, decided.is_review & (decided.doubts == doubt))
            links.append(replace(own, action="review", doubt=DOUBTS[doubt]))
        return links

    @property
    def figures(self) -> ScoringFigures:
        score, weighing = self.score, self.weighing
        return ScoringFigures(score.match, weighing.compared_pairs, weighing.estimated_recall, score.waive)

    @property
    def warnings(self) -> Iterator[str]:
        given, profile = self.weighing.given, self.scorer.profile
        records = self.weighing.table.statistics.records
        yield from warn_of_thin_evidence(profile, records, is_learned=not is_complete(given, profile))
        yield from unused_levels(given, profile)
        if 0 < (recall := self.weighing.estimated_recall) < _LEAST_RECALL:
            yield f"About {1 - recall:.0%} of duplicates were never compared. Add a rule, which misses none."

    def explain(self, left: Indexes, right: Indexes) -> list[ScoreOutcome]:
        """For any pairs of records, whether they were candidates or not."""
        ends = self._nodes(left, right)
        found = compare_pairs(self.weighing.table, *ends)
        alone = self.scorer.weigh(*ends, found)
        assert self.score.crowding is not None
        among_others = alone._replace(
            weights=in_context(self.scorer, self.surroundings, self.score.crowding, alone)
        )
        taught = taught_parts(self.score.taught, self.teacher.fields, among_others)
        parts = ScoreParts(*field_parts(self.scorer, found), among_others.weights - alone.weights, taught)
        ruling = (alone.vetoes & RULING_OUT & ~bits_of(self.score.waive)).tolist()
        return [
            replace(own, ruled_out=VETOES[bits.bit_length() - 1].finding) if bits else own
            for own, bits in zip(outcomes(self.scorer.profile, found, parts), ruling, strict=True)
        ]

    def _nodes(self, left: Indexes, right: Indexes) -> tuple[Indexes, Indexes]:
        one, other = (self.weighing.table.node_of[side] for side in (left, right))
        return np.minimum(one, other), np.maximum(one, other)

    def _links(self, decided: Decided, chosen: Flags) -> Links:
        places, pairs = np.flatnonzero(chosen), self.teacher.pairs
        places = places[np.argsort(-decided.chances[places], kind="stable")]
        own = pairs.left[places], pairs.right[places], decided.chances[places]
        return Links(SCORE, "match", self.weighing.table.node_of, *own, self._reasons)

    def _reasons(self, left: Indexes, right: Indexes) -> pa.Array:
        cuts = range(_REASONS_IN_A_PART, len(left), _REASONS_IN_A_PART)
        parts = zip(*(np.split(side, cuts) for side in self._nodes(left, right)), strict=True)
        return pa.concat_arrays(list(Threads().map(_reasons_of_part, self, parts)))


def _reasons_of_part(scored: Scored, ends: tuple[Indexes, Indexes]) -> pa.Array:
    found = compare_pairs(scored.weighing.table, *ends)
    return reason_texts(scored.scorer.profile, found.levels, field_parts(scored.scorer, found)[1])


def score_links(weighing: Weighing, ids: pa.Array, verdicts: pd.DataFrame | None = None) -> Scored:
    """`ids` are those of the table's records. A section with all its weights learns nothing more."""
    table, scorer, score = weighing.table, weighing.scorer, weighing.score
    is_saved = is_complete(weighing.given, scorer.profile)
    pairs = without_strays(len(table), weighing.pairs)
    surroundings = surroundings_of(len(table), pairs)
    crowding = surroundings.crowding() if score.crowding is None else score.crowding
    pairs = pairs._replace(weights=in_context(scorer, surroundings, crowding, pairs))
    waived = (
        score.waive
        if is_saved
        else tuple(
            dict.fromkeys([*score.waive, *find_waivers(scorer.profile, table.statistics.records, pairs)])
        )
    )
    score = score.model_copy(update={"crowding": crowding, "waive": waived})
    fields = [field.name for field in table.fields]
    teacher = Teacher(ids, table.node_of, fields, pairs, score.model_copy(update={"taught": None}), score)
    if verdicts is not None and not weighing.given.weights and not score.taught:
        teacher = replace(teacher, as_run=teacher.learned(verdicts))
    return Scored(weighing, scorer, surroundings, teacher)
