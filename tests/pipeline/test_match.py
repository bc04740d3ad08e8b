import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.loader.files import read_table
from cluedin_steward.runtime.installation import shipped_text
from cluedin_steward.runtime.workers import Threads
from cluedin_steward.simulator.made_up import customers
from tests.support.runs import SAME_NAME, members, named


@pytest.fixture(scope="module")
def records():
    return customers(1500)[0]


@pytest.fixture(params=["rules", "scored"])
def job(request, tmp_path):
    (tmp_path / "job.yaml").write_text(shipped_text("config", "customers.yaml"), encoding="utf-8")
    return tmp_path / "job.yaml" if request.param == "rules" else None


def test_row_order_and_thread_count_change_nothing(records, job, monkeypatch):
    first = steward.match(records, job)
    monkeypatch.setattr("cluedin_steward.runtime.workers.Threads", lambda: Threads(5))
    second = steward.match(records.sample(frac=1, random_state=1), job)
    assert len(first.groups) > 100
    pd.testing.assert_frame_equal(first.groups, second.groups)
    pd.testing.assert_frame_equal(first.pairs, second.pairs)


def test_row_order_changes_no_group_of_a_table_without_ids(records, job):
    anonymous = records.drop(columns="id")
    found = [steward.match(table, job).groups for table in (anonymous, anonymous[::-1])]
    contents = [
        members(groups.assign(row=groups.iloc[:, 2:].fillna("").agg("|".join, axis=1)), "row")
        for groups in found
    ]
    assert contents[0] == contents[1]


def test_the_frame_is_left_as_it_was(records, job):
    before = records.copy(deep=True)
    steward.match(records, job)
    pd.testing.assert_frame_equal(records, before)


@pytest.mark.parametrize("rows", [0, 1])
def test_too_few_records_for_a_pair_is_no_error(records, job, rows, tmp_path):
    result = steward.match(records[:rows], job)
    result.save(tmp_path / "out", "html,xlsx")
    assert (result.summary["records"], len(result.groups), len(result.pairs)) == (rows, 0, 0)


def test_the_tables_have_the_documented_columns():
    result = steward.match(named(b="Ann", a="Ann", c="Bo").assign(group_id="own"), SAME_NAME)
    assert list(result.groups.columns) == ["group_id", "id", "fullName", "group_id_"]
    assert list(result.pairs.columns[:6]) == ["left_id", "right_id", "action", "score", "rule", "reason"]
    assert result.pairs.iloc[:, :5].to_numpy().tolist() == [["a", "b", "match", 1.0, "same name"]]


def test_decisions_outrank_rules_through_third_records(tmp_path):
    decisions = tmp_path / "decisions.csv"
    steward.decide([("a", "x", "same"), ("x", "c", "different")], decisions=decisions)
    result = steward.match(named(a="Ann", b="Ann", c="Ann", x="Annie"), SAME_NAME, decisions=decisions)
    assert members(result.groups) == [["a", "b", "x"]]
    assert set(result.pairs["action"]) == {"match"}
    assert "steward decided" in result.explain("b", "c").outcome


def test_decisions_need_real_ids_and_an_existing_file(tmp_path):
    decisions = tmp_path / "decisions.csv"
    with pytest.raises(steward.InputError, match=r"decisions\.csv"):
        steward.match(named(a="Ann"), SAME_NAME, decisions=decisions)
    steward.decide([("1", "2", "same")], decisions=decisions)
    with pytest.raises(steward.InputError, match="--id"):
        steward.match(named(a="Ann", b="Bo").drop(columns="id"), SAME_NAME, decisions=decisions)


def test_the_summary_names_the_value_behind_an_oversized_group():
    result = steward.match(named(a="x", b="x", c="x", d="Ann", e="Ann"), SAME_NAME | {"max_group_size": 2})
    assert members(result.groups) == [["d", "e"]]
    assert result.summary["oversized_groups"] == [{"rule": "same name", "size": 3, "value": "x"}]
    assert result.summary["review_pairs"] == 2


def test_one_value_gets_one_warning_however_many_rules_it_overfills():
    rules = [*SAME_NAME["rules"], {"name": "sounds", "all": [{"field": "fullName", "compare": "phonetic"}]}]
    result = steward.match(named(a="x", b="x", c="x"), SAME_NAME | {"rules": rules, "max_group_size": 2})
    assert (len(result.summary["oversized_groups"]), len(result.summary["warnings"])) == (2, 1)


def test_explain_says_what_kept_a_match_for_review():
    crowded = steward.match(named(a="x", b="x", c="x"), SAME_NAME | {"max_group_size": 2})
    assert "because that would make a group of over 2" in crowded.explain("a", "b").outcome
    alike = {"name": "alike", "all": [{"field": "fullName", "compare": "levenshtein", "max_edits": 1}]}
    chained = steward.match(named(a="aaaa", b="baaa", c="bbaa", d="bbba"), SAME_NAME | {"rules": [alike]})
    cut = chained.pairs.iloc[-1]
    assert "because grouping them would make a chain" in chained.explain(cut.left_id, cut.right_id).outcome


def test_explain_covers_a_pair_that_did_not_match():
    table = named(a="Ann", b="Ann", c="Bo").assign(born=["1970", "1980", None])
    job = SAME_NAME | {"fields": {"fullName": {}, "born": {}}, "keep_apart": ["born"]}
    result = steward.match(table, job)
    assert "keep_apart" in result.explain("a", "b").outcome
    assert "does not hold" in repr(result.explain("a", "c"))
    assert result.explain("a", "c").outcome == "not matched, because no rule holds."
    assert "Bo" in result.explain("a", "c")._repr_html_()
    with pytest.raises(steward.InputError, match="'z'"):
        result.explain("a", "z")


def test_explain_says_why_a_scored_pair_was_not_grouped():
    records = customers(400)[0]
    result = steward.match(records, {"score": {"review": 1e-9}})
    households = records.groupby(["customer.street", "customer.city"])["id"].agg(list)
    outcomes = "".join(result.explain(*ids[:2]).outcome for ids in households if ids[1:])
    assert "not matched, because the given names are two different names" in outcomes
    doubtful = result.pairs.iloc[-1]
    assert "at which pairs are grouped" in result.explain(doubtful.left_id, doubtful.right_id).outcome
    strangers = records["id"][:2]
    assert "at which pairs are offered" in steward.match(records).explain(*strangers).outcome


def test_explain_knows_of_a_full_review_list_and_of_a_sample():
    asking = SAME_NAME | {"rules": [SAME_NAME["rules"][0] | {"action": "review"}]}
    table = named(a="Ann", b="Ann", c="Bo", d="Bo")
    for job, sample, cause in [(asking | {"max_review_pairs": 1}, None, "max_review"), (asking, 1, "sample")]:
        result = steward.match(table, job, sample=sample)
        passed_over, asked = sorted(result.explain(*pair).outcome for pair in ("ab", "cd"))
        assert cause in passed_over
        assert asked == "offered for review, because the rule 'same name' has the action review."


def test_a_path_may_start_at_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    steward.decide([("a", "b", "same")], decisions="~/decisions.csv")
    steward.match(named(a="Ann", b="Bo"), SAME_NAME, decisions="~/decisions.csv").save("~/out")
    assert steward.load_job(tmp_path / "out/job-as-run.json").decisions.exists()
    assert steward.evaluate("~/out", "~/decisions.csv").recall == 1


def test_verdicts_in_place_of_their_file_are_told_where_to_go():
    with pytest.raises(steward.InputError, match=r"steward\.decide"):
        steward.match(named(a="Ann", b="Bo"), SAME_NAME, decisions=[("a", "b", "same")])


def test_against_finds_only_pairs_across_the_tables_even_if_they_share_ids(tmp_path):
    new, known = named(a="Ann", b="Bo", c="Bo"), named(a="Cy", b="Ann", x="Ann", y="Cy")
    result = steward.match(new, SAME_NAME, against=known.rename(columns={"fullName": "FULLNAME"}))
    assert result.pairs[["left_id", "right_id"]].to_numpy().tolist() == [["a", "b"], ["a", "x"]]
    assert result.groups["side"].tolist() == ["left", "right", "right"]
    assert result.summary["against"]["records_found"] == 1
    assert result.explain("a", "b").outcome == "in the same group."
    assert "they are in the same table" in result.explain("b", "c").outcome
    result.save(tmp_path, "html,xlsx,json")
    assert "Bo" not in (tmp_path / "duplicates.json").read_text()
    shown = read_table(tmp_path / "report.xlsx", sheet="Groups")
    assert shown.columns[2:].tolist() == ["side", "fullName"]
    assert shown["id"].tolist() == ["a", "against:b", "against:x"]


def test_against_needs_a_shared_column():
    with pytest.raises(steward.InputError, match="share no column"):
        steward.match(named(a="Ann"), against=pd.DataFrame({"person": ["Ann"]}))


def test_against_names_the_columns_that_only_one_table_has():
    new = named(a="Ann").assign(**{"home  town": "Oslo"})
    known = pd.DataFrame({"person": ["Ann"], "Home Town": ["Oslo"]})
    assert (
        "only one table has them: fullName, person."
        in steward.match(new, against=known).summary["warnings"][-1]
    )
    with pytest.raises(steward.InputError, match="compares fullName, which only one table has"):
        steward.match(new, SAME_NAME, against=known)


def test_arguments_of_the_wrong_kind_raise_our_own_errors():
    with pytest.raises(steward.InputError, match="whole number"):
        steward.match(named(a="Ann"), SAME_NAME, sample=0.5)
    with pytest.raises(steward.InputError, match="not a DataFrame"):
        steward.publish(named(a="Ann"))


def test_a_sample_counts_a_link_to_namesakes_once():
    names = [f"{number:03}" * 4 + ending for number in range(300) for ending in "aaaaab"]
    alike = {
        "name": "alike",
        "action": "review",
        "all": [{"field": "fullName", "compare": "levenshtein", "max_edits": 1}],
    }
    job = SAME_NAME | {"rules": [*SAME_NAME["rules"], alike]}
    summary = steward.match(pd.DataFrame({"fullName": names}), job, sample=200).summary
    assert summary["sample"]["estimated"]["review_pairs"] == pytest.approx(300, rel=0.25)


def test_a_sample_estimates_the_totals(records, job):
    whole, sampled = (steward.match(records, job, sample=size).summary for size in (None, 700))
    assert sampled["grouped_records"] < whole["grouped_records"]
    for figure in ("groups", "grouped_records"):
        assert sampled["sample"]["estimated"][figure] == pytest.approx(whole[figure], rel=0.25)
