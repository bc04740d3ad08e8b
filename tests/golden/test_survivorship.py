"""Which value survives."""

from random import Random

import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.decisions.ledger import Ledger, read_ledger
from cluedin_steward.golden.preview import pick_value, preview_golden, withdraw_pick
from tests.support.runs import write_job

JOB = {
    "name": "people",
    "fields": {"key": {"type": "raw"}},
    "rules": [{"name": "key", "all": [{"field": "key", "compare": "exact"}]}],
}


def group(**columns):
    size = len(next(iter(columns.values())))
    return pd.DataFrame({"id": [*"abcdef"[:size]], "key": "k", **columns})


def golden(records, decisions=None, **section):
    job = JOB | ({"survivorship": section} if section else {})
    return steward.match(records, job, decisions=decisions).golden().iloc[0]


def plain_winner(rows, strategies):
    real = [row for row in rows if row["value"] not in (None, "N/A")]
    merits = {
        "newest": lambda row: (row["updated"] is not None, row["updated"] or ""),
        "oldest": lambda row: -int((row["updated"] or "9999")[:4]),
        "trusted": lambda row: {"erp": 2, "crm": 1}.get(row["system"], 0),
        "commonest": lambda row: sum(other["value"] == row["value"] for other in real),
        "longest": lambda row: len(row["value"]),
        "fullest": lambda row: sum(value not in (None, "N/A") for value in row.values()),
        "greatest": lambda row: float(row["value"]),
        "least": lambda row: -float(row["value"]),
    }
    if not real:
        return next((row["value"] for row in rows if row["value"]), None)
    return max(real, key=lambda row: (*(merits[name](row) for name in strategies), -int(row["id"])))["value"]


@pytest.mark.parametrize("seed", range(12))
def test_chained_strategies_agree_with_a_plain_version(seed):
    random = Random(seed)
    rows = [
        {
            "id": str(number),
            "key": f"k{random.randrange(40)}",
            "value": random.choice([None, "N/A", "9", "10", "10.5", "-3", "200"]),
            "updated": random.choice([None, "2011-05-01", "2020-05-01", "2026-05-01"]),
            "system": random.choice([None, "erp", "crm", "web"]),
        }
        for number in range(120)
    ]
    names = ["newest", "oldest", "trusted", "commonest", "longest", "fullest", "greatest", "least"]
    strategies = [names[seed % 8], *random.sample(names, seed % 3)]
    section = {"source": {"column": "system", "trust": ["ERP", "crm"]}, "columns": {"value": strategies}}
    found = steward.match(rows, JOB | {"survivorship": section}).golden()
    assert dict(
        zip(found["key"], found["value"].astype(object).where(found["value"].notna(), None), strict=True)
    ) == {
        key: plain_winner([row for row in rows if row["key"] == key], strategies)
        for key in {row["key"] for row in rows}
    }


@pytest.mark.parametrize(
    "dates",
    [
        ["9 March 2020", "10 Feb 2021"],
        ["31/01/2021", "01/02/2021"],
        ["12/31/2020", "01/02/2021"],
        ["2021-01-01T09:00:00Z", "2021-01-01T09:00:00.5000001Z"],
        ["2021-01-01T12:00:00+05:00", "2021-01-01T08:00:00Z"],
        ["1/13/2021 11:00 AM", "1/13/2021 1:00 PM"],
        ["1/13/2021 12:30 AM", "1/13/2021 1:00 AM"],
        ["44197.25", "44197.5"],
        ["1609459300", "1609459400000"],
        ["20210101T090000", "20210101T100000"],
        ["9999-12-31", "2001-01-01"],
        [None, "2001-01-01"],
    ],
)
def test_dates_in_any_spelling_order_rightly(dates):
    assert golden(group(city=["Old", "New"], last_modified=dates))["city"] == "New"


def test_dates_that_could_go_either_way_are_refused_only_if_that_decides():
    records = group(city=["Cork", "Cobh"], changed=["01/02/2021", "02/01/2021"])
    with pytest.raises(steward.InputError, match=r"'changed' has values such as '01/02/2021'.*date_order"):
        golden(records)
    assert golden(records, date_order="mdy")["city"] == "Cobh"
    assert golden(records.assign(changed=["01/02/2020", "02/01/2021"]))["city"] == "Cobh"


def test_without_a_section_or_a_date_the_commonest_real_value_survives_as_written():
    found = golden(
        group(
            city=["Cobh", " CORK ", " CORK "],
            email=["noemail@noemail.com", "noemail@noemail.com", "Ada@Mail.example"],
            born=["1900-01-01", "1900-01-01", "3 May 1980"],
            surname=["unknown", "NULL", "Null"],
        )
    )
    assert found.tolist()[2:] == [" CORK ", "Ada@Mail.example", "3 May 1980", "Null"]


def test_greatest_reads_dates_and_numbers_as_such():
    records = group(seen=["9 May 2020", "10 Jan 2021"], owed=["€ 999,50", "€ 1.200,00"], grade=["a", "B"])
    assert golden(records, default="greatest").tolist()[2:] == ["10 Jan 2021", "€ 1.200,00", "B"]


def test_columns_that_stay_together_come_from_one_record():
    records = group(
        street=["Old Lane", "New Road", None], postcode=["OL1", None, "XX9"], updated=["2011", "2020", "2026"]
    )
    found = golden(records, together=[["street", "postcode"]])
    assert (found["street"], pd.isna(found["postcode"])) == ("New Road", True)


def test_a_pick_outranks_the_strategies_until_its_value_changes(tmp_path):
    records = group(street=["Old Lane", "New Road"], postcode=["OL1", "NR2"], updated=["2011", "2026"])
    path, section = tmp_path / "decisions.csv", {"together": [["street", "postcode"]]}
    pick_value(Ledger(path), "ab", "street", "b", "New Road")
    pick_value(Ledger(path), "ab", "street", "a", "Old Lane", who="Desk 2")
    assert golden(records, path, **section)["postcode"] == "OL1"
    job = steward.load_job(JOB | {"survivorship": section})
    assert preview_golden("ab", records, job, read_ledger(path).picks)["street"] == ("Old Lane", "a", True)
    assert golden(records.replace("Old Lane", "Mill Lane"), path, **section)["street"] == "New Road"
    withdraw_pick(Ledger(path), "ab", "street")
    assert golden(records, path, **section)["street"] == "New Road"


@pytest.mark.parametrize(
    ("section", "line", "remedy"),
    [
        ("default: [newst]", 2, "Did you mean 'newest'"),
        ("columns:\n    cty: [longest]", 3, "Did you mean 'city'"),
        ("default: trusted", 2, "Add `source:"),
        ("default: newest", 2, "under 'updated'"),
        ("together: [city, key]", 2, "two or more columns"),
        ("together: [[city, key], [key, id]]", 2, "twice"),
        ("columns: {city: []}", 2, "empty list"),
        ("columns: {city: least, key: longest}\n  together: [[city, key]]", 3, "just one of them"),
    ],
)
def test_a_mistake_in_the_section_has_its_file_line_and_remedy(tmp_path, section, line, remedy):
    path = write_job(tmp_path, JOB)
    path.write_text(f"survivorship:\n  {section}\n{path.read_text()}")
    with pytest.raises(steward.JobError, match=f"job.yaml:{line}: .*{remedy}"):
        steward.match(group(city=["Cork", "Cobh"]), path)
