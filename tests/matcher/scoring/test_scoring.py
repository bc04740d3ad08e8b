from unittest import mock

import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.matcher.scoring import blocking
from tests.benchmarks.accuracy import pair_scores
from tests.support.made_up_tables import organizations, people, products


def groups_of(result):
    return {frozenset(ids) for _, ids in result.groups.groupby("group_id")["id"]}


def frame(header, *rows):
    records = pd.DataFrame([row.split(",") for row in rows], columns=header.split(","))
    return records.assign(id=[str(number) for number in range(len(rows))])


@pytest.fixture(scope="module")
def customers():
    records, truth = people(1500, seed=3, households=0.3)
    return records, truth, steward.match(records)


@pytest.mark.parametrize(
    "table",
    [
        lambda: people(1500, 0, households=0.3),
        lambda: people(3000, 0, few_names=True),
        lambda: organizations(1500, 0),
        lambda: products(400, 0),
        lambda: products(200, 0, copies=(1, 2, 5, 12)),
    ],
)
def test_finds_the_duplicates(table):
    records, truth = table()
    result = steward.match(records)
    _, precision, recall = pair_scores(result.groups, truth)
    assert precision > 0.97 and recall > 0.9
    assert result.summary["scoring"]["estimated_candidate_recall"] > 0.95


@pytest.mark.parametrize(
    "table",
    [
        lambda: people(5000, 0, repeats=0, few_names=True, households=0.3, gaps=0),
        lambda: organizations(2000, 0, repeats=0, few_names=True),
        lambda: products(1000, 0, copies=(1,)),
    ],
)
def test_a_table_of_namesakes_with_no_duplicates_has_no_groups(table):
    assert steward.match(table()[0]).groups.empty


@pytest.mark.parametrize("make", [people, organizations])
def test_indexes_find_what_comparing_every_pair_finds(make):
    records, _ = make(600, seed=5, repeats=0.3, errors=3)
    indexed = steward.match(records)
    with mock.patch.object(blocking, "_SMALLEST_FULL_BLOCK", len(records)):
        every_pair = steward.match(records, indexed.job)
    assert indexed.summary["scoring"]["compared_pairs"] < every_pair.summary["scoring"]["compared_pairs"]
    assert groups_of(indexed) == groups_of(every_pair)


def test_row_order_changes_nothing(customers):
    records, _, result = customers
    shuffled = steward.match(records.sample(frac=1, random_state=1))
    pd.testing.assert_frame_equal(shuffled.pairs, result.pairs)


def test_the_explanation_adds_up_to_the_score_of_each_pair(customers):
    *_, result = customers
    for pair in result.pairs.iloc[::5].itertuples():
        score = result.explain(pair.left_id, pair.right_id).score
        assert 1 / (1 + 2**-score.weight) == pytest.approx(pair.score, abs=1e-3)
        assert score.probability == pytest.approx(pair.score, abs=1e-3)


def test_the_reason_gives_each_fields_part_and_any_doubt():
    header = "first_name,last_name,birth_date,street"
    result = steward.match(
        frame(header, "Daniel,Wojtasik,2004-09-27,67 Canal St", "Daniela,Wojtasik,2004-09-27,")
    )
    [reason] = result.pairs["reason"]
    assert reason.startswith("name: the given names are only similar (+")
    assert "; born: the same (+" in reason and "address" not in reason
    assert reason.endswith("; but the given names are two different names, as those of relatives are")


def test_a_field_counts_for_a_match_if_it_agrees_and_against_one_if_it_differs(customers):
    records, _, result = customers
    for left, right in zip(records["id"][:30], [*records["id"][30:50], *records["id"][20:30]], strict=True):
        for part in result.explain(left, right).score.parts:
            assert not (part.finding.startswith("the same") and part.weight <= 0)
            assert not (part.finding.startswith(("different", "far")) and part.weight >= 0)


def test_a_common_name_in_two_countries_is_no_match():
    rows = "James,Smith,Leeds,GB", "James,Smith,Denver,US"
    table = people(1000, seed=1, few_names=True)[0]
    result = steward.match(pd.concat([table, frame("first_name,last_name,city,country", *rows)]))
    assert result.explain("0", "1").score.probability < 0.3


def test_a_household_does_not_make_one_person_of_two():
    home = "614-555-0101,harts@a.example,4 Elm St"
    assert steward.match(
        frame("name,phone,email,street", f"Jane Hart,{home}", f"Oscar Okafor,{home}")
    ).pairs.empty


def test_a_value_that_many_names_hold_counts_for_little():
    records = people(600, seed=1)[0]
    records.loc[:39, "phone"] = "614-222-8714"

    def weight(phone):
        both = [{"id": side, "first_name": "Ada", "last_name": "Smith", "phone": phone} for side in "ab"]
        return steward.match(pd.concat([records, pd.DataFrame(both)])).explain("a", "b").score.weight

    assert weight("614-222-9035") > weight("614-222-8714") + 1


def test_a_vague_record_does_not_join_two_people():
    rest = "614-555-0101,4 Elm St"
    rows = f"Jane,Hart,1980-01-15,{rest}", f"Jane,Hart,,{rest}", "Jane,Hart,1951-07-23,415-555-0177,4 Elm St"
    result = steward.match(frame("first_name,last_name,birth_date,phone,street", *rows))
    assert groups_of(result) == {frozenset("01")}
    assert result.pairs["reason"].iloc[-1].endswith("joining them would put unlike records in one group")


@pytest.mark.parametrize(("column", "is_lifted"), [("account_number", False), ("ssn", True)])
def test_only_a_tax_id_lifts_the_conflict_of_two_given_names(column, is_lifted):
    job = {"fields": {"name": {"type": "person_name"}, column: {"type": "identifier"}}}
    result = steward.match(frame(f"name,{column}", "Hal Dunmarsh,482915736", "Edith Dunmarsh,482915736"), job)
    assert (not result.explain("0", "1").score.conflict) == is_lifted


def test_a_value_on_half_the_records_adds_few_comparisons(customers):
    records, truth, _ = customers
    result = steward.match(
        records.assign(phone=records["phone"].where(truth["cluster"] % 2 == 0, "614-222-8714"))
    )
    assert result.summary["scoring"]["compared_pairs"] < len(records) ** 2 / 20
    assert pair_scores(result.groups, truth)[1] > 0.97


def test_identical_records_are_compared_once():
    result = steward.match(
        frame("name,email", *["Jane Hart,jane@a.example"] * 900, "Oscar Okafor,o@b.example")
    )
    assert result.summary["largest_group"] == 900
    assert result.summary["scoring"]["compared_pairs"] == 2


def test_a_sample_finds_its_records_matches(customers):
    records, _, whole = customers
    sampled = steward.match(records, sample=200)
    assert sampled.job.score == whole.job.score
    assert 15 < len(groups_of(sampled)) < len(groups_of(whole)) / 2
    assert groups_of(sampled) <= groups_of(whole)


@pytest.mark.parametrize("make", [people, organizations, products])
def test_across_two_files_a_new_record_matches_every_old_copy(make):
    old = make(900, seed=4, **({"copies": (1,)} if make is products else {"repeats": 0, "gaps": 0}))[0]
    new = old.head(20).assign(id=lambda table: "new-" + table["id"])
    last = old.columns[-1 if make is products else -2]
    copies = old.head(10).assign(id=lambda table: "copy-" + table["id"], **{last: ""})
    inner = old.tail(10).assign(id=lambda table: "inner-" + table["id"])
    result = steward.match(new, against=pd.concat([old, copies, inner]))
    expected = {
        frozenset({id, f"new-{id}", *([f"copy-{id}"] * (n < 10))}) for n, id in enumerate(old["id"][:20])
    }
    assert groups_of(result) == expected


JOB = {"fields": {"name": {"type": "person_name"}, "email": {"type": "email"}}}


@pytest.mark.parametrize("count", [0, 1, 2, 10])
def test_a_tiny_table_is_matched_with_a_warning(count):
    rows = [
        "Jane Hart,j@a.example",
        "Jane Hart,j@a.example",
        *(f"{n}na {n}ox,{n}@b.example" for n in "BDFKLMRS"),
    ]
    result = steward.match(frame("name,email", *rows[:count]), JOB)
    assert groups_of(result) == ({frozenset("01")} if count > 1 else set())
    assert result.summary["warnings"]


@pytest.mark.parametrize(
    "type", ["person_name", "organization", "text", "address", "email", "date", "number"]
)
@pytest.mark.parametrize("values", [["", ""], ["?!", "?!", "…"], ["x" * 5000, "x" * 5001, "1 " * 3000]])
def test_empty_and_odd_values_are_survived(type, values):
    job = {"fields": {"name": {"type": type, "normalize": []}, "other": {}}}
    result = steward.match(frame("name,other", *(f"{value}," for value in values)), job)
    assert result.summary["records"] == len(values) or not any(values)
    assert all(len(group) < 3 for group in groups_of(result))


def test_one_column_of_names_is_matched_with_a_warning():
    result = steward.match(frame("name", "Paul E. Burrows", "Paul Burrows", "Karen Trovato", "Paula Burrows"))
    assert groups_of(result) == {frozenset("01")}
    assert any("evidence is thin" in warning for warning in result.summary["warnings"])


def test_given_and_family_names_in_two_fields_are_compared_as_one_name():
    job = {
        "fields": {
            "first_name": {"type": "person_name"},
            "last_name": {"type": "person_name"},
            "email": {"type": "email"},
        }
    }
    rows = "Bill,Hart,h@a.example", "Hart,William,h@a.example", "Edith,Hart,h@a.example"
    assert groups_of(steward.match(frame("first_name,last_name,email", *rows), job)) == {frozenset("01")}


def test_written_weights_and_waivers_are_obeyed():
    records = frame("name,email", "Daniel Hart,h@a.example", "Daniela Hart,h@a.example")
    assert steward.match(records, JOB).groups.empty
    assert len(steward.match(records, {**JOB, "score": {"waive": ["given_names"], "match": 0.1}}).groups) == 2
    doubting = {"waive": ["given_names"], "weights": {"email": {"same": -30}}}
    assert steward.match(records, {**JOB, "score": doubting}).pairs.empty


def test_an_unknown_level_is_refused_with_the_nearest():
    with pytest.raises(steward.JobError, match=r"score.weights.name.*'nikname'. Did you mean 'nickname'\?"):
        steward.match(
            frame("name,email", "Jane Hart,"), {**JOB, "score": {"weights": {"name": {"nikname": 3}}}}
        )


@pytest.mark.parametrize(
    ("score", "message"),
    [
        ({"match": 85}, "0.85"),
        ({"match": 0.5, "review": 0.7}, "'review' .* is above 'match'"),
        ({"weights": {"name": {"same": 1e9}}}, "not a weight"),
        ({"waive": ["given_name"]}, "given_names"),
    ],
)
def test_mistakes_in_the_section_are_explained(score, message):
    with pytest.raises(steward.JobError, match=message):
        steward.load_job({**JOB, "score": score})


@pytest.mark.parametrize("make", [people, organizations])
def test_against_an_empty_or_a_one_row_table(make):
    records, _ = make(400, seed=1, repeats=0, gaps=0)
    one = records.head(1).assign(id="new")
    for left, right in ((one, records), (records, one)):
        assert groups_of(steward.match(left, against=right)) == {frozenset({"new", "r0"})}
        assert steward.match(left.head(0), against=right).groups.empty


def test_with_only_a_name_branches_with_words_of_their_own_are_reviewed():
    charity = "Sisters of Quenby Abbey Thistlewood Charitable Nurseries"
    others = organizations(200, seed=1, repeats=0.6, gaps=0)[0]["name"]
    names = [f"{charity} Ashby", f"{charity} Oundle", *others]
    outcome = steward.match(pd.DataFrame({"company": names})).explain(1, 2).outcome
    assert outcome.startswith("offered for review, because the names are those of related")
