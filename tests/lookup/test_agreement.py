"""A look-up says what a full run says."""

import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.fields.models import PinnedModel
from cluedin_steward.fields.preparation import prepare_fields
from cluedin_steward.loader.records import as_records
from cluedin_steward.lookup.index_file import read_index_file, restored_contents
from cluedin_steward.runtime.workers import Threads
from tests.support import made_up_tables
from tests.support.made_up_tables import mistype


def split(records, count, seed=0):
    new = records.sample(count, random_state=seed)
    return records.drop(new.index), new


def rows_of(frame):
    return zip(frame["id"], frame.drop(columns="id").to_dict("records"), strict=True)


def reopened(index, folder):
    index.save(folder / "index")
    return steward.open_index(folder / "index")


def saved_contents(index, folder):
    index.save(folder / "index")
    return restored_contents(*read_index_file(folder / "index"))


@pytest.mark.parametrize("make", [made_up_tables.people, made_up_tables.organizations])
def test_scores_agree_with_a_full_run_that_holds_the_query(make, tmp_path):
    records, truth = make(500, 3)
    repeated = truth.loc[truth["cluster"].duplicated(), "id"]
    new = records[records["id"].isin(repeated)].head(5)
    known = records.drop(new.index)
    job = steward.suggest(known)
    index, gaps, same_action = reopened(steward.index(known, job), tmp_path), [], []
    for at, (id, query) in enumerate(rows_of(new)):
        result = steward.match(new.iloc[[at]], job, against=known)
        found = index.look_up(query, limit=10).set_index("id")
        assert set(result.pairs["right_id"]) <= set(found.index)
        full = result.explain(id, found.index[0]).score
        gaps.append(abs(full.probability - found["score"].iloc[0]))
        for pair in result.pairs[result.pairs["rule"] == "score"].itertuples():
            same_action.append(found.loc[pair.right_id, "action"] == pair.action)
            assert findings(found.loc[pair.right_id, "reason"]) == findings(pair.reason)
    assert np.median(gaps) < 0.002 and max(gaps) < 0.1
    assert len(same_action) > 2 and all(same_action)


def findings(reason):
    return [clause.rpartition(" (")[0] for clause in reason.partition("; but ")[0].split("; ")]


FIELDS = {
    "name": {"type": "person_name"},
    "born": {"type": "date"},
    "amount": {"type": "number"},
    "spot": {"type": "location"},
    "note": {"type": "text", "split": ";"},
    "town": {"type": "text"},
    "code": {"type": "number", "normalize": ["squeeze_spaces"]},
}
CONDITIONS = [
    {"field": "name", "compare": "exact"},
    {"field": "note", "compare": "exact"},
    {"field": "name", "compare": "phonetic"},
    {"field": "name", "compare": "phonetic", "alternate": True},
    {"field": "name", "compare": "levenshtein", "max_edits": 2},
    {"field": "note", "compare": "levenshtein", "at_least": 0.75},
    {"field": "name", "compare": "jaro_winkler", "at_least": 0.9},
    {"field": "name", "compare": "nickname"},
    {"field": "name", "compare": "first_token"},
    {"field": "note", "compare": "tokens", "at_least": 0.6},
    {"field": "note", "compare": "simhash", "max_bits": 12},
    {"field": "note", "compare": "contains", "min_length": 8},
    {"field": "note", "compare": "starts_with", "min_length": 8},
    {"field": "note", "compare": "ends_with", "min_length": 8},
    {"field": "born", "compare": "within", "distance": 3},
    {"field": "amount", "compare": "within", "distance": 0.3},
    {"field": "code", "compare": "within", "distance": 2},
    {"field": "spot", "compare": "within", "distance": 250},
]


def varied_records(count, seed):
    rng = random.Random(seed)
    given = ["William", "Bill", "Katherine", "Kate", "Jon", "John", "Zoë", "Иван", "Anna"]
    family = ["Smith", "Schmidt", "Smyth", "Hall", "Nowak", "Novak"]
    words = ["alpha", "beta", "gamma", "delta", "omega", "kappa", "sigma"]

    def row():
        name = f"{rng.choice(given)} {rng.choice(family)}"
        values = {
            "name": mistype(rng, name) if rng.random() < 0.3 else name,
            "born": f"1980-0{rng.randint(1, 6)}-{rng.randint(10, 28)}",
            "amount": f"{rng.randint(-150, 150) / 10}",
            "spot": f"{51 + rng.random() / 50:.5f} {rng.random() / 50:.5f}",
            "note": ";".join(
                " ".join(rng.sample(words, rng.randint(2, 4))) for _ in range(rng.randint(1, 2))
            ),
            "town": rng.choice(["Leeds", "York"]),
            "code": str(rng.randint(1, 200)),
        }
        return {key: value if rng.random() > 0.1 else None for key, value in values.items()}

    return pd.DataFrame([{"id": f"r{number:03}", **row()} for number in range(count)])


@pytest.mark.parametrize("number", range(len(CONDITIONS)))
def test_a_rule_finds_what_it_finds_in_a_full_run(number, tmp_path, monkeypatch):
    # With no help from the scorer's keys, the rule's own search must find every record.
    monkeypatch.setattr(
        "cluedin_steward.lookup.contents.nearest_places", lambda *_: (np.empty(0, np.int32), 0)
    )
    known, new = split(varied_records(200, number), 8)
    other = random.Random(number).choice([{"field": "town", "compare": "exact"}, CONDITIONS[14]])
    conditions = [CONDITIONS[number], other][: 1 + number % 3 // 2]
    job = {
        "fields": {condition["field"]: FIELDS[condition["field"]] for condition in conditions},
        "rules": [{"name": "rule", "action": "review", "all": conditions}],
    }
    index = steward.index(known[:150], job)
    index.add(known[150:])
    index, count = reopened(index, tmp_path), 0
    pairs = steward.match(new, job, against=known).pairs
    for id, query in rows_of(new):
        found, expected = index.look_up(query, limit=200), pairs[pairs["left_id"] == id]
        found = found[found["action"] != "none"]
        assert sorted(found[["id", "score", "action", "reason"]].to_numpy().tolist()) == sorted(
            expected[["right_id", "score", "action", "reason"]].to_numpy().tolist()
        )
        assert list(index.look_up(query, limit=1)["score"][: len(found)]) == list(found["score"][:1])
        count += len(found)
    assert count


SPELLINGS = {
    "postcode": ("postcode", ["02134", "10115"], ["2134", "02134-1234", "3134"]),
    "identifier": ("identifier", ["00123", "45678", "DE811907980"], ["123", "811907980", "0999"]),
    "phone": (
        "phone",
        ["+44 20 7946 0000", "+7 495 123 4567", "212 555 0100"],
        ["020 7946 0000", "8 495 123 4567", "12125550100", "442079460000", "+44 20 7946 0001"],
    ),
    "organization": ("organization", ["Volvo", "Acme Ltd"], ["AB Volvo", "AB Plumbing", "ACME Limited"]),
    "party": ("party", ["Zenith Ltd", "Ada Hall", "Hall, Bo"], ["Zenith", "Ada Hall Ltd", "Bo Hall"]),
    "month first": ("date", ["12/25/1980", "01/30/1975"], ["03/04/1985", "1985-03-04"]),
    "decimal comma": ("number", ["1,5 kg", "2,25 kg"], ["1,234 kg", "7"]),
}


@pytest.mark.parametrize("case", SPELLINGS)
def test_a_query_is_cleaned_as_one_more_row_of_the_table(case, tmp_path):
    kind, known, queries = SPELLINGS[case]
    job = steward.load_job({"fields": {"value": {"type": kind}}})
    contents = saved_contents(steward.index(pd.DataFrame({"value": known}), job), tmp_path)
    for query in [*queries, *known]:
        table, _ = as_records(pd.DataFrame({"value": [*known, query]}))
        whole = prepare_fields(table, job, Threads())["value"]
        alone = contents.reader.read_query({"value": query}, {}, contents.known)["value"]
        assert alone.values.to_pylist() == [whole.values[whole.codes[-1]].as_py()], query
        if whole.is_person is not None:
            assert alone.is_person[0] == whole.is_person[whole.codes[-1]], query


def test_the_table_is_cleaned_as_in_a_full_run(tmp_path):
    records, _ = made_up_tables.people(400, 1)
    records["who"] = [f"Person{n} Hall" if n % 8 else "Kunde Unbekanntlich" for n in range(len(records))]
    records["lines"] = [f"020 7946 {n:04}; +44 20 7946 {n + 1:04}" for n in range(len(records))]
    records["country"] = "GB"
    fields = {
        "who": {"type": "party"},
        "lines": {"type": "phone", "split": ";"},
        "country": {"type": "country"},
    }
    job = steward.load_job({"fields": {**fields, "email": {"type": "email"}}})
    table, _ = as_records(records.sort_values("id"))
    index, everyone = steward.index(table, job), np.arange(len(table), dtype=np.int32)
    indexed = saved_contents(index, tmp_path).known.all_records().fields
    for name, field in prepare_fields(table, job, Threads()).items():
        assert indexed[name].all_of_records(everyone) == field.all_of_records(everyone)
    assert index.look_up({"who": "Kunde Unbekanntlich"}).empty


def test_what_stewards_taught_changes_the_score_as_in_a_full_run(tmp_path):
    records, _ = made_up_tables.people(300, 2)
    result, path = steward.match(records), tmp_path / "decisions.csv"
    pairs = result.pairs.nsmallest(1, "score")
    steward.decide(result.questions(20).assign(verdict="different"), decisions=path)
    query = records[records["id"] == pairs["left_id"].iloc[0]].iloc[0]
    plain, taught, saved = (
        reopened(index, tmp_path).look_up(query).set_index("id")["score"][pairs["right_id"].iloc[0]]
        for index in (
            steward.index(records),
            steward.index(records, decisions=path),
            steward.index(records, steward.suggest(records, decisions=path)),
        )
    )
    assert taught == saved < plain


def test_a_query_gets_its_vector_from_the_indexed_model(tmp_path, monkeypatch):
    def count_letters(field, model, workers):
        counts = [[text.count(letter) for letter in "abcd"] for text in field.values.to_pylist()]
        vectors = np.array(counts, np.float32).reshape(len(counts), 4 * bool(counts))
        return replace(field, vectors=vectors / np.linalg.norm(vectors, axis=1, keepdims=True))

    for module in ("fields.preparation", "lookup.reader"):
        monkeypatch.setattr(f"cluedin_steward.{module}.pin", lambda _: PinnedModel("embedding", "m", "1"))
    monkeypatch.setattr("cluedin_steward.fields.preparation.apply_model", count_letters)
    job = {
        "fields": {"text": {"model": {"task": "embedding"}}, "town": {}},
        "rules": [{"name": "alike", "all": [{"field": "text", "compare": "cosine", "at_least": 0.99}]}],
    }
    known = pd.DataFrame({"text": ["a" * n for n in range(1, 50)] + ["bcd"], "town": "York"})
    index = reopened(steward.index(known, job), tmp_path)
    index.add([{"town": "Leeds"}])
    assert index.look_up({"text": "dcb"}).iloc[0][["id", "action"]].tolist() == ["50", "match"]
    assert index.look_up({"town": "Leeds"})["id"][0] == "51"
