"""Warnings for when the evidence is too thin to trust."""

from collections.abc import Iterator

from cluedin_steward.kinds.comparing.topics import TELLING, Topic
from cluedin_steward.matcher.scoring.weights import Profile

_FEWEST_TO_LEARN_FROM = 100
_LEAST_FILLED = 0.5


def warn_of_thin_evidence(profile: Profile, records: int, *, is_learned: bool) -> Iterator[str]:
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
