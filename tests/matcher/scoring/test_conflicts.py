"""A made-up, model-labelled pair for each conflict, and tables that must not lift one."""

import random
import typing

import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.job.definition import ConflictName
from cluedin_steward.matcher.scoring.conflicts import CONFLICTS
from tests.support.hard_cases import outcomes
from tests.support.made_up_tables import SYLLABLES, organizations, people, with_look_alikes, with_slips

HOME = {"street": "4 Elm Row", "city": "Ely", "postcode": "71001"}
ADA = {"first_name": "Ada", "last_name": "Quillfeather", "phone": "614-555-0101", **HOME}
BORN = {"birth_date": "1984-05-16"}
MILL = {"name": "Oldacre Mills", "phone": "614-555-0102", "website": "oldacre.example", **HOME}

# For each conflict: what both records have, and then what each has alone.
CASES = {
    "given_names": (ADA | BORN, {"first_name": "Jayden"}, {"first_name": "Kayden"}),
    "suffixes": (ADA, {"last_name": "Quillfeather Sr"}, {"last_name": "Quillfeather Jr"}),
    "sexes": (ADA, {"first_name": "Mr Sam"}, {"first_name": "Mrs Sam"}),
    "birth_dates": (ADA, BORN, {"birth_date": "1987-11-23"}),
    "tax_ids": (MILL, {"tax_id": "11-2345678"}, {"tax_id": "93-8812004"}),
    "numbers": (MILL, {"name": "Oldacre Mills 14"}, {"name": "Oldacre Mills 15"}),
    "sister_names": (MILL, {}, {"name": "Oldacre Mills Foundation"}),
    "parties": (MILL, {"name": "Pellucid Dental Ltd"}, {"name": "Mary Johnson"}),
}


def test_every_conflict_has_a_name_in_the_job_and_a_case():
    assert {conflict.name for conflict in CONFLICTS} == set(typing.get_args(ConflictName)) == set(CASES)


@pytest.fixture(scope="module")
def jobs():
    """Each with the ordinary records that it was suggested for."""
    return [(table, steward.suggest(table)) for table in (people(150, 1)[0], organizations(150, 1)[0])]


@pytest.mark.parametrize("conflict", CONFLICTS, ids=lambda conflict: conflict.name)
def test_a_conflict_sends_a_match_to_review_until_the_job_waives_it(conflict, jobs):
    both, one, other = CASES[conflict.name]
    table, job = jobs["name" in both]
    records = pd.concat([table, pd.DataFrame([{"id": "a"} | both | one, {"id": "b"} | both | other])])
    if conflict.name == "parties":
        job = job.model_copy(
            update={"fields": job.fields | {"name": job.fields["name"].model_copy(update={"type": "party"})}}
        )

    def run(*waived):
        score = job.score.model_copy(update={"match": 1e-5, "review": 1e-5, "waive": waived})
        return steward.match(records, job.model_copy(update={"score": score}))

    others = [name for name in CASES if name != conflict.name]
    held, released = run(*others).explain("a", "b"), run(*CASES)
    assert held.outcome == f"offered for review, because {conflict.finding}."
    assert released.explain("a", "b").outcome == "in the same group."
    assert held.score.probability == released.explain("a", "b").score.probability
    assert f"The job waives these conflicts, so such pairs may be grouped: {', '.join(CASES)}." in str(
        released
    )


@pytest.mark.parametrize("share", [0.001, 0.04, 0.3])
@pytest.mark.parametrize("make", [people, organizations])
def test_look_alikes_are_not_grouped_at_any_share_of_a_careless_table(make, share):
    records = with_slips(with_look_alikes(make(1000, 1, repeats=0)[0], share), 0.25)
    groups = steward.match(records).groups
    entities = groups["id"].str.removesuffix("-again").groupby(groups["group_id"]).nunique()
    assert (entities == 1).all() and len(entities) > 0.22 * 1000


@pytest.mark.parametrize("drugs", [2, 30, 300])
def test_strengths_are_not_grouped_at_any_share(drugs):
    rng = random.Random(0)
    names = sorted({"".join(rng.choices(SYLLABLES, k=4)).title() for _ in range(1000)})
    titles = [f"{name} 5 mg tablets" for name in names] + [f"{name} 10 mg tablets" for name in names[:drugs]]
    groups = steward.match(pd.DataFrame({"product_name": titles, "price": "4.99"})).groups
    assert (groups["product_name"].str.contains("10 mg").groupby(groups["group_id"]).nunique() == 1).all()


def test_twins_who_share_a_parents_email_are_not_grouped_in_a_table_of_two():
    both = ADA | BORN | {"email": "dana.q@a.example"}
    twins = [both | {"first_name": "Freya", "sex": "F"}, both | {"first_name": "Oscar", "sex": "M"}]
    assert steward.match(pd.DataFrame(twins)).groups.empty


@pytest.mark.parametrize("bridges", [1, 2, 3])
def test_records_with_no_given_name_do_not_join_twins(bridges):
    both = ADA | BORN | {"email": "dana.q@a.example"}
    rows = [both | {"first_name": name} for name in ("Freya", "Fiona")]
    rows += [both | {"first_name": "F", "street": f"4 Elm Row{' Ely' * number}"} for number in range(bridges)]
    groups = outcomes([{"case": "twin", "records": rows}], people(150, 1)[0])[1].groups.set_index("id")[
        "group_id"
    ]
    assert groups.get("twin.0", "alone") != groups.get("twin.1")


def test_a_record_like_each_of_two_brothers_joins_neither():
    rows = [ADA | {"first_name": name} for name in ("Mohammed", "Mohammed Bilal", "Mohammed Usman")]
    _, result = outcomes([{"case": "brothers", "records": rows}], people(150, 1)[0])
    assert not result.groups["id"].str.startswith("brothers").any()


def test_a_tax_id_that_colleagues_inherit_does_not_join_them():
    staff = people(600, 1, repeats=0)[0].drop(columns="birth_date")
    office = organizations(200, 1, repeats=0, gaps=0)[0].iloc[staff.index // 3].reset_index()
    staff[["vat", "phone", "street", "city", "postcode"]] = office[
        ["tax_id", "phone", "street", "city", "postcode"]
    ]
    groups = steward.match(with_slips(staff, 0.1)).groups
    entities = groups["id"].str.removesuffix("-again").groupby(groups["group_id"]).nunique()
    # Of 600 pairs of colleagues, one with the same given name may pass for a change of family name.
    assert (entities == 1).sum() > 50 and (entities > 1).sum() <= 1


@pytest.mark.parametrize("stand_in", ["-1", "55-5500123"])
def test_a_tax_id_on_many_names_neither_joins_nor_parts(stand_in):
    table = organizations(300, 1, repeats=0, gaps=0)[0]
    again = table.head(20).assign(id="again-" + table["id"])
    table.loc[:99, "tax_id"] = stand_in
    groups = steward.match(pd.concat([table, again])).groups
    assert set(groups["id"]) == {*again["id"], *table["id"][:20]}


def test_what_an_earlier_version_waived_by_itself_lifts_nothing():
    score = steward.load_job(
        {"fields": {"name": {}}, "score": {"waive": ["twins", "numbers", "moved"]}}
    ).score
    assert score.waive == ("numbers",)
