"""What becomes of labelled pairs of records when they are mixed into a table."""

from itertools import combinations

import pandas as pd

import cluedin_steward as steward

ALLOWED = {"same": {"grouped", "review"}, "different": {"apart"}, "not-auto": {"review", "apart"}}


def outcomes(cases, background):
    """By case: grouped, review or apart. Then the Result, in which a case's records are CASE.0 and CASE.1."""
    rows = [
        {"id": f"{case['case']}.{side}", **row} for case in cases for side, row in enumerate(case["records"])
    ]
    result = steward.match(pd.concat([background, pd.DataFrame(rows)], ignore_index=True))
    group_of = dict(zip(result.groups["id"], result.groups["group_id"], strict=True))
    review = result.pairs[result.pairs["action"] == "review"]
    offered = {
        frozenset(group_of.get(record, record) for record in pair)
        for pair in zip(review["left_id"], review["right_id"], strict=True)
    }
    found = {}
    for case in cases:
        names = [f"{case['case']}.{side}" for side in range(len(case["records"]))]
        groups = [group_of.get(record, record) for record in names]
        is_offered = any(frozenset(pair) in offered for pair in combinations(groups, 2))
        found[case["case"]] = (
            "grouped" if len(set(groups)) < len(groups) else "review" if is_offered else "apart"
        )
    return found, result
