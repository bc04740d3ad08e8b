import pytest

from cluedin_steward.publisher.reports.markup import differences


def marked(*values):
    found = zip(values, differences(values), strict=True)
    return [spans and [value[start:end] for start, end in spans] for value, spans in found]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["Ann Lee", "Ann Lee"], [None, None]),
        (["Ann Lee", None], [None, None]),
        (["Jon Smith", "John Smyth"], [["i"], ["h", "y"]]),
        (["Bob Lee", "Robert Lee"], [["Bob"], ["Robert"]]),
        (["1980-03-12", "1980-12-05"], [["03"], ["05"]]),
        (["Lee, Ann", "ANN LEE"], [[], []]),
        (["Ann\u200b Lee", "Ann Lee"], [["\u200b"], []]),
        ([" Ann  Lee", "Ann Lee"], [[" ", " "], []]),
        (["Oslo", "Bergen", "Oslo", None], [None, ["Bergen"], None, None]),
        (["Oslo", "Rome", "Oslo", "Bern"], [None, ["Rome"], None, ["Bern"]]),
        (["Oslo", "Oslo", "Bergen", "Bergen"], [["Oslo"], ["Oslo"], ["Bergen"], ["Bergen"]]),
    ],
)
def test_only_what_sets_a_value_apart_is_marked(values, expected):
    assert marked(*values) == expected
