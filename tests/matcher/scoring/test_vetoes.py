"""A made-up, model-labelled pair for each veto, and the tables in which a veto gives way."""

import typing

import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.job.score import VetoName
from cluedin_steward.matcher.scoring import waivers
from cluedin_steward.matcher.scoring.vetoes import VETOES, Gravity, bits_of
from tests.support.hard_cases import outcomes
from tests.support.made_up_tables import organizations, people

HOME = {"street": "4 Elm Row", "city": "Ely", "postcode": "71001"}
ADA = {"first_name": "Ada", "last_name": "Quillfeather", "phone": "614-555-0101", **HOME}
BORN = {"birth_date": "1984-05-16"}
MILL = {"name": "Oldacre Mills", "phone": "614-555-0102", **HOME}
EMAIL = {"email": "family@a.example"}

# For each veto: what both records have, and then what each has alone.
CASES = {
    "two_people": (ADA, {}, {"first_name": "Oscar"}),
    "generations": (ADA, {}, {"last_name": "Quillfeather Jr"}),
    "relatives": (ADA | BORN, {}, {"first_name": "Oscar"}),
    "twins": (ADA | BORN, {"first_name": "Jayden"}, {"first_name": "Kayden"}),
    "other_birth_date": (ADA, BORN, {"birth_date": "1987-11-23"}),
    "partial_name": (ADA, {}, {"first_name": "A."}),
    "other_family_name": (ADA | BORN | {"street": "", "phone": ""}, {}, {"last_name": "Drummond"}),
    "shared_email": (ADA | BORN | EMAIL, {"first_name": "Mario"}, {"first_name": "Maria"}),
    "namesakes": (ADA | {"street": "", "phone": ""}, {}, {"last_name": "Quillfeathr"}),
    "two_organizations": (MILL, {}, {"name": "Pellucid Dental"}),
    "other_tax_id": (MILL, {"tax_id": "11-2345678"}, {"tax_id": "93-8812004"}),
    "other_number": (MILL, {"name": "Oldacre Mills 14"}, {"name": "Oldacre Mills 15"}),
    "other_words": (MILL, {}, {"name": "Oldacre Mills Foundation"}),
    "branches": (MILL | {"website": "oldacre.example"}, {}, {"street": "80 Ring St", "phone": ""}),
}


def test_every_veto_has_a_name_in_the_job_and_a_case():
    assert {veto.name for veto in VETOES} == set(typing.get_args(VetoName)) == set(CASES)


@pytest.fixture(scope="module")
def jobs():
    """Each with the ordinary records that it was suggested for."""
    return [(table, steward.suggest(table)) for table in (people(300, 1)[0], organizations(300, 1)[0])]


@pytest.mark.parametrize("veto", VETOES, ids=lambda veto: veto.name)
def test_a_veto_holds_its_look_alikes_back_until_it_is_waived(veto, jobs):
    both, one, other = CASES[veto.name]
    table, job = jobs["name" in both]
    records = pd.concat([table, pd.DataFrame([{"id": "a"} | both | one, {"id": "b"} | both | other])])
    others = [own.name for own in VETOES if own is not veto]

    def run(waived):
        score = job.score.model_copy(update={"match": 1e-4, "review": 1e-4, "waive": tuple(waived)})
        return steward.match(records, job.model_copy(update={"score": score})).explain("a", "b")

    held, released = run(others), run([*others, veto.name])
    assert veto.finding in held.outcome
    assert held.outcome.startswith("offered") == (veto.gravity is not Gravity.RULED_OUT)
    assert released.outcome == "in the same group."
    assert held.score.probability == released.score.probability


def test_names_that_two_sources_word_differently_are_no_sisters():
    table = organizations(400, 1, repeats=0, gaps=0)[0].drop(columns="tax_id")
    again = table.head(200).assign(id="b" + table["id"], name=table["name"] + " " + table["city"])
    result = steward.match(pd.concat([table, again]))
    assert "other_words" in result.job.score.waive and result.summary["groups"] > 190


def test_a_table_full_of_twins_is_not_taken_for_a_careless_one():
    table = people(600, 1, repeats=0, gaps=0)[0].assign(first_name="Daniel").drop(columns="email")
    twins = table.head(200).assign(id="b" + table["id"], first_name="Daniela")
    assert steward.match(pd.concat([table, twins])).groups.empty


@pytest.mark.parametrize(("couples", "is_waived"), [(0, True), (2, False)])
def test_emails_count_as_proof_only_if_no_household_shares_one(couples, is_waived, monkeypatch):
    monkeypatch.setattr(waivers, "_FEWEST_MAILBOXES", 100)
    records = people(800, seed=1, repeats=0.5, gaps=0)[0]
    homes = (
        records[(records != "").all(axis=1)]
        .head(couples)
        .assign(email=["home1@a.example", "nest@b.example"][:couples])
    )
    both = [
        homes.assign(id=name + homes["id"], first_name=name, birth_date=born)
        for name, born in (("Zelda", "1951-03-14"), ("Hal", "1948-11-02"))
    ]
    assert ("shared_email" in steward.match(pd.concat([records, *both])).job.score.waive) == is_waived


def test_a_record_like_each_of_two_brothers_joins_neither():
    rows = [ADA | {"first_name": name} for name in ("Mohammed", "Mohammed Bilal", "Mohammed Usman")]
    _, result = outcomes([{"case": "brothers", "records": rows}], people(300, 1)[0])
    assert not result.groups["id"].str.startswith("brothers").any()


def test_answers_about_changed_names_do_not_release_twins(tmp_path):
    records = people(400, seed=1, repeats=0, gaps=0)[0]
    married = records.head(30).assign(id="m" + records["id"], last_name="Zwicky", email="", birth_date="")
    twins = pd.DataFrame([ADA | BORN | {"id": name, "first_name": name} for name in ("Jayden", "Kayden")])
    steward.decide([(own[1:], own, "same") for own in married["id"]], decisions=tmp_path / "decisions.csv")
    result = steward.match(pd.concat([records, married, twins]), decisions=tmp_path / "decisions.csv")
    assert bits_of(result.job.score.waive) & bits_of(["other_family_name", "twins", "relatives"]) == bits_of(
        ["other_family_name"]
    )
    assert result.explain("Jayden", "Kayden").outcome.startswith("offered for review")
