"""Finds the parts of an address, and coordinates, where the headings do not show them."""

import numpy as np
import pyarrow as pa

from cluedin_steward.columns.arrays import matches, rewrite
from cluedin_steward.fields.inference.column import NEARLY_ALL, Column
from cluedin_steward.fields.inference.joining import join_parts
from cluedin_steward.fields.inference.meanings import evident_name, name_signs
from cluedin_steward.fields.inference.schema import Schema, nearest
from cluedin_steward.kinds.address import looks_like_street

_ADDRESS_PARTS = ("house_number", "address", "street_type", "address_unit")
_NUMBERED_STREET = r"^\d{1,5}[a-z]?,? [^\d ]{2,}|^[^\d]{4,},? \d{1,4}(?: ?[a-z]|[/-]\d+)?(?:,|$)"
_HOUSE_NUMBER = r"^\d{1,5}(?: ?[a-z]|[/-]\d+|\.0)?$"
_POSTCODE = (
    r"^(?:(?:[a-z]{1,2}-)?\d{4,6}(?:\.0)?|\d{3,5}[ -]\d{2,4}"
    r"|[a-z]{1,2}\d[a-z\d]{0,2} ?\d[a-z][a-z\d]|\d{4} ?[a-z]{2})$"
)
_DEGREES = r"^-?1?\d?\d(?:[.,]\d+)?$"
_LATITUDE = r"^-?[1-8]?\d(?:[.,]\d+)?$"
# Addresses are written in many ways, and no pattern knows them all. A column fits one if this share does.
_FITTING = 0.7
# Only the first few columns of a very wide table are tried, as each costs several patterns.
_MOST_CODE_COLUMNS, _MOST_NUMBER_COLUMNS = 9, 20
# Coordinates are written by machines, so hardly any value is out of their range.
_IN_RANGE = 0.97


def find_places(schema: Schema) -> None:
    _find_streets(schema)
    for street in _varied_streets(schema):
        if not schema.having("postcode", beside=street):
            _find_postcode(schema, street)
    for street in schema.having("address"):
        # Where well under half of the streets start or end with a number, it may be in another column.
        if not schema.having("house_number", beside=street) and street.share(r"^\d+ |\D \d+\w?$") < 0.4:
            _find_house_number(schema, street)
    for anchor in schema.having("postcode") or _varied_streets(schema):
        if not schema.having("city", beside=anchor):
            _find_city(schema, anchor)
    for city in schema.having("city"):
        if schema.having("address", beside=city) and not schema.having("region", beside=city):
            _find_region(schema, city)
    join_parts(schema, _ADDRESS_PARTS, "address")
    _join_coordinates(schema)


def _varied_streets(schema: Schema, beside: Column | None = None) -> list[Column]:
    """The street columns with many different values. A few offices' addresses are left out."""
    return [street for street in schema.having("address", beside=beside) if not street.is_category]


def _find_streets(schema: Schema) -> None:
    """Find the street columns. It takes two signs, or three if the values look more like names."""
    codes = schema.having("postcode", "identifier")[:_MOST_CODE_COLUMNS]
    has_postcode = any(column.share(_POSTCODE) > _FITTING for column in codes)
    numbers = filter(
        _spreads_as_house_numbers, schema.having("number", "house_number")[:_MOST_NUMBER_COLUMNS]
    )
    after_numbers = {column.position + 1 for column in numbers}
    for column in schema.having("words", "category"):
        if _follows_house_numbers(schema, column):
            schema.meanings[column] = "address"
    for column in schema.having("words"):
        # Even a whole address seldom has ten words.
        if column.mean_words > 9 or column.hint.owner or _varied_streets(schema, column):
            continue
        numbered, worded = column.share(_NUMBERED_STREET), column.share(looks_like_street)
        # Beside people, words with a number are no product's name.
        if schema.having("person", beside=column):
            numbered = max(numbered, column.share(r"(?:^| )\d{1,5}\b") * column.share(r"\D{6}"))
        # Our words for a street are of a few languages, so a small share counts. With numbers, less does.
        signs = (
            numbered > 0.5 or column.position in after_numbers,
            numbered > 0.8 and worded > 0.03,
            worded > 0.15,
        )
        if sum(signs) + has_postcode >= 2 + bool(worded < 0.03 and evident_name(column)):
            schema.meanings[column] = "address"


def _follows_house_numbers(schema: Schema, column: Column) -> bool:
    """Whether the column comes right after house numbers, in a table of people that has no address so far.

    The people of a household share both. So the number then predicts this column, which has fewer values than
    the numbers, but more than a handful.
    """
    if (
        column.hint.meaning
        or column.hint.owner
        or schema.having("address")
        or not schema.having("person", beside=column)
    ):
        return False
    before = [number for number in schema.having("number") if number.position == column.position - 1]
    return column.distinct > 8 and any(
        number.share(_HOUSE_NUMBER) > 0.8
        and number.distinct > column.distinct
        and number.determines(column) > 0.4
        for number in before
    )


def _spreads_as_house_numbers(column: Column) -> bool:
    """Whether the numbers spread as house numbers do.

    Those up to 29 are clearly more frequent than those from 60 to 89, unlike in random codes. Some have three
    digits, unlike ages. Hardly any is 0, unlike counts.
    """
    is_low = column.share(r"^[12]?\d$") > 0.05 + 1.3 * column.share(r"^[6-8]\d$")
    return is_low and column.share(r"^\d{3}") > 0.02 and column.share(r"^0$") < 0.02 and column.distinct > 20


def _find_postcode(schema: Schema, street: Column) -> None:
    others = schema.having("identifier", "number", "words", "category", beside=street)
    shaped = [column for column in others if column.hint.is_unspecific and column.share(_POSTCODE) > _FITTING]
    if postcode := nearest([column for column in shaped if _may_be_postcodes(column, street)], street):
        schema.meanings[postcode] = "postcode"


def _may_be_postcodes(column: Column, street: Column) -> bool:
    """Round numbers are amounts. Far from the street, few values are a category and unique ones are ids."""
    is_next = abs(column.position - street.position) <= 2  # The city may stand between them.
    return (is_next or column.distinct > 12) and column.share("00$") < 0.7 and column.variety < 1 + is_next


def _find_house_number(schema: Schema, street: Column) -> None:
    others = schema.having("number", "category", "identifier", "words", beside=street)
    shaped = [
        column for column in others if column.hint.is_unspecific and column.share(_HOUSE_NUMBER) > _FITTING
    ]
    next_to = [column for column in shaped if abs(column.position - street.position) == 1]
    spread = list(filter(_spreads_as_house_numbers, shaped))
    if number := max(next_to, key=lambda column: column.distinct, default=None) or nearest(spread, street):
        schema.meanings[number] = "house_number"


def _find_city(schema: Schema, anchor: Column) -> None:
    """Find the city that goes with `anchor`, which is a column of postcodes or else of streets.

    It has short names that the anchor predicts, or that stand next to the postcode or after the street.
    Either sign can pass the bar of 0.5. Many values and single words cannot, and mostly break ties.
    """
    streets = schema.having("address", beside=anchor)

    def fitness(column: Column) -> float:
        is_next = abs(column.position - anchor.position) == 1 and schema.meanings[anchor] == "postcode"
        follows = any(column.position == street.position + 1 for street in (*streets, anchor))
        # A column that is as varied as the anchor is predicted only because the records are duplicates.
        is_determined = anchor.determines(column) if column.variety < 0.9 * anchor.variety else 0
        return (
            is_determined
            + 0.5 * (is_next or follows)
            + min(column.distinct, 50) / 200
            + 0.2 * (column.mean_words < 1.5)
        )

    others = [
        column
        for column in schema.having("words", "category", "name", beside=anchor)
        if column.hint.is_unspecific
        # Over many cities most names are one word, but a few cities may all be like Los Angeles.
        and column.mean_words < (2.4 if column.is_category else 1.9)
        and _may_be_places(column)
    ]
    if others and fitness(best := max(others, key=fitness)) > 0.5:
        schema.meanings[best] = "city"


def _may_be_places(column: Column) -> bool:
    """Whether the values are short, have no digits, and are not the names of people or of the records."""
    is_headed_as_a_name = column.hint.meaning == "name" and (column.hint.is_plain or column.hint.owner)
    if is_headed_as_a_name or evident_name(column):
        return False
    # Cities repeat in a table of some size. A first column that does not names the records.
    is_all_different = column.variety > 0.85 and column.filled > 100 and column.position <= 1
    return (
        column.share(r"^\D{4,30}$|^[^ -~]{2,3}$") > 0.75
        and name_signs(column).given < 0.25
        and not is_all_different
    )


def _find_region(schema: Schema, city: Column) -> None:
    """Find a column that the city mostly predicts, and that has clearly fewer values."""
    others = [
        column for column in schema.having("words", "category", beside=city) if column.hint.meaning is None
    ]
    wider = {column: city.determines(column) for column in others if column.distinct < city.distinct / 1.5}
    if wider and max(wider.values()) > 0.5:
        schema.meanings[max(wider, key=lambda column: wider[column])] = "region"


def _join_coordinates(schema: Schema) -> None:
    for north in schema.having("latitude"):
        if east := nearest(schema.having("longitude", beside=north), north):
            schema.join((north, east), "location")
    degrees = [column for column in schema.having("number") if _may_be_degrees(column)]
    for first, second in zip(degrees[::2], degrees[1::2], strict=False):
        if (first.is_filled == second.is_filled).mean() > NEARLY_ALL and not schema.having(
            "location", beside=first
        ):
            schema.join(
                (first, second) if first.share(_LATITUDE) > _IN_RANGE else (second, first), "location"
            )


def _may_be_degrees(column: Column) -> bool:
    """Whether numbers could be coordinates.

    Some must have four decimals. They must also be negative or lie close together, as one region's places do.
    Scores and amounts, by contrast, start near zero.
    """
    if column.share(_DEGREES) < _IN_RANGE or column.share(r"[.,]\d{4}") < 0.15:
        return False
    figures = rewrite(column.values.filter(pa.array(matches(column.values, _DEGREES))), (",", "."))
    degrees = figures.cast(pa.float64()).to_numpy()
    low, high = np.quantile(degrees[degrees != 0], (0.1, 0.9)) if degrees.any() else (0, 0)
    return bool(degrees.min() < 0 or low > 0.2 * high)
