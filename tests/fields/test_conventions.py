import re
from datetime import date, timedelta

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cluedin_steward as steward
from cluedin_steward.errors import InputError
from tests.support.fields import cleaned, per_record, prepared


def under_rule(field, values, compare, **options):
    rule = {"name": "rule", "all": [{"field": "value", "compare": compare, **options}]}
    return per_record(prepared({"value": values}, fields={"value": field}, rules=[rule])["value"])


@pytest.mark.parametrize(
    ("values", "first"),
    [
        (["03/04/1985", "25/04/1985"], "1985-04-03"),
        (["03/04/1985", "04/25/1985"], "1985-03-04"),
        (["03.04.1985", "04/25/1985"], "1985-04-03"),
        (["03041985", "04251985"], "1985-03-04"),
        (["03-04-05", "85-04-25"], "2003-04-05"),
        (["1985", "31131", "31132"], "1905-06-07"),
    ],
)
def test_the_column_settles_how_a_date_is_read(values, first):
    assert under_rule({"type": "date"}, values, "within", distance=1)[0] == first


def test_a_slip_does_not_unsettle_the_order():
    values = ["03/04/1985", "14/05/1985", *(f"04/{day}/1985" for day in range(13, 30))]
    assert under_rule({"type": "date"}, values, "within", distance=1)[:2] == ["1985-03-04", "1985-05-14"]


@given(
    st.lists(st.dates(date(1971, 1, 1), date(2040, 1, 1)), max_size=20),
    st.sampled_from(
        ["%d/%m/%Y", "%m/%d/%Y %H:%M", "%d.%m.%y", "%m-%d-%y", "%Y%m%d", "%d %b %Y", "%B %d, %y"]
    ),
)
def test_a_column_in_any_one_format_reads_back(days, form):
    days = [*days, date(1999, 12, 31)]
    assert cleaned("date", [day.strftime(form) for day in days]) == [str(day) for day in days]


def test_nobody_is_born_in_the_future():
    soon = date.today() + timedelta(days=800)
    fields = prepared(
        {"born": [f"25/12/{soon:%y}"], "due": [f"25/12/{soon:%y}"]},
        fields={"born": {"type": "date"}, "due": {"type": "date"}},
    )
    assert per_record(fields["born"]) == [f"{soon.year - 100}-12-25"]
    assert per_record(fields["due"]) == [f"{soon.year}-12-25"]


@pytest.mark.parametrize(
    ("values", "first"),
    [
        (["1.234", "5,5"], "1234"),
        (["1.234", "5.5"], "1.234"),
        (["1,234", "1.000,5"], "1.234"),
        (["1,234", "950"], "1234"),
        (["1.200", "950"], "1200"),
        (["$1,234"], "1234"),
    ],
)
def test_the_column_settles_the_decimal_mark(values, first):
    assert under_rule({"type": "number"}, values, "within", distance=1)[0] == first


@given(
    st.lists(st.decimals(-(10**9), 10**9, places=2), max_size=20), st.sampled_from([",.", ".,", " ,", "'."])
)
def test_a_column_of_amounts_reads_back(amounts, marks):
    written = [f"{amount:,.2f}".translate(str.maketrans(",.", marks)) for amount in amounts]
    assert [float(value) for value in cleaned("number", written)] == [float(amount) for amount in amounts]


@pytest.mark.parametrize(
    ("field_type", "values", "compare", "remedy"),
    [
        ("date", ["03/04/1985", "05/04/1985"], "within", "date_order"),
        ("date", ["03/04/1985", "25/04/1985", "04/25/1985"], "within", "date_order"),
        ("date", ["03/04/1985", "1985-03-04"], "exact", "date_order"),
        ("number", ["1.234", "1.236"], "within", "decimal_mark"),
    ],
)
def test_a_doubt_that_decides_a_rule_is_an_error(field_type, values, compare, remedy):
    with pytest.raises(InputError, match=f"'{values[0]}' is ambiguous.*{remedy}"):
        under_rule({"type": field_type}, values, compare)


def test_a_doubt_that_changes_nothing_passes():
    first, second, other = under_rule({"type": "date"}, ["03/04/1985", "3/4/85", "04/03/1985"], "exact")
    assert first == second != other


def test_scoring_is_warned_of_a_doubtful_number_and_goes_on(caplog):
    assert None not in cleaned("number", ["1.234", "1.2340", "1234,0"])
    assert "decimal_mark" in caplog.text


@pytest.mark.parametrize("iso", ["1985-03-04", "1985-04-03"])
def test_scoring_and_a_look_up_compare_a_doubtful_date_under_both_readings(tmp_path, iso):
    job = {"fields": {"name": {"type": "person_name"}, "born": {"type": "date"}}}
    known = pd.DataFrame({"id": [*"ab"], "name": ["Ann Lee", "Bo Ray"], "born": [iso, "1990-01-20"]})
    steward.index(known, job).save(tmp_path / "index")
    index = steward.open_index(tmp_path / "index")

    def reasons(born):
        new = {"name": "Ann Lee", "born": born}
        result = steward.match(pd.concat([known, pd.DataFrame([new | {"id": "c"}])]), job)
        return [re.sub(r"[\d.]", "", found["reason"][0]) for found in (result.pairs, index.look_up(new))]

    assert reasons("03/04/1985") == reasons("04/03/85") == reasons(iso)


def test_the_job_can_settle_a_doubt():
    assert under_rule({"type": "date", "date_order": "mdy"}, ["03/04/1985"], "within") == ["1985-03-04"]
    assert under_rule({"type": "number", "decimal_mark": ","}, ["1.234"], "within") == ["1234"]


def test_a_heading_can_settle_a_doubt():
    fields = {"born": {"column": "Born (MM/DD/YYYY)", "type": "date"}}
    assert per_record(prepared({"Born (MM/DD/YYYY)": ["03/04/1985"]}, fields=fields)["born"]) == [
        "1985-03-04"
    ]


def test_each_of_two_tables_has_its_own_date_order():
    job = {
        "fields": {"born": {"type": "date"}},
        "rules": [{"name": "born", "all": [{"field": "born", "compare": "exact"}]}],
    }
    british, american = (
        [{"born": day} for day in days]
        for days in (["04/03/1980", "25/12/1975"], ["04/03/1980", "03/04/1980", "11/30/1960"])
    )
    pairs = steward.match(british, job, against=american).pairs
    assert list(zip(pairs["left_id"], pairs["right_id"], strict=True)) == [("1", "2")]
