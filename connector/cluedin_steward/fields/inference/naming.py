"""Gives each field its type and a plain name."""

from itertools import count

from cluedin_steward.fields.inference.drafts import VAGUE, Draft
from cluedin_steward.fields.roles import role_of
from cluedin_steward.frames import ID
from cluedin_steward.job.model import Field, FieldType
from cluedin_steward.kinds.headings import last_part, words_of

_TYPES: dict[str, FieldType] = {
    **dict.fromkeys(("person", "given_name", "middle_name", "family_name"), "person_name"),
    **dict.fromkeys(("number", "year", "age", "price", "latitude", "longitude"), "number"),
    **dict.fromkeys(("identifier", "tax_id", "product_code"), "identifier"),
    **dict.fromkeys(("date", "birth_date"), "date"),
    **dict.fromkeys(("country", "nationality"), "country"),
    **{own: own for own in ("organization", "address", "postcode", "email", "phone", "url")},
}


def name_fields(drafts: list[Draft]) -> dict[str, Field]:
    names = [draft for draft in drafts if draft.meaning in ("person", "organization", "title")]
    own = min(names, key=_distance_from_own_name, default=None)
    fields: dict[str, Field] = {}
    for draft in sorted(drafts, key=lambda draft: draft is not own):
        field = Field(column=draft.columns, type=_TYPES.get(draft.meaning, "text"))
        if draft.meaning in ("latitude", "longitude"):  # A geocoder that finds nothing gives zero.
            field = field.model_copy(update={"missing": ("0",)})
        choices = (
            ["title" if draft.meaning == "title" else "name"] if draft is own else _name_choices(draft, field)
        )
        numbered = (f"{choices[0]}_{number}" for number in count(2))
        name = next((name for name in choices if name not in fields), None)
        fields[name or next(name for name in numbered if name not in fields)] = field
    return fields


def _distance_from_own_name(draft: Draft) -> tuple[bool, ...]:
    first = draft.parts[0]
    is_related = first.heading.owner == "related_person" or "contact" in words_of(
        last_part(first.column.name)
    )
    is_sparse = draft.filled < len(first.column.whole) / 2
    return (
        is_sparse,
        is_related,
        first.heading.meaning is None,
        len(draft.parts) == 1,
        not draft.is_record_name,
        draft.meaning != "title",
    )


def _name_choices(draft: Draft, field: Field) -> list[str]:
    """Plain names first. Each leads `role_of` back to the meaning."""
    first = draft.parts[0]
    by_column = "_".join(words_of(last_part(first.column.name)))
    by_column = f"{draft.meaning}_{by_column}".strip("_") if by_column in ("", ID) else by_column
    if draft.meaning == "person" and len(draft.parts) > 1:
        return ["_".join([*first.heading.qualifier, "name"])]
    if draft.meaning == "list" and role_of(by_column, field) != "list":
        return [f"{by_column}_list"]
    if draft.meaning in (*VAGUE, "person", "organization"):
        return [by_column]
    plain = "born" if draft.meaning == "birth_date" else draft.meaning
    return [plain, by_column] if first.heading.meaning == draft.meaning else [plain]
