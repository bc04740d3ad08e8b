"""The best candidates for one query, each with its score, action and reason."""

from operator import attrgetter
from typing import NamedTuple

import numpy as np

from cluedin_steward.frames import Flags, Indexes, Scores
from cluedin_steward.lookup.by_rules import separating_fields
from cluedin_steward.lookup.by_score import score_candidates
from cluedin_steward.lookup.contents import Contents
from cluedin_steward.lookup.known import entity_ids_of
from cluedin_steward.lookup.nearest import nearest_places, probe_of
from cluedin_steward.lookup.stacking import Fields

_ACTIONS = ("match", "review", "none")
_MATCH, _REVIEW, _NONE = range(3)
_SPARE_CANDIDATES = 27
"""This many more are scored than are asked for, because shared keys give only a rough order."""


class Candidate(NamedTuple):
    id: str
    score: float
    action: str
    reason: str
    entity_id: str
    place: int


def best_candidates(contents: Contents, query: Fields, limit: int) -> list[Candidate]:
    """The best record of each entity. Matches come first, then those for review, each in order of score."""
    job, (nearest, close) = contents.job, _nearest_first(contents, query, limit)
    if not len(nearest):
        return []
    places = np.sort(nearest)
    fields = contents.known.below(query, places)
    scored = score_candidates(
        contents.learned, job.entity, fields, places.searchsorted(nearest[:close]).astype(np.int32)
    )
    ruled, apart = contents.rules.apply(fields, len(places)), separating_fields(job, fields, len(places))

    is_scoring = bool(job.score or not job.rules)
    by_score = np.where(scored.is_match, _MATCH, np.where(scored.is_review, _REVIEW, _NONE))
    by_score = by_score if is_scoring else np.full(len(places), _NONE)
    by_rule = np.where(ruled.is_match, _MATCH, _REVIEW)
    rule_wins = (ruled.rules >= 0) & (by_rule <= by_score)
    actions = np.where(apart >= 0, _NONE, np.where(rule_wins, by_rule, by_score))
    scores = np.where(rule_wins, ruled.scores, _capped(scored.chances, scored.is_exact, actions))
    order = np.lexsort((-scored.weights, ~scored.is_exact, -scores, actions))
    of_entities: dict[str, int] = {}
    for candidate in order.tolist():
        (entity_id,) = contents.known.texts_at([int(places[candidate])], entity_ids_of)
        of_entities.setdefault(entity_id, candidate)
        if len(of_entities) == limit:
            break
    best = np.array(list(of_entities.values()))

    def obstacle(candidate: int) -> str:
        if apart[candidate] >= 0:
            return f"keep_apart separates their values of {job.keep_apart[apart[candidate]]}"
        return "" if rule_wins[candidate] else scored.doubt(candidate) if is_scoring else "no rule holds"

    ids, found = contents.known.texts_at(places[best].tolist(), attrgetter("ids")), []
    for (entity_id, at), id, reason in zip(of_entities.items(), ids, scored.reasons(best), strict=True):
        reason = ruled.reason(at) if rule_wins[at] else reason or "no field has a value in both"
        reason = "; but ".join(filter(None, [reason, obstacle(at)]))
        score = round(float(scores[at]), 4)
        found.append(Candidate(id, score, _ACTIONS[actions[at]], reason, entity_id, int(places[at])))
    return found


def _capped(chances: Scores, is_exact: Flags, actions: np.ndarray) -> Scores:
    """The chances, with none above that of a record of the same action that repeats the query exactly.

    On little evidence the model may prefer a near name, which is rarer, to the very same one.
    """
    capped = chances.copy()
    for action in set(actions[is_exact].tolist()):
        own = actions == action
        capped[own] = np.minimum(chances[own], chances[own & is_exact].max())
    return capped


def _nearest_first(contents: Contents, query: Fields, limit: int) -> tuple[Indexes, int]:
    """The distinct places of the records to score, which in a small index are all, and how many are close."""
    known, count = contents.known, limit + _SPARE_CANDIDATES
    if not any(len(field.values) for field in query.values()):
        return np.empty(0, np.int32), 0
    nearest, close = nearest_places(known, probe_of(contents.learned, query), count)
    found = [nearest]
    if known.count <= count:
        found.append(known.places(lambda segment: np.arange(len(segment), dtype=np.int32)))
    else:
        found.append(contents.rules.places(known, query, count))
    return np.array(list(dict.fromkeys(np.concatenate(found).tolist())), np.int32), close
