"""Postcodes, as letters and digits."""

import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import blank, flags, matches, rewrite, where
from cluedin_steward.kinds.comparing.levels import Topic
from cluedin_steward.kinds.identifier import letters_and_digits, restore_leading_zeros
from cluedin_steward.kinds.kind import Kind, Recognition

# British, Canadian, Dutch, American, Brazilian, Portuguese and Polish. Plain digits could be anything.
_EVIDENT = (
    r"^(?:[a-z]{1,2}\d[a-z\d]?\d? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d|\d{4} [a-z]{2}|\d{5}-\d{3,4}"
    r"|\d{4}-\d{3}|\d\d-\d{3})$"
)


def clean_postcode(values: pa.Array) -> pa.Array:
    values = where(values, ~flags(pc.ascii_is_decimal(values)), _bare_postcode)
    # The last four digits of a ZIP+4 are so often left out that they would only keep equals apart.
    return blank(rewrite(values, (r"^(\d{5})\d{4}$", r"\1")), matches(values, r"^(?:0+|9{5,}|x+|zz99.*)$"))


def _bare_postcode(values: pa.Array) -> pa.Array:
    values = rewrite(values, (r"^[a-z]{1,2}-(\d{3} ?\d\d?)$", r"\1"))
    return letters_and_digits(values)


KIND = Kind(
    topic=Topic.POSTCODE,
    clean=clean_postcode,
    recognition=Recognition(_EVIDENT),
    reconcile=restore_leading_zeros,
    stem=lambda values: pc.utf8_ltrim(values, "0"),
)
