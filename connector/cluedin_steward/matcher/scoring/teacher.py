"""Asks the questions that would improve a run most, and learns from the answers."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from cluedin_steward.columns.arrays import places_of
from cluedin_steward.columns.frames import Flags, Indexes, ends_of, text_frame
from cluedin_steward.job.score import Score
from cluedin_steward.matcher.grouping import connect
from cluedin_steward.matcher.links import CONFIRMED_IN_BULK, QUESTION_NUMBER, WITHDRAWN, among, pack_unordered
from cluedin_steward.matcher.order import text_hashes
from cluedin_steward.matcher.scoring.decision import decide_pairs
from cluedin_steward.matcher.scoring.learning import Answers, Correction
from cluedin_steward.matcher.scoring.questions import Strata, fair_answers, next_questions, stratify, trust_in
from cluedin_steward.matcher.scoring.weighed_pairs import WeighedPairs
from cluedin_steward.matcher.scoring.weights import weight_of

_COLUMNS = ["left_id", "right_id", "verdict", "when", "note", "spot_check", QUESTION_NUMBER]
_FEWEST_ANSWERS, _LAST_ANSWERS, _LITTLE_CHANGE = 20, 10, 0.01
_LEAST_WORTH = 0.5
"""An answer that counts for less is not remembered as one that taught."""


def digests_of(verdicts: pd.DataFrame, *columns: str) -> np.ndarray:
    """For each verdict, eight digits for its pair in either order, with what it has in these columns."""
    rows = zip(*(verdicts[name] for name in ("left_id", "right_id", *columns)), strict=True)
    texts = ("\0".join([*sorted(row[:2]), *row[2:]]) for row in rows)
    return np.array([f"{zlib.crc32(text.encode()):08x}" for text in texts], object)


class Lesson(NamedTuple):
    score: Score
    """The section with what was taught. A job that holds it scores in this way."""
    answers: int


@dataclass(frozen=True)
class Teacher:
    """`verdicts`, below, is a frame of the standing verdicts, oldest first."""

    ids: pa.Array
    node_of: Indexes
    """For each id. A node is asked about by its first id."""
    fields: Sequence[str]
    pairs: WeighedPairs
    """Weighed in their context, but without anything taught."""
    score: Score
    """The complete section, with what the job itself says was taught."""
    is_saved: bool
    """Whether the job holds its weights, and so learns only from the questions that were drawn for it."""
    suspended: Sequence[str] = ()
    """The verdicts that the run set aside, as `digests_of` them with their times."""

    @cached_property
    def nodes(self) -> int:
        return int(self.node_of.max(initial=-1)) + 1

    def lesson(self, verdicts: pd.DataFrame | None) -> Lesson:
        """What the job saved stands while its answers do. With no decisions file, it always does."""
        saved = Lesson(self.score, len(self._remembered))
        if verdicts is None:
            return saved
        verdicts = self._standing(verdicts)
        if (
            self.is_saved
            and set(verdicts["token"][verdicts["teaches"] & verdicts["is_drawn"]]) == self._remembered
        ):
            return saved
        answers, tokens = self._answers(verdicts)
        if not tokens:
            return Lesson(self.score.model_copy(update={"taught": None}), 0)
        taught = self._correction(answers).taught(weight_of(self.score.match))
        taught = taught.model_copy(update={"answers": " ".join(sorted(tokens))})
        return Lesson(self.score.model_copy(update={"taught": taught}), len(tokens))

    def questions(self, verdicts: pd.DataFrame | None, count: int) -> pd.DataFrame:
        """The pairs whose answers would tell most, each with the number that marks it as drawn."""
        verdicts = self._standing(verdicts)
        stakes = self._correction(self._answers(verdicts)[0]).stakes(weight_of(self.score.match))
        chosen = next_questions(self._strata, stakes, self._are_settled(verdicts), count)
        left, right = (self.ids.take(self._first_ids[side[chosen]]) for side in self.pairs[:2])
        numbers = verdicts[QUESTION_NUMBER].to_numpy().max(initial=0) + 1 + np.arange(len(chosen))
        return text_frame({"left_id": left, "right_id": right, QUESTION_NUMBER: list(map(str, numbers))})

    def has_settled(self, verdicts: pd.DataFrame) -> bool:
        """Whether the last answers changed so little that more would add little."""
        drawn = verdicts.index[verdicts[QUESTION_NUMBER] != ""]
        if len(drawn) < _FEWEST_ANSWERS:
            return False
        now, before = (
            decide_pairs(self.nodes, self.pairs, self.lesson(given).score, self.fields).is_match
            for given in (verdicts, verdicts.drop(drawn[-_LAST_ANSWERS:]))
        )
        return bool((now != before).sum() <= _LITTLE_CHANGE * now.sum())

    def without_suspended(self, verdicts: pd.DataFrame) -> pd.DataFrame:
        return (
            verdicts[~np.isin(digests_of(verdicts, "when"), self.suspended)] if self.suspended else verdicts
        )

    def pairs_among(self, ids: pa.Array, node_of: Indexes) -> WeighedPairs:
        """Its pairs, by the nodes that their records have in a later run."""
        nodes = np.append(node_of, np.int32(-1))[places_of(self.ids.take(self._first_ids), ids)]
        left, right = nodes[self.pairs.left], nodes[self.pairs.right]
        is_new = ~pd.Index(pack_unordered(left, right)).duplicated()
        return self.pairs._replace(left=left, right=right).take(
            np.flatnonzero(is_new & ((left | right) >= 0))
        )

    def askable_ids(self) -> pa.Array:
        return self.ids.take(
            self._first_ids[np.concatenate([side[self._strata.pairs] for side in self.pairs[:2]])]
        )

    @cached_property
    def _remembered(self) -> set[str]:
        """The answers that the job says it was taught by: each pair's digest, and then s or d."""
        return set((self.score.taught.answers or "").split() if self.score.taught else ())

    @cached_property
    def _first_ids(self) -> np.ndarray:
        first = np.zeros(self.nodes, np.int64)
        first[self.node_of[::-1]] = np.arange(len(self.node_of))[::-1]
        return first

    @cached_property
    def _strata(self) -> Strata:
        untaught = decide_pairs(
            self.nodes, self.pairs, self.score.model_copy(update={"taught": None}), self.fields
        )
        return stratify(self.pairs, text_hashes(self.ids)[self._first_ids], untaught.group_of)

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(pack_unordered(self.pairs.left, self.pairs.right))

    def _correction(self, answers: Answers) -> Correction:
        return Correction(self.fields, answers, self.pairs.take(self._strata.pairs))

    def _standing(self, verdicts: pd.DataFrame | None) -> pd.DataFrame:
        """The verdicts with their nodes, their place among the pairs, and whether and how they teach."""
        given = pd.DataFrame(verdicts).reindex(columns=_COLUMNS).astype(object).fillna("")
        given = self.without_suspended(given[(given["verdict"] != "unsure") | (given["note"] != WITHDRAWN)])
        left, right = np.append(self.node_of, np.int32(-1))[places_of(ends_of(given), self.ids)].reshape(
            2, -1
        )
        numbers = pd.to_numeric(given[QUESTION_NUMBER], errors="coerce").fillna(0).clip(0, 1e9).to_numpy(int)
        is_in_bulk = np.array([note.startswith(CONFIRMED_IN_BULK) for note in given["note"]], bool)
        digests, is_same = digests_of(given), (given["verdict"] == "same").to_numpy(bool)
        columns = {
            "left": left,
            "right": right,
            "place": np.where(left == right, -1, self._index.get_indexer(pack_unordered(left, right))),
            "is_same": is_same,
            "teaches": ((given["verdict"] != "unsure") & (given["spot_check"] == "")).to_numpy(bool)
            & ~is_in_bulk,
            QUESTION_NUMBER: numbers,
            "is_drawn": (numbers > 0) | np.isin(digests, [token[:-1] for token in self._remembered]),
            "token": digests + np.where(is_same, "s", "d").astype(object),
        }
        return pd.DataFrame(columns)

    def _answers(self, verdicts: pd.DataFrame) -> tuple[Answers, list[str]]:
        """The answers that teach, and a token for each that a saved section can remember it by."""
        teaching = verdicts[verdicts["teaches"]]
        drawn, chosen = (
            teaching[teaching["is_drawn"]],
            teaching[~teaching["is_drawn"] & (teaching["place"] >= 0)],
        )
        # A number with no answer is that of a question which was left out, or answered with unsure.
        unanswered = verdicts[QUESTION_NUMBER].max() - (drawn[QUESTION_NUMBER] > 0).sum() if len(drawn) else 0
        drawn = drawn.assign(worth=trust_in(drawn["is_same"].to_numpy(), max(int(unanswered), 0)))
        if len(chosen) and not self.is_saved:
            is_fair, passed_over = fair_answers(
                self._strata, chosen["place"].to_numpy(), self._are_settled(verdicts)
            )
            # The verdicts of one act on a group hang together, and count as one answer.
            acts = connect(self.nodes, chosen[["left", "right"]].to_numpy())[chosen["left"]]
            worth = trust_in(chosen["is_same"].to_numpy()[is_fair], passed_over) / np.bincount(acts)[acts]
            drawn = pd.concat([drawn, chosen.assign(worth=worth)[is_fair]])
        tokens = list(drawn["token"][drawn["is_drawn"] | (drawn["worth"] >= _LEAST_WORTH)])
        used = drawn[drawn["place"] >= 0].sort_values("place")
        return Answers(
            self.pairs.take(used["place"].to_numpy()),
            used["is_same"].to_numpy(bool),
            used["worth"].to_numpy(float),
        ), tokens

    def _are_settled(self, verdicts: pd.DataFrame) -> Flags:
        """For each pair of the strata, whether a verdict answers it, also through a chain of others."""
        here = verdicts[(verdicts["left"] >= 0) & (verdicts["right"] >= 0)]
        set_of = connect(self.nodes, here.loc[here["is_same"], ["left", "right"]].to_numpy())
        one, other = (set_of[side[self._strata.pairs]] for side in self.pairs[:2])
        answered = np.sort(pack_unordered(set_of[here["left"]], set_of[here["right"]]))
        return (one == other) | among(pack_unordered(one, other), answered)
