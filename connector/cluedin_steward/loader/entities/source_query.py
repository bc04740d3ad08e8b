"""Which records a source selects, in the query-string forms that CluedIn documents."""

import re
from dataclasses import dataclass

from cluedin_steward.errors import InputError

_CLAUSE = re.compile(r'(?:[^\s"]|"[^"]*")+')


@dataclass(frozen=True)
class SourceQuery:
    query: str
    entity_type: str | None = None

    def having(self, key: str) -> str:
        """A query for those of the records that have the property, or failing that for all of them.

        What CluedIn makes of unmarked clauses beside marked ones is unknown, so they are never mixed.
        """
        clauses = _CLAUSE.findall(self.query)
        if self.query == "*":
            return has_property(key)
        if len(clauses) == 1 and re.match(r"[\w.]+:", self.query):
            return f"+{self.query} {has_property(key)}"
        if all(clause[0] in "+-" for clause in clauses):
            return f"{self.query} {has_property(key)}"
        return self.query


def select(entity_type: str | None, query: str | None) -> SourceQuery:
    entity_type, query = (entity_type or "").strip(), (query or "").strip()
    if bool(entity_type) == bool(query):
        raise InputError("Give either an entity type, such as /Customer, or a query, but not both.")
    if query:
        one_type = re.fullmatch(r"\+?entityType:(/[\w/.-]+)", query)
        return SourceQuery(query, one_type[1] if one_type else None)
    if not re.fullmatch(r'/[^"\\*]+', entity_type):
        raise InputError(
            f"'{entity_type}' is not an entity type. One looks like /Customer; give anything else as a query."
        )
    value = entity_type if re.fullmatch(r"[\w/.-]+", entity_type) else f'"{entity_type}"'
    return SourceQuery(f"entityType:{value}", entity_type)


def has_property(key: str) -> str:
    return f"+properties.{key}:*"
