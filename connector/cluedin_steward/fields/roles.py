"""Finds a field's role, from the job or from the names of the field and its columns."""

from functools import lru_cache

from cluedin_steward.job.definition import Field
from cluedin_steward.kinds.headings import read_heading
from cluedin_steward.kinds.role import Role

# For each type, the roles that may be read from a name. Saved jobs rely on these, so they must not change.
_ROLES_OF_TYPE = {
    "person_name": ("given_name", "middle_name", "family_name", "other_name"),
    "organization": ("other_name",),
    "country": ("nationality",),
    "date": ("birth_date",),
    "number": ("latitude", "longitude", "year", "age", "price"),
    "identifier": ("tax_id", "product_code"),
    "text": (
        "given_name", "middle_name", "family_name", "other_name", "honorific", "birth_date", "birth_place",
        "gender", "city", "region", "latitude", "longitude", "year", "age", "price", "tax_id", "product_code",
        "title", "job_title", "description", "list", "brand", "category",
    ),
}  # fmt: skip


@lru_cache(maxsize=1024)
def role_of(field_name: str, field: Field) -> Role | None:
    """The role that the job gives, or else the one that the field's name or all its columns' names do."""
    if field.role:
        return Role(field.role)
    roles = _ROLES_OF_TYPE.get("text" if field.type == "raw" else field.type, ())
    for names in ((field_name,), field.named_columns):
        headings = [read_heading(name) for name in names]
        if field.type == "person_name" and {heading.owner for heading in headings} == {"related_person"}:
            return Role.RELATED
        meanings = {
            "title" if (heading.meaning, heading.owner) == ("name", "thing") else heading.meaning
            for heading in headings
        }
        meanings = {"year" if meaning == "birth_year" else meaning for meaning in meanings}
        if len(meanings) == 1 and (meaning := meanings.pop()) in roles:
            return Role(meaning)
    return None
