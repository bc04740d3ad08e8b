"""Which field names what the records are about."""

from cluedin_steward.fields.values import FieldValues
from cluedin_steward.kinds.registry import kind_named
from cluedin_steward.kinds.role import Role

_LEAST_VARIETY = 0.3


def choose_subject(fields: dict[str, FieldValues]) -> str | None:
    """The field called name or title, else the first varied field of names, else the most varied text."""
    able = {
        name: field
        for name, field in fields.items()
        if kind_named(field.type).topic_as_subject and len(field.values) and field.vectors is None
    }
    texts = {name: field for name, field in able.items() if field.type in ("text", "raw")}
    names = [
        name
        for name, field in able.items()
        if field.role is Role.TITLE or not (name in texts or field.type == "address")
    ]
    if own := next((name for name in names if name in ("name", "title")), None):
        return own
    choices = names or [name for name, field in able.items() if field.role in (None, Role.DESCRIPTION)]
    # Whole citations look like lists, and a list will do where there is no other text.
    choices = choices or [name for name, field in texts.items() if field.role is Role.LIST]
    if not choices:
        return None
    most = max(len(able[name].values) for name in choices)
    subject = next(name for name in choices if len(able[name].values) >= 0.6 * most)
    is_varied = most >= _LEAST_VARIETY * max(len(field.values) for field in fields.values())
    return subject if names or is_varied else None
