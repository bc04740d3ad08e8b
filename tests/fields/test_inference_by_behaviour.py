"""What inference makes of tables whose headings say little, or say the wrong thing."""

import random

import numpy as np
import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.columns.frames import VocabularyKey, text_frame, vocabulary_attrs
from cluedin_steward.fields.inference import infer_fields
from cluedin_steward.fields.inference.schema import Omission
from tests.support.made_up_tables import CITIES, SYLLABLES, organizations, people, products
from tests.support.reshaping import in_two_vocabularies, stacked, with_unrelated_columns, with_whole_names

PEOPLE = people(300, seed=1)[0]
FIRMS = organizations(300, seed=2)[0]


def infer(table, attrs=None):
    frame = text_frame({name: [value or None for value in table[name].fillna("")] for name in table})
    frame.attrs.update(attrs or {})
    return infer_fields(frame)


def kinds(table, attrs=None):
    """Each field's type and role, by its columns."""
    fields = infer(table, attrs).fields.values()
    return {" ".join(own.named_columns): " ".join(filter(None, [own.type, own.role])) for own in fields}


def words(rng, count):
    return ["".join(rng.choices(SYLLABLES, k=3)).title() for _ in range(count)]


@pytest.mark.parametrize("renamed", [False, True])
@pytest.mark.parametrize("both", [0, 0.1, 0.7])
def test_two_vocabularies_give_the_fields_of_one(both, renamed):
    tidy, fields = infer(PEOPLE).fields, infer(in_two_vocabularies(PEOPLE, both=both, renamed=renamed)).fields
    assert list(fields) == list(tidy)
    for name, field in fields.items():
        crm, erp = field.any_of
        assert (field.type, field.role) == (tidy[name].type, tidy[name].role)
        assert crm == tuple(f"crm.{column}" for column in tidy[name].column)
        assert len(erp) == len(crm)


@pytest.mark.parametrize("both", [0, 0.1, 0.9])
def test_a_whole_name_is_aligned_with_its_parts(both):
    table = in_two_vocabularies(PEOPLE, both=both)
    whole = (table.pop("erp.first_name") + " " + table.pop("erp.last_name")).str.strip()
    name = infer(table.assign(**{"erp.debtor": whole})).fields["name"]
    assert (name.type, name.any_of) == ("person_name", (("crm.first_name", "crm.last_name"), ("erp.debtor",)))


@pytest.mark.parametrize(("contacts", "vendors"), [(330, 12), (100, 330)])
def test_a_vendor_is_a_subject_and_an_employer_is_not(contacts, vendors):
    employers = FIRMS["name"].to_numpy()[people(300, seed=1)[1]["cluster"]]
    crm = with_whole_names(PEOPLE, "first_name", "last_name")[["name", "email"]].assign(employer=employers)
    erp = FIRMS[["name", "tax_id"]].rename(columns={"name": "vendorName"})
    table = pd.concat([erp[:vendors].add_prefix("erp.vendor."), crm[:contacts].add_prefix("crm.contact.")])
    fields = infer(table).fields
    assert fields["name"].type == "party"
    assert set(fields["name"].named_columns) == {"crm.contact.name", "erp.vendor.vendorName"}
    assert fields["employer"].role == "related"


def test_many_small_sources_share_one_subject():
    names = with_whole_names(PEOPLE, "first_name", "last_name")["name"]
    keys = ["a.name", "b.fullName", "c.kunde", "d.holder", "e.nom", "f.x"]
    table = pd.concat([names[at::6].to_frame(key) for at, key in enumerate(keys)])
    assert set(infer(table).fields["name"].named_columns) == set(keys)


def test_people_and_firms_in_one_column_are_parties():
    persons, truth = people(300, seed=1)
    table, _ = stacked((with_whole_names(persons, "first_name", "last_name"), truth), organizations(100, 2))
    assert kinds(table)["name"] == "party"
    assert kinds(organizations(300, seed=2, few_names=True)[0])["name"] == "organization"


def test_one_cell_with_several_values_is_enough_to_split():
    table = PEOPLE.copy()
    table.loc[7, ["email", "phone"]] = "a@tern.example; b@tern.example", "614-555-0101 / 614-555-0102"
    table.loc[8, ["email", "phone"]] = "Hall, Ada <a@tern.example>", "0421/5550403"
    fields = infer(table).fields
    assert (fields["email"].split, fields["phone"].split) == ((";",), (" / ",))
    assert not any(field.split for field in infer(table.drop(index=7)).fields.values())


@pytest.mark.parametrize(
    "table",
    [
        people(200, 4, repeats=0.05, errors=0)[0][["id", "first_name", "last_name", "email"]],
        products(150, 1)[0],
    ],
    ids=["people", "products"],
)
def test_unrelated_columns_are_left_out(table):
    assert infer(with_unrelated_columns(table)).fields == infer(table).fields


def test_each_column_left_out_has_its_reason():
    table = with_unrelated_columns(PEOPLE).assign(modifiedOn="2024-01-01", fax="", mail=PEOPLE["email"])
    reasons = dict(infer(table.assign(ref=[f"C{row}x" for row in range(len(table))])).left_out)
    assert [reasons[name] for name in ("owner_email", "balance", "modifiedOn", "fax", "mail", "ref")] == [
        Omission.SOMEONE_ELSE, Omission.UNRELATED, Omission.BOOKKEEPING, Omission.EMPTY,
        Omission.REPEAT, Omission.KEY,
    ]  # fmt: skip


def test_an_unknown_column_that_duplicates_agree_on_is_kept():
    table, truth = people(300, seed=1)
    table = table.assign(x1=(truth["cluster"] * 7 % 90).astype(str), x2=(table.index * 7 % 90).astype(str))
    assert {"x1", "x2"} & set(kinds(table)) == {"x1"}


def test_what_tells_look_alikes_apart_is_kept_though_they_disagree_on_it():
    table = people(200, seed=1, repeats=0, gaps=0)[0]
    sons = table.head(40).assign(birth_date=list(table["birth_date"].tail(40)), email="")
    assert kinds(pd.concat([table, sons]).rename(columns={"birth_date": "x"}))["x"] == "date birth_date"


def test_the_most_varied_name_is_the_subject_whatever_is_called_a_name():
    rng = random.Random(0)
    seats = rng.choices(words(rng, 120), k=400)
    candidates = [f"{given} {family}" for given, family in zip(words(rng, 400), words(rng, 400), strict=True)]
    table = pd.DataFrame({"Seat_Name": seats, "Runner": candidates, "x": rng.choices("MF", k=400)})
    assert next(iter(kinds(table).items())) == ("Runner", "person_name")


def test_names_and_birth_dates_in_parts_need_no_headings():
    rng, days = random.Random(0), pd.to_datetime(people(400, 1, repeats=0, gaps=0)[0]["birth_date"]).dt
    given = rng.choices(words(rng, 40), k=400)
    columns = {"p2": words(rng, 400), "p1": given, "s": ["MF"[len(name) % 2] for name in given]}
    table = pd.DataFrame(columns | {"x": days.day, "w": days.month, "v": days.year}).astype(str)
    assert kinds(table) == {"p1 p2": "person_name", "s": "text gender", "v w x": "date birth_date"}


def test_an_identifier_is_shared_if_different_people_hold_it():
    table, truth = people(300, seed=1, errors=0)
    table = table.assign(
        x1="A" + (truth["cluster"] + 1000).astype(str), x2="B" + (truth["cluster"] // 2 + 1000).astype(str)
    )
    found = kinds(table.assign(policy_no="C" + (9000 - truth["cluster"]).astype(str)))
    assert (found["x1"], found["x2"], found["policy_no"]) == ("identifier", *["identifier shared"] * 2)


def test_an_address_is_the_subject_only_where_no_people_are_described():
    number, road = PEOPLE["street"].str.partition(" ")[[0, 2]].T.to_numpy()
    table = pd.DataFrame({"a": number, "b": road, "c": PEOPLE["postcode"], "d": PEOPLE["city"]})
    assert (infer(table).subject, kinds(table)) == (
        "address",
        {"a b": "address", "c": "postcode", "d": "text city"},
    )
    assert infer(table.assign(born=PEOPLE["birth_date"])).subject is None


def test_coordinates_become_a_location():
    firms, truth = organizations(200, seed=2)
    north, east = (
        np.random.default_rng(0).uniform((50, 100), (51, 101), (200, 2))[truth["cluster"]].T.round(5)
    )
    table = firms[["name"]].assign(x=east.astype(str), y=north.astype(str))
    assert kinds(table)["y x"] == "location"
    assert kinds(table[["name"]].assign(z=table["y"] + ", " + table["x"]))["z"] == "location"


def test_names_without_spaces_are_read():
    rng = random.Random(0)
    names = [
        "".join(rng.choices("山川田中東西南北大小松竹", k=3)) + rng.choice(["産業", "製作所", ""])
        for _ in range(99)
    ]
    streets = [f"大阪市北区梅田{rng.randint(1, 9)}丁目{rng.randint(1, 40)}" for _ in names]
    assert kinds(pd.DataFrame({"a": streets, "b": names})) == {"b": "organization", "a": "address"}


def test_cluedins_data_types_and_mappings_are_hints():
    rng = random.Random(0)
    table = pd.DataFrame(
        {"v.a": words(rng, 9), "v.b": [f"{5550100 + row // 2}" for row in range(9)], "v.c": CITIES[:9]}
    )
    keys = {
        "v.a": VocabularyKey("OrganizationName"),
        "v.b": VocabularyKey("PhoneNumber"),
        "v.c": VocabularyKey("Text", mapped_from=("crm.city",)),
    }
    assert kinds(table, vocabulary_attrs(keys)) == {"v.a": "organization", "v.b": "phone", "v.c": "text city"}


def test_a_wide_table_keeps_only_its_telling_columns():
    noise = np.random.default_rng(0).integers(0, [2, 9, 400, 90_000] * 15, (len(PEOPLE), 60)).astype(str)
    wide = pd.concat([PEOPLE, pd.DataFrame(noise).add_prefix("attribute_")], axis=1)
    assert infer(wide).fields == infer(PEOPLE).fields


def test_a_large_table_gives_the_same_in_any_order():
    table = with_unrelated_columns(people(5000, seed=1, repeats=0.01)[0])
    found = infer(table)
    assert found == infer(table.sample(frac=1, random_state=0))
    assert found.fields == infer(PEOPLE).fields


def test_a_run_says_what_it_compares_and_leaves_out():
    table = PEOPLE[["id", "first_name", "last_name", "email", "birth_date"]].assign(updated_at="2024-01-01")
    result = steward.match(table)
    assert str(result).splitlines()[-3:] == [
        "Records are named by name (first_name + last_name as person name).",
        "  Also compared: email, born (birth_date as birth date).",
        "  Left out as bookkeeping: updated_at.",
    ]
    assert result.summary["inferred"]["left_out"] == {"updated_at": "bookkeeping"}
