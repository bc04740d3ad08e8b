"""Chooses the questions that would improve a run most, and tells what the answers so far would change."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import orjson
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.frames import Flags, Indexes, ends_of, text_array, text_frame
from cluedin_steward.job.score import Score
from cluedin_steward.matcher.grouping import connect
from cluedin_steward.matcher.links import CONFIRMED_IN_BULK
from cluedin_steward.matcher.packed_pairs import among, pack_unordered
from cluedin_steward.matcher.scoring.decision import Decided, decide_pairs
from cluedin_steward.matcher.scoring.learning import (
    ANSWERS_TO_WAIVE,
    Answers,
    held_by_one,
    learn,
    taught_parts,
)
from cluedin_steward.matcher.scoring.scorer import WeighedPairs
from cluedin_steward.matcher.scoring.vetoes import VETOES
from cluedin_steward.matcher.scoring.weights import probability_of

_SHARE_FOR_A_VETO = 0.3
_LAST_ANSWERS, _FEWEST_ANSWERS, _LITTLE_CHANGE = 15, 30, 0.01


class Lesson(NamedTuple):
    """What the verdicts would change in the run's pairs."""

    score: Score
    """The section to save, so that later runs score in this way."""
    answers: int
    joined: int
    parted: int
    left_the_queue: int
    is_enough: bool
    """Whether the last answers changed so little that more would add little."""


@dataclass(frozen=True)
class Teacher:
    """`verdicts`, below, is a frame of the standing verdicts, oldest first."""

    ids: pa.Array
    node_of: Indexes
    """For each id. A node is asked about by its first id."""
    fields: Sequence[str]
    pairs: WeighedPairs
    """In order, and weighed in their context, but without anything taught."""
    untaught: Score
    as_run: Score

    def learned(self, verdicts: pd.DataFrame | None) -> Score:
        return learn(self.untaught, self.fields, self.pairs, self._answers(verdicts))

    def decide(self, score: Score) -> Decided:
        weights = self.pairs.weights + taught_parts(score.taught, self.fields, self.pairs)
        return decide_pairs(self._nodes, self.pairs._replace(weights=weights), score)

    def lesson(self, verdicts: pd.DataFrame | None) -> Lesson:
        answers = self._answers(verdicts)
        score = learn(self.untaught, self.fields, self.pairs, answers) if len(answers.places) else self.as_run
        earlier = learn(
            self.untaught, self.fields, self.pairs, Answers(*(own[:-_LAST_ANSWERS] for own in answers))
        )
        was_joined, was_asked = self._outcome_as_run
        is_joined, is_asked = self._outcome(self.decide(score))
        now, before = (self._chances(own) >= score.match for own in (score, earlier))
        has_settled = bool((now != before).sum() <= _LITTLE_CHANGE * now.sum())
        return Lesson(
            score,
            len(answers.places),
            int((is_joined & ~was_joined).sum()),
            int((was_joined & ~is_joined).sum()),
            max(self._queue(*was_asked) - self._queue(*is_asked), 0),
            len(answers.places) >= _FEWEST_ANSWERS and has_settled and score.waive == earlier.waive,
        )

    def questions(self, verdicts: pd.DataFrame | None, count: int) -> pd.DataFrame:
        """Pairs drawn by how unsure the scorer is of them, and no two about one group."""
        answers, pairs = self._answers(verdicts), self.pairs
        score = learn(self.untaught, self.fields, pairs, answers) if len(answers.places) else self.as_run
        decided = self.decide(score)
        groups = decided.group_of[pairs.left], decided.group_of[pairs.right]
        worth = self._worth(score, decided, answers) * ~self._are_settled(verdicts)
        # One link matters little within a large group, which others hold together, and much between two.
        smaller = np.minimum(*(np.bincount(decided.group_of)[side] for side in groups))
        worth *= np.where(groups[0] == groups[1], 1 / (smaller.clip(2) - 1), np.sqrt(smaller))
        draws = np.random.default_rng(len(answers.places)).exponential(size=len(worth)) / (worth + 1e-30)
        most = min(20 * count + 100, int(np.count_nonzero(worth)))
        first = np.argpartition(draws, most - 1)[:most] if most else np.empty(0, np.intp)
        asked: set[int] = set()
        fresh: list[int] = []
        repeated: list[int] = []
        for place in first[np.argsort(draws[first])].tolist():
            about = {groups[0][place], groups[1][place]}
            (fresh if asked.isdisjoint(about) else repeated).append(place)
            asked |= about
        chosen = np.array((fresh + repeated)[:count], np.intp)
        left, right = (self.ids.take(self._first_ids[side[chosen]]) for side in (pairs.left, pairs.right))
        return text_frame({"left_id": left, "right_id": right})

    def doubtful_ids(self, most_pairs: int) -> pa.Array:
        """The records of the pairs that are likeliest to be asked about."""
        nearest = np.argsort(np.abs(self.pairs.weights))[:most_pairs]
        return self.ids.take(self._first_ids[np.r_[self.pairs.left[nearest], self.pairs.right[nearest]]])

    def as_table(self) -> pa.Table:
        """What `from_table` reads. It holds one id of each node, and nothing else of the records."""
        pairs = self.pairs
        columns = {
            "left_id": self.ids.take(self._first_ids[pairs.left]),
            "right_id": self.ids.take(self._first_ids[pairs.right]),
            "weight": pairs.weights,
            "vetoes": pairs.vetoes,
            **{f"level {row}": levels for row, levels in enumerate(pairs.levels)},
            **{f"similarity {row}": similarity for row, similarity in enumerate(pairs.similarity)},
        }
        sections = [own.model_dump(mode="json") for own in (self.untaught, self.as_run)]
        return pa.table(columns, metadata={"teacher": orjson.dumps([list(self.fields), *sections])})

    @classmethod
    def from_table(cls, table: pa.Table) -> "Teacher":
        fields, *sections = orjson.loads(table.schema.metadata[b"teacher"])
        named = pa.concat_arrays(
            [text_array(table[side]) for side in ("left_id", "right_id")]
        ).dictionary_encode()
        left, right = named.indices.to_numpy().reshape(2, -1).copy()
        levels, similarity = (
            np.stack([table[f"{name} {row}"].to_numpy() for row in range(len(fields))])
            for name in ("level", "similarity")
        )
        weights, vetoes = (table[name].to_numpy().copy() for name in ("weight", "vetoes"))
        pairs = WeighedPairs(left, right, weights, vetoes, np.zeros(len(left), np.bool_), levels, similarity)
        nodes = np.arange(len(named.dictionary), dtype=np.int32)
        return cls(named.dictionary, nodes, fields, pairs, *map(Score.model_validate, sections))

    @cached_property
    def _nodes(self) -> int:
        return int(self.node_of.max(initial=-1)) + 1

    @cached_property
    def _first_ids(self) -> np.ndarray:
        first = np.zeros(self._nodes, np.int64)
        first[self.node_of[::-1]] = np.arange(len(self.node_of))[::-1]
        return first

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(pack_unordered(self.pairs.left, self.pairs.right))

    @cached_property
    def _outcome_as_run(self) -> tuple[Flags, tuple[Indexes, Flags]]:
        return self._outcome(self.decide(self.as_run))

    def _outcome(self, decided: Decided) -> tuple[Flags, tuple[Indexes, Flags]]:
        """Which pairs are in one group; and the groups, with the pairs between them that are for review."""
        is_joined = decided.group_of[self.pairs.left] == decided.group_of[self.pairs.right]
        return is_joined, (decided.group_of, decided.is_review & ~is_joined)

    def _queue(self, group_of: Indexes, is_asked: Flags) -> int:
        return len(np.unique(pack_unordered(*(group_of[side[is_asked]] for side in self.pairs[:2]))))

    def _chances(self, score: Score) -> np.ndarray:
        return probability_of(self.pairs.weights + taught_parts(score.taught, self.fields, self.pairs))

    def _worth(self, score: Score, decided: Decided, answers: Answers) -> np.ndarray:
        worth = (decided.chances * (1 - decided.chances)).astype(np.float64) ** 2
        worth[self.pairs.left == self.pairs.right] = 0
        total = worth.sum()
        for veto in VETOES:
            # A few answers can release all the likely matches that a veto holds back.
            held = held_by_one(self.pairs.vetoes, veto.name, score) & (decided.chances > 0.5)
            answered = answers.is_same[held[answers.places]]
            if (
                len(answered) < ANSWERS_TO_WAIVE
                and np.count_nonzero(~answered) < 2
                and held.sum() > 2 * ANSWERS_TO_WAIVE
            ):
                share = min(_SHARE_FOR_A_VETO, 10 * held.sum() / max(decided.is_match.sum(), 1))
                worth[held & (self.pairs.left != self.pairs.right)] += share * total / held.sum()
        return worth

    def _named_nodes(self, verdicts: pd.DataFrame | None) -> tuple[Indexes, Indexes, pd.DataFrame]:
        """The verdicts whose records are both here, and their nodes."""
        if verdicts is None:
            verdicts = text_frame({"left_id": [], "right_id": [], "verdict": []})
        named = ends_of(verdicts)
        # The few named ids are looked for among the many, and not the other way round.
        held = np.flatnonzero(pc.is_in(self.ids, named).to_numpy(zero_copy_only=False))
        places = pc.index_in(named, self.ids.take(held)).fill_null(-1).to_numpy().reshape(2, -1)
        is_here = (places >= 0).all(axis=0)
        left, right = self.node_of[held[places[:, is_here]]]
        return left, right, verdicts[is_here]

    def _answers(self, verdicts: pd.DataFrame | None) -> Answers:
        left, right, verdicts = self._named_nodes(verdicts)
        places = self._index.get_indexer(pack_unordered(left, right))
        teaches = (places >= 0) & verdicts["verdict"].isin(["same", "different"]).to_numpy(bool)
        if "note" in verdicts:
            teaches &= ~verdicts["note"].str.startswith(CONFIRMED_IN_BULK).fillna(False).to_numpy(bool)
        return Answers(places[teaches], verdicts["verdict"].isin(["same"]).to_numpy(bool)[teaches])

    def _are_settled(self, verdicts: pd.DataFrame | None) -> Flags:
        """The pairs that a verdict answers, also through a chain of others."""
        left, right, verdicts = self._named_nodes(verdicts)
        is_same = verdicts["verdict"].isin(["same"]).to_numpy(bool)
        set_of = connect(self._nodes, np.column_stack([left[is_same], right[is_same]]))
        one, other = set_of[self.pairs.left], set_of[self.pairs.right]
        return (one == other) | among(
            pack_unordered(one, other), np.sort(pack_unordered(set_of[left], set_of[right]))
        )
