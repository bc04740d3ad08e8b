"""A few values are matched by RE2 directly, and many by Arrow's copy of it. Both must clean alike."""

import pytest

from cluedin_steward.columns.arrays import texts
from cluedin_steward.columns.folding import fold
from cluedin_steward.kinds.kind import Conventions
from cluedin_steward.kinds.registry import KIND_NAMES, kind_named

VALUES = [
    "Dr. Zoë O'Brien, Jr.", "ООО «Ромашка»", "株式会社 山田", "N/A", "", " 12 Main St.\nApt 4", "1.234,50 €",
    "+44 (0)20 7946 0000 ext. 7", "Ada <ada+x@GMail.com>", "3 März 1985", "51°30'N 0°7'W", "D-01067",
    "https://www.example.org/a?b", "Acme GmbH & Co. KG", "😀", "xxx-xx-1234",
]  # fmt: skip


@pytest.mark.parametrize("name", KIND_NAMES)
def test_values_are_cleaned_alike_one_by_one_and_many_at_once(name):
    kind, many = kind_named(name), fold(texts(VALUES * 10))
    clean = kind.readings(many, Conventions())[0] if kind.readings else kind.clean
    assert [clean(fold(texts([value])))[0].as_py() for value in VALUES] == clean(many).to_pylist()[
        : len(VALUES)
    ]
