"""The last step of scoring: from weighed pairs and verdicts to links, each with its reason, and warnings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from cluedin_steward.columns.frames import Flags, Indexes
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.kinds.comparing.comparer import AGREEMENT
from cluedin_steward.kinds.comparing.levels import TELLING, Level, Topic
from cluedin_steward.matcher.explanation import ScoreOutcome
from cluedin_steward.matcher.figures import ScoringFigures
from cluedin_steward.matcher.grouping import Grouping
from cluedin_steward.matcher.links import Links, Scope, pack, pack_unordered
from cluedin_steward.matcher.scoring.comparisons import compare_pairs
from cluedin_steward.matcher.scoring.conflicts import find_conflicts
from cluedin_steward.matcher.scoring.context import Surroundings, among_linked_nodes
from cluedin_steward.matcher.scoring.decision import as_links
from cluedin_steward.matcher.scoring.fitted import FittedMatcher, Weighing
from cluedin_steward.matcher.scoring.forecast import Forecaster
from cluedin_steward.matcher.scoring.reasons import explain_pairs, reason_texts
from cluedin_steward.matcher.scoring.teacher import Teacher, timed_digests
from cluedin_steward.matcher.scoring.weighed_pairs import WeighedPairs
from cluedin_steward.matcher.scoring.weights import Profile, unused_levels

# A smaller table has too few matches to outweigh what is expected of each level.
_FEWEST_TO_LEARN_FROM = 100
# Below this, most records have nothing but their name to tell them apart.
_LEAST_FILLED = 0.5


def _warn_of_thin_evidence(profile: Profile, records: int, *, is_learned: bool) -> Iterator[str]:
    if is_learned and records < _FEWEST_TO_LEARN_FROM:
        yield "There are too few records to learn from, so the weights are mostly built in. Check the groups."
    first, filled = profile.fields[0], [field for field in profile.fields if field.filled]
    telling = sum(field.filled for field in filled if field.topic in TELLING)
    if not filled:
        yield "No field has any values, so nothing was compared."
    elif len(filled) == 1:
        yield (
            f"The evidence is thin: only '{filled[0].name}' is compared, so namesakes cannot be told from "
            "duplicates. Check the groups, or add a field such as an email, a phone or a birth date."
        )
    elif first.topic not in (Topic.THING, Topic.PLACE) and telling < _LEAST_FILLED:
        yield (
            "The evidence is thin: most records have no identifier, birth date, email, phone, website or "
            "address, so namesakes are hard to tell from duplicates. Check the groups, or add such a field."
        )


# The estimate simulates careless duplicates, and is on the low side, so only a large loss is reported.
_LEAST_RECALL = 0.8


@dataclass(frozen=True)
class Scored:
    weighing: Weighing
    """Its matcher has what was taught. Its pairs are those among linked nodes, each weighed by itself."""
    surroundings: Surroundings
    teacher: Teacher
    answers: int
    """How many taught the matcher."""

    @property
    def fitted(self) -> FittedMatcher:
        return self.weighing.fitted

    @property
    def pairs(self) -> WeighedPairs:
        """Weighed in their context. What was taught is added only when they are decided."""
        return self.teacher.pairs

    def links(self, *, taught: bool = True) -> list[Links]:
        fitted, teacher = self.fitted if taught else self.fitted.taught_by(None), self.teacher
        return as_links(fitted.decide(teacher.nodes, self.pairs), self.pairs, teacher.node_of, self._reasons)

    def forecaster(
        self, grouping: Grouping, apart: list[FieldValues], related: Indexes, scope: Scope
    ) -> Forecaster:
        return Forecaster.of(self.teacher, grouping, apart, related, scope)

    def figures(self, groups_changed: int) -> ScoringFigures:
        score, weighing = self.fitted.score, self.weighing
        lifted = tuple(score.taught.lifted) if score.taught else ()
        counts = weighing.compared_pairs, weighing.estimated_recall
        return ScoringFigures(score.match, *counts, score.waive, self.answers, groups_changed, lifted)

    @property
    def warnings(self) -> Iterator[str]:
        given, profile = self.weighing.given, self.fitted.profile
        yield from _warn_of_thin_evidence(
            profile, self.fitted.statistics.records, is_learned=not given.weights
        )
        yield from unused_levels(given, profile)
        if 0 < (recall := self.weighing.estimated_recall) < _LEAST_RECALL:
            yield f"About {1 - recall:.0%} of duplicates were never compared. Add a rule, which misses none."

    def explain(self, left: Indexes, right: Indexes) -> list[ScoreOutcome]:
        return explain_pairs(self.fitted, self.weighing.table, self.surroundings, left, right, self.pairs)

    def may_be_one_company(self, pairs: Indexes, has_qualifier: Flags, countries: Sequence[str]) -> Flags:
        """Whether two records have one name, but for a qualifier, and no conflict or country parts them."""
        table, profile = self.weighing.table, self.fitted.profile
        found = compare_pairs(table, table.node_of[pairs[:, 0]], table.node_of[pairs[:, 1]])
        agreement = AGREEMENT[found.levels]
        has_one_name = agreement[0] >= AGREEMENT[np.where(has_qualifier, Level.LONGER, Level.TYPO)]
        is_abroad = (agreement[np.isin(self.fitted.fields, countries)] < 0).any(axis=0)
        return has_one_name & ~is_abroad & ~found.are_people & (find_conflicts(profile, found) == 0)

    def sites_of_companies(self, root_of: Indexes) -> Indexes:
        """Pairs of records at two addresses that are, or by `entity: company` would be, in one group."""
        pairs, rows = self.pairs, self.fitted.profile.rows
        agreement, record_of = AGREEMENT[pairs.levels], np.empty(self.teacher.nodes, np.int32)
        record_of[self.teacher.node_of] = np.arange(len(root_of))
        ends = record_of[np.column_stack(pairs[:2])]
        is_elsewhere = (agreement[rows((Topic.ADDRESS,))] < 0).any(axis=0)
        is_elsewhere &= ~(agreement[rows((Topic.PHONE,))] > 0).any(axis=0)
        marks = agreement[rows((Topic.TAX_ID, Topic.SHARED_IDENTIFIER, Topic.WEBSITE))]
        is_marked = (
            (marks == 1).any(axis=0) & (agreement[0] >= Level.LONGER.agreement) & (pairs.conflicts == 0)
        )
        is_one = np.equal(*root_of[ends].T) != (is_by_site := self.fitted.profile.by_site)
        return ends[is_elsewhere & ~pairs.are_people & is_one & (is_marked | (not is_by_site))]

    @cached_property
    def _packed(self) -> np.ndarray:
        return pack(*self.weighing.pairs[:2])

    def _reasons(self, left: Indexes, right: Indexes) -> pa.Array:
        node_of = self.teacher.node_of
        places = np.searchsorted(self._packed, pack_unordered(node_of[left], node_of[right]))
        return reason_texts(self.fitted, self.weighing.pairs.take(places))


def score_links(
    weighing: Weighing,
    ids: pa.Array,
    verdicts: pd.DataFrame | None = None,
    in_file: pd.DataFrame | None = None,
    last_run: Teacher | None = None,
) -> Scored:
    """`ids` are those of the table's records. `in_file` also has the verdicts that are suspended."""
    suspended = []
    if verdicts is not None and in_file is not None and len(in_file) > len(verdicts):
        suspended = sorted(set(timed_digests(in_file)) - set(timed_digests(verdicts)))
    table, given = weighing.table, weighing.given
    earlier = (
        last_run.pairs_among(ids, table.node_of) if last_run and _weighs_alike(last_run, weighing) else None
    )
    pairs = among_linked_nodes(
        len(table), weighing.pairs if earlier is None else _with_pairs_of(earlier, weighing)
    )
    surroundings = Surroundings.of(len(table), pairs)
    fitted = weighing.fitted.with_crowding_of(surroundings)
    in_context, is_saved = fitted.in_context(pairs, surroundings), bool(given.weights or given.taught)
    if earlier is not None:
        in_context = in_context.steadied_by(earlier)
    teacher = Teacher(ids, table.node_of, fitted.fields, in_context, fitted.score, is_saved, suspended)
    lesson = teacher.lesson(verdicts)
    weighing = weighing._replace(fitted=fitted.taught_by(lesson.score.taught), pairs=pairs)
    return Scored(weighing, surroundings, teacher, lesson.answers)


def _weighs_alike(last_run: Teacher, weighing: Weighing) -> bool:
    settings, fitted = {"match", "review", "action", "waive", "taught"}, weighing.fitted
    is_alike = last_run.score.model_dump(exclude=settings) == fitted.score.model_dump(exclude=settings)
    return bool(weighing.given.weights) and is_alike and last_run.fields == fitted.fields


def _with_pairs_of(earlier: WeighedPairs, weighing: Weighing) -> WeighedPairs:
    """Each run chooses its own blocking keys, which must not make a doubtful pair come and go."""
    known = pack_unordered(earlier.left, earlier.right)[earlier.left != earlier.right]
    if not len(missed := np.setdiff1d(known, pack(*weighing.pairs[:2]))):
        return weighing.pairs
    pairs = WeighedPairs.joined([weighing.pairs, weighing.fitted.weigh_candidates(weighing.table, missed)])
    return pairs.in_order()
