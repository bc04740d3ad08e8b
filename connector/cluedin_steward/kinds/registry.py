"""The kinds of value that a field's `type` may name."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cluedin_steward.kinds.kind import Kind

# Each is a module of this package that defines KIND. They load on demand, so that checking a job is quick.
KIND_NAMES = (
    "text",
    "raw",
    "person_name",
    "organization",
    "party",
    "email",
    "phone",
    "url",
    "address",
    "postcode",
    "country",
    "location",
    "date",
    "number",
    "identifier",
)


@cache
def kind_named(name: str) -> "Kind":
    return import_module(f"cluedin_steward.kinds.{name}").KIND
