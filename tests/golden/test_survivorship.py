"""Which value survives."""

from random import Random

import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.decisions.ledger import Ledger, read_ledger
from cluedin_steward.golden.golden_tables import pick_value, preview_golden, withdraw_pick
from cluedin_steward.golden.rules import Rules
from cluedin_steward.review.findings import read_findings
from cluedin_steward.review.session import ReviewSession
from cluedin_steward.simulator.made_up import messy_export
from tests.support.engines import assert_same_rows
from tests.support.in_parts import in_parts
from tests.support.review import Tab, client_at
from tests.support.runs import read_csv, write_job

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
    job, table = JOB | {"survivorship": section}, pd.DataFrame(rows)
    if seed % 2:  # Two systems keep the value in a column each.
        is_first = table.index % 2 == 0
        table = table.assign(one=table["value"].where(is_first), two=table.pop("value").where(~is_first))
        job["fields"] = JOB["fields"] | {"value": {"any_of": ["one", "two"]}}
    found = steward.match(table, job).golden()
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


def values(row, *columns):
    return [None if pd.isna(row[column]) else row[column] for column in columns]


def default_lists(headings, **fields):
    job = steward.load_job({"fields": fields})
    section = Rules(pd.DataFrame(columns=headings.split()), job).spelt_out()
    return sorted(" ".join(sorted(names)) for names in section.together)


@pytest.mark.parametrize(
    ("wholes", "others"),
    [
        (["City Country State Street Zip street_2"], "phone_country_code sales_region birth_city ip_address"),
        (["city street zip", "mail_city mail_street mail_zip"], "mail"),
        (["owneridname ownerid"], "company company_number"),
        (["address1_city address1_line1 address1_line2", "address2_city address2_line1"], ""),
        (["city country country_code cust_addr zip"], "email_address"),
        (["Hausnummer Ort PLZ Strasse", "LieferPLZ Lieferadresse Lieferort", "Nachname Vorname"], "Export"),
        (["first_name full_name last_name", "spouse_first_name spouse_last_name"], "name"),
        (["AccountId AccountName", "k.NAME1 k.NAME2", "owner.id owner.name"], "do_not_mail_address"),
        (["crm.city crm.street", "erp.city erp.street"], "erp.phone"),
    ],
)
def test_the_parts_of_one_thing_are_found_in_any_order(wholes, others):
    headings = " ".join([*wholes, others]).split()
    for seed in range(3):
        Random(seed).shuffle(headings)
        assert default_lists(" ".join(headings)) == sorted(" ".join(sorted(each.split())) for each in wholes)


def test_a_field_shows_the_parts_that_their_headings_do_not():
    fields = {"street": {"any_of": ["street", "STRAS"], "type": "address"}}
    fields["zip"] = {"any_of": ["zip", "PSTLZ"], "type": "postcode"}
    fields["tax"] = {"column": ["country", "vat"], "type": "identifier"}
    assert default_lists("country vat street zip STRAS PSTLZ", **fields) == [
        "PSTLZ STRAS",
        "country street zip",
    ]


MOVED = group(
    street=["12 Mill Lane", "7 Harbour Road", None],
    postcode=["LS1 4AB", None, "XX9 9XX"],
    city=["Leeds", "York", None],
    owner=["Ann Berg", "Li Wen", None],
    owner_id=["u1", None, None],
    updated=["2011", "2020", "2026"],
)


def test_parts_come_from_one_record_with_no_setting():
    assert values(golden(MOVED), *MOVED.columns[2:-1]) == ["7 Harbour Road", None, "York", "Li Wen", None]
    assert golden(MOVED, together=[])["postcode"] == "XX9 9XX"
    assert golden(MOVED, columns={"city": "oldest"})["street"] == "12 Mill Lane"
    both = golden(MOVED, columns={"street": "oldest", "postcode": "newest"})
    assert values(both, "street", "city", "postcode") == ["12 Mill Lane", "Leeds", "XX9 9XX"]


def test_an_older_record_with_the_same_address_in_more_parts_gives_it():
    records = MOVED.assign(street=["7 HARBOUR RD", "7 Harbour Road", None], city=["YORK", "York", None])
    assert values(golden(records), "street", "postcode") == ["7 HARBOUR RD", "LS1 4AB"]
    assert values(golden(records.replace("YORK", "Hull")), "street", "postcode") == ["7 Harbour Road", None]


@pytest.mark.parametrize("default", [{}, {"default": "newest"}])
def test_marks_that_forbid_contact_and_the_first_creation_date_survive(default):
    older = {
        "do_not_email": "TRUE", "DoNotCall": "1", "is_deceased": "y", "HasOptedOutOfEmail": "X",
        "donotfax": "Do Not Allow", "crm.Werbesperre": "ja", "no_mail": "yes", "unsubscribed": "2020-01-01",
        "marketing_opt_in": "N", "can_contact": "false", "consent": "withdrawn", "status": "Deceased",
        "created_at": "9 May 2001", "customer_since": "2001",
    }  # fmt: skip
    newer = ["false", "0", "No", "f", "Allow", "nein", "N/A", "no", "true", "1", "given", "Active"]
    newer += ["1 Jan 2020", "2020"]
    plain = {"is_company": ["true", "false"], "order_status": ["unsubscribed", "open"], "created_by": [*"ab"]}
    columns = {name: [old, new] for (name, old), new in zip(older.items(), newer, strict=True)} | plain
    found = golden(group(**columns, updated=["2011", "2026"]), **default)
    assert values(found, *older, *plain) == [*older.values(), "false", "open", "b"]
    assert (
        golden(group(**columns, updated=["2011", "2026"]), columns={"DoNotCall": "newest"})["DoNotCall"]
        == "0"
    )


SYSTEMS = pd.DataFrame(
    [
        ("a", "k", "crm", "2026", "Acme", None, "Leeds", "2 Quay St", "Hull", None, None, None),
        ("b", "k", "erp", "2020", None, None, None, None, None, "ACME LTD", "1 MILL LN", "YORK"),
        ("c", "m", "crm", "2020", "N/A", "3 Elm Rd", "Cork", "4 Oak Rd", "Cobh", "BOLT", None, None),
        ("d", "n", "erp", "2020", None, None, None, None, None, "CORE", None, "BATH"),
    ],
    columns=[
        "id",
        "key",
        "system",
        "updated",
        "crm.name",
        "crm.street",
        "crm.city",
        "crm.shipStreet",
        "crm.shipCity",
        "erp.NAME1",
        "erp.STRAS",
        "erp.ORT01",
    ],
)
UNITING = JOB | {
    "fields": JOB["fields"]
    | {
        "legal_name": {"any_of": ["crm.name", "erp.NAME1"], "type": "organization"},
        "address": {"any_of": ["crm.street", "erp.STRAS", "crm.shipStreet"], "type": "address"},
        "city": {"column": ["crm.city", "erp.ORT01"]},
    }
}


def test_a_fact_of_several_systems_gets_one_column_that_survivorship_can_name():
    found = steward.match(SYSTEMS, UNITING).golden()
    assert list(found) == ["entity_id", "legal_name", "address", "city", *SYSTEMS.columns[1:]]
    assert found.iloc[:, 1:4].fillna("").values.tolist() == [
        ["Acme", "2 Quay St", "Hull"], ["BOLT", "3 Elm Rd", "Cork"], ["CORE", "", "BATH"],
    ]  # fmt: skip
    section = {"source": {"column": "system", "trust": ["erp"]}, "together": [["address", "city"]]}
    job = UNITING | {"survivorship": section | {"columns": {"legal_name": "trusted", "city": "trusted"}}}
    found = steward.match(SYSTEMS, job).golden().iloc[0]
    assert values(found, *found.index[1:4], "crm.name", "crm.city") == [
        "ACME LTD",
        "1 MILL LN",
        "YORK",
        "Acme",
        "Leeds",
    ]
    preview = preview_golden("ab", SYSTEMS, steward.load_job(job))
    assert [cell.value for cell in preview.values()] == values(found, *found.index[1:])


def test_a_cluster_unites_columns_as_one_machine_does():
    job = UNITING | {"survivorship": {"columns": {"legal_name": "all"}}}
    local = steward.match(SYSTEMS, job).golden()
    with in_parts(2):
        assert_same_rows(steward.match(SYSTEMS, job).golden(), local)


def test_suggest_prints_the_defaults_and_inferred_fields_can_be_named(tmp_path):
    records = messy_export(150)[0].assign(created=lambda table: table["modifiedDate"], opt_in=[*"YN"] * 75)
    (tmp_path / "job.yaml").write_text(
        text := steward.job_as_yaml(steward.suggest(records)), encoding="utf-8"
    )
    assert "created: [least]\n    opt_in: [strictest]\n  together:\n  - [crm.street, crm.postcode]" in text
    job = steward.load_job(tmp_path / "job.yaml")
    result = steward.match(records, job)
    by_default = steward.match(records, job.model_copy(update={"survivorship": None}))
    assert result.golden().equals(by_default.golden())
    inferred = steward.match(records, {"survivorship": {"columns": {"email": "all"}}})
    assert inferred.golden()["email"].str.contains("; ").any()
    with pytest.raises(steward.JobError, match="Did you mean 'email'"):
        steward.match(records, {"survivorship": {"columns": {"emial": "all"}}})


@pytest.mark.parametrize(
    ("spend", "total"),
    [
        (["0.1", "0.2", "N/A"], "0.3"),
        (["€ 1.200,25", "(100,00)", None], "1100,25"),
        (["600", "400", "0"], "1000"),
        (["€5", "$5", "1"], None),
        (["5", "lots", "1"], None),
        (["N/A", None, None], "N/A"),
    ],
)
def test_a_sum_is_exact_or_left_empty(spend, total):
    assert values(golden(group(spend=spend), columns={"spend": "sum"}), "spend") == [total]


@pytest.mark.parametrize(
    ("spend", "problem"), [(["a", "b"], "no numbers"), (["1,200", "1.300"], "decimal_mark")]
)
def test_what_cannot_be_summed_is_refused(spend, problem):
    with pytest.raises(steward.InputError, match=problem):
        golden(group(spend=spend), columns={"spend": "sum"})


def test_all_lists_each_value_once_and_the_best_first(tmp_path):
    records = group(
        email=["ada@mail.example", "ADA@MAIL.EXAMPLE", "byrne@work.example; ab@home.example", "N/A"],
        phone=["+44 20 7946 0018", "020 7946 0018", None, "020 7946 0991"],
        updated=["2011", "2012", "2020", "2026"],
    )
    job = JOB | {"fields": JOB["fields"] | {"email": {"type": "email", "split": ";"}}}
    job["survivorship"] = {"columns": {"email": "all", "phone": ["all", "oldest"]}}
    steward.match(records, job).save(tmp_path, "golden,parquet")
    assert values(pd.read_parquet(tmp_path / "golden.parquet").iloc[0], "email", "phone") == [
        "byrne@work.example; ab@home.example; ADA@MAIL.EXAMPLE", "+44 20 7946 0018; 020 7946 0991",
    ]  # fmt: skip
    assert read_csv(tmp_path / "golden-sources.csv").loc[0, ["email", "phone"]].tolist() == ["c; b", "a; d"]
    assert pd.read_parquet(tmp_path / "groups.parquet")["phone"][0] == "+44 20 7946 0018"
    steward.match(records, job).save(tmp_path, "golden")
    assert [file.name for file in tmp_path.glob("[a-z]*.parquet")] == ["linked-records.parquet"]


def test_a_pick_brings_its_other_parts_unless_they_are_picked_too(tmp_path):
    path = tmp_path / "decisions.csv"
    pick_value(Ledger(path), "abc", "city", "b", "York")
    pick_value(Ledger(path), "abc", "street", "a", "12 Mill Lane")
    assert values(golden(MOVED, path), "street", "postcode", "city") == ["12 Mill Lane", "LS1 4AB", "York"]


def test_a_steward_picks_between_the_systems_on_the_card(tmp_path):
    path = tmp_path / "decisions.csv"
    steward.match(SYSTEMS, UNITING).save(tmp_path, "")
    tab = Tab(client_at(ReviewSession(read_findings(tmp_path), Ledger(path)))).send("open", question=0)
    assert [tab.golden("legal_name"), tab.pick("legal_name", "b").golden("legal_name")] == [
        ["Acme"],
        ["ACME LTD"],
    ]
    assert steward.match(SYSTEMS, UNITING, decisions=path).golden()["legal_name"][0] == "ACME LTD"
    assert tab.pick("legal_name").golden("legal_name") == ["Acme"]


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
        ("default: sum", 2, "cannot be the default"),
        ("columns: {city: [sum, all]}", 2, "either"),
        ("columns: {city: all}\n  together: [[city, key]]", 3, "out of 'together'"),
        ("survivor: [longest]", 2, "Unknown survivor"),
        ("survivor: [trusted]", 2, "Add `source:"),
        ("columns: {city: []}", 2, "empty list"),
        ("columns: {city: least, key: longest}\n  together: [[city, key]]", 3, "just one of them"),
    ],
)
def test_a_mistake_in_the_section_has_its_file_line_and_remedy(tmp_path, section, line, remedy):
    path = write_job(tmp_path, JOB)
    path.write_text(f"survivorship:\n  {section}\n{path.read_text()}")
    with pytest.raises(steward.JobError, match=f"job.yaml:{line}: .*{remedy}"):
        steward.match(group(city=["Cork", "Cobh"]), path)
