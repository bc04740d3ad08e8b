"""Parents, companies, households, and columns that refer to another run."""

import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.simulator import Simulator
from tests.support.in_parts import in_parts
from tests.support.made_up_tables import organizations, people
from tests.support.review import client_of
from tests.support.runs import invoke, members, read_csv

HEAD_OFFICE = {"street": "4 Loom St", "city": "Ely", "postcode": "73004", "country": "US"}
SITE = {"entity": "site"}


def account(id, name, parent="", **values):
    return {"id": id, "name": name, "ParentId": parent, **HEAD_OFFICE, **values}


@pytest.fixture(scope="module")
def accounts():
    leeds = {"street": "9 Kiln Rd", "city": "Leeds", "postcode": "74009", "phone": "614-555-0177"}
    rows = [
        account("head", "Oldacre Mills Ltd", phone="614-555-0122", tax_id="11-2345678"),
        account("head-again", "OLDACRE MILLS", phone="614-555-0122"),
        account("billed-there", "Oldacre Mills", "head"),
        account("leeds", "Oldacre Mills - Leeds", "head-again", **leeds),
        account("finance", "Oldacre Mills Finance", "head"),
        account(
            "abroad", "Oldacre Mills", "head", street="3 Dam", city="Delft", postcode="2611", country="NL"
        ),
        account("orphan", "Quillon Marine", "long-gone", street="73 Keel St"),
    ]
    return pd.concat([organizations(200, seed=1, repeats=0)[0], pd.DataFrame(rows)]).fillna("")


def entities_of(result):
    return result.crosswalk().set_index("id")["entity_id"]


def related(result, relation):
    """Each related id's records."""
    rows = result.relations().query("relation == @relation").merge(result.crosswalk())
    return {key: set(ids) for key, ids in rows.groupby("related_id")["id"]}


def test_a_company_holds_its_branches_and_is_the_parent_of_its_subsidiaries(accounts):
    result = steward.match(accounts)
    assert list(map(set, members(result.groups))) == [{"head", "head-again", "billed-there", "leeds"}]
    entity, parent = entities_of(result), result.golden().set_index("entity_id")["ParentId"]
    assert pd.isna(parent[entity["head"]]) and parent[entity["orphan"]] == "long-gone"
    assert related(result, "parent") == {entity["head"]: {"finance", "abroad"}}
    assert "one company, at any address. 1 group hinges on that" in str(result)
    assert steward.suggest(accounts).references == {"ParentId": "parent"}


def test_a_site_is_never_grouped_with_its_parent_unless_a_steward_says_so(accounts, tmp_path):
    result = steward.match(accounts, SITE)
    assert list(map(set, members(result.groups))) == [{"head", "head-again"}]
    assert "is the other's parent" in result.explain("head-again", "billed-there").outcome
    assert list(related(result, "company").values()) == [{"head", "head-again", "billed-there", "leeds"}]
    steward.decide([("head", "billed-there", "same")], tmp_path / "decisions.csv")
    entity = entities_of(steward.match(accounts, SITE, decisions=tmp_path / "decisions.csv"))
    assert entity["head"] == entity["billed-there"] == entity["head-again"]


@pytest.mark.parametrize(
    ("heading", "ids", "job", "is_parent"),
    [
        ("belongs", "a{}", None, True),
        ("parent_no", "{}", None, True),
        ("visits", "{}", None, False),
        ("merged_into", "a{}", None, False),
        ("ParentId", "a{}", {"references": {}}, False),
    ],
)
def test_which_columns_of_ids_are_taken_for_parents(heading, ids, job, is_parent):
    records = organizations(40, seed=1, repeats=0)[0].assign(id=[ids.format(row) for row in range(40)])
    records[heading] = [ids.format((row + 1) % 5) for row in range(40)]
    assert (steward.match(records, job).job.parent_column == heading) == is_parent


def test_teach_first_asks_what_an_entity_is(tmp_path):
    heads = organizations(60, seed=1, repeats=0, gaps=0)[0]
    branches = organizations(8, seed=2, repeats=0, gaps=0)[0].drop(columns=["tax_id", "website"])
    branches = branches.assign(id="b" + branches["id"], name=heads["name"][:8], parent_id=heads["id"][:8])
    steward.match(pd.concat([heads, branches])).save(tmp_path / "out", report="")
    client, teach = client_of(tmp_path / "out", tmp_path / "decisions.csv"), {"who": "A", "view": "teach"}
    screen = client.post("/s/look", json=teach).json
    assert screen["case"] is None and "8 groups hinge" in screen["html"]
    assert "first run" in client.post("/s/by_site", json=teach).json["html"]
    assert steward.match(pd.concat([heads, branches]), tmp_path / "duplicates.yaml").groups.empty
    assert "hinge" not in client.post("/s/by_company", json=teach).json["html"]


@pytest.fixture(scope="module")
def contacts():
    rows = [
        {"id": id, "first_name": "Ada", "last_name": "Quill", "accountId": account}
        for id, account in (("one", "head"), ("other", "leeds"), ("elsewhere", "orphan"))
    ]
    staff = people(300, seed=1)[0][["id", "first_name", "last_name", "email"]]
    return pd.concat([staff.assign(accountId=[f"r{row % 150}" for row in range(330)]), pd.DataFrame(rows)])


def test_contacts_are_compared_and_published_with_their_accounts_entity_ids(accounts, contacts, tmp_path):
    (tmp_path / "contacts.yaml").write_text("references: {accountid: accounts-out}")
    with pytest.raises(steward.InputError, match="--report golden"):
        steward.match(contacts, tmp_path / "contacts.yaml")
    steward.match(accounts).save(tmp_path / "accounts-out", report="golden")
    company = read_csv(tmp_path / "accounts-out/crosswalk.csv").set_index("id")["entity_id"]["head"]
    result = steward.match(contacts, tmp_path / "contacts.yaml")
    assert "account_id: the same" in str(result.explain("one", "other"))
    assert "account_id: different" in str(result.explain("one", "elsewhere"))
    assert result.golden().set_index("entity_id")["accountId"][entities_of(result)["one"]] == company
    assert steward.match(contacts, steward.suggest(contacts, tmp_path / "contacts.yaml")).pairs.equals(
        result.pairs
    )
    query = {"first_name": "Ada", "last_name": "Quill", "accountId": "head-again"}
    found = steward.index(contacts, tmp_path / "contacts.yaml").look_up(query).set_index("id")["score"]
    assert found["one"] == found["other"] > found["elsewhere"]


def test_entity_ids_in_a_column_are_evidence_unless_they_are_the_records_own(contacts):
    shared = contacts.assign(company=[f"accounts.{row % 80:011x}a" for row in range(len(contacts))])
    own = steward.match(contacts).crosswalk().rename(columns={"entity_id": "earlier"})
    fields = steward.suggest(shared.merge(own)).fields
    assert fields["company"].role == "shared" and "earlier" not in fields


def test_edges_are_loaded_as_a_column_and_do_not_stop_a_merge(contacts, tmp_path):
    edge = {"type": "/WorksFor", "to": "/Organization"}
    job = {"name": "contacts", "source": {"entity_type": "/Contact", "edges": {"employer": edge}}}
    with Simulator(contacts.drop(columns="accountId"), "/Contact") as simulator:
        with pytest.raises(steward.JobError, match="No record has an edge /WorksFor"):
            steward.sync(job, context=simulator.context)
        simulator.link("one", "/WorksFor", "/Organization", "org-2001", "org-1001")
        simulator.link("other", "/WorksFor", "/Organization", "org-2001")
        simulator.link("elsewhere", "/PartOf", "/Organization", "org-2001")
        result = steward.sync(job, context=simulator.context)
        assert result.records.set_index("id")["employer"].dropna().to_dict() == {
            "one": "org-1001; org-2001",
            "other": "org-2001",
        }
        assert "employer: the same" in str(result.explain("one", "other"))
        pair = result.pairs.query("left_id == 'one' and right_id == 'other'")
        steward.decide(pair.assign(verdict="same"), path := tmp_path / "decisions.csv")
        assert steward.merge(result.job, write=True, decisions=path, context=simulator.context).merged


def resident(id, name, street="4 Elm Row", **values):
    first, last = name.split()
    home = {"street": street, "city": "Ely", "postcode": "71001"}
    return {"id": id, "first_name": first, "last_name": last, **home, **values}


@pytest.fixture
def town():
    born = {"birth_date": "1980-01-15", "email": "ivo@k.example"}
    neighbours = ["Ann Ash", "Bo Birch", "Cy Cedar", "Di Dogwood", "Ed Elder", "Flo Ash"]
    rows = [
        resident("ivo", "Ivo Kestrel", updated="2024-01-01", **born),
        resident("ivo-before", "Ivo Kestrel", "8 Fir Way", updated="2019-01-01", **born),
        resident("una", "Una Kestrel", "4 Elm Rwo"),
        resident("partner", "Sam Tiverley", postcode=""),
        resident("newcomer", "Rex Calloway", "8 Fir Way"),
        *(resident(name, name, "1 Tower Court") for name in neighbours),
    ]
    return pd.concat([people(100, seed=1, households=0)[0], pd.DataFrame(rows)]).fillna("")


def test_a_household_is_those_who_live_together_now_and_a_block_of_flats_is_none(town):
    households = sorted(related(steward.match(town), "household").values(), key=len)
    assert households == [{"Ann Ash", "Flo Ash"}, {"ivo", "ivo-before", "una", "partner"}]


def test_colleagues_at_an_office_are_no_household(town):
    at_work = town.assign(job_title=["Buyer", "Engineer", "Clerk"] * 40 + ["Buyer"])
    job = steward.suggest(town).model_dump(include={"fields"}, exclude_unset=True)
    job["fields"]["job_title"] = {}
    assert "partner" not in set().union(*related(steward.match(at_work, job), "household").values())


def test_a_household_keeps_its_id_as_people_come_and_go(town, tmp_path):
    def night(records, report="golden"):
        steward.match(records).save(tmp_path, report=report)
        if report:
            rows = read_csv(tmp_path / "relations.csv").merge(read_csv(tmp_path / "crosswalk.csv"))
            return rows.set_index("id")["related_id"]
        return None

    first = night(town)
    for leaver in ("una", "partner"):
        night(town, report="")
        assert first["ivo"] in set(night(town[~town["id"].str.startswith(leaver)]))
    assert first["ivo"] not in set(night(town[~town["id"].isin(["una", "partner"])]))
    assert night(town).sort_index().equals(first.sort_index())
    erased = read_csv(tmp_path / "crosswalk.csv").set_index("id")["entity_id"]["una"]
    assert invoke("forget", "una", "--from", tmp_path, "--write").exit_code == 0
    assert erased not in (tmp_path / "relations.csv").read_text()
    assert erased not in set(pd.read_parquet(tmp_path / ".related-ids.parquet")["entity_id"])


def test_a_doubtful_pair_says_that_it_is_of_one_household():
    twins = [resident(name, f"{name} Holloweye", birth_date="2009-03-14") for name in ("Jayden", "Kayden")]
    records = pd.concat([people(100, seed=1)[0], pd.DataFrame(twins)])
    pairs = steward.match(records, {"score": {"match": 0.01, "review": 0.01}}).pairs.set_index("left_id")
    assert pairs["reason"]["Jayden"].startswith("related: they are of one household; ")


@pytest.mark.parametrize("table", ["companies", "sites", "contacts", "town"])
def test_a_cluster_finds_the_same_groups_golden_records_and_relations(
    table, accounts, contacts, town, tmp_path
):
    steward.match(accounts).save(tmp_path, "golden")
    records, job = {
        "companies": (accounts, None),
        "sites": (accounts, SITE),
        "contacts": (contacts, {"references": {"accountId": str(tmp_path)}}),
        "town": (town, None),
    }[table]

    def tables():
        result = steward.match(records, job)
        golden = result.golden().sort_values("entity_id", ignore_index=True)
        return result.groups, result.pairs, golden, result.relations()

    local = tables()
    with in_parts(70):
        for expected, found in zip(local, tables(), strict=True):
            pd.testing.assert_frame_equal(found, expected)
