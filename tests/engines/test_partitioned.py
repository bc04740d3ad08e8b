"""A match in parts gives what one machine does. The flow runs in this process, so no engine is needed."""

from itertools import combinations
from math import comb
from random import Random
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.errors import InputError, JobError
from cluedin_steward.fields import models, preparation
from cluedin_steward.job import dump_job
from cluedin_steward.matcher.rules import planner
from cluedin_steward.matcher.scoring import adaptation, blocking
from tests.support.engines import CUSTOMERS, RULES, assert_same, assert_same_rows
from tests.support.in_parts import in_parts
from tests.support.rules import unit_vector
from tests.support.runs import SAME_NAME, members, named

CONDITIONS = [
    {"field": "name", "compare": "levenshtein", "max_edits": 1},
    {"field": "name", "compare": "phonetic", "alternate": True},
    {"field": "name", "compare": "phonetic"},
    {"field": "name", "compare": "contains", "min_length": 4},
    {"field": "tags", "compare": "exact"},
    {"field": "tags", "compare": "levenshtein", "max_edits": 1},
    {"field": "size", "compare": "within", "distance": 1.5},
    {"field": "phone", "compare": "exact"},
]
FIELDS = {
    "name": {"type": "raw"},
    "tags": {"type": "raw", "split": ";"},
    "vat": {"type": "raw", "split": ";"},
    "size": {"type": "number"},
    "phone": {"type": "phone"},
}


def random_table(random, count):
    def word(letters, shortest, longest):
        return "".join(random.choices(letters, k=random.randint(shortest, longest)))

    def several(make):
        return ";".join(make() for _ in range(random.choice([0, 1, 1, 2]))) or None

    return pd.DataFrame(
        {
            "id": f"r{random.getrandbits(40)}",
            "name": word("aswtchk", 3, 6),
            "tags": several(lambda: word("xyzuv", 3, 4)),
            "vat": several(lambda: word("123", 1, 1)),
            "size": f"{random.randint(0, 300)}{random.choice(['', ',5'])}",
            "phone": f"{random.choice(['+45 ', ''])}3312{random.randint(4000, 4150)}",
        }
        for _ in range(count)
    )


def assert_same_in_parts(*arguments, rows=25, tile=60, **options):
    local = steward.match(*arguments, **options)
    with in_parts(rows, tile):
        found = steward.match(*arguments, **options)
    assert_same(found, local)
    return found, local


def tiles_of(table, job, rows, tile):
    """The rows that meet in each task, in a match that gives the local result."""
    with in_parts(rows, tile) as cluster:
        found = steward.match(table, job)
    assert_same(found, steward.match(table, job))
    return cluster.tiles


@pytest.mark.parametrize("seed", range(6))
def test_random_rules_give_the_local_groups_and_pairs(seed):
    random = Random(seed)
    rules = [
        {
            "name": f"rule {number}",
            "action": action,
            "all": random.sample(CONDITIONS, random.choice([1, 1, 2])),
        }
        for number, action in enumerate(["match", "match", "review"])
    ]
    job = {"fields": FIELDS, "rules": rules, "keep_apart": ["vat"][: seed % 2], "max_group_size": 12}
    table, other = (random_table(random, count).iloc[:, seed % 4 // 3 :] for count in (75, 25))
    scope = [{}, {"sample": 30}, {"against": other}][seed % 3]
    assert_same_in_parts(table, job, tile=1000 if seed == 3 else 40, **scope)


@pytest.mark.parametrize("exact", [[], [{"field": "vat", "compare": "exact"}]])
@pytest.mark.parametrize("condition", [CONDITIONS[0], CONDITIONS[5], CONDITIONS[6]])
def test_a_long_table_is_shuffled_by_the_keys_of_an_index(condition, exact):
    job = {"fields": FIELDS, "rules": [{"name": "alike", "all": [condition, *exact]}]}
    table = random_table(Random(2), 100).assign(vat=["1", "1", "1;2", "1", None] * 20)
    tiles = tiles_of(table, job, rows=34, tile=12)
    # Every record with a vat has the vat 1. So without the index, any two would have to meet.
    sent, met = set().union(*tiles), {pair for rows in tiles for pair in combinations(sorted(rows), 2)}
    assert len(met) < 0.6 * comb(len(sent), 2)


def test_a_crowded_key_overfills_no_tile():
    table = pd.DataFrame({"size": [n / 100 if n % 4 == 0 else 10 * n for n in range(200)]})
    job = {"fields": {"size": FIELDS["size"]}, "rules": [{"name": "near", "all": [CONDITIONS[6]]}]}
    assert max(map(len, tiles_of(table, job, rows=100, tile=30))) <= 30


def test_pairs_that_several_tiles_find_count_once_towards_the_limit(monkeypatch):
    table = named(**{f"r{n:02}": f"{n // 2:02}{n // 2:02}abcdefg{n % 2}" for n in range(40)})
    condition = {"field": "fullName", "compare": "jaro_winkler", "at_least": 0.96}
    job = {"fields": {"fullName": {"type": "raw"}}, "rules": [{"name": "alike", "all": [condition]}]}
    count = len(steward.match(table, job).pairs)
    monkeypatch.setattr(planner, "most_pairs", lambda records: 25)
    tiles = tiles_of(table, job, rows=20, tile=8)
    assert sum({row, row + 1} <= rows for rows in tiles for row in range(0, 40, 2)) > 25
    monkeypatch.setattr(planner, "most_pairs", lambda records: count - 1)
    with in_parts(20, 8), pytest.raises(InputError, match="too many to hold"):
        steward.match(table, job)


@pytest.mark.parametrize("step", [1, -1])
def test_only_some_parts_may_hold_titles(step):
    names = ["Mr Bo Hall", "Mrs Bo Hall", "Bo Hall", "Ada Hall", "Ada Hall", "Cy Young"][::step]
    table = named(**dict(zip("abcdef", names, strict=True))).assign(town="Leeds")
    job = {**SAME_NAME, "fields": {"fullName": {"type": "person_name"}, "town": {}}, "score": {}}
    assert_same_in_parts(table, job, rows=2)


SPELLINGS = {
    "postcode": "02134|2134|002134|0150|150|00150|N1 9GU",
    "identifier": "0042|42|042|7|007|1234|DE123456789|123456789|ATU1234567|u1234567",
    "phone": "+44 20 7946 0000|020 7946 0000|020 7946 0000 x1|020 7946 0000 x2|+33 20 7946 0000|"
    "1 202 555 0100|2025550100|82025550100|555 0199",
    "organization": "AB Volvo|Volvo|AB Plumbing|AB|AB AS|AS|Oy AB Volvo",
    "party": "AB Volvo|Volvo Ltd|Volvo|Ada Hall|Ada Hall Ltd|AB Ltd|AB|Co Ltd|Zyxa|Zyxa GmbH",
}


@pytest.mark.parametrize("kind", SPELLINGS)
@pytest.mark.parametrize("seed", range(4))
def test_values_are_standardised_by_spellings_in_other_parts(kind, seed):
    random = Random(seed)
    spellings = SPELLINGS[kind].split("|")
    spellings = random.sample(spellings, len(spellings) - seed)
    options = [
        {},
        {"split": ";"},
        {"missing": spellings[:1]},
        {"normalize": ["type", {"pattern": ".$", "replace": ""}]},
    ]
    cells = [";".join(random.sample(spellings, 2)) for _ in range(8)] if seed == 1 else spellings
    table = pd.DataFrame({"value": [*cells, None], "all": "the same"})
    job = {
        "fields": {"value": {"type": kind, **options[seed]}, "all": {"type": "raw"}},
        "rules": [{"name": "all", "all": [{"field": "all", "compare": "exact"}]}],
        "keep_apart": "value",
    }
    found, local = assert_same_in_parts(table, job, rows=2)
    ours, theirs = found.fields["value"], local.fields["value"]
    assert (ours.values, ours.codes.tolist()) == (theirs.values, theirs.codes.tolist())
    assert np.array_equal(ours.is_person, theirs.is_person)


@pytest.mark.parametrize("job", [RULES, None], ids=["rules", "scoring"])
def test_customers_in_any_order_give_the_local_result(job):
    found, local = assert_same_in_parts(CUSTOMERS[:240].sample(frac=1, random_state=1), job, rows=120)
    linked = local.is_linked.nonzero()[0]
    pd.testing.assert_frame_equal(found.records, local.records.iloc[linked].reset_index(drop=True))
    pair = local.pairs.loc[0, ["left_id", "right_id"]]
    assert found.explain(*pair) == local.explain(*pair)
    lone = local.records["id"][~local.is_linked][:2]
    with in_parts(200):
        assert found.explain(*lone).score == local.explain(*lone).score


def test_scoring_of_things_with_several_values_and_crowded_keys(monkeypatch):
    monkeypatch.setattr(blocking, "_PAIRS_IN_FULL_BLOCKS", 0)
    monkeypatch.setattr(blocking, "SAMPLE_SIZE", 120)
    monkeypatch.setattr(adaptation, "RANDOM_PAIRS", 100)
    monkeypatch.setattr(adaptation, "SAMPLED_PAIRS", 50)
    table = random_table(Random(0), 150)
    table.loc[::4, "phone"] = "33124000"
    table = pd.concat([table, table[:40].assign(id=list(map(str, range(40))), size=table["size"][:20])])
    fields = FIELDS | {"tags": {"type": "identifier", "split": ";"}, "nothing": {}}
    assert_same_in_parts(table.assign(nothing=None), {"fields": fields, "keep_apart": "vat"}, rows=45)


def test_suggest_learns_the_same_job():
    with in_parts(60):
        found = steward.suggest(CUSTOMERS[:120])
    assert dump_job(found) == dump_job(steward.suggest(CUSTOMERS[:120]))


def test_a_model_gives_each_part_its_labels_and_vectors(monkeypatch):
    def answer(model, text):
        vector = unit_vector(" ".join(str(ord(letter) % 7 - 2.5) for letter in text[:3])).astype("<f4")
        return vector.tobytes() if model.gives_vectors else text[-1].encode()

    def cache_with_every_answer(model):
        return SimpleNamespace(look_up=lambda texts: [answer(model, text) for text in texts])

    monkeypatch.setattr(models, "AnswerCache", cache_with_every_answer)
    monkeypatch.setattr(
        preparation, "pin", lambda model: SimpleNamespace(gives_vectors=model.task == "embedding")
    )
    tasks = {"meaning": "embedding", "tone": "sentiment-analysis"}
    fields = {name: {"column": "name", "model": {"task": task}} for name, task in tasks.items()}
    rule = {"name": "alike", "all": [{"field": "meaning", "compare": "cosine", "at_least": 0.95}]}
    job = {"fields": fields, "rules": [rule], "keep_apart": "tone", "score": {}}
    assert_same_in_parts(random_table(Random(1), 50), job)


def test_a_stand_in_name_shows_only_in_the_whole_table():
    table = CUSTOMERS[:150].assign(
        name=CUSTOMERS["customer.firstName"].astype("string")
        + " "
        + CUSTOMERS["customer.lastName"].astype("string")
    )
    table.loc[::5, "name"] = "Zzyzx Withheld"
    fields = {"name": {"type": "person_name"}, "email": {"column": "customer.email", "type": "email"}}
    rule = {"name": "same", "all": [{"field": "name", "compare": "exact"}]}
    found, _ = assert_same_in_parts(table, {"fields": fields, "rules": [rule]}, rows=40)
    assert found.summary["placeholders"]["name"]["Zzyzx Withheld"] == 30


def test_a_result_is_explained_and_saved_and_honours_decisions(tmp_path):
    frame, decisions = named(a="Ann", b="Ann", c="Bo", d="Cy", e="Di"), tmp_path / "decisions.csv"
    decisions.write_text("left_id,right_id,verdict\nc,d,same\n")
    found, local = assert_same_in_parts(frame, SAME_NAME, decisions=decisions, rows=2)
    assert members(found.groups) == [["a", "b"], ["c", "d"]]
    with in_parts(2):
        assert found.explain("a", "e") == local.explain("a", "e")
        with pytest.raises(InputError, match="No record has the id 'z'"):
            found.explain("a", "z")
    for name, result in (("found", found), ("local", local)):
        result.save(tmp_path / name, "html,xlsx,json")
    for file in ("groups.csv", "pairs.csv", "duplicates.json"):
        assert (tmp_path / "found" / file).read_bytes() == (tmp_path / "local" / file).read_bytes()


def test_the_crosswalk_and_golden_records_have_every_record(monkeypatch, tmp_path):
    # With few bits, the hashes of lone records clash.
    plain_hashes = pd.util.hash_array
    monkeypatch.setattr(pd.util, "hash_array", lambda *given, **more: plain_hashes(*given, **more) % 2**25)
    found, local = assert_same_in_parts(CUSTOMERS[:200], RULES, rows=100, tile=400)
    with in_parts(100):
        assert_same_rows(found.crosswalk(), local.crosswalk())
        assert_same_rows(found.golden(), local.golden())
    with pytest.raises(InputError, match=r"result.golden\(\)"):
        found.save(tmp_path, "golden")


def test_two_tables_may_share_ids():
    new, known = named(a="Ann", b="Eve"), named(a="Cy", b="Ann", c="Bo")
    found, local = assert_same_in_parts(new, SAME_NAME, against=known, rows=2)
    with in_parts(2):
        assert [found.explain(*ids) for ids in ("ab", "ba")] == [local.explain(*ids) for ids in ("ab", "ba")]


def test_a_table_with_no_rows_or_no_links_has_no_groups():
    for frame in (named(a="Ann")[:0], named(a="Ann", b="Bo")):
        with in_parts(1):
            found = steward.match(frame, SAME_NAME)
            assert steward.match(frame, {"fields": SAME_NAME["fields"]}).groups.empty
        assert found.summary | {"seconds": 0} == steward.match(frame, SAME_NAME).summary | {"seconds": 0}


def test_mistakes_are_named(monkeypatch):
    with in_parts(2), pytest.raises(JobError, match="Did you mean 'fulName'"):
        steward.match(pd.DataFrame({"id": ["a"], "fulName": ["Ann"]}), SAME_NAME)
    monkeypatch.setattr(planner, "MOST_SECONDS", -1)
    with in_parts(200), pytest.raises(InputError, match="--allow-slow"):
        steward.match(CUSTOMERS, RULES)
