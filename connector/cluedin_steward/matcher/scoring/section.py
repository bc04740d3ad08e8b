"""The weights to and from the `score` section of a job."""

from collections.abc import Iterator

import numpy as np

from cluedin_steward.errors import nearest_hint
from cluedin_steward.job.score import Score
from cluedin_steward.kinds.comparing.comparers import COMPARERS
from cluedin_steward.kinds.comparing.levels import Level
from cluedin_steward.kinds.comparing.topics import Topic
from cluedin_steward.matcher.scoring.weights import FieldProfile, LookAlikes, Profile, Weights

_OF_THE_TABLE = ("prior", *LookAlikes._fields)


def levels_of(field: FieldProfile) -> list[Level]:
    return list(COMPARERS[field.topic].LEVELS)


def is_complete(score: Score, profile: Profile) -> bool:
    """Whether the section leaves no weight to be learned."""
    has_levels = all(
        level.key in score.weights.get(field.name, ())
        for field in profile.fields
        for level in levels_of(field)
    )
    has_shares = all(field.name in score.shared for field in profile.fields[1:])
    return has_levels and has_shares and all(getattr(score, key) is not None for key in _OF_THE_TABLE)


def completed(score: Score, profile: Profile, learned: Weights) -> Score:
    """The section with what it left out filled in. Scoring goes on from this, so a saved job scores alike."""
    weights = {
        field.name: {
            level.key: score.weights.get(field.name, {}).get(level.key, round(float(row[level]), 1) + 0.0)
            for level in levels_of(field)
        }
        for field, row in zip(profile.fields, learned.levels, strict=True)
    }
    shared = {
        field.name: score.shared.get(field.name, round(float(share), 2))
        for field, share in zip(profile.fields[1:], learned.shared[1:], strict=True)
    }
    of_the_table = zip(_OF_THE_TABLE, (learned.prior, *learned.look_alikes), strict=True)
    left_out = {key: value for key, value in of_the_table if getattr(score, key) is None}
    return score.model_copy(update={"weights": weights, "shared": shared, **left_out})


def weights_of(score: Score, profile: Profile) -> Weights:
    """Those of a complete section."""
    levels = np.zeros((len(profile.fields), len(Level)), np.float32)
    for row, field in zip(levels, profile.fields, strict=True):
        for level in levels_of(field):
            row[level] = score.weights[field.name][level.key]
    shared = np.array([0, *(score.shared[field.name] for field in profile.fields[1:])], np.float32)
    prior, *look_alikes = (getattr(score, key) for key in _OF_THE_TABLE)
    return Weights(prior, levels, shared, LookAlikes(*look_alikes))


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
