"""Joins the parts of a name or an address, each with those of its own owner."""

from cluedin_steward.fields.inference.column import Column
from cluedin_steward.fields.inference.draft import Draft


def join_parts(draft: Draft, order: tuple[str, ...], whole: str) -> None:
    """`order` lists the meanings of the parts as they are spoken."""
    groups: list[list[Column]] = []
    for part in sorted(draft.having(*order), key=lambda part: part.hint.meaning is None):
        fitting = [group for group in groups if _has_same_owner(draft, part, group)]
        if fitting:
            min(fitting, key=lambda group: _distance(part, group)).append(part)
        else:
            groups.append([part])
    for group in _completed(draft, groups):
        if group[1:]:
            draft.join(
                sorted(group, key=lambda part: (order.index(draft.meanings[part]), part.position)), whole
            )


def _has_same_owner(draft: Draft, part: Column, group: list[Column]) -> bool:
    first = max(group, key=lambda own: own.filled)
    if part.overlap(first) < 0.5 or part.vocabularies.isdisjoint(first.vocabularies):
        return False
    if part.hint.meaning in (None, "name", "code"):
        # With no heading to go by, a second line or a second family name stands next to the first.
        return not _repeats_a_meaning(draft, [part], group) or _distance(part, group) == 1
    is_line = draft.meanings[part] == "address" and any(_holds_the_other(part, other) for other in group)
    return part.hint.qualifier == first.hint.qualifier and not is_line


def _holds_the_other(first: Column, second: Column) -> bool:
    """Whether one column's values contain the other's, as a full address contains the street."""
    pairs = [
        (a, b) for a, b in zip(first.cells.to_pylist(), second.cells.to_pylist(), strict=True) if a and b
    ]
    return sum(a in b or b in a for a, b in pairs) > 0.6 * len(pairs)


def _completed(draft: Draft, groups: list[list[Column]]) -> list[list[Column]]:
    """Join groups of parts whose headings differ, if each has the parts that the other lacks."""
    completed: list[list[Column]] = []
    for group in groups:
        for other in completed:
            fits = group[0].overlap(other[0]) > 0.5 and group[0].hint.is_related == other[0].hint.is_related
            if fits and not _repeats_a_meaning(draft, group, other):
                other += group
                break
        else:
            completed.append(group)
    return completed


def _repeats_a_meaning(draft: Draft, first: list[Column], second: list[Column]) -> bool:
    return not {draft.meanings[part] for part in first}.isdisjoint(draft.meanings[part] for part in second)


def _distance(part: Column, group: list[Column]) -> int:
    return min(abs(part.position - other.position) for other in group)
