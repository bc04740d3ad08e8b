"""What a run compares as what, and what it leaves out, in a few lines of text."""

from typing import Any

_REASONS = {
    "empty": "empty",
    "bookkeeping": "bookkeeping",
    "key": "different in every record",
    "repeat": "repeats of other columns",
    "someone_else": "about someone else, such as an owner",
    "unrelated": "no more alike in near-duplicates than in other records",
    "parent": "the id of each record's parent",
    "unproven": "not shown to identify a record",
}
_MOST_NAMED = 8


def inferred_lines(inferred: dict[str, Any]) -> list[str]:
    """`inferred` is that part of a run's summary."""
    subject, fields = inferred["subject"], inferred["fields"]
    lines = [
        f"Records are named by {_described(subject, fields[subject])}."
        if subject
        else "No column says who or what the records are about, so pairs are offered for review and none "
        "is grouped. To group them, give a job with `fields`."
    ]
    if others := [_described(name, field) for name, field in fields.items() if name != subject]:
        lines.append(f"  {'Also compared' if subject else 'Compared'}: {', '.join(others)}.")
    for reason, words in _REASONS.items():
        if columns := [column for column, own in inferred["left_out"].items() if own == reason]:
            more = f" and {len(columns) - _MOST_NAMED:,} more" if columns[_MOST_NAMED:] else ""
            lines.append(f"  Left out as {words}: {', '.join(columns[:_MOST_NAMED])}{more}.")
    return lines


def _described(name: str, field: dict[str, Any]) -> str:
    """As in "born (dob as birth date)", without the words that the name already says."""
    sources = field.get("any_of") or [field["column"]]
    columns = " or ".join(own if isinstance(own, str) else " + ".join(own) for own in sources)
    role = field.get("role")
    kind = f"{role} {field['type']}" if role in ("shared", "related") else role or field["type"]
    words = kind.replace("_", " ")
    if columns.lower() == name:
        return name if kind == name else f"{name} (as {words})"
    return f"{name} ({columns})" if kind == name else f"{name} ({columns} as {words})"
