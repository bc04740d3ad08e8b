"""Asks the questions that would improve a run most, and learns from the answers."""

import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from cluedin_steward.columns.arrays import places_of
from cluedin_steward.columns.frames import Flags, Indexes, ends_of, text_frame
from cluedin_steward.job.definition import Score, Taught
from cluedin_steward.matcher.grouping import connect
from cluedin_steward.matcher.links import CONFIRMED_IN_BULK, QUESTION_NUMBER, WITHDRAWN, among, pack_unordered
from cluedin_steward.matcher.order import text_hashes
from cluedin_steward.matcher.scoring.decision import decide_pairs
from cluedin_steward.matcher.scoring.learning import Answers, Correction
from cluedin_steward.matcher.scoring.questions import Strata, fair_answers, next_questions, stratify, trust_in
from cluedin_steward.matcher.scoring.weighed_pairs import WeighedPairs
from cluedin_steward.matcher.scoring.weights import weight_of

_COLUMNS = ["left_id", "right_id", "verdict", "when", "note", "spot_check", QUESTION_NUMBER]
# Teaching has settled once a whole round of ten answers moves at most one match in a hundred. One round alone
# teaches too little to tell.
_FEWEST_ANSWERS, _LAST_ANSWERS, _LITTLE_CHANGE = 20, 10, 0.01
_LEAST_WORTH = 0.5
"""An answer that counts for less is not remembered as one that taught."""
_USUALLY_UNSURE = 0.2
"""So many unsure answers for each sure one are no sign of a steward who avoids one verdict."""
_EARLIER = "earlier"
"""The token for all the answers of a lesson that does not list them."""


def digests_of(verdicts: pd.DataFrame, *columns: str) -> np.ndarray:
    """For each verdict, eight digits for its pair in either order, with what it has in these columns."""
    rows = zip(*(verdicts[name] for name in ("left_id", "right_id", *columns)), strict=True)
    texts = ("\0".join([*sorted(row[:2]), *row[2:]]) for row in rows)
    return np.array([f"{zlib.crc32(text.encode()):08x}" for text in texts], object)


def timed_digests(verdicts: pd.DataFrame) -> np.ndarray:
    """Each starts with the digest of its pair."""
    return digests_of(verdicts) + digests_of(verdicts, "when")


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
    """The verdicts that the run set aside, as `timed_digests`."""

    @cached_property
    def nodes(self) -> int:
        return int(self.node_of.max(initial=-1)) + 1

    @cached_property
    def has_pair(self) -> Flags:
        """For each record, whether its node is in any of the pairs."""
        of_nodes = np.zeros(self.nodes, np.bool_)
        of_nodes[self.pairs.left] = of_nodes[self.pairs.right] = True
        return of_nodes[self.node_of]

    def lesson(self, verdicts: pd.DataFrame | None) -> Lesson:
        """What the job saved stands until an answer is added or corrected."""
        saved = Lesson(self.score, len(self._remembered - {_EARLIER}))
        if verdicts is None:
            return saved
        standing = self._standing(verdicts)
        corrected = self._corrected(verdicts, standing)
        kept = self._remembered - corrected
        drawn = standing[standing["teaches"] & standing["is_drawn"]]
        if self.is_saved and not corrected and set(drawn["token"]) <= kept:
            return saved
        base, tokens = None, set()
        if self.score.taught and kept - set(drawn["token"][drawn["place"] >= 0]):
            # Some of its answers are gone, as after a merge, so the lesson is added to and not learned anew.
            base, tokens = self.score.taught.times(len(kept) / len(self._remembered)), kept
        answers, added = self._answers(standing, tokens)
        if not (tokens := tokens | set(added)):
            return Lesson(self.score.model_copy(update={"taught": None}), 0)
        taught = self._correction(answers, base).taught(weight_of(self.score.match))
        taught = taught.model_copy(update={"answers": " ".join(sorted(tokens))})
        return Lesson(self.score.model_copy(update={"taught": taught}), len(tokens - {_EARLIER}))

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
        return verdicts[~np.isin(timed_digests(verdicts), self.suspended)] if self.suspended else verdicts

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
        return set((self.score.taught.answers or _EARLIER).split() if self.score.taught else ())

    def _corrected(self, verdicts: pd.DataFrame, standing: pd.DataFrame) -> set[str]:
        """The remembered answers that have since been changed, withdrawn or suspended."""
        given = verdicts.reindex(columns=_COLUMNS)
        judged = {*digests_of(given), *(digest[:8] for digest in self.suspended)}
        upheld = set(standing["token"][standing["verdict"] != "unsure"])
        return {token for token in self._remembered - upheld if token[:-1] in judged}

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

    def _correction(self, answers: Answers, base: Taught | None = None) -> Correction:
        return Correction(self.fields, answers, self.pairs.take(self._strata.pairs), base)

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
            "verdict": given["verdict"].to_numpy(),
            "is_same": is_same,
            "teaches": ((given["verdict"] != "unsure") & (given["spot_check"] == "")).to_numpy(bool)
            & ~is_in_bulk,
            QUESTION_NUMBER: numbers,
            "is_drawn": (numbers > 0) | np.isin(digests, [token[:-1] for token in self._remembered]),
            "token": digests + np.where(is_same, "s", "d").astype(object),
        }
        return pd.DataFrame(columns)

    def _answers(self, verdicts: pd.DataFrame, learned: Collection[str] = ()) -> tuple[Answers, list[str]]:
        """The answers that teach, but for the `learned` ones, and a token to remember each by."""
        teaching = verdicts[verdicts["teaches"] & ~verdicts["token"].isin(learned)]
        drawn, chosen = (
            teaching[teaching["is_drawn"]],
            teaching[~teaching["is_drawn"] & (teaching["place"] >= 0)],
        )
        tokens, numbers = list(drawn["token"]), verdicts[QUESTION_NUMBER]
        # A number with no verdict is that of a question which was left out.
        left_out = max(int(numbers.to_numpy().max(initial=0) - (numbers > 0).sum()), 0)
        unsure = verdicts[(verdicts["verdict"] == "unsure") & (numbers > 0) & (verdicts["place"] >= 0)]
        merged = np.count_nonzero(drawn["place"] < 0)
        drawn = drawn[drawn["place"] >= 0]
        passed_over = float(left_out + merged + max(len(unsure) - _USUALLY_UNSURE * len(drawn), 0))
        used = [drawn.assign(worth=trust_in(drawn["is_same"].to_numpy(), passed_over))]
        if len(chosen) and not self.is_saved:
            is_fair, passed_over = fair_answers(
                self._strata, chosen["place"].to_numpy(), self._are_settled(verdicts)
            )
            # The verdicts of one act on a group hang together, and count as one answer.
            acts = connect(self.nodes, chosen[["left", "right"]].to_numpy())[chosen["left"]]
            worth = trust_in(chosen["is_same"].to_numpy()[is_fair], passed_over) / np.bincount(acts)[acts]
            used.append(chosen.assign(worth=worth)[is_fair])
            tokens += list(used[-1]["token"][used[-1]["worth"] >= _LEAST_WORTH])
        answers = pd.concat([*used, self._as_rarer_verdict(unsure, used[0])]).sort_values("place")
        pairs = self.pairs.take(answers["place"].to_numpy())
        pairs.conflicts[(answers["verdict"] == "unsure").to_numpy()] = 0
        return Answers(pairs, answers["is_same"].to_numpy(bool), answers["worth"].to_numpy(float)), tokens

    def _as_rarer_verdict(self, unsure: pd.DataFrame, drawn: pd.DataFrame) -> pd.DataFrame:
        """A steward who only rejects may say unsure for same, so where the model leans that way it counts."""
        share = drawn["is_same"].mean() if len(drawn) else 0.5
        leans_same = self.pairs.weights[unsure["place"]] >= weight_of(self.score.match)
        return unsure.assign(is_same=share < 0.5, worth=abs(2 * share - 1))[leans_same == (share < 0.5)]

    def _are_settled(self, verdicts: pd.DataFrame) -> Flags:
        """For each pair of the strata, whether a verdict answers it, also through a chain of others."""
        here = verdicts[(verdicts["left"] >= 0) & (verdicts["right"] >= 0)]
        set_of = connect(self.nodes, here.loc[here["is_same"], ["left", "right"]].to_numpy())
        one, other = (set_of[side[self._strata.pairs]] for side in self.pairs[:2])
        answered = np.sort(pack_unordered(set_of[here["left"]], set_of[here["right"]]))
        return (one == other) | among(pack_unordered(one, other), answered)
