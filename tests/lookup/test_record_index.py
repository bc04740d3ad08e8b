import random
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward import InputError
from cluedin_steward.simulator.made_up import customers
from tests.support.made_up_tables import mistype

NEWCOMER = {"name": "Zebedee Quarrington", "born": "1961-07-14", "email": "zq61@post.example"}
FIELDS = {"name": {"type": "person_name"}, "born": {"type": "date"}, "email": {"type": "email"}}
SAME_EMAIL = {"name": "email", "all": [{"field": "email", "compare": "exact"}]}


def known_people(count=300):
    rng = random.Random(0)

    def word():
        return "".join(rng.choice("bdfgklmnprst") + rng.choice("aeiou") for _ in range(3)).title()

    return pd.DataFrame(
        {
            "id": f"p{number}",
            "name": f"{word()} {word()}",
            "born": f"{rng.randint(1940, 2000)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
            "email": f"{word().lower()}{number}@post.example",
            "remark": "new",
        }
        for number in range(count)
    )


PEOPLE = known_people()


@pytest.fixture
def index():
    return steward.index(PEOPLE, {"fields": FIELDS})


def first(index, record):
    return tuple(index.look_up(record).iloc[0][["id", "action"]])


def test_any_one_column_finds_its_record(index):
    for person in PEOPLE.head(5).to_dict("records"):
        assert first(index, {"name": person["name"]})[1] != "none"
        assert first(index, {"email": person["email"]})[1] != "none"
        for column in FIELDS:
            assert first(index, {column: person[column]})[0] == person["id"]
        assert first(index, {"NAME": mistype(random.Random(0), person["name"])})[0] == person["id"]
        assert first(index, person) == first(index, pd.DataFrame([person])) == (person["id"], "match")


def test_the_very_same_name_goes_before_any_near_one():
    rng = random.Random(0)
    near = pd.DataFrame({"id": PEOPLE["id"] + "x", "name": [mistype(rng, name) for name in PEOPLE["name"]]})
    records = pd.concat([PEOPLE, near]).drop_duplicates("name")
    index = steward.index(records, {"fields": FIELDS})
    for person in PEOPLE.head(20).itertuples():
        found = index.look_up({"name": person.name})
        assert found["id"][0] == person.id and found["score"][0] == found["score"].max()


def test_the_frame_is_ranked_and_limited(index):
    found = index.look_up(PEOPLE.iloc[0], limit=3)
    assert list(found.columns) == ["id", "score", "action", "reason"] and len(found) == 3
    assert found["score"].is_monotonic_decreasing and "name: the same" in found["reason"][0]
    empty = index.look_up({"name": "N/A", "email": None})
    assert empty.empty and list(empty.dtypes) == list(found.dtypes)


def test_with_no_job_the_fields_are_inferred():
    records, _ = customers(300)
    person = records.dropna().iloc[0]
    found = steward.index(records).look_up(person.drop("id"))
    assert person["id"] in list(found.loc[found["action"] == "match", "id"])


def test_a_common_value_picks_among_namesakes():
    # Far more records are in Leeds than a look-up reads.
    records = pd.DataFrame({"name": ["Ada Hall"] * 150 + ["Bo Lund"] * 30_000, "town": "York"})
    records.loc[149:, "town"] = "Leeds"
    index = steward.index(records, {"fields": {"name": {"type": "person_name"}, "town": {"type": "text"}}})
    assert first(index, {"name": "Ada Hall", "town": "Leeds"})[0] == "150"


def test_rules_alone_decide_but_near_misses_are_shown():
    job = {"fields": FIELDS, "rules": [SAME_EMAIL], "keep_apart": ["born"]}
    index, person = steward.index(PEOPLE, job), PEOPLE.iloc[7]
    assert index.look_up(person).iloc[0].tolist() == ["p7", 1.0, "match", "email is the same"]
    near = index.look_up(person.drop("email")).iloc[0]
    assert (near["id"], near["action"]) == ("p7", "none") and near["reason"].endswith("but no rule holds")
    apart = index.look_up({**person, "born": "1900-02-03"}).iloc[0]
    assert (apart["id"], apart["action"]) == ("p7", "none") and "keep_apart" in apart["reason"]
    both = steward.index(PEOPLE, {**job, "score": {}})
    assert first(both, {"email": person["email"]}) == ("p7", "match")
    assert first(both, person.drop("email"))[1] != "none"


def test_the_second_of_two_newcomers_is_caught(index):
    assert set(index.look_up(NEWCOMER)["action"]) <= {"none"}
    assert index.add({"id": "new", **NEWCOMER}) == ["new"]
    assert first(index, NEWCOMER) == ("new", "match") and len(index) == 301
    index.remove("new")
    assert "new" not in list(index.look_up(NEWCOMER)["id"]) and len(index) == 300


def test_random_changes_leave_exactly_the_current_records(tmp_path):
    rng, pool = random.Random(1), known_people(400).to_dict("records")
    held = {person["id"]: person for person in pool[:40]}
    index = steward.index(held.values(), {"fields": FIELDS, "rules": [SAME_EMAIL]})
    for step in range(30):
        batch = [
            {**person, "id": f"p{id}"}
            for person, id in zip(rng.sample(pool, 6), rng.sample(range(200), 6), strict=True)
        ]
        index.add(batch)
        held |= {person["id"]: person for person in batch}
        index.remove([held.pop(id)["id"] for id in rng.sample(sorted(held), 2)])
        if step % 10 == 5:
            index.save(tmp_path / "index")
            index = steward.open_index(tmp_path / "index")
        assert len(index) == len(held)
        for email in (batch[0]["email"], rng.choice(pool)["email"], rng.choice(list(held.values()))["email"]):
            found = index.look_up({"email": email}, limit=10)
            expected = [id for id, person in held.items() if person["email"] == email]
            assert sorted(found.loc[found["action"] == "match", "id"]) == sorted(expected)
            assert set(found["id"]) <= set(held)


def test_an_index_may_start_empty_and_learns_as_it_grows(tmp_path):
    index = steward.index(PEOPLE[:0], {"fields": FIELDS})
    assert index.look_up(NEWCOMER).empty
    index.add(PEOPLE)
    assert index.look_up(PEOPLE.iloc[3]).equals(
        steward.index(PEOPLE, {"fields": FIELDS}).look_up(PEOPLE.iloc[3])
    )
    index.remove(PEOPLE["id"])
    index.save(tmp_path / "index")
    assert steward.open_index(tmp_path / "index").look_up(PEOPLE.iloc[3]).empty


def test_row_numbers_go_on_and_other_id_columns_are_kept():
    index = steward.index(PEOPLE.drop(columns="id"), {"fields": FIELDS})
    assert index.add([NEWCOMER]) == ["301"] and index.add(NEWCOMER) == ["302"]
    index = steward.index(PEOPLE.rename(columns={"id": "Number"}), {"fields": FIELDS}, id="number")
    assert index.add({"Number": 7, **NEWCOMER}) == ["7"]
    assert first(index, {"Number": 8, **NEWCOMER}) == ("7", "match")


def test_threads_look_up_while_another_adds(index):
    queries = PEOPLE.head(24).to_dict("records")
    with ThreadPoolExecutor(6) as pool:
        adding = [pool.submit(index.add, {"id": f"new{n}", **NEWCOMER}) for n in range(8)]
        found = list(pool.map(lambda query: first(index, query), queries))
    assert found == [(query["id"], "match") for query in queries]
    assert all(added.result() for added in adding) and len(index) == 308


def test_mistakes_are_named_and_change_nothing(index):
    for call, message in [
        (lambda: index.look_up({"nmae": "Ada"}), "no column 'nmae'. Did you mean 'name'"),
        (lambda: index.look_up({"remark": "new"}), "Give any of: name, born, email"),
        (lambda: index.look_up({"name": "Ada", "NAME": "Bo"}), "given twice"),
        (lambda: index.look_up("Ada"), "is a dict"),
        (lambda: index.look_up(NEWCOMER, limit=0), "whole number"),
        (lambda: index.add([NEWCOMER]), "no column 'id'"),
        (lambda: index.add([{"id": "x", "nmae": "Ada"}]), "no column 'nmae'"),
        (lambda: index.remove(["p1", "nobody"]), "no record with the id 'nobody'"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
    assert len(index) == 300
