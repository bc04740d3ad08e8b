"""The columns of a table with what each is taken to mean, as inference works on them."""

from collections.abc import Sequence

from cluedin_steward.fields.inference.column import Column, either, joined
from cluedin_steward.fields.inference.inferred import LeftOut, Omission

# These say too little for two columns to be one fact, or for one to be sure of its place.
VAGUE = ("words", "name", "category", "number", "date", "identifier", "list", "description")
PERSONAL = ("birth_date", "gender", "honorific", "job_title", "age", "birth_place", "nationality")
CONTACT = ("address", "phone", "email", "city", "postcode", "url", "tax_id", "location")
OF_THINGS = ("price", "product_code", "brand")


class Draft:
    def __init__(self) -> None:
        self.meanings: dict[Column, str] = {}
        self.left_out: list[LeftOut] = []

    def having(self, *meanings: str, beside: Column | None = None) -> list[Column]:
        """In the table's order. `beside` keeps to the columns that are filled in the same records."""
        found = [column for column, meaning in self.meanings.items() if meaning in meanings]
        if beside:
            found = [column for column in found if column is not beside and column.overlap(beside) > 0.5]
        return sorted(found, key=lambda column: column.position)

    def has_own(self, meanings: tuple[str, ...], beside: Column | None = None) -> bool:
        """Whether the records have such a column of their own, unlike an owner's mailbox or a balance."""
        return any(
            not column.hint.is_related
            and not (self.meanings[column] in ("email", "phone", "url", "address") and column.is_category)
            and not (
                column.hint.meaning
                and column.hint.qualifier
                and (column.is_category or self.meanings[column] == "price")
            )
            for column in self.having(*meanings, beside=beside)
        )

    def leave_out(self, column: Column, reason: Omission) -> None:
        self.meanings.pop(column, None)
        self.left_out += [LeftOut(name, reason) for name in column.names]

    def join(self, parts: Sequence[Column], meaning: str) -> Column:
        return self._replace(parts, joined(parts), meaning)

    def unite(self, first: Column, second: Column, meaning: str) -> Column:
        return self._replace((first, second), either(first, second), meaning)

    def _replace(self, old: Sequence[Column], new: Column, meaning: str) -> Column:
        for column in old:
            del self.meanings[column]
        self.meanings[new] = meaning
        return new


def nearest(columns: Sequence[Column], to: Column) -> Column | None:
    """The column that is nearest in the table, and of two the later."""
    return min(columns, key=lambda column: abs(column.position - to.position - 0.1), default=None)
