from itertools import combinations

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cluedin_steward as steward
from cluedin_steward.evaluation import Accuracy, Overlap, read_truth
from tests.support.reports import HOSTILE, exact_rule, hostile_run, keyed_run, people_run


def truth_of(clusters):
    return pd.DataFrame({"id": [f"r{n}" for n in range(len(clusters))], "cluster": list(clusters)})


def counts(accuracy):
    return accuracy.right, accuracy.wrong, accuracy.missed


def brute_force(result, same, different):
    """Right, wrong, missed, and missed but awaiting review, by looking at every pair."""
    group_of = dict(zip(result.groups["id"], result.groups["group_id"], strict=True))

    def groups(pair):
        return frozenset(group_of.get(record, record) for record in pair)

    review = result.pairs[result.pairs["action"] == "review"]
    waiting = set(map(groups, zip(review["left_id"], review["right_id"], strict=True)))
    missed = [pair for pair in same if len(groups(pair)) == 2]
    wrong = sum(len(groups(pair)) == 1 for pair in different)
    return len(same) - len(missed), wrong, len(missed), sum(groups(pair) in waiting for pair in missed)


RECORDS = st.lists(
    st.tuples(st.sampled_from("abcde"), st.sampled_from(["h", "i", None]), st.sampled_from([*"xyz", None])),
    min_size=2,
    max_size=12,
)


@settings(max_examples=30)
@given(RECORDS)
def test_counts_equal_brute_force_on_a_truth_that_covers_some_records(records):
    keys, hints, clusters = map(list, zip(*records, ("f", None, "w"), strict=True))
    result = keyed_run(keys, hints)
    pairs = list(combinations([(f"r{n}", cluster) for n, cluster in enumerate(clusters) if cluster], 2))
    same = [(a, b) for (a, one), (b, other) in pairs if one == other]
    different = [(a, b) for (a, one), (b, other) in pairs if one != other]
    found = steward.evaluate(result, truth_of(clusters))
    assert (*counts(found), found.missed_awaiting_review) == brute_force(result, same, different)
    assert all(clusters[int(m.left_id[1:])] != clusters[int(m.right_id[1:])] for m in found.wrongly_joined)


def test_precision_recall_and_f1_are_over_pairs():
    found = steward.evaluate(people_run(), truth_of("xxyzzwwz"))
    assert (*counts(found), found.missed_awaiting_review) == (2, 2, 3, 1)
    assert (found.precision, found.recall, found.f1) == pytest.approx((2 / 4, 2 / 5, 4 / 9))
    assert found.review_by_rule == {"same hint": (1, 0)}


def test_a_measure_with_nothing_to_divide_by_is_not_made_up():
    found = steward.evaluate(keyed_run("ab"), truth_of("xx"))
    assert (found.precision, found.recall, found.f1) == (None, 0, 0)
    assert "n/a" in str(found)


def test_each_rule_is_measured_by_its_own_links():
    rules = [exact_rule("key"), exact_rule("hint")]
    result = keyed_run("aaabc", [None, None, None, "h", "h"], job={"rules": rules})
    found = steward.evaluate(result, truth_of("xxxyz"))
    assert found.by_rule == {"same key": Accuracy(3, 0, 0), "same hint": Accuracy(0, 1, 3)}


def test_other_thresholds_regroup_the_pairs_by_their_scores():
    rule = {
        "name": "close",
        "action": "review",
        "all": [{"field": "key", "compare": "levenshtein", "at_least": 0.7}],
    }
    result = keyed_run(["abcdefghij", "abcdefghiX", "klmnopqrst", "klmnopqXYZ"], job={"rules": [rule]})
    found = steward.evaluate(result, truth_of("xxyz"))
    assert found.thresholds == {0.7: Accuracy(1, 1, 0), 0.9: Accuracy(1, 0, 0)}


def test_the_worst_errors_come_first_with_their_values():
    found = steward.evaluate(people_run(), truth_of("xxyzvwwx"))
    assert [mistake.pairs for mistake in found.wrongly_joined] == [2, 1]
    assert found.wrongly_joined[1].values["name"] == ("José Smith", "Jose Smyth")
    unmatched, waiting = found.worst_missed
    assert (unmatched.pairs, unmatched.values["name"]) == (2, ("Ann Lee", "Al Ng"))
    assert waiting.reason.startswith("awaiting review")


def test_decisions_judge_only_the_pairs_that_they_settle(tmp_path):
    verdicts = [
        ("r0", "r1", "same"),
        ("r1", "r2", "different"),
        ("r3", "r4", "unsure"),
        ("r3", "r7", "different"),
        ("r4", "r7", "different"),
        ("r5", "gone", "same"),
        ("gone", "r6", "same"),
    ]
    steward.decide(verdicts, decisions=tmp_path / "decisions.csv")
    found = steward.evaluate(people_run(), tmp_path / "decisions.csv")
    assert (*counts(found), found.missed_awaiting_review) == (1, 2, 1, 1)
    assert [mistake.pairs for mistake in found.wrongly_joined] == [2]


def test_a_wrong_join_through_a_record_that_no_decision_names_is_shown(tmp_path):
    steward.decide([("r1", "r2", "different")], decisions=tmp_path / "decisions.csv")
    result = keyed_run("aab", ["h", None, "h"], job={"rules": [exact_rule("key"), exact_rule("hint")]})
    (mistake,) = steward.evaluate(result, tmp_path / "decisions.csv").wrongly_joined
    assert (mistake.left_id, mistake.right_id, mistake.reason) == ("r1", "r2", "joined through other records")


def test_ids_that_the_run_never_had_are_not_counted_as_missed():
    found = steward.evaluate(keyed_run("aa"), truth_of("xxx"))
    assert found.recall == 1
    assert "1 of the truth's ids" in found.notes[0]


def test_a_placeholder_is_not_a_cluster():
    assert counts(steward.evaluate(keyed_run("aabcd"), truth_of(["1", "1", "#N/A", "#N/A", " "]))) == (
        1,
        0,
        0,
    )


def test_a_folder_gives_the_same_as_its_result_whatever_the_ids(tmp_path):
    result = hostile_run()
    result.save(tmp_path)
    truth = pd.DataFrame({"id": result.records["id"], "cluster": result.records["id"].str[:-2]})
    found = steward.evaluate(tmp_path, truth)
    assert counts(found) == (len(HOSTILE), 0, 5 * len(HOSTILE))
    assert found == steward.evaluate(result, truth)


def test_values_cannot_send_control_codes_to_the_terminal():
    found = steward.evaluate(keyed_run("aa", others={"note": ["\x1b[2J", "b\nc"]}), truth_of("xy"))
    assert str(found).splitlines()[-1].split() == ["note", "[2J", "|", "b", "c"]


def test_pairs_are_counted_without_being_listed():
    truth = read_truth(truth_of("xy" * 100_000))
    assert counts(Overlap(truth, truth.cluster_of * 0).accuracy()) == (9_999_900_000, 10_000_000_000, 0)


def test_clusters_that_differ_only_in_unicode_form_are_one():
    truth = truth_of(["M\u00fcller", "Mu\u0308ller", "Muller"])
    assert counts(steward.evaluate(keyed_run("aab"), truth)) == (1, 0, 0)
