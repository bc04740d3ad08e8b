"""`any_of`, `split`, the `type` step and `enabled`, from the job to the reports."""

import json

import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.errors import JobError
from cluedin_steward.fields.preparation import prepared_table
from cluedin_steward.job import dump_job, load_job
from cluedin_steward.loader.records import as_records
from cluedin_steward.runtime.workers import Threads
from cluedin_steward.simulator import Simulator
from tests.support.runs import members


def table(columns, *rows):
    return pd.DataFrame(
        [("abcdefgh"[at], *row) for at, row in enumerate(rows)], columns=["id", *columns.split()]
    )


def same(field, compare="exact", **more):
    return {
        "fields": {"key": field},
        "rules": [{"name": "same", "all": [{"field": "key", "compare": compare}]}],
    } | more


def cleaned(frame, field):
    job = load_job({"fields": {"key": field}}, list(frame.columns))
    return prepared_table(as_records(frame)[0], job, Threads(1))["key"].fillna("").tolist()


EMAILS = table(
    "crm.email erp.mail",
    ("ann@x.dk; A.Lund@y.dk", None),
    (None, "a.lund@y.dk"),
    ("bo@x.dk", "Bo@x.dk"),
    ("n/a;", "bo@x.dk ;cy@x.dk"),
    ("N/A", None),
)
EMAIL = {"any_of": ["CRM.email", "erp.mail"], "split": [";", "/"], "type": "email"}


def test_a_record_holds_each_distinct_value_once():
    field = EMAIL | {"split": ";"}
    assert cleaned(EMAILS, field) == [
        "ann@x.dk; a.lund@y.dk",
        "a.lund@y.dk",
        "bo@x.dk",
        "bo@x.dk; cy@x.dk",
        "",
    ]


def test_a_placeholder_is_not_cut_into_values():
    frame = table("key", ("N/A",), ("red/blue  green",))
    assert cleaned(frame, {"split": ["/", {"pattern": r"\s+"}]}) == ["", "red; blue; green"]


def test_any_value_matches_and_is_explained_and_reported(tmp_path):
    result = steward.match(EMAILS, same(EMAIL))
    assert members(result.groups) == [["a", "b"], ["c", "d"]]
    assert set(result.pairs["reason"]) == {"key is the same"}
    explanation = result.explain("c", "d")
    assert explanation.rules[0].holds
    assert explanation.values[0].right_cleaned == "bo@x.dk; cy@x.dk"
    result.save(tmp_path, "json")
    assert "bo@x.dk; Bo@x.dk" in json.loads((tmp_path / "duplicates.json").read_text())
    assert load_job(dump_job(result.job)).fields == result.job.fields


def test_every_alternative_is_loaded_from_cluedin():
    job = same(EMAIL | {"any_of": ["crm.email", "erp.mail"]}, source={"entity_type": "/Customer"})
    with Simulator(EMAILS, "/Customer") as simulator:
        assert members(steward.sync(job, context=simulator.context).groups) == [["a", "b"], ["c", "d"]]


def test_each_alternative_writes_dates_its_own_way():
    frame = table("crm erp", ("25/03/1990", "03/25/1990"), ("02/01/1980", None), (None, "02/01/1980"))
    assert cleaned(frame, {"any_of": ["crm", "erp"], "type": "date"}) == [
        "1990-03-25",
        "1980-01-02",
        "1980-02-01",
    ]


@pytest.mark.parametrize(
    ("columns", "kind", "rows", "expected"),
    [
        ("crm.vat erp.vat", "identifier", [("DK123", "dk-123"), ("DK123", None)], "dk123"),
        ("vat tax", "identifier", [("DK123", "SE456"), ("DK123", None), (None, "SE456")], "dk123; se456"),
        ("prefix number", "identifier", [("DK", "123"), ("DK", "456"), (None, "789")], "dk123"),
        ("home mobile", "phone", [("+4533124567", "+4520304859")], "33124567; 20304859"),
        ("crm.first crm.last erp.name", "person_name", [("Ann", "Lund", "Ann Lund")], "ann lund"),
        ("first last", "person_name", [("Ann", "Lund"), ("Ann", None), (None, "Lund")], "ann lund"),
    ],
)
def test_a_list_of_columns_is_joined_only_if_they_are_parts(columns, kind, rows, expected):
    assert cleaned(table(columns, *rows), {"column": columns.split(), "type": kind})[0] == expected


def test_keep_apart_separates_only_records_that_share_no_value():
    frame = table("key vat", ("x", "11"), ("x", "11;22"), ("x", "22"), ("y", "33;44"), ("y", "55;66"))
    job = same({}, keep_apart="vat")
    job["fields"]["vat"] = {"split": ";"}
    result = steward.match(frame, job)
    assert members(result.groups) in ([["a", "b"]], [["b", "c"]])
    assert "keep_apart" in result.explain("d", "e").outcome


def test_keep_apart_may_name_an_inferred_field_or_its_column():
    people = [("Ann Lund", "ann@x.dk", born) for born in ("1990-01-02", "1961-05-06", "1990-01-02")]
    frame = table("name email date_of_birth", *people)
    for name in ("born", "Date_of_birth"):
        result = steward.match(frame, {"keep_apart": name})
        assert result.job.keep_apart == ("born",)
        assert "b" not in {*result.groups["id"], *result.pairs["left_id"], *result.pairs["right_id"]}
    with pytest.raises(JobError, match="The inferred fields are: name, email, born"):
        steward.match(frame, {"keep_apart": "vat"})


def test_the_type_is_one_step_among_others():
    frame = table("key", ("Acme intl Ltd",), ("ACME International",), ("n/a",))
    longer = {"pattern": r" intl\b", "replace": " xyz"}
    plain = cleaned(frame, {"type": "organization"})
    assert cleaned(frame, {"type": "organization", "normalize": "type"}) == plain
    steps = [longer, "type", {"pattern": "^acme ", "replace": "A-"}]
    assert cleaned(frame, {"type": "organization", "normalize": steps})[::2] == ["A-xyz", ""]


def test_a_rule_that_is_switched_off_links_nothing_and_does_not_start_scoring():
    job = same({})
    job["rules"][0]["enabled"] = False
    result = steward.match(table("key", ("Ann Lund",), ("Ann Lund",)), job)
    assert (len(result.pairs), result.summary["scoring"], result.explain("a", "b").rules) == (0, None, ())
    assert "switched off" in result.summary["warnings"][0]


def test_chains_of_parts_are_cut_and_several_values_are_no_chain():
    job = same({"split": ";"}, "contains")
    job["rules"][0]["all"][0]["min_length"] = 4
    chain = steward.match(table("key", ("nord",), ("nord bank",), ("bank",)), job)
    assert (len(chain.groups), chain.summary["review_pairs"]) == (2, 1)
    both = steward.match(table("key", ("nord",), ("nord as; bank as",), ("bank",)), job)
    assert members(both.groups) == [["a", "b", "c"]]


@pytest.mark.parametrize(
    ("field", "message"),
    [
        ({"column": "a", "any_of": ["b"]}, "both 'column' and 'any_of'"),
        ({"any_of": [[]]}, "is empty"),
        ({"any_of": ["a", ["b", "cc"]]}, "Unknown column 'cc'"),
        ({"column": "a", "split": ""}, "can be empty"),
        ({"column": "a", "split": {"pattern": r"\b"}}, "can be empty"),
        ({"column": "a", "split": {"pattern": "x*"}}, "can be empty"),
        ({"column": "a", "split": {"pattern": "("}}, "RE2"),
    ],
)
def test_mistakes_are_named(field, message):
    with pytest.raises(JobError, match=message):
        load_job({"fields": {"key": field}}, ["a", "b", "c"])
