"""Tables whose columns or size change what the evidence is worth."""

import random

import pandas as pd
import pytest

import cluedin_steward as steward
from tests.support.hard_cases import outcomes
from tests.support.made_up_tables import SYLLABLES, mistype, organizations, people
from tests.support.runs import members

ADA = {"first_name": "Ada", "last_name": "Quillfeather"}
AT_HOME = {**ADA, "street": "4 Elm Row", "postcode": "71001"}


def outcome(one, other, background):
    return outcomes([{"case": "pair", "records": [one, other]}], background)[0]["pair"]


@pytest.mark.parametrize(("column", "value"), [("phone", "614-555-0101"), ("email", "aq@x.example")])
def test_a_contact_meets_itself_in_a_second_column(column, value):
    table = people(500, seed=1)[0]
    table[f"work_{column}"] = people(500, seed=2)[0][column]
    assert outcome(ADA | {column: value}, ADA | {f"work_{column}": value}, table) == "grouped"


@pytest.mark.parametrize(("title", "is_grouped"), [("Mrs", True), ("Mr", False)])
def test_a_column_of_titles_tells_a_couple_apart(title, is_grouped):
    table = people(500, seed=1)[0]
    table["salutation"] = ["Mr", "Ms"] * (len(table) // 2)
    found = outcome(AT_HOME | {"salutation": "Ms"}, AT_HOME | {"salutation": title}, table)
    assert (found == "grouped") == is_grouped


def test_an_employer_vouches_for_a_name():
    table, truth = people(2000, seed=1)
    table["company"] = [f"{SYLLABLES[n % 26]}{SYLLABLES[n // 26 % 26]} Ltd" for n in truth["cluster"]]
    contact = ADA | {"company": "Tern Optics Ltd"}
    assert outcome(contact, contact | {"email": "aq@x.example"}, table) == "grouped"


def test_a_lone_column_of_citations_is_matched():
    rng, rows = random.Random(0), []
    for _ in range(60):
        title = " ".join("".join(rng.choices(SYLLABLES, k=2)) for _ in range(7))
        rows += [f"{rng.choice(['A. Hall; B. Ng', 'Hall A; Ng B'])}. {mistype(rng, title)}" for _ in range(8)]
    sizes = steward.match(pd.DataFrame({"citation": rows})).groups.groupby("group_id").size()
    assert sizes.max() == 8
    assert sizes.mean() > 6
    assert sizes.sum() > 0.9 * len(rows)


def test_affiliations_are_organizations_whatever_their_heading():
    rows = [f"Department of Physics, University of {word}ton, 12 College Road, Ely, UK" for word in SYLLABLES]
    assert steward.suggest(pd.DataFrame({"c1": rows})).fields["name"].type == "organization"


def test_every_family_name_of_a_record_is_compared_beside_a_field_of_given_names():
    fields = {
        "given": {"column": "first_name", "type": "person_name", "role": "given_name"},
        "family": {"any_of": ["last_name", "maiden"], "type": "person_name", "role": "family_name"},
        "born": {"column": "birth_date", "type": "date", "role": "birth_date"},
    }
    ada = {"first_name": "Ada", "birth_date": "1984-05-16"}
    pair = [
        ada | {"id": "a", "last_name": "Orlick", "maiden": "Quill"},
        ada | {"id": "b", "last_name": "Quill"},
    ]
    records = pd.concat([people(200, seed=1)[0], pd.DataFrame(pair)])
    assert steward.match(records, {"fields": fields}).explain("a", "b").outcome == "in the same group."


def test_a_birth_place_is_no_birth_date_and_the_source_system_is_no_evidence():
    records = people(300, seed=1)[0].rename(columns={"city": "town_of_birth"})
    records["source_system"] = ["crm", "erp", "shop"] * (len(records) // 3)
    fields = steward.suggest(records).fields.values()
    assert [field.column for field in fields if field.role == "birth_date"] == [("birth_date",)]
    assert not any("source_system" in field.column for field in fields)


@pytest.mark.parametrize("others", [0, 10, 300])
def test_one_name_in_two_countries_is_not_grouped_however_small_the_table(others):
    known = people(300, seed=1, repeats=0)[0][["id", "first_name", "last_name", "city"]][:others].assign(
        country="GB"
    )
    namesakes = pd.DataFrame(
        {
            "id": ["a", "b"],
            "first_name": "John",
            "last_name": "Smith",
            "city": ["Leeds", "Denver"],
            "country": ["GB", "US"],
        }
    )
    result = steward.match(pd.concat([known, namesakes]))
    assert not {"a", "b"} & set(result.groups["id"])
    assert all(levels.get("different", 0) <= 0 for levels in result.job.score.weights.values())


def test_flats_of_one_house_are_not_grouped():
    known = organizations(300, seed=1, repeats=0, gaps=0)[0][["street", "city", "postcode"]]
    units = [
        "Flat A, 55",
        "Flat B, 55",
        "Flat 1, 1",
        "Flat 2, 1",
        "Ground Floor Flat, 9",
        "First Floor Flat, 9",
    ]
    flats = pd.DataFrame(
        {"street": [f"{unit} Elliot Road" for unit in units], "city": "Ely", "postcode": "71001"}
    )
    assert steward.match(pd.concat([known, flats], ignore_index=True)).groups.empty


def test_a_list_of_invoices_is_matched_by_their_numbers_and_not_by_their_suppliers():
    rng, suppliers = random.Random(0), list(organizations(30, seed=1, repeats=0)[0]["name"])
    invoices = pd.DataFrame(
        {
            "id": f"i{row}",
            "supplier": rng.choice(suppliers),
            "invoice_number": f"INV-{10_000 + 7 * row}",
            "amount": f"{rng.uniform(20, 9000):.2f}",
        }
        for row in range(600)
    )
    again = invoices[:30].assign(id=lambda old: old["id"] + "-again")
    following = invoices[30:60].assign(
        id=lambda old: old["id"] + "-next",
        invoice_number=[f"INV-{10_001 + 7 * row}" for row in range(30, 60)],
    )
    groups = steward.match(pd.concat([invoices, again, following])).groups
    assert sorted(map(sorted, members(groups))) == sorted([id, f"{id}-again"] for id in invoices["id"][:30])
