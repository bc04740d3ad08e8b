import re

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cluedin_steward.columns.frames import text_frame
from cluedin_steward.job import load_job
from cluedin_steward.publisher.reports.card_facts import FactValues, facts_of
from cluedin_steward.publisher.reports.cards import record_table
from cluedin_steward.publisher.reports.markup import visible
from tests.support.reports import LOOKS_OF_RESPELT_RUN, looks_of, respelt_run


def facts(fields, **columns):
    columns = {name.replace("__", "."): values for name, values in columns.items()}
    found = facts_of(load_job({"fields": fields}), text_frame(columns), list(columns))
    return {fact.label: list(fact.values(columns)) for fact in found}


def test_a_column_that_no_record_fills_is_left_out():
    table = record_table(["1", "2"], [FactValues("city", ["Oslo", None]), FactValues("fax", [None, None])])
    assert "city" in table
    assert "fax" not in table


def test_a_field_from_several_keys_is_one_fact_with_each_distinct_value():
    fields = {"name": {"any_of": [["crm.first", "crm.last"], "erp.name"]}, "mail": {"split": ";"}}
    columns = {
        "crm__first": ["Ann", None, "Cy"],
        "crm__last": ["Lee", None, "Ng"],
        "mail": ["a;b", None, "c"],
    }
    assert facts(fields, erp__name=["Ann Lee", "Bo Park", "C. Ng"], **columns) == {
        "Name": ["Ann Lee", "Bo Park", "Cy Ng\nC. Ng"],
        "Mail": ["a;b", None, "c"],
    }


def test_one_key_in_two_vocabularies_is_one_fact_unless_a_record_holds_both():
    assert facts({"key": {}}, key=["k", "k"], crm__postCode=["1", None], erp__post_code=[None, "2"]) == {
        "Key": ["k", "k"],
        "Post code": ["1", "2"],
    }
    assert list(facts({"key": {}}, key=["k"], billing__city=["Oslo"], shipping__city=["Rome"]))[1:] == [
        "billing.city",
        "shipping.city",
    ]


def test_what_the_run_treats_as_equal_or_ignores_is_not_marked_as_different(tmp_path):
    result = respelt_run()
    result.save(tmp_path, report="html,xlsx")
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    for cards in (report[report.index("<article") : report.index("</article>")], result._repr_html_()):
        assert looks_of(cards) == LOOKS_OF_RESPELT_RUN
    groups = openpyxl.load_workbook(tmp_path / "report.xlsx")["Groups"]
    tinted = [cell.value for row in groups["A2:G3"] for cell in row if cell.fill.fill_type]
    assert tinted == ["Lee", "Ng"]


@pytest.mark.parametrize("hidden", "\u200b\u200e\u202e\u2066\xa0\xad\ufeff\u3164\ufe0f\x85\x7f\U000e0041")
def test_a_character_that_cannot_be_seen_is_named(hidden):
    assert visible(f"a{hidden}é<") == f"a<samp>U+{ord(hidden):04X}</samp>é&lt;"


@given(
    st.lists(st.text("ab", min_size=1, max_size=30), min_size=3, max_size=6, unique=True),
    st.text("x", max_size=20),
)
def test_shortened_ids_still_differ(ends, start):
    ids = [start + end for end in ends]
    names = re.findall(r"class=record-id>(.*?)</span>", record_table(ids, []))
    assert [re.sub("</?i>", "", name) for name in names] == ids
    assert len({re.sub("<i>.*?</i>", "…", name) for name in names}) == len(ids)
