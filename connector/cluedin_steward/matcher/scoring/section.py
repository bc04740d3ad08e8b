"""The weights to and from the `score` section of a job."""

from collections.abc import Iterator

import numpy as np

from cluedin_steward.errors import nearest_hint
from cluedin_steward.job.score import Score
from cluedin_steward.kinds.comparing.comparers import COMPARERS
from cluedin_steward.kinds.comparing.levels import Level
from cluedin_steward.kinds.comparing.topics import Topic
from cluedin_steward.matcher.scoring.weights import FieldProfile, Profile, Weights


def levels_of(field: FieldProfile) -> list[Level]:
    return list(COMPARERS[field.topic].LEVELS)


def is_complete(score: Score, profile: Profile) -> bool:
    """Whether the section leaves no weight to be learned."""
    has_levels = all(
        level.key in score.weights.get(field.name, ())
        for field in profile.fields
        for level in levels_of(field)
    )
    return has_levels and None not in (score.prior, score.namesakes, score.relatives)


def completed(score: Score, profile: Profile, learned: Weights) -> Score:
    """The section with what it left out filled in. Scoring goes on from this, so a saved job scores alike."""
    weights = {
        field.name: {
            level.key: score.weights.get(field.name, {}).get(level.key, round(float(row[level]), 1) + 0.0)
            for level in levels_of(field)
        }
        for field, row in zip(profile.fields, learned.levels, strict=True)
    }
    shares = {
        key: getattr(learned, key)
        for key in ("prior", "namesakes", "relatives")
        if getattr(score, key) is None
    }
    return score.model_copy(update={"weights": weights, **shares})


def weights_of(score: Score, profile: Profile) -> Weights:
    """Those of a complete section."""
    assert score.prior is not None and score.namesakes is not None and score.relatives is not None
    levels = np.zeros((len(profile.fields), len(Level)), np.float32)
    for row, field in zip(levels, profile.fields, strict=True):
        for level in levels_of(field):
            row[level] = score.weights[field.name][level.key]
    return Weights(score.prior, levels, score.namesakes, score.relatives)


def unused_levels(score: Score, profile: Profile) -> Iterator[str]:
    """A warning for each field that is given a weight for another kind of field's level."""
    for field in profile.fields:
        known = [level.key for level in levels_of(field)]
        # Version 0.1 compared categories as text, and saved the levels of text for them.
        is_exempt = field.topic is Topic.CATEGORY
        if not is_exempt and (
            unused := [key for key in score.weights.get(field.name, ()) if key not in known]
        ):
            yield (
                f"score.weights.{field.name}: this field has no level '{unused[0]}', so that weight is not "
                f"used. {nearest_hint(unused[0], known)}"
            )
